/* Words as 256-bit vectors, for CPUs with AVX2, FMA and F16C. A mask's set lanes are all ones. */
#ifndef NUMERICS_TARGETS_AVX2_H
#define NUMERICS_TARGETS_AVX2_H

#include <immintrin.h>
#include <string.h>

enum { LANES = 256 / WORD_BITS };

#if WORD_BITS == 32
typedef __m256 word;
#define VECTOR(operation) _mm256_##operation##_ps
#define INTEGERS(operation) _mm256_##operation##_epi32
#define WIDEN_BYTES _mm256_cvtepu8_epi32
#define EVERY_LANE _mm256_set1_epi32
#define LANE_NUMBERS _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
#else
typedef __m256d word;
#define VECTOR(operation) _mm256_##operation##_pd
#define INTEGERS(operation) _mm256_##operation##_epi64
#define WIDEN_BYTES _mm256_cvtepu8_epi64
#define EVERY_LANE _mm256_set1_epi64x
#define LANE_NUMBERS _mm256_setr_epi64x(0, 1, 2, 3)
#endif

typedef __m256i mask;

struct float_pair {
    float high, low;
};

// clang-format off
INLINE word word_of(scalar_word value)             { return VECTOR(set1)(value); }
INLINE word word_fma(word a, word b, word c)       { return VECTOR(fmadd)(a, b, c); }
INLINE word word_sqrt(word a)                      { return VECTOR(sqrt)(a); }
INLINE word word_magnitude(word a)                 { return VECTOR(andnot)(word_of(-0.0F), a); }
INLINE mask word_less(word a, word b)              { return (mask)VECTOR(cmp)(a, b, _CMP_LT_OQ); }
INLINE mask word_equal(word a, word b)             { return (mask)VECTOR(cmp)(a, b, _CMP_EQ_OQ); }
INLINE word word_choose(mask set, word a, word b)  { return VECTOR(blendv)(b, a, (word)set); }

INLINE mask mask_and(mask a, mask b)  { return a & b; }
INLINE mask mask_or(mask a, mask b)   { return a | b; }
INLINE mask mask_not(mask a)          { return ~a; }
INLINE bool mask_any(mask a)          { return VECTOR(movemask)((word)a) != 0; }
INLINE bool mask_all(mask a)          { return VECTOR(movemask)((word)a) == (1 << LANES) - 1; }
INLINE mask live(struct place at)     { return INTEGERS(cmpgt)(EVERY_LANE(at.count), LANE_NUMBERS); }
// clang-format on

INLINE mask flags_equal(const uint8_t *flags, int64_t index, uint8_t value, struct place at)
{
    long long bytes = 0;
    if (at.count >= LANES)
        memcpy(&bytes, flags + index, LANES);
    else
        for (int lane = 0; lane < at.count; lane++)
            bytes |= (long long)flags[index + lane] << (8 * lane);
    const mask same = INTEGERS(cmpeq)(WIDEN_BYTES(_mm_cvtsi64_si128(bytes)), EVERY_LANE(value));
    return mask_and(same, live(at));
}

INLINE word word_load(const scalar_word *from, struct place at)
{
    return at.count >= LANES ? VECTOR(loadu)(from) : VECTOR(maskload)(from, live(at));
}

INLINE void word_store(scalar_word *to, word value)
{
    VECTOR(storeu)(to, value);
}

INLINE void word_store_where(scalar_word *to, word value, mask where)
{
    VECTOR(maskstore)(to, where, value);
}

#if WORD_BITS == 32
/* Swaps the middle quarters: shuffles and unpacks work within each 128-bit half. */
INLINE word across_halves(word a)
{
    return (word)_mm256_permute4x64_pd((__m256d)a, _MM_SHUFFLE(3, 1, 2, 0));
}

INLINE void word_load_pairs(const struct float_pair *from, word *high, word *low, struct place at)
{
    const struct place first_half = {.count = 2 * at.count};
    const struct place second_half = {.count = 2 * at.count - LANES};
    const word first = word_load(&from->high, first_half);
    const word second = word_load(&from[LANES / 2].high, second_half);
    *high = across_halves(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)));
    *low = across_halves(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
}

INLINE void word_store_pairs(struct float_pair *to, word high, word low)
{
    const word highs = across_halves(high), lows = across_halves(low);
    word_store(&to->high, _mm256_unpacklo_ps(highs, lows));
    word_store(&to[LANES / 2].high, _mm256_unpackhi_ps(highs, lows));
}

INLINE void word_store_pairs_where(struct float_pair *to, word high, word low, mask where)
{
    const word highs = across_halves(high), lows = across_halves(low);
    const word set = across_halves((word)where);
    word_store_where(&to->high, _mm256_unpacklo_ps(highs, lows),
                     (mask)_mm256_unpacklo_ps(set, set));
    word_store_where(&to[LANES / 2].high, _mm256_unpackhi_ps(highs, lows),
                     (mask)_mm256_unpackhi_ps(set, set));
}

/* AVX2 masks nothing narrower than a float, so a part of a vector goes lane by lane. */
INLINE __m128i load_eight_halves(const half_bits *from, struct place at)
{
    half_bits part[LANES] = {0};
    for (int lane = 0; at.count < LANES && lane < at.count; lane++)
        part[lane] = from[lane];
    return _mm_loadu_si128((const __m128i *)(at.count < LANES ? part : from));
}

INLINE word word_load_halves(const half_bits *from, struct place at)
{
    return _mm256_cvtph_ps(load_eight_halves(from, at));
}

INLINE word word_load_half_bits(const half_bits *from, struct place at)
{
    return (word)_mm256_cvtepu16_epi32(load_eight_halves(from, at));
}

INLINE void word_store_halves(half_bits *to, word value)
{
    _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

INLINE void word_store_halves_where(half_bits *to, word value, mask where)
{
    half_bits all[LANES];
    word_store_halves(all, value);
    for (int set = _mm256_movemask_ps((word)where); set; set &= set - 1)
        to[__builtin_ctz(set)] = all[__builtin_ctz(set)];
}
#else
INLINE word word_load_floats(const float *from, struct place at)
{
    const __m128i present = _mm_cmpgt_epi32(_mm_set1_epi32(at.count), _mm_setr_epi32(0, 1, 2, 3));
    return _mm256_cvtps_pd(at.count >= LANES ? _mm_loadu_ps(from) : _mm_maskload_ps(from, present));
}

INLINE void word_load_pairs(const struct float_pair *from, word *high, word *low, struct place at)
{
    const __m256 pairs = (__m256)word_load((const double *)from, at);
    const __m256 parted =
        _mm256_permutevar8x32_ps(pairs, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    *high = _mm256_cvtps_pd(_mm256_castps256_ps128(parted));
    *low = _mm256_cvtps_pd(_mm256_extractf128_ps(parted, 1));
}
#endif

#endif
