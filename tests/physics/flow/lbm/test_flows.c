/* Flows whose answer is known, without bodies or open ends. */
#include <stdio.h>

#include "tests/physics/flow/lbm/scenes.h"

/* The relative error of the velocity after about one decay time, with diffusive scaling. */
static double taylor_green_error(int cells, enum lbm_collision collision)
{
    const double k = 2 * M_PI / cells, speed = 0.8 / cells;
    const int steps = cells * cells / 8;
    struct problem problem = lattice_problem(cells, cells, 0, 0.8);
    problem.lbm.collision = collision;
    char text[3][160];
    snprintf(text[0], sizeof text[0], "%.17g*sin(%.17g*x)*cos(%.17g*y)", speed, k, k);
    snprintf(text[1], sizeof text[1], "-%.17g*cos(%.17g*x)*sin(%.17g*y)", speed, k, k);
    snprintf(text[2], sizeof text[2], "%.17g*(cos(%.17g*x)+cos(%.17g*y))", speed * speed / 4, 2 * k,
             2 * k);
    set_formula(&problem.initial.velocity, 0, text[0]);
    set_formula(&problem.initial.velocity, 1, text[1]);
    set_formula(&problem.initial.pressure, 0, text[2]);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, steps);

    const struct view_copy flow = run_export_all(&run, SOLVER_DIAGNOSTICS);
    const double left = speed * exp(-2 * problem.viscosity * k * k * steps);
    double error = 0;
    for (int y = 0; y < cells; y++)
        for (int x = 0; x < cells; x++)
            error += pow(view_copy_at(&flow, FIELD_UX, x, y, 0) / left -
                             sin(k * (x + 0.5)) * cos(k * (y + 0.5)),
                         2);
    assert_near(view_copy_mean(&flow, FIELD_ENERGY) / (left * left / 4), 1, 20.0 / cells / cells);
    assert_near(view_copy_mean(&flow, FIELD_DISSIPATION) / (problem.viscosity * pow(k * left, 2)),
                1, 30.0 / cells / cells);
    free(flow.values);
    run_free(&run);
    problem_free(&problem);
    return sqrt(error) / cells;
}

static void taylor_green_converges_at_second_order(void **state)
{
    (void)state;
    for (enum lbm_collision collision = LBM_TRT; collision <= LBM_CUMULANT; collision++)
        assert_near(log2(taylor_green_error(16, collision) / taylor_green_error(64, collision)) / 2,
                    2, 0.25);
}

/* Between a resting wall and a second one that slides, or a slip wall halfway to the next. */
static void check_channel(int dimensions, int along, int across, bool slip)
{
    enum { WIDTH = 8 };
    int size[3] = {3, 2, dimensions == 3 ? 2 : 0};
    size[across] = WIDTH;
    struct problem problem = lattice_problem(size[0], size[1], size[2], 1.1);
    const double force = 1e-4, slide = slip ? 0 : 0.01, span = slip ? 2 * WIDTH : WIDTH;
    set_ends(&problem, across, BOUNDARY_WALL, slip ? BOUNDARY_SLIP : BOUNDARY_WALL);
    problem.force.constant[along] = force;
    problem.boundaries[across][1].velocity.constant[along] = slide;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, (int)(14 * span * span));
    const struct view_copy flow = run_export_all(&run, SOLVER_FIELDS);
    for (int at[3] = {0}; at[across] < WIDTH; at[across]++) {
        const double y = at[across] + 0.5;
        const double exact = force * y * (span - y) / (2 * problem.viscosity) + slide * y / span;
        assert_near(view_copy_at(&flow, along, at[0], at[1], at[2]) / exact, 1, 1e-9);
    }
    free(flow.values);
    run_free(&run);
}

static void a_forced_channel_is_parabolic(void **state)
{
    (void)state;
    for (int dimensions = 2; dimensions <= 3; dimensions++)
        for (int across = 0; across < dimensions; across++)
            for (int slip = 0; slip < 2; slip++)
                check_channel(dimensions, (across + 1) % dimensions, across, slip);
}

static void a_tiny_force_survives_single_precision(void **state)
{
    (void)state;
    const double taus[] = {0.51, 0.8, 1.7};
    for (int trial = 0; trial < 4 * COUNT_OF(taus); trial++)
        for (int direction = 0; direction < 5; direction++) { /* two in 2-D, three in 3-D */
            const int axis = direction < 2 ? direction : direction - 2;
            struct problem problem = lattice_problem(2, 2, direction < 2 ? 0 : 2, taus[trial / 4]);
            problem.lbm.collision = (enum lbm_collision)(trial % 4);
            problem.force.constant[axis] = 1e-8;
            discretise(&problem);
            struct run run = run_start(&problem, TIER_F32);
            run_steps(&run, 1000);
            assert_near(run_mean(&run, (enum flow_field)axis) / 1e-5, 1, 1e-4);
            run_free(&run);
        }
}

static void a_cavity_keeps_its_mass_in_single_precision(void **state)
{
    (void)state;
    struct problem problem = lattice_problem(32, 32, 0, 0.596);
    set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_WALL);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    problem.boundaries[1][1].velocity.constant[0] = 0.1;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 100000);
    assert_true(run_mean(&run, FIELD_ENERGY) > 1e-4);
    assert_near(problem.discrete.density_per_pressure * run_mean(&run, FIELD_PRESSURE), 0, 1e-6);
    run_free(&run);
}

