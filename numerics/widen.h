/* For double-precision kernels that read the values of any tier. Include it after the dialect. */
#ifndef NUMERICS_WIDEN_H
#define NUMERICS_WIDEN_H

#include "numerics/storage.h"

/* A value is exactly high + low; `low` is 0 except in a pair. */
INLINE void load_parts(const void *array, int storage, int64_t index, struct place at, real *high,
                       real *low)
{
    *low = literal(0);
    if (storage == STORAGE_FLOAT_PAIR)
        word_load_pairs((const struct float_pair *)array + index, high, low, at);
    else if (storage == STORAGE_FLOAT)
        *high = word_load_floats((const float *)array + index, at);
    else
        *high = load(array, index, at);
}

INLINE real load_widened(const void *array, int storage, int64_t index, struct place at)
{
    real high, low;
    load_parts(array, storage, index, at, &high, &low);
    return storage == STORAGE_FLOAT_PAIR ? add(high, low) : high;
}

/* a - b, part by part: two pairs can differ in bits that no double holds. */
INLINE real load_difference(const void *a, int a_storage, const void *b, int b_storage,
                            int64_t index, struct place at)
{
    real a_high, a_low, b_high, b_low;
    load_parts(a, a_storage, index, at, &a_high, &a_low);
    load_parts(b, b_storage, index, at, &b_high, &b_low);
    return add(sub(a_high, b_high), sub(a_low, b_low));
}

#endif
