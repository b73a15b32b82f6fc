/* What shows only after many steps: false modes, and mass that comes or goes. */
#include "tests/physics/flow/lbm/scenes.h"

/* The largest difference from a uniform velocity. */
static double largest_departure(const struct run *run, const double velocity[3])
{
    const struct view_copy flow = run_export_all(run, SOLVER_FIELDS);
    const int *size = flow.region.size;
    double largest = 0;
    for (int cell = 0; cell < region_cells(&flow.region); cell++)
        for (int axis = 0; axis < 3; axis++) {
            const double gap =
                fabs(view_copy_at(&flow, axis, cell % size[0], cell / size[0] % size[1],
                                  cell / size[0] / size[1]) -
                     velocity[axis]);
            assert_true(isfinite(gap));
            largest = fmax(largest, gap);
        }
    free(flow.values);
    return largest;
}

static struct body ball_at(double x, double y, double z, double radius)
{
    return (struct body){.name = "ball",
                         .shape = SHAPE_SPHERE,
                         .has_center = true,
                         .center = {x, y, z},
                         .radius = radius};
}

static void a_closed_box_comes_to_rest(void **state)
{
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        struct problem problem = lattice_problem(7 + trial % 2, 5, trial & 2 ? 3 : 0, 0.9);
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        if (trial % 2 == 0)
            set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_SLIP);
        problem.initial.velocity = (struct field){.constant = {0.05, -0.02}};
        problem.initial.noise = trial & 4 ? 0.01 : 0;
        const uint8_t solid[8 * 5 * 3] = {[2] = 1};
        if (trial % 2)
            set_voxels(&problem, solid);
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 1500);
        assert_near(largest_departure(&run, (double[3]){0}), 0, 1e-12);
        run_free(&run);
        problem_free(&problem);
    }
}

/* Inlets that balance, with and without a ramp, and a lid whose speed varies. */
static void a_driven_box_keeps_its_mass_and_settles(void **state)
{
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        struct problem problem = lattice_problem(9, 7, trial & 1 ? 4 : 0, 0.9);
        problem.lbm.collision = trial & 2 ? LBM_CUMULANT : LBM_TRT;
        set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_WALL);
        set_ends(&problem, 1, BOUNDARY_INLET, BOUNDARY_WALL);
        set_formula(&problem.boundaries[0][0].velocity, 0, "y < 4.3 ? 0.09 / 4.3 : 0");
        set_formula(&problem.boundaries[0][0].velocity, 1, "0.001 * y");
        problem.boundaries[1][0].velocity.constant[1] = -0.01;
        problem.boundaries[0][0].ramp = problem.boundaries[1][0].ramp = trial & 4 ? 6.5 : 0;
        set_formula(&problem.boundaries[1][1].velocity, 0, "0.0004 * x^2");
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 1500);
        assert_near(run_mean(&run, FIELD_PRESSURE), 0, 1e-12);
        const struct view_copy before = run_export_all(&run, SOLVER_FIELDS);
        run_steps(&run, 1);
        assert_near(relative_gap(&before, run_export_all(&run, SOLVER_FIELDS)), 0, 1e-9);
        free(before.values);
        run_free(&run);
        problem_free(&problem);
    }
}

/* A hump on the floor, and another in the lid; or a spinning ball. */
static void curved_walls_keep_the_mass(void **state)
{
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        const double z = trial & 1 ? 2.2 : 0;
        struct problem problem = lattice_problem(14, 14, trial & 1 ? 7 : 0, 0.7);
        problem.lbm.collision = trial & 2 ? LBM_CUMULANT : LBM_TRT;
        set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_WALL);
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        problem.boundaries[1][1].velocity.constant[0] = 0.05;
        struct body bodies[] = {ball_at(8.7, 0, z, 3.2),
                                trial & 4 ? ball_at(4.4, 8.3, z, 2.6) : ball_at(0.6, 13.1, z, 2.6)};
        bodies[1].name = "other";
        bodies[1].spin[2] = trial & 4 ? 0.01 : 0;
        set_bodies(&problem, bodies, 2);
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 100);
        assert_near(run_mean(&run, FIELD_PRESSURE), 0, 1e-16);
        run_free(&run);
        problem_free(&problem);
    }
}

