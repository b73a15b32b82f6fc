/* A card's streams and events, and waits that end.
 *
 * The driver's own waits have no deadline, and a call blocks once its stream's queue is full. So
 * waits poll, and each stream has a ring of marks: events recorded after every few operations.
 * Reusing a mark waits for it, which bounds the queue; a mark that passes is proof of progress. */
#include "devices/cuda/state.h"

#include <stdlib.h>

#include "devices/deadline.h"
#include "support/common.h"
#include "support/text.h"

enum { MARKS = 8, OPERATIONS_A_MARK = 16, PROGRESS_CHECKS = 8 };

struct cuda_stream {
    CUstream handle;
    uint64_t serial;            /* from 1; names the stream to threads that do not own it */
    const struct device *owner; /* NULL for a link's */
    int unmarked;
    bool withdrawn; /* while its work goes into a graph; `unmarked` then counts that work */
    CUevent marks[MARKS];
    uint64_t marks_recorded, marks_passed;
    struct cuda_stream *older;
};

struct cuda_event {
    CUevent handle;
    uint64_t stream; /* the serial of the one that it was last recorded on */
};

static struct cuda_stream *stream_of(struct stream *stream)
{
    return (struct cuda_stream *)stream;
}

static struct cuda_event *event_of(struct event *event)
{
    return (struct cuda_event *)event;
}

CUstream cuda_stream_handle(const struct stream *stream)
{
    return ((const struct cuda_stream *)stream)->handle;
}

/* The newest stream whose serial is at most the given one. The lock must be held. */
static struct cuda_stream *stream_up_to(const struct card *card, uint64_t serial)
{
    struct cuda_stream *stream = card->streams;
    while (stream && stream->serial > serial)
        stream = stream->older;
    return stream;
}

static uint64_t count_passed_marks(struct card *card, uint64_t serial)
{
    pthread_mutex_lock(&card->lock);
    struct cuda_stream *stream = stream_up_to(card, serial);
    uint64_t passed = 0;
    if (stream && stream->serial == serial) {
        while (stream->marks_passed < stream->marks_recorded &&
               card->driver.query_event(stream->marks[stream->marks_passed % MARKS]) ==
                   CUDA_SUCCESS)
            stream->marks_passed++;
        passed = stream->marks_passed;
    }
    pthread_mutex_unlock(&card->lock);
    return passed;
}

/* Waits for an event of the stream with that serial or, without an event, for the whole stream. */
static status await(struct device *device, uint64_t serial, CUevent event, CUstream stream,
                    orch_error *error)
{
    const struct driver *driver = driver_of(device);
    uint64_t passed = 0;
    for (int idle_checks = 0; idle_checks < PROGRESS_CHECKS;) {
        struct deadline deadline = deadline_start(device->deadline / PROGRESS_CHECKS);
        do {
            const CUresult result =
                event ? driver->query_event(event) : driver->query_stream(stream);
            if (result != CUDA_ERROR_NOT_READY)
                return cuda_check(device, result, "its queued work", error);
        } while (!atomic_load(&card_of(device)->lost) && deadline_pause(&deadline));
        TRY(cuda_enter(device, error));

        const uint64_t before = passed;
        passed = count_passed_marks(card_of(device), serial);
        idle_checks = passed > before ? 0 : idle_checks + 1;
    }
    error_set(error,
              "it made no progress for %s and is taken to have hung (if it is only slow, set "
              "ORCHESTRATE_DEADLINE to more seconds)",
              format_duration(device->deadline).text);
    return cuda_lose(device, error);
}

status cuda_note_operations(struct device *device, struct stream *stream, int operations,
                            orch_error *error)
{
    struct cuda_stream *own = stream_of(stream);
    own->unmarked += operations;
    if (own->withdrawn || own->unmarked < OPERATIONS_A_MARK)
        return STATUS_OK;
    own->unmarked = 0;
    TRY(cuda_enter(device, error));

    CUevent mark = own->marks[own->marks_recorded % MARKS];
    TRY(await(device, own->serial, mark, NULL, error));
    struct card *card = card_of(device);
    pthread_mutex_lock(&card->lock);
    if (own->marks_recorded - own->marks_passed == MARKS)
        own->marks_passed++;
    own->marks_recorded++;
    const CUresult result = card->driver.record(mark, own->handle);
    pthread_mutex_unlock(&card->lock);
    return cuda_check(device, result, "recording an event", error);
}

