#include "physics/flow/solver/problem.h"
#include "support/formula.h"
#include "tests/testing.h"

/* Periodic along x alone. The velocity is (x, 3, y z). */
static struct problem make_problem(int cells)
{
    orch_error error;
    struct problem problem = {
        .grid = {.dimensions = 3,
                 .cells = {cells, cells, cells},
                 .origin = {1, 2, 3},
                 .spacing = {0.5, 0.25, 2},
                 .periodic = {true},
                 .mirror_axis = NO_AXIS},
        .initial.velocity.constant = {0, 3, 0},
    };
    assert_ok(formula_create("x", &problem.initial.velocity.formula[0], &error));
    assert_ok(formula_create("y*z", &problem.initial.velocity.formula[2], &error));
    return problem;
}

static double velocity_at(const struct problem *problem, int component, const double point[3])
{
    double value;
    problem_sample_initial_velocity(problem, component, point, 1, &value);
    return value;
}

static void samples_wrap_or_stop_at_the_ends(void **state)
{
    (void)state;
    struct problem problem = make_problem(4);
    double values[6];
    problem_sample_vector(&problem, &problem.initial.velocity, 0, (double[]){-1, 0, 0}, 6, values);
    assert_memory_equal(values, ((double[]){2.5, 1, 1.5, 2, 2.5, 1}), sizeof values);
    assert_near(velocity_at(&problem, 2, (double[]){0, -0.5, 4.5}), 2 * 11, 0);
    problem_free(&problem);
}

static void a_reflection_has_the_mirrored_bits(void **state)
{
    (void)state;
    struct problem problem = make_problem(5);
    problem.initial.noise = 0.1;
    problem.boundaries[1][1].type = BOUNDARY_INLET;
    for (int axis = 0; axis < 3; axis++) {
        const struct problem image = problem_reflect(&problem, axis);
        assert_int_equal(image.boundaries[1][axis != 1].type, BOUNDARY_INLET);
        for (int component = 0; component < 3; component++) {
            double point[3] = {0, 1.5, 4};
            const double original = velocity_at(&problem, component, point);
            point[axis] = 5 - point[axis];
            assert_near(velocity_at(&image, component, point),
                        component == axis ? -original : original, 0);
        }
    }
    problem_free(&problem);
}

static void noise_is_uniform_and_depends_on_point_and_seed(void **state)
{
    (void)state;
    enum { COUNT = 10000 };
    struct problem problem = make_problem(COUNT);
    problem.initial.noise = 2;
    double values[COUNT], mean = 0, variance = 0;
    problem_sample_initial_velocity(&problem, 1, (double[]){0.5, 0.5, 0.5}, COUNT, values);
    for (int i = 0; i < COUNT; i++) {
        assert_near(values[i], 3, 2);
        mean += (values[i] - 3) / COUNT;
        variance += (values[i] - 3) * (values[i] - 3) / COUNT;
    }
    assert_near(mean, 0, 0.05);
    assert_near(variance, 4.0 / 3, 0.05);
    const double wrapped[3] = {COUNT + 7.5, 0.5, 0.5};
    assert_near(velocity_at(&problem, 1, wrapped), values[7], 0);
    problem.initial.seed = 1;
    assert_true(velocity_at(&problem, 1, wrapped) != values[7]);
    problem_free(&problem);
}

static void a_scan_reaches_the_corners_of_any_grid(void **state)
{
    (void)state;
    for (int cells = 3; cells <= 3000; cells *= 1000) {
        struct problem problem = make_problem(cells);
        const double last = cells - 0.5;
        const double expected = hypot(hypot(1 + 0.5 * last, 3), (2 + 0.25 * last) * (3 + 2 * last));
        assert_near(problem_largest(&problem, &problem.initial.velocity) / expected, 1, 1e-15);
        problem_free(&problem);
    }
}

static void a_ramp_rises_smoothly(void **state)
{
    (void)state;
    const struct boundary inlet = {.ramp = 4}, sudden = {0};
    assert_near(boundary_ramp(&inlet, 0), 0, 0);
    assert_near(boundary_ramp(&inlet, 0.004), 0, 1e-7);
    assert_near(boundary_ramp(&inlet, 2), 0.5, 0);
    assert_near(boundary_ramp(&inlet, 3.996), 1, 1e-7);
    assert_near(boundary_ramp(&inlet, 9), 1, 0);
    assert_near(boundary_ramp(&sudden, 0), 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_wrap_or_stop_at_the_ends),
        cmocka_unit_test(a_reflection_has_the_mirrored_bits),
        cmocka_unit_test(noise_is_uniform_and_depends_on_point_and_seed),
        cmocka_unit_test(a_scan_reaches_the_corners_of_any_grid),
        cmocka_unit_test(a_ramp_rises_smoothly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
