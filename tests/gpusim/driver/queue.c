#include "tests/gpusim/driver/queue.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpusim/driver/graphs.h"

enum { QUEUE_LIMIT = 1024, WAIT_CHAIN_LIMIT = 64, PACED_OPERATIONS = 16 };
static const double poll_seconds = 0.01;

/* One of: work, a mark to reach, a mark to wait for. */
struct operation {
    struct operation *next;
    struct work work;
    struct mark *reaches, *awaits;
    double queued_at;
    max_align_t data[];
};

/* Every stream there has been: a destroyed one may still hold work. */
static struct stream_list {
    CUstream stream;
    struct stream_list *older;
} * streams;

CUstream create_stream(struct card *card, bool blocking)
{
    CUstream stream = create_handle(HANDLE_STREAM, card, sizeof(struct CUstream_st));
    stream->blocking = blocking;
    struct stream_list *entry = zeroed(sizeof *entry);
    *entry = (struct stream_list){stream, streams};
    streams = entry;
    return stream;
}

struct mark *create_mark(void)
{
    return hold_mark(zeroed(sizeof(struct mark)));
}

struct mark *hold_mark(struct mark *mark)
{
    if (mark)
        mark->references++;
    return mark;
}

void drop_mark(struct mark *mark)
{
    if (mark && --mark->references == 0)
        free(mark);
}

void force_mark(struct mark *mark)
{
    mark->reached = true;
    pthread_cond_broadcast(&machine.changed);
}

static struct operation *append(CUstream stream, size_t data_bytes)
{
    struct operation *operation = zeroed(sizeof *operation + data_bytes);
    operation->queued_at = stream->handle.card->clock;
    *(stream->length++ == 0 ? &stream->first : &stream->last->next) = operation;
    stream->last = operation;
    return operation;
}

void enqueue_work(CUstream stream, struct work work)
{
    struct operation *operation = append(stream, work.bytes);
    stream->submitted++;
    operation->work = work;
    operation->work.data = memcpy(operation->data, work.data, work.bytes);
}

void enqueue_mark(CUstream stream, struct mark *mark)
{
    append(stream, 0)->reaches = hold_mark(mark);
    mark->stream = stream;
    mark->position = stream->submitted;
    mark->queued_at = stream->handle.card->clock;
    pthread_cond_broadcast(&machine.changed);
}

void enqueue_wait(CUstream stream, struct mark *mark)
{
    stream->submitted++;
    if (!mark->reached)
        append(stream, 0)->awaits = hold_mark(mark);
}

void enqueue_hang(CUstream stream)
{
    append(stream, 0)->awaits = create_mark();
}

void lose_card(struct card *card, CUresult error)
{
    if (card->sticky == CUDA_SUCCESS)
        card->sticky = error;
    pthread_cond_broadcast(&machine.changed);
}

