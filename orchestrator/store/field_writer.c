#include "orchestrator/store/field_writer.h"

#include <pthread.h>
#include <stdlib.h>

#include "orchestrator/store/field_file.h"
#include "orchestrator/store/pieces.h"

enum { RING_BYTES = 512 << 20, FEWEST_SLOTS = 2 };

struct slot {
    int64_t step;
    enum tier tier;
    struct region piece; /* an empty one abandons the file */
    double *values;
};

struct field_writer {
    const char *folder;
    const struct problem *problem;
    int slot_count;
    struct slot *slots;
    double *values;
    pthread_t thread;
    bool started;
    struct field_file *file; /* the thread's own */

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t changed;
    int64_t filled, written; /* slots, ever */
    bool closing;
    status result;
    struct error error;
};

static size_t slot_bytes(const struct grid *grid)
{
    return piece_capacity(grid) * FLOW_FIELD_COUNT * sizeof(double);
}

static int slots_needed(const struct grid *grid, bool run_goes_on)
{
    const int most = run_goes_on ? (int)(RING_BYTES / slot_bytes(grid)) : 0;
    int count = 0;
    for (struct region piece = first_piece(grid); is_piece(piece) && count < most;
         piece = next_piece(grid, piece))
        count++;
    return MAX(count, FEWEST_SLOTS);
}

double field_writer_memory_bytes(const struct grid *grid, bool run_goes_on)
{
    return slots_needed(grid, run_goes_on) * (double)slot_bytes(grid) +
           field_file_memory_bytes(grid);
}

static status write_piece(struct field_writer *writer, const struct slot *slot, struct error *error)
{
    const struct problem *problem = writer->problem;
    if (slot->piece.lower[1] == 0 && slot->piece.lower[2] == 0)
        TRY(field_file_begin(writer->folder, problem, slot->step, slot->tier, &writer->file,
                             error));
    TRY(field_file_add(writer->file, &slot->piece, slot->values, error));
    if (is_piece(next_piece(&problem->grid, slot->piece)))
        return STATUS_OK;
    TRY(field_file_commit(writer->file, error));
    return field_files_index(writer->folder, problem->discrete.dt, error);
}

static status write_slot(struct field_writer *writer, const struct slot *slot, struct error *error)
{
    const status result = is_piece(slot->piece) ? write_piece(writer, slot, error) : STATUS_OK;
    if (result != STATUS_OK || !is_piece(slot->piece) ||
        !is_piece(next_piece(&writer->problem->grid, slot->piece))) {
        field_file_free(writer->file);
        writer->file = NULL;
    }
    return result;
}

static void *write_slots(void *argument)
{
    struct field_writer *writer = argument;
    struct error error = {0};
    pthread_mutex_lock(&writer->lock);
    while (writer->result == STATUS_OK && (writer->written < writer->filled || !writer->closing)) {
        if (writer->written == writer->filled) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        const struct slot *slot = &writer->slots[writer->written % writer->slot_count];
        pthread_mutex_unlock(&writer->lock);
        const status result = write_slot(writer, slot, &error);
        pthread_mutex_lock(&writer->lock);
        writer->result = result;
        writer->error = error;
        writer->written++;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

status field_writer_create(const char *folder, const struct problem *problem, bool run_goes_on,
                           struct field_writer **created, struct error *error)
{
    struct field_writer *writer = *created = calloc(1, sizeof *writer);
    if (!writer)
        return OUT_OF_MEMORY(error);
    const int count = slots_needed(&problem->grid, run_goes_on);
    const size_t bytes = slot_bytes(&problem->grid);
    *writer = (struct field_writer){.folder = folder,
                                    .problem = problem,
                                    .slot_count = count,
                                    .slots = calloc((size_t)count, sizeof *writer->slots),
                                    .values = malloc((size_t)count * bytes),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
    if (!writer->slots || !writer->values)
        return OUT_OF_MEMORY(error);
    for (int i = 0; i < count; i++)
        writer->slots[i].values = writer->values + (size_t)i * (bytes / sizeof(double));
    writer->started = pthread_create(&writer->thread, NULL, write_slots, writer) == 0;
    return writer->started ? STATUS_OK
                           : FAIL(error, STATUS_SYSTEM_FAILED, "cannot start the field writer");
}

static status wait_for_backlog(struct field_writer *writer, int most, struct error *error)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->result == STATUS_OK && writer->filled - writer->written > most)
        pthread_cond_wait(&writer->changed, &writer->lock);
    const status result = writer->result;
    if (result != STATUS_OK)
        *error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return result;
}

status field_writer_add(struct field_writer *writer, int64_t step, const struct flow *flow,
                        struct error *error)
{
    const struct grid *grid = &writer->problem->grid;
    for (struct region piece = first_piece(grid); is_piece(piece);
         piece = next_piece(grid, piece)) {
        TRY(wait_for_backlog(writer, writer->slot_count - 1, error));
        struct slot *slot = &writer->slots[writer->filled % writer->slot_count];
        const status result = flow->fields(flow->context, &piece, slot->values, error);
        slot->step = step;
        slot->tier = flow->tier;
        slot->piece = result == STATUS_OK ? piece : (struct region){0};
        pthread_mutex_lock(&writer->lock);
        writer->filled++;
        pthread_cond_broadcast(&writer->changed);
        pthread_mutex_unlock(&writer->lock);
        TRY(result);
    }
    return STATUS_OK;
}

status field_writer_wait(struct field_writer *writer, struct error *error)
{
    return wait_for_backlog(writer, 0, error);
}

status field_writer_check(struct field_writer *writer, struct error *error)
{
    return wait_for_backlog(writer, writer->slot_count, error);
}

void field_writer_destroy(struct field_writer *writer)
{
    if (!writer)
        return;
    if (writer->started) {
        pthread_mutex_lock(&writer->lock);
        writer->closing = true;
        pthread_cond_broadcast(&writer->changed);
        pthread_mutex_unlock(&writer->lock);
        pthread_join(writer->thread, NULL);
    }
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    free(writer->values);
    free(writer->slots);
    free(writer);
}
