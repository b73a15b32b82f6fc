#include "orchestrator/run/saving.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "orchestrator/checks/guard.h"
#include "orchestrator/checks/third_opinion.h"
#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/recording.h"
#include "orchestrator/lanes/views.h"
#include "orchestrator/store/checkpoint.h"
#include "support/common.h"
#include "support/files.h"
#include "support/json.h"

json_t *arrangement_json(const struct plan *plan)
{
    return json_pack("{s:s, s:i, s:i}", "mode", mode_name(plan->policy.mode), "lanes", plan->moving,
                     "mirror_axis", plan->mirror_axis);
}

static json_t *document_json(const struct trajectory *trajectory)
{
    const struct ledger *ledger = &trajectory->ledger;
    const struct guard_findings guard =
        guard_findings_of(trajectory->lanes, &ledger->log, trajectory->step);
    return json_pack("{s:{s:I, s:I}, s:o, s:o?, s:{s:o, s:I, s:I, s:f, s:f, s:o}}", "guard",
                     "steps", (json_int_t)guard.steps, "alarms", (json_int_t)guard.alarms,
                     "arrangement", arrangement_json(trajectory->plan), "totals",
                     trajectory_totals(trajectory), "ledger", "events", events_json(&ledger->log),
                     "failed_windows", (json_int_t)ledger->log.failed_windows, "rollbacks",
                     (json_int_t)ledger->log.rollbacks, "seconds", ledger->seconds,
                     "checking_seconds", ledger->checking_seconds, "history",
                     stretches_json(&ledger->stretches, trajectory->step));
}

static struct spool *spool_of(const struct lane *first)
{
    return first->worker ? first->worker->workspace.spool : NULL;
}

static status write_chunk(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    const struct saving *saving = context;
    return checkpoint_write_rows(saving->writer, chunk->rows, values, error);
}

static status write_and_hash_chunk(void *context, const struct chunk *chunk, void *values,
                                   orch_error *error)
{
    struct saving *saving = context;
    state_hash_add(&saving->hash, chunk, values);
    return write_chunk(saving, chunk, values, error);
}

static status write_state(struct lane *lane, void *context, orch_error *error)
{
    struct saving *saving = context;
    const orch_region *box = &lane->instance.box.region;
    if (lane->index > 0)
        return lane_read(lane, VIEW_STATE, box, write_chunk, saving, error);
    state_hash_begin(&saving->hash, lane->tier);
    return lane_read_behind(lane, VIEW_STATE, box,
                            saving->last ? write_and_hash_chunk : write_chunk, saving, error);
}

/* From `saved` if given, or else from the lane's device. */
static status write_lane(struct saving *saving, struct lane *lane, int64_t step,
                         const struct saved_state *saved, orch_error *error)
{
    struct checkpoint_lane entry = {.tier = saved ? saved->tier : lane->tier, .step = step};
    status result = lane_save_records(lane, &entry.recorder, error);
    if (result == STATUS_OK)
        result = checkpoint_add_lane(saving->writer, &entry, error);
    bytes_free(&entry.recorder);
    TRY(result);
    const orch_region domain = grid_region(&lane->system->grid);
    if (saved) {
        TRY(checkpoint_write_rows(saving->writer, region_rows(&domain), saved->values, error));
        return state_verify(saved, lane->system, error);
    }
    TRY(lane_call(lane, write_state, saving, error));
    return lane_call(lane, lane_guard, NULL, error);
}

status saving_finish(struct saving *saving, struct trajectory *trajectory, status so_far,
                     orch_error *error)
{
    orch_error later;
    struct spool *spool = spool_of(trajectory->lanes);
    const status result =
        spool ? spool_drain(spool, so_far == STATUS_OK ? error : &later) : STATUS_OK;
    checkpoint_writer_free(saving->writer);
    saving->writer = NULL;
    return so_far == STATUS_OK ? result : so_far;
}

