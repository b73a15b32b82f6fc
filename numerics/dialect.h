/* The kernel dialect: a kernel is written once, and compiled for every tier and target.
 *
 * The build defines one DIALECT_TIER_* and picks the target by compiler and flags. A `real` is
 * LANES values: a SIMD vector on a CPU, one value on a GPU. A file that defines DIALECT_SCALAR
 * before it includes this one gets one value everywhere, and may index and branch by item.
 *
 *     KERNEL(scale, struct scale_arguments)
 *     {
 *         store(args->out, at.x, mul(uniform(args->factor), load(args->in, at.x, at)), at);
 *     }
 *
 *     KERNEL_TABLE(KERNEL_ENTRY(scale))
 *
 * Arithmetic   add, sub, mul, mad (a * b + c), divide, square_root, negate, magnitude
 * Numbers      literal(1.0 / 3), uniform(struct constant)
 * Memory       load, store, store_where; arrays are `void *` and hold `stored` values
 *              load_packed, store_packed, store_packed_where, for arrays of `packed` values
 * Masks        less, equal, flags_equal, live, mask_and, mask_or, mask_not, mask_any, mask_all
 * Selection    choose(mask, if_set, if_clear); POSIX has taken the name `select`
 *
 * functions.h adds `exponential` and `nearest_whole`, and indexed.h gathers and scatters.
 *
 * Each of these is correctly rounded or exact on every target, and nothing is fused except in
 * `mad`. That is why a tier gives the same bits everywhere.
 *
 * A file that defines DIALECT_LOOSE gets a df64 of half the cost, whose errors are small against
 * the operands but not against a result that cancels. It must `settle` a value before it stores or
 * compares it. In other tiers, and other files, `settle` changes nothing. */
#ifndef NUMERICS_DIALECT_H
#define NUMERICS_DIALECT_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "numerics/half.h"
#include "numerics/launch.h"

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#ifdef DIALECT_TARGET_OPENCL
#define TABLE static __constant
#else
#define TABLE static __device__ const
#endif
#else
#define INLINE static inline __attribute__((always_inline, unused))
#define TABLE static const __attribute__((unused))
#define UNROLL _Pragma("GCC unroll 32")
#endif

/* A loop with a constant count, unrolled so that arrays stay in registers and tables fold away. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the index
#define EACH(index, count) UNROLL for (int index = 0; (index) < (count); (index)++)

/* Where a kernel's body is: lane i has item (x + i, y, z). Only the first `count` lanes are
 * live. */
struct place {
    int x, y, z, count;
};

#if defined(DIALECT_TIER_F16S) || defined(DIALECT_TIER_F32) || defined(DIALECT_TIER_DF64)
#define WORD_BITS 32
typedef float scalar_word;
#else
#define WORD_BITS 64
typedef double scalar_word;
#endif

#if defined(DIALECT_TARGET_AVX512) && !defined(DIALECT_SCALAR)
#define DIALECT_VECTORS
#include "numerics/targets/avx512.h"
#elif defined(DIALECT_TARGET_AVX2) && !defined(DIALECT_SCALAR)
#define DIALECT_VECTORS
#include "numerics/targets/avx2.h"
#else
#include "numerics/targets/scalar.h"
#endif

#ifdef DIALECT_TIER_DF64
#include "numerics/tiers/pair.h"
#else
#include "numerics/tiers/ieee.h"
#endif
#include "numerics/tiers/packed.h"

/* A hint to a CPU that a packed value will be used soon. The index may lie past the array's end. */
INLINE void prefetch(const void *array, int64_t index)
{
#ifdef __CUDACC__
    (void)array, (void)index;
#else
    __builtin_prefetch((const packed *)array + index);
#endif
}

#include "numerics/guard.h"
#include "numerics/kernel.h"

#endif
