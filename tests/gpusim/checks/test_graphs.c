/* Stream capture, and what it forbids. */
#include <dlfcn.h>
#include <pthread.h>

#include "tests/gpusim/checks/harness.h"

static CUgraphExec capture_two_increments(struct gpu *gpu)
{
    CUfunction function = find_function("increment");
    upload(gpu, &(uint32_t){0}, sizeof(uint32_t));
    begin_capture(gpu);
    for (int turn = 0; turn < 2; turn++)
        assert_works(launch(gpu, function, 1, &gpu->buffer));
    assert_works(cuMemcpyDtoHAsync(gpu->pinned, gpu->buffer, 4, gpu->stream));
    return end_capture(gpu);
}

SIMULATED_TEST(a_graph_runs_only_when_launched, "h100", "")
{
    struct gpu gpu = open_gpu(0);
    CUgraphExec graph = capture_two_increments(&gpu);
    assert_int_equal(first_word(&gpu), 0);
    assert_int_equal(gpusim_count("launches"), 0);
    for (int turn = 0; turn < 3; turn++)
        assert_works(cuGraphLaunch(graph, gpu.stream));
    assert_works(cuGraphExecDestroy(graph));
    assert_works(poll_often(&gpu));
    assert_int_equal(gpu.pinned[0], 6);
    assert_int_equal(gpusim_count("graph_launches"), 3);
    assert_int_equal(gpusim_count("graph_nodes"), 6);
    assert_int_equal(gpusim_count("launches"), 6);
    assert_int_equal(gpusim_count("bytes_to_host"), 4 + 3 * 4);
    assert_int_equal(cuGraphLaunch(graph, gpu.stream), CUDA_ERROR_INVALID_HANDLE);
}

SIMULATED_TEST(faults_strike_in_a_replay, "h100", "0:error:after=3")
{
    struct gpu gpu = open_gpu(0);
    CUgraphExec graph = capture_two_increments(&gpu);
    assert_works(cuGraphLaunch(graph, gpu.stream));
    assert_works(poll_often(&gpu));
    assert_works(cuGraphLaunch(graph, gpu.stream));
    assert_int_equal(poll_often(&gpu), CUDA_ERROR_LAUNCH_FAILED);
}

static void assert_spoilt(const struct gpu *gpu, CUresult result, CUresult expected)
{
    CUgraph graph = NULL;
    assert_int_equal(result, expected);
    assert_int_equal(cuMemsetD8Async(gpu->buffer, 0, 4, gpu->stream),
                     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_int_equal(cuStreamEndCapture(gpu->stream, &graph),
                     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_null(graph);
    begin_capture(gpu);
}

SIMULATED_TEST(an_illegal_call_spoils_the_capture, "h100", "")
{
    const CUresult unsupported = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    struct gpu gpu = open_gpu(0);
    CUevent event = NULL;
    CUdeviceptr memory = 0;
    assert_works(cuEventCreate(&event, 0));
    assert_works(cuEventRecord(event, gpu.stream));
    begin_capture(&gpu);
    assert_spoilt(&gpu, cuStreamQuery(gpu.stream), unsupported);
    assert_spoilt(&gpu, cuCtxSynchronize(), unsupported);
    assert_spoilt(&gpu, cuMemAlloc(&memory, 8), unsupported);
    assert_spoilt(&gpu, cuMemFree(gpu.buffer), unsupported);
    assert_spoilt(&gpu, cuMemcpyDtoHAsync(&memory, gpu.buffer, 8, gpu.stream), unsupported);
    assert_spoilt(&gpu, cuEventQuery(event), unsupported);
    assert_spoilt(&gpu, cuStreamWaitEvent(gpu.stream, event, 0),
                  CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    assert_works(cuEventRecord(event, gpu.stream));
    assert_spoilt(&gpu, cuEventQuery(event), CUDA_ERROR_CAPTURED_EVENT);
    assert_int_equal(cuStreamBeginCapture(gpu.stream, CU_STREAM_CAPTURE_MODE_RELAXED),
                     CUDA_ERROR_ILLEGAL_STATE);
}

struct allocator {
    CUcontext context;
    CUresult result;
};

static void *allocate(void *data)
{
    struct allocator *allocator = data;
    CUdeviceptr memory = 0;
    assert_works(cuCtxSetCurrent(allocator->context));
    allocator->result = cuMemAlloc(&memory, 8);
    return NULL;
}

SIMULATED_TEST(the_mode_says_which_threads_are_bound, "h100", "")
{
    const struct gpu gpu = open_gpu(0);
    for (int mode = 0; mode <= CU_STREAM_CAPTURE_MODE_RELAXED; mode++) {
        struct allocator other = {gpu.context}, own = other;
        pthread_t thread;
        CUgraph graph = NULL;
        assert_works(cuStreamBeginCapture(gpu.stream, (CUstreamCaptureMode)mode));
        assert_works(pthread_create(&thread, NULL, allocate, &other));
        assert_works(pthread_join(thread, NULL));
        allocate(&own);
        cuStreamEndCapture(gpu.stream, &graph);
        assert_int_equal(other.result == CUDA_SUCCESS, mode != CU_STREAM_CAPTURE_MODE_GLOBAL);
        assert_int_equal(own.result == CUDA_SUCCESS, mode == CU_STREAM_CAPTURE_MODE_RELAXED);
    }
}

SIMULATED_TEST(a_driver_may_refuse_graphs, "h100",
               "0:capture-refused:after=1,0:instantiate-refused")
{
    const struct gpu gpu = open_gpu(0);
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    begin_capture(&gpu);
    assert_works(cuStreamEndCapture(gpu.stream, &graph));
    assert_int_equal(cuGraphInstantiateWithFlags(&executable, graph, 0), CUDA_ERROR_OUT_OF_MEMORY);
    assert_works(cuGraphDestroy(graph));
    assert_int_equal(cuStreamBeginCapture(gpu.stream, CU_STREAM_CAPTURE_MODE_RELAXED),
                     CUDA_ERROR_NOT_SUPPORTED);
}

SIMULATED_TEST(a_driver_may_lack_graphs, "h100", "all:graphs-missing")
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(dlsym(driver, "cuLaunchKernel"));
    assert_null(dlsym(driver, "cuStreamBeginCapture_v2"));
    assert_null(dlsym(driver, "cuGraphLaunch"));
    open_gpu(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_runs_only_when_launched),
        cmocka_unit_test(faults_strike_in_a_replay),
        cmocka_unit_test(an_illegal_call_spoils_the_capture),
        cmocka_unit_test(the_mode_says_which_threads_are_bound),
        cmocka_unit_test(a_driver_may_refuse_graphs),
        cmocka_unit_test(a_driver_may_lack_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
