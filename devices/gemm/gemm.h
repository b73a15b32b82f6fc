/* Matrix products through a device's vendor library, at a precision that each call names. */
#ifndef DEVICES_GEMM_GEMM_H
#define DEVICES_GEMM_GEMM_H

#include <stdint.h>

#include "devices/device.h"
#include "devices/gemm/arguments.h"

/* A row-major matrix in device memory, or a batch of them. Strides count values. */
struct gemm_matrix {
    void *values;
    int64_t row_stride;
    int64_t batch_stride; /* 0: the same matrix for the whole batch */
    bool transposed;      /* inputs only: the product uses the transpose of what is stored */
};

/* c (rows x columns) = a (rows x depth) times b (depth x columns), `batch` times. */
struct gemm_call {
    enum gemm_precision precision;
    int rows, columns, depth, batch;
    struct gemm_matrix a, b, c;
};

struct gemm;

struct gemm_ops {
    /* STATUS_SYSTEM_FAILED, with the reason, where the library is missing or unusable. */
    status (*open)(struct device *, struct stream *, struct gemm **, orch_error *);
    void (*close)(struct gemm *); /* takes NULL too */

    /* Whether the device lacks the format, so that inputs are shortened in software. */
    bool (*is_emulated)(const struct gemm *, enum gemm_precision);

    /* Queued on the stream. The inputs are left as they were. Emulation keeps a copy of them in
     * device memory. STATUS_BAD_INPUT for a size below 1, or rows that overlap. */
    status (*multiply)(struct gemm *, const struct gemm_call *, orch_error *);
};

#ifndef OPENBLAS_FILE
#define OPENBLAS_FILE "libopenblas.so.0"
#endif

extern const struct gemm_ops cpu_gemm_ops;  /* OpenBLAS */
extern const struct gemm_ops cuda_gemm_ops; /* cuBLAS; only if HAVE_CUDA */

const char *gemm_precision_name(enum gemm_precision precision); /* "fp64", "tf32", ... */

static inline size_t gemm_value_bytes(enum gemm_precision precision)
{
    return precision == GEMM_FP64 ? sizeof(double) : sizeof(float);
}

#endif
