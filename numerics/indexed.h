/* Memory by lists of indices. Include it after the dialect.
 *
 * Each lane has the next of the `indices`, which must be there for lanes that are not live too. An
 * index is cut to the bits of `limit`, so that a damaged one stays within an array of limit + 1. */
#ifndef NUMERICS_INDEXED_H
#define NUMERICS_INDEXED_H

#include <string.h>

struct lane_indices {
    const int *indices;
    unsigned limit;
};

INLINE size_t index_of_lane(struct lane_indices list, int lane)
{
    return (unsigned)list.indices[lane] & list.limit;
}

/* array[stride * index + offset] */
INLINE real gather(const void *array, int stride, int64_t offset, struct lane_indices list)
{
    stored values[LANES];
    EACH (lane, LANES)
        values[lane] = ((const stored *)array + offset)[stride * index_of_lane(list, lane)];
    return load(values, 0, (struct place){0, 0, 0, LANES});
}

/* The same value in every lane. */
INLINE real load_one(const void *array, int64_t index)
{
    const stored value = ((const stored *)array)[index];
#ifdef DIALECT_TIER_DF64
    return pair_of(word_of(value.high), word_of(value.low));
#else
    return word_of(value);
#endif
}

INLINE void scatter(void *array, int stride, int64_t offset, struct lane_indices list, real value,
                    struct place at)
{
    stored values[LANES];
    store(values, 0, value, (struct place){0, 0, 0, LANES});
    EACH (lane, LANES)
        if (lane < at.count)
            ((stored *)array + offset)[stride * index_of_lane(list, lane)] = values[lane];
}

#ifdef DIALECT_VECTORS
enum { PIECE_WORDS = 128 / WORD_BITS };

/* Piece i of the result, of 128 bits, comes from the record of lane `first` + i PIECE_WORDS. */
INLINE word gather_pieces(const scalar_word *base, int stride, struct lane_indices list, int first)
{
#define PIECE(i)                                                                                   \
    _mm_loadu_ps((const float *)(base + stride * index_of_lane(list, first + (i)*PIECE_WORDS)))
#ifdef DIALECT_TARGET_AVX512
    return (word)_mm512_insertf32x8(_mm512_castps256_ps512(_mm256_set_m128(PIECE(1), PIECE(0))),
                                    _mm256_set_m128(PIECE(3), PIECE(2)), 1);
#else
    return (word)_mm256_set_m128(PIECE(1), PIECE(0));
#endif
#undef PIECE
}

/* PIECE_WORDS words of each record. That is several times as fast as a gather for each. */
INLINE void gather_words(const scalar_word *base, int stride, struct lane_indices list, word *words)
{
    const word a = gather_pieces(base, stride, list, 0), b = gather_pieces(base, stride, list, 1);
#if WORD_BITS == 32
    const word c = gather_pieces(base, stride, list, 2), d = gather_pieces(base, stride, list, 3);
    const word ab[2] = {VECTOR(unpacklo)(a, b), VECTOR(unpackhi)(a, b)};
    const word cd[2] = {VECTOR(unpacklo)(c, d), VECTOR(unpackhi)(c, d)};
    EACH (half, 2) {
        words[2 * half] = VECTOR(shuffle)(ab[half], cd[half], _MM_SHUFFLE(1, 0, 1, 0));
        words[2 * half + 1] = VECTOR(shuffle)(ab[half], cd[half], _MM_SHUFFLE(3, 2, 3, 2));
    }
#else
    words[0] = VECTOR(unpacklo)(a, b);
    words[1] = VECTOR(unpackhi)(a, b);
#endif
}
#endif

/* As `gather`, for three values in a row. The array must have a fourth after them. */
INLINE void gather_three(const void *array, int stride, struct lane_indices list, real values[3])
{
#ifdef DIALECT_VECTORS
    enum { WORDS = sizeof(real) / sizeof(word) };
    const scalar_word *base = (const scalar_word *)array;
    word words[4 * WORDS];
    EACH (piece, 4 * WORDS / PIECE_WORDS)
        gather_words(base + piece * PIECE_WORDS, WORDS * stride, list, words + piece * PIECE_WORDS);
    memcpy(values, words, 3 * sizeof(real));
#else
    EACH (index, 3)
        values[index] = gather(array, stride, index, list);
#endif
}

/* Bit i is that of lane i. */
INLINE unsigned mask_bits(mask set)
{
#if defined(DIALECT_VECTORS) && defined(DIALECT_TARGET_AVX2)
    return (unsigned)VECTOR(movemask)((word)set);
#else
    return set;
#endif
}

INLINE int lowest_lane(unsigned bits)
{
#ifdef DIALECT_VECTORS
    return __builtin_ctz(bits);
#else
    return (int)bits - 1;
#endif
}

/* Returns what the counter was. Items get their numbers in no order. */
INLINE int count_one(int *counter)
{
#if defined(DIALECT_TARGET_OPENCL)
    return atomic_inc(IN_GLOBAL_MEMORY(int, counter));
#elif defined(__CUDACC__)
    return atomicAdd(counter, 1);
#else
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

#endif
