/* Runs a translated kernel over its grid. */
#ifndef TESTS_GPUSIM_DRIVER_EXECUTE_H
#define TESTS_GPUSIM_DRIVER_EXECUTE_H

#include "tests/gpusim/driver/machine.h"
#include "tests/gpusim/ptx/program.h"

enum { PARAMETER_LIMIT = 4096 };

struct launch {
    const struct program *program;
    const struct kernel *kernel;
    uint32_t grid[3], block[3];
    bool stores_zeros;
    _Alignas(16) uint8_t parameters[PARAMETER_LIMIT];
};

/* The `run` of a struct work whose data is a struct launch. */
CUresult run_launch(struct card *card, const void *data, double *seconds);

/* The virtual time of a kernel: its busiest unit sets the pace. */
double kernel_seconds(const struct profile *profile, struct cost cost);

#endif
