#include "orchestrator/boxes/chunks.h"

#include "support/common.h"

static void chunk_place(struct chunk *chunk)
{
    const orch_region *whole = &chunk->whole;
    const int y = (int)(chunk->first_row % whole->size[1]);
    const int z = (int)(chunk->first_row / whole->size[1]);
    const int planes = MIN(MAX(chunk->most_rows / whole->size[1], 1), whole->size[2] - z);
    chunk->region = (orch_region){
        .lower = {whole->lower[0], whole->lower[1] + y, whole->lower[2] + z},
        .size = {whole->size[0], MIN(chunk->most_rows, whole->size[1] - y), planes},
    };
    chunk->rows = (int)region_rows(&chunk->region);
    chunk->lines = chunk->rows * chunk->components;
    chunk->values = chunk->lines * whole->size[0];
    chunk->first_value = chunk->first_row * chunk->components * whole->size[0];
}

struct chunk chunk_first(const orch_region *whole, int components, struct chunk_limit limit)
{
    const int lines = MIN(limit.values / whole->size[0], limit.lines);
    struct chunk chunk = {
        .whole = *whole,
        .components = components,
        .most_rows = MAX(lines / components, 1),
    };
    chunk_place(&chunk);
    return chunk;
}

void chunk_next(struct chunk *chunk)
{
    chunk->first_row += chunk->rows;
    chunk_place(chunk);
}

void chunk_line_start(const struct chunk *chunk, int line, int cell[3])
{
    const int row = line / chunk->components;
    cell[0] = chunk->region.lower[0];
    cell[1] = chunk->region.lower[1] + row % chunk->region.size[1];
    cell[2] = chunk->region.lower[2] + row / chunk->region.size[1];
}

struct region_parts region_unwrap(const struct grid *grid, const orch_region *region)
{
    struct region_parts parts = {0};
    for (int corner = 0; corner < 8; corner++) {
        orch_region in_box = *region, in_grid = *region;
        for (int axis = 0; axis < 3; axis++) {
            const int start = grid_wrap(grid, axis, region->lower[axis]);
            const int before_end = MIN(region->size[axis], grid->cells[axis] - start);
            const bool wrapped = corner >> axis & 1;
            in_box.lower[axis] += wrapped ? before_end : 0;
            in_grid.lower[axis] = wrapped ? 0 : start;
            in_box.size[axis] = wrapped ? region->size[axis] - before_end : before_end;
            in_grid.size[axis] = in_box.size[axis];
        }
        if (region_cells(&in_box) > 0) {
            parts.in_box[parts.count] = in_box;
            parts.in_grid[parts.count++] = in_grid;
        }
    }
    return parts;
}
