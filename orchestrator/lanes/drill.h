/* A fire drill: one flipped bit, to show that the checks see it. */
#ifndef ORCHESTRATOR_LANES_DRILL_H
#define ORCHESTRATOR_LANES_DRILL_H

#include "orchestrator/lanes/worker.h"

struct drill {
    int64_t step;
    int lane, cell[3], bit;
    bool fired;
};

/* Reads "step=S,lane=L,cell=I:J:K,bit=B", in any order; the lane and K default to 0.
 * STATUS_BAD_INPUT says what is wrong with it. */
status drill_parse(const char *text, struct drill *drill, struct error *error);

/* STATUS_BAD_INPUT unless it aims at a step of the run, a fluid cell, and a bit of the tier. */
status drill_check(const struct drill *drill, const struct problem *problem, int64_t steps,
                   enum tier tier, struct error *error);

/* Once, if the solver is at the step and holds the cell: flips the bit in the cell's state value of
 * largest magnitude. A flip in a value near 0 would prove nothing. */
status drill_fire_if_due(struct drill *drill, struct solver *solver, struct worker *worker,
                         struct error *error);

#endif
