/* A particle's wrapped position, for kernels. Include it after the dialect.
 *
 * In f32 it is an integer of 32 bits, in a float's place: 2^32 stands for the whole edge.
 * Differences then wrap by themselves, and a distance is 256 times as precise as floats would make
 * it. */
#ifndef PHYSICS_PARTICLES_POINTS_H
#define PHYSICS_PARTICLES_POINTS_H

#include "numerics/functions.h"
#include "numerics/indexed.h"
#include "physics/particles/arguments.h"

#ifdef DIALECT_TIER_F32
enum { IN_FIXED_POINT = true };
#else
enum { IN_FIXED_POINT = false };
#endif

struct wrapped_point {
    real along[3];
};

INLINE real wrap(real fraction)
{
    return sub(fraction, nearest_whole(fraction));
}

INLINE real squared_length(const real vector[3])
{
    return mad(vector[2], vector[2], mad(vector[1], vector[1], mul(vector[0], vector[0])));
}

/* Of a vector in some `unit`, which is a power of two. */
INLINE void map_vector(const struct linear_map *map, float unit, const real vector[3],
                       real result[3])
{
#define ENTRY(row, column) scaled_exactly(uniform(map->entries[row][column]), word_of(unit))
    EACH (row, 3)
        result[row] = mul(ENTRY(row, row), vector[row]);
    if (!map->skewed)
        return;
    EACH (row, 3)
        EACH (column, 3)
            if (column != row)
                result[row] = mad(ENTRY(row, column), vector[column], result[row]);
#undef ENTRY
}

/* `rest` is small beside `fraction`. */
INLINE real wrapped_coordinate(real fraction, real rest)
{
#ifdef DIALECT_TIER_F32
    const real scaled = mul(wrap(fraction), literal(0x1p16)), coarse = nearest_whole(scaled);
    const real fine = mad(rest, literal(0x1p16), sub(scaled, coarse)), carry = nearest_whole(fine);
    const integers high = integers_of(add(coarse, carry));
    return word_of_bits((high << 16) +
                        integers_of(nearest_whole(mul(sub(fine, carry), literal(0x1p16)))));
#else
    return add(wrap(fraction), rest);
#endif
}

/* From the nearest image of `from`, in lengths. */
INLINE void separation(const struct linear_map *box, const struct wrapped_point *from,
                       const struct wrapped_point *to, real vector[3])
{
    real fractions[3];
    EACH (axis, 3) {
#ifdef DIALECT_TIER_F32
        fractions[axis] =
            word_of_integers(bits_of_word(to->along[axis]) - bits_of_word(from->along[axis]));
#else
        fractions[axis] = wrap(sub(to->along[axis], from->along[axis]));
#endif
    }
    map_vector(box, IN_FIXED_POINT ? 0x1p-32F : 1, fractions, vector);
}

INLINE struct wrapped_point gather_point(const void *points, struct lane_indices slots)
{
    struct wrapped_point point;
    gather_three(points, POINT_VALUES, slots, point.along);
    return point;
}

INLINE bool is_halted(const struct signals *signals, int turn)
{
    return signals->halt != 0 && signals->halt < turn;
}

#endif
