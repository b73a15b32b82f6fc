/* Kernels that are not of this build, such as those of a user's model. */
#ifndef TESTS_GPUSIM_DRIVER_FOREIGN_H
#define TESTS_GPUSIM_DRIVER_FOREIGN_H

#include "tests/gpusim/ptx/program.h"

/* Translates and compiles the fatbin's PTX, once in a process. NULL if it has none in plain text,
 * or that fails. Under the machine's lock. */
const struct program *foreign_program_of(const void *fatbin, size_t bytes, uint64_t fingerprint);

#endif
