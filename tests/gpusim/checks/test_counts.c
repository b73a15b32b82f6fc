/* What the simulator counts, and the launches that it skips. */
#include "tests/gpusim/checks/harness.h"

SIMULATED_TEST(launches_and_bytes_are_counted, "h100", "")
{
    struct gpu gpu = open_gpu(0);
    CUfunction function = find_function("increment");
    for (int turn = 0; turn < 3; turn++)
        assert_works(launch(&gpu, function, 1, &gpu.buffer));
    assert_works(cuMemcpyHtoDAsync(gpu.buffer, gpu.pinned, 100, gpu.stream));
    first_word(&gpu);
    assert_int_equal(gpusim_count("launches"), 3);
    assert_int_equal(gpusim_count("checks_ptx/increment"), 3);
    assert_int_equal(gpusim_count("bytes_to_device"), 100);
    assert_int_equal(gpusim_count("bytes_to_host"), 4);
    assert_int_equal(gpusim_count("pageable_copies"), 1);
    assert_int_equal(gpusim_count("allocations"), 2);
    assert_int_equal(gpusim_count("waits"), 2); /* the pageable copy hides one */
}

SIMULATED_TEST(a_wait_counts_once_however_often_it_polls, "h100", "")
{
    const struct gpu gpu = open_gpu(0);
    CUevent event = NULL;
    assert_works(cuEventCreate(&event, 0));
    assert_works(poll_often(&gpu));
    assert_int_equal(gpusim_count("waits"), 0);

    assert_works(cuMemsetD8Async(gpu.buffer, 0, 4, gpu.stream));
    assert_works(cuEventRecord(event, gpu.stream));
    assert_int_equal(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    assert_works(cuEventSynchronize(event));
    assert_works(poll_often(&gpu));
    assert_int_equal(gpusim_count("waits"), 1);

    assert_works(cuMemsetD8Async(gpu.buffer, 0, 4, gpu.stream));
    assert_works(cuEventRecord(event, gpu.stream));
    for (int turn = 0; turn < 16; turn++)
        assert_works(cuMemsetD8Async(gpu.buffer, 0, 4, gpu.stream));
    assert_works(cuEventSynchronize(event));
    assert_int_equal(gpusim_count("waits"), 1);
    assert_int_equal(gpusim_count("paced_waits"), 1);

    assert_works(cuMemFreeHost(gpu.pinned));
    assert_int_equal(gpusim_count("waits"), 2);
}

SIMULATED_TEST(large_launches_are_timed_but_not_run, "h100", "all:skip:over=128")
{
    struct gpu gpu = open_gpu(0);
    CUfunction function = find_function("increment");
    assert_works(cuMemAlloc(&gpu.buffer, (size_t)4 << 30));
    assert_works(launch(&gpu, function, 128, &gpu.buffer));
    const double seconds = time_launch(&gpu, function, 1U << 30);
    assert_true(fabs(seconds / (ldexp(8, 30) / 3350e9) - 1) < 0.01);
    assert_int_equal(first_word(&gpu), 2); /* but for the first block */
    assert_int_equal(gpusim_count("launches"), 2);
    assert_int_equal(gpusim_count("skipped"), 1);
}

SIMULATED_TEST(only_the_singular_pointer_query_fails, "h100", "0:sanitizer")
{
    const struct gpu gpu = open_gpu(0);
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 9;
    void *answer = &type;
    assert_works(cuPointerGetAttributes(1, &attribute, &answer, (uintptr_t)gpu.pinned));
    assert_int_equal(type, CU_MEMORYTYPE_HOST);
    assert_works(cuPointerGetAttributes(1, &attribute, &answer, (uintptr_t)&type));
    assert_int_equal(type, 0);
    assert_int_equal(gpusim_count("failed_pointer_queries"), 0);
    assert_int_equal(cuPointerGetAttribute(&type, attribute, (uintptr_t)&type),
                     CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(gpusim_count("failed_pointer_queries"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_and_bytes_are_counted),
        cmocka_unit_test(a_wait_counts_once_however_often_it_polls),
        cmocka_unit_test(large_launches_are_timed_but_not_run),
        cmocka_unit_test(only_the_singular_pointer_query_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
