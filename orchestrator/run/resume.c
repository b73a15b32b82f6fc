#include "orchestrator/run/resume.h"

#include "orchestrator/lanes/recording.h"
#include "orchestrator/lanes/views.h"
#include "orchestrator/run/own_files.h"
#include "orchestrator/run/saving.h"
#include "orchestrator/store/folder.h"
#include "support/files.h"
#include "support/json.h"

static bool same_arrangement(const struct plan *plan, const struct checkpoint *checkpoint)
{
    json_t *own = arrangement_json(plan);
    const bool same = json_equal(own, json_at(checkpoint->document, "arrangement"));
    json_decref(own);
    return same && checkpoint->lane_count == plan->moving;
}

status resume_open(const struct plan *plan, const char *folder, struct checkpoint *checkpoint,
                   orch_error *error)
{
    if (!file_exists(folder, FILE_CHECKPOINT))
        return STATUS_OK;
    const struct file_path path = path_in(folder, FILE_CHECKPOINT);
    TRY(checkpoint_open(path.text, &plan->run_case, checkpoint, error));
    if (plan->mirror_axis != NO_AXIS && !same_arrangement(plan, checkpoint))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s holds no lane with that --vary. Resume as the run began, or start afresh",
                    path.text);
    return STATUS_OK;
}

struct reading {
    struct checkpoint *checkpoint;
    int lane;
    const struct system *system; /* which may be a mirror image of the case's */
};

static status read_chunk(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    const struct reading *reading = context;
    return checkpoint_read_state(reading->checkpoint, reading->lane, reading->system,
                                 chunk->first_row, chunk->rows, values, error);
}

static status read_state(struct lane *lane, void *context, orch_error *error)
{
    const struct reading *reading = context;
    const struct checkpoint *checkpoint = reading->checkpoint;
    return lane_write_state(lane, checkpoint->step, checkpoint->lanes[reading->lane].tier,
                            read_chunk, context, error);
}

/* A lane that had escalated does not start again from the bottom of its list. */
static orch_tier tier_to_resume_in(const struct tier_list *tiers, orch_tier saved)
{
    for (int index = 0; index < tiers->count; index++)
        if (tiers->tiers[index] == saved)
            return saved;
    return tiers->tiers[0];
}

static bool load_ledger(struct ledger *ledger, json_t *saved)
{
    json_t *events = NULL;
    json_int_t failed_windows = 0, rollbacks = 0;
    const bool whole =
        json_unpack(saved, "{s:o, s:I, s:I, s:F, s:F}", "events", &events, "failed_windows",
                    &failed_windows, "rollbacks", &rollbacks, "seconds", &ledger->seconds,
                    "checking_seconds", &ledger->checking_seconds) == 0 &&
        events_from_json(events, &ledger->log);
    ledger->log.failed_windows = failed_windows;
    ledger->log.rollbacks = rollbacks;
    ledger->earlier_seconds = ledger->seconds;
    return whole;
}

/* The first release kept no history, and tells only how its last steps were taken. */
static bool load_stretches(struct stretches *stretches, const struct checkpoint *checkpoint)
{
    const json_t *saved = json_at(checkpoint->document, "ledger.history");
    if (saved)
        return stretches_from_json(saved, stretches);
    const struct stretch all = {.tier = checkpoint->lanes->tier,
                                .checked = json_is_object(json_at(checkpoint->document, "totals"))};
    return stretches_go_on(stretches, &all, &(orch_error){0}) == STATUS_OK;
}

/* Nor had it a guard. */
static void load_guard(struct event_log *log, const struct checkpoint *checkpoint)
{
    const json_t *saved = json_at(checkpoint->document, "guard");
    log->alarms = json_integer_value(json_at(saved, "alarms"));
    log->guarded_at_resume = json_integer_value(json_at(saved, "steps"));
    log->unguarded_steps = checkpoint->step - log->guarded_at_resume;
}

status resume_load(struct trajectory *trajectory, struct checkpoint *checkpoint, orch_error *error)
{
    const struct plan *plan = trajectory->plan;
    const bool same = same_arrangement(plan, checkpoint);
    trajectory->step = checkpoint->step;
    load_guard(&trajectory->ledger.log, checkpoint);
    if (!load_ledger(&trajectory->ledger, json_at(checkpoint->document, "ledger")) ||
        !load_stretches(&trajectory->ledger.stretches, checkpoint))
        return FAIL(error, STATUS_BAD_INPUT, "the checkpoint in %s lacks the run's totals",
                    trajectory->lanes->recorder.folder);
    for (int index = 0; index < plan->moving; index++) {
        struct lane *lane = &trajectory->lanes[index];
        struct reading reading = {checkpoint, same ? index : 0, lane->system};
        const struct checkpoint_lane *saved = &checkpoint->lanes[reading.lane];
        if (same)
            lane->tier = tier_to_resume_in(&plan_lane(plan, index)->tiers, saved->tier);
        if (lane->tier != saved->tier)
            orch_warn(lane->warnings, "a lane that was saved in %s continues in %s from step %lld",
                      tier_name(saved->tier), tier_name(lane->tier), (long long)checkpoint->step);
        TRY(lane_call(lane, read_state, &reading, error));
        TRY(lane_restore_records(lane, &saved->recorder, error));
    }
    if (trajectory->check && !same)
        orch_warn(
            trajectory->check->warnings,
            "the checkpoint is from another mode, or has other --members or --vary, so every lane "
            "starts from its first one, and checks count from step %lld",
            (long long)checkpoint->step);
    orch_warnings *warnings = trajectory->lanes->warnings;
    if (checkpoint->step > plan->run_case.schedule.steps)
        orch_warn(
            warnings,
            "the case ends at step %lld, but its checkpoint is at step %lld, and these results "
            "are from there. To go on, give a later time.end or time.steps",
            (long long)plan->run_case.schedule.steps, (long long)checkpoint->step);
    if (!trajectory->check && checkpoint->lane_count > 1)
        orch_warn(warnings,
                  "the run goes on from the first of %d saved lanes, and drops the others",
                  checkpoint->lane_count);
    json_t *totals = same && trajectory->check ? json_at(checkpoint->document, "totals") : NULL;
    totals = json_is_null(totals) ? NULL : totals;
    TRY(own_files_sort_noise(trajectory->lanes->recorder.folder, checkpoint->step, totals, warnings,
                             error));
    return trajectory_restore_totals(trajectory, totals, error);
}
