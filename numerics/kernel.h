/* The dialect's KERNEL, which wraps a body in a CUDA entry point or in a CPU loop. The body sees
 * `args`, a pointer to its arguments, and `at`, its struct place.
 *
 * A PADDED_KERNEL is for arrays whose rows are padded to a multiple of WIDEST_VECTOR. All its lanes
 * are live, those past the end of the extent too. */
#ifndef NUMERICS_KERNEL_H
#define NUMERICS_KERNEL_H

#define KERNEL_BODY(name, type) INLINE void name##_body(const type *args, struct place at)

#ifdef __CUDACC__

#define KERNEL(name, type)                                                                         \
    KERNEL_BODY(name, type);                                                                       \
    extern "C" __global__ void __launch_bounds__(KERNEL_BLOCK_THREADS)                             \
        name(const __grid_constant__ type arguments, const struct launch_window window)            \
    {                                                                                              \
        const struct place at = {window.begin.x + (int)(blockIdx.x * blockDim.x + threadIdx.x),    \
                                 window.begin.y + (int)(blockIdx.y * blockDim.y + threadIdx.y),    \
                                 window.begin.z + (int)(blockIdx.z * blockDim.z + threadIdx.z),    \
                                 1};                                                               \
        if (at.x < window.end.x && at.y < window.end.y && at.z < window.end.z)                     \
            name##_body(&arguments, at);                                                           \
    }                                                                                              \
    KERNEL_BODY(name, type)

#define PADDED_KERNEL KERNEL
#define KERNEL_TABLE(...)

#else

/* The body is compiled twice, so that in whole vectors the tests of `at.count` fold away. The
 * arguments are copied so that the compiler knows that no store changes them. */
#define CPU_KERNEL(name, type, padded)                                                             \
    KERNEL_BODY(name, type);                                                                       \
    static void name(const void *shared, const struct launch_window *window)                       \
    {                                                                                              \
        const type arguments = *(const type *)shared;                                              \
        const struct extent begin = window->begin, end = window->end;                              \
        for (int z = begin.z; z < end.z; z++)                                                      \
            for (int y = begin.y; y < end.y; y++) {                                                \
                int x = begin.x;                                                                   \
                for (; x <= end.x - ((padded) ? 1 : LANES); x += LANES)                            \
                    name##_body(&arguments, (struct place){x, y, z, LANES});                       \
                if (!(padded) && LANES > 1 && x < end.x)                                           \
                    name##_body(&arguments, (struct place){x, y, z, end.x - x});                   \
            }                                                                                      \
    }                                                                                              \
    KERNEL_BODY(name, type)

#define KERNEL(name, type) CPU_KERNEL(name, type, false)
#define PADDED_KERNEL(name, type) CPU_KERNEL(name, type, true)

// clang-format off
#define KERNEL_ENTRY(name) {#name, name}
// clang-format on

/* Ends a kernel file. The build names the table after the module, tier and target. */
#define KERNEL_TABLE(...) const struct cpu_kernel DIALECT_TABLE[] = {__VA_ARGS__, {NULL, NULL}};

#endif
#endif
