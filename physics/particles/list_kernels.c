/* Lists each slot's neighbours, in the order in which the search meets them. It is in f32 whatever
 * the tier. A vector holds candidates, so an item's lanes take turns. */
#include "numerics/dialect.h"
#include "physics/particles/cell_search.h"
#include "physics/particles/points.h"

INLINE int *list_entry(const struct neighbour_lists *lists, int slot, int number)
{
    const int part = number & ((1 << lists->part_bits) - 1), depth = number >> lists->part_bits;
    return lists->entries + part * lists->part_stride + slot / WIDEST_VECTOR * lists->block_stride +
           depth * WIDEST_VECTOR + slot % WIDEST_VECTOR;
}

/* Of the slots from at.x on, a bit for each that is in range. */
INLINE unsigned near_slots(const struct cell_arguments *args, const real own[3], struct place at)
{
    real fractions[3], apart[3];
    EACH (axis, 3)
        fractions[axis] =
            wrap(sub(load(args->spots, axis * args->arrays.stride + at.x, at), own[axis]));
    map_vector(&args->box, 1, fractions, apart);
    return mask_bits(mask_and(live(at), less(squared_length(apart), word_of(args->range_squared))));
}

INLINE void list_for_slot(const struct cell_arguments *args, int slot)
{
    const int room = args->lists.depth << args->lists.part_bits;
    real own[3];
    EACH (axis, 3)
        own[axis] = word_of(args->spots[axis * args->arrays.stride + slot]);
    int found = 0;
    for (struct cell_search search = search_around(args, slot); next_range(args, &search);)
        for (int first = search.begin; first < search.end; first += LANES)
            for (unsigned near =
                     near_slots(args, own, (struct place){first, 0, 0, search.end - first});
                 near; near &= near - 1) {
                const int other = first + lowest_lane(near);
                if (found < room)
                    *list_entry(&args->lists, slot, found) = other;
                found += other != slot;
            }
    args->found[slot] = found;
    if (found > room)
        args->arrays.signals->list_depth = (found >> args->lists.part_bits) + 1;
}

/* Extent {count, 1, 1}. */
KERNEL(list_neighbours, struct cell_arguments)
{
    for (int slot = at.x; slot < at.x + at.count && !args->arrays.signals->runaway; slot++)
        list_for_slot(args, slot);
}

/* Extent {count in whole blocks, 1, 1}. */
KERNEL(pad_lists, struct cell_arguments)
{
    const int block = at.x / WIDEST_VECTOR, room = args->lists.depth << args->lists.part_bits;
    int length = 0;
    for (int slot = block * WIDEST_VECTOR; slot < (block + 1) * WIDEST_VECTOR; slot++)
        length = args->found[slot] > length ? args->found[slot] : length;
    for (int slot = at.x; slot < at.x + at.count; slot++)
        for (int number = args->found[slot]; number < length && number < room; number++)
            *list_entry(&args->lists, slot, number) = slot;
    if (at.x % WIDEST_VECTOR == 0)
        args->lists.lengths[block] = length;
}

KERNEL_TABLE(KERNEL_ENTRY(list_neighbours), KERNEL_ENTRY(pad_lists))
