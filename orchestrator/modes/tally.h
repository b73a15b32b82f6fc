/* What split mode's windows add up to. It goes back with the run, so that it counts nothing from
 * steps that were rolled back. */
#ifndef ORCHESTRATOR_MODES_TALLY_H
#define ORCHESTRATOR_MODES_TALLY_H

#include "orchestrator/modes/trace.h"
#include "orchestrator/modes/window.h"

enum { DRIFT_ENERGY = 3, DRIFT_SUMS };

/* All zeros is a fresh one. Speeds are in the solver's units. */
struct tally {
    json_int_t windows;
    double checked; /* cell steps */
    double max_error;
    double largest_state, largest_rms; /* magnitudes that the windows have seen */
    struct trace trace;

    /* Since the tier last changed: the signed differences in the velocity's components and in
     * energy, summed over cells and windows, and the cell steps that those stand for. */
    json_int_t drift_start, drift_end;
    double drift_sums[DRIFT_SUMS], drift_checked;
    double drift_memory; /* those steps, each by the share of its error that is left */

    json_int_t turn; /* of the round of tiles */
    json_int_t worst_tile;
    double worst_tile_error;
};

/* A window's error. `speed` is the largest that the run has seen, or its floor. */
double tally_error(const struct tally *tally, const struct findings *findings, double speed);

/* The whole flow, lately. */
struct flow_pace {
    double rms_speed;
    double damping; /* the share of its velocity that viscosity takes in a step */
};

/* Counts a window that passed. */
void tally_add(struct tally *tally, const struct audit *audit, double error, struct flow_pace pace);

/* The tiles take turns, but every third window goes back to the one with the largest error. */
int64_t tally_next_tile(const struct tally *tally, const struct tiling *tiling);

/* What the signed differences would add up to over all cells and steps, relative to the largest
 * RMS speed so far, and at least to the force's step. Viscosity damps them as it does the flow, so
 * a steady bias levels off; but not in a component of momentum that nothing holds back. */
double tally_drift(const struct tally *tally, const struct problem *problem);
void tally_restart_drift(struct tally *tally, int64_t step);

json_t *tally_save(const struct tally *tally);
bool tally_restore(struct tally *tally, const json_t *saved);

#endif
