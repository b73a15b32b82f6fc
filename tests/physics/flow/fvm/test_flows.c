/* Flows whose answers are known. */
#include "physics/flow/solver/statics.h"
#include "tests/physics/flow/fvm/cases.h"

static void run_until(const struct run *run, double time)
{
    run_steps(run, (int)lround(time / run->solver->setup.problem->discrete.dt));
}

/* Of a field of a 2-D flow at the cell centres, in the case's units. */
static double largest_error(const struct run *run, enum flow_field field,
                            double (*exact)(double x, double y))
{
    const struct problem *problem = run->solver->setup.problem;
    const struct grid *grid = &problem->grid;
    const struct view_copy flow = run_export_all(run, SOLVER_FIELDS);
    double largest = 0;
    for (int y = 0; y < grid->cells[1]; y++)
        for (int x = 0; x < grid->cells[0]; x++) {
            const double value = view_copy_at(&flow, field, x, y, 0);
            const double found = field == FIELD_PRESSURE
                                     ? whole_pressure(problem, (int[]){x, y, 0}, value)
                                     : value * problem->discrete.velocity_unit;
            const double error =
                found - exact((x + 0.5) * grid->spacing[0], (y + 0.5) * grid->spacing[1]);
            assert_true(isfinite(error));
            largest = MAX(largest, fabs(error));
        }
    free(flow.values);
    return largest;
}

/* The Taylor-Green vortex at time 1 with a viscosity of 0.1, carried along x at a speed of 0.5. */
static double vortex_velocity(double x, double y)
{
    return 0.5 + sin(x - 0.5) * cos(y) * exp(-0.2);
}

static double vortex_pressure(double x, double y)
{
    return (cos(2 * (x - 0.5)) + cos(2 * y)) * exp(-0.4) / 4;
}

static void the_vortex_converges_at_second_order(void **state)
{
    (void)state;
    for (int implicit = 0; implicit < 2; implicit++) {
        double errors[2];
        for (int level = 0; level < 2; level++) {
            const int cells = 24 << level;
            struct problem problem = fvm_problem(cells, cells * 2 / 3, 0, 2 * M_PI / cells, 0.1);
            problem.grid.spacing[1] *= 0.75;
            set_ends(&problem, 1, BOUNDARY_SLIP, BOUNDARY_SLIP);
            problem.dt = 1.0 / cells;
            problem.fvm.implicit_diffusion = implicit;
            set_formula(&problem.initial.velocity, 0, "0.5 + sin(x)*cos(y)");
            set_formula(&problem.initial.velocity, 1, "-cos(x)*sin(y)");
            discretise(&problem);
            struct run run = run_start(&problem, TIER_F64);
            run_until(&run, 1);
            errors[level] = largest_error(&run, FIELD_UX, vortex_velocity);
            assert_near(largest_error(&run, FIELD_PRESSURE, vortex_pressure), 0, 0.015);
            run_free(&run);
            problem_free(&problem);
        }
        assert_near(log2(errors[0] / errors[1]), 2, 0.05);
    }
}

/* What the scheme loses of the energy, over a time, beyond the dissipation that it reports. */
static double energy_imbalance(double viscosity, double dt)
{
    struct problem problem = fvm_problem(10, 9, 8, 0.1, viscosity);
    problem.grid.spacing[1] = 0.13;
    problem.initial.noise = 1;
    problem.dt = dt;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    const double start = run_mean(&run, FIELD_ENERGY);
    double dissipated = 0;
    while ((double)run.solver->step * dt < 0.0999) {
        dissipated += run_mean(&run, FIELD_DISSIPATION) / 2;
        run_steps(&run, 1);
        dissipated += run_mean(&run, FIELD_DISSIPATION) / 2;
    }
    const double imbalance = (start - dissipated - run_mean(&run, FIELD_ENERGY)) / start;
    run_free(&run);
    return imbalance;
}

static void only_viscosity_and_the_time_step_take_energy(void **state)
{
    (void)state;
    assert_near(log2(energy_imbalance(0, 0.01) / energy_imbalance(0, 0.005)), 3, 0.1);
    assert_near(energy_imbalance(0.003, 0.002), 0, 1e-5);
}

/* In a channel of unit width and viscosity, under a unit gradient. The walls' ghosts add dy^2 /
 * 8. */
enum { ACROSS = 12 };
static double channel_velocity(double x, double y)
{
    (void)x;
    return y * (1 - y) / 2 + 1.0 / (8 * ACROSS * ACROSS);
}

