/* What is recorded of the particles: the `content` of an orch_recorder. */
#ifndef PHYSICS_PARTICLES_JOURNAL_H
#define PHYSICS_PARTICLES_JOURNAL_H

#include "physics/particles/diffusion.h"
#include "physics/particles/engine.h"
#include "support/history.h"
#include "support/output/csv.h"

/* The first RESULT_SIGNALS are results, and columns of series.csv. */
enum signal {
    SIGNAL_POTENTIAL,
    SIGNAL_KINETIC,
    SIGNAL_ENERGY,
    SIGNAL_TEMPERATURE,
    SIGNAL_PRESSURE,
    SIGNAL_DRIFT,
    RESULT_SIGNALS,
    SIGNAL_VIRIAL_PRESSURE = RESULT_SIGNALS,
    SIGNALS
};

extern const char *const signal_names[RESULT_SIGNALS];

/* A last step between two samples adds a row to the series but nothing to the statistics, so a run
 * that stops and is resumed equals one that never stopped. */
struct journal {
    const struct particle_case *particles;
    double latest[SIGNALS];
    int64_t latest_step; /* -1 until this state has been observed */
    int64_t sampled_step, structure_step, frame_step;
    double largest_velocity;                /* at the samples */
    double first_energy, first_energy_size; /* where the thermostat let go; NaN until then */

    struct history history, distribution;    /* of the signals, and of each bin */
    double last_distribution[DISTANCE_BINS]; /* for a run too short to have sampled it */
    struct diffusion diffusion;
    int64_t diffusion_every;

    struct csv series;
    int64_t written_step;
    int64_t trajectory_bytes;
    bool files_are_current;
    struct bytes saved;
};

/* recorder.c */

void particles_add_recording(orch_model *model);

/* results.c */

/* Of the state alone: the drift is NaN. */
void signals_of(const struct particle_case *particles, const struct particle_sample *sample,
                double signals[SIGNALS]);

/* Over the span that is averaged. */
struct statistics journal_statistics(const struct journal *journal, enum signal signal);

/* The middle of each of the DISTANCE_BINS, and the mean there. */
void journal_distribution(const struct journal *journal, double *radii, double *values);

/* Returns how many lags there are, at most MOST_LEVELS. */
int journal_displacements(const struct journal *journal, double *lags, double *values);

void journal_results(const orch_recorder *recorder, orch_results *results);
status journal_illustrate(const void *config, const orch_evidence *evidence, orch_figures *figures,
                          orch_error *error);

/* doubts.c */

status journal_doubts(const void *config, const orch_evidence *evidence, orch_warnings *warnings,
                      orch_error *error);

/* files.c. They do nothing for a recorder with no folder. */

extern const char *const particle_files[];

/* Cuts off what was written after the samples and frames that the journal has. */
status journal_rewind_files(const orch_recorder *recorder, orch_error *error);
status journal_write_row(const orch_recorder *recorder, orch_error *error);
status journal_write_frame(orch_recorder *recorder, struct engine *engine, orch_error *error);
status journal_write_last_files(orch_recorder *recorder, struct engine *engine, orch_error *error);
status journal_sync(orch_recorder *recorder, orch_error *error);

#endif
