/* What sparse storage needs besides its step and its links, for any lattice. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "orchestrator/boxes/mix.h"
#include "physics/flow/lbm/sparse_arguments.h"
#include "physics/flow/sample/search_kernels.h"
#include "physics/flow/solver/jitter_arguments.h"

INLINE int64_t cell_at(const struct sparse_block *block, struct place at)
{
    return block->first + at.x + at.y * block->row + at.z * block->plane;
}

INLINE void move(const struct staging_arguments *args, int direction, int64_t place, int64_t index)
{
    packed *lattice = (packed *)args->block.values;
    packed *staged = (packed *)args->staged.populations[direction] + index;
    const packed nothing = {0};
    if (!args->returning)
        *staged = place == NO_SLOT ? nothing : lattice[place];
    else if (place != NO_SLOT)
        lattice[place] = *staged;
}

/* There are more streams than a CPU follows by itself. */
INLINE void ask_ahead(const struct sparse_block *block, int64_t slot)
{
    enum { LINE = 64 / sizeof(packed), AHEAD = 64 };
    const struct sparse_lattice *lattice = &block->lattice;
    if (slot % LINE != 0 || slot + 2 * AHEAD >= lattice->fluid_cells)
        return;
    for (int direction = 0; direction < block->directions; direction++) {
        prefetch(block->values, sparse_arriving(lattice, lattice->parity, slot + AHEAD, direction));
        if (lattice->parity && direction > 0)
            prefetch(lattice->list + (direction - 1) * lattice->fluid_cells + slot + 2 * AHEAD, 0);
    }
}

KERNEL(stage, struct staging_arguments)
{
    const struct sparse_lattice *lattice = &args->block.lattice;
    const int64_t cell = cell_at(&args->block, at), slot = sparse_slot(lattice->map, cell);
    const int64_t index = at.x + at.y * args->staged.row + at.z * args->staged.plane;
    const bool fluid = sparse_is_fluid(lattice, slot);
    if (args->staged.flags)
        ((uint8_t *)args->staged.flags)[index] = fluid ? FLAG_FLUID : FLAG_NOT_FLUID;
    if (!fluid && !args->leaving)
        return;
    if (!args->leaving)
        ask_ahead(&args->block, slot);
    for (int direction = 0; direction < args->block.directions; direction++)
        if (args->staged.populations[direction])
            move(args, direction,
                 args->leaving
                     ? sparse_leaving(lattice, cell, cell + args->neighbours[direction], direction)
                     : sparse_arriving(lattice, lattice->parity, slot, direction),
                 index);
    EACH (axis, 3)
        if (args->staged_force[axis])
            store(args->staged_force[axis], index, load(args->force[axis], slot, at), at);
}

GUARDED_KERNEL(sum_slots, struct slot_sum_arguments)
{
    const int64_t place = sparse_arriving(&args->lattice, args->lattice.parity, at.x, at.y);
    const word_sum sum = sum_of_packed(args->values, place, at);
    sums->stored += args->as_stored ? sum : 0;
    sums->loaded += args->as_stored ? 0 : sum;
}

/* Each population gets the noise of the place that it would have in dense storage. */
GUARDED_KERNEL(jitter_slots, struct sparse_jitter_arguments)
{
    const struct sparse_block *block = &args->block;
    const int64_t cell = cell_at(block, at), slot = sparse_slot(block->lattice.map, cell);
    if (!sparse_is_fluid(&block->lattice, slot))
        return;
    for (int direction = 0; direction < block->directions; direction++) {
        const uint64_t dense = (uint64_t)(cell + args->dense_places[direction]);
        const uint64_t run = mix_bits(args->key + dense / JITTER_RUN) % JITTER_PLACES;
        const real noise = load(args->noise, (int64_t)(run + dense % JITTER_RUN), at);
        const int64_t place =
            sparse_arriving(&block->lattice, block->lattice.parity, slot, direction);
        const real value = load_packed(block->values, place, at);
        sums->loaded += sum_of_packed(block->values, place, at);
        sums->stored += store_packed_summed(block->values, place, mad(value, noise, value), at);
    }
}

/* The Mach number. Half a step's force is of no account in a flow that has blown up. */
INLINE real instability(const struct sparse_block *block, struct place at)
{
    const int64_t slot = sparse_slot(block->lattice.map, cell_at(block, at));
    real momentum[3] = {literal(0), literal(0), literal(0)}, square = literal(0);
    if (!sparse_is_fluid(&block->lattice, slot))
        return square;
    EACH (direction, MAX_DIRECTIONS)
        if (direction < block->directions) {
            const real value = load_packed(
                block->values,
                sparse_arriving(&block->lattice, block->lattice.parity, slot, direction), at);
            EACH (axis, 3)
                if (lattice_velocity(direction, axis) != 0)
                    momentum[axis] =
                        add(momentum[axis],
                            lattice_velocity(direction, axis) > 0 ? value : negate(value));
        }
    EACH (axis, 3)
        square = mad(momentum[axis], momentum[axis], square);
    return square_root(mul(literal(3), square));
}

SEARCH_KERNEL(search_slots, struct sparse_search_arguments, instability)

KERNEL_TABLE(KERNEL_ENTRY(stage), KERNEL_ENTRY(sum_slots), KERNEL_ENTRY(jitter_slots),
             KERNEL_ENTRY(search_slots))