/* The outlet lies beyond the reach of so few steps, so the mass gained is what came in. */
static void a_covered_inlet_delivers_the_flux_of_its_open_part(void **state)
{
    (void)state;
    enum { STEPS = 6, LENGTH = 8 };
    const double speed = 0.01, radius = 4.3;
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, side = face % 2;
        int size[3] = {10, 10, 10};
        size[axis] = LENGTH;
        struct problem problem = lattice_problem(size[0], size[1], size[2], 0.8);
        problem.lbm.collision = side ? LBM_CUMULANT : LBM_TRT;
        set_ends(&problem, axis, side ? BOUNDARY_OUTLET : BOUNDARY_INLET,
                 side ? BOUNDARY_INLET : BOUNDARY_OUTLET);
        problem.boundaries[axis][side].velocity.constant[axis] = side ? -speed : speed;
        struct body pipe = ball_at(5, 5.1, 4.8, radius);
        pipe.shape = SHAPE_CYLINDER;
        pipe.axis = axis;
        pipe.invert = true;
        set_bodies(&problem, &pipe, 1);
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, STEPS);
        const double mass = 3 * run_mean(&run, FIELD_PRESSURE) * 100 * LENGTH;
        assert_near(mass / (STEPS * speed * M_PI * radius * radius), 1, 2e-4);
        run_free(&run);
        problem_free(&problem);
    }
}

static void what_enters_a_blocked_channel_leaves_it(void **state)
{
    (void)state;
    struct problem problem = lattice_problem(40, 12, 0, 0.6);
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    problem.boundaries[0][0].velocity.constant[0] = 0.02;
    const struct body ball = ball_at(10, 5.2, 0, 3.6);
    set_bodies(&problem, &ball, 1);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 6000);
    const struct view_copy layer =
        run_export(&run, SOLVER_FIELDS, (orch_region){{34, 0, 0}, {1, 12, 1}});
    assert_near(view_copy_mean(&layer, FIELD_UX) / 0.02, 1, 1e-4);
    free(layer.values);
    run_free(&run);
    problem_free(&problem);
}

static void inflow_through_an_outlet_stays_smooth(void **state)
{
    (void)state;
    enum { WIDTH = 12, LENGTH = 10 };
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, across = axis == 0;
        int size[3] = {2, 2, 0};
        size[axis] = LENGTH;
        size[across] = WIDTH;
        struct problem problem = lattice_problem(size[0], size[1], size[2], 0.572);
        set_ends(&problem, axis, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
        set_ends(&problem, across, BOUNDARY_WALL, BOUNDARY_WALL);
        problem.boundaries[axis][face % 2].pressure =
            0.1 * 8 * problem.viscosity * LENGTH / (WIDTH * WIDTH);
        problem.initial.noise = 1e-4;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F32);
        run_steps(&run, 10000);
        assert_near(largest_departure(&run, (double[3]){0}), 0.1 * (1 - 1.0 / (WIDTH * WIDTH)),
                    1e-4);
        run_free(&run);
    }
}

/* At Re 1e6, square on and oblique, from an inlet or an outlet. */
static void a_fast_stream_loses_its_noise(void **state)
{
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        const double velocity[3] = {0.08, trial & 2 ? 0.04 : 0, trial % 4 == 3 ? -0.03 : 0};
        struct problem problem = lattice_problem(16, 6, trial & 1 ? 4 : 0, 0.50003);
        problem.lbm.collision = LBM_CUMULANT;
        set_ends(&problem, 0, trial & 4 ? BOUNDARY_OUTLET : BOUNDARY_INLET, BOUNDARY_OUTLET);
        if (!(trial & 2))
            set_ends(&problem, 1, BOUNDARY_SLIP, BOUNDARY_SLIP);
        if (!(trial & 4))
            memcpy(problem.boundaries[0][0].velocity.constant, velocity, sizeof velocity);
        memcpy(problem.initial.velocity.constant, velocity, sizeof velocity);
        problem.initial.noise = 1e-5;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 3000);
        assert_near(largest_departure(&run, velocity), 0, trial & 4 ? 2e-5 : 1e-6);
        run_free(&run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_box_comes_to_rest),
        cmocka_unit_test(a_driven_box_keeps_its_mass_and_settles),
        cmocka_unit_test(curved_walls_keep_the_mass),
        cmocka_unit_test(a_covered_inlet_delivers_the_flux_of_its_open_part),
        cmocka_unit_test(what_enters_a_blocked_channel_leaves_it),
        cmocka_unit_test(inflow_through_an_outlet_stays_smooth),
        cmocka_unit_test(a_fast_stream_loses_its_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
