/* The transform to waves and back as a matrix product along each axis: `dense`, through the
 * device's GEMM, or `portable`, through a kernel of the dialect. For the IEEE tiers. */
#ifndef PHYSICS_FLOW_FVM_PRODUCTS_H
#define PHYSICS_FLOW_FVM_PRODUCTS_H

#include "devices/fft/fft.h"
#include "devices/gemm/gemm.h"
#include "physics/flow/fvm/queue.h"

struct products {
    struct fft_shape shape;
    void *scratch;     /* of products_scratch_bytes */
    struct gemm *gemm; /* NULL for the portable kernel */
    enum gemm_precision precision;

    /* Set by products_prepare. */
    const struct kernel *multiply;
    void *matrices[3][2]; /* by axis: [wave][point], then [point][wave] */
};

size_t products_scratch_bytes(const struct fft_shape *shape);
size_t products_matrix_bytes(const struct fft_shape *shape);

status products_prepare(struct products *products, struct queue *queue, orch_error *error);

/* An array of the shape's size. */
struct strided_array {
    void *values;
    int64_t row_stride, plane_stride;
};

/* Transforms `array`, which is `values` on the way to the waves, and moves it to where the result
 * lies. Each product goes from `values` to the scratch or back, so a round trip ends in
 * `values`. */
status products_transform(const struct products *products, const struct queue *queue,
                          enum fft_direction direction, void *values, struct strided_array *array,
                          orch_error *error);

#endif
