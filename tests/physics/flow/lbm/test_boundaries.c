/* Inlets, outlets and bodies, against known answers. */
#include "tests/physics/flow/lbm/scenes.h"

static void two_outlets_drive_a_parabola(void **state)
{
    (void)state;
    enum { LENGTH = 12, WIDTH = 8 };
    const double high = 3e-4, low = 1e-4, gradient = (high - low) / LENGTH;
    struct problem problem = lattice_problem(LENGTH, WIDTH, 0, 0.9);
    set_ends(&problem, 0, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    problem.boundaries[0][0].pressure = high;
    problem.boundaries[0][1].pressure = low;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 4000);
    const struct view_copy flow = run_export_all(&run, SOLVER_FIELDS);
    for (int x = 0; x < LENGTH; x++)
        for (int y = 0; y < WIDTH; y++) {
            const double exact = gradient * (y + 0.5) * (WIDTH - y - 0.5) / (2 * problem.viscosity);
            assert_near(view_copy_at(&flow, FIELD_UX, x, y, 0) / exact, 1, 1e-6);
            assert_near(view_copy_at(&flow, FIELD_PRESSURE, x, y, 0),
                        high - low - gradient * (x + 0.5), 1e-10);
        }
    free(flow.values);
    run_free(&run);
}

/* With so little viscosity, the wave from a sudden start would ring for thousands of passages. */
static void an_outlet_lets_the_starting_wave_die(void **state)
{
    (void)state;
    enum { LENGTH = 100 };
    for (enum lbm_collision collision = LBM_TRT; collision <= LBM_REGULARIZED; collision++) {
        struct problem problem = lattice_problem(4, LENGTH, 0, 0.52);
        problem.lbm.collision = collision;
        set_ends(&problem, 1, BOUNDARY_OUTLET, BOUNDARY_INLET);
        problem.boundaries[1][1].velocity.constant[1] = -0.05;
        problem.boundaries[1][0].pressure = 1e-3;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F32);
        run_steps(&run, (int)(30 * LENGTH / problem.discrete.sound_speed));
        const struct view_copy flow = run_export_all(&run, SOLVER_FIELDS);
        for (int y = 0; y < LENGTH; y++) {
            assert_near(view_copy_at(&flow, FIELD_UY, 1, y, 0), -0.05, 1e-5);
            assert_near(view_copy_at(&flow, FIELD_PRESSURE, 1, y, 0), 0, 1e-5);
        }
        free(flow.values);
        run_free(&run);
    }
}

static void an_inlet_delivers_its_ramped_flux_exactly(void **state)
{
    (void)state;
    struct problem problem = lattice_problem(30, 4, 5, 0.7);
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_SLIP);
    problem.boundaries[0][0].velocity.constant[0] = 0.01;
    problem.boundaries[0][0].ramp = 10;
    discretise(&problem);
    problem.boundaries[0][1].type =
        BOUNDARY_WALL; /* which no case may have: all that enters stays */
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 20);
    assert_near(3 * run_mean(&run, FIELD_PRESSURE) * 30, 0.01 * 15, 1e-14);
    run_free(&run);
}

static void a_voxel_slit_has_one_permeability_at_any_tau(void **state)
{
    (void)state;
    enum { CELLS = 8, GAP = 5 };
    const double taus[] = {0.6, 1, 2}, force = 1e-6;
    const uint8_t solid[2 * CELLS] = {1, 1, 1, 1, [2 * CELLS - 2] = 1, 1};
    for (int trial = 0; trial < COUNT_OF(taus); trial++) {
        struct problem problem = lattice_problem(2, CELLS, 1, taus[trial]);
        problem.force.constant[0] = force;
        set_voxels(&problem, solid);
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 2000);
        const double parabola_at_centres = GAP * (GAP * GAP + 0.5) / 12 / CELLS;
        assert_near(problem.viscosity * run_mean(&run, FIELD_UX) / force / parabola_at_centres, 1,
                    1e-9);
        assert_near(run_loads(&run).of[0].force[0] / (force * 2 * GAP), 1, 1e-9);
        run_free(&run);
        problem_free(&problem);
    }
}

/* In SI units, so that each conversion counts: oil between cylinders, the inner one turning. */
static void couette_torque_is_near_theory(void **state)
{
    (void)state;
    const double dx = 1e-3, inner = 8.3 * dx, outer = 18.3 * dx, spin = 2;
    struct problem problem = lattice_problem(40, 40, 0, 0);
    problem.grid.spacing[0] = problem.grid.spacing[1] = dx;
    problem.viscosity = 1e-4;
    problem.density = 900;
    problem.dt = 0;
    problem.lbm.tau = 0.8;
    struct body bodies[2] = {{.name = "rotor", .radius = inner, .spin[2] = spin},
                             {.name = "cup", .radius = outer, .invert = true}};
    for (int body = 0; body < 2; body++) {
        bodies[body].shape = SHAPE_CYLINDER;
        bodies[body].axis = 2;
        bodies[body].has_center = true;
        bodies[body].center[0] = bodies[body].center[1] = 20 * dx;
    }
    set_bodies(&problem, bodies, 2);
    discretise(&problem);
    const double torque = 4 * M_PI * problem.density * problem.viscosity * spin /
                          (1 / (inner * inner) - 1 / (outer * outer));
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 1500);
    const struct body_loads loads = run_loads(&run);
    assert_near(loads.of[0].torque[2] / torque, -1, 0.01);
    assert_near(loads.of[1].torque[2] / torque, 1, 0.01);
    run_free(&run);
    problem_free(&problem);
}

/* Stokes: 8 pi mu r^3 spin, raised by the spherical shell around it. */
static void a_spinning_sphere_is_braked_about_its_axis(void **state)
{
    (void)state;
    const double inner = 5.2, outer = 10.7, spin[3] = {1e-4, -2e-4, 3e-4};
    struct problem problem = lattice_problem(24, 24, 24, 0.8);
    struct body bodies[2] = {{.name = "ball", .radius = inner, .spin = {spin[0], spin[1], spin[2]}},
                             {.name = "shell", .radius = outer, .invert = true}};
    for (int body = 0; body < 2; body++) {
        bodies[body].shape = SHAPE_SPHERE;
        bodies[body].has_center = true;
        memcpy(bodies[body].center, (double[]){12, 12.1, 11.8}, sizeof bodies[body].center);
    }
    set_bodies(&problem, bodies, 2);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 300);
    const double drag = 8 * M_PI * problem.viscosity / (pow(inner, -3) - pow(outer, -3));
    const struct body_loads loads = run_loads(&run);
    for (int axis = 0; axis < 3; axis++)
        assert_near(loads.of[0].torque[axis] / (drag * spin[axis]), -1, 0.03);
    run_free(&run);
    problem_free(&problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_outlets_drive_a_parabola),
        cmocka_unit_test(an_outlet_lets_the_starting_wave_die),
        cmocka_unit_test(an_inlet_delivers_its_ramped_flux_exactly),
        cmocka_unit_test(a_voxel_slit_has_one_permeability_at_any_tau),
        cmocka_unit_test(couette_torque_is_near_theory),
        cmocka_unit_test(a_spinning_sphere_is_braked_about_its_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
