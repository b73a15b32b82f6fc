#include "orchestrator/run/resume.h"

#include <stdlib.h>
#include <unistd.h>

#include "orchestrator/run/snapshots.h"
#include "support/common.h"
#include "support/files.h"
#include "support/json.h"

/* Totals carry over only to a run whose lanes mean the same. */
static json_t *arrangement_json(const struct run *run)
{
    return json_pack("{s:s, s:i, s:i}", "mode", mode_name(run->plan.policy.mode), "lanes",
                     run->plan.moving, "mirror_axis", run->plan.mirror_axis);
}

static bool same_arrangement(const struct run *run, const struct checkpoint *checkpoint)
{
    json_t *own = arrangement_json(run);
    const bool same = json_equal(own, json_at(checkpoint->document, "arrangement"));
    json_decref(own);
    return same && checkpoint->lane_count == run->plan.moving;
}

static json_t *document_json(const struct run *run)
{
    const struct ledger *ledger = &run->ledger;
    return json_pack("{s:o, s:o?, s:{s:O, s:I, s:I, s:f, s:f}}", "arrangement",
                     arrangement_json(run), "totals", run->mode->save ? run->mode->save(run) : NULL,
                     "ledger", "events", ledger->events, "failed_windows",
                     (json_int_t)ledger->failed_windows, "rollbacks", (json_int_t)ledger->rollbacks,
                     "seconds", ledger->seconds, "checking_seconds", ledger->checking_seconds);
}

static status write_chunk(void *context, const struct chunk *chunk, void *values,
                          struct error *error)
{
    const struct saving *saving = context;
    return checkpoint_write_rows(saving->writer, chunk->rows, values, error);
}

static status write_and_hash_chunk(void *context, const struct chunk *chunk, void *values,
                                   struct error *error)
{
    struct saving *saving = context;
    state_hash_add(&saving->hash, chunk, values);
    return write_chunk(saving, chunk, values, error);
}

/* Only the first lane has a spool. */
static status write_state(struct lane *lane, void *context, struct error *error)
{
    struct saving *saving = context;
    const struct region *box = &lane->solver->setup.box.region;
    if (!lane->spool)
        return lane_read(lane, VIEW_STATE, box, write_chunk, saving, error);
    state_hash_begin(&saving->hash, lane->tier);
    return lane_read_behind(lane, VIEW_STATE, box,
                            saving->last ? write_and_hash_chunk : write_chunk, saving, error);
}

/* From `saved` if given, or else from the lane's device. */
static status write_lane(struct run *run, struct lane *lane, const struct saved_state *saved)
{
    struct checkpoint_writer *writer = run->saving.writer;
    if (lane->index > 0)
        TRY(spool_drain(run->lanes[0].spool, run->error));
    struct checkpoint_lane entry = {.tier = saved ? saved->tier : lane->tier, .step = run->step};
    status result = recorder_save(lane->recorder, &entry.recorder, run->error);
    if (result == STATUS_OK)
        result = checkpoint_add_lane(writer, &entry, run->error);
    bytes_free(&entry.recorder);
    TRY(result);

    const struct region domain = grid_region(&lane->problem.grid);
    return saved ? checkpoint_write_rows(writer, region_rows(&domain), saved->values, run->error)
                 : lane_call(lane, write_state, &run->saving, run->error);
}

static status finish_checkpoint(struct run *run, struct error *error)
{
    const status result = run->lanes[0].spool ? spool_drain(run->lanes[0].spool, error) : STATUS_OK;
    checkpoint_writer_free(run->saving.writer);
    run->saving.writer = NULL;
    return result;
}

status resume_finish(struct run *run, status so_far)
{
    struct error later;
    const status result = finish_checkpoint(run, so_far == STATUS_OK ? run->error : &later);
    return so_far == STATUS_OK ? result : so_far;
}

/* All but the commit. */
static status write_checkpoint(struct run *run, const struct saved_state *saved)
{
    if (run->saving.writer)
        TRY(finish_checkpoint(run, run->error));
    run->saving.started = wall_seconds();
    TRY(recorder_sync(run->lanes[0].recorder, run->error));
    char *path = path_join(run->folder.path, FILE_CHECKPOINT);
    json_t *document = document_json(run);
    status result = path && document ? checkpoint_begin(path, &run->plan.flow_case, run->step,
                                                        document, &run->saving.writer, run->error)
                                     : OUT_OF_MEMORY(run->error);
    for (int lane = 0; lane < run->plan.moving && result == STATUS_OK; lane++)
        result = write_lane(run, &run->lanes[lane], saved ? &saved[lane] : NULL);
    json_decref(document);
    free(path);
    return result;
}

static status commit(const void *note, void *no_data, struct error *error)
{
    (void)no_data;
    struct saving *saving = *(struct saving *const *)note;
    TRY(checkpoint_commit(saving->writer, error));
    saving->seconds = wall_seconds() - saving->started;
    saving->under_way = false;
    return STATUS_OK;
}

/* Behind the rows, and behind the field files up to this step. */
static status send_commit(struct lane *lane, void *context, struct error *error)
{
    const struct spool_parcel parcel = {
        .take = commit, .note = (const void *)&context, .note_bytes = sizeof context};
    return spool_flush(lane->spool, spool_send(lane->spool, &parcel, error), error);
}

