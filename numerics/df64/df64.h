/* DF64: a number as the unevaluated sum of two floats, good to about 14 digits, for C and CUDA.
 *
 * The algorithms and their relative error bounds, with u = 2^-24, are those of Joldes, Muller and
 * Popescu (2017), as proved formally by Muller and Rideau (2022), and for the square root of
 * Lefevre, Louvet, Muller, Picot and Rideau (2022). They hold while nothing overflows or
 * underflows: the range is a float's, and below about 1e-30 the low word starts to lose digits. */
#ifndef ORCH_DF64_H
#define ORCH_DF64_H

#ifdef __FAST_MATH__
#error "fast-math deletes the rounding errors that DF64 is made of"
#endif

/* A word is a float, unless the includer supplies these macros for a vector of floats. */
#ifndef ORCH_DF64_WORD
#include <math.h>
#define ORCH_DF64_WORD float
#define ORCH_DF64_FMA fmaf
#define ORCH_DF64_SQRT sqrtf
#define ORCH_DF64_ONE_IF_ZERO(word) ((word) == 0.0F ? 1.0F : (word))
#ifdef __CUDACC__
#define ORCH_DF64_INLINE static __host__ __device__ __forceinline__
#else
#define ORCH_DF64_INLINE static inline
#endif
#define ORCH_DF64_PRODUCT orch_df64_rounded_product

/* A product that no compiler setting can fuse into the sum that follows it. */
ORCH_DF64_INLINE float orch_df64_rounded_product(float a, float b)
{
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b);
#else
    const volatile float product = a * b;
    return product;
#endif
}
#endif

typedef ORCH_DF64_WORD orch_df64_word;

/* Normalised: `high` is the sum rounded to a float. Every function takes and returns that form. */
typedef struct {
    orch_df64_word high, low;
} orch_df64;

/* a + b exactly. */
ORCH_DF64_INLINE orch_df64 orch_df64_two_sum(orch_df64_word a, orch_df64_word b)
{
    const orch_df64_word sum = a + b;
    const orch_df64_word a_share = sum - b;
    const orch_df64_word b_share = sum - a_share;
    const orch_df64 exact = {sum, (a - a_share) + (b - b_share)};
    return exact;
}

/* a + b exactly, if a is 0 or its exponent is at least b's. */
ORCH_DF64_INLINE orch_df64 orch_df64_fast_two_sum(orch_df64_word a, orch_df64_word b)
{
    const orch_df64_word sum = a + b;
    const orch_df64 exact = {sum, b - (sum - a)};
    return exact;
}

/* a * b exactly. */
ORCH_DF64_INLINE orch_df64 orch_df64_two_product(orch_df64_word a, orch_df64_word b)
{
    const orch_df64_word product = ORCH_DF64_PRODUCT(a, b);
    const orch_df64 exact = {product, ORCH_DF64_FMA(a, b, -product)};
    return exact;
}

ORCH_DF64_INLINE orch_df64 orch_df64_negate(orch_df64 a)
{
    const orch_df64 negated = {-a.high, -a.low};
    return negated;
}

/* Within 3u^2 + 13u^3, however much cancels. 20 operations. */
ORCH_DF64_INLINE orch_df64 orch_df64_add(orch_df64 a, orch_df64 b)
{
    const orch_df64 highs = orch_df64_two_sum(a.high, b.high);
    const orch_df64 lows = orch_df64_two_sum(a.low, b.low);
    const orch_df64 sum = orch_df64_fast_two_sum(highs.high, highs.low + lows.high);
    return orch_df64_fast_two_sum(sum.high, lows.low + sum.low);
}

ORCH_DF64_INLINE orch_df64 orch_df64_sub(orch_df64 a, orch_df64 b)
{
    return orch_df64_add(a, orch_df64_negate(b));
}

/* Within 4u^2. 9 operations. */
ORCH_DF64_INLINE orch_df64 orch_df64_mul(orch_df64 a, orch_df64 b)
{
    const orch_df64 highs = orch_df64_two_product(a.high, b.high);
    const orch_df64_word lows = ORCH_DF64_PRODUCT(a.low, b.low);
    const orch_df64_word cross = ORCH_DF64_FMA(a.low, b.high, ORCH_DF64_FMA(a.high, b.low, lows));
    return orch_df64_fast_two_sum(highs.high, highs.low + cross);
}

/* Within 1.5u^2 + 4u^3. 10 operations. */
ORCH_DF64_INLINE orch_df64 orch_df64_mul_float(orch_df64 a, orch_df64_word b)
{
    const orch_df64 highs = orch_df64_two_product(a.high, b);
    const orch_df64 sum = orch_df64_fast_two_sum(highs.high, ORCH_DF64_PRODUCT(a.low, b));
    return orch_df64_fast_two_sum(sum.high, sum.low + highs.low);
}

/* Within 15u^2 + 56u^3. 18 operations. */
ORCH_DF64_INLINE orch_df64 orch_df64_divide(orch_df64 a, orch_df64 b)
{
    const orch_df64_word quotient = a.high / b.high;
    const orch_df64 back = orch_df64_mul_float(b, quotient);
    const orch_df64_word remainder = (a.high - back.high) + (a.low - back.low);
    return orch_df64_fast_two_sum(quotient, remainder / b.high);
}

/* Within 25u^2 / 8. The root of 0 is 0. */
ORCH_DF64_INLINE orch_df64 orch_df64_sqrt(orch_df64 a)
{
    const orch_df64_word root = ORCH_DF64_SQRT(a.high);
    const orch_df64_word remainder = a.low + ORCH_DF64_FMA(-root, root, a.high);
    const orch_df64_word slope = root + root;
    return orch_df64_fast_two_sum(root, remainder / ORCH_DF64_ONE_IF_ZERO(slope));
}

#endif
