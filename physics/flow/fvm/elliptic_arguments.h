/* The arguments of the kernels of the elliptic solver. Strides count values. */
#ifndef PHYSICS_FLOW_FVM_ELLIPTIC_ARGUMENTS_H
#define PHYSICS_FLOW_FVM_ELLIPTIC_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"

enum { PRODUCT_ROWS = 8 }; /* that one item computes */

struct product_matrix {
    void *values;
    int64_t row_stride, batch_stride;
};

/* c = a b, row-major. Extent {columns, rows / PRODUCT_ROWS rounded up, batch}. */
struct product_arguments {
    struct product_matrix a, b, c;
    int rows, depth;
};

/* Extent: the waves. */
struct divide_arguments {
    void *waves;
    int64_t row_stride, plane_stride;
    const void *eigenvalues[3];
    struct constant shift, gain;
};

/* Extent: the points. The three arrays have the same strides. */
struct refine_arguments {
    void *solution, *source; /* in df64 */
    float *correction;
    int64_t stride[3];
    int used[3];
    struct constant weights[3], shift;
    int first_pass;
};

#endif