status cuda_note_queued(struct device *device, struct stream *stream, orch_error *error)
{
    return cuda_note_operations(device, stream, 1, error);
}

static int set_withdrawn(struct card *card, struct cuda_stream *stream, bool withdrawn)
{
    pthread_mutex_lock(&card->lock);
    stream->withdrawn = withdrawn;
    pthread_mutex_unlock(&card->lock);
    const int operations = stream->unmarked;
    stream->unmarked = 0;
    return operations;
}

status cuda_withdraw_stream(struct device *device, struct stream *stream, orch_error *error)
{
    TRY(cuda_wait_stream(device, stream, error));
    set_withdrawn(card_of(device), stream_of(stream), true);
    return STATUS_OK;
}

int cuda_restore_stream(struct device *device, struct stream *stream)
{
    return set_withdrawn(card_of(device), stream_of(stream), false);
}

static void forget_stream(struct device *device, struct cuda_stream *stream)
{
    struct card *card = card_of(device);
    pthread_mutex_lock(&card->lock);
    for (struct cuda_stream **place = &card->streams; *place; place = &(*place)->older)
        if (*place == stream) {
            *place = stream->older;
            break;
        }
    pthread_mutex_unlock(&card->lock);

    if (cuda_try_enter(device)) {
        for (int mark = 0; mark < MARKS && stream->marks[mark]; mark++)
            card->driver.destroy_event(stream->marks[mark]);
        if (stream->handle)
            card->driver.destroy_stream(stream->handle);
    }
    free(stream);
}

static status create_stream(struct device *device, const struct device *owner, int priority,
                            struct stream **stream, orch_error *error)
{
    struct card *card = card_of(device);
    struct cuda_stream *own = calloc(1, sizeof *own);
    if (!own)
        return OUT_OF_MEMORY(error);
    CUresult result = card->driver.create_stream(&own->handle, CU_STREAM_NON_BLOCKING, priority);
    for (int mark = 0; mark < MARKS && result == CUDA_SUCCESS; mark++)
        result = card->driver.create_event(&own->marks[mark], CU_EVENT_DISABLE_TIMING);
    if (result != CUDA_SUCCESS) {
        forget_stream(device, own);
        return cuda_check(device, result, "making a stream", error);
    }

    pthread_mutex_lock(&card->lock);
    own->owner = owner;
    own->serial = ++card->streams_made;
    own->older = card->streams;
    card->streams = own;
    pthread_mutex_unlock(&card->lock);
    *stream = (struct stream *)own;
    return STATUS_OK;
}

status cuda_create_stream(struct device *device, struct stream **stream, orch_error *error)
{
    TRY(cuda_enter(device, error));
    return create_stream(device, device, 0, stream, error);
}

status cuda_create_urgent_stream(struct device *device, struct stream **stream, orch_error *error)
{
    TRY(cuda_enter(device, error));
    int least = 0, greatest = 0;
    TRY(cuda_check(device, driver_of(device)->priority_range(&least, &greatest),
                   "asking for stream priorities", error));
    return create_stream(device, NULL, greatest, stream, error);
}

/* Waits first, since cuda_settle cannot see the work of a stream that is gone. */
void cuda_destroy_stream(struct device *device, struct stream *stream)
{
    if (!stream)
        return;
    orch_error ignored;
    cuda_wait_stream(device, stream, &ignored);
    forget_stream(device, stream_of(stream));
}

/* If the work has not ended, the card's memory is not freed from then on. */
void cuda_abandon_stream(struct device *device, struct stream *stream)
{
    static const double grace_seconds = 1;
    if (!stream)
        return;
    struct deadline deadline = deadline_start(MIN(device->deadline, grace_seconds));
    while (cuda_try_enter(device) &&
           driver_of(device)->query_stream(cuda_stream_handle(stream)) == CUDA_ERROR_NOT_READY)
        if (!deadline_pause(&deadline)) {
            atomic_store(&card_of(device)->stuck, true);
            break;
        }
    forget_stream(device, stream_of(stream));
}

status cuda_wait_stream(struct device *device, struct stream *stream, orch_error *error)
{
    TRY(cuda_enter(device, error));
    if (stream_of(stream)->withdrawn)
        return FAIL(error, STATUS_SYSTEM_FAILED, "%s: a graph cannot hold a wait", device->id);
    return await(device, stream_of(stream)->serial, NULL, stream_of(stream)->handle, error);
}

