#include "tests/gpusim/checks/harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int run_in_child(void (*body)(void), const char *cards, const char *faults)
{
    fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("GPUSIM_CARDS", cards, 1);
        setenv("GPUSIM_FAULTS", faults, 1);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        unsetenv("CUDA_VISIBLE_DEVICES");
        prctl(PR_SET_DUMPABLE, 0);
        signal(SIGSEGV, SIG_DFL);
        alarm(20);
        body();
        _exit(0);
    }
    int outcome = 0;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    return WIFEXITED(outcome) ? WEXITSTATUS(outcome) : -WTERMSIG(outcome);
}

struct gpu open_gpu(int ordinal)
{
    struct gpu gpu;
    assert_works(cuInit(0));
    assert_works(cuDevicePrimaryCtxRetain(&gpu.context, ordinal));
    assert_works(cuCtxSetCurrent(gpu.context));
    assert_works(cuStreamCreate(&gpu.stream, CU_STREAM_NON_BLOCKING));
    assert_works(cuMemAlloc(&gpu.buffer, BUFFER_BYTES));
    assert_works(cuMemHostAlloc((void **)&gpu.pinned, BUFFER_BYTES, CU_MEMHOSTALLOC_PORTABLE));
    return gpu;
}

CUresult load_module(const char *name, CUmodule *module)
{
    enum { IMAGE_LIMIT = 1 << 20 };
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.fatbin", FATBIN_FOLDER, name);
    FILE *file = fopen(path, "rb");
    void *image = malloc(IMAGE_LIMIT);
    assert_true(file && image && fread(image, 1, IMAGE_LIMIT, file) > 0 && fclose(file) == 0);
    const CUresult result = cuModuleLoadData(module, image);
    free(image);
    return result;
}

CUfunction find_function(const char *name)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    assert_works(load_module("checks_ptx", &module));
    assert_works(cuModuleGetFunction(&function, module, name));
    return function;
}

CUresult launch(const struct gpu *gpu, CUfunction function, unsigned threads, void *parameter)
{
    return cuLaunchKernel(function, (threads + 127) / 128, 1, 1, threads < 128 ? threads : 128, 1,
                          1, 0, gpu->stream, &parameter, NULL);
}

void upload(const struct gpu *gpu, const void *from, size_t bytes)
{
    assert_works(cuCtxSetCurrent(gpu->context));
    assert_works(cuMemcpyHtoDAsync(gpu->buffer, from, bytes, gpu->stream));
    assert_works(cuStreamSynchronize(gpu->stream));
}

void download(const struct gpu *gpu, void *to, size_t bytes)
{
    assert_works(cuCtxSetCurrent(gpu->context));
    assert_works(cuMemcpyDtoHAsync(to, gpu->buffer, bytes, gpu->stream));
    assert_works(cuStreamSynchronize(gpu->stream));
}

uint32_t first_word(const struct gpu *gpu)
{
    uint32_t word = 0;
    download(gpu, &word, sizeof word);
    return word;
}

CUresult poll_often(const struct gpu *gpu)
{
    assert_works(cuCtxSetCurrent(gpu->context));
    CUresult result = CUDA_ERROR_NOT_READY;
    for (int poll = 0; poll < 100 && result == CUDA_ERROR_NOT_READY; poll++)
        result = cuStreamQuery(gpu->stream);
    return result;
}

double time_launch(const struct gpu *gpu, CUfunction function, unsigned threads)
{
    CUevent start = NULL, end = NULL;
    CUdeviceptr buffer = gpu->buffer;
    float milliseconds = 0;
    assert_works(cuEventCreate(&start, 0));
    assert_works(cuEventCreate(&end, 0));
    assert_works(cuEventRecord(start, gpu->stream));
    assert_works(launch(gpu, function, threads, &buffer));
    assert_works(cuEventRecord(end, gpu->stream));
    assert_works(cuEventSynchronize(end));
    assert_works(cuEventElapsedTime(&milliseconds, start, end));
    return 1e-3 * milliseconds;
}

size_t free_bytes(void)
{
    size_t available = 0, total = 0;
    assert_works(cuMemGetInfo(&available, &total));
    return available;
}

void begin_capture(const struct gpu *gpu)
{
    assert_works(cuStreamBeginCapture(gpu->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

CUgraphExec end_capture(const struct gpu *gpu)
{
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    assert_works(cuStreamEndCapture(gpu->stream, &graph));
    assert_works(cuGraphInstantiateWithFlags(&executable, graph, 0));
    assert_works(cuGraphDestroy(graph));
    return executable;
}
