/* A device: memory, streams, events and kernel launches. The CPU is one, and so is each GPU.
 *
 * Work that takes a stream is queued: it runs in order, at some time before a wait on that stream
 * or on a later event of it returns. Any thread may call any function, but a stream belongs to one
 * thread at a time, and kernels are fastest from the thread that called `adopt_thread`.
 *
 * Any function that returns a status may return STATUS_SYSTEM_FAILED, or STATUS_DEVICE_LOST, after
 * which every call fails at once and the releasing functions release only host memory. */
#ifndef DEVICES_DEVICE_H
#define DEVICES_DEVICE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "devices/capabilities.h"
#include "devices/module.h"
#include "support/status.h"

struct device;
struct stream;
struct event;
struct kernel;
struct graph;
struct fft_ops;  /* devices/fft/fft.h */
struct gemm_ops; /* devices/gemm/gemm.h */

enum device_library { DEVICE_FFT, DEVICE_GEMM };
enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE };

struct launch {
    const struct kernel *kernel;
    struct extent extent;  /* may be empty */
    const void *arguments; /* the kernel's struct; copied before the launch returns */
    size_t argument_bytes;
    int cost; /* about how many values an item reads; small launches, and 0, skip the CPU's team */
};

/* Queues the work that a graph is to hold. */
typedef status graph_function(void *context, orch_error *error);

typedef void task_function(void *context, int index);

struct device_ops {
    void (*close)(struct device *);

    /* Makes the calling thread the device's own: binds it, and a CPU's team, to the right cores.
     * A CPU leaves a core to each card that has a thread by then; call it again if more follow. */
    status (*adopt_thread)(struct device *, orch_error *);

    /* Device memory, aligned to 256 bytes, not cleared. The host may not touch a GPU's. Too little
     * of it is STATUS_BAD_INPUT. Releasing NULL does nothing, here and below. */
    status (*allocate)(struct device *, size_t bytes, void **memory, orch_error *);
    void (*release)(struct device *, void *memory);

    /* Optional. Sets device memory aside, once and until the device closes. Allocations that fit
     * are served from it, and they and their release then hold up no other work on the card. */
    status (*reserve)(struct device *, size_t bytes, orch_error *);

    /* Host memory near the device. Every GPU can copy to and from a GPU's while it computes; a
     * copy with any other host memory first waits for its stream. */
    status (*allocate_pinned)(struct device *, size_t bytes, void **memory, orch_error *);
    void (*release_pinned)(struct device *, void *memory);

    status (*create_stream)(struct device *, struct stream **, orch_error *);
    void (*destroy_stream)(struct device *, struct stream *);

    /* For links, and optional: a stream whose kernels go ahead of other streams', and an end for it
     * that does not give the device up if its work never ends. */
    status (*create_urgent_stream)(struct device *, struct stream **, orch_error *);
    void (*abandon_stream)(struct device *, struct stream *);

    /* The host side must stay untouched until the copy is known to have run. */
    status (*copy)(struct device *, struct stream *, enum copy_direction, void *to,
                   const void *from, size_t bytes, orch_error *);
    status (*clear)(struct device *, struct stream *, void *memory, size_t bytes, orch_error *);

    /* Loads the module's code for the tier, once. The kernel is valid until the device closes. */
    status (*find_kernel)(struct device *, const struct module *, orch_tier, const char *name,
                          const struct kernel **, orch_error *);
    status (*launch)(struct device *, struct stream *, const struct launch *, orch_error *);

    /* Only on the host: has its threads do the tasks, in any order. A task's own launches stay on
     * its thread. */
    void (*run_tasks)(struct device *, task_function *, void *context, int count);

    /* Optional, for two parts of one processor, which must both have adopted their threads: from
     * now on each also takes the other's cores while that has no work. `count_work` says when a
     * job for the device is posted (1), and when it is done (-1). */
    void (*pair_with)(struct device *, struct device *other);
    void (*count_work)(struct device *, int change);

