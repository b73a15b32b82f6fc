#include "orchestrator/lanes/saved_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/hash.h"
#include "orchestrator/store/file_names.h"
#include "support/common.h"
#include "support/files.h"
#include "support/text.h"

/* The blocks are claimed at once: a full disk under a mapping would be a signal, not an error. */
static void *map_file(const char *folder, size_t bytes)
{
    char *path = path_join(folder, FILE_SNAPSHOT ".part");
    const int file = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    void *memory = MAP_FAILED;
    if (file >= 0) {
        unlink(path);
        errno = posix_fallocate(file, 0, (off_t)bytes);
        if (errno == 0)
            memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    free(path);
    return memory;
}

static status make_room(struct state_store *store, struct saved_state *state, size_t bytes,
                        orch_error *error)
{
    if (state->bytes == bytes)
        return STATUS_OK;
    states_free(store, state, 1);
    const bool on_disk = store->used + (double)bytes > store->budget;
    void *memory =
        on_disk ? map_file(store->folder, bytes)
                : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "cannot keep a snapshot of %s in %s: %s. Make room, or change "
                    "validate.snapshot_memory",
                    format_bytes((double)bytes).text, on_disk ? store->folder : "memory",
                    strerror(errno));
    if (!on_disk) {
        madvise(memory, bytes, MADV_HUGEPAGE); /* or page faults are most of the first one's cost */
        store->used += (double)bytes;
    }
    *state = (struct saved_state){.values = memory, .bytes = bytes, .on_disk = on_disk};
    return STATUS_OK;
}

void states_free(struct state_store *store, struct saved_state *states, int count)
{
    for (struct saved_state *state = states; state < states + count; state++) {
        if (state->values)
            munmap(state->values, state->bytes);
        store->used -= state->on_disk ? 0 : (double)state->bytes;
        *state = (struct saved_state){0};
    }
}

/* A file's pages are let go of chunk by chunk, so that a snapshot on disk takes no memory. */
static status move_chunk(chunk_function *move, const struct saved_state *state,
                         const struct chunk *chunk, void *values, orch_error *error)
{
    TRY(move(&(struct host_values){state->values, state->tier}, chunk, values, error));
    if (state->on_disk)
        madvise(state->values, state->bytes, MADV_DONTNEED);
    return STATUS_OK;
}

struct hashed_state {
    const struct saved_state *state;
    struct state_hash hash;
};

static status keep_chunk(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    struct hashed_state *hashed = context;
    if (hashed->state->has_hash)
        state_hash_add(&hashed->hash, chunk, values);
    return move_chunk(chunk_to_host, hashed->state, chunk, values, error);
}

static status recall_chunk(void *context, const struct chunk *chunk, void *values,
                           orch_error *error)
{
    return move_chunk(chunk_from_host, context, chunk, values, error);
}

static status save(struct lane *lane, void *context, orch_error *error)
{
    struct saved_state *state = context;
    state->step = lane->instance.step;
    state->tier = lane->tier;
    state->has_hash = lane->guarded;
    struct hashed_state hashed = {state};
    state_hash_begin(&hashed.hash, state->tier);
    TRY(lane_read(lane, VIEW_STATE, &lane->instance.box.region, keep_chunk, &hashed, error));
    state->hash = state_hash_value(&hashed.hash);
    injection_fire_in(lane->injection, lane->index, state->step, ARRAY_SNAPSHOT, state->values,
                      state->bytes);
    return lane_guard(lane, NULL, error);
}

static struct chunk_limit hashed_at_once(const struct system *system)
{
    return (struct chunk_limit){
        MAX(1 << 20, system->components[VIEW_STATE] * system->grid.cells[0]), INT32_MAX};
}

status state_verify(const struct saved_state *state, const struct system *system, orch_error *error)
{
    if (!state->has_hash)
        return STATUS_OK;
    struct state_hash hash;
    state_hash_begin(&hash, state->tier);
    const orch_region domain = grid_region(&system->grid);
    for (struct chunk chunk =
             chunk_first(&domain, system->components[VIEW_STATE], hashed_at_once(system));
         chunk.rows; chunk_next(&chunk)) {
        state_hash_add(&hash, &chunk,
                       (const char *)state->values + (size_t)chunk.first_value * hash.value_bytes);
        if (state->on_disk)
            madvise(state->values, state->bytes, MADV_DONTNEED);
    }
    return state_hash_value(&hash) == state->hash
               ? STATUS_OK
               : FAIL(error, STATUS_CHECK_FAILED,
                      "the snapshot of step %lld was damaged %s, so the run cannot go back to it",
                      (long long)state->step,
                      state->on_disk ? "on the disk" : "in the host's memory");
}

status states_save(struct state_store *store, struct lane *lanes, int count,
                   struct saved_state *states, orch_error *error)
{
    for (int index = 0; index < count; index++) {
        const struct lane *lane = &lanes[index];
        const size_t values = (size_t)region_cells(&lane->instance.box.region) *
                              (size_t)lane->system->components[VIEW_STATE];
        TRY(make_room(store, &states[index], values * tier_bytes(lane->tier), error));
    }
    for (int index = 0; index < count; index++)
        lane_post(&lanes[index], save, &states[index]);
    return lanes_await(lanes, count, error);
}

static status restore(struct lane *lane, void *context, orch_error *error)
{
    struct saved_state *state = context;
    if (!state->values)
        return lane_initialise(lane, NULL, error);
    TRY(lane_write_state(lane, state->step, state->tier, recall_chunk, state, error));
    return state_verify(state, lane->system, error);
}

status states_restore(struct lane *lanes, int count, struct saved_state *states, orch_error *error)
{
    for (int index = 0; index < count; index++)
        lane_post(&lanes[index], restore, &states[index]);
    return lanes_await(lanes, count, error);
}

struct reflection {
    const struct system *image;
    const struct saved_state *original;
};

static status reflect_chunk(void *context, const struct chunk *chunk, void *values,
                            orch_error *error)
{
    (void)error;
    const struct reflection *reflection = context;
    const struct system *image = reflection->image;
    image->model->reflect_state(image->config, image->grid.mirror_axis, reflection->original->tier,
                                reflection->original->values, &chunk->region, values);
    return STATUS_OK;
}

static status restore_reflected(struct lane *lane, void *context, orch_error *error)
{
    const struct saved_state *state = context;
    struct reflection reflection = {lane->system, state};
    return lane_write_state(lane, state->step, state->tier, reflect_chunk, &reflection, error);
}

status state_adopt(struct lane *lane, struct saved_state *state, orch_error *error)
{
    const bool mirrored = lane->system->grid.mirror_axis != NO_AXIS;
    return lane_call(lane, mirrored ? restore_reflected : restore, state, error);
}
