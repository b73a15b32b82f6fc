/* The inside of a CUDA device, shared by the files of this folder. */
#ifndef DEVICES_CUDA_STATE_H
#define DEVICES_CUDA_STATE_H

#include <pthread.h>

#include "devices/cuda/cuda_device.h"
#include "devices/cuda/driver.h"
#include "devices/cuda/reserve.h"
#include "devices/topology.h"

/* A card, as all the devices that are open on it share it. It is made when the card is first opened
 * and lasts as long as the process, with its primary context and its modules: a driver takes some
 * tenths of a second to build those again. */
struct card {
    struct driver driver;
    CUcontext context;
    struct device_description description;
    CUdevice handle;

    atomic_bool lost;

    /* An abandoned stream never ends, so freeing, which waits for every stream, is given up. */
    atomic_bool stuck;

    struct loaded_module *modules; /* guarded by the turn */

    pthread_mutex_t lock; /* guards the rest, and the streams' marks */
    orch_error loss;
    struct cuda_stream *streams; /* newest first */
    uint64_t streams_made;
};

struct cuda_device {
    struct device base;
    struct card *card;
    hwloc_topology_t topology;
    hwloc_cpuset_t near_cpus;
    hwloc_obj_t kept_core;
    struct reserve reserve;
};

static inline struct cuda_device *cuda_of(struct device *device)
{
    return (struct cuda_device *)device;
}

static inline struct card *card_of(struct device *device)
{
    return cuda_of(device)->card;
}

static inline const struct driver *driver_of(struct device *device)
{
    return &card_of(device)->driver;
}

/* cards.c */
status cuda_list_cards(enum discovery_depth, double deadline, struct inventory *, orch_error *);
status card_find(int number, double deadline, struct card **card, orch_error *error);

/* cuda.c. The first turns a result into a status; the second gives the device up, for the reason in
 * `error`; the third enters the context for a function that cannot fail. */
status cuda_check(struct device *device, CUresult result, const char *what, orch_error *error);
status cuda_lose(struct device *device, orch_error *error);
bool cuda_try_enter(struct device *device);

/* streams.c. Draining is cuda_settle without regard for abandoned streams. A device's own streams
 * are those made on this opening of the card, its links' aside. */
status cuda_drain(struct device *, orch_error *);
status cuda_drain_own(struct device *, orch_error *);
status cuda_create_stream(struct device *, struct stream **, orch_error *);
status cuda_create_urgent_stream(struct device *, struct stream **, orch_error *);
void cuda_destroy_stream(struct device *, struct stream *);
void cuda_abandon_stream(struct device *, struct stream *);
status cuda_create_event(struct device *, struct event **, orch_error *);
void cuda_destroy_event(struct device *, struct event *);
status cuda_record(struct device *, struct stream *, struct event *, orch_error *);
status cuda_order_after(struct device *, struct stream *, struct event *, orch_error *);
status cuda_wait_event(struct device *, struct event *, orch_error *);
status cuda_wait_stream(struct device *, struct stream *, orch_error *);
status cuda_event_has_passed(struct device *, struct event *, bool *, orch_error *);
status cuda_elapsed(struct device *, struct event *, struct event *, double *, orch_error *);

/* cuda_note_queued for many operations at once. */
status cuda_note_operations(struct device *, struct stream *, int operations, orch_error *);

/* Between these two, a stream's work is being recorded, so it gets no marks, and no other thread
 * touches it. The first waits for the stream; the second returns the number of operations. */
status cuda_withdraw_stream(struct device *, struct stream *, orch_error *);
int cuda_restore_stream(struct device *, struct stream *);

/* memory.c */
status cuda_allocate(struct device *, size_t, void **, orch_error *);
void cuda_release(struct device *, void *);
status cuda_reserve(struct device *, size_t, orch_error *);
void cuda_end_reserve(struct device *);
status cuda_allocate_pinned(struct device *, size_t, void **, orch_error *);
void cuda_release_pinned(struct device *, void *);
status cuda_copy(struct device *, struct stream *, enum copy_direction, void *, const void *,
                 size_t, orch_error *);
status cuda_clear(struct device *, struct stream *, void *, size_t, orch_error *);

/* launch.c */
status cuda_find_kernel(struct device *, const struct module *, orch_tier, const char *,
                        const struct kernel **, orch_error *);
status cuda_launch(struct device *, struct stream *, const struct launch *, orch_error *);

/* graphs.c */
status cuda_record_graph(struct device *, struct stream *, graph_function *, void *,
                         struct graph **, orch_error *);
status cuda_replay_graph(struct device *, struct stream *, struct graph *, orch_error *);
void cuda_destroy_graph(struct device *, struct graph *);

#endif
