/* From the case's units to the lattice's, in which a cell and a step are 1. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/statics.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

static const double default_velocity = 0.1, highest_good_mach = 0.3;

/* The slack keeps rounding, and so the case's units, from deciding a case that is at the limit. */
static const double highest_default_tau = 1.5 + 1e-9;

bool lbm_is_forced(const struct problem *problem)
{
    const double *constant = problem->statics.force;
    return is_coupled(problem) || !field_is_uniform(&problem->force) || constant[0] != 0 ||
           constant[1] != 0 || constant[2] != 0;
}

static double acceleration_unit(const struct problem *problem)
{
    return problem->discrete.velocity_unit / problem->discrete.dt;
}

void lbm_sample_force(const struct problem *problem, int axis, const int first[3], int count,
                      double *values)
{
    const double start[3] = {first[0] + 0.5, first[1] + 0.5, first[2] + 0.5};
    const bool varies = problem->force.formula[axis];
    if (varies)
        problem_sample_vector(problem, &problem->force, axis, start, count, values);
    const double unit = acceleration_unit(problem);
    for (int x = 0; x < count; x++)
        values[x] = (varies ? values[x] : problem->statics.force[axis]) / unit;
}

static double largest_force(const struct problem *problem)
{
    struct field force = problem->force;
    memcpy(force.constant, problem->statics.force, sizeof force.constant);
    return problem_largest(problem, &force);
}

static status check_grid(const struct problem *problem, const char **blame, orch_error *error)
{
    const struct grid *grid = &problem->grid;
    *blame = "domain.cells";
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const double along = grid->spacing[axis], across = grid->spacing[0];
        const double fitting = along * grid->cells[axis] / across;
        if (fabs(along / across - 1) > 1e-6)
            return FAIL(error, STATUS_BAD_INPUT,
                        "LBM needs cubic cells, but these measure %g along x and %g along %c. Make "
                        "domain.cells proportional to domain.size (%.6g along %c), or use solver = "
                        "\"fvm\"",
                        across, along, "xyz"[axis], fitting, "xyz"[axis]);
        if (grid->cells[axis] < 2 && lbm_history_component(problem, axis) != NO_COMPONENT)
            return FAIL(error, STATUS_BAD_INPUT, "an outlet needs at least 2 cells along %c",
                        "xyz"[axis]);
    }
    return STATUS_OK;
}

static double dt_for_tau(const struct problem *problem, double tau)
{
    const double dx = problem->grid.spacing[0];
    return (tau - 0.5) / 3 * dx * dx / problem->viscosity;
}

/* At a large tau the stress lags behind the flow. In a duct it is slow as well: momentum crosses a
 * width H in H^2 / (pi^2 nu) steps, and pressure spreads along a length L in 48 nu L^2 / (pi c
 * H)^2. The two are equal at nu = c H^2 / (7 L). */
static double creeping_tau(const struct problem *problem)
{
    const int *cells = problem->grid.cells;
    double tau = 1;
    for (int face = 0; face < 6; face++) {
        if (!is_opening(&problem->boundaries[face / 2][face % 2]))
            continue;
        const int length = cells[face / 2];
        tau = MIN(tau, 0.8);
        for (int across = 0; across < problem->grid.dimensions; across++)
            if (across != face / 2 && (problem->boundaries[across][0].type == BOUNDARY_WALL ||
                                       problem->boundaries[across][1].type == BOUNDARY_WALL))
                tau = MIN(tau, 0.5 + sqrt(3) * cells[across] * cells[across] / (7.0 * length));
    }
    return MAX(tau, 0.52);
}

/* A period needs over a hundred steps, and sound must cross the domain in a small part of it. */
static double pulsing_dt(const struct problem *problem)
{
    const double phase_in_a_step = 0.05, phase_in_a_crossing = 0.1;
    return fmin(phase_in_a_step / problem->pulse_rate,
                phase_in_a_crossing / (sqrt(3) * pulse_lag(problem)));
}

/* Leaves in `key` the one that set the time step. A case names at most one. */
static double choose_dt(const struct problem *problem, const char **key)
{
    const double dx = problem->grid.spacing[0], tau = problem->lbm.tau;
    const double velocity = problem->lbm.velocity != 0 ? problem->lbm.velocity : default_velocity;
    *key = problem->dt != 0 ? "time.dt" : tau != 0 ? "lbm.tau" : "lbm.velocity";
    if (problem->dt != 0)
        return problem->dt;
    if (tau != 0)
        return dt_for_tau(problem, tau);
    const double dt = velocity * dx / problem->reference.speed;
    const bool creeps = isfinite(dt) && problem->viscosity > 0 && problem->lbm.velocity == 0 &&
                        !problem->first_defaults && dt > dt_for_tau(problem, highest_default_tau);
    const double steady = creeps ? dt_for_tau(problem, creeping_tau(problem)) : dt;
    return problem->lbm.velocity == 0 ? fmin(steady, pulsing_dt(problem)) : steady;
}

