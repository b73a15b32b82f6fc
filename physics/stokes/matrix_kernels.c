/* The matrix in f32, for its factorisation. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "physics/stokes/stokeslet.h"

KERNEL(assemble_panel, struct panel_arguments)
{
    const int64_t rows = 3 * (int64_t)(args->count - args->first);
    real own[POINT_LINES];
    load_point(args->points + args->first, args->count, own, at);
    const struct stokeslet stokeslet =
        stokeslet_between(own, args->points, args->count, args->first + at.y);
    const real diagonal =
        mul(stokeslet.along_force, at.x == at.y ? literal(1 + DIAGONAL_SHIFT) : literal(1));
    EACH (column, 3)
        EACH (row, 3)
            args->panel[(3 * at.y + column) * rows + 3 * at.x + row] =
                mad(mul(stokeslet.apart[row], stokeslet.apart[column]), stokeslet.along_line,
                    row == column ? diagonal : literal(0));
}

KERNEL_TABLE(KERNEL_ENTRY(assemble_panel))
