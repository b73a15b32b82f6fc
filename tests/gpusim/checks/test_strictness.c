/* The simulated driver refuses, or gets wrong, whatever a real one might. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/gpusim/checks/harness.h"

SIMULATED_TEST(cards_come_in_order_with_their_own_bus_ids, "h100,rtx4090,h100:memory=3M", "")
{
    char name[64], buses[2][16];
    size_t bytes = 0;
    int count = 0;
    assert_int_equal(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    setenv("CUDA_VISIBLE_DEVICES", "2,0,9,1", 1);
    assert_works(cuInit(0));
    assert_works(cuDeviceGetCount(&count));
    assert_int_equal(count, 2);
    assert_works(cuDeviceTotalMem(&bytes, 0));
    assert_int_equal(bytes, 3 << 20);
    assert_works(cuDeviceGetName(name, sizeof name, 1));
    assert_string_equal(name, "NVIDIA H100 80GB HBM3 (simulated)");
    assert_works(cuDeviceGetPCIBusId(buses[0], sizeof buses[0], 0));
    assert_works(cuDeviceGetPCIBusId(buses[1], sizeof buses[1], 1));
    assert_true(strcmp(buses[0], buses[1]) > 0);
}

SIMULATED_TEST(an_empty_list_hides_every_card, "h100", "")
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_int_equal(cuInit(0), CUDA_ERROR_NO_DEVICE);
}

static void initialise_again(void)
{
    assert_int_equal(cuInit(0), CUDA_ERROR_NOT_INITIALIZED);
}

SIMULATED_TEST(a_forked_child_has_no_driver, "h100", "")
{
    assert_works(cuInit(0));
    assert_int_equal(run_in_child(initialise_again, "h100", ""), 0);
}

static void read_device_memory(void)
{
    exit(*(volatile char *)pointer_to(open_gpu(0).buffer));
}

static void the_host_cannot_read_device_memory(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(read_device_memory, "h100", ""), -SIGSEGV);
}

SIMULATED_TEST(memory_is_virtual_limited_and_poisoned, "h100", "")
{
    struct gpu gpu = open_gpu(0);
    const size_t large = (size_t)79 << 30;
    CUdeviceptr memory = 0, more = 0;
    assert_works(cuMemAlloc(&memory, large));
    assert_int_equal(cuMemAlloc(&more, (size_t)1 << 30), CUDA_ERROR_OUT_OF_MEMORY);
    double last = 0;
    gpu.buffer = memory + large - sizeof last;
    download(&gpu, &last, sizeof last);
    assert_true(isnan(last));
    assert_works(cuMemFree(memory));
    assert_works(cuMemAlloc(&more, large));
    assert_int_equal(cuMemsetD8Async(memory, 0, 1, gpu.stream), CUDA_ERROR_INVALID_VALUE);
}

SIMULATED_TEST(an_overrun_is_sticky_on_its_own_card, "rtx3090,titanv", "")
{
    struct gpu other = open_gpu(1), gpu = open_gpu(0);
    assert_int_equal(cuMemsetD8Async(gpu.buffer + 1, 0, BUFFER_BYTES, gpu.stream),
                     CUDA_ERROR_INVALID_VALUE);
    CUdeviceptr shifted = gpu.buffer + 4;
    assert_works(launch(&gpu, find_function("increment"), BUFFER_WORDS, &shifted));
    assert_int_equal(cuStreamSynchronize(gpu.stream), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(cuMemAlloc(&shifted, 8), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_works(cuDevicePrimaryCtxRelease(0));
    assert_int_equal(cuDevicePrimaryCtxRetain(&gpu.context, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(first_word(&other), UINT32_MAX);
}

SIMULATED_TEST(a_kernel_needs_aligned_device_memory_of_its_card, "h100,h100,h100", "")
{
    const struct gpu first = open_gpu(0);
    CUdeviceptr misaligned = first.buffer + 2, foreign = first.buffer;
    assert_works(launch(&first, find_function("increment"), 1, &misaligned));
    assert_int_equal(poll_often(&first), CUDA_ERROR_MISALIGNED_ADDRESS);

    const struct gpu second = open_gpu(1);
    assert_works(launch(&second, find_function("increment"), 1, &foreign));
    assert_int_equal(poll_often(&second), CUDA_ERROR_ILLEGAL_ADDRESS);

    struct gpu third = open_gpu(2);
    assert_works(launch(&third, find_function("increment"), 1, &third.pinned));
    assert_int_equal(poll_often(&third), CUDA_ERROR_ILLEGAL_ADDRESS);
}

SIMULATED_TEST(handles_belong_to_one_live_context, "rtx3090,titanv", "")
{
    struct gpu other = open_gpu(1);
    CUfunction foreign = find_function("increment");
    CUevent event = NULL;
    assert_works(cuEventCreate(&event, 0));
    struct gpu gpu = open_gpu(0);
    CUfunction own = find_function("increment");
    assert_int_equal(launch(&gpu, foreign, 1, &gpu.buffer), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(launch(&other, own, 1, &gpu.buffer), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(cuEventRecord(event, gpu.stream), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(cuMemFree(other.buffer), CUDA_ERROR_INVALID_VALUE);
    assert_works(cuStreamDestroy(gpu.stream));
    assert_int_equal(launch(&gpu, own, 1, &gpu.buffer), CUDA_ERROR_INVALID_HANDLE);
    assert_works(cuCtxSetCurrent(NULL));
    assert_int_equal(cuMemFree(gpu.buffer), CUDA_ERROR_INVALID_CONTEXT);
}

SIMULATED_TEST(launch_limits_hold, "rtx3090", "")
{
    struct gpu gpu = open_gpu(0);
    CUfunction function = find_function("increment");
    void *parameters[] = {&gpu.buffer};
    const unsigned shapes[][6] = {{1, 65536, 1, 1, 1, 1},
                                  {1, 1, 65536, 1, 1, 1},
                                  {0, 1, 1, 1, 1, 1},
                                  {1, 1, 1, 1, 1, 65},
                                  {1, 1, 1, 32, 5, 1}};
    for (size_t index = 0; index < sizeof shapes / sizeof *shapes; index++) {
        const unsigned *shape = shapes[index];
        assert_int_equal(cuLaunchKernel(function, shape[0], shape[1], shape[2], shape[3], shape[4],
                                        shape[5], 0, gpu.stream, parameters, NULL),
                         CUDA_ERROR_INVALID_VALUE);
    }
}

SIMULATED_TEST(a_fatbin_serves_only_its_architectures, "rtx3090,h100,titanv,titanv:sm=61", "")
{
    const CUresult none = CUDA_ERROR_NO_BINARY_FOR_GPU;
    const CUresult machine_code[] = {CUDA_SUCCESS, none, none, none};
    CUmodule module = NULL;
    for (int ordinal = 3; ordinal >= 0; ordinal--) {
        open_gpu(ordinal);
        assert_int_equal(load_module("checks_sm_80", &module), machine_code[ordinal]);
        assert_int_equal(load_module("checks_ptx", &module), ordinal < 3 ? CUDA_SUCCESS : none);
    }
    setenv("GPUSIM_DRIVER", "11080", 1);
    assert_int_equal(load_module("checks_ptx", &module), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_int_equal(load_module("checks_sm_80", &module), CUDA_ERROR_INVALID_IMAGE);
}

SIMULATED_TEST(work_runs_only_as_far_as_a_wait_needs, "rtx3090", "")
{
    struct gpu gpu = open_gpu(0);
    CUevent event = NULL;
    assert_works(cuEventCreate(&event, 0));
    gpu.pinned[0] = gpu.pinned[1] = 0;
    assert_works(cuMemsetD8Async(gpu.buffer, 1, 4, gpu.stream));
    assert_works(cuMemcpyDtoHAsync(gpu.pinned, gpu.buffer, 4, gpu.stream));
    assert_works(cuEventRecord(event, gpu.stream));
    assert_works(cuMemcpyDtoHAsync(gpu.pinned + 1, gpu.buffer, 4, gpu.stream));
    assert_int_equal(gpu.pinned[0], 0);
    assert_works(cuEventSynchronize(event));
    assert_int_equal(gpu.pinned[0], 0x01010101);
    assert_int_equal(gpu.pinned[1], 0);
    assert_int_equal(cuStreamQuery(gpu.stream), CUDA_ERROR_NOT_READY);
    assert_works(poll_often(&gpu));
    assert_int_equal(gpu.pinned[1], 0x01010101);
}

SIMULATED_TEST(streams_are_ordered_only_by_events, "rtx3090,titanv", "")
{
    const struct gpu sender = open_gpu(0);
    CUevent filled = NULL;
    assert_works(cuEventCreate(&filled, CU_EVENT_DISABLE_TIMING));
    assert_works(cuMemsetD8Async(sender.buffer, 0, 4, sender.stream));
    assert_works(cuEventRecord(filled, sender.stream));

    const struct gpu receiver = open_gpu(1);
    for (int waits = 0; waits < 2; waits++) {
        if (waits)
            assert_works(cuStreamWaitEvent(receiver.stream, filled, 0));
        assert_works(cuMemcpyPeerAsync(receiver.buffer, receiver.context, sender.buffer,
                                       sender.context, 4, receiver.stream));
        assert_int_equal(first_word(&receiver), waits ? 0 : UINT32_MAX);
    }
}

enum { LAUNCHES = 3000 }; /* more than a stream holds */

