/* One result on every device: on the two cards that the arguments name, or else in the CPU's scalar
 * code and on two threads. */
#include "tests/physics/flow/fvm/cases.h"

enum { STEPS = 2 };

static struct run stepped(const struct problem *problem, orch_tier tier, const char *device,
                          struct device_options options)
{
    orch_error error;
    const struct run run = run_create(problem, grid_box(&problem->grid), tier, device, options);
    assert_ok(run.solver->ops->initialise(run.solver, &error));
    run_steps(&run, STEPS);
    return run;
}

static const struct device_options one_thread = {.threads = 1}, two_threads = {.threads = 2};

static void portable_gives_the_same_bits(void **state)
{
    char **devices = *state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index);
        for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
            struct run reference = stepped(&problem, tier, "cpu", one_thread);
            if (*devices)
                assert_same_run(&reference,
                                stepped(&problem, tier, devices[(index + tier) % 2], one_thread));
            else
                assert_same_run(&reference, stepped(&problem, tier, "cpu",
                                                    (struct device_options){1, .scalar = true}));
            run_free(&reference);
        }
        problem_free(&problem);
    }
}

/* Large enough that the threads do share the work. */
static void threads_change_no_bit_even_of_fftw(void **state)
{
    (void)state;
    struct problem problem = fvm_problem(37, 30, 23, 0.1, 0.01);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_OUTLET);
    problem.initial.noise = 0.3;
    discretise(&problem);
    for (orch_tier tier = TIER_F32; tier <= TIER_F64; tier++) {
        problem.fvm.transform = tier == TIER_DF64 ? FVM_PORTABLE : FVM_FFT;
        struct run reference = stepped(&problem, tier, "cpu", one_thread);
        assert_same_run(&reference, stepped(&problem, tier, "cpu", two_threads));
        run_free(&reference);
    }
}

static void the_cards_libraries_agree_with_portable(void **state)
{
    char **devices = *state;
    const double tolerances[] = {[TIER_F32] = 1e-5, [TIER_DF64] = 1e-11, [TIER_F64] = 1e-11};
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index), vendor = problem;
        struct run reference = stepped(&problem, TIER_F64, "cpu", one_thread);
        for (int dense = 0; dense < 2; dense++) {
            const orch_tier tier = (orch_tier)((index + dense) % 3);
            vendor.fvm.transform = dense ? FVM_DENSE : FVM_FFT;
            struct run run = stepped(&vendor, tier, devices[index % 2], one_thread);
            assert_false(run.solver->portable_bits);
            assert_near(state_gap(&run, &reference) / largest_speed(&run), 0, tolerances[tier]);
            run_free(&run);
        }
        run_free(&reference);
        problem_free(&problem);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest on_cpu[] = {
        cmocka_unit_test_prestate(portable_gives_the_same_bits, arguments + 1),
        cmocka_unit_test(threads_change_no_bit_even_of_fftw),
    };
    const struct CMUnitTest on_cards[] = {
        cmocka_unit_test_prestate(portable_gives_the_same_bits, arguments + 1),
        cmocka_unit_test_prestate(the_cards_libraries_agree_with_portable, arguments + 1),
    };
    return count == 3 ? cmocka_run_group_tests(on_cards, NULL, NULL)
                      : cmocka_run_group_tests(on_cpu, NULL, NULL);
}
