#include "commands/products/evaluation.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "commands/products/arguments.h"
#include "support/common.h"

extern const struct module products_module;

enum { A, B, BIAS, C, ARRAYS };

/* How a product is formed: by the vendor's library in a format, or by our own kernel in the tier.
 */
struct arithmetic {
    orch_tier tier;
    bool by_library;
    enum gemm_precision format;
};

static const struct arithmetic arithmetics[] = {
    [ORCH_PRODUCT_FP64] = {TIER_F64, true, GEMM_FP64},
    [ORCH_PRODUCT_DF64] = {TIER_DF64},
    [ORCH_PRODUCT_FP32] = {TIER_F32, true, GEMM_FP32},
    [ORCH_PRODUCT_TF32] = {TIER_F32, true, GEMM_TF32},
    [ORCH_PRODUCT_FP16] = {TIER_F32, true, GEMM_FP16},
    [ORCH_PRODUCT_BF16] = {TIER_F32, true, GEMM_BF16},
};
static const struct arithmetic compensated_doubles = {TIER_F64};

struct evaluation {
    struct product_device *on;
    const orch_product *product;
    struct arithmetic arithmetic;
    void *staged[ARRAYS], *memory[ARRAYS]; /* what it owns, on the host and on a card */
    orch_error *error;
};

static orch_tier callers_tier(const orch_product *product)
{
    return product->doubles ? TIER_F64 : TIER_F32;
}

static size_t count_results(const orch_product *product)
{
    return (size_t)product->batch * (size_t)product->rows * (size_t)product->columns;
}

/* Sets *usable to room that the device can work in, which on the host is the staged copy. */
static status make_room(struct evaluation *job, int array, size_t count, void **usable)
{
    struct device *device = job->on->device;
    const size_t bytes = count * tier_bytes(job->arithmetic.tier);
    *usable = job->staged[array] = malloc(bytes);
    if (!*usable)
        return OUT_OF_MEMORY(job->error);
    if (device->capabilities.is_host)
        return STATUS_OK;
    TRY(device->ops->allocate(device, bytes, &job->memory[array], job->error));
    *usable = job->memory[array];
    return STATUS_OK;
}

/* A matrix that the product uses as `rows` x `columns`. OpenBLAS takes it where it lies, if it is
 * of the right type; any other is packed. */
static status bring(struct evaluation *job, int array, const orch_matrix *given, int rows,
                    int columns, struct gemm_matrix *brought)
{
    const orch_tier from = callers_tier(job->product), to = job->arithmetic.tier;
    if (job->on->device->capabilities.is_host && job->arithmetic.by_library && from == to) {
        *brought = (struct gemm_matrix){(void *)given->values, given->row_stride,
                                        given->batch_stride, given->transposed};
        return STATUS_OK;
    }
    const int members = given->batch_stride ? job->product->batch : 1;
    const int64_t each = (int64_t)rows * columns;
    const int64_t down = given->transposed ? 1 : given->row_stride;
    const int64_t across = given->transposed ? given->row_stride : 1;
    *brought = (struct gemm_matrix){NULL, columns, given->batch_stride ? each : 0};
    TRY(make_room(job, array, (size_t)(members * each), &brought->values));
    size_t count = 0;
    for (int member = 0; member < members; member++)
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++) {
                const int64_t index = member * given->batch_stride + row * down + column * across;
                tier_set(to, job->staged[array], count++,
                         tier_get(from, given->values, (size_t)index));
            }
    return job->memory[array]
               ? device_upload(job->on->device, job->on->stream, job->memory[array],
                               job->staged[array], count * tier_bytes(to), job->error)
               : STATUS_OK;
}

static status launch(struct evaluation *job, const char *name, int rows, int cost,
                     const struct linear_arguments *arguments)
{
    struct device *device = job->on->device;
    const struct kernel *kernel = NULL;
    const struct extent extent = {job->product->columns, rows, job->product->batch};
    TRY(device->ops->find_kernel(device, &products_module, job->arithmetic.tier, name, &kernel,
                                 job->error));
    return DEVICE_LAUNCH(device, job->on->stream, kernel, extent, arguments, cost, job->error);
}

