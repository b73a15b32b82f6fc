/* The time step, and the cases that the solver refuses. */
#include <math.h>
#include <stdio.h>

#include "physics/flow/fvm/internal.h"
#include "support/common.h"

/* Of the viscous number 4 nu dt sum(1 / dx^2). Alone it may reach 2.51; up to the first figure the
 * scheme is stable together with any Courant number within its own limit. */
static const double viscous_limit = 2.25, viscous_default = 2.0;

static const double default_cfl = 0.5;

/* What crosses the inlets at full strength, in volume for a unit of time. */
struct inflow {
    double net, gross;
    double crossing; /* the most cells that a wall or an inlet passes in a unit of time */
    bool ramps_differ;
};

static void add_inflow_at_end(const struct problem *problem, int axis, int side,
                              struct inflow *inflow)
{
    const struct grid *grid = &problem->grid;
    const struct boundary *boundary = &problem->boundaries[axis][side];
    orch_region layer = grid_region(grid);
    double area = grid->spacing[0] * grid->spacing[1] * grid->spacing[2] / grid->spacing[axis];
    if (field_is_uniform(&boundary->velocity)) {
        area *= (double)grid_cells(grid) / grid->cells[axis];
        layer = (orch_region){.size = {1, 1, 1}};
    }
    layer.lower[axis] = side * grid->cells[axis];
    layer.size[axis] = 1;

    FOR_EACH_CELL (cell, &layer) {
        double point[3], velocity[3] = {0}, crossing = 0;
        face_point(cell, axis, point);
        for (int component = 0; component < grid->dimensions; component++) {
            problem_sample_vector(problem, &boundary->velocity, component, point, 1,
                                  &velocity[component]);
            crossing += fabs(velocity[component]) / grid->spacing[component];
        }
        inflow->crossing = fmax(inflow->crossing, crossing);
        if (boundary->type == BOUNDARY_INLET) {
            inflow->net += (side ? -area : area) * velocity[axis];
            inflow->gross += area * fabs(velocity[axis]);
        }
    }
}

static struct inflow inflow_at_ends(const struct problem *problem)
{
    struct inflow inflow = {0};
    const struct boundary *first_inlet = NULL;
    for (int face = 0; face < 2 * problem->grid.dimensions; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        if (boundary->type == BOUNDARY_INLET) {
            first_inlet = first_inlet ? first_inlet : boundary;
            inflow.ramps_differ |= boundary->ramp != first_inlet->ramp;
        }
        if (boundary->type == BOUNDARY_INLET || boundary->type == BOUNDARY_WALL)
            add_inflow_at_end(problem, face / 2, face % 2, &inflow);
    }
    return inflow;
}

static status check_inflow(const struct problem *problem, const struct inflow *inflow,
                           const char **blame, orch_error *error)
{
    for (int face = 0; face < 2 * problem->grid.dimensions; face++)
        if (is_outlet(problem, face / 2, face % 2))
            return STATUS_OK;
    if (inflow->gross == 0 || (fabs(inflow->net) <= 1e-12 * inflow->gross && !inflow->ramps_differ))
        return STATUS_OK;
    *blame = "boundaries";
    return FAIL(error, STATUS_BAD_INPUT,
                "the fluid is incompressible, but the flows through the inlets do not add up to "
                "zero at all times; make one boundary an outlet");
}

static double sum_of_inverse_squares(const struct grid *grid)
{
    double sum = 0;
    for (int axis = 0; axis < grid->dimensions; axis++)
        sum += 1 / (grid->spacing[axis] * grid->spacing[axis]);
    return sum;
}

static double viscous_step(const struct problem *problem, double number)
{
    if (diffuses_implicitly(problem))
        return INFINITY;
    return number / (4 * problem->viscosity * sum_of_inverse_squares(&problem->grid));
}

/* For flow at that speed in the worst direction. */
static double advective_step(const struct problem *problem, double speed)
{
    return COURANT_LIMIT / (speed * sqrt(sum_of_inverse_squares(&problem->grid)));
}

/* To four digits, so that the figure in a message is itself allowed. */
static double rounded_down(double value)
{
    const double unit = pow(10, floor(log10(value)) - 3);
    return floor(value / unit * (1 - 1e-12)) * unit;
}

