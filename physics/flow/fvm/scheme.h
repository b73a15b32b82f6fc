/* What the solver makes of a discretised problem, on the host and in its own units: the smallest
 * cell size, the time step and the density are 1. */
#ifndef PHYSICS_FLOW_FVM_SCHEME_H
#define PHYSICS_FLOW_FVM_SCHEME_H

#include "physics/flow/fvm/elliptic.h"
#include "physics/flow/solver/solver.h"

/* Third-order Runge-Kutta is stable up to this Courant number, summed over the axes. */
#define COURANT_LIMIT 1.7320508075688772

struct scheme {
    const struct problem *problem;
    int dimensions;
    double inverse_spacing[3], viscosity;
    bool implicit;

    /* Whether a stage starts from the last stage's pressure, and so solves only for its change. */
    bool carries_pressure;

    double outlet_pressure[3][2]; /* beyond the static one */
    double uniform_force[3];      /* likewise; on top of any formula */
    bool straightens[3];          /* see inflow_is_straightened */

    /* Cells, and the faces that a step computes: one more along an axis with an open end. */
    orch_region cells, faces;

    /* Of every array: cell (0, 0, 0) is value `origin` of `count`. */
    int64_t stride[3], origin, count;
};

struct scheme scheme_of(const struct problem *problem, orch_tier tier);

double smallest_spacing(const struct grid *grid);

/* Bodies need the viscous limit of the explicit scheme in any case. */
static inline bool diffuses_implicitly(const struct problem *problem)
{
    return problem->fvm.implicit_diffusion && !problem->geometry && problem->viscosity > 0;
}

static inline bool is_outlet(const struct problem *problem, int axis, int side)
{
    return problem->boundaries[axis][side].type == BOUNDARY_OUTLET;
}

/* Whether fluid can cross an end of the axis that is not periodic. */
bool has_open_end(const struct problem *problem, int axis);

static inline int64_t scheme_index(const struct scheme *scheme, const int cell[3])
{
    return cell[0] + cell[1] * scheme->stride[1] + cell[2] * scheme->stride[2];
}

/* With one more layer on every side. */
orch_region scheme_widen(const struct scheme *scheme, const orch_region *region);

/* In grid coordinates, the middle of a cell's lower face across an axis. */
static inline void face_point(const int cell[3], int across, double point[3])
{
    for (int axis = 0; axis < 3; axis++)
        point[axis] = cell[axis] + (axis == across ? 0 : 0.5);
}

/* A quantity is a component of the velocity, or this. */
enum { PRESSURE = 3, QUANTITIES };

/* The points of a quantity that its equation governs, which leaves out the faces on walls and
 * inlets, and how each line of them ends. */
orch_region scheme_unknowns(const struct scheme *scheme, int quantity);
struct line scheme_line(const struct scheme *scheme, int quantity, int axis);

/* For the pressure's Poisson equation, or a component's Helmholtz equation. The caller adds the
 * device, stream, workspace and warnings. */
struct elliptic_setup scheme_elliptic(const struct scheme *scheme, int quantity, orch_tier tier,
                                      bool first_lane);

#endif
