/* Each switchable fault of the driver strikes where and when it is told to, and nowhere else. */
#include <signal.h>
#include <stdlib.h>

#include "tests/gpusim/checks/harness.h"

static CUresult run(struct gpu gpu, const char *kernel)
{
    assert_works(cuCtxSetCurrent(gpu.context));
    assert_works(launch(&gpu, find_function(kernel), 1, &gpu.buffer));
    return poll_often(&gpu);
}

static CUresult copy_between(const struct gpu *to, const struct gpu *from)
{
    assert_works(cuCtxSetCurrent(to->context));
    assert_works(
        cuMemcpyPeerAsync(to->buffer, to->context, from->buffer, from->context, 4, to->stream));
    return poll_often(to);
}

SIMULATED_TEST(a_card_dies_after_so_many_matching_launches, "h100,h100",
               "0:error:kernel=ptx/inc*t:after=2,1:watchdog:kernel=chain")
{
    const struct gpu first = open_gpu(0), second = open_gpu(1);
    assert_works(run(first, "increment"));
    assert_works(run(first, "chain_f32"));
    assert_works(run(first, "increment"));
    assert_int_equal(run(first, "increment"), CUDA_ERROR_LAUNCH_FAILED);
    assert_works(run(second, "increment"));
    assert_int_equal(run(second, "chain_f32"), CUDA_ERROR_LAUNCH_TIMEOUT);
}

SIMULATED_TEST(poison_takes_every_card, "h100,h100", "0:poison")
{
    const struct gpu first = open_gpu(0), second = open_gpu(1);
    assert_works(run(second, "increment"));
    assert_int_equal(run(first, "increment"), CUDA_ERROR_ILLEGAL_INSTRUCTION);
    assert_int_equal(poll_often(&second), CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

SIMULATED_TEST(loading_a_module_can_poison, "rtx3090,h100", "all:poison-load:kernel=sm_80/")
{
    const struct gpu second = open_gpu(1), first = open_gpu(0);
    CUmodule module = NULL;
    assert_works(run(first, "increment"));
    assert_int_equal(load_module("checks_sm_80", &module), CUDA_ERROR_ILLEGAL_INSTRUCTION);
    assert_int_equal(poll_often(&second), CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

SIMULATED_TEST(a_kernel_stores_zeros_then_hangs, "h100", "0:zeros:after=1,0:hang:after=2")
{
    const struct gpu gpu = open_gpu(0);
    upload(&gpu, &(uint32_t){6}, 4);
    assert_works(run(gpu, "increment"));
    assert_int_equal(first_word(&gpu), 7);
    assert_works(run(gpu, "increment"));
    assert_int_equal(first_word(&gpu), 0);
    assert_int_equal(run(gpu, "increment"), CUDA_ERROR_NOT_READY);
}

static void run_one_kernel(void)
{
    run(open_gpu(0), "increment");
}

static void a_kernel_crashes_the_process(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(run_one_kernel, "h100", "0:crash"), -SIGSEGV);
}

SIMULATED_TEST(a_peer_copy_gives_zeros_then_hangs, "rtx3090,titanv",
               "0:peer-zeros:after=1,1:peer-hang:after=2")
{
    const struct gpu from = open_gpu(0), to = open_gpu(1);
    upload(&from, &(uint32_t){7}, 4);
    assert_works(copy_between(&to, &from));
    assert_int_equal(first_word(&to), 7);
    assert_works(copy_between(&to, &from));
    assert_int_equal(first_word(&to), 0);
    assert_int_equal(copy_between(&to, &from), CUDA_ERROR_NOT_READY);
    assert_int_equal(first_word(&from), 7);
}

SIMULATED_TEST(a_misspelt_fault_is_refused, "h100", "")
{
    const char *const faults[] = {"hang", "1:hang", "0:hung", "0:hang:after=x", "0:hang:when=1"};
    for (size_t index = 0; index < sizeof faults / sizeof *faults; index++) {
        setenv("GPUSIM_FAULTS", faults[index], 1);
        assert_int_equal(cuInit(0), CUDA_ERROR_INVALID_VALUE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_dies_after_so_many_matching_launches),
        cmocka_unit_test(poison_takes_every_card),
        cmocka_unit_test(loading_a_module_can_poison),
        cmocka_unit_test(a_kernel_stores_zeros_then_hangs),
        cmocka_unit_test(a_kernel_crashes_the_process),
        cmocka_unit_test(a_peer_copy_gives_zeros_then_hangs),
        cmocka_unit_test(a_misspelt_fault_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
