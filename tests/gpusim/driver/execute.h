/* Runs a translated kernel over its grid. */
#ifndef TESTS_GPUSIM_DRIVER_EXECUTE_H
#define TESTS_GPUSIM_DRIVER_EXECUTE_H

#include "tests/gpusim/driver/queue.h"
#include "tests/gpusim/ptx/program.h"

enum { PARAMETER_LIMIT = 4096 };

struct launch {
    const struct program *program;
    const struct kernel *kernel;
    uint32_t grid[3], block[3];
    _Alignas(16) uint8_t parameters[PARAMETER_LIMIT];
};

/* For a struct work whose data is a struct launch. The estimate runs the first block, and times
 * a middle one without its stores. */
work_function run_launch, run_launch_storing_zeros, estimate_launch;

/* The virtual time of a kernel: its busiest unit sets the pace. */
double kernel_seconds(const struct profile *profile, struct cost cost);

#endif
