/* Words as 512-bit vectors, for CPUs with AVX-512 F, DQ, BW and VL. A mask has a bit for each
 * lane. */
#ifndef NUMERICS_TARGETS_AVX512_H
#define NUMERICS_TARGETS_AVX512_H

#include <immintrin.h>

enum { LANES = 512 / WORD_BITS, ALL_LANES = (1 << LANES) - 1 };

#if WORD_BITS == 32
typedef __m512 word;
typedef __mmask16 mask;
#define VECTOR(operation) _mm512_##operation##_ps
#define COMPARE _mm512_cmp_ps_mask
#else
typedef __m512d word;
typedef __mmask8 mask;
#define VECTOR(operation) _mm512_##operation##_pd
#define COMPARE _mm512_cmp_pd_mask
#endif

struct float_pair {
    float high, low;
};

// clang-format off
INLINE word word_of(scalar_word value)             { return VECTOR(set1)(value); }
INLINE word word_fma(word a, word b, word c)       { return VECTOR(fmadd)(a, b, c); }
INLINE word word_sqrt(word a)                      { return VECTOR(sqrt)(a); }
INLINE word word_magnitude(word a)                 { return VECTOR(andnot)(word_of(-0.0F), a); }
INLINE mask word_less(word a, word b)              { return COMPARE(a, b, _CMP_LT_OQ); }
INLINE mask word_equal(word a, word b)             { return COMPARE(a, b, _CMP_EQ_OQ); }
INLINE word word_choose(mask set, word a, word b)  { return VECTOR(mask_blend)(set, b, a); }

INLINE mask mask_and(mask a, mask b)  { return a & b; }
INLINE mask mask_or(mask a, mask b)   { return a | b; }
INLINE mask mask_not(mask a)          { return (mask)~a; }
INLINE bool mask_any(mask a)          { return a != 0; }
INLINE bool mask_all(mask a)          { return a == ALL_LANES; }
// clang-format on

INLINE mask live(struct place at)
{
    return (mask)(at.count >= LANES ? ALL_LANES : at.count > 0 ? (1 << at.count) - 1 : 0);
}

INLINE mask flags_equal(const uint8_t *flags, int64_t index, uint8_t value, struct place at)
{
    const __m128i bytes = _mm_maskz_loadu_epi8(live(at), flags + index);
    return (mask)_mm_mask_cmpeq_epi8_mask(live(at), bytes, _mm_set1_epi8((char)value));
}

INLINE word word_load(const scalar_word *from, struct place at)
{
    return at.count >= LANES ? VECTOR(loadu)(from) : VECTOR(maskz_loadu)(live(at), from);
}

INLINE void word_store(scalar_word *to, word value)
{
    VECTOR(storeu)(to, value);
}

INLINE void word_store_where(scalar_word *to, word value, mask where)
{
    VECTOR(mask_storeu)(to, where, value);
}

#if WORD_BITS == 32
INLINE void word_load_pairs(const struct float_pair *from, word *high, word *low, struct place at)
{
    const __m512i evens =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const struct place first_half = {.count = 2 * at.count};
    const struct place second_half = {.count = 2 * at.count - LANES};
    const word first = word_load(&from->high, first_half);
    const word second = word_load(&from[LANES / 2].high, second_half);
    *high = _mm512_permutex2var_ps(first, evens, second);
    *low = _mm512_permutex2var_ps(first, _mm512_add_epi32(evens, _mm512_set1_epi32(1)), second);
}

/* A pair is as wide as a double, so half the lanes' mask serves for each half of the pairs. */
INLINE void word_store_pairs_where(struct float_pair *to, word high, word low, mask where)
{
    const __m512i turns = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const word first = _mm512_permutex2var_ps(high, turns, low);
    const word second =
        _mm512_permutex2var_ps(high, _mm512_add_epi32(turns, _mm512_set1_epi32(LANES / 2)), low);
    _mm512_mask_storeu_pd(to, (__mmask8)where, _mm512_castps_pd(first));
    _mm512_mask_storeu_pd(to + LANES / 2, (__mmask8)(where >> LANES / 2), _mm512_castps_pd(second));
}

INLINE void word_store_pairs(struct float_pair *to, word high, word low)
{
    word_store_pairs_where(to, high, low, ALL_LANES);
}

INLINE word word_load_halves(const half_bits *from, struct place at)
{
    return _mm512_cvtph_ps(_mm256_maskz_loadu_epi16(live(at), from));
}

INLINE word word_load_half_bits(const half_bits *from, struct place at)
{
    return (word)_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(live(at), from));
}

INLINE void word_store_halves_where(half_bits *to, word value, mask where)
{
    _mm256_mask_storeu_epi16(to, where, _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

INLINE void word_store_halves(half_bits *to, word value)
{
    word_store_halves_where(to, value, ALL_LANES);
}
#else
INLINE word word_load_floats(const float *from, struct place at)
{
    return _mm512_cvtps_pd(_mm256_maskz_loadu_ps(live(at), from));
}

INLINE void word_load_pairs(const struct float_pair *from, word *high, word *low, struct place at)
{
    const __m512i apart = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
    const __m512 pairs = _mm512_castpd_ps(word_load((const double *)from, at));
    const __m512 parted = _mm512_permutexvar_ps(apart, pairs);
    *high = _mm512_cvtps_pd(_mm512_castps512_ps256(parted));
    *low = _mm512_cvtps_pd(_mm512_extractf32x8_ps(parted, 1));
}
#endif

#endif
