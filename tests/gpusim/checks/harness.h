/* What the simulator's own tests share. They call the stand-ins directly, as any program would. */
#ifndef TESTS_GPUSIM_CHECKS_HARNESS_H
#define TESTS_GPUSIM_CHECKS_HARNESS_H

#include <cuda.h>

#include "tests/testing.h"

/* Every library's code for success is 0. */
#define assert_works(call) assert_int_equal((call), 0)

/* The driver reads its settings once, so each test has a process of its own. */
#define SIMULATED_TEST(name, cards, faults)                                                        \
    static void name##_body(void);                                                                 \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        assert_int_equal(run_in_child(name##_body, (cards), (faults)), 0);                         \
    }                                                                                              \
    static void name##_body(void)

/* The child's exit status, or minus the signal that ended it. */
int run_in_child(void (*body)(void), const char *cards, const char *faults);

enum { BUFFER_BYTES = 4096, BUFFER_WORDS = BUFFER_BYTES / 4 };

struct gpu {
    CUcontext context;
    CUstream stream;
    CUdeviceptr buffer;
    uint32_t *pinned;
};

/* Leaves the card's context current. Both buffers have BUFFER_BYTES. */
struct gpu open_gpu(int ordinal);

/* NAME.fatbin, of kernels.cu, in the current context. */
CUresult load_module(const char *name, CUmodule *module);
CUfunction find_function(const char *name);

/* With one parameter, and blocks of 128 threads or one smaller block. */
CUresult launch(const struct gpu *gpu, CUfunction function, unsigned threads, void *parameter);

/* Into the start of the buffer, and from it. Both make the card current, and wait. */
void upload(const struct gpu *gpu, const void *from, size_t bytes);
void download(const struct gpu *gpu, void *to, size_t bytes);
uint32_t first_word(const struct gpu *gpu);

/* What a hundred polls of the stream come to. */
CUresult poll_often(const struct gpu *gpu);

/* Virtual seconds for one launch on the buffer. */
double time_launch(const struct gpu *gpu, CUfunction function, unsigned threads);

/* Of the current card. */
size_t free_bytes(void);

/* Of the card's stream, for this thread. */
void begin_capture(const struct gpu *gpu);
CUgraphExec end_capture(const struct gpu *gpu);

long gpusim_count(const char *name);

static inline void *pointer_to(CUdeviceptr address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

#endif
