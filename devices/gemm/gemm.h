/* Matrix products through a device's vendor library, at a precision that each call names. */
#ifndef DEVICES_GEMM_GEMM_H
#define DEVICES_GEMM_GEMM_H

#include <stdint.h>

#include "devices/device.h"

/* The matrices hold doubles for GEMM_FP64 and floats for the rest. The reduced precisions shorten
 * the inputs and accumulate in single precision. */
enum gemm_precision { GEMM_FP64, GEMM_FP32, GEMM_TF32, GEMM_FP16, GEMM_BF16, GEMM_PRECISION_COUNT };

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
    status (*open)(struct device *, struct stream *, struct gemm **, struct error *);
    void (*close)(struct gemm *);

    /* Whether the device lacks the format, so that inputs are shortened in software. */
    bool (*is_emulated)(const struct gemm *, enum gemm_precision);

    /* Queued on the stream. The inputs are left as they were. */
    status (*multiply)(struct gemm *, const struct gemm_call *, struct error *);
};

#endif
