#include "orchestrator/boxes/spool.h"

#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/numbers.h"

enum { DATA_ALIGNMENT = 256, BYTES_FOR_AN_ENTRY = 64 << 10, FEWEST_ENTRIES = 8 };

struct spool_entry {
    spool_function *take;
    size_t offset; /* in the ring */
    _Alignas(max_align_t) char note[SPOOL_NOTE_BYTES];
};

struct spool {
    struct device *device;
    struct stream *stream;
    struct event *copied[2]; /* by turns */
    char *ring;
    size_t ring_bytes, end; /* of the latest entry */
    struct spool_entry *entries;
    int64_t entry_count, sent;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t changed;
    int64_t arrived, taken; /* entries, ever */
    bool closing;
    status result;
    orch_error error;
};

static struct spool_entry *entry_at(const struct spool *spool, int64_t index)
{
    return &spool->entries[index % spool->entry_count];
}

static void *take_entries(void *argument)
{
    struct spool *spool = argument;
    const locale_t previous = c_locale_enter();
    orch_error error = {0};
    pthread_mutex_lock(&spool->lock);
    while (spool->result == STATUS_OK && (spool->taken < spool->arrived || !spool->closing)) {
        if (spool->taken == spool->arrived) {
            pthread_cond_wait(&spool->changed, &spool->lock);
            continue;
        }
        const struct spool_entry *entry = entry_at(spool, spool->taken);
        pthread_mutex_unlock(&spool->lock);
        const status result = entry->take(entry->note, spool->ring + entry->offset, &error);
        pthread_mutex_lock(&spool->lock);
        spool->result = result;
        spool->error = error;
        spool->taken++;
        pthread_cond_broadcast(&spool->changed);
    }
    pthread_mutex_unlock(&spool->lock);
    c_locale_leave(previous);
    return NULL;
}

static status start_thread(struct spool *spool, orch_error *error)
{
    spool->started = pthread_create(&spool->thread, NULL, take_entries, spool) == 0;
    if (!spool->started)
        spool->result = STATUS_SYSTEM_FAILED;
    return spool->started ? STATUS_OK
                          : FAIL(error, STATUS_SYSTEM_FAILED, "cannot start a thread for output");
}

status spool_open(struct device *device, struct stream *stream, size_t ring_bytes,
                  struct spool **opened, orch_error *error)
{
    struct spool *spool = *opened = malloc(sizeof *spool);
    if (!spool)
        return OUT_OF_MEMORY(error);
    const size_t entries = FEWEST_ENTRIES + ring_bytes / BYTES_FOR_AN_ENTRY;
    *spool = (struct spool){.device = device,
                            .stream = stream,
                            .ring_bytes = ring_bytes,
                            .entries = calloc(entries, sizeof *spool->entries),
                            .entry_count = (int64_t)entries,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    if (!spool->entries)
        return OUT_OF_MEMORY(error);
    void *ring = NULL;
    TRY(device->ops->allocate_pinned(device, ring_bytes, &ring, error));
    spool->ring = ring;
    for (int turn = 0; turn < 2; turn++)
        TRY(device->ops->create_event(device, &spool->copied[turn], error));
    return start_thread(spool, error);
}

status spool_restart(struct spool *spool, orch_error *error)
{
    if (spool_drain(spool, error) == STATUS_OK)
        return STATUS_OK;
    if (spool->started)
        pthread_join(spool->thread, NULL);
    spool->taken = spool->arrived = spool->sent;
    spool->result = STATUS_OK;
    return start_thread(spool, error);
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    struct device *device = spool->device;
    if (spool->started) {
        pthread_mutex_lock(&spool->lock);
        spool->closing = true;
        pthread_cond_broadcast(&spool->changed);
        pthread_mutex_unlock(&spool->lock);
        pthread_join(spool->thread, NULL);
    }
    for (int turn = 0; turn < 2; turn++)
        device->ops->destroy_event(device, spool->copied[turn]);
    device->ops->release_pinned(device, spool->ring);
    pthread_cond_destroy(&spool->changed);
    pthread_mutex_destroy(&spool->lock);
    free(spool->entries);
    free(spool);
}

static status unlock_with_result(struct spool *spool, orch_error *error)
{
    const status result = spool->result;
    if (result != STATUS_OK)
        *error = spool->error;
    pthread_mutex_unlock(&spool->lock);
    return result;
}

/* Gives the thread the entries before `until`, of which at most the last is still in flight. */
static status hand_over(struct spool *spool, int64_t until, orch_error *error)
{
    if (until <= spool->arrived)
        return STATUS_OK;
    const status copied =
        spool->device->ops->wait_event(spool->device, spool->copied[(until - 1) % 2], error);
    if (copied != STATUS_OK) {
        spool->sent = spool->arrived;
        return copied;
    }
    pthread_mutex_lock(&spool->lock);
    spool->arrived = until;
    pthread_cond_broadcast(&spool->changed);
    return unlock_with_result(spool, error);
}

/* Under the lock. The ring is never filled to the last byte, so that full does not look empty. */
static bool find_room(const struct spool *spool, size_t bytes, size_t *offset)
{
    const int64_t held = spool->sent - spool->taken;
    *offset = 0;
    if (held == 0 || held == spool->entry_count)
        return held == 0;
    const size_t oldest = entry_at(spool, spool->taken)->offset;
    const size_t next = (spool->end + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT;
    if (spool->end >= oldest && next + bytes > spool->ring_bytes)
        return bytes < oldest;
    *offset = next;
    return spool->end >= oldest || next + bytes < oldest;
}

static status await_room(struct spool *spool, size_t bytes, size_t *offset, orch_error *error)
{
    pthread_mutex_lock(&spool->lock);
    const bool found = find_room(spool, bytes, offset);
    TRY(unlock_with_result(spool, error));
    if (found)
        return STATUS_OK;
    TRY(hand_over(spool, spool->sent, error));
    pthread_mutex_lock(&spool->lock);
    while (spool->result == STATUS_OK && !find_room(spool, bytes, offset))
        pthread_cond_wait(&spool->changed, &spool->lock);
    return unlock_with_result(spool, error);
}

status spool_send(struct spool *spool, const struct spool_parcel *parcel, orch_error *error)
{
    assert(parcel->bytes <= spool->ring_bytes && parcel->note_bytes <= SPOOL_NOTE_BYTES);
    struct device *device = spool->device;
    size_t offset = 0;
    TRY(await_room(spool, parcel->bytes, &offset, error));
    TRY(device->ops->copy(device, spool->stream, COPY_TO_HOST, spool->ring + offset, parcel->memory,
                          parcel->bytes, error));
    TRY(device->ops->record(device, spool->stream, spool->copied[spool->sent % 2], error));

    struct spool_entry *entry = entry_at(spool, spool->sent++);
    entry->take = parcel->take;
    entry->offset = offset;
    memcpy(entry->note, parcel->note, parcel->note_bytes);
    spool->end = offset + parcel->bytes;
    return hand_over(spool, spool->sent - 1, error);
}

status spool_flush(struct spool *spool, status so_far, orch_error *error)
{
    orch_error later;
    const status result = hand_over(spool, spool->sent, so_far == STATUS_OK ? error : &later);
    return so_far == STATUS_OK ? result : so_far;
}

status spool_drain(struct spool *spool, orch_error *error)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->result == STATUS_OK && spool->taken < spool->arrived)
        pthread_cond_wait(&spool->changed, &spool->lock);
    return unlock_with_result(spool, error);
}

status spool_check(struct spool *spool, orch_error *error)
{
    pthread_mutex_lock(&spool->lock);
    return unlock_with_result(spool, error);
}
