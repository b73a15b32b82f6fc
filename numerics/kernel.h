/* The dialect's KERNEL, which wraps a body in a card's entry point or in a CPU loop. The body sees
 * `args`, a pointer to its arguments, and `at`, its struct place.
 *
 * A PADDED_KERNEL is for arrays whose rows are padded to a multiple of WIDEST_VECTOR. All its lanes
 * are live, those past the end of the extent too.
 *
 * The body of a GUARDED_KERNEL also adds to `sums`, which then go to `args->guard`. */
#ifndef NUMERICS_KERNEL_H
#define NUMERICS_KERNEL_H

#define KERNEL_BODY(name, type, sums)                                                              \
    INLINE void name##_body(const type *args, struct place at,                                     \
                            __attribute__((unused)) struct word_sums *(sums))

#ifdef __CUDACC__
#ifdef DIALECT_TARGET_OPENCL

/* A struct that holds pointers may not be an argument. A program holds one kernel: the device takes
 * UNCHOSEN away from its name, and the others fall away as unused. */
#define CARD_KERNEL(name, type, sums, ending)                                                      \
    KERNEL_BODY(name, type, sums);                                                                 \
    struct name##_words {                                                                          \
        ulong words[(sizeof(type) + 7) / 8];                                                       \
    };                                                                                             \
    UNCHOSEN void name##_entry(const struct name##_words words, int end_x, int end_y, int end_z)   \
    {                                                                                              \
        const type *arguments = (const type *)&words;                                              \
        const struct place at = {(int)get_global_id(0), (int)get_global_id(1),                     \
                                 (int)get_global_id(2), 1};                                        \
        if (at.x < end_x && at.y < end_y && at.z < end_z) {                                        \
            struct word_sums sums = {0, 0};                                                        \
            name##_body(arguments, at, &sums);                                                     \
            ending;                                                                                \
        }                                                                                          \
    }                                                                                              \
    KERNEL_BODY(name, type, sums)
#define CARD_GUARD (&arguments->guard)

#else

/* The assembler may spill a register to fit one more block. A file that defines DIALECT_NO_SPILLS
 * before it includes the dialect would rather have fewer blocks. */
#ifdef DIALECT_NO_SPILLS
#define KERNEL_BOUNDS __launch_bounds__(KERNEL_BLOCK_THREADS, 4)
#else
#define KERNEL_BOUNDS __launch_bounds__(KERNEL_BLOCK_THREADS)
#endif

#define CARD_KERNEL(name, type, sums, ending)                                                      \
    KERNEL_BODY(name, type, sums);                                                                 \
    extern "C" __global__ void KERNEL_BOUNDS name(const __grid_constant__ type arguments,          \
                                                  const struct launch_window window)               \
    {                                                                                              \
        const struct place at = {window.begin.x + (int)(blockIdx.x * blockDim.x + threadIdx.x),    \
                                 window.begin.y + (int)(blockIdx.y * blockDim.y + threadIdx.y),    \
                                 window.begin.z + (int)(blockIdx.z * blockDim.z + threadIdx.z),    \
                                 1};                                                               \
        if (at.x < window.end.x && at.y < window.end.y && at.z < window.end.z) {                   \
            struct word_sums sums = {0, 0};                                                        \
            name##_body(&arguments, at, &sums);                                                    \
            ending;                                                                                \
        }                                                                                          \
    }                                                                                              \
    KERNEL_BODY(name, type, sums)

#define CARD_GUARD (&arguments.guard)

#endif

#define KERNEL(name, type) CARD_KERNEL(name, type, no_sums, (void)0)
#define GUARDED_KERNEL(name, type)                                                                 \
    CARD_KERNEL(name, type, sums, if (sums.stored != sums.loaded) deposit(CARD_GUARD, &sums, at))
#define PADDED_KERNEL KERNEL
#define GUARDED_PADDED_KERNEL GUARDED_KERNEL
#define KERNEL_TABLE(...)

#else

/* The body is compiled twice, so that in whole vectors the tests of `at.count` fold away. */
#define CPU_LOOP(name, type, padded)                                                               \
    KERNEL_BODY(name, type, sums);                                                                 \
    INLINE void name##_loop(const type *args, const struct launch_window *window,                  \
                            struct word_sums *sums)                                                \
    {                                                                                              \
        const struct extent begin = window->begin, end = window->end;                              \
        for (int z = begin.z; z < end.z; z++)                                                      \
            for (int y = begin.y; y < end.y; y++) {                                                \
                int x = begin.x;                                                                   \
                for (; x <= end.x - ((padded) ? 1 : LANES); x += LANES)                            \
                    name##_body(args, (struct place){x, y, z, LANES}, sums);                       \
                if (!(padded) && LANES > 1 && x < end.x)                                           \
                    name##_body(args, (struct place){x, y, z, end.x - x}, sums);                   \
            }                                                                                      \
    }

/* The arguments are copied so that the compiler knows that no store changes them. */
#define CPU_KERNEL(name, type, padded)                                                             \
    CPU_LOOP(name, type, padded)                                                                   \
    static void name(const void *shared, const struct launch_window *window)                       \
    {                                                                                              \
        const type arguments = *(const type *)shared;                                              \
        name##_loop(&arguments, window, NULL);                                                     \
    }                                                                                              \
    KERNEL_BODY(name, type, no_sums)

/* Where the sums are much of the work, the loop is compiled again, and they fall away as unused. */
#define CPU_GUARDED_KERNEL(name, type, padded)                                                     \
    CPU_LOOP(name, type, padded)                                                                   \
    static void name(const void *shared, const struct launch_window *window)                       \
    {                                                                                              \
        const type arguments = *(const type *)shared;                                              \
        struct word_sums sums = {0};                                                               \
        if ((padded) && LANES > 1 && sizeof(real) == sizeof(word) && !arguments.guard.stored) {    \
            name##_loop(&arguments, window, &sums);                                                \
            return;                                                                                \
        }                                                                                          \
        name##_loop(&arguments, window, &sums);                                                    \
        deposit(&arguments.guard, &sums);                                                          \
    }                                                                                              \
    KERNEL_BODY(name, type, sums)

#define KERNEL(name, type) CPU_KERNEL(name, type, false)
#define PADDED_KERNEL(name, type) CPU_KERNEL(name, type, true)
#define GUARDED_KERNEL(name, type) CPU_GUARDED_KERNEL(name, type, false)
#define GUARDED_PADDED_KERNEL(name, type) CPU_GUARDED_KERNEL(name, type, true)

// clang-format off
#define KERNEL_ENTRY(name) {#name, name}
// clang-format on

/* Ends a kernel file. The build names the table after the module, tier and target. */
#define KERNEL_TABLE(...) const struct cpu_kernel DIALECT_TABLE[] = {__VA_ARGS__, {NULL, NULL}};

#endif
#endif
