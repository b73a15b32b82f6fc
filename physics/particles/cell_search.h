/* The cells round a slot, for kernels. Include it after the dialect. */
#ifndef PHYSICS_PARTICLES_CELL_SEARCH_H
#define PHYSICS_PARTICLES_CELL_SEARCH_H

#include "physics/particles/arguments.h"

INLINE int cell_along(float spot, int cells)
{
    const float place = (spot + 0.5F) * (float)cells;
    return place >= (float)cells ? cells - 1 : place >= 0 ? (int)place : 0;
}

/* The cells within reach along one edge, which may wrap round: `count` from `first`. */
struct cell_run {
    int first, count;
};

INLINE struct cell_run run_along(const struct cell_arguments *args, int slot, int axis)
{
    const int cells = args->cells[axis], reach = args->reach[axis];
    if (2 * reach + 1 >= cells)
        return (struct cell_run){0, cells};
    const int first = cell_along(args->spots[axis * args->arrays.stride + slot], cells) - reach;
    return (struct cell_run){first < 0 ? first + cells : first, 2 * reach + 1};
}

/* Goes through the slots of the cells within reach, a range at a time. */
struct cell_search {
    struct cell_run x, y, z;
    int row, plane, wrapped;
    int begin, end;
};

INLINE struct cell_search search_around(const struct cell_arguments *args, int slot)
{
    return (struct cell_search){run_along(args, slot, 0),
                                run_along(args, slot, 1),
                                run_along(args, slot, 2),
                                0,
                                0,
                                0,
                                0,
                                0};
}

INLINE bool next_range(const struct cell_arguments *args, struct cell_search *search)
{
    if (search->plane == search->z.count)
        return false;
    const int width = args->cells[0], last = search->x.first + search->x.count;
    int y = search->y.first + search->row, z = search->z.first + search->plane;
    y -= y >= args->cells[1] ? args->cells[1] : 0;
    z -= z >= args->cells[2] ? args->cells[2] : 0;
    const int *starts = args->starts + (z * args->cells[1] + y) * width;
    const int begin = starts[search->wrapped ? 0 : search->x.first];
    const int end = starts[search->wrapped ? last - width : last < width ? last : width];
    search->begin = begin > 0 ? begin : 0; /* a damaged start must not end the process */
    search->end = end < args->arrays.count ? end : args->arrays.count;

    search->wrapped = !search->wrapped && last > width;
    if (!search->wrapped && ++search->row == search->y.count) {
        search->row = 0;
        search->plane++;
    }
    return true;
}

#endif
