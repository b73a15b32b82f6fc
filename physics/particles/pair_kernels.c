/* Each slot sums over all its neighbours, in the order of its list. That is twice the arithmetic of
 * Newton's third law, but no two items write to one place, and so the bits are fixed. */
#define DIALECT_LOOSE
#define DIALECT_NO_SPILLS
#include "numerics/dialect.h"
#include "physics/particles/points.h"

/* A pair is one long chain of operations. A CPU overlaps several if it takes them stage by stage.
 */
enum { BATCH = LANES > 1 ? 48 : 1 };

struct pair_terms {
    real apart[3], squared;
    real energy, weight; /* the force is weight * apart */
};

/* u = exp(-kappa r) / r. The host keeps the cutoff within the range of the exponential. */
INLINE void yukawa(struct pair_terms *pairs, int count, real kappa)
{
    real distances[BATCH];
    for (int k = 0; k < count; k++)
        distances[k] = square_root(pairs[k].squared);
    for (int k = 0; k < count; k++) {
        pairs[k].weight = divide(literal(1), distances[k]);
        pairs[k].energy = exponential_in_range(mul(negate(kappa), distances[k]));
    }
    for (int k = 0; k < count; k++) {
        const real inverse = pairs[k].weight;
        pairs[k].energy = mul(pairs[k].energy, inverse);
        pairs[k].weight = mul(mul(pairs[k].energy, inverse), add(inverse, kappa));
    }
}

/* u = 4 (r^-12 - r^-6) */
INLINE void lennard_jones(struct pair_terms *pairs, int count)
{
    for (int k = 0; k < count; k++) {
        const real second = divide(literal(1), pairs[k].squared);
        const real sixth = mul(mul(second, second), second);
        pairs[k].energy = mul(sixth, mad(literal(4), sixth, literal(-4)));
        pairs[k].weight = mul(mul(sixth, second), mad(literal(48), sixth, literal(-24)));
    }
}

/* The force, or with `measuring` the PAIR_TERMS. */
INLINE void add_pair(const struct pair_terms *pair, real cutoff_squared, bool measuring,
                     real totals[3])
{
    const mask near = mask_and(less(pair->squared, cutoff_squared),
                               word_less(word_of(0), leading_word(pair->squared)));
    const real weight = choose(near, pair->weight, literal(0));
    if (!measuring) {
        EACH (axis, 3)
            totals[axis] = mad(weight, pair->apart[axis], totals[axis]);
        return;
    }
    totals[TERM_ENERGY] = add(totals[TERM_ENERGY], choose(near, pair->energy, literal(0)));
    totals[TERM_VIRIAL] = mad(weight, pair->squared, totals[TERM_VIRIAL]);
    totals[TERM_NEIGHBOURS] = add(totals[TERM_NEIGHBOURS], choose(near, literal(1), literal(0)));
}

INLINE void sum_pairs(const struct pair_arguments *args, struct place at, bool measuring,
                      real totals[3])
{
    const struct particle_arrays *arrays = &args->arrays;
    const struct neighbour_lists *lists = &args->lists;
    const int block = at.x / WIDEST_VECTOR;
    const int *list = lists->entries + at.y * lists->part_stride + block * lists->block_stride +
                      at.x % WIDEST_VECTOR;
    const int64_t dealt =
        ((int64_t)lists->lengths[block] + arrays->parts - 1 - at.y) >> lists->part_bits;
    const int length = (int)(dealt < lists->depth ? dealt : lists->depth);

    int own_slots[LANES];
    EACH (lane, LANES)
        own_slots[lane] = at.x + lane;
    const struct wrapped_point own =
        gather_point(arrays->points, (struct lane_indices){own_slots, arrays->limit});
    EACH (term, 3)
        totals[term] = literal(0);

    for (int first = 0; first < length; first += BATCH) {
        const int count = BATCH == 1 || length - first > BATCH ? BATCH : length - first;
        struct pair_terms pairs[BATCH];
        for (int k = 0; k < count; k++, list += WIDEST_VECTOR) {
            const struct wrapped_point other =
                gather_point(arrays->points, (struct lane_indices){list, arrays->limit});
            separation(&args->box, &other, &own, pairs[k].apart);
            pairs[k].squared = settle(squared_length(pairs[k].apart));
        }
        if (args->yukawa)
            yukawa(pairs, count, uniform(args->kappa));
        else
            lennard_jones(pairs, count);
        for (int k = 0; k < count; k++)
            add_pair(&pairs[k], uniform(args->cutoff_squared), measuring, totals);
    }
}

/* The last vector's lanes past the end give 0, in the lines' padding. */
INLINE real unless_past_the_end(const struct pair_arguments *args, real value, struct place at)
{
    at.count = args->arrays.count - at.x;
    return choose(live(at), settle(value), literal(0));
}

GUARDED_PADDED_KERNEL(pair_forces, struct pair_arguments)
{
    if (is_halted(args->arrays.signals, args->turn))
        return;
    real force[3];
    sum_pairs(args, at, false, force);
    EACH (axis, 3)
        replace(args->arrays.shares, (3 * at.y + axis) * args->arrays.stride + at.x,
                unless_past_the_end(args, force[axis], at), sums, at);
}

PADDED_KERNEL(measure_pairs, struct pair_arguments)
{
    real terms[PAIR_TERMS];
    sum_pairs(args, at, true, terms);
    EACH (term, PAIR_TERMS)
        store(args->terms, (MOTION_TERMS + PAIR_TERMS * at.y + term) * args->arrays.stride + at.x,
              unless_past_the_end(args, terms[term], at), at);
}

KERNEL_TABLE(KERNEL_ENTRY(pair_forces), KERNEL_ENTRY(measure_pairs))
