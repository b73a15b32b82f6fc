/* The public functions for matrix products. They work on a thread of their own, so that the
 * caller's keeps its CUDA context, its affinity and its floating-point mode. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "commands/caller.h"
#include "commands/products/evaluation.h"
#include "orchestrator/lanes/worker.h"

struct orch_multiplier {
    struct worker worker;
    struct product_device on;
    orch_product product; /* the one in hand, with its defaults */
    orch_error error;
};

static orch_status made_public(status result)
{
    return result == STATUS_DEVICE_LOST ? ORCH_SYSTEM_FAILED : result;
}

/* The CPU is found without starting a card's driver. */
static status open_device(orch_multiplier *multiplier, const char *name, int threads)
{
    orch_error *error = &multiplier->error;
    struct capabilities typical;
    struct device_description device;
    struct inventory inventory = {0};
    if (!device_typical_capabilities(name, &typical) || !typical.is_host)
        TRY(devices_discover(DISCOVER_QUICKLY, &inventory, error));
    TRY(device_resolve(&inventory, name, &device, error));
    TRY(worker_start(&multiplier->worker, device.id, threads, error));
    multiplier->on = (struct product_device){multiplier->worker.device, multiplier->worker.stream};
    return STATUS_OK;
}

orch_status orch_multiplier_open(const char *device, int threads, orch_multiplier **multiplier)
{
    *multiplier = calloc(1, sizeof **multiplier);
    if (!*multiplier)
        return ORCH_SYSTEM_FAILED;
    struct caller caller;
    caller_enter(&caller);
    const status result = open_device(*multiplier, device ? device : "cpu", threads);
    caller_leave(&caller);
    return made_public(result);
}

static status call(orch_multiplier *multiplier, job_function *function)
{
    struct job job = {.function = function, .context = multiplier};
    worker_post(&multiplier->worker, &job);
    return worker_await(&multiplier->worker, &job, &multiplier->error);
}

static status close_library(struct lane *no_lane, void *context, orch_error *error)
{
    (void)no_lane, (void)error;
    const struct product_device *on = &((orch_multiplier *)context)->on;
    on->device->ops->gemm->close(on->gemm);
    return STATUS_OK;
}

void orch_multiplier_close(orch_multiplier *multiplier)
{
    if (!multiplier)
        return;
    if (multiplier->on.device)
        call(multiplier, close_library);
    worker_close(&multiplier->worker);
    free(multiplier);
}

static status complete_matrix(orch_matrix *matrix, const char *name, int rows, int columns,
                              orch_error *error)
{
    const int width = matrix->transposed ? rows : columns;
    matrix->row_stride = matrix->row_stride ? matrix->row_stride : width;
    if (!matrix->values || matrix->row_stride < width || matrix->row_stride > INT_MAX ||
        matrix->batch_stride < 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the matrix %s needs values, a row stride of 0 or from %d to 2^31 - 1, and a "
                    "batch stride that is not negative",
                    name, width);
    return STATUS_OK;
}

static status complete(orch_product *product, orch_error *error)
{
    product->batch = product->batch ? product->batch : 1;
    const double largest = fmax((double)product->rows * fmax(product->columns, product->depth),
                                (double)product->depth * product->columns);
    if ((unsigned)product->precision > ORCH_PRODUCT_BF16)
        return FAIL(error, STATUS_BAD_INPUT, "there is no precision %d", (int)product->precision);
    if (product->rows < 1 || product->columns < 1 || product->depth < 1 || product->batch < 1 ||
        largest * product->batch > 0x1p44 || !product->c)
        return FAIL(error, STATUS_BAD_INPUT,
                    "a product needs sizes of at least 1, arrays of at most 2^44 values, and room "
                    "for c");
    TRY(complete_matrix(&product->a, "a", product->rows, product->depth, error));
    return complete_matrix(&product->b, "b", product->depth, product->columns, error);
}

static status multiply(struct lane *no_lane, void *context, orch_error *error)
{
    (void)no_lane;
    orch_multiplier *multiplier = context;
    TRY(complete(&multiplier->product, error));
    return product_evaluate(&multiplier->on, &multiplier->product, error);
}

orch_status orch_multiply(orch_multiplier *multiplier, orch_product *product)
{
    if (!multiplier || !multiplier->on.device)
        return ORCH_SYSTEM_FAILED;
    if (!product || product->size != sizeof *product)
        return FAIL(&multiplier->error, STATUS_BAD_INPUT,
                    "a product's size must be sizeof(orch_product)");
    *multiplier->error.message = '\0';
    product->error = NAN;
    multiplier->product = *product;
    const status result = call(multiplier, multiply);
    product->error = multiplier->product.error;
    product->emulated = multiplier->product.emulated;
    return made_public(result);
}

const char *orch_multiplier_error(const orch_multiplier *multiplier)
{
    return multiplier ? multiplier->error.message : "out of memory";
}
