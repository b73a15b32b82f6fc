/* The tier df64: a real is a pair of single-precision words. See ieee.h for the contracts. */
#ifndef NUMERICS_TIERS_PAIR_H
#define NUMERICS_TIERS_PAIR_H

#define ORCH_DF64_WORD word
#define ORCH_DF64_INLINE INLINE
#define ORCH_DF64_FMA word_fma
#define ORCH_DF64_SQRT word_sqrt
#define ORCH_DF64_PRODUCT(a, b) ((a) * (b))
#define ORCH_DF64_ONE_IF_ZERO(a) word_choose(word_equal((a), word_of(0)), word_of(1), (a))
#include "numerics/df64/df64.h"

typedef orch_df64 real;
typedef struct float_pair stored;

INLINE real pair_of(word high, word low)
{
    const real pair = {high, low};
    return pair;
}

#ifdef DIALECT_LOOSE
/* Rounding errors gather in the low word, which may outgrow half a unit of the high one. */
INLINE real add(real a, real b)
{
    const real highs = orch_df64_two_sum(a.high, b.high);
    return pair_of(highs.high, highs.low + (a.low + b.low));
}

INLINE real mul(real a, real b)
{
    const real highs = orch_df64_two_product(a.high, b.high);
    return pair_of(highs.high, word_fma(a.low, b.high, word_fma(a.high, b.low, highs.low)));
}

INLINE real settle(real a)
{
    return orch_df64_two_sum(a.high, a.low);
}
#else
// clang-format off
INLINE real add(real a, real b)          { return orch_df64_add(a, b); }
INLINE real mul(real a, real b)          { return orch_df64_mul(a, b); }
INLINE real settle(real a)               { return a; }
// clang-format on
#endif

// clang-format off
INLINE real negate(real a)               { return orch_df64_negate(a); }
INLINE real sub(real a, real b)          { return add(a, negate(b)); }
INLINE real mad(real a, real b, real c)  { return add(mul(a, b), c); }
INLINE real divide(real a, real b)       { return orch_df64_divide(settle(a), settle(b)); }
INLINE real square_root(real a)          { return orch_df64_sqrt(settle(a)); }
// clang-format on

INLINE mask less(real a, real b)
{
    return mask_or(word_less(a.high, b.high),
                   mask_and(word_equal(a.high, b.high), word_less(a.low, b.low)));
}

INLINE mask equal(real a, real b)
{
    return mask_and(word_equal(a.high, b.high), word_equal(a.low, b.low));
}

INLINE real choose(mask set, real a, real b)
{
    return pair_of(word_choose(set, a.high, b.high), word_choose(set, a.low, b.low));
}

INLINE real magnitude(real a)
{
    return choose(word_less(a.high, word_of(0)), negate(a), a);
}

INLINE real literal(double value)
{
    const float high = (float)value;
    return pair_of(word_of(high), word_of((float)(value - (double)high)));
}

INLINE real uniform(struct constant value)
{
    return pair_of(word_of(value.high), word_of(value.low));
}

INLINE real load(const void *array, int64_t index, struct place at)
{
    real value;
    word_load_pairs((const stored *)array + index, &value.high, &value.low, at);
    return value;
}

INLINE void store_where(void *array, int64_t index, real value, mask where)
{
    word_store_pairs_where((stored *)array + index, value.high, value.low, where);
}

INLINE void store(void *array, int64_t index, real value, struct place at)
{
    if (at.count >= LANES)
        word_store_pairs((stored *)array + index, value.high, value.low);
    else
        store_where(array, index, value, live(at));
}

#endif