static void warn_of_accuracy(const struct problem *problem, const char *key,
                             orch_warnings *warnings)
{
    const double tau = problem->discrete.tau, mach = problem->discrete.mach;
    if (mach > highest_good_mach)
        orch_doubt(
            warnings, "mach", NULL,
            "the lattice Mach number is %.2f, and above %.1f compressibility spoils the result. "
            "Lower %s, or use more cells",
            mach, highest_good_mach, key);
    if (tau > 2 && problem->lbm.collision != LBM_TRT)
        orch_doubt(warnings, "tau", NULL,
                   "tau is %.3g, and above 2 walls slip with this collision. Lower %s, or set "
                   "lbm.collision = \"trt\"",
                   tau, key);
    else if (tau > 10)
        orch_warn(warnings,
                  "tau is %.3g, so large that only steady flows come out right, and slowly. Set "
                  "lbm.tau = 1 in place of any other key that sets the time step",
                  tau);
}

status lbm_discretise(struct problem *problem, const char **blame, orch_warnings *warnings,
                      orch_error *error)
{
    TRY(check_grid(problem, blame, error));
    TRY(problem_measure_openings(problem, blame, error));
    TRY(problem_split_pressure(problem, DROP_AS_EXCESS, error));
    const double dt = choose_dt(problem, blame);
    if (!(dt > 0 && isfinite(dt)))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s gives a time step of %g. LBM needs a viscosity above 0, and lbm.tau above "
                    "0.5 or a reference.velocity",
                    *blame, dt);

    const double dx = problem->grid.spacing[0], unit = dx / dt, sound_speed = sqrt(1.0 / 3);
    const double tau = 0.5 + 3 * problem->viscosity * dt / (dx * dx);
    problem->discrete =
        (struct discretisation){.dt = dt,
                                .tau = problem->lbm.tau != 0 ? problem->lbm.tau : tau,
                                .mach = problem->reference.speed / unit / sound_speed,
                                .courant = problem->reference.speed / unit,
                                .velocity_unit = unit,
                                .pressure_unit = problem->density * unit * unit,
                                .dissipation_unit = unit * unit / dt,
                                .sound_speed = sound_speed,
                                .density_per_pressure = 3,
                                .force_step = largest_force(problem) * dt / unit};
    if (!(problem->discrete.mach < 1))
        return FAIL(error, STATUS_BAD_INPUT,
                    "with this time step the flow is at Mach %.3g on the lattice, which cannot "
                    "carry it. Lower %s (lbm.velocity = 0.1 gives Mach 0.17), or use more cells",
                    problem->discrete.mach, *blame);
    if (!(problem->discrete.tau > 0.5) && problem->lbm.smagorinsky == 0) {
        *blame = "fluid.viscosity";
        return FAIL(error, STATUS_BAD_INPUT,
                    "LBM cannot compute a flow without viscosity. Raise fluid.viscosity, or set "
                    "lbm.smagorinsky = 0.1");
    }
    lbm_choose_collision(problem, warnings);
    warn_of_accuracy(problem, *blame, warnings);
    problem->discrete.force_step += coupled_force_step(problem);
    TRY(scalar_check_parts(problem, blame, error));
    TRY(lbm_fit_inlets(problem, error));
    return problem_fit_later_terms(problem, lbm_fit_inlets, blame, error);
}

/* Momentum is conserved if kept + axial + n * diagonal = 1/2, with n diagonal pairs along an axis.
 * Rounded one by one to floats they would miss that, and act as a friction that weak forces feel.
 * So in single precision all three are multiples of one power of two. */
static void set_odd_rate(struct collision *collision, int directions, orch_tier tier, double rate)
{
    double kept = (1 - rate) / 2, diagonal = 3 * lattice_length_weight(directions, DIAGONAL) * rate;
    if (tier_traits(tier).storage == STORAGE_FLOAT) {
        const double axial = 3 * lattice_length_weight(directions, AXIAL) * rate;
        const double quantum = ldexp(1, ilogb(MAX(axial, 1e-9) * 1.001) - 23);
        kept = (float)(round(kept / quantum) * quantum);
        diagonal = round((0.5 - kept) / 6 / quantum) * quantum;
    }
    collision->odd_kept = constant_of(kept);
    collision->odd_gain[DIAGONAL] = constant_of(diagonal);
    collision->odd_gain[AXIAL] =
        constant_of(0.5 - kept - (lattice_crossing(directions) - 1) * diagonal);
}

struct collision lbm_collision(const struct problem *problem, orch_tier tier)
{
    const double tau = problem->discrete.tau, smagorinsky = problem->lbm.smagorinsky;
    const double magic = problem->lbm.collision == LBM_TRT ? problem->lbm.magic : 0;
    struct collision collision = {.even_rate = constant_of(1 / tau),
                                  .eddies = smagorinsky > 0,
                                  .tau = constant_of(tau),
                                  .eddy_factor =
                                      constant_of(18 * sqrt(2) * smagorinsky * smagorinsky),
                                  .magic = constant_of(magic),
                                  .limiter = constant_of(lbm_limiter(problem))};
    const double odd_rate = problem->lbm.collision == LBM_REGULARIZED ? 1
                            : magic == 0                              ? 1 / tau
                                         : (tau - 0.5) / (0.5 * (tau - 0.5) + magic);
    if (problem->lbm.collision != LBM_CUMULANT)
        set_odd_rate(&collision, lbm_directions(problem), tier, odd_rate);
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        double force = 0;
        lbm_sample_force(problem, axis, (int[]){0, 0, 0}, 1, &force);
        collision.force[axis] = constant_of(force);
    }
    return collision;
}
