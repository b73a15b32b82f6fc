/* --inject: one flipped bit, to show that the checks see it. */
#ifndef ORCHESTRATOR_LANES_INJECTION_H
#define ORCHESTRATOR_LANES_INJECTION_H

#include "orchestrator/lanes/worker.h"

struct injection {
    int64_t step;
    int lane, cell[3], bit;
    bool fired;
};

/* Reads "step=S,lane=L,cell=I:J:K,bit=B", in any order; the lane and K default to 0.
 * STATUS_BAD_INPUT says what is wrong with it. */
status injection_parse(const char *text, struct injection *injection, orch_error *error);

/* STATUS_BAD_INPUT unless it aims at a step of the run, an active cell, and a bit of the tier. */
status injection_check(const struct injection *injection, const struct system *system,
                       int64_t steps, orch_tier tier, orch_error *error);

/* Once, if the instance is at the step and holds the cell: flips the bit in the cell's state value
 * of largest magnitude. A flip in a value near 0 would prove nothing. */
status injection_fire_if_due(struct injection *injection, orch_instance *instance,
                             struct worker *worker, orch_error *error);

#endif
