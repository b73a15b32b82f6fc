/* For a model with kernels in the dialect, which then runs on every device and in every arithmetic
 * tier, with the same bits on each. `orchestrate-build` compiles both.
 *
 * The parameters that the functions share:
 *   self    the instance, within one of the model's functions
 *   memory  on the instance's device. The host may not touch it
 *   count   of values in the instance's tier
 *   error   as it was handed to the model */
#ifndef ORCHESTRATE_KERNELS_H
#define ORCHESTRATE_KERNELS_H

#include "model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One compilation of a kernel file. For NAME_kernels.c, orchestrate-build defines a list of them,
 * `const orch_kernels NAME_kernels[]`, which ends with a NULL target. */
typedef struct {
    const char *target; /* "scalar", "avx2", "avx512", "cuda" or "opencl"; any other is skipped */
    orch_tier tier;
    const void *code;
} orch_kernels;

/* Within `describe`. Sets the description's `uses_devices` and `tiers` by the `kernels`. */
ORCH_API void orch_use_kernels(orch_description *description, const orch_kernels *kernels);

/* Within `create`. The values are zeros, and are freed with the instance. */
ORCH_API orch_status orch_allocate(orch_instance *self, size_t count, void **memory,
                                   orch_error *error);

/* Both convert between the tier and `values` in host memory, and have finished on return. */
ORCH_API orch_status orch_upload(orch_instance *self, void *memory, const double *values,
                                 size_t count, orch_error *error);
ORCH_API orch_status orch_download(orch_instance *self, const void *memory, double *values,
                                   size_t count, orch_error *error);

/* Queues a kernel, after all earlier work of the instance.
 *   name       as in its KERNEL, and in the file's KERNEL_TABLE
 *   extent     its items along x, y and z
 *   arguments  its struct, of `size` bytes, which is copied */
ORCH_API orch_status orch_launch(orch_instance *self, const char *name, const int extent[3],
                                 const void *arguments, size_t size, orch_error *error);

#ifdef __cplusplus
}
#endif

#endif
