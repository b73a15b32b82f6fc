/* Where the populations of a box lie in memory.
 *
 * Each direction has one array, x fastest, with a layer of cells around the box that are never
 * fluid. Steps alternate between two parities. At parity 0 a population waits in its own array at
 * the cell that it has reached; at parity 1, in its opposite's array at the cell that it left. */
#ifndef PHYSICS_FLOW_LBM_LAYOUT_H
#define PHYSICS_FLOW_LBM_LAYOUT_H

#include "numerics/launch.h"
#include "numerics/tier.h"
#include "orchestrator/boxes/grid.h"
#include "physics/flow/lbm/lattice.h"
#include "physics/flow/solver/problem.h"

/* On D3Q19 the cumulant collision would let noise grow in a fast stream. */
static inline int lbm_directions(const struct problem *problem)
{
    if (problem->grid.dimensions == 2)
        return D2Q9;
    return problem->lbm.collision == LBM_CUMULANT ? D3Q27 : D3Q19;
}

/* Below this share of fluid, sparse storage is the smaller and the faster. */
static inline bool lbm_is_sparse(const struct problem *problem)
{
    const double sparsest_dense = 0.4;
    if (is_coupled(problem))
        return false;
    return problem->lbm.storage == LBM_STORAGE_AUTO
               ? problem->geometry && 1 - problem->solid_share < sparsest_dense
               : problem->lbm.storage == LBM_STORAGE_SPARSE;
}

/* All in values, not bytes. */
struct layout {
    int dimensions, directions;
    orch_region region;
    int64_t stride[3]; /* from a cell to the next along each axis */
    int64_t origin;    /* the index of the box's first cell */
    int64_t length;    /* of one array, with its padding */
    int64_t neighbours[MAX_DIRECTIONS];
};

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* The length of an array with room for so many values. Arrays begin some cache lines apart within a
 * page, or a cell's populations would all compete for one set of a CPU's cache. */
static inline int64_t layout_staggered(int64_t values, orch_tier tier)
{
    enum { PAGE_BYTES = 4096, STAGGER_BYTES = 384 };
    const int64_t bytes = (int64_t)tier_packed_bytes(tier);
    return round_up(values, PAGE_BYTES / bytes) + STAGGER_BYTES / bytes;
}

/* Rows begin on a GPU's memory sectors. */
static inline struct layout layout_of(const struct problem *problem, const orch_region *region,
                                      orch_tier tier)
{
    enum { SECTOR_BYTES = 32 };
    const int dimensions = problem->grid.dimensions;
    const int64_t bytes = (int64_t)tier_packed_bytes(tier);
    const int64_t row = round_up(region->size[0], WIDEST_VECTOR) + SECTOR_BYTES / bytes;
    struct layout layout = {.dimensions = dimensions,
                            .directions = lbm_directions(problem),
                            .region = *region,
                            .stride = {1, row, row * (region->size[1] + 2)}};
    const int64_t slice = layout.stride[dimensions - 1];
    layout.origin = round_up(slice + 2 * row + 2, 128 / bytes);
    const int64_t used = 2 * layout.origin + slice * region->size[dimensions - 1];
    layout.length = layout_staggered(used, tier);
    for (int direction = 0; direction < layout.directions; direction++)
        for (int axis = 0; axis < 3; axis++)
            layout.neighbours[direction] += lattice_velocity(direction, axis) * layout.stride[axis];
    return layout;
}

static inline int64_t layout_offset(const struct layout *layout, const int step[3])
{
    return step[0] + step[1] * layout->stride[1] + step[2] * layout->stride[2];
}

/* The index of a cell, given by its global indices. */
static inline int64_t layout_cell(const struct layout *layout, const int cell[3])
{
    const int *lower = layout->region.lower;
    const int within[3] = {cell[0] - lower[0], cell[1] - lower[1], cell[2] - lower[2]};
    return layout->origin + layout_offset(layout, within);
}

static inline int64_t layout_neighbour(const struct layout *layout, int direction)
{
    return layout->neighbours[direction];
}

/* From a cell's index to the place in the lattice of the population that arrives there. */
static inline int64_t layout_arriving(const struct layout *layout, int parity, int direction)
{
    return parity == 0
               ? direction * layout->length
               : lattice_opposite(direction) * layout->length - layout_neighbour(layout, direction);
}

/* Likewise for the one that left the cell, in the step that led to this parity. */
static inline int64_t layout_leaving(const struct layout *layout, int parity, int direction)
{
    return layout_arriving(layout, parity, direction) + layout_neighbour(layout, direction);
}

#endif
