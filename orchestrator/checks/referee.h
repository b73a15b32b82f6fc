/* The referee is a lane on the host that exists while a question is settled: what some steps should
 * have given, or how much of a difference their rounding explains. */
#ifndef ORCHESTRATOR_CHECKS_REFEREE_H
#define ORCHESTRATOR_CHECKS_REFEREE_H

#include "orchestrator/checks/check.h"

/* All zeros is a closed one. */
struct referee {
    struct worker worker;
    struct lane lane;
};

/* Whether the host has memory left for an instance of that box. */
bool host_has_room(const struct plan *plan, const orch_box *box, orch_tier tier);

/* With no instance yet. Close it whether or not this succeeds. */
status referee_open(struct referee *referee, const struct plan *plan, const struct system *system,
                    orch_tier tier, orch_error *error);
void referee_close(struct referee *referee);

/* Finds a tier whose difference from `tier` shows the rounding of `tier`, once multiplied by
 * `share`. False if the model has none. */
bool contrasting_tier(const struct system *system, orch_tier tier, orch_tier *other, double *share);

/* For each group, the largest difference and the reference's largest magnitude. Either is infinite
 * where a value is not finite. */
struct state_gaps {
    double gaps[ORCH_MAX_GROUPS], largest[ORCH_MAX_GROUPS];
};

/* Of two states of the region `held`, over the cells in `compared`. */
struct state_gaps states_compare(const struct system *system, const orch_region *held,
                                 const orch_region *compared, const struct saved_state *state,
                                 const struct saved_state *reference);

/* What the rounding of `tier` does to each group in the steps from `start` to `until`; all zeros if
 * that cannot be measured. */
status referee_measure_rounding(const struct check *check, struct saved_state *start, int64_t until,
                                orch_tier tier, struct state_gaps *rounding, orch_error *error);

#endif
