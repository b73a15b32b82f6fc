/* Where the populations lie in sparse storage. Compiles as C and as CUDA.
 *
 * Cells keep the indices of layout.h, and a map gives some of them a slot in each direction's
 * array: first the fluid cells, in order, and then the passive ones, which only hold populations
 * for a link, an outlet or a halo. At parity 1 a population lies where a list says. That is with
 * the cell that it left, as in dense storage, unless it has come round a periodic end or plainly
 * bounced back. The list does the whole work of such a link, which is said to be folded. */
#ifndef PHYSICS_FLOW_LBM_SPARSE_H
#define PHYSICS_FLOW_LBM_SPARSE_H

#include <stdint.h>

#include "physics/flow/lbm/lattice.h"

enum { MAP_CELLS = 32, NO_SLOT = -1 };

/* Of MAP_CELLS cells: a bit for each that is of a kind, and the slot of the first. */
struct map_entry {
    uint32_t fluid, passive, first_fluid, first_passive;
};

struct sparse_lattice {
    const struct map_entry *map; /* NULL in dense storage */
    const uint32_t *list;        /* [direction - 1][fluid slot], from the start of its pair */
    int64_t fluid_cells, length; /* the latter of one array */
    int parity;
};

LATTICE_INLINE int count_bits(uint32_t bits)
{
#ifdef __CUDACC__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

LATTICE_INLINE int64_t sparse_slot(const struct map_entry *map, int64_t cell)
{
    const struct map_entry *entry = &map[(uint64_t)cell / MAP_CELLS];
    const uint32_t bit = 1U << ((uint64_t)cell % MAP_CELLS);
    if (entry->fluid & bit)
        return (int64_t)entry->first_fluid + count_bits(entry->fluid & (bit - 1));
    if (entry->passive & bit)
        return (int64_t)entry->first_passive + count_bits(entry->passive & (bit - 1));
    return NO_SLOT;
}

LATTICE_INLINE int sparse_is_fluid(const struct sparse_lattice *lattice, int64_t slot)
{
    return slot != NO_SLOT && slot < lattice->fluid_cells;
}

/* The first of a moving direction's pair. */
LATTICE_INLINE int sparse_pair_start(int direction)
{
    return (direction - 1) | 1;
}

/* The place of the population that arrives in a fluid cell. */
LATTICE_INLINE int64_t sparse_arriving(const struct sparse_lattice *lattice, int parity,
                                       int64_t slot, int direction)
{
    if (parity == 0 || direction == 0)
        return direction * lattice->length + slot;
    return sparse_pair_start(direction) * lattice->length +
           lattice->list[(direction - 1) * lattice->fluid_cells + slot];
}

/* Likewise of the one that has left any cell for the cell `ahead`; or NO_SLOT if none is kept. */
LATTICE_INLINE int64_t sparse_leaving(const struct sparse_lattice *lattice, int64_t cell,
                                      int64_t ahead, int direction)
{
    int64_t slot = sparse_slot(lattice->map, cell);
    const int opposite = lattice_opposite(direction);
    if (sparse_is_fluid(lattice, slot))
        return sparse_arriving(lattice, !lattice->parity, slot, opposite);
    if (lattice->parity == 0)
        slot = sparse_slot(lattice->map, ahead);
    return slot == NO_SLOT ? NO_SLOT
                           : (lattice->parity ? opposite : direction) * lattice->length + slot;
}

#endif
