/* The ways in which a real card is worse than its data sheet. */
#include <unistd.h>

#include "support/common.h"
#include "tests/gpusim/checks/harness.h"

SIMULATED_TEST(others_and_the_context_take_memory, "rtx3090:held=8G,h100:held=80G", "")
{
    struct gpu gpu = open_gpu(0);
    assert_int_equal(free_bytes(), ((size_t)16 << 30) - (400 << 20) - BUFFER_BYTES);
    assert_int_equal(cuMemAlloc(&gpu.buffer, free_bytes() + 1), CUDA_ERROR_OUT_OF_MEMORY);
    assert_works(cuMemAlloc(&gpu.buffer, free_bytes()));
    assert_int_equal(cuDevicePrimaryCtxRetain(&gpu.context, 1), CUDA_ERROR_OUT_OF_MEMORY);
}

SIMULATED_TEST(a_context_is_built_slowly_after_each_last_release, "h100:start=30", "")
{
    const double start = wall_seconds();
    open_gpu(0);
    assert_works(cuDevicePrimaryCtxRelease(0));
    open_gpu(0);
    open_gpu(0);
    assert_true(wall_seconds() - start >= 0.06);
    assert_int_equal(gpusim_count("contexts_created"), 2);
    assert_int_equal(gpusim_count("contexts_destroyed"), 1);
}

/* In units of the time that an H100's memory needs. */
static double time_increment(int ordinal, unsigned threads)
{
    struct gpu gpu = open_gpu(ordinal);
    assert_works(cuMemAlloc(&gpu.buffer, threads * sizeof(uint32_t)));
    const double seconds = time_launch(&gpu, find_function("increment"), threads);
    return (seconds - 1e-6) / (8.0 * threads / 3350e9);
}

SIMULATED_TEST(what_fits_the_cache_looks_faster, "h100:l2=1M", "")
{
    assert_true(fabs(time_increment(0, 1 << 18) - 0.25) < 1e-3);
    assert_true(fabs(time_increment(0, 1 << 19) - 1) < 1e-3);
    int bytes = 0;
    assert_works(cuDeviceGetAttribute(&bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 0));
    assert_int_equal(bytes, 1 << 20);
}

SIMULATED_TEST(a_kernel_is_slow_the_first_time, "h100:cold=500", "")
{
    const struct gpu gpu = open_gpu(0);
    CUfunction function = find_function("increment");
    assert_true(time_launch(&gpu, function, 1) > 500e-6);
    assert_true(time_launch(&gpu, function, 1) < 2e-6);
}

SIMULATED_TEST(jitter_and_stalls_stay_in_their_bounds, "h100:jitter=50:stall=1000:seed=3", "")
{
    enum { LAUNCHES = 320 };
    const struct gpu gpu = open_gpu(0);
    CUfunction function = find_function("increment");
    int slowed = 0, stalled = 0;
    for (int turn = 0; turn < LAUNCHES; turn++) {
        const double seconds = time_launch(&gpu, function, 1);
        assert_true(seconds > 0.99e-6 && seconds < 1002e-6);
        slowed += seconds > 1.25e-6;
        stalled += seconds > 1.51e-6;
    }
    assert_in_range(slowed, LAUNCHES / 3, 2 * LAUNCHES / 3);
    assert_in_range(stalled, LAUNCHES / 32, LAUNCHES / 8);
}

static void exit_with_a_timing(void)
{
    const struct gpu gpu = open_gpu(0);
    _exit((int)(1e8 * time_launch(&gpu, find_function("increment"), 1)));
}

static void the_seed_decides_the_jitter(void **state)
{
    (void)state;
    const int first = run_in_child(exit_with_a_timing, "h100:jitter=100:seed=1", "");
    assert_int_equal(run_in_child(exit_with_a_timing, "h100:jitter=100:seed=1", ""), first);
    assert_int_not_equal(run_in_child(exit_with_a_timing, "h100:jitter=100:seed=2", ""), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(others_and_the_context_take_memory),
        cmocka_unit_test(a_context_is_built_slowly_after_each_last_release),
        cmocka_unit_test(what_fits_the_cache_looks_faster),
        cmocka_unit_test(a_kernel_is_slow_the_first_time),
        cmocka_unit_test(jitter_and_stalls_stay_in_their_bounds),
        cmocka_unit_test(the_seed_decides_the_jitter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
