/* What the files of the OpenCL back end share. */
#ifndef DEVICES_OPENCL_STATE_H
#define DEVICES_OPENCL_STATE_H

#include <pthread.h>

#include "devices/opencl/survey.h"

struct opencl_allocation {
    char *base; /* the driver's, before alignment */
    size_t bytes;
};

struct opencl_device {
    struct device base;
    struct opencl_card card;
    int number;
    cl_context context;
    orch_error loss;

    /* Recursive. It guards all below, and is held while work is queued. */
    pthread_mutex_t lock;
    struct opencl_stream *streams;
    struct opencl_kernel *kernels;
    struct opencl_allocation *allocations;
    int allocation_count;
    size_t allocated_bytes;
    uint64_t generation; /* of the list of allocations */
};

static inline struct opencl_device *opencl_of(struct device *device)
{
    return (struct opencl_device *)device;
}

/* opencl.c */
status opencl_open(int number, const struct device_options *, struct device **, orch_error *);
status opencl_lose(struct device *, orch_error *); /* for the reason in the error */
status opencl_check(struct device *, cl_int result, const char *what, orch_error *);

/* Takes the lock, unless the device is lost. */
status opencl_enter(struct device *, orch_error *);
void opencl_leave(struct device *);

/* memory.c */
status opencl_allocate(struct device *, size_t bytes, void **memory, orch_error *);
void opencl_release(struct device *, void *memory);
status opencl_allocate_pinned(struct device *, size_t bytes, void **memory, orch_error *);
void opencl_release_pinned(struct device *, void *memory);
status opencl_copy(struct device *, struct stream *, enum copy_direction, void *to,
                   const void *from, size_t bytes, orch_error *);
status opencl_clear(struct device *, struct stream *, void *memory, size_t bytes, orch_error *);

/* streams.c */
cl_command_queue opencl_queue(const struct stream *);
status opencl_create_stream(struct device *, struct stream **, orch_error *);
void opencl_destroy_stream(struct device *, struct stream *);
status opencl_create_event(struct device *, struct event **, orch_error *);
void opencl_destroy_event(struct device *, struct event *);
status opencl_record(struct device *, struct stream *, struct event *, orch_error *);
status opencl_order_after(struct device *, struct stream *, struct event *, orch_error *);
status opencl_wait_event(struct device *, struct event *, orch_error *);
status opencl_wait_stream(struct device *, struct stream *, orch_error *);
status opencl_event_has_passed(struct device *, struct event *, bool *passed, orch_error *);
status opencl_elapsed(struct device *, struct event *start, struct event *end, double *seconds,
                      orch_error *);

/* Waits for every stream's work. */
status opencl_drain(struct device *, orch_error *);

/* Ends an operation that was queued under the lock with this result, and gives the lock up. */
status opencl_leave_queued(struct device *, struct stream *, cl_int result, const char *what,
                           orch_error *);

/* launch.c */
status opencl_find_kernel(struct device *, const struct module *, orch_tier, const char *name,
                          const struct kernel **, orch_error *);
status opencl_launch(struct device *, struct stream *, const struct launch *, orch_error *);
void opencl_forget_kernels(struct device *);

#endif
