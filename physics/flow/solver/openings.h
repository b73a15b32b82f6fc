/* The inlets and outlets: how much of each is open, and what flow the case asks of it. */
#ifndef PHYSICS_FLOW_SOLVER_OPENINGS_H
#define PHYSICS_FLOW_SOLVER_OPENINGS_H

#include "physics/flow/solver/problem.h"
#include "support/status.h"

/* Fills each boundary's `opening`, from the bodies' true surfaces. Without an open outlet the
 * inlets must balance: their flows are then made to cancel to rounding, or else this is
 * STATUS_BAD_INPUT, with the key in `blame`. A solver's `discretise` calls it first. */
status problem_measure_openings(struct problem *problem, const char **blame, orch_error *error);

/* Of face 2 * axis + side. */
static inline const char *face_name(int face)
{
    static const char *const names[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};
    return names[face];
}

static inline bool is_opening(const struct boundary *boundary)
{
    return boundary->type == BOUNDARY_INLET || boundary->type == BOUNDARY_OUTLET;
}

static inline bool is_open_outlet(const struct boundary *boundary)
{
    return boundary->type == BOUNDARY_OUTLET && boundary->opening.area > 0;
}

bool problem_has_open_outlet(const struct problem *problem);

/* By a force of any kind, or by a body that moves. After problem_split_pressure. */
bool is_forced_along(const struct problem *problem, int axis);

/* Whether fluid that enters by an outlet brings no momentum along an axis of that outlet's face:
 * w u = viscosity dw/dn there, for an inward speed u and normal n. Otherwise w is copied from
 * within, on which a flow can feed. It holds for a flow that is driven between two opposite
 * outlets, if nothing drives it along this axis. After problem_split_pressure. */
bool inflow_is_straightened(const struct problem *problem, int axis);

/* The factor on the normal velocities of an inlet, for those that point one way, with which a
 * solver that would carry the flow `carried` that way carries the intended one. It is 1 where
 * nothing is amiss but the sampling of a smooth profile. */
double inlet_correction(const struct problem *problem, const struct boundary *inlet,
                        enum flow_way way, double carried);

#endif
