/* The tiers f16s, f32, f64 and f64-precise: a real is one IEEE word. */
#ifndef NUMERICS_TIERS_IEEE_H
#define NUMERICS_TIERS_IEEE_H

typedef word real;
typedef scalar_word stored;

// clang-format off
INLINE real add(real a, real b)               { return a + b; }
INLINE real sub(real a, real b)               { return a - b; }
INLINE real mul(real a, real b)               { return a * b; }
INLINE real divide(real a, real b)            { return a / b; }
INLINE real square_root(real a)               { return word_sqrt(a); }
INLINE real settle(real a)                    { return a; }
INLINE real negate(real a)                    { return -a; }
INLINE real magnitude(real a)                 { return word_magnitude(a); }
INLINE mask less(real a, real b)              { return word_less(a, b); }
INLINE mask equal(real a, real b)             { return word_equal(a, b); }
INLINE real choose(mask set, real a, real b)  { return word_choose(set, a, b); }
// clang-format on

INLINE real mad(real a, real b, real c)
{
#ifdef DIALECT_TIER_F64_PRECISE
    return a * b + c;
#else
    return word_fma(a, b, c);
#endif
}

/* For numbers that the compiler knows; any other would cost an FP64 conversion. */
INLINE real literal(double value)
{
    return word_of((scalar_word)value);
}

INLINE real uniform(struct constant value)
{
#if WORD_BITS == 32
    return word_of(value.high);
#else
    return word_of(value.wide);
#endif
}

/* Lanes that are not live read nothing and get 0. */
INLINE real load(const void *array, int64_t index, struct place at)
{
    return word_load((const stored *)array + index, at);
}

INLINE void store_where(void *array, int64_t index, real value, mask where)
{
    word_store_where((stored *)array + index, value, where);
}

INLINE void store(void *array, int64_t index, real value, struct place at)
{
    if (at.count >= LANES)
        word_store((stored *)array + index, value);
    else
        store_where(array, index, value, live(at));
}

#endif
