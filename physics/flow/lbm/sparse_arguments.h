/* The arguments of the kernels that only sparse storage has. */
#ifndef PHYSICS_FLOW_LBM_SPARSE_ARGUMENTS_H
#define PHYSICS_FLOW_LBM_SPARSE_ARGUMENTS_H

#include "physics/flow/lbm/arguments.h"

/* A block of cells. Item (x, y, z) of a launch has the index first + x + y * row + z * plane. */
struct sparse_block {
    struct sparse_lattice lattice;
    void *values;
    int directions;
    int64_t first, row, plane;
};

/* Extent: the block. Copies it to dense arrays, for kernels that know no other, or back. Whichever
 * of those is NULL is left out. */
struct staging_arguments {
    struct sparse_block block;
    struct cells staged;
    int returning;

    /* Whether it is what has left any cell, in place of what arrives in the fluid ones. */
    int leaving;
    int64_t neighbours[MAX_DIRECTIONS];

    const void *force[3];
    void *staged_force[3];
};

/* Extent {fluid cells, directions, 1}. */
struct slot_sum_arguments {
    struct sparse_lattice lattice;
    const void *values;
    int as_stored;
    struct guard_slots guard;
};

/* Extent: the block. The rest is as in struct jitter_arguments. */
struct sparse_jitter_arguments {
    struct sparse_block block;
    int64_t dense_places[MAX_DIRECTIONS]; /* as layout_arriving gives them */
    const void *noise;
    uint64_t key;
    struct guard_slots guard;
};

struct sparse_search_arguments {
    struct sparse_block view; /* the whole box */
    struct search search;
};

#endif
