#include "orchestrator/plan/tiling.h"

#include "support/common.h"

struct tiling tiling_make(const struct system *system, int64_t edge, int64_t window)
{
    const struct grid *grid = &system->grid;
    struct tiling tiling = {.grid = *grid, .counts = {1, 1, 1}};
    const int reach = system->description.reach;
    if (edge == 0 || reach == ORCH_REACH_EVERYWHERE)
        return tiling;

    const int longest = MAX(grid->cells[0], MAX(grid->cells[1], grid->cells[2]));
    tiling.margin = (int)MIN(reach * MIN(window, longest) + 1, longest);
    for (int axis = 0; axis < 3; axis++) {
        const int cells = grid->cells[axis];
        const int64_t spans = grid->periodic[axis] ? MIN(edge, cells) + 2LL * tiling.margin
                                                   : MAX(edge, tiling.margin);
        if (spans < cells)
            tiling.counts[axis] = (int)((cells + edge - 1) / edge);
    }
    return tiling;
}

int64_t tiling_count(const struct tiling *tiling)
{
    return (int64_t)tiling->counts[0] * tiling->counts[1] * tiling->counts[2];
}

static void place(const struct tiling *tiling, int axis, int64_t position, struct tile *tile)
{
    const int cells = tiling->grid.cells[axis], count = tiling->counts[axis];
    int64_t lower = position * cells / count, upper = (position + 1) * cells / count;
    tile->core.lower[axis] = (int)lower;
    tile->core.size[axis] = (int)(upper - lower);

    const bool wraps = tiling->grid.periodic[axis] && count > 1;
    lower = wraps ? lower - tiling->margin : MAX(lower - tiling->margin, 0);
    upper = wraps ? upper + tiling->margin : MIN(upper + tiling->margin, cells);
    tile->box.region.lower[axis] = (int)lower;
    tile->box.region.size[axis] = (int)(upper - lower);
    tile->box.faces[axis][0] = wraps || lower > 0 ? ORCH_FACE_STALE : ORCH_FACE_PHYSICAL;
    tile->box.faces[axis][1] = wraps || upper < cells ? ORCH_FACE_STALE : ORCH_FACE_PHYSICAL;
}

struct tile tiling_tile(const struct tiling *tiling, int64_t index)
{
    struct tile tile = {0};
    for (int axis = 0; axis < 3; axis++) {
        place(tiling, axis, index % tiling->counts[axis], &tile);
        index /= tiling->counts[axis];
    }
    return tile;
}

struct tile tiling_largest(const struct tiling *tiling)
{
    struct tile largest = {0};
    for (int axis = 0; axis < 3; axis++) {
        int core = 0;
        for (int position = 0; position < tiling->counts[axis]; position++) {
            struct tile candidate = largest;
            place(tiling, axis, position, &candidate);
            core = MAX(core, candidate.core.size[axis]);
            if (candidate.box.region.size[axis] > largest.box.region.size[axis])
                largest = candidate;
        }
        largest.core.size[axis] = core;
    }
    return largest;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A stride near the golden section spreads any few turns evenly. The round starts at the last tile,
 * by the upper faces, where by habit most happens. */
int64_t tiling_visit(const struct tiling *tiling, int64_t turn)
{
    const int64_t count = tiling_count(tiling);
    int64_t stride = (int64_t)(0.618 * (double)count);
    while (greatest_common_divisor(stride, count) != 1)
        stride++;
    return count - 1 - (int64_t)((__int128)(turn % count) * stride % count);
}