static status check_given_step(const struct problem *problem, double advective, const char **blame,
                               orch_error *error)
{
    const double viscous = viscous_step(problem, viscous_limit);
    if (problem->dt <= MIN(viscous, advective))
        return STATUS_OK;
    *blame = "time.dt";
    if (advective < viscous)
        return FAIL(error, STATUS_BAD_INPUT,
                    "time.dt = %g is past the stability limit for the case's speeds; the largest "
                    "time step allowed is %.4g",
                    problem->dt, rounded_down(advective));
    return FAIL(error, STATUS_BAD_INPUT,
                "time.dt = %g is past the viscous stability limit; the largest time step allowed "
                "is %.4g%s",
                problem->dt, rounded_down(viscous),
                problem->geometry ? "" : ", unless fvm.diffusion = \"implicit\"");
}

static status choose_step(const struct problem *problem, double advective, double *dt,
                          const char **blame, orch_error *error)
{
    const double spacing = smallest_spacing(&problem->grid);
    const double cfl = problem->fvm.cfl > 0 ? problem->fvm.cfl : default_cfl;
    if (problem->dt > 0) {
        *dt = problem->dt;
        return check_given_step(problem, advective, blame, error);
    }

    if (problem->reference.speed > 0) {
        *dt = cfl * spacing / problem->reference.speed;
    } else if (problem->lbm.tau > 0.5 && problem->viscosity > 0) {
        *dt =
            MIN((problem->lbm.tau - 0.5) * spacing * spacing / (3 * problem->viscosity), advective);
    } else {
        *blame = "reference.velocity";
        return FAIL(error, STATUS_BAD_INPUT,
                    "nothing moves at the start, so no speed sets the time step; give "
                    "reference.velocity, the speed that you expect, or time.dt");
    }
    *dt = MIN(*dt, viscous_step(problem, viscous_default));
    if (*dt <= advective)
        return STATUS_OK;
    *blame = "fvm.cfl";
    return FAIL(error, STATUS_BAD_INPUT,
                "fvm.cfl = %g is past the stability limit for the case's speeds; the largest "
                "allowed is %.4g, a time step of %.4g",
                cfl, rounded_down(advective * problem->reference.speed / spacing),
                rounded_down(advective));
}

/* A drop in pressure between outlets drives the flow as a force would. */
static double largest_force_step(const struct problem *problem)
{
    const struct scheme scheme = scheme_of(problem, TIER_F64);
    double largest = problem_largest(problem, &problem->force) * problem->discrete.dt /
                     problem->discrete.velocity_unit;
    for (int axis = 0; axis < scheme.dimensions; axis++)
        largest = fmax(largest, fabs(scheme.static_slope[axis]));
    return largest;
}

status fvm_discretise(struct problem *problem, const char **blame, orch_warnings *warnings,
                      orch_error *error)
{
    const struct inflow inflow = inflow_at_ends(problem);
    double dt = 0;
    TRY(check_inflow(problem, &inflow, blame, error));
    const double advective =
        fmin(advective_step(problem, problem->reference.speed), COURANT_LIMIT / inflow.crossing);
    TRY(choose_step(problem, advective, &dt, blame, error));
    if (problem->lbm.smagorinsky > 0)
        orch_warn(warnings,
                  "the finite-volume solver has no turbulence model: lbm.smagorinsky is unused");
    if (problem->fvm.implicit_diffusion && problem->geometry)
        orch_warn(warnings,
                  "fvm.diffusion = \"implicit\" does not reach the surfaces of bodies, so "
                  "this case uses explicit diffusion, within its limit on the time step");

    const double velocity_unit = smallest_spacing(&problem->grid) / dt;
    problem->discrete = (struct discretisation){
        .dt = dt,
        .tau = NAN,
        .mach = NAN,
        .courant = problem->reference.speed / velocity_unit,
        .velocity_unit = velocity_unit,
        .pressure_unit = problem->density * velocity_unit * velocity_unit,
        .dissipation_unit = velocity_unit * velocity_unit / dt,
        .sound_speed = NAN,
    };
    problem->discrete.force_step = largest_force_step(problem);
    return STATUS_OK;
}

void fvm_advise(const struct problem *problem, char *advice, size_t capacity)
{
    const char *remedy = problem->dt > 0 ? "Lower time.dt"
                                         : "Lower fvm.cfl, or raise reference.velocity to the "
                                           "largest speed that the flow reaches";
    (void)snprintf(advice, capacity,
                   "The CFL number grew past its limit of %.2f: a time step of %.4g allows speeds "
                   "up to about %.3g. %s; if the speed grows without a physical cause, use more "
                   "cells.",
                   COURANT_LIMIT, problem->discrete.dt,
                   advective_step(problem, 1) / problem->discrete.dt, remedy);
}