/* Every wall slides, or none can: a box of walls and slip walls, in all 64 combinations. */
static void corners_neither_add_nor_take_mass(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2 * 64; trial++) {
        const int slips = trial % 64;
        struct problem problem = lattice_problem(4, 3, 5, 0.7);
        problem.lbm.collision = trial < 64 ? LBM_TRT : LBM_CUMULANT;
        for (int face = 0; face < 6; face++) {
            struct boundary *boundary = &problem.boundaries[face / 2][face % 2];
            problem.grid.periodic[face / 2] = false;
            boundary->type = slips >> face & 1 ? BOUNDARY_SLIP : BOUNDARY_WALL;
            for (int axis = 0; axis < 3; axis++)
                boundary->velocity.constant[axis] = axis == face / 2 ? 0 : 0.003 * (face + axis);
        }
        set_formula(&problem.initial.velocity, 0, "0.01*y");
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 10);
        assert_near(run_mean(&run, FIELD_PRESSURE), 0, 1e-16);
        run_free(&run);
        problem_free(&problem);
    }
}

static void fluid_under_gravity_comes_to_rest(void **state)
{
    (void)state;
    for (int height = 7; height <= 8; height++) {
        struct problem problem = lattice_problem(3, height, 0, 0.9);
        set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_SLIP);
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        set_formula(&problem.force, 1, "x > -1 ? -1e-4 : 0"); /* or it would be static */
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 2000);
        const struct view_copy flow = run_export_all(&run, SOLVER_FIELDS);
        for (int y = 0; y < height; y++) {
            assert_near(view_copy_at(&flow, FIELD_UY, 1, y, 0), 0, 1e-15);
            assert_near(view_copy_at(&flow, FIELD_PRESSURE, 1, y, 0),
                        1e-4 * (height / 2.0 - y - 0.5), 1e-15);
        }
        free(flow.values);
        run_free(&run);
        problem_free(&problem);
    }
}

/* The velocity and the stress are then differences that cancel, and their roots are taken. */
static void fluid_at_rest_has_finite_diagnostics_in_df64(void **state)
{
    (void)state;
    for (int trial = 1; trial <= 20; trial++) {
        struct problem problem = lattice_problem(3, 8, 0, 0.9);
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        char gravity[40];
        snprintf(gravity, sizeof gravity, "x > -1 ? -1.37e-5 * %d : 0", trial);
        set_formula(&problem.force, 1, gravity);
        problem.lbm.smagorinsky = 0.1;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_DF64);
        for (int round = 0; round < 2; round++, run_steps(&run, 1000)) {
            assert_near(run_mean(&run, FIELD_INSTABILITY), 0, 1e-9);
            assert_true(run_mean(&run, FIELD_ENERGY) >= 0 &&
                        run_mean(&run, FIELD_DISSIPATION) >= 0);
        }
        run_free(&run);
        problem_free(&problem);
    }
}

/* In uniform shear S the eddy viscosity is C^2 S, which shows in the dissipation. */
static void smagorinsky_adds_its_viscosity(void **state)
{
    (void)state;
    for (enum lbm_collision collision = LBM_TRT; collision <= LBM_CUMULANT; collision++) {
        struct problem problem = lattice_problem(2, 8, 2, 0.53);
        const double shear = 1e-4, constant = 9;
        problem.lbm.collision = collision;
        problem.lbm.smagorinsky = constant;
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        problem.boundaries[1][1].velocity.constant[2] = 8 * shear;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 5000);
        assert_near(run_mean(&run, FIELD_DISSIPATION) / (shear * shear),
                    problem.viscosity + constant * constant * shear, 2e-5);
        run_free(&run);
    }
}

static void lesser_tiers_stay_near_f64(void **state)
{
    (void)state;
    const double limits[TIER_COUNT] = {
        [TIER_F16S] = 1e-2, [TIER_F32] = 1e-5, [TIER_DF64] = 1e-12, [TIER_F64_PRECISE] = 1e-13};
    for (int index = 0; index < SCENES; index++) {
        struct problem problem = scene(index);
        struct run reference = run_start(&problem, TIER_F64);
        run_steps(&reference, 20);
        const struct view_copy expected = run_export_all(&reference, SOLVER_STATE);
        for (orch_tier tier = 0; tier < TIER_COUNT; tier++) {
            struct run run = run_start(&problem, tier);
            run_steps(&run, 20);
            const double gap = relative_gap(&expected, run_export_all(&run, SOLVER_STATE));
            assert_near(gap, 0, limits[tier]);
            assert_true(gap > 0 || tier == TIER_F64);
            run_free(&run);
        }
        free(expected.values);
        run_free(&reference);
        problem_free(&problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(taylor_green_converges_at_second_order),
        cmocka_unit_test(a_forced_channel_is_parabolic),
        cmocka_unit_test(a_tiny_force_survives_single_precision),
        cmocka_unit_test(a_cavity_keeps_its_mass_in_single_precision),
        cmocka_unit_test(corners_neither_add_nor_take_mass),
        cmocka_unit_test(fluid_under_gravity_comes_to_rest),
        cmocka_unit_test(fluid_at_rest_has_finite_diagnostics_in_df64),
        cmocka_unit_test(smagorinsky_adds_its_viscosity),
        cmocka_unit_test(lesser_tiers_stay_near_f64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
