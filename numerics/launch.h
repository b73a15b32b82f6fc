/* What passes between a host that launches a kernel and the kernel. Compiles as C and as CUDA. */
#ifndef NUMERICS_LAUNCH_H
#define NUMERICS_LAUNCH_H

#include <stdint.h>

/* A kernel runs once for each item of an extent, in no order. Along x, items share a vector on a
 * CPU and a warp on a GPU. A list is an extent of {count, 1, 1}. */
struct extent {
    int x, y, z;
};

/* The part of an extent that one CPU call or one CUDA grid covers: begin <= item < end. */
struct launch_window {
    struct extent begin, end;
};

/* A number in kernel arguments, rounded for every tier by the host, so that the host need not know
 * the tier and a single-precision kernel holds no FP64 instruction. */
struct constant {
    double wide;
    float high, low;
};

static inline struct constant constant_of(double value)
{
    const float high = (float)value;
    const struct constant constant = {value, high, (float)(value - (double)high)};
    return constant;
}

/* The member `guard` of a GUARDED_KERNEL's arguments: where its sums go, or NULL if nowhere. Each
 * is a table of mask + 1 slots, whose total counts. A GPU puts both sums in the first. */
struct guard_slots {
    uint64_t *stored, *loaded;
    unsigned mask;
};

/* The most items in a vector, on any target. */
enum { WIDEST_VECTOR = 16 };

#ifndef DIALECT_TARGET_OPENCL
/* The CPU form of a kernel. A module's table of them ends with a NULL name. */
struct cpu_kernel {
    const char *name;
    void (*run)(const void *arguments, const struct launch_window *window);
};
#endif

/* The CUDA form is `extern "C" __global__ void name(arguments, struct launch_window)`, both by
 * value, with one thread an item: item = begin + blockIdx * blockDim + threadIdx on each axis.
 * The OpenCL form takes the arguments as 64-bit words, and then the extent. */
enum { KERNEL_BLOCK_THREADS = 128 };

#endif