static void *count_launches(void *ordinal)
{
    struct gpu gpu = open_gpu(*(int *)ordinal);
    CUfunction function = find_function("increment");
    assert_works(cuMemsetD8Async(gpu.buffer, 0, BUFFER_BYTES, gpu.stream));
    for (int turn = 0; turn < LAUNCHES; turn++) {
        assert_works(launch(&gpu, function, 32, &gpu.buffer));
        if (turn == LAUNCHES / 2)
            assert_works(cuCtxSynchronize());
    }
    assert_int_equal(first_word(&gpu), LAUNCHES);
    assert_works(cuMemFree(gpu.buffer));
    return NULL;
}

SIMULATED_TEST(threads_share_the_cards, "rtx3090,titanv", "")
{
    int ordinals[] = {0, 1, 0, 1};
    pthread_t threads[4];
    for (int index = 0; index < 4; index++)
        assert_works(pthread_create(&threads[index], NULL, count_launches, &ordinals[index]));
    for (int index = 0; index < 4; index++)
        assert_works(pthread_join(threads[index], NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_come_in_order_with_their_own_bus_ids),
        cmocka_unit_test(an_empty_list_hides_every_card),
        cmocka_unit_test(a_forked_child_has_no_driver),
        cmocka_unit_test(the_host_cannot_read_device_memory),
        cmocka_unit_test(memory_is_virtual_limited_and_poisoned),
        cmocka_unit_test(an_overrun_is_sticky_on_its_own_card),
        cmocka_unit_test(a_kernel_needs_aligned_device_memory_of_its_card),
        cmocka_unit_test(handles_belong_to_one_live_context),
        cmocka_unit_test(launch_limits_hold),
        cmocka_unit_test(a_fatbin_serves_only_its_architectures),
        cmocka_unit_test(work_runs_only_as_far_as_a_wait_needs),
        cmocka_unit_test(streams_are_ordered_only_by_events),
        cmocka_unit_test(threads_share_the_cards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
