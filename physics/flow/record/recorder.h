/* Turns a running flow into results and files.
 *
 * The caller advances an instance of the model to recorder_next_step, calls recorder_observe, and
 * repeats. What the recorder gathers does not depend on where else the caller stops, nor on whether
 * the run was interrupted and resumed. One thread at a time may use a recorder. */
#ifndef PHYSICS_FLOW_RECORD_RECORDER_H
#define PHYSICS_FLOW_RECORD_RECORDER_H

#include "physics/flow/case/case.h"
#include "physics/flow/record/flow.h"
#include "support/bytes.h"

struct recorder;
struct survey; /* physics/geometry/survey.h */

/* The case and the warnings outlive the recorder. With a NULL folder it writes no files, and gives
 * the same results. Nothing is written or removed before the first observation or restoration. */
status recorder_create(const struct flow_case *flow_case, const char *folder,
                       orch_warnings *warnings, struct recorder **created, orch_error *error);
void recorder_destroy(struct recorder *recorder); /* takes NULL */

/* The most host memory that a recorder takes, with a folder or without. */
double recorder_memory_bytes(const struct flow_case *flow_case, bool with_folder);

/* What its flow must be able to measure, and a plan at least as large, without the points. */
const struct sample_plan *recorder_plan(const struct recorder *recorder);
void recorder_largest_plan(const struct flow_case *flow_case, struct sample_plan *plan);

/* The first step after `step` at which something is due; at most the case's last. */
int64_t recorder_next_step(const struct recorder *recorder, int64_t step);

/* The same, but for loads and stability checks, which can be left in the flow's queue. */
int64_t recorder_next_stop(const struct recorder *recorder, int64_t step);

/* Looks at the flow after `step` steps: at step 0 first, then at every due step and any others.
 * Looking at one step again repeats nothing. Fails with STATUS_UNSTABLE (naming the step, the cell
 * and the solver's advice), with STATUS_SYSTEM_FAILED if a write fails, and as the flow does. */
status recorder_observe(struct recorder *recorder, int64_t step, const struct flow *flow,
                        orch_occasion occasion, orch_error *error);

/* Takes in what ORCH_RECORD_IN_PASSING has left in the queue, as any other observation does too.
 * Until then the functions below know nothing of those steps. An instability among them is reported
 * with its own step, and nothing of later ones is kept. */
status recorder_catch_up(struct recorder *recorder, const struct flow *flow, orch_error *error);

/* The wall time that it has spent on files. */
double recorder_output_seconds(const struct recorder *recorder);

struct recorder_summary {
    int64_t step;              /* of the totals; -1 before the first observation */
    struct flow_totals totals; /* the latest that were stable */
    double largest_speed;      /* that the run has seen, in the solver's units */
    bool steady;               /* time.steady is met: end the run, with ORCH_RECORD_END */
    int64_t unstable_step;     /* -1, unless the last observation found the flow unstable */
    int unstable_cell[3];
};

struct recorder_summary recorder_summary(const struct recorder *recorder);

/* Of the whole run, across resumes. The speed is in the solver's units, the rest in the case's. */
struct recorder_extremes {
    double largest_speed, peak_energy, last_energy, peak_dissipation, last_dissipation, mass_drift;
    double late_change; /* of the energy over the run's last quarter, as a share, or NaN */

    /* At the last sample: what the openings' flows fail to cancel by, as a share; and the outlet
     * whose pressure is furthest from its own, with how far. */
    double imbalance, outlet_miss;
    int missing_outlet;

    /* Of a scalar, at the last sample: its extremes, and the largest mean flux through a wall. */
    double scalar_least, scalar_most, scalar_flux;
};

struct recorder_extremes recorder_extremes(const struct recorder *recorder,
                                           const struct survey *survey);

/* As of the latest totals; docs/results.md has the keys. */
void recorder_results(const struct recorder *recorder, const struct survey *survey,
                      orch_results *results);

status recorder_illustrate(const struct recorder *recorder, const orch_evidence *evidence,
                           orch_figures *figures, orch_error *error);

/* Totals as the model's summary gives them. */
orch_summary totals_summary(const struct flow_totals *totals, const struct problem *problem);

/* Replaces the contents of `state`, reusing its memory. Touches no file. Call it after observing
 * the step with ORCH_RECORD_CHECKED or a later occasion. */
status recorder_save(const struct recorder *recorder, struct bytes *state, orch_error *error);

/* Before a checkpoint: waits until the series are on the disk. Field files may still be in the
 * spool, ahead of whatever is sent there next. */
status recorder_sync(struct recorder *recorder, orch_error *error);

/* Goes back to a saved state, of this process or another, and removes from the folder all that
 * later steps wrote. The case's end, time.steady and output may have changed. A run that is then
 * already over observes the same step with ORCH_RECORD_END, and has its old results.
 * STATUS_BAD_INPUT if the bytes are not a state of this case's recorder. */
status recorder_restore(struct recorder *recorder, const struct bytes *state, orch_error *error);

#endif