static double channel_pressure(double x, double y)
{
    (void)y;
    return 7 + 2 - x;
}

static struct problem channel(void)
{
    struct problem problem = fvm_problem(8, ACROSS, 0, 1.0 / ACROSS, 1);
    problem.grid.spacing[0] = 0.25;
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    problem.boundaries[0][0].pressure = 9;
    problem.boundaries[0][1].pressure = 7;
    return problem;
}

static void a_force_two_outlets_or_an_inlet_give_the_parabola(void **state)
{
    (void)state;
    for (int variant = 0; variant < 6; variant++) {
        struct problem problem = channel();
        problem.fvm.implicit_diffusion = variant % 2;
        const int drive = variant / 2;
        if (drive == 0)
            problem.force.constant[0] = 1;
        else
            set_ends(&problem, 0, drive == 1 ? BOUNDARY_OUTLET : BOUNDARY_INLET, BOUNDARY_OUTLET);
        if (drive == 2)
            set_formula(&problem.boundaries[0][0].velocity, 0, "y*(1-y)/2 + 1/(8*12^2)");
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_until(&run, 4);
        assert_near(largest_error(&run, FIELD_UX, channel_velocity), 0, 1e-9);
        if (drive > 0)
            assert_near(largest_error(&run, FIELD_PRESSURE, channel_pressure), 0, 1e-7);
        run_free(&run);
        problem_free(&problem);
    }
}

static void an_inlet_follows_its_ramp(void **state)
{
    (void)state;
    struct problem problem = fvm_problem(5, 4, 6, 0.1, 0.01);
    set_ends(&problem, 2, BOUNDARY_INLET, BOUNDARY_OUTLET);
    struct boundary *inlet = &problem.boundaries[2][0];
    inlet->velocity.constant[2] = 1;
    inlet->ramp = 0.5;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    for (int step = 0; step < 13; step++) {
        assert_near(run_mean(&run, FIELD_UZ) * problem.discrete.velocity_unit,
                    boundary_ramp(inlet, step * problem.discrete.dt), 1e-13);
        run_steps(&run, 1);
    }
    run_free(&run);
}

static void implicit_diffusion_reaches_the_explicit_steady_state(void **state)
{
    (void)state;
    struct problem explicit = fvm_cavity(12, 0.5), implicit = explicit;
    implicit.fvm.implicit_diffusion = true;
    discretise(&explicit);
    discretise(&implicit);
    assert_true(implicit.discrete.dt > 10 * explicit.discrete.dt);
    struct run slow = run_start(&explicit, TIER_F64), fast = run_start(&implicit, TIER_F64);
    run_until(&slow, 1.5);
    run_until(&fast, 6);
    for (int field = FIELD_ENERGY; field <= FIELD_DISSIPATION; field++) {
        const double ratio = explicit.discrete.dt / implicit.discrete.dt;
        assert_near(run_mean(&fast, field) * pow(ratio, field == FIELD_ENERGY ? 2 : 3) /
                        run_mean(&slow, field),
                    1, 1e-8);
    }
    run_free(&slow);
    run_free(&fast);
}

static void a_very_stiff_flow_settles_in_a_few_steps(void **state)
{
    (void)state;
    struct problem problem = fvm_cavity(16, 1000);
    problem.fvm.implicit_diffusion = true;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 60);
    struct run earlier = run_fork(&run, &problem, TIER_F64);
    run_steps(&run, 1);
    assert_near(state_gap(&run, &earlier) / largest_speed(&run), 0, 1e-8);
    run_free(&run);
    run_free(&earlier);
}

static void a_tiny_force_survives_in_f32(void **state)
{
    (void)state;
    for (int axis = 0; axis < 3; axis++) {
        struct problem problem = fvm_problem(4, 3, 5, 1, 0.1);
        problem.force.constant[axis] = 1e-8;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F32);
        run_steps(&run, 1000);
        assert_near(run_mean(&run, FIELD_UX + axis) / (1000 * problem.discrete.force_step), 1,
                    1e-4);
        run_free(&run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vortex_converges_at_second_order),
        cmocka_unit_test(only_viscosity_and_the_time_step_take_energy),
        cmocka_unit_test(a_force_two_outlets_or_an_inlet_give_the_parabola),
        cmocka_unit_test(an_inlet_follows_its_ramp),
        cmocka_unit_test(implicit_diffusion_reaches_the_explicit_steady_state),
        cmocka_unit_test(a_very_stiff_flow_settles_in_a_few_steps),
        cmocka_unit_test(a_tiny_force_survives_in_f32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
