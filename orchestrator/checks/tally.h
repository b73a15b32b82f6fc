/* What split mode's windows add up to. It goes back with the run, so that it counts nothing from
 * steps that were rolled back. */
#ifndef ORCHESTRATOR_CHECKS_TALLY_H
#define ORCHESTRATOR_CHECKS_TALLY_H

#include <jansson.h>

#include "orchestrator/checks/scales.h"
#include "orchestrator/checks/window.h"
#include "orchestrator/outcome/trace.h"

/* All zeros is a fresh one. Magnitudes are in the state's units. */
struct tally {
    json_int_t windows;
    double checked; /* cell steps */
    double max_error;
    /* Of each group, as the windows have seen it. */
    double largest_state[ORCH_MAX_GROUPS], largest_rms[ORCH_MAX_GROUPS];
    struct trace trace;

    /* Since the tier last changed: the signed differences in each of the model's totals, or else
     * in each component, summed over cells and windows; and the cell steps of those windows. */
    json_int_t drift_start, drift_end;
    double drift_sums[ORCH_MAX_COMPONENTS], drift_checked;
    double drift_memory; /* M, in steps: dM/dstep = 1 - damping * M */

    json_int_t turn; /* of the round of tiles */
    json_int_t worst_tile;
    double worst_tile_error;
};

/* A window's error: the worst of its groups'. `scales` are the run's, one for each group. */
struct located_error tally_error(const struct tally *tally, const struct system *system,
                                 const struct replay_findings *findings, const double *scales);

/* Counts a window that passed. `domain` is the whole domain's summary, lately. */
void tally_add(struct tally *tally, const struct system *system, const struct replay *replay,
               double error, const orch_summary *domain);

/* The tiles take turns, but every third window goes back to the one with the largest error. */
int64_t tally_next_tile(const struct tally *tally, const struct tiling *tiling);

/* The largest of bias * steps / scale^power over the totals. The bias is the mean signed difference
 * of a cell's step, the scale is the group's largest RMS, and the steps are all since the tier last
 * changed for a conserved total, and M for any other. Totals of one group and power count as a
 * vector. */
double tally_drift(const struct tally *tally, const struct system *system);
void tally_restart_drift(struct tally *tally, int64_t step);

json_t *tally_save(const struct tally *tally, const struct system *system);
bool tally_restore(struct tally *tally, const struct system *system, const json_t *saved);

#endif
