#include "commands/audit/sweep.h"

#include <math.h>

#include "support/common.h"

/* In wall time. A size twice as large takes eight times as long. */
static const double sample_seconds = 0.005, last_size_seconds = 0.04;
enum { SAMPLES = 3, MOST_REPEATS = 50 };

enum moment { START, UPLOADED, MULTIPLIED, DOWNLOADED, MOMENT_COUNT };

/* Matrices a, b and c lie one after another, on the host and on the device. */
struct timed_product {
    struct workbench *bench;
    enum gemm_precision precision;
    int size;
    size_t bytes; /* of one matrix */
    void *host, *memory;
    struct event *events[MOMENT_COUNT];
};

static double value_at(const struct timed_product *product, int matrix, int row, int column)
{
    const size_t index = ((size_t)matrix * product->size + row) * product->size + column;
    return product->precision == GEMM_FP64 ? ((double *)product->host)[index]
                                           : ((float *)product->host)[index];
}

static void fill_factors(const struct timed_product *product)
{
    uint64_t state = 1;
    for (size_t i = 0; i < 2 * (size_t)product->size * product->size; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const double value = (double)(state >> 11) * 0x1p-52 - 1;
        if (product->precision == GEMM_FP64)
            ((double *)product->host)[i] = value;
        else
            ((float *)product->host)[i] = (float)value;
    }
}

/* From a sample of entries in every row and column. */
static double measure_error(const struct timed_product *product)
{
    long double differences = 0, squares = 0;
    for (int row = 0; row < product->size; row++)
        for (int column = row % 16; column < product->size; column += 16) {
            long double exact = 0;
            for (int k = 0; k < product->size; k++)
                exact +=
                    (long double)value_at(product, 0, row, k) * value_at(product, 1, k, column);
            const long double difference = value_at(product, 2, row, column) - exact;
            differences += difference * difference;
            squares += exact * exact;
        }
    return sqrt((double)(differences / squares));
}

/* Uploads, multiplies `repeats` times and downloads, and keeps the best times so far. */
static status take_sample(const struct timed_product *product, int repeats,
                          double best[PLACEMENT_COUNT], orch_error *error)
{
    struct device *device = product->bench->device;
    struct stream *stream = product->bench->stream;
    const struct device_ops *ops = device->ops;
    char *memory = product->memory, *host = product->host;
    const size_t bytes = product->bytes;
    const int size = product->size;
    const struct gemm_call call = {product->precision,
                                   size,
                                   size,
                                   size,
                                   1,
                                   .a = {memory, size},
                                   .b = {memory + bytes, size},
                                   .c = {memory + 2 * bytes, size}};

    TRY(ops->record(device, stream, product->events[START], error));
    TRY(ops->copy(device, stream, COPY_TO_DEVICE, memory, host, 2 * bytes, error));
    TRY(ops->record(device, stream, product->events[UPLOADED], error));
    for (int repeat = 0; repeat < repeats; repeat++)
        TRY(ops->gemm->multiply(product->bench->gemm, &call, error));
    TRY(ops->record(device, stream, product->events[MULTIPLIED], error));
    TRY(ops->copy(device, stream, COPY_TO_HOST, host + 2 * bytes, memory + 2 * bytes, bytes,
                  error));
    TRY(ops->record(device, stream, product->events[DOWNLOADED], error));
    TRY(ops->wait_event(device, product->events[DOWNLOADED], error));

    double products = 0, all = 0;
    TRY(ops->elapsed(device, product->events[UPLOADED], product->events[MULTIPLIED], &products,
                     error));
    TRY(ops->elapsed(device, product->events[START], product->events[DOWNLOADED], &all, error));
    best[RESIDENT] = fmin(best[RESIDENT], products / repeats);
    best[WITH_COPIES] = fmin(best[WITH_COPIES], all - products + products / repeats);
    return STATUS_OK;
}

/* The first sample, of one product, pays for loading kernels. Gives the wall time of one. */
static status time_size(const struct timed_product *product, double best[PLACEMENT_COUNT],
                        double *wall, orch_error *error)
{
    best[RESIDENT] = best[WITH_COPIES] = *wall = INFINITY;
    fill_factors(product);
    for (int sample = 0; sample < SAMPLES - (*wall > last_size_seconds); sample++) {
        const int repeats = (int)fmax(1, fmin(sample_seconds / *wall, MOST_REPEATS));
        const double start = wall_seconds();
        TRY(take_sample(product, repeats, best, error));
        *wall = fmin(*wall, (wall_seconds() - start) / repeats);
    }
    return STATUS_OK;
}

static void release_matrices(struct timed_product *product)
{
    struct device *device = product->bench->device;
    device->ops->release(device, product->memory);
    device->ops->release_pinned(device, product->host);
    product->memory = product->host = NULL;
}

static status add_size(struct timed_product *product, struct sweep *sweep, double *wall,
                       orch_error *error)
{
    struct device *device = product->bench->device;
    release_matrices(product);
    product->size = sweep_size(sweep->count);
    product->bytes = (size_t)product->size * product->size * gemm_value_bytes(product->precision);
    TRY(device->ops->allocate(device, 3 * product->bytes, &product->memory, error));
    TRY(device->ops->allocate_pinned(device, 3 * product->bytes, &product->host, error));
    TRY(time_size(product, sweep->seconds[sweep->count], wall, error));
    if (product->size == ERROR_SIZE)
        sweep->error = measure_error(product);
    sweep->count++;
    return STATUS_OK;
}

static status run_sweep(struct timed_product *product, struct sweep *sweep, orch_error *error)
{
    struct device *device = product->bench->device;
    for (int moment = 0; moment < MOMENT_COUNT; moment++)
        TRY(device->ops->create_event(device, &product->events[moment], error));
    double wall = 0;
    while (sweep_size(sweep->count) <= ERROR_SIZE)
        TRY(add_size(product, sweep, &wall, error));
    status result = STATUS_OK;
    while (result == STATUS_OK && sweep->count < MOST_SIZES && wall < last_size_seconds)
        result = add_size(product, sweep, &wall, error);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result; /* memory ran out, so sizes end */
}

status sweep_measure(struct workbench *bench, enum gemm_precision precision, struct sweep *sweep,
                     orch_error *error)
{
    *sweep = (struct sweep){.emulated = workbench_emulates(bench, precision)};
    struct timed_product product = {.bench = bench, .precision = precision};
    const status result = run_sweep(&product, sweep, error);
    release_matrices(&product);
    for (int moment = 0; moment < MOMENT_COUNT; moment++)
        bench->device->ops->destroy_event(bench->device, product.events[moment]);
    return result;
}

double sweep_crossover(const struct sweep *card, const struct sweep *host, enum placement placement)
{
    for (int index = card->count - 1; index >= 0; index--) {
        const int measured = MIN(index, host->count - 1);
        const double host_seconds = host->seconds[measured][RESIDENT] * pow(8, index - measured);
        if (host_seconds <= card->seconds[index][placement])
            return index == card->count - 1 ? NAN : (double)sweep_size(index + 1);
    }
    return 0;
}
