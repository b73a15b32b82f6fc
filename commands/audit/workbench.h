/* A device with its matrix library open: what the audit and the GEMM benchmark work at. */
#ifndef COMMANDS_AUDIT_WORKBENCH_H
#define COMMANDS_AUDIT_WORKBENCH_H

#include "commands/command.h"
#include "devices/gemm/gemm.h"
#include "devices/registry/discovery.h"

struct workbench {
    struct device *device;
    struct stream *stream;
    struct gemm *gemm;
};

typedef status workbench_job(struct workbench *, void *context, orch_error *);

/* Does the job on one device, by its id. It runs on a thread of its own, so that binding to the
 * device's cores does not outlast it. */
status workbench_run(const char *id, int threads, workbench_job *job, void *context,
                     orch_error *error);

/* The devices that --devices names, or else the usable ones. Refuses options that cannot apply, and
 * records in the report the environment variables that sway cuBLAS. */
status workbench_choose(struct command *command, struct inventory *chosen);

/* Does the job on each in turn. A device that fails does not keep the others from theirs: the first
 * failure is returned at the end. */
status workbench_run_on_each(struct command *command, const struct inventory *chosen,
                             workbench_job *job, void *context);

static inline bool workbench_emulates(const struct workbench *bench, enum gemm_precision precision)
{
    return bench->device->ops->gemm->is_emulated(bench->gemm, precision);
}

/* c (rows x columns) = a (rows x depth) times b (depth x columns), all packed and on the host. */
struct host_product {
    int rows, columns, depth;
    const double *a, *b;
    double *c;
};

/* Rounds the factors to floats and multiplies them on the device, in any precision but FP64. */
status workbench_multiply(struct workbench *bench, enum gemm_precision precision,
                          const struct host_product *product, orch_error *error);

#endif