static status queue(struct evaluation *job, const struct gemm_matrix matrices[ARRAYS])
{
    const orch_product *product = job->product;
    struct product_device *on = job->on;
    const struct linear_arguments layer = {
        matrices[A].values, matrices[B].values,       matrices[BIAS].values,
        matrices[C].values, matrices[A].batch_stride, matrices[B].batch_stride,
        product->rows,      product->columns,         product->depth,
        product->relu};
    if (!job->arithmetic.by_library)
        return launch(job, "multiply", (product->rows - 1) / ROWS_OF_AN_ITEM + 1,
                      MIN(product->depth, INT_MAX / 8) * 8, &layer);

    const struct gemm_call call = {
        job->arithmetic.format, product->rows, product->columns, product->depth,
        product->batch,         matrices[A],   matrices[B],      matrices[C]};
    if (!on->gemm)
        TRY(on->device->ops->gemm->open(on->device, on->stream, &on->gemm, job->error));
    TRY(on->device->ops->gemm->multiply(on->gemm, &call, job->error));
    return product->bias || product->relu ? launch(job, "activate", product->rows, 1, &layer)
                                          : STATUS_OK;
}

static status compute(struct evaluation *job, orch_tier result_tier, void *result)
{
    const orch_product *product = job->product;
    const orch_tier tier = job->arithmetic.tier;
    const size_t count = count_results(product);
    struct gemm_matrix matrices[ARRAYS] = {
        [C] = {result, product->columns, (int64_t)product->rows * product->columns}};
    TRY(bring(job, A, &product->a, product->rows, product->depth, &matrices[A]));
    TRY(bring(job, B, &product->b, product->depth, product->columns, &matrices[B]));
    if (product->bias)
        TRY(bring(job, BIAS, &(orch_matrix){product->bias}, 1, product->columns, &matrices[BIAS]));
    if (!job->on->device->capabilities.is_host || tier != result_tier)
        TRY(make_room(job, C, count, &matrices[C].values));

    TRY(queue(job, matrices));
    if (job->memory[C])
        TRY(device_download(job->on->device, job->on->stream, job->staged[C], job->memory[C],
                            count * tier_bytes(tier), job->error));
    for (size_t index = 0; job->staged[C] && index < count; index++)
        tier_set(result_tier, result, index, tier_get(tier, job->staged[C], index));
    return STATUS_OK;
}

static status evaluate(struct product_device *on, const orch_product *product,
                       struct arithmetic arithmetic, orch_tier result_tier, void *result,
                       orch_error *error)
{
    struct evaluation job = {on, product, arithmetic, .error = error};
    const status computed = compute(&job, result_tier, result);
    if (computed != STATUS_OK) /* queued work may still use the memory */
        (void)on->device->ops->wait_stream(on->device, on->stream, &(orch_error){0});
    for (int array = 0; array < ARRAYS; array++) {
        on->device->ops->release(on->device, job.memory[array]);
        free(job.staged[array]);
    }
    return computed;
}

/* Where the finer result is not finite, nothing was measured; nor is anything below its rounding.
 */
static double worst_error(const orch_product *product, const double *finer)
{
    const size_t each = (size_t)product->rows * (size_t)product->columns;
    double worst = tier_traits(TIER_F64).roundoff;
    for (size_t first = 0; first < count_results(product); first += each) {
        double gap = 0, size = 0;
        for (size_t index = first; index < first + each; index++) {
            const double value = tier_get(callers_tier(product), product->c, index);
            if (!isfinite(finer[index]))
                return NAN;
            gap = MAX(gap, isfinite(value) ? fabs(value - finer[index]) : INFINITY);
            size = MAX(size, fabs(finer[index]));
        }
        worst = MAX(worst, gap > 0 ? gap / size : 0);
    }
    return worst;
}

static status measure(struct product_device *on, orch_product *product, orch_error *error)
{
    const struct arithmetic finer = arithmetics[product->precision].tier == TIER_F32
                                        ? arithmetics[ORCH_PRODUCT_FP64]
                                        : compensated_doubles;
    double *values = calloc(count_results(product), sizeof *values);
    const status result =
        values ? evaluate(on, product, finer, TIER_F64, values, error) : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        product->error = worst_error(product, values);
    free(values);
    return result;
}

status product_evaluate(struct product_device *on, orch_product *product, orch_error *error)
{
    const struct arithmetic arithmetic = arithmetics[product->precision];
    TRY(evaluate(on, product, arithmetic, callers_tier(product), product->c, error));
    product->emulated =
        arithmetic.by_library && on->device->ops->gemm->is_emulated(on->gemm, arithmetic.format);
    return product->measure ? measure(on, product, error) : STATUS_OK;
}
