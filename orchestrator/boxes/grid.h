/* The grid of cells, and boxes of it. */
#ifndef ORCHESTRATOR_BOXES_GRID_H
#define ORCHESTRATOR_BOXES_GRID_H

#include <stdbool.h>
#include <stdint.h>

#include "include/orchestrate/types.h"

enum { NO_AXIS = -1 };

/* Grid coordinates count cells: cell i spans [i, i + 1), and its centre is at i + 0.5. They are
 * exact, so every box, and the mirror image, samples formulas and bodies at the very same points.
 * A 2-D grid has one periodic cell along z, of size 1, whose centre is at z = 0 in the case. */
struct grid {
    int dimensions;
    int cells[3];
    double origin[3], spacing[3]; /* in the case's units */
    bool periodic[3];
    int mirror_axis; /* NO_AXIS, or the axis along which this is the case's reflection */
};

static inline int64_t region_rows(const orch_region *region)
{
    return (int64_t)region->size[1] * region->size[2];
}

static inline int64_t region_cells(const orch_region *region)
{
    return region->size[0] * region_rows(region);
}

/* Of a component of a cell, in an array of the region's values as [z][y][component][x]. */
static inline size_t region_index(const orch_region *region, int components, const int cell[3],
                                  int component)
{
    const int64_t row =
        (int64_t)(cell[2] - region->lower[2]) * region->size[1] + cell[1] - region->lower[1];
    return (size_t)((row * components + component) * region->size[0] + cell[0] - region->lower[0]);
}

static inline int64_t grid_cells(const struct grid *grid)
{
    return (int64_t)grid->cells[0] * grid->cells[1] * grid->cells[2];
}

static inline orch_region grid_region(const struct grid *grid)
{
    return (orch_region){.size = {grid->cells[0], grid->cells[1], grid->cells[2]}};
}

/* The whole domain, with physical faces. */
static inline orch_box grid_box(const struct grid *grid)
{
    return (orch_box){.region = grid_region(grid)};
}

/* A plane is a slice across this axis, the slowest in memory: z, or y in 2-D. */
static inline int grid_plane_axis(const struct grid *grid)
{
    return grid->dimensions - 1;
}

/* The index within the grid of a cell that may lie beyond a periodic end. */
static inline int grid_wrap(const struct grid *grid, int axis, int index)
{
    const int cells = grid->cells[axis];
    return grid->periodic[axis] ? (index % cells + cells) % cells : index;
}

#endif