status resume_save_behind(struct run *run)
{
    TRY(run_observe(run, OBSERVE_CHECKED));
    TRY(write_checkpoint(run, NULL));
    run->saving.under_way = true;
    TRY(lane_call(&run->lanes[0], send_commit, &run->saving, run->error));
    run->checkpoint_step = run->step;
    return STATUS_OK;
}

status resume_save(struct run *run)
{
    return resume_finish(run, resume_save_behind(run));
}

status resume_save_last(struct run *run)
{
    run->saving.last = true;
    const status result = resume_save(run);
    run->saving.last = result == STATUS_OK;
    return result;
}

/* Without the devices, which may be lost. */
status resume_save_snapshot(struct run *run)
{
    if (!run->trusted || run->trusted->step == 0)
        return STATUS_OK;
    TRY(finish_checkpoint(run, run->error));
    TRY(snapshot_restore_records(run));
    status result = write_checkpoint(run, run->trusted->states);
    if (result == STATUS_OK)
        result = checkpoint_commit(run->saving.writer, run->error);
    if (result == STATUS_OK)
        run->checkpoint_step = run->step;
    return resume_finish(run, result);
}

status resume_open(const struct run *run, struct checkpoint *checkpoint)
{
    char *path = path_join(run->folder.path, FILE_CHECKPOINT);
    if (!path)
        return OUT_OF_MEMORY(run->error);
    status result = STATUS_OK;
    if (access(path, F_OK) == 0)
        result = checkpoint_open(path, &run->plan.flow_case, checkpoint, run->error);
    if (result == STATUS_OK && checkpoint->lane_count > 0 && run->plan.mirror_axis != NO_AXIS &&
        !same_arrangement(run, checkpoint))
        result = FAIL(run->error, STATUS_BAD_INPUT,
                      "%s holds no lane with that --vary. Resume as the run began, or start afresh",
                      path);
    free(path);
    return result;
}

struct reading {
    struct checkpoint *checkpoint;
    int lane;
};

static status read_chunk(void *context, const struct chunk *chunk, void *values,
                         struct error *error)
{
    const struct reading *reading = context;
    return checkpoint_read_rows(reading->checkpoint, reading->lane, chunk->first_row, chunk->rows,
                                values, error);
}

static status read_state(struct lane *lane, void *context, struct error *error)
{
    const struct reading *reading = context;
    const struct checkpoint *checkpoint = reading->checkpoint;
    return lane_write_state(lane, checkpoint->step, checkpoint->lanes[reading->lane].tier,
                            read_chunk, context, error);
}

/* A lane that had escalated does not start again from the bottom of its list. */
static enum tier tier_to_resume_in(const struct tier_list *tiers, enum tier saved)
{
    for (int index = 0; index < tiers->count; index++)
        if (tiers->tiers[index] == saved)
            return saved;
    return tiers->tiers[0];
}

static status load_ledger(struct run *run, const json_t *document)
{
    struct ledger *ledger = &run->ledger;
    json_t *events = NULL;
    json_int_t failed_windows, rollbacks;
    if (json_unpack(json_at(document, "ledger"), "{s:o, s:I, s:I, s:F, s:F}", "events", &events,
                    "failed_windows", &failed_windows, "rollbacks", &rollbacks, "seconds",
                    &ledger->seconds, "checking_seconds", &ledger->checking_seconds) != 0 ||
        json_array_extend(ledger->events, events) != 0)
        return FAIL(run->error, STATUS_BAD_INPUT, "the checkpoint in %s lacks the run's totals",
                    run->folder.path);
    ledger->failed_windows = failed_windows;
    ledger->rollbacks = rollbacks;
    return STATUS_OK;
}

status resume_load(struct run *run, struct checkpoint *checkpoint)
{
    const bool same = same_arrangement(run, checkpoint);
    run->step = run->resumed_from = run->checkpoint_step = checkpoint->step;
    TRY(load_ledger(run, checkpoint->document));
    for (int index = 0; index < run->plan.moving; index++) {
        struct lane *lane = &run->lanes[index];
        struct reading reading = {checkpoint, same ? index : 0};
        const struct checkpoint_lane *saved = &checkpoint->lanes[reading.lane];
        if (same)
            lane->tier = tier_to_resume_in(&plan_cast(&run->plan, index)->tiers, saved->tier);
        if (lane->tier != saved->tier)
            warn(lane->warnings, "a lane that was saved in %s continues in %s from step %lld",
                 tier_name(saved->tier), tier_name(lane->tier), (long long)run->step);
        TRY(lane_call(lane, read_state, &reading, run->error));
        TRY(recorder_restore(lane->recorder, &saved->recorder, run->error));
    }
    if (!run->mode->restore)
        return STATUS_OK;
    if (!same)
        warn(&run->command->warnings,
             "the checkpoint is from another mode, or has other --members or --vary, so every lane "
             "starts from its first one, and checks count from step %lld",
             (long long)run->step);
    return run->mode->restore(run, same ? json_at(checkpoint->document, "totals") : NULL);
}
