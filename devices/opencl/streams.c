/* An OpenCL device's streams and events, and waits that end.
 *
 * The driver's waits have no deadline, so these poll. After every few operations a stream gets a
 * mark, which hands them to the device and counts as progress when it passes. Reusing a mark's
 * place waits for it, which bounds the queue. */
#include <stdlib.h>

#include "devices/deadline.h"
#include "devices/opencl/state.h"
#include "support/text.h"

enum { MARKS = 8, OPERATIONS_A_MARK = 16 };

struct opencl_stream {
    cl_command_queue queue;
    uint64_t operations;
    cl_event marks[MARKS];
    struct opencl_stream *older;
};

struct opencl_event {
    cl_event handle; /* NULL until it is recorded */
    struct device *device;
};

/* By device. A driver may call back after the device has closed. */
static atomic_ulong marks_passed[MAX_CARDS];

static struct opencl_event *event_of(struct event *event)
{
    return (struct opencl_event *)event;
}

cl_command_queue opencl_queue(const struct stream *stream)
{
    return ((const struct opencl_stream *)stream)->queue;
}

static status ask(struct device *device, cl_event event, bool *passed, orch_error *error)
{
    if (device_is_lost(device))
        return opencl_lose(device, error);
    cl_int state = CL_COMPLETE;
    if (event)
        TRY(opencl_check(device,
                         opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                               sizeof state, &state, NULL),
                         "asking after its work", error));
    *passed = state == CL_COMPLETE;
    return opencl_check(device, state < 0 ? state : CL_SUCCESS, "its queued work", error);
}

static status await(struct device *device, cl_event event, orch_error *error)
{
    const atomic_ulong *progress = &marks_passed[opencl_of(device)->number];
    unsigned long seen = 0;
    do {
        seen = atomic_load(progress);
        struct deadline deadline = deadline_start(device->deadline);
        do {
            bool passed = false;
            TRY(ask(device, event, &passed, error));
            if (passed)
                return STATUS_OK;
        } while (deadline_pause(&deadline));
    } while (atomic_load(progress) != seen);
    error_set(error,
              "it made no progress for %s and is taken to have hung (if it is only slow, set "
              "ORCHESTRATE_DEADLINE to more seconds)",
              format_duration(device->deadline).text);
    return opencl_lose(device, error);
}

static void forget(struct device *device, cl_event *event)
{
    if (*event && !device_is_lost(device))
        opencl.clReleaseEvent(*event);
    *event = NULL;
}

static status mark(struct device *device, cl_command_queue queue, cl_event *event,
                   orch_error *error)
{
    forget(device, event);
    TRY(opencl_enter(device, error));
    cl_int result = opencl.clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
    if (result == CL_SUCCESS)
        result = opencl.clFlush(queue);
    opencl_leave(device);
    return opencl_check(device, result, "recording an event", error);
}

static void CL_CALLBACK count_mark(cl_event event, cl_int state, void *count)
{
    (void)event, (void)state;
    atomic_fetch_add((atomic_ulong *)count, 1);
}

status opencl_leave_queued(struct device *device, struct stream *stream, cl_int result,
                           const char *what, orch_error *error)
{
    struct opencl_stream *own = (struct opencl_stream *)stream;
    opencl_leave(device);
    TRY(opencl_check(device, result, what, error));
    if (++own->operations % OPERATIONS_A_MARK)
        return STATUS_OK;
    cl_event *place = &own->marks[own->operations / OPERATIONS_A_MARK % MARKS];
    TRY(await(device, *place, error));
    TRY(mark(device, own->queue, place, error));
    return opencl_check(device,
                        opencl.clSetEventCallback(*place, CL_COMPLETE, count_mark,
                                                  &marks_passed[opencl_of(device)->number]),
                        "recording an event", error);
}

status opencl_wait_stream(struct device *device, struct stream *stream, orch_error *error)
{
    cl_event end = NULL;
    TRY(mark(device, opencl_queue(stream), &end, error));
    const status result = await(device, end, error);
    forget(device, &end);
    return result;
}