/* Other threads may keep their streams full, so this waits only for what each holds now. A
 * withdrawn stream holds nothing, and an event on it would become part of its graph. */
static status await_streams(struct device *device, bool only_own, CUevent event, orch_error *error)
{
    struct card *card = card_of(device);
    for (uint64_t serial = UINT64_MAX;; serial--) {
        pthread_mutex_lock(&card->lock);
        const struct cuda_stream *stream = stream_up_to(card, serial);
        while (stream && (stream->withdrawn || (only_own && stream->owner != device)))
            stream = stream->older;
        serial = stream ? stream->serial : 0;
        const CUresult result = stream ? card->driver.record(event, stream->handle) : CUDA_SUCCESS;
        pthread_mutex_unlock(&card->lock);
        if (serial == 0)
            return STATUS_OK;
        TRY(cuda_check(device, result, "recording an event", error));
        TRY(await(device, serial, event, NULL, error));
    }
}

static status drain(struct device *device, bool only_own, orch_error *error)
{
    struct event *event = NULL;
    TRY(cuda_create_event(device, &event, error));
    const status result = await_streams(device, only_own, event_of(event)->handle, error);
    cuda_destroy_event(device, event);
    return result;
}

status cuda_drain(struct device *device, orch_error *error)
{
    return drain(device, false, error);
}

status cuda_drain_own(struct device *device, orch_error *error)
{
    return drain(device, true, error);
}

status cuda_settle(struct device *device, orch_error *error)
{
    TRY(cuda_drain(device, error));
    if (atomic_load(&card_of(device)->stuck))
        return FAIL(error, STATUS_SYSTEM_FAILED, "%s has a transfer that never ended", device->id);
    return STATUS_OK;
}

status cuda_create_event(struct device *device, struct event **event, orch_error *error)
{
    TRY(cuda_enter(device, error));
    CUevent handle = NULL;
    TRY(cuda_check(device, driver_of(device)->create_event(&handle, CU_EVENT_DEFAULT),
                   "making an event", error));
    struct cuda_event *own = malloc(sizeof *own);
    if (!own) {
        driver_of(device)->destroy_event(handle);
        return OUT_OF_MEMORY(error);
    }
    *own = (struct cuda_event){handle};
    *event = (struct event *)own;
    return STATUS_OK;
}

void cuda_destroy_event(struct device *device, struct event *event)
{
    if (event && cuda_try_enter(device))
        driver_of(device)->destroy_event(event_of(event)->handle);
    free(event);
}

status cuda_record(struct device *device, struct stream *stream, struct event *event,
                   orch_error *error)
{
    TRY(cuda_enter(device, error));
    event_of(event)->stream = stream_of(stream)->serial;
    const CUresult result =
        driver_of(device)->record(event_of(event)->handle, stream_of(stream)->handle);
    TRY(cuda_check(device, result, "recording an event", error));
    return cuda_note_queued(device, stream, error);
}

status cuda_order_after(struct device *device, struct stream *stream, struct event *event,
                        orch_error *error)
{
    TRY(cuda_enter(device, error));
    const CUresult result =
        driver_of(device)->order_after(stream_of(stream)->handle, event_of(event)->handle, 0);
    TRY(cuda_check(device, result, "ordering a stream after an event", error));
    return cuda_note_queued(device, stream, error);
}

status cuda_wait_event(struct device *device, struct event *event, orch_error *error)
{
    TRY(cuda_enter(device, error));
    return await(device, event_of(event)->stream, event_of(event)->handle, NULL, error);
}

status cuda_event_has_passed(struct device *device, struct event *event, bool *passed,
                             orch_error *error)
{
    TRY(cuda_enter(device, error));
    const CUresult result = driver_of(device)->query_event(event_of(event)->handle);
    *passed = result == CUDA_SUCCESS;
    if (result == CUDA_ERROR_NOT_READY)
        return STATUS_OK;
    return cuda_check(device, result, "its queued work", error);
}

status cuda_elapsed(struct device *device, struct event *start, struct event *end, double *seconds,
                    orch_error *error)
{
    TRY(cuda_enter(device, error));
    float milliseconds = 0;
    const CUresult result =
        driver_of(device)->elapsed(&milliseconds, event_of(start)->handle, event_of(end)->handle);
    *seconds = 1e-3 * milliseconds;
    return cuda_check(device, result, "reading its clock", error);
}
