/* Times square matrix products of growing size on one device. */
#ifndef COMMANDS_AUDIT_SWEEP_H
#define COMMANDS_AUDIT_SWEEP_H

#include "commands/audit/workbench.h"

enum { SMALLEST_SIZE = 8, MOST_SIZES = 10, ERROR_SIZE = 256 };

/* A product of matrices that are on the device, and of matrices that must get there and back. */
enum placement { RESIDENT, WITH_COPIES, PLACEMENT_COUNT };

struct sweep {
    bool emulated;
    double error; /* RMS, over that of the exact result, for random factors of ERROR_SIZE */
    int count;    /* sizes measured; up to ERROR_SIZE at least */
    double seconds[MOST_SIZES][PLACEMENT_COUNT]; /* by the device's clock */
};

static inline int sweep_size(int index)
{
    return SMALLEST_SIZE << index;
}

/* Grows until the next size would take too long, or too much memory. */
status sweep_measure(struct workbench *bench, enum gemm_precision precision, struct sweep *sweep,
                     orch_error *error);

/* The smallest size from which the card is faster at every size measured: 0 if that is all of them,
 * and NaN if the host still wins at the last. Past the host's sizes, its time grows as the cube. */
double sweep_crossover(const struct sweep *card, const struct sweep *host,
                       enum placement placement);

#endif