    status (*create_event)(struct device *, struct event **, orch_error *);
    void (*destroy_event)(struct device *, struct event *);
    status (*record)(struct device *, struct stream *, struct event *, orch_error *);

    /* Holds back the stream's later work until the event, which may be that of another device
     * of the same back end. */
    status (*order_after)(struct device *, struct stream *, struct event *, orch_error *);

    /* Both give up once the stream makes no progress for the deadline; the device is then lost. */
    status (*wait_event)(struct device *, struct event *, orch_error *);
    status (*wait_stream)(struct device *, struct stream *, orch_error *);

    /* Asks without waiting. */
    status (*event_has_passed)(struct device *, struct event *, bool *passed, orch_error *);

    /* By the device's own clock, between two events that have been waited for. */
    status (*elapsed)(struct device *, struct event *start, struct event *end, double *seconds,
                      orch_error *);

    /* Only where capabilities.graphs. Called through the functions below. */
    status (*record_graph)(struct device *, struct stream *, graph_function *, void *context,
                           struct graph **, orch_error *);
    status (*replay_graph)(struct device *, struct stream *, struct graph *, orch_error *);
    void (*destroy_graph)(struct device *, struct graph *);

    /* Vendor libraries. One that the device has, and that cannot be opened, is broken. */
    bool (*has_library)(struct device *, enum device_library);
    const struct fft_ops *fft;
    const struct gemm_ops *gemm;
};

struct device {
    const struct device_ops *ops;
    struct capabilities capabilities;
    char id[16];               /* "cpu", "cpu:1", "cuda:0" */
    char name[128];            /* the maker's */
    int threads;               /* a CPU's team; 0 for a GPU */
    int most_threads;          /* with those that it may borrow */
    size_t shared_cache_bytes; /* the last level, of all those threads */
    double deadline;           /* seconds of wall time that a wait may take without progress */
    size_t memory_free_bytes;  /* when it was opened */
    atomic_bool lost;
};

/* Whether a call on this device, from any thread, has returned STATUS_DEVICE_LOST. */
static inline bool device_is_lost(const struct device *device)
{
    return atomic_load(&device->lost);
}

/* Copies that have finished on return, from and to any host memory. */
status device_upload(struct device *device, struct stream *stream, void *to, const void *from,
                     size_t bytes, orch_error *error);
status device_download(struct device *device, struct stream *stream, void *to, const void *from,
                       size_t bytes, orch_error *error);

/* A graph is a stream's work, recorded once and then queued again and again for the cost of one
 * launch. It keeps each launch's arguments as they were when it was recorded.
 *
 * Recording waits for the stream, then calls `queue`, whose work is kept and is not run. That work
 * may be launches, clears, copies on the device or with pinned memory, transforms and products, all
 * on this stream: no wait, event, allocation or search for a kernel. Whatever `queue` changes on
 * the host is the caller's to undo.
 *
 * Where the device has no graphs, the driver refuses, or `queue` fails, the graph is NULL and the
 * status is STATUS_OK: none of the work has run, and the caller queues it plainly from then on. */
status device_record_graph(struct device *device, struct stream *stream, graph_function *queue,
                           void *context, struct graph **graph, orch_error *error);

/* A replay shows no progress until it ends, so it must take well under the device's deadline. */
status device_replay_graph(struct device *device, struct stream *stream, struct graph *graph,
                           orch_error *error);

/* Replays that are queued still run. NULL does nothing. */
void device_destroy_graph(struct device *device, struct graph *graph);

/* Launches a kernel on a pointer to its typed arguments. */
#define DEVICE_LAUNCH(device, stream, kernel, extent, arguments, cost, error)                      \
    (device)->ops->launch(                                                                         \
        (device), (stream),                                                                        \
        &(const struct launch){(kernel), (extent), (arguments), sizeof *(arguments), (cost)},      \
        (error))

#endif
