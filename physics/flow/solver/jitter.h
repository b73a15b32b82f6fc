/* Seeded noise in the last bit of every state value: what rounding might have done instead. */
#ifndef PHYSICS_FLOW_SOLVER_JITTER_H
#define PHYSICS_FLOW_SOLVER_JITTER_H

#include "physics/flow/solver/solver.h"

struct jitter {
    struct solver *solver;
    const struct kernel *kernel;
    void *noise;
    uint64_t seed;
};

size_t jitter_bytes(orch_tier tier);

/* Each pair of `seed` and `member` has its own noise. Close it whether or not this succeeds. */
status jitter_open(struct jitter *jitter, struct solver *solver, uint64_t seed, int member,
                   orch_error *error);
void jitter_close(struct jitter *jitter);

/* Multiplies each value by 1 + r, with r uniform within twice the tier's roundoff. The noise
 * depends on the step, not on the device; zeros stay zero. */
status jitter_apply(struct jitter *jitter, orch_error *error);

#endif
