/* A stream of a device, a tier, and the device memory that has been taken for work on them. */
#ifndef PHYSICS_FLOW_FVM_QUEUE_H
#define PHYSICS_FLOW_FVM_QUEUE_H

#include <stdint.h>

#include "orchestrator/boxes/guard_sums.h"

enum { QUEUE_MAX_BLOCKS = 160 };

struct queue {
    struct device *device;
    struct stream *stream;
    orch_tier tier;
    struct guard_sums *guard; /* NULL, or what watches the arrays that are kept from now on, */
    const char *name;         /* under this name */
    int block_count;
    void *blocks[QUEUE_MAX_BLOCKS];
};

/* Memory that is cleared, or holds a copy of the host's, or holds doubles rounded to the tier. It
 * lasts until queue_release, and a copy never changes. */
status queue_allocate(struct queue *queue, size_t bytes, void **memory, orch_error *error);
status queue_keep_bytes(struct queue *queue, const void *from, size_t bytes, void **memory,
                        orch_error *error);
status queue_keep_values(struct queue *queue, const double *values, size_t count, void **memory,
                         orch_error *error);
void queue_release(struct queue *queue);

/* Rounds doubles to the tier and copies them to device memory; finished on return. */
status queue_upload(const struct queue *queue, void *to, const double *values, size_t count,
                    orch_error *error);

static inline status queue_find(const struct queue *queue, const struct module *module,
                                const char *name, const struct kernel **kernel, orch_error *error)
{
    return queue->device->ops->find_kernel(queue->device, module, queue->tier, name, kernel, error);
}

/* The address of a value of an array, or NULL for no array. */
static inline void *queue_offset(const struct queue *queue, const void *array, int64_t index)
{
    return array ? (char *)array + index * (int64_t)tier_bytes(queue->tier) : NULL;
}

static inline struct extent extent_of(const int size[3])
{
    return (struct extent){size[0], size[1], size[2]};
}

/* The cost that every sweep of a step states, whatever it reads, so that a CPU's team takes all of
 * them or none: a small grid that moved between the cores' caches would lose more than it
 * gained. */
enum { GRID_COST = 2 };

#define QUEUE_LAUNCH(queue, kernel, extent, arguments, cost, error)                                \
    DEVICE_LAUNCH((queue)->device, (queue)->stream, kernel, extent, arguments, cost, error)

#endif
