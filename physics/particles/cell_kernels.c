/* Sorts the particles into cells, and does what else goes particle by particle. Within a cell the
 * particles keep their own order, so the lists depend on the anchors alone. */
#define DIALECT_SCALAR
#define DIALECT_NO_SPILLS
#include "numerics/dialect.h"
#include "orchestrator/boxes/mix.h"
#include "physics/particles/cell_search.h"
#include "physics/particles/points.h"

INLINE float anchor_of(const struct particle_arrays *arrays, int axis, struct place at)
{
    const real anchor = load(arrays->particles, (LINES_ANCHOR + axis) * arrays->stride + at.x, at);
    return (float)leading_word(wrap(anchor));
}

/* Extent {count, 1, 1}, as for the others that say nothing. */
KERNEL(find_homes, struct cell_arguments)
{
    int home = 0;
    EACH (outer, 3) {
        const int axis = 2 - outer, cells = args->cells[axis];
        home = home * cells + cell_along(anchor_of(&args->arrays, axis, at), cells);
    }
    args->homes[at.x] = home;
    args->arrivals[at.x] = count_one(&args->populations[home]);
}

/* Extent {rows, 1, 1}, as for the next. */
KERNEL(total_rows, struct cell_arguments)
{
    int total = 0;
    for (int x = 0; x < args->cells[0]; x++)
        total += args->populations[at.x * args->cells[0] + x];
    args->row_totals[at.x] = total;
}

KERNEL(start_cells, struct cell_arguments)
{
    int start = 0, cell = at.x * args->cells[0];
    for (int row = 0; row < at.x; row++)
        start += args->row_totals[row];
    for (int x = 0; x < args->cells[0]; x++, cell++) {
        args->starts[cell] = start;
        start += args->populations[cell];
    }
    if (at.x + 1 == args->cells[1] * args->cells[2])
        args->starts[cell] = start;
}

KERNEL(fill_cells, struct cell_arguments)
{
    const int home = args->homes[at.x];
    args->members[args->starts[home] + args->arrivals[at.x]] = at.x;
    if (args->populations[home] > MOST_IN_A_CELL)
        args->arrays.signals->runaway = 1 + at.x;
}

KERNEL(assign_slots, struct cell_arguments)
{
    if (args->arrays.signals->runaway)
        return;
    const int home = args->homes[at.x];
    int slot = args->starts[home];
    for (int member = slot; member < args->starts[home + 1]; member++)
        slot += args->members[member] < at.x;
    args->arrays.slots[at.x] = slot;
    EACH (axis, 3)
        args->spots[axis * args->arrays.stride + slot] = anchor_of(&args->arrays, axis, at);
}

INLINE struct wrapped_point point_in(const struct particle_arrays *arrays, int slot)
{
    return gather_point(arrays->points, (struct lane_indices){&slot, arrays->limit});
}

/* Extent {centres, 1, 1}. */
KERNEL(count_distances, struct cell_arguments)
{
    const int centre = args->first_centre + at.x * args->centre_stride;
    const struct wrapped_point own = point_in(&args->arrays, centre);
    for (struct cell_search search = search_around(args, centre); next_range(args, &search);)
        for (int slot = search.begin; slot < search.end; slot++) {
            const struct wrapped_point other = point_in(&args->arrays, slot);
            real apart[3];
            separation(&args->box, &other, &own, apart);
            const float squared = (float)leading_word(squared_length(apart));
            if (!(squared < args->range_squared) || slot == centre)
                continue;
            const int bin = (int)(sqrtf(squared) * args->bins_per_length);
            count_one(&args->bins[bin < DISTANCE_BINS ? bin : DISTANCE_BINS - 1]);
        }
}

GUARDED_KERNEL(stir, struct stir_arguments)
{
    const int64_t index = (LINES_VELOCITY + at.y) * args->arrays.stride + at.x;
    const uint64_t bits = mix_bits(args->key + 3 * (uint64_t)at.x + (uint64_t)at.y);
    const float noise = ((float)(int)(bits >> 40) * 0x1p-23F - 1) * args->size;
    const real velocity = load(args->arrays.particles, index, at);
    replace(args->arrays.particles, index, mad(velocity, real_of_word(noise), velocity), sums, at);
}

KERNEL_TABLE(KERNEL_ENTRY(find_homes), KERNEL_ENTRY(total_rows), KERNEL_ENTRY(start_cells),
             KERNEL_ENTRY(fill_cells), KERNEL_ENTRY(assign_slots), KERNEL_ENTRY(count_distances),
             KERNEL_ENTRY(stir))
