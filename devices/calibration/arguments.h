/* The arguments of the kernels that probe a device. Each has an extent of {PROBE_ROW, rows, 1}. */
#ifndef DEVICES_CALIBRATION_ARGUMENTS_H
#define DEVICES_CALIBRATION_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"

enum { PROBE_ROW = 256 };

/* probe_sweep adds 1 to every float of several arrays at once, as a lattice's kernel would: from
 * a single array, neither a core nor a GPU keeps enough loads in flight to reach its limit. */
enum { SWEEP_ARRAYS = 4 };

struct sweep_arguments {
    void *values;
    int64_t stride; /* values from one array to the next */
};

/* probe_rate advances independent chains of x = x * factor + term, which start at the row's seed
 * plus their number, and stores their sum. There are enough to hide the latency of two FMA
 * units. */
enum { RATE_CHAINS = 12, RATE_STEPS = 16 };

struct rate_arguments {
    const void *seeds; /* one row */
    void *sums;
    struct constant factor, term;
    int rounds; /* of RATE_STEPS steps */
};

/* probe_arithmetic gives the operations up to OPERATION_EXP, and probe_functions the rest. */
enum operation {
    OPERATION_ADD,
    OPERATION_MULTIPLY,
    OPERATION_MULTIPLY_ADD, /* a * b + a */
    OPERATION_DIVIDE,
    OPERATION_THIRD,     /* of a, by a number that the compiler works out */
    OPERATION_SUBNORMAL, /* a, by way of a value below the normal range */
    OPERATION_ROOT,      /* of a, as are exp and log */
    OPERATION_EXP,
    OPERATION_LOG,
    OPERATION_COUNT,
};

struct operation_arguments {
    const void *a, *b;
    void *results; /* [operation][item] */
    int items;
};

#endif
