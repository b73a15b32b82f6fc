/* The immersed boundary, and the loads on it. */
#include "tests/physics/flow/fvm/cases.h"

static struct body disc(const char *name, double x, double y, double radius)
{
    return (struct body){
        name, SHAPE_CYLINDER, .has_center = true, .center = {x, y}, .radius = radius, .axis = 2};
}

/* The relative error of the torque on the inner cylinder. */
static double couette_error(int cells)
{
    const double inner = 0.17, outer = 0.44, viscosity = 1, spin = 2, density = 3;
    struct problem problem = fvm_problem(cells, cells, 0, 1.0 / cells, viscosity);
    problem.density = density;
    problem.fvm.transform = FVM_FFT;
    struct body bodies[] = {disc("rotor", 0.51, 0.495, inner), disc("stator", 0.51, 0.495, outer)};
    bodies[0].spin[2] = spin;
    bodies[1].invert = true;
    set_bodies(&problem, bodies, 2);
    discretise(&problem);

    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, (int)(0.08 / problem.discrete.dt));
    const struct body_loads loads = run_loads(&run);
    const double theory = 4 * M_PI * density * viscosity * spin * inner * inner * outer * outer /
                          (outer * outer - inner * inner);
    assert_near(loads.of[1].torque[2] / theory, 1, 0.02);
    run_free(&run);
    problem_free(&problem);
    return fabs(loads.of[0].torque[2] / theory + 1);
}

static void a_couette_cell_has_the_torque_of_theory(void **state)
{
    (void)state;
    assert_near(couette_error(24), 0, 0.02);
    assert_near(couette_error(48), 0, 0.005);
}

/* Over the square of the gap. Frees the problem. */
static double slit_permeability(struct problem *problem, double gap)
{
    problem->force.constant[0] = 0.01;
    discretise(problem);
    struct run run = run_start(problem, TIER_F64);
    run_steps(&run, (int)(2.5 * gap * gap / problem->viscosity / problem->discrete.dt));
    const struct view_copy flow = run_export_all(&run, SOLVER_FIELDS);
    const double mean = view_copy_mean(&flow, FIELD_UX) * problem->discrete.velocity_unit;
    free(flow.values);
    run_free(&run);
    const double result =
        mean * problem->grid.cells[1] / gap * problem->viscosity / 0.01 / (gap * gap);
    problem_free(problem);
    return result;
}

static void walls_lie_where_the_geometry_puts_them(void **state)
{
    (void)state;
    for (int shift = 0; shift < 5; shift++) {
        struct problem problem = fvm_problem(3, 16, 0, 1, 1);
        const double top = 3.2 + 0.15 * shift;
        const struct body plate = {"plate", SHAPE_BOX, .min = {-9, 1.1, -1}, .max = {9, top, 1}};
        set_bodies(&problem, &plate, 1);
        assert_near(12 * slit_permeability(&problem, 16 - (top - 1.1)), 1, 0.012);
    }

    uint8_t solid[3 * 16] = {1, 1, 1, 1, 1, 1};
    struct problem problem = fvm_problem(3, 16, 0, 1, 1);
    set_voxels(&problem, solid);
    assert_near(12 * slit_permeability(&problem, 14), 1 + 2.0 / (14 * 14), 1e-8);
}

/* The force acts on these. */
static double share_of_fluid_faces(const struct problem *problem, int axis)
{
    orch_error error;
    const orch_region region = grid_region(&problem->grid);
    const int64_t count = region_cells(&region);
    uint8_t *bodies = malloc((size_t)count);
    assert_ok(geometry_classify(problem->geometry, &problem->grid, &region, axis, bodies, &error));
    double fluid = 0;
    for (int64_t face = 0; face < count; face++)
        fluid += !bodies[face];
    free(bodies);
    return fluid / (double)count;
}

/* Zick and Homsy (1982) give a drag of 4.292 times Stokes's for a solid fraction of 0.125. */
static void an_array_of_spheres_has_its_drag_and_balances_the_force(void **state)
{
    (void)state;
    const double fraction = 0.125, radius = cbrt(3 * fraction / (4 * M_PI)), force = 0.01;
    struct problem problem = fvm_problem(16, 16, 16, 1.0 / 16, 1);
    problem.force.constant[2] = force;
    const struct body sphere = {"ball", SHAPE_SPHERE, .has_center = true, .center = {0.5, 0.5, 0.5},
                                .radius = radius};
    set_bodies(&problem, &sphere, 1);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, (int)(0.5 / problem.discrete.dt));

    const double mean = run_mean(&run, FIELD_UZ) * problem.discrete.velocity_unit;
    const struct body_loads loads = run_loads(&run);
    assert_near(force / (6 * M_PI * radius * mean) / 4.292, 1, 0.03);
    assert_near(loads.of[0].force[2] / (force * share_of_fluid_faces(&problem, 2)), 1, 1e-3);
    assert_near(loads.of[0].force[0] / force, 0, 1e-5);
    run_free(&run);
    problem_free(&problem);
}

/* However strongly the pressure pushes, nothing seeps through a wall of one voxel. */
static void a_closed_wall_lets_nothing_through(void **state)
{
    (void)state;
    uint8_t solid[12 * 4] = {0};
    for (int y = 0; y < 4; y++)
        solid[12 * y + 5] = 1;
    struct problem problem = fvm_problem(12, 4, 0, 1, 1);
    set_ends(&problem, 0, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    problem.boundaries[0][0].pressure = 0.3;
    set_voxels(&problem, solid);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 300);
    assert_near(largest_speed(&run) / problem.discrete.force_step, 0, 1e-9);
    assert_near(run_loads(&run).of[0].force[0], 0.3 * 4, 1e-9);
    run_free(&run);
    problem_free(&problem);
}

static void a_body_in_a_tank_feels_its_buoyancy(void **state)
{
    (void)state;
    struct problem problem = fvm_problem(40, 50, 0, 0.02, 0.01);
    problem.density = 1000;
    problem.force.constant[1] = -9.81;
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_SLIP);
    const struct body buoy = disc("buoy", 0.413, 0.527, 0.3);
    set_bodies(&problem, &buoy, 1);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 2);
    assert_near(run_loads(&run).of[0].force[1] / (9810 * M_PI * 0.09), 1, 0.01);
    run_free(&run);
    problem_free(&problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_couette_cell_has_the_torque_of_theory),
        cmocka_unit_test(walls_lie_where_the_geometry_puts_them),
        cmocka_unit_test(an_array_of_spheres_has_its_drag_and_balances_the_force),
        cmocka_unit_test(a_closed_wall_lets_nothing_through),
        cmocka_unit_test(a_body_in_a_tank_feels_its_buoyancy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
