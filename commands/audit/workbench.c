#include "commands/audit/workbench.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "devices/calibration/machine.h"
#include "support/common.h"
#include "support/json.h"

struct device_job {
    const char *id;
    int threads;
    workbench_job *job;
    void *context;
    orch_error *error;
    status result;
};

static status open_and_work(struct workbench *bench, const struct device_job *task)
{
    orch_error *error = task->error;
    TRY(device_open(task->id, &(struct device_options){.threads = task->threads}, &bench->device,
                    error));
    struct device *device = bench->device;
    TRY(device->ops->adopt_thread(device, error));
    TRY(device->ops->create_stream(device, &bench->stream, error));
    TRY(device->ops->gemm->open(device, bench->stream, &bench->gemm, error));
    return task->job(bench, task->context, error);
}

static void *run_job(void *argument)
{
    struct device_job *task = argument;
    struct workbench bench = {0};
    task->result = open_and_work(&bench, task);
    if (bench.device) {
        bench.device->ops->gemm->close(bench.gemm);
        bench.device->ops->destroy_stream(bench.device, bench.stream);
    }
    device_close(bench.device);
    return NULL;
}

status workbench_run(const char *id, int threads, workbench_job *job, void *context,
                     orch_error *error)
{
    struct device_job task = {id, threads, job, context, error, STATUS_OK};
    pthread_t thread;
    const int failure = pthread_create(&thread, NULL, run_job, &task);
    if (failure)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot start a thread: %s", strerror(failure));
    pthread_join(thread, NULL);
    return task.result;
}

static void record_environment(struct command *command)
{
    static const char *const names[] = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                                        "CUBLAS_EMULATE_DOUBLE_PRECISION",
                                        "CUBLAS_EMULATION_STRATEGY"};
    json_t *environment = json_object();
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (!value)
            continue;
        json_object_set_new(environment, names[i], json_text(value));
        orch_warn(
            &command->request.warnings,
            "%s=%s is set: it may change what a card does in reduced precision, though not in "
            "full precision",
            names[i], value);
    }
    json_object_set_new(command->json, "environment", environment);
}

status workbench_choose(struct command *command, struct inventory *chosen)
{
    orch_error *error = &command->error;
    if (command->request.options.machine || command->request.options.override_count > 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "this command measures the machine that it runs on, and takes neither "
                    "--machine nor --set");
    record_environment(command);
    struct inventory all;
    TRY(devices_discover(DISCOVER_QUICKLY, &all, error));
    if (all.cards_missed && !command->request.options.devices)
        orch_warn(&command->request.warnings, "%s", all.note);
    chosen->count = 0;
    for (int i = 0; i < all.count && !command->request.options.devices; i++) {
        if (all.devices[i].unusable[0])
            orch_warn(&command->request.warnings, "%s is left out: %s", all.devices[i].id,
                      all.devices[i].unusable);
        else
            chosen->devices[chosen->count++] = all.devices[i];
    }
    struct list_name name;
    for (const char *list = command->request.options.devices; next_name(&list, &name);) {
        if (chosen->count == COUNT_OF(chosen->devices))
            return FAIL(error, STATUS_BAD_INPUT, "--devices names too many devices");
        TRY(device_resolve(&all, name.text, &chosen->devices[chosen->count++], error));
    }
    return chosen->count ? STATUS_OK : FAIL(error, STATUS_BAD_INPUT, "--devices names no device");
}

status workbench_run_on_each(struct command *command, const struct inventory *chosen,
                             workbench_job *job, void *context)
{
    status first_failure = STATUS_OK;
    for (int i = 0; i < chosen->count; i++) {
        orch_error error;
        const char *id = chosen->devices[i].id;
        const status result =
            workbench_run(id, command->request.options.threads, job, context, &error);
        if (result != STATUS_OK)
            orch_warn(&command->request.warnings, "%s was not measured in full: %s", id,
                      error.message);
        if (result != STATUS_OK && first_failure == STATUS_OK) {
            first_failure = result;
            command->error = error;
        }
        request_deliver_warnings(&command->request);
    }
    return first_failure;
}

/* cuBLAS keeps odd shapes off its tensor cores, which would hide what TF32 does. Zeros to pad them
 * change no sum. */
static int padded(int size)
{
    enum { MULTIPLE = 32 };
    return (size + MULTIPLE - 1) / MULTIPLE * MULTIPLE;
}

static void narrow(const double *from, int rows, int columns, float *to)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            to[(size_t)row * padded(columns) + column] =
                (float)from[(size_t)row * columns + column];
}

/* The three matrices lie one after another, in `staged` as in `memory`. */
static status multiply_staged(struct workbench *bench, struct gemm_call *call,
                              const struct host_product *product, float *staged, float *memory,
                              orch_error *error)
{
    struct device *device = bench->device;
    const size_t b = (size_t)call->rows * call->depth, c = b + (size_t)call->depth * call->columns;
    narrow(product->a, product->rows, product->depth, staged);
    narrow(product->b, product->depth, product->columns, staged + b);
    call->a = (struct gemm_matrix){.values = memory, .row_stride = call->depth};
    call->b = (struct gemm_matrix){.values = memory + b, .row_stride = call->columns};
    call->c = (struct gemm_matrix){.values = memory + c, .row_stride = call->columns};
    TRY(device_upload(device, bench->stream, memory, staged, c * sizeof *staged, error));
    TRY(device->ops->gemm->multiply(bench->gemm, call, error));
    TRY(device_download(device, bench->stream, staged, memory + c,
                        (size_t)call->rows * call->columns * sizeof *staged, error));
    for (int row = 0; row < product->rows; row++)
        for (int column = 0; column < product->columns; column++)
            product->c[(size_t)row * product->columns + column] =
                staged[(size_t)row * call->columns + column];
    return STATUS_OK;
}

status workbench_multiply(struct workbench *bench, enum gemm_precision precision,
                          const struct host_product *product, orch_error *error)
{
    struct device *device = bench->device;
    struct gemm_call call = {precision, padded(product->rows), padded(product->columns),
                             padded(product->depth), .batch = 1};
    const size_t count =
        (size_t)call.depth * (call.rows + call.columns) + (size_t)call.rows * call.columns;
    void *memory = NULL;
    float *staged = calloc(count, sizeof *staged);
    status result = staged ? device->ops->allocate(device, count * sizeof *staged, &memory, error)
                           : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        result = multiply_staged(bench, &call, product, staged, memory, error);
    device->ops->release(device, memory);
    free(staged);
    return result;
}
