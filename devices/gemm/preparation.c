#include "devices/gemm/preparation.h"

#include <inttypes.h>
#include <limits.h>

extern const struct module gemm_shorten_module;

const char *gemm_precision_name(enum gemm_precision precision)
{
    static const char *const names[GEMM_PRECISION_COUNT] = {"fp64", "fp32", "tf32", "fp16", "bf16"};
    return names[precision];
}

/* Of a matrix that the product uses as `rows` x `columns`. */
static struct extent stored_extent(const struct gemm_matrix *matrix, int rows, int columns,
                                   int batch)
{
    return (struct extent){matrix->transposed ? rows : columns, matrix->transposed ? columns : rows,
                           matrix->batch_stride ? batch : 1};
}

static status check_matrix(const struct gemm_matrix *matrix, struct extent extent,
                           orch_error *error)
{
    if (matrix->row_stride < extent.x || matrix->row_stride > INT_MAX)
        return FAIL(error, STATUS_BAD_INPUT,
                    "a matrix with rows of %d values cannot have a row stride of %" PRId64,
                    extent.x, matrix->row_stride);
    return STATUS_OK;
}

static status reserve(struct gemm *gemm, struct shortened_copy *copy, size_t bytes,
                      orch_error *error)
{
    struct device *device = gemm->device;
    if (bytes <= copy->bytes)
        return STATUS_OK;
    TRY(device->ops->wait_stream(device, gemm->stream, error));
    device->ops->release(device, copy->values);
    *copy = (struct shortened_copy){0};
    TRY(device->ops->allocate(device, bytes, &copy->values, error));
    copy->bytes = bytes;
    return STATUS_OK;
}

static status shorten(struct gemm *gemm, enum gemm_precision precision, struct extent extent,
                      struct shortened_copy *copy, struct gemm_matrix *matrix, orch_error *error)
{
    struct device *device = gemm->device;
    const int64_t values = (int64_t)extent.x * extent.y;
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, &gemm_shorten_module, TIER_F32, "shorten", &kernel,
                                 error));
    TRY(reserve(gemm, copy, (size_t)(values * extent.z) * sizeof(float), error));
    const struct shorten_arguments arguments = {.from = matrix->values,
                                                .to = copy->values,
                                                .row_stride = matrix->row_stride,
                                                .batch_stride = matrix->batch_stride,
                                                .width = extent.x,
                                                .height = extent.y,
                                                .precision = (int)precision};
    *matrix = (struct gemm_matrix){copy->values, extent.x, matrix->batch_stride ? values : 0,
                                   matrix->transposed};
    return DEVICE_LAUNCH(device, gemm->stream, kernel, extent, &arguments, 1, error);
}

status gemm_prepare(struct gemm *gemm, const struct gemm_call *call, struct gemm_call *prepared,
                    orch_error *error)
{
    if (call->rows < 1 || call->columns < 1 || call->depth < 1 || call->batch < 1)
        return FAIL(error, STATUS_BAD_INPUT, "%d products of %d x %d by %d x %d are none at all",
                    call->batch, call->rows, call->depth, call->depth, call->columns);
    if (call->c.transposed || (call->batch > 1 && call->c.batch_stride == 0))
        return FAIL(error, STATUS_BAD_INPUT, "a product's result cannot be transposed or shared");
    const struct extent a = stored_extent(&call->a, call->rows, call->depth, call->batch);
    const struct extent b = stored_extent(&call->b, call->depth, call->columns, call->batch);
    TRY(check_matrix(&call->a, a, error));
    TRY(check_matrix(&call->b, b, error));
    TRY(check_matrix(&call->c, (struct extent){.x = call->columns}, error));

    *prepared = *call;
    if (!gemm->device->ops->gemm->is_emulated(gemm, call->precision))
        return STATUS_OK;
    prepared->precision = GEMM_FP32;
    TRY(shorten(gemm, call->precision, a, &gemm->copies[0], &prepared->a, error));
    return shorten(gemm, call->precision, b, &gemm->copies[1], &prepared->b, error);
}

void gemm_release_copies(struct gemm *gemm)
{
    for (int i = 0; i < 2; i++)
        gemm->device->ops->release(gemm->device, gemm->copies[i].values);
}