/* All but the commit. */
static status write_checkpoint(struct saving *saving, struct trajectory *trajectory,
                               const struct saved_state *saved, orch_error *error)
{
    struct lane *lanes = trajectory->lanes;
    if (saving->writer)
        TRY(saving_finish(saving, trajectory, STATUS_OK, error));
    saving->started = wall_seconds();
    TRY(lanes->recording->sync_recorder(&lanes->recorder, error));
    char *path = path_join(saving->folder->path, FILE_CHECKPOINT);
    json_t *document = document_json(trajectory);
    const bool whole = json_object_set_new(document, "policy", json_text(saving->policy)) == 0;
    status result = path && whole
                        ? checkpoint_begin(path, &trajectory->plan->run_case, trajectory->step,
                                           document, &saving->writer, error)
                        : OUT_OF_MEMORY(error);
    for (int lane = 0; lane < trajectory->plan->moving && result == STATUS_OK; lane++) {
        result = lane == 1 ? spool_drain(spool_of(lanes), error) : STATUS_OK;
        if (result == STATUS_OK)
            result = write_lane(saving, &lanes[lane], trajectory->step, saved ? &saved[lane] : NULL,
                                error);
    }
    json_decref(document);
    free(path);
    return result;
}

static status commit(const void *note, void *no_data, orch_error *error)
{
    (void)no_data;
    struct saving *saving = *(struct saving *const *)note;
    TRY(checkpoint_commit(saving->writer, error));
    saving->seconds = wall_seconds() - saving->started;
    saving->under_way = false;
    return STATUS_OK;
}

/* Behind the rows, and behind the model's own files up to this step. */
static status send_commit(struct lane *lane, void *context, orch_error *error)
{
    const struct spool_parcel parcel = {
        .take = commit, .note = (const void *)&context, .note_bytes = sizeof context};
    return spool_flush(spool_of(lane), spool_send(spool_of(lane), &parcel, error), error);
}

status saving_begin(struct saving *saving, struct trajectory *trajectory, orch_error *error)
{
    TRY(lanes_record(trajectory->lanes, trajectory->plan->moving, ORCH_RECORD_CHECKED, error));
    TRY(write_checkpoint(saving, trajectory, NULL, error));
    /* Last, so that it covers the reading of the state as well. */
    if (trajectory->check)
        TRY(third_opinion_of_moving_lanes(trajectory->check, error));
    saving->under_way = true;
    TRY(lane_call(trajectory->lanes, send_commit, saving, error));
    saving->step = trajectory->step;
    return STATUS_OK;
}

status saving_save_last(struct saving *saving, struct trajectory *trajectory, orch_error *error)
{
    saving->last = true;
    const status result =
        saving_finish(saving, trajectory, saving_begin(saving, trajectory, error), error);
    saving->last = result == STATUS_OK;
    return result;
}

status saving_discard(struct saving *saving, struct trajectory *trajectory, orch_error *error)
{
    TRY(saving_finish(saving, trajectory, STATUS_OK, error));
    char *path = path_join(saving->folder->path, FILE_CHECKPOINT);
    const bool gone = path && (unlink(path) == 0 || errno == ENOENT);
    const status result = gone ? STATUS_OK
                               : FAIL(error, STATUS_SYSTEM_FAILED, "cannot remove %s/%s: %s",
                                      saving->folder->path, FILE_CHECKPOINT, strerror(errno));
    free(path);
    saving->step = gone ? -1 : saving->step;
    return result;
}

status saving_save_snapshot(struct saving *saving, const struct snapshot *snapshot,
                            struct trajectory *trajectory, orch_error *error)
{
    if (!snapshot || snapshot->step == 0)
        return STATUS_OK;
    TRY(saving_finish(saving, trajectory, STATUS_OK, error));
    TRY(snapshot_restore_records(snapshot, trajectory, error));
    status result = write_checkpoint(saving, trajectory, snapshot->states, error);
    if (result == STATUS_OK)
        result = checkpoint_commit(saving->writer, error);
    if (result == STATUS_OK)
        saving->step = trajectory->step;
    return saving_finish(saving, trajectory, result, error);
}