void poison_process(void)
{
    for (int slot = 0; slot < machine.card_count; slot++)
        lose_card(&machine.cards[slot], CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

/* Each card has its own clock, so that one lane's timings do not depend on another's progress.
 * Two of them agree only on the present, which is when the mark and the wait were queued. */
static double end_of_wait(CUstream stream, const struct operation *wait)
{
    const struct mark *mark = wait->awaits;
    if (mark->stream && mark->stream->handle.card == stream->handle.card)
        return mark->reached_at;
    return wait->queued_at + mark->reached_at - mark->queued_at;
}

static void run_work(CUstream stream, const struct work *work)
{
    double seconds = 0;
    stream->running = true;
    pthread_mutex_unlock(&machine.lock);
    const CUresult result = work->run(stream->handle.card, work->data, &seconds);
    pthread_mutex_lock(&machine.lock);
    stream->running = false;
    stream->clock += seconds * (1 + work->slowing) + work->delay;
    if (result != CUDA_SUCCESS)
        lose_card(stream->handle.card, result);
}

static void run_first(CUstream stream)
{
    struct card *card = stream->handle.card;
    struct operation *operation = stream->first;
    stream->clock = fmax(stream->clock, operation->queued_at);
    if (operation->reaches) {
        operation->reaches->reached = true;
        operation->reaches->reached_at = stream->clock;
    } else if (operation->awaits) {
        stream->clock = fmax(stream->clock, end_of_wait(stream, operation));
    } else if (card->sticky == CUDA_SUCCESS) {
        run_work(stream, &operation->work);
    }
    card->clock = fmax(card->clock, stream->clock);
    stream->first = operation->next;
    stream->length--;
    drop_mark(operation->reaches);
    drop_mark(operation->awaits);
    free(operation);
    pthread_cond_broadcast(&machine.changed);
}

/* Runs the stream's next operation, or one that it waits for. False if none can run now. */
static bool advance(CUstream stream)
{
    for (int link = 0; link < WAIT_CHAIN_LIMIT; link++) {
        if (!stream || !stream->first || stream->running)
            return false;
        const struct mark *awaited = stream->first->awaits;
        if (!awaited || awaited->reached || stream->handle.card->sticky != CUDA_SUCCESS) {
            run_first(stream);
            return true;
        }
        stream = awaited->stream;
    }
    return false;
}

static void advance_or_sleep(CUstream stream)
{
    if (!advance(stream))
        pthread_cond_wait(&machine.changed, &machine.lock);
}

static bool is_met(CUstream stream, const struct mark *goal)
{
    return goal ? goal->reached : stream->length == 0;
}

/* Only the first question about any work counts. With enough queued behind it, the card stays
 * busy. */
static void tally_wait(CUstream stream, const struct mark *goal)
{
    const long position = goal ? goal->position : stream->submitted;
    if (position <= stream->awaited)
        return;
    stream->awaited = position;
    const bool paced = stream->submitted - position >= PACED_OPERATIONS;
    tally(stream->handle.card, paced ? COUNT_PACED_WAITS : COUNT_WAITS, 1);
}

CUresult poll_stream(CUstream stream, struct mark *goal)
{
    tally_wait(stream, goal);
    const bool was_met = is_met(stream, goal);
    const double end = wall_seconds() + poll_seconds;
    hold_mark(goal);
    while (!is_met(stream, goal) && advance(stream) && wall_seconds() < end)
        continue;
    drop_mark(goal);
    REQUIRE(stream->handle.card->sticky);
    return was_met ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult finish_stream(CUstream stream, struct mark *goal)
{
    tally_wait(stream, goal);
    hold_mark(goal);
    while (!is_met(stream, goal))
        advance_or_sleep(stream);
    drop_mark(goal);
    return stream->handle.card->sticky;
}

/* Not what other threads add meanwhile, which might never end. */
static void finish_queued(CUstream stream)
{
    struct mark *end = create_mark();
    enqueue_mark(stream, end);
    tally_wait(stream, end);
    while (!end->reached)
        advance_or_sleep(stream);
    drop_mark(end);
}

CUresult finish_card(struct card *card)
{
    for (const struct stream_list *entry = streams; entry; entry = entry->older)
        if (entry->stream->handle.card == card && entry->stream->first)
            finish_queued(entry->stream);
    return card->sticky;
}

void finish_work_on(const void *host_memory, size_t bytes)
{
    for (const struct stream_list *entry = streams; entry; entry = entry->older) {
        const struct operation *operation = entry->stream->first;
        while (operation &&
               (uintptr_t)operation->work.host_memory - (uintptr_t)host_memory >= bytes)
            operation = operation->next;
        if (operation)
            finish_queued(entry->stream);
    }
}

CUresult find_stream(struct card *card, CUstream *stream)
{
    if (!*stream)
        *stream = card->default_stream;
    return check_handle(*stream, HANDLE_STREAM, card);
}

static void order_after(CUstream stream, CUstream earlier)
{
    if (earlier == stream || !earlier->first || !earlier->blocking)
        return;
    struct mark *end = create_mark();
    enqueue_mark(earlier, end);
    enqueue_wait(stream, end);
    drop_mark(end);
}

CUresult open_stream(struct card *card, CUstream *stream)
{
    REQUIRE(find_stream(card, stream));
    REQUIRE(check_capture(*stream));
    if ((*stream)->capture)
        return CUDA_SUCCESS;
    while ((*stream)->length >= QUEUE_LIMIT)
        advance_or_sleep(*stream);

    if (*stream == card->default_stream) {
        for (const struct stream_list *entry = streams; entry; entry = entry->older)
            if (entry->stream->handle.card == card)
                order_after(*stream, entry->stream);
    } else if ((*stream)->blocking) {
        order_after(*stream, card->default_stream);
    }
    return card->sticky;
}
