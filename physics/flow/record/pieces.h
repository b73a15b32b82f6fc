/* The grid cut into runs of whole rows, so that a pass over it needs little memory. */
#ifndef PHYSICS_FLOW_RECORD_PIECES_H
#define PHYSICS_FLOW_RECORD_PIECES_H

#include "physics/flow/solver/solver.h"
#include "physics/flow/solver/statics.h"
#include "support/common.h"

enum { PIECE_CELLS = 1 << 17 }; /* at most, unless one row is longer */

/* Whole planes, or rows of one plane. No later piece is larger. */
static inline orch_region first_piece(const struct grid *grid)
{
    const int *cells = grid->cells;
    const int rows = MAX(PIECE_CELLS / cells[0], 1);
    return (orch_region){
        .size = {cells[0], MIN(rows, cells[1]), MIN(MAX(rows / cells[1], 1), cells[2])}};
}

/* After the last piece comes an empty one. */
static inline orch_region next_piece(const struct grid *grid, orch_region piece)
{
    const orch_region first = first_piece(grid);
    piece.lower[1] = (piece.lower[1] + piece.size[1]) % grid->cells[1];
    if (piece.lower[1] == 0)
        piece.lower[2] += piece.size[2];
    for (int axis = 1; axis < 3; axis++)
        piece.size[axis] = MIN(first.size[axis], grid->cells[axis] - piece.lower[axis]);
    return piece;
}

static inline bool is_piece(orch_region piece)
{
    return piece.size[2] > 0;
}

static inline size_t piece_capacity(const struct grid *grid) /* in cells */
{
    const orch_region first = first_piece(grid);
    return (size_t)region_cells(&first);
}

/* The cell of the grid that is number `index` of a piece, x fastest. */
static inline void piece_cell(const orch_region *piece, int index, int cell[3])
{
    for (int axis = 0; axis < 3; index /= piece->size[axis++])
        cell[axis] = piece->lower[axis] + index % piece->size[axis];
}

/* One value of a region's view of so many fields. Rows and x count from the region's corner. */
static inline double flow_value(const double *values, const orch_region *region, int fields,
                                int64_t row, int x, int field)
{
    return values[(row * fields + field) * region->size[0] + x];
}

/* A value of SOLVER_SHOWN in a fluid cell, in the case's units. */
static inline double shown_value(const struct problem *problem, const int cell[3], int field,
                                 double value)
{
    return field == FIELD_SCALAR     ? problem->scalar.reference + value
           : field == FIELD_PRESSURE ? whole_pressure(problem, cell, value)
                                     : problem->discrete.velocity_unit * value;
}

#endif
