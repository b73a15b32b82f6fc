/* A tier gives one result on every device. With arguments, they name the devices to try; without,
 * it is the CPU's scalar code, and its vector code on two threads. */
#include "tests/physics/flow/lbm/scenes.h"

enum { STEPS = 3 };

static void assert_same_as(const struct run *reference, const char *device,
                           struct device_options options)
{
    orch_error error;
    const struct solver_setup *setup = &reference->solver->setup;
    struct run run = run_create(setup->problem, setup->box, setup->tier, device, options);
    assert_ok(lbm_solver.initialise(run.solver, &error));
    run_steps(&run, STEPS);
    assert_same_run(reference, run);
}

static void every_device_gives_the_same_bits(void **state)
{
    char **devices = *state;
    for (int index = 0; index < SCENES; index++) {
        struct problem problem = scene(index);
        for (orch_tier tier = 0; tier < TIER_COUNT; tier++) {
            runs_are_guarded = false;
            struct run reference = run_start(&problem, tier);
            runs_are_guarded = true;
            run_steps(&reference, STEPS);
            for (char **device = devices; *device; device++) {
                problem.lbm.storage = device == devices ? LBM_STORAGE_SPARSE : LBM_STORAGE_DENSE;
                assert_same_as(&reference, *device, (struct device_options){0});
            }
            if (!*devices) {
                assert_same_as(&reference, "cpu", (struct device_options){1, .scalar = true});
                assert_same_as(&reference, "cpu", (struct device_options){.threads = 2});
            }
            run_free(&reference);
        }
        problem_free(&problem);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_device_gives_the_same_bits, arguments + 1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
