/* The check that a CPU's vector code must pass before it is used. */
#include <stdlib.h>

#include "devices/cpu/target.h"
#include "tests/testing.h"

extern const struct module cpu_check_module;

static void the_widest_target_that_the_cpu_has_passes(void **state)
{
    (void)state;
    orch_error error;
    enum cpu_target target = CPU_SCALAR, widest = CPU_SCALAR;
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma") && __builtin_cpu_supports("avx2"))
        widest = __builtin_cpu_supports("avx512vl") ? CPU_AVX512 : CPU_AVX2;
#endif
    unsetenv("ORCHESTRATE_CPU");
    assert_ok(cpu_choose_target(&target, &error));
    assert_int_equal(target, widest);
}

static void run_faithfully(const void *arguments, const struct launch_window *window)
{
    cpu_check_module.tiers[TIER_DF64].cpu[CPU_SCALAR]->run(arguments, window);
}

static void overrun_one_tail(const void *arguments, const struct launch_window *window)
{
    struct launch_window longer = *window;
    longer.end.x += longer.end.x == 23;
    run_faithfully(arguments, &longer);
}

static void a_target_with_one_wrong_lane_fails(void **state)
{
    (void)state;
    struct cpu_kernel kernel = {"check_dialect", run_faithfully};
    struct module module = {0};
    module.tiers[TIER_DF64] = cpu_check_module.tiers[TIER_DF64];
    module.tiers[TIER_DF64].cpu[CPU_AVX512] = &kernel;
    assert_true(cpu_target_agrees(&module, CPU_AVX512));
    kernel.run = overrun_one_tail;
    assert_false(cpu_target_agrees(&module, CPU_AVX512));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_widest_target_that_the_cpu_has_passes),
        cmocka_unit_test(a_target_with_one_wrong_lane_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
