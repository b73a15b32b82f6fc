/* Views pass through bounded buffers, as chunks: whole planes, or a run of rows within a plane.
 *
 *     for (struct chunk chunk = chunk_first(...); chunk.rows; chunk_next(&chunk)) */
#ifndef ORCHESTRATOR_BOXES_CHUNKS_H
#define ORCHESTRATOR_BOXES_CHUNKS_H

#include <stddef.h>

#include "orchestrator/boxes/grid.h"

/* A chunk has at most so many values and lines, but at least one row. */
struct chunk_limit {
    int values, lines;
};

struct chunk {
    orch_region region;
    int rows, lines, values;
    int64_t first_row, first_value; /* counted within the whole */

    orch_region whole;
    int components, most_rows;
};

struct chunk chunk_first(const orch_region *whole, int components, struct chunk_limit limit);
void chunk_next(struct chunk *chunk);

/* The cell at which a line of the chunk begins. */
void chunk_line_start(const struct chunk *chunk, int line, int cell[3]);

/* A region that wraps round periodic ends, as up to eight parts that do not. */
struct region_parts {
    int count;
    orch_region in_box[8];  /* numbered as the region is */
    orch_region in_grid[8]; /* the same cells, numbered within the grid */
};

struct region_parts region_unwrap(const struct grid *grid, const orch_region *region);

#endif