status opencl_drain(struct device *device, orch_error *error)
{
    TRY(opencl_enter(device, error));
    status result = STATUS_OK;
    for (struct opencl_stream *stream = opencl_of(device)->streams; stream && result == STATUS_OK;
         stream = stream->older)
        result = opencl_wait_stream(device, (struct stream *)stream, error);
    opencl_leave(device);
    return result;
}

status opencl_create_stream(struct device *device, struct stream **stream, orch_error *error)
{
    static const cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    struct opencl_device *own = opencl_of(device);
    TRY(opencl_enter(device, error));
    struct opencl_stream *made = calloc(1, sizeof *made);
    cl_int result = CL_OUT_OF_HOST_MEMORY;
    if (made)
        made->queue = opencl.clCreateCommandQueueWithProperties(own->context, own->card.handle,
                                                                timed, &result);
    if (made && result == CL_SUCCESS) {
        made->older = own->streams;
        own->streams = made;
        *stream = (struct stream *)made;
    } else {
        free(made);
    }
    opencl_leave(device);
    return opencl_check(device, result, "making a stream", error);
}

void opencl_destroy_stream(struct device *device, struct stream *stream)
{
    struct opencl_stream *own = (struct opencl_stream *)stream;
    if (!own)
        return;
    orch_error ignored;
    const bool ended = opencl_wait_stream(device, stream, &ignored) == STATUS_OK;
    pthread_mutex_lock(&opencl_of(device)->lock);
    struct opencl_stream **place = &opencl_of(device)->streams;
    while (*place != own)
        place = &(*place)->older;
    *place = own->older;
    opencl_leave(device);
    for (int index = 0; index < MARKS; index++)
        forget(device, &own->marks[index]);
    if (ended)
        opencl.clReleaseCommandQueue(own->queue);
    free(own);
}

status opencl_create_event(struct device *device, struct event **event, orch_error *error)
{
    if (device_is_lost(device))
        return opencl_lose(device, error);
    struct opencl_event *own = calloc(1, sizeof *own);
    *event = (struct event *)own;
    return *event ? STATUS_OK : OUT_OF_MEMORY(error);
}

void opencl_destroy_event(struct device *device, struct event *event)
{
    if (event)
        forget(device, &event_of(event)->handle);
    free(event);
}

status opencl_record(struct device *device, struct stream *stream, struct event *event,
                     orch_error *error)
{
    event_of(event)->device = device;
    return mark(device, opencl_queue(stream), &event_of(event)->handle, error);
}

/* Another device's event is of another context, so the host waits for it. */
status opencl_order_after(struct device *device, struct stream *stream, struct event *event,
                          orch_error *error)
{
    const struct opencl_event *own = event_of(event);
    if (own->device != device)
        return await(own->device ? own->device : device, own->handle, error);
    TRY(opencl_enter(device, error));
    return opencl_leave_queued(
        device, stream,
        opencl.clEnqueueMarkerWithWaitList(opencl_queue(stream), 1, &own->handle, NULL),
        "ordering its work", error);
}

status opencl_wait_event(struct device *device, struct event *event, orch_error *error)
{
    return await(device, event_of(event)->handle, error);
}

status opencl_event_has_passed(struct device *device, struct event *event, bool *passed,
                               orch_error *error)
{
    return ask(device, event_of(event)->handle, passed, error);
}

static status read_clock(struct device *device, struct event *event, cl_ulong *nanoseconds,
                         orch_error *error)
{
    if (device_is_lost(device))
        return opencl_lose(device, error);
    return opencl_check(device,
                        opencl.clGetEventProfilingInfo(event_of(event)->handle,
                                                       CL_PROFILING_COMMAND_END,
                                                       sizeof *nanoseconds, nanoseconds, NULL),
                        "reading its clock", error);
}

status opencl_elapsed(struct device *device, struct event *start, struct event *end,
                      double *seconds, orch_error *error)
{
    cl_ulong first = 0, last = 0;
    TRY(read_clock(device, start, &first, error));
    TRY(read_clock(device, end, &last, error));
    *seconds = 1e-9 * (double)(int64_t)(last - first);
    return STATUS_OK;
}
