/* The time step, and the cases that the solver refuses. */
#include <math.h>
#include <stdio.h>

#include "physics/flow/fvm/internal.h"
#include "physics/flow/solver/mover.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/statics.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

/* Of the viscous number 4 nu dt sum(1 / dx^2). Alone it may reach 2.51; up to the first figure the
 * scheme is stable together with any Courant number within its own limit. */
static const double viscous_limit = 2.25, viscous_default = 2.0;

static const double default_cfl = 0.5, phase_in_a_step = 0.05;

/* The most cells that a wall or an inlet passes in a unit of time. */
static double crossing_at_end(const struct problem *problem, int axis, int side)
{
    const struct grid *grid = &problem->grid;
    const struct field *velocity = &problem->boundaries[axis][side].velocity;
    orch_region layer =
        field_is_uniform(velocity) ? (orch_region){.size = {1, 1, 1}} : grid_region(grid);
    layer.lower[axis] = side * grid->cells[axis];
    layer.size[axis] = 1;

    double most = 0;
    FOR_EACH_CELL (cell, &layer) {
        double point[3], crossing = 0;
        face_point(cell, axis, point);
        for (int component = 0; component < grid->dimensions; component++) {
            double speed = 0;
            problem_sample_vector(problem, velocity, component, point, 1, &speed);
            crossing += fabs(speed) / grid->spacing[component];
        }
        most = fmax(most, crossing);
    }
    return most * boundary_peak(&problem->boundaries[axis][side], 0);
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
    *dt = fmin(*dt, phase_in_a_step / problem->pulse_rate);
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
    struct field rest = problem->force;
    double drive = 0;
    for (int axis = 0; axis < 3; axis++) {
        rest.constant[axis] = problem->statics.force[axis];
        drive = fmax(drive, fabs(rest.constant[axis]));
    }
    const double largest = fmax(drive, problem_largest(problem, &rest));
    return largest * problem->discrete.dt / problem->discrete.velocity_unit;
}

status fvm_discretise(struct problem *problem, const char **blame, orch_warnings *warnings,
                      orch_error *error)
{
    *blame = "solver";
    if (problem->mover_count > 0)
        return FAIL(
            error, STATUS_BAD_INPUT,
            "body \"%s\" has a motion, and the finite-volume solver cannot move bodies. Use "
            "solver = \"lbm\", or a `spin` if the body is round about its axis",
            geometry_body_name(problem->geometry, problem->movers->body));
    TRY(problem_measure_openings(problem, blame, error));
    TRY(problem_fit_later_terms(problem, NULL, blame, error));
    TRY(problem_split_pressure(problem, DROP_AS_FORCE, error));
    double dt = 0, advective = advective_step(problem, problem->reference.speed);
    for (int face = 0; face < 2 * problem->grid.dimensions; face++)
        advective = fmin(advective, COURANT_LIMIT / crossing_at_end(problem, face / 2, face % 2));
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
    problem->discrete.force_step = largest_force_step(problem) + coupled_force_step(problem);
    return scalar_check_parts(problem, blame, error);
}

void fvm_advise(const struct problem *problem, char *advice, size_t capacity)
{
    const char *remedy = problem->dt > 0 ? "Lower time.dt" : "Lower fvm.cfl";
    (void)snprintf(advice, capacity,
                   "The CFL number is past its limit of %.2f: a time step of %.4g allows speeds "
                   "up to about %.3g. %s; if the speed grows without a physical cause, use more "
                   "cells.",
                   COURANT_LIMIT, problem->discrete.dt,
                   advective_step(problem, 1) / problem->discrete.dt, remedy);
}
