/* Matrix products at a chosen precision, on a card through cuBLAS or on the CPU through OpenBLAS,
 * which can measure their own error. All matrices are row-major, and in host memory. */
#ifndef ORCHESTRATE_PRODUCTS_H
#define ORCHESTRATE_PRODUCTS_H

#include "../orchestrate.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The last three shorten the factors, and add in FP32. */
typedef enum {
    ORCH_PRODUCT_FP64,
    ORCH_PRODUCT_DF64, /* pairs of floats, with a float's range */
    ORCH_PRODUCT_FP32,
    ORCH_PRODUCT_TF32,
    ORCH_PRODUCT_FP16,
    ORCH_PRODUCT_BF16
} orch_precision;

/* A matrix, or one for each product of a batch. Strides count values. */
typedef struct {
    const void *values;
    bool transposed;      /* the product uses the transpose of what is stored */
    int64_t row_stride;   /* of what is stored; 0 if its rows have no gaps */
    int64_t batch_stride; /* 0 if the whole batch has the same one */
} orch_matrix;

/* c = a b, or with `bias` and `relu` a linear layer: c = max(a b + bias, 0). Start from zeros. */
typedef struct {
    size_t size; /* sizeof(orch_product). Later versions add members at the end only */
    orch_precision precision;
    bool doubles;             /* all the arrays hold doubles, and not floats, at any precision */
    int rows, columns, depth; /* a is rows x depth, and b is depth x columns */
    int batch;                /* the number of products (1) */
    orch_matrix a, b;
    const void *bias; /* NULL, or a value for each column */
    bool relu;
    void *c;      /* [batch][rows][columns], apart from the other arrays */
    bool measure; /* repeats the product in a finer precision, for `error` */

    /* Set by orch_multiply. The error is max |c - finer| / max |finer| in the batch's worst
     * product, with the rounding of the factors; at least 2^-53, infinite if c has overflowed, and
     * NaN if not measured. */
    double error;
    bool emulated; /* the device lacks the format, so the factors were shortened in software */
} orch_product;

/* A device that is kept ready for products, by one thread at a time. It does not survive a fork. */
typedef struct orch_multiplier orch_multiplier;

/* Sets *multiplier, on failure too, and the caller closes it. It is NULL only if memory ran out,
 * and the other functions accept that.
 *   device   as for --devices; NULL for "cpu"
 *   threads  of a CPU; 0 for one on each core */
ORCH_API orch_status orch_multiplier_open(const char *device, int threads,
                                          orch_multiplier **multiplier);
ORCH_API void orch_multiplier_close(orch_multiplier *multiplier);

/* It has finished on return. */
ORCH_API orch_status orch_multiply(orch_multiplier *multiplier, orch_product *product);

/* Why the multiplier's latest call failed; empty after ORCH_OK. */
ORCH_API const char *orch_multiplier_error(const orch_multiplier *multiplier);

#ifdef __cplusplus
}
#endif

#endif
