/* Advances a solver by replaying recorded steps, where a launch costs as much as its work: on a
 * small grid, on a device that has graphs. Anywhere else, and while any drive changes or there is a
 * scalar, steps are launched one by one. The kernels and their arguments are the same either way.
 */
#ifndef PHYSICS_FLOW_SOLVER_GRAPHS_H
#define PHYSICS_FLOW_SOLVER_GRAPHS_H

#include "physics/flow/solver/solver.h"

enum { MAX_RECORDINGS = 3 };

/* What a step queues may depend on the step's number only through the inlets' ramps and the
 * remainder by `period`. A step does not wait or allocate. Recording calls `step` but runs nothing,
 * and a replay does not call it, so the solver sets its own state on the host afterwards; only
 * `solver->step` is looked after. */
struct stepping {
    status (*step)(struct solver *, orch_error *);
    int period;
    int lengths[MAX_RECORDINGS]; /* multiples of the period, the longest first; then zeros */
};

/* Starts as zeros. */
struct step_graphs {
    struct graph *recordings[MAX_RECORDINGS];
    int64_t steps_taken;
    bool disabled; /* by the solver, or once the device has refused to record */
};

status graphs_advance(struct step_graphs *graphs, const struct stepping *stepping,
                      struct solver *solver, int64_t steps, orch_error *error);

/* Once the stream has been waited for. */
void graphs_release(struct step_graphs *graphs, struct device *device);

#endif
