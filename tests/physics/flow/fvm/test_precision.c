/* What split mode relies on: the tiers and the transforms agree to their rounding. */
#include "tests/physics/flow/fvm/cases.h"

enum { WINDOW = 20 };

/* Of a window that starts after `before` steps, relative as in split mode. */
static double window_error(const struct problem *problem, orch_tier tier, int before)
{
    struct problem exact = *problem;
    exact.fvm.tf32 = false;
    struct run lane = run_start(problem, tier);
    run_steps(&lane, before);
    struct run validator = run_fork(&lane, &exact, TIER_F64);
    double scale = MAX(largest_speed(&lane), problem->discrete.force_step);
    run_steps(&lane, WINDOW);
    run_steps(&validator, WINDOW);
    scale = MAX(scale, largest_speed(&validator));
    const double gap = state_gap(&lane, &validator), error = gap > 0 ? gap / scale : 0;
    run_free(&lane);
    run_free(&validator);
    return error;
}

static void divergence_vanishes_in_every_tier(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index);
        for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
            problem.fvm.transform = (enum fvm_transform)((index + tier) % 3);
            struct run run = run_start(&problem, tier);
            for (int steps = 0; steps < 10; steps += 5) {
                const double relative = largest_of(&run, FIELD_DIVERGENCE) / largest_speed(&run);
                assert_near(relative, 0, tier == TIER_F32 ? 1e-5 : 1e-12);
                run_steps(&run, 5);
            }
            run_free(&run);
        }
        problem_free(&problem);
    }
}

static void the_transforms_agree(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index), vendor = problem;
        struct run portable = run_start(&problem, TIER_F64);
        run_steps(&portable, WINDOW);
        assert_true(portable.solver->portable_bits);
        for (vendor.fvm.transform = FVM_FFT; vendor.fvm.transform <= FVM_DENSE;
             vendor.fvm.transform++) {
            struct run run = run_start(&vendor, TIER_F64);
            run_steps(&run, WINDOW);
            assert_false(run.solver->portable_bits);
            assert_near(state_gap(&run, &portable) / largest_speed(&portable), 0, 1e-11);
            run_free(&run);
        }
        run_free(&portable);
        problem_free(&problem);
    }
}

static void windows_pass_and_their_error_is_not_zero(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index);
        problem.fvm.transform = FVM_FFT;
        const double single = window_error(&problem, TIER_F32, 3);
        const double pair = window_error(&problem, TIER_DF64, 3);
        assert_true(single > 1e-9 && single < 3e-6);
        assert_true(pair > 0 && pair < 1e-12);
        problem_free(&problem);
    }
}

static void tf32_fails_a_window_whatever_the_transform(void **state)
{
    (void)state;
    struct problem problem = fvm_cavity(32, 0.01);
    problem.fvm.tf32 = true;
    discretise(&problem);
    assert_true(window_error(&problem, TIER_F32, 10) > 1e-5);
}

/* A tall tank, in which the pressure is hundreds of times its step from cell to cell. */
static struct problem tank(int variant)
{
    struct problem problem = fvm_problem(12, 400, 0, 0.01, 1e-3);
    const struct body buoy = {
        "buoy",          SHAPE_CYLINDER, .has_center = true, .center = {0.06, 0.5},
        .radius = 0.033, .axis = 2};
    problem.fvm.transform = FVM_FFT;
    set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_SLIP);
    set_ends(&problem, 1, BOUNDARY_WALL, variant & 1 ? BOUNDARY_OUTLET : BOUNDARY_WALL);
    problem.boundaries[1][1].pressure = 101325;
    problem.force.constant[1] = -9.81;
    if (variant & 2)
        set_formula(&problem.force, 1, "-9.81 + y");
    if (variant / 4 == 1)
        problem.fvm.implicit_diffusion = true;
    if (variant / 4 == 2)
        set_bodies(&problem, &buoy, 1);
    discretise(&problem);
    return problem;
}

static void hydrostatic_balance_raises_no_alarm(void **state)
{
    (void)state;
    for (int variant = 0; variant < 12; variant++) {
        struct problem problem = tank(variant);
        assert_near(window_error(&problem, TIER_F32, 0), 0, 3e-6);
        if (variant % 4 == 3)
            assert_near(window_error(&problem, TIER_DF64, 0), 0, 1e-11);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 5);
        assert_near(largest_speed(&run), 0, 1e-12 * problem.discrete.force_step);
        run_free(&run);
        problem_free(&problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergence_vanishes_in_every_tier),
        cmocka_unit_test(the_transforms_agree),
        cmocka_unit_test(windows_pass_and_their_error_is_not_zero),
        cmocka_unit_test(tf32_fails_a_window_whatever_the_transform),
        cmocka_unit_test(hydrostatic_balance_raises_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
