/* NVIDIA's libraries, loaded at run time so that one binary runs on any machine. */
#ifndef DEVICES_CUDA_LIBRARY_H
#define DEVICES_CUDA_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

#include "support/status.h"

enum cuda_library { LIBRARY_DRIVER, LIBRARY_CUBLAS, LIBRARY_CUFFT, LIBRARY_NCCL };

/* An exported name, and the offset of its function pointer in the caller's table. */
struct library_symbol {
    const char *name;
    size_t offset;
};

/* Fills the table from the release of the library that matches this build's toolkit, which then
 * stays loaded. A missing library or symbol is STATUS_SYSTEM_FAILED, with the remedy. */
status cuda_library_load(enum cuda_library library, const struct library_symbol *symbols, int count,
                         void *table, orch_error *error);

/* True of one that is there but broken, too. If not, `reason` has the remedy. */
bool cuda_library_is_installed(enum cuda_library library, orch_error *reason);

#endif
