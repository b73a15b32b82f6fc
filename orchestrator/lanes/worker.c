#include "orchestrator/lanes/worker.h"

#include <stdio.h>

#include "devices/registry/discovery.h"
#include "support/common.h"
#include "support/float_mode.h"
#include "support/numbers.h"

/* A CPU's chunk should stay in its cores' own caches between an export and its use. A GPU's should
 * hide the cost of a launch and a wait. */
enum { CPU_CHUNK_VALUES = 1 << 15, GPU_CHUNK_VALUES = 1 << 21, VALUES_FOR_A_LINE = 64 };
enum { GPU_BYTES_FOR_A_VALUE = 1024 }; /* so that the buffers take under 3% of any card */

static struct chunk_limit chunk_limit(const struct system *system,
                                      const struct machine_device *device)
{
    const int components = MAX(system_widest_view(system), WORKSPACE_LEAST_COMPONENTS);
    const orch_region domain = grid_region(&system->grid);

    const int64_t on_a_card =
        (int64_t)MIN(GPU_CHUNK_VALUES, device->memory_bytes / GPU_BYTES_FOR_A_VALUE);
    const int64_t wanted =
        device->capabilities.is_host ? CPU_CHUNK_VALUES * MAX(device->threads, 1) : on_a_card;
    const int64_t values = MIN(wanted, components * region_cells(&domain));
    return (struct chunk_limit){
        .values = (int)MAX(values, (int64_t)components * domain.size[0]),
        .lines = (int)MIN(MAX(wanted / VALUES_FOR_A_LINE, components),
                          components * region_rows(&domain)),
    };
}

double worker_bytes(const struct system *system, const struct machine_device *device)
{
    const struct chunk_limit limit = chunk_limit(system, device);
    const int buffers = device->capabilities.is_host ? 3 : 2;
    return (double)buffers * limit.values * sizeof(double) + (double)reducer_bytes(limit.lines);
}

size_t worker_chunk_bytes(const struct system *system, const struct machine_device *device)
{
    return (size_t)chunk_limit(system, device).values * sizeof(double);
}

static void count_work(const struct worker *worker, int change)
{
    if (worker->device->ops->count_work)
        worker->device->ops->count_work(worker->device, change);
}

static void *serve(void *context)
{
    struct worker *worker = context;
    const locale_t previous = c_locale_enter();
    pthread_mutex_lock(&worker->lock);
    while (worker->queue || !worker->closing) {
        struct job *job = worker->queue;
        if (!job) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        float_mode_reset(); /* an earlier job may have loaded a library */
        const status result = job->function(job->lane, job->context, &job->error);
        count_work(worker, -1);
        pthread_mutex_lock(&worker->lock);
        worker->queue = job->next;
        job->result = result;
        job->pending = false;
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    c_locale_leave(previous);
    return NULL;
}

static status adopt(struct lane *no_lane, void *context, orch_error *error)
{
    (void)no_lane;
    struct worker *worker = context;
    TRY(worker->device->ops->adopt_thread(worker->device, error));
    return worker->device->ops->create_stream(worker->device, &worker->stream, error);
}

static status equip(struct lane *no_lane, void *context, orch_error *error)
{
    (void)no_lane;
    struct worker *worker = context;
    struct device *device = worker->device;
    const size_t bytes = (size_t)worker->limit.values * sizeof(double);
    TRY(device->ops->allocate(device, bytes, &worker->view, error));
    TRY(device->ops->allocate(device, bytes, &worker->spare, error));
    TRY(device->ops->allocate_pinned(device, bytes, &worker->host, error));
    if (!device->capabilities.is_host)
        TRY(spool_open(device, worker->stream, 2 * bytes, &worker->reading, error));
    TRY(reducer_open(&worker->reducer, device, worker->stream, worker->limit.lines, error));
    worker->workspace =
        (struct workspace){worker->limit, worker->view, worker->spare, &worker->reducer};
    return STATUS_OK;
}

status worker_prepare_guard(struct worker *worker, orch_error *error)
{
    struct device *device = worker->device;
    if (worker->sums)
        return STATUS_OK;
    TRY(device->ops->allocate(device, GUARD_SEAL_BYTES, (void **)&worker->sums, error));
    TRY(device->ops->allocate_pinned(device, GUARD_SEAL_BYTES, (void **)&worker->host_sums, error));
    return device->capabilities.is_host
               ? STATUS_OK
               : guard_open(&worker->guard, device, worker->stream, TIER_F32, 0, error);
}

status worker_start(struct worker *worker, const char *id, int threads, orch_error *error)
{
    *worker =
        (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    TRY(device_open(id, &(struct device_options){.threads = threads}, &worker->device, error));
    worker->running = pthread_create(&worker->thread, NULL, serve, worker) == 0;
    if (!worker->running)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot start a thread for %s", id);
    struct job job = {.function = adopt, .context = worker};
    worker_post(worker, &job);
    return worker_await(worker, &job, error);
}

status worker_open(struct worker *worker, const struct machine_device *device,
                   const struct system *system, orch_error *error)
{
    /* Beside a model that has threads of its own, a team would spin through its steps. */
    const bool own_means = !system->description.uses_devices;
    TRY(worker_start(worker, own_means && !device->capabilities.is_host ? "cpu" : device->id,
                     own_means ? 1 : device->threads, error));
    worker->models_threads = own_means ? device->threads : 0;
    snprintf(worker->name, sizeof worker->name, "%s", device->id);
    snprintf(worker->runtime_name, sizeof worker->runtime_name, "cpu");
    if (!device->capabilities.is_host && !system->description.tested)
        TRY(device_runtime_name(device->id, worker->runtime_name, error));
    worker->limit = chunk_limit(system, device);
    struct job job = {.function = equip, .context = worker};
    worker_post(worker, &job);
    return worker_await(worker, &job, error);
}

void worker_close(struct worker *worker)
{
    if (worker->running) {
        pthread_mutex_lock(&worker->lock);
        worker->closing = true;
        pthread_cond_broadcast(&worker->changed);
        pthread_mutex_unlock(&worker->lock);
        pthread_join(worker->thread, NULL);
    }
    struct device *device = worker->device;
    if (device) {
        spool_close(worker->reading);
        spool_close(worker->workspace.spool);
        if (worker->workspace.kept)
            worker->workspace.free_kept(worker->workspace.kept);
        reducer_close(&worker->reducer);
        guard_close(&worker->guard);
        device->ops->release(device, worker->sums);
        device->ops->release_pinned(device, worker->host_sums);
        device->ops->release(device, worker->view);
        device->ops->release(device, worker->spare);
        device->ops->release_pinned(device, worker->host);
        device->ops->destroy_stream(device, worker->stream);
        device_close(device);
    }
    *worker = (struct worker){0};
}

void worker_post(struct worker *worker, struct job *job)
{
    count_work(worker, 1);
    pthread_mutex_lock(&worker->lock);
    job->pending = true;
    job->next = NULL;
    struct job **end = &worker->queue;
    while (*end)
        end = &(*end)->next;
    *end = job;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_broadcast(&worker->changed);
}

bool worker_has_done(struct worker *worker, const struct job *job)
{
    pthread_mutex_lock(&worker->lock);
    const bool done = !job->pending;
    pthread_mutex_unlock(&worker->lock);
    return done;
}

status worker_await(struct worker *worker, struct job *job, orch_error *error)
{
    pthread_mutex_lock(&worker->lock);
    while (job->pending)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);

    const status result = job->result;
    job->result = STATUS_OK;
    if (result != STATUS_OK)
        *error = job->error;
    return result;
}
