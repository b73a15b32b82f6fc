/* The second half of a reduction: each figure's lanes into one number, in order. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "orchestrator/boxes/reduce_arguments.h"

KERNEL(combine_lanes, struct combine_arguments)
{
    const int figure = at.x % args->figures;
    const bool is_largest = figure == LINE_LARGEST || figure == LINE_REFERENCE_LARGEST;
    real total = literal(0);
    UNROLL
    for (int lane = 0; lane < REDUCTION_LANES; lane++) {
        const real part = load(args->lanes, (int64_t)at.x * REDUCTION_LANES + lane, at);
        total = is_largest ? choose(less(total, part), part, total) : add(total, part);
    }
    store(args->lines, at.x, total, at);
}

KERNEL_TABLE(KERNEL_ENTRY(combine_lanes))
