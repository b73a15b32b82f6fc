/* Arrays of `packed` values hold the state that a step streams through memory. In the tier f16s
 * they are scaled halves; in any other, the same as `stored` ones. */
#ifndef NUMERICS_TIERS_PACKED_H
#define NUMERICS_TIERS_PACKED_H

#ifdef DIALECT_TIER_F16S

typedef half_bits packed;

INLINE real load_packed(const void *array, int64_t index, struct place at)
{
    return mul(word_load_halves((const packed *)array + index, at), word_of(1 / HALF_SCALE));
}

INLINE void store_packed_where(void *array, int64_t index, real value, mask where)
{
    word_store_halves_where((packed *)array + index, mul(value, word_of(HALF_SCALE)), where);
}

INLINE void store_packed(void *array, int64_t index, real value, struct place at)
{
    if (at.count >= LANES)
        word_store_halves((packed *)array + index, mul(value, word_of(HALF_SCALE)));
    else
        store_packed_where(array, index, value, live(at));
}

#else

typedef stored packed;
#define load_packed load
#define store_packed store
#define store_packed_where store_where

#endif
#endif
