/* The mirror image of a canonical state, from the solver's description of its components. */
#ifndef PHYSICS_FLOW_SOLVER_REFLECT_H
#define PHYSICS_FLOW_SOLVER_REFLECT_H

#include "physics/flow/solver/solver.h"

/* A whole domain's canonical state in host memory. */
struct host_state {
    const struct grid *grid;
    const struct state_layout *layout;
    orch_tier tier;
    const void *values;
};

/* Writes a region of the state's mirror image along an axis, in the same tier. It is exact. */
void state_reflect(const struct host_state *state, int axis, const orch_region *region,
                   void *image);

#endif
