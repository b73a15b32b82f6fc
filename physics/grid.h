/* The grid of cells, and boxes of it. */
#ifndef PHYSICS_GRID_H
#define PHYSICS_GRID_H

#include <stdbool.h>
#include <stdint.h>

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

/* Cells by their global indices. On a periodic axis they may lie outside the grid, and wrap. */
struct region {
    int lower[3], size[3];
};

enum face_kind {
    FACE_PHYSICAL,  /* the domain's own; periodic only if the box spans the axis */
    FACE_NEIGHBOUR, /* another box supplies a halo at every step */
    FACE_STALE,     /* nothing does: wrong but finite values creep in at the solver's reach */
};

struct box {
    struct region region;
    enum face_kind faces[3][2]; /* [axis][0 at the lower end, 1 at the upper] */
};

static inline int64_t region_rows(const struct region *region)
{
    return (int64_t)region->size[1] * region->size[2];
}

static inline int64_t region_cells(const struct region *region)
{
    return region->size[0] * region_rows(region);
}

static inline int64_t grid_cells(const struct grid *grid)
{
    return (int64_t)grid->cells[0] * grid->cells[1] * grid->cells[2];
}

static inline struct region grid_region(const struct grid *grid)
{
    return (struct region){.size = {grid->cells[0], grid->cells[1], grid->cells[2]}};
}

/* The whole domain, with physical faces. */
static inline struct box grid_box(const struct grid *grid)
{
    return (struct box){.region = grid_region(grid)};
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
