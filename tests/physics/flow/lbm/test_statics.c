/* A level of pressure, or uniform gravity, changes nothing but the pressure and the buoyancy. */
#include "tests/physics/flow/lbm/scenes.h"

/* Along `axis`, past a ball. */
static struct problem duct_with_ball(int dimensions, int axis, int outlet_side)
{
    struct problem problem = lattice_problem(12, 12, dimensions == 3 ? 12 : 0, 0.7);
    for (int across = 0; across < dimensions; across++)
        set_ends(&problem, across, BOUNDARY_WALL, BOUNDARY_SLIP);
    struct boundary *ends = problem.boundaries[axis];
    ends[outlet_side].type = BOUNDARY_OUTLET;
    ends[!outlet_side].type = BOUNDARY_INLET;
    ends[!outlet_side].velocity.constant[axis] = outlet_side ? 0.02 : -0.02;
    const struct body ball = {.name = "ball",
                              .shape = SHAPE_SPHERE,
                              .has_center = true,
                              .center = {6.2, 5.7, dimensions == 3 ? 6.4 : 0},
                              .radius = 4.1};
    set_bodies(&problem, &ball, 1);
    return problem;
}

static void check_outlet(int dimensions, int face)
{
    const double gravity[3] = {0.3, -0.5, dimensions == 3 ? 0.2 : 0};
    const double volume = dimensions == 3 ? 4 * M_PI / 3 * pow(4.1, 3) : M_PI * 4.1 * 4.1;
    struct problem plain = duct_with_ball(dimensions, face / 2, face % 2), heavy = plain;
    heavy.boundaries[face / 2][face % 2].pressure = 101325;
    memcpy(heavy.force.constant, gravity, sizeof gravity);
    discretise(&plain);
    discretise(&heavy);
    struct run runs[2] = {run_start(&plain, TIER_F32), run_start(&heavy, TIER_F32)};
    run_steps(&runs[0], 20);
    run_steps(&runs[1], 20);
    const struct view_copy expected = run_export_all(&runs[0], SOLVER_STATE);
    assert_same_bits(&expected, run_export_all(&runs[1], SOLVER_STATE));
    const struct body_load before = run_loads(&runs[0]).of[0], after = run_loads(&runs[1]).of[0];
    for (int axis = 0; axis < 3; axis++)
        assert_near(after.force[axis] - before.force[axis], -gravity[axis] * volume,
                    0.02 * fabs(gravity[axis]) * volume);
    free(expected.values);
    run_free(&runs[0]);
    run_free(&runs[1]);
    problem_free(&plain);
}

static void an_atmosphere_and_gravity_leave_the_state_alone_on_any_face(void **state)
{
    (void)state;
    for (int dimensions = 2; dimensions <= 3; dimensions++)
        for (int face = 0; face < 2 * dimensions; face++)
            check_outlet(dimensions, face);
}

static struct problem block_on_floor(int dimensions, enum lbm_collision collision)
{
    struct problem problem = lattice_problem(8, 8, dimensions == 3 ? 8 : 0, 0.9);
    problem.lbm.collision = collision;
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_OUTLET);
    const struct body block = {.name = "block",
                               .shape = SHAPE_BOX,
                               .min = {2, 0, dimensions == 3 ? 3 : -1},
                               .max = {6, 2, 5}};
    set_bodies(&problem, &block, 1);
    return problem;
}

/* The pressure comes from the static part, or as a formula from the state. */
static void a_block_on_the_floor_bears_the_fluid_above_it(void **state)
{
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        const int dimensions = 2 + trial % 2;
        struct problem problem = block_on_floor(dimensions, trial & 2 ? LBM_CUMULANT : LBM_TRT);
        problem.boundaries[1][1].pressure = 7;
        if (trial & 4)
            set_formula(&problem.force, 1, "x > -1 ? -1e-5 : 0");
        else
            problem.force.constant[1] = -1e-5;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, trial & 4 ? 1000 : 2);
        const struct body_load load = run_loads(&run).of[0];
        const double weight = 1e-5 * 6 * 4 * (dimensions == 3 ? 2 : 1);
        assert_near(load.force[1] / weight, -1, trial & 4 ? 1e-3 : 1e-12);
        assert_near(load.force[0] / weight, 0, 1e-9);
        assert_near(load.torque[2] / weight, 0, 1e-9);
        run_free(&run);
        problem_free(&problem);
    }
}

/* No fluid cell lies under its lowest part. The pressure is static, or else in the state. */
static void a_ball_on_a_wall_has_its_whole_buoyancy(void **state)
{
    (void)state;
    const double radius = 4.2, gravity = -1e-6;
    for (int trial = 0; trial < 4; trial++) {
        const bool solid = trial & 1;
        struct problem problem = lattice_problem(10, 14, solid ? 10 : 0, 0.9);
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_OUTLET);
        if (trial & 2)
            set_formula(&problem.force, 1, "x > -1 ? -1e-6 : 0");
        else
            problem.force.constant[1] = gravity;
        const struct body ball = {.name = "ball",
                                  .shape = SHAPE_SPHERE,
                                  .has_center = true,
                                  .center = {5.2, radius + 0.01, solid ? 4.9 : 0},
                                  .radius = radius};
        set_bodies(&problem, &ball, 1);
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, trial & 2 ? 800 : 1);
        const double volume = M_PI * radius * radius * (solid ? 4 * radius / 3 : 1);
        assert_near(run_loads(&run).of[0].force[1] / (gravity * volume), -1,
                    trial & 2 ? 0.06 : 0.02);
        run_free(&run);
        problem_free(&problem);
    }
}

/* Poiseuille flow sets in as 1 - 0.9855 exp(-pi^2 nu t / width^2), if the outlets have no
 * inertia. */
static void a_drop_in_pressure_starts_a_flow_on_time(void **state)
{
    (void)state;
    enum { LENGTH = 24, WIDTH = 16, STEPS = 1000 };
    struct problem problem = lattice_problem(WIDTH, LENGTH, 0, 0.56);
    set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_WALL);
    set_ends(&problem, 1, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    problem.boundaries[1][0].pressure = 101325 + 1e-5 * LENGTH;
    problem.boundaries[1][1].pressure = 101325;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, STEPS);
    const double steady = 1e-5 * WIDTH * WIDTH / (12 * problem.viscosity);
    const double left = 96 / pow(M_PI, 4) * exp(-pow(M_PI / WIDTH, 2) * problem.viscosity * STEPS);
    assert_near(run_mean(&run, FIELD_UY) / (steady * (1 - left)), 1, 0.015);
    run_free(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_atmosphere_and_gravity_leave_the_state_alone_on_any_face),
        cmocka_unit_test(a_block_on_the_floor_bears_the_fluid_above_it),
        cmocka_unit_test(a_ball_on_a_wall_has_its_whole_buoyancy),
        cmocka_unit_test(a_drop_in_pressure_starts_a_flow_on_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
