#include "physics/flow/fvm/queue.h"

#include <assert.h>
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "support/common.h"

status queue_allocate(struct queue *queue, size_t bytes, void **memory, orch_error *error)
{
    struct device *device = queue->device;
    assert(queue->block_count < QUEUE_MAX_BLOCKS);
    *memory = NULL;
    if (bytes == 0)
        return STATUS_OK;
    TRY(device->ops->allocate(device, bytes, memory, error));
    queue->blocks[queue->block_count++] = *memory;
    return device->ops->clear(device, queue->stream, *memory, bytes, error);
}

static status watch(const struct queue *queue, void *memory, size_t bytes, orch_error *error)
{
    return queue->guard ? guard_add_constant(queue->guard, queue->name, memory, bytes, error)
                        : STATUS_OK;
}

status queue_keep_bytes(struct queue *queue, const void *from, size_t bytes, void **memory,
                        orch_error *error)
{
    TRY(queue_allocate(queue, bytes, memory, error));
    if (bytes > 0)
        TRY(device_upload(queue->device, queue->stream, *memory, from, bytes, error));
    return watch(queue, *memory, bytes, error);
}

status queue_keep_values(struct queue *queue, const double *values, size_t count, void **memory,
                         orch_error *error)
{
    TRY(queue_allocate(queue, count * tier_bytes(queue->tier), memory, error));
    TRY(queue_upload(queue, *memory, values, count, error));
    return watch(queue, *memory, count * tier_bytes(queue->tier), error);
}

void queue_release(struct queue *queue)
{
    /* Queued work may still use the memory. If the wait fails, none will ever run. */
    orch_error ignored;
    if (queue->block_count > 0)
        (void)queue->device->ops->wait_stream(queue->device, queue->stream, &ignored);
    while (queue->block_count > 0)
        queue->device->ops->release(queue->device, queue->blocks[--queue->block_count]);
}

struct rounding {
    orch_tier tier;
    const double *from;
    void *to;
};

static status round_values(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct rounding job = *(const struct rounding *)context;
    for (int64_t index = first; index < end; index++)
        tier_set(job.tier, job.to, (size_t)index, job.from[index]);
    return STATUS_OK;
}

status queue_upload(const struct queue *queue, void *to, const double *values, size_t count,
                    orch_error *error)
{
    const size_t bytes = tier_bytes(queue->tier), most = MIN(count, (size_t)1 << 17);
    if (most * bytes == 0)
        return STATUS_OK;
    void *rounded = malloc(most * bytes);
    status result = rounded ? STATUS_OK : OUT_OF_MEMORY(error);
    for (size_t done = 0; done < count && result == STATUS_OK; done += most) {
        const size_t part = MIN(most, count - done);
        struct rounding job = {queue->tier, values + done, rounded};
        result = parallel_for((int64_t)part, 1, round_values, &job, error);
        if (result == STATUS_OK)
            result = device_upload(queue->device, queue->stream, (char *)to + done * bytes, rounded,
                                   part * bytes, error);
    }
    free(rounded);
    return result;
}
