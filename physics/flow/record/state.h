/* The inside of a recorder, for its own files. */
#ifndef PHYSICS_FLOW_RECORD_STATE_H
#define PHYSICS_FLOW_RECORD_STATE_H

#include <math.h>

#include "physics/flow/record/field_writer.h"
#include "physics/flow/record/lines.h"
#include "physics/flow/record/loads.h"
#include "physics/flow/record/means.h"
#include "physics/flow/record/openings.h"
#include "physics/flow/record/probes.h"
#include "physics/flow/record/profile.h"
#include "physics/flow/record/recorder.h"
#include "physics/flow/record/scalar.h"
#include "physics/flow/record/steady.h"
#include "support/output/csv.h"

enum { SIGNAL_ENERGY, SIGNAL_DISSIPATION, BOX_SIGNALS };

/* What is due at a step. */
struct agenda {
    bool sample, check, loads, steady, fields;
};

/* A step whose sample is in the flow's queue. */
struct pending_step {
    int64_t step;
    struct agenda due;
    unsigned parts; /* enum sample_part */
};

/* A run's last step adds only to `totals`, `loads.latest` and the files, never to what accumulates.
 * That is why a run that stops and is resumed equals one that never stopped. */
struct recorder {
    const struct flow_case *flow_case;
    orch_warnings *warnings;
    int64_t check_interval, average_from; /* in steps */

    /* Saved. A step is -1 before the first. */
    int64_t observed_step, sampled_step, totals_step;
    struct flow_totals totals;
    double first_pressure_sum;
    double largest_speed; /* at the steps that were due */
    struct history box;   /* of BOX_SIGNALS, at every check interval */
    struct loads loads;
    struct profile profile;
    struct steady_watch steady;
    struct scalar_record scalar;
    struct mean_fields means;

    /* Not saved. */
    int64_t unstable_step;
    int unstable_cell[3];
    int64_t written_step; /* of the files' last sample, be it due or the run's last */
    int64_t probes_step;
    struct probes probes, lines;
    struct openings openings; /* but for its history */
    struct sample_plan *plan;
    void *block;
    struct pending_step pending[MOST_SLOTS];
    int pending_count;
    double output_seconds;
    char *folder; /* NULL: no files, and all below stays closed */
    struct csv series, probe_series, load_series, opening_series, scalar_series;
    struct field_writer *field_writer;
};

/* In the case's units. */
struct box_means {
    double energy, dissipation, velocity[3], largest_speed;
};

struct box_means recorder_means(const struct recorder *recorder);

/* Gives the results, once all are added, their scales and their distance from the steady state. */
void recorder_size_results(const struct recorder *recorder, const struct survey *survey,
                           orch_results *results);

static inline double totals_largest_speed(const struct flow_totals *totals) /* solver's units */
{
    return sqrt(2 * totals->largest[FIELD_ENERGY]);
}

/* These do nothing without a folder. */

/* Makes the files hold the samples up to `sampled_step`, and the fields up to `observed_step`. */
status files_rewind(struct recorder *recorder, orch_error *error);
status files_add_sample(struct recorder *recorder, orch_error *error);
status files_add_fields(struct recorder *recorder, int64_t step, const struct flow *flow,
                        orch_error *error);
void files_close(struct recorder *recorder);

#endif
