/* A kernel that is bound by memory. */
#include "devices/calibration/arguments.h"
#include "numerics/dialect.h"

KERNEL(probe_sweep, struct sweep_arguments)
{
    const int64_t item = (int64_t)at.y * PROBE_ROW + at.x;
    real values[SWEEP_ARRAYS];
    UNROLL
    for (int array = 0; array < SWEEP_ARRAYS; array++)
        values[array] = load(args->values, array * args->stride + item, at);
    UNROLL
    for (int array = 0; array < SWEEP_ARRAYS; array++)
        store(args->values, array * args->stride + item, add(values[array], literal(1)), at);
}

KERNEL_TABLE(KERNEL_ENTRY(probe_sweep))
