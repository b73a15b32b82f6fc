#include "physics/flow/fvm/products.h"

#include <stdlib.h>

#include "physics/flow/fvm/elliptic_arguments.h"
#include "physics/flow/fvm/modules.h"

static size_t value_bytes(const struct fft_shape *shape)
{
    return shape->doubles ? sizeof(double) : sizeof(float);
}

/* A spare row keeps the planes of a power-of-two grid from all falling into one set of a cache. */
static struct strided_array scratch_array(const struct fft_shape *shape, void *scratch)
{
    const int64_t row = shape->lines[0].size;
    return (struct strided_array){scratch, row, row * (shape->lines[1].size + 1)};
}

size_t products_scratch_bytes(const struct fft_shape *shape)
{
    return (size_t)scratch_array(shape, NULL).plane_stride * (size_t)shape->lines[2].size *
           value_bytes(shape);
}

size_t products_matrix_bytes(const struct fft_shape *shape)
{
    size_t count = 0;
    for (int axis = 0; axis < 3; axis++)
        count += 2 * (size_t)shape->lines[axis].size * (size_t)shape->lines[axis].size;
    return count * value_bytes(shape);
}

static status keep_matrices(struct queue *queue, const struct line *line, void *matrices[2],
                            orch_error *error)
{
    const size_t size = (size_t)line->size, count = size * size;
    double *values = malloc(2 * count * sizeof *values);
    if (!values)
        return OUT_OF_MEMORY(error);
    for (size_t wave = 0; wave < size; wave++)
        for (size_t point = 0; point < size; point++)
            values[wave * size + point] = values[count + point * size + wave] =
                basis_value(line, (int)wave, (int)point);
    const status result = queue_keep_values(queue, values, 2 * count, &matrices[0], error);
    matrices[1] = queue_offset(queue, matrices[0], (int64_t)count);
    free(values);
    return result;
}

status products_prepare(struct products *products, struct queue *queue, orch_error *error)
{
    for (int axis = 0; axis < 3; axis++)
        if (products->shape.lines[axis].size > 1)
            TRY(keep_matrices(queue, &products->shape.lines[axis], products->matrices[axis],
                              error));
    return queue_find(queue, &fvm_spectral_module, "multiply_matrices", &products->multiply, error);
}

/* The array as a batch of matrices whose columns run along x, and whose rows along y or z. */
static struct gemm_matrix as_matrices(const struct strided_array *array, bool rows_along_z)
{
    return (struct gemm_matrix){
        .values = array->values,
        .row_stride = rows_along_z ? array->plane_stride : array->row_stride,
        .batch_stride = rows_along_z ? array->row_stride : array->plane_stride,
    };
}

static struct gemm_call product_along(const struct products *products, int axis,
                                      enum fft_direction direction,
                                      const struct strided_array *from,
                                      const struct strided_array *to)
{
    const struct line *lines = products->shape.lines;
    const bool on_the_right = axis == 0, along_z = axis == 2;
    const struct gemm_matrix basis = {
        .values = products->matrices[axis][on_the_right == (direction == FFT_TO_WAVES)],
        .row_stride = lines[axis].size,
    };
    return (struct gemm_call){
        .precision = products->precision,
        .rows = lines[along_z ? 2 : 1].size,
        .columns = lines[0].size,
        .depth = lines[axis].size,
        .batch = lines[along_z ? 1 : 2].size,
        .a = on_the_right ? as_matrices(from, along_z) : basis,
        .b = on_the_right ? basis : as_matrices(from, along_z),
        .c = as_matrices(to, along_z),
    };
}

static struct product_matrix for_kernel(const struct gemm_matrix *matrix)
{
    return (struct product_matrix){matrix->values, matrix->row_stride, matrix->batch_stride};
}

static status multiply(const struct products *products, const struct queue *queue,
                       const struct gemm_call *call, orch_error *error)
{
    if (products->gemm)
        return queue->device->ops->gemm->multiply(products->gemm, call, error);
    const struct product_arguments arguments = {for_kernel(&call->a), for_kernel(&call->b),
                                                for_kernel(&call->c), call->rows, call->depth};
    const struct extent extent = {call->columns, (call->rows + PRODUCT_ROWS - 1) / PRODUCT_ROWS,
                                  call->batch};
    return QUEUE_LAUNCH(queue, products->multiply, extent, &arguments, 2 * call->depth, error);
}

status products_transform(const struct products *products, const struct queue *queue,
                          enum fft_direction direction, void *values, struct strided_array *array,
                          orch_error *error)
{
    const struct fft_shape *shape = &products->shape;
    for (int axis = 0; axis < 3; axis++) {
        if (shape->lines[axis].size == 1)
            continue;
        const struct strided_array to =
            array->values == values
                ? scratch_array(shape, products->scratch)
                : (struct strided_array){values, shape->row_stride, shape->plane_stride};
        const struct gemm_call call = product_along(products, axis, direction, array, &to);
        TRY(multiply(products, queue, &call, error));
        *array = to;
    }
    return STATUS_OK;
}
