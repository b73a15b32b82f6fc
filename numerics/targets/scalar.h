/* Words of one lane: CUDA, OpenCL, the CPU fallback, and kernels that work through lists. */
#ifndef NUMERICS_TARGETS_SCALAR_H
#define NUMERICS_TARGETS_SCALAR_H

#include <math.h>

enum { LANES = 1 };
typedef scalar_word word;
typedef bool mask;

#if WORD_BITS == 32
#define WORD_FUNCTION(name) name##f
#else
#define WORD_FUNCTION(name) name
#endif

/* Aligned, so that a GPU moves a pair in one access. */
struct __attribute__((aligned(8))) float_pair {
    float high, low;
};

// clang-format off
INLINE word word_of(scalar_word value)             { return value; }
INLINE word word_fma(word a, word b, word c)       { return WORD_FUNCTION(fma)(a, b, c); }
INLINE word word_sqrt(word a)                      { return WORD_FUNCTION(sqrt)(a); }
INLINE word word_magnitude(word a)                 { return WORD_FUNCTION(fabs)(a); }
INLINE mask word_less(word a, word b)              { return a < b; }
INLINE mask word_equal(word a, word b)             { return a == b; }
INLINE word word_choose(mask set, word a, word b)  { return set ? a : b; }

INLINE mask mask_and(mask a, mask b)  { return a && b; }
INLINE mask mask_or(mask a, mask b)   { return a || b; }
INLINE mask mask_not(mask a)          { return !a; }
INLINE bool mask_any(mask a)          { return a; }
INLINE bool mask_all(mask a)          { return a; }
INLINE mask live(struct place at)     { return at.count > 0; }
// clang-format on

INLINE mask flags_equal(const uint8_t *flags, int64_t index, uint8_t value, struct place at)
{
    return live(at) && flags[index] == value;
}

INLINE word word_load(const scalar_word *from, struct place at)
{
    return live(at) ? *from : 0;
}

INLINE void word_store(scalar_word *to, word value)
{
    *to = value;
}

INLINE void word_store_where(scalar_word *to, word value, mask where)
{
    if (where)
        *to = value;
}

INLINE void word_load_pairs(const struct float_pair *from, word *high, word *low, struct place at)
{
    struct float_pair pair = {0, 0};
    if (live(at))
        pair = *from;
    *high = pair.high;
    *low = pair.low;
}

#if WORD_BITS == 32
INLINE void word_store_pairs(struct float_pair *to, word high, word low)
{
    const struct float_pair pair = {high, low};
    *to = pair;
}

INLINE void word_store_pairs_where(struct float_pair *to, word high, word low, mask where)
{
    if (where)
        word_store_pairs(to, high, low);
}

INLINE word word_load_halves(const half_bits *from, struct place at)
{
    return live(at) ? float_of_half(*from) : 0;
}

/* The halves' bits as they are, in the low end of each word. */
INLINE word word_load_half_bits(const half_bits *from, struct place at)
{
    uint32_t bits = 0;
#ifdef __NVCC__ /* written in C, this would load a half that is in a register already */
    if (live(at))
        asm("cvt.u32.u16 %0, %1;" : "=r"(bits) : "h"(*from));
#else
    bits = live(at) ? *from : 0;
#endif
    word value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE void word_store_halves(half_bits *to, word value)
{
    *to = half_of_float(value);
}

INLINE void word_store_halves_where(half_bits *to, word value, mask where)
{
    if (where)
        word_store_halves(to, value);
}
#else
INLINE word word_load_floats(const float *from, struct place at)
{
    return live(at) ? (word)*from : 0;
}
#endif

#endif
