#include "physics/flow/fvm/scheme.h"

#include <math.h>

#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

double smallest_spacing(const struct grid *grid)
{
    double smallest = grid->spacing[0];
    for (int axis = 1; axis < grid->dimensions; axis++)
        smallest = MIN(smallest, grid->spacing[axis]);
    return smallest;
}

bool has_open_end(const struct problem *problem, int axis)
{
    for (int side = 0; side < 2; side++)
        if (is_outlet(problem, axis, side) ||
            problem->boundaries[axis][side].type == BOUNDARY_INLET)
            return true;
    return false;
}

/* Rows are whole vectors, and a row's lower ghost is the last value of the row before it. Beyond an
 * open end there is a face, and a ghost of that. */
static void lay_out(struct scheme *scheme, orch_tier tier)
{
    const int vector = 32 / (int)tier_bytes(tier);
    int64_t padded[3] = {1, 1, 1};
    scheme->cells = scheme->faces = grid_region(&scheme->problem->grid);
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        scheme->faces.size[axis] += has_open_end(scheme->problem, axis);
        padded[axis] = scheme->faces.size[axis] + 2;
    }
    scheme->stride[0] = 1;
    scheme->stride[1] = (padded[0] + vector - 1) / vector * vector;
    scheme->stride[2] = scheme->stride[1] * padded[1];
    scheme->origin = vector + scheme->stride[1] + (scheme->dimensions == 3 ? scheme->stride[2] : 0);
    scheme->count = vector + scheme->stride[2] * padded[2];
}

static void take_statics(struct scheme *scheme)
{
    const struct problem *problem = scheme->problem;
    const struct discretisation *discrete = &problem->discrete;
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        scheme->uniform_force[axis] =
            problem->statics.force[axis] / (discrete->velocity_unit / discrete->dt);
        scheme->straightens[axis] = inflow_is_straightened(problem, axis);
        for (int side = 0; side < 2; side++) {
            const double excess = problem->boundaries[axis][side].excess;
            scheme->outlet_pressure[axis][side] = excess / discrete->pressure_unit;
            scheme->carries_pressure |=
                excess != 0 || (is_outlet(problem, axis, side) &&
                                boundary_varies(&problem->boundaries[axis][side]));
        }
    }
}

struct scheme scheme_of(const struct problem *problem, orch_tier tier)
{
    const double spacing = smallest_spacing(&problem->grid);
    struct scheme scheme = {
        .problem = problem,
        .dimensions = problem->grid.dimensions,
        .viscosity = problem->viscosity * problem->discrete.dt / (spacing * spacing),
        .implicit = diffuses_implicitly(problem),
    };
    scheme.carries_pressure = scheme.implicit || problem->geometry || is_coupled(problem) ||
                              !field_is_uniform(&problem->force);
    for (int axis = 0; axis < scheme.dimensions; axis++)
        scheme.inverse_spacing[axis] = spacing / problem->grid.spacing[axis];
    lay_out(&scheme, tier);
    take_statics(&scheme);
    return scheme;
}

orch_region scheme_widen(const struct scheme *scheme, const orch_region *region)
{
    orch_region wider = *region;
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        wider.lower[axis]--;
        wider.size[axis] += 2;
    }
    return wider;
}

orch_region scheme_unknowns(const struct scheme *scheme, int quantity)
{
    orch_region unknowns = scheme->cells;
    if (quantity != PRESSURE && !scheme->problem->grid.periodic[quantity]) {
        unknowns.lower[quantity] = !is_outlet(scheme->problem, quantity, 0);
        unknowns.size[quantity] +=
            is_outlet(scheme->problem, quantity, 1) - unknowns.lower[quantity];
    }
    return unknowns;
}

static enum line_end end_of(enum boundary_type type, int quantity, int axis)
{
    if (type == BOUNDARY_PERIODIC)
        return END_PERIODIC;
    if (quantity == PRESSURE)
        return type == BOUNDARY_OUTLET ? END_DIRICHLET : END_NEUMANN;
    if (type == BOUNDARY_OUTLET)
        return END_NEUMANN;
    if (quantity == axis)
        return END_DIRICHLET_POINT;
    return type == BOUNDARY_SLIP ? END_NEUMANN : END_DIRICHLET;
}

struct line scheme_line(const struct scheme *scheme, int quantity, int axis)
{
    struct line line = {.size = scheme_unknowns(scheme, quantity).size[axis]};
    for (int side = 0; side < 2 && axis < scheme->dimensions; side++)
        line.ends[side] = end_of(scheme->problem->boundaries[axis][side].type, quantity, axis);
    return line;
}

struct elliptic_setup scheme_elliptic(const struct scheme *scheme, int quantity, orch_tier tier,
                                      bool first_lane)
{
    const bool tf32 =
        scheme->problem->fvm.tf32 && first_lane && tier_traits(tier).storage != STORAGE_DOUBLE;
    struct elliptic_setup setup = {
        .tier = tier,
        .transform = tf32 ? FVM_DENSE : scheme->problem->fvm.transform,
        .tf32 = tf32,
        .row_stride = scheme->stride[1],
        .plane_stride = scheme->stride[2],
    };
    for (int axis = 0; axis < 3; axis++) {
        setup.lines[axis] = scheme_line(scheme, quantity, axis);
        setup.weights[axis] = scheme->inverse_spacing[axis] * scheme->inverse_spacing[axis];
    }
    return setup;
}
