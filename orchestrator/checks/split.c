/* Split mode: one lane runs, and the other replays windows of its run. */
#include "orchestrator/checks/split.h"

#include <math.h>
#include <string.h>

#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/windows.h"
#include "orchestrator/store/folder.h"
#include "support/json.h"

enum { NEVER = -1 };

/* Of a last window that was not planned. Odd and even steps may run different kernels. */
enum { CLOSING_STEPS = 2 };

static status begin(struct check *check, orch_error *error)
{
    struct replay *replay = &((struct split *)check)->replay;
    replay->runner = &check->lanes[0];
    replay->validator = &check->lanes[1];
    replay->link = check->link;
    replay->tiling = &check->plan->tiling;
    TRY(shadow_begin(&((struct split *)check)->shadow, check, error));
    return replay_equip(replay, error);
}

static void end(struct check *check)
{
    struct split *split = (struct split *)check;
    shadow_end(&split->shadow);
    replay_free(&split->replay);
    csv_close(&split->csv);
}

/* The first step, from this one on, at which a window has to be open; or NEVER. The schedule holds
 * wherever the run starts or stops, so a window that was cut short is taken up. */
static int64_t next_required_window(const struct split *split, int64_t step)
{
    const struct plan *plan = split->check.plan;
    const int64_t length = plan->policy.validate.window, phase = step % plan->window_gap;
    if (step >= split->last_step)
        return NEVER;
    const int64_t scheduled = phase < length ? step : step - phase + plan->window_gap;
    const int64_t next = MIN(scheduled, MAX(split->last_step - length, step));
    const bool retry_ahead = split->retry.kind == RETRY_WINDOW && split->retry.window.start >= step;
    return retry_ahead ? MIN(next, split->retry.window.start) : next;
}

static struct window next_window(const struct split *split, int64_t step)
{
    const struct plan *plan = split->check.plan;
    const struct policy_validation *validate = &plan->policy.validate;
    const struct retry *retry = &split->retry;
    if (retry->kind == RETRY_WINDOW && retry->window.start == step)
        return retry->window;
    const int64_t phase = step % plan->window_gap;
    const int64_t passed = phase < validate->window ? phase : 0;
    int64_t length = MIN(validate->window - passed, split->last_step - step);
    if (retry->kind == RETRY_WINDOW && retry->window.start > step)
        length = MIN(length, retry->window.start - step);
    return (struct window){step, step + length, tally_next_tile(&split->tally, &plan->tiling)};
}

static status before_leg(struct check *check, const struct moment *now, int64_t *until,
                         orch_error *error)
{
    struct split *split = (struct split *)check;
    struct replay *replay = &split->replay;
    if (replay->phase == WINDOW_NONE && next_required_window(split, now->step) == now->step) {
        TRY(replay_equip(replay, error));
        TRY(replay_open(replay, next_window(split, now->step), error));
    }
    const int64_t stop =
        replay->phase == WINDOW_OPEN ? replay->window.end : next_required_window(split, now->step);
    if (stop != NEVER)
        *until = MIN(*until, stop);
    return shadow_before_leg(&split->shadow, now->step, until, error);
}

static status close_window(struct split *split, orch_error *error)
{
    struct lane *runner = split->replay.runner;
    TRY(replay_close(&split->replay, error));

    /* A tile may lie where nothing has happened yet, and the run's scale must not come from
     * there. */
    if (lane_scales(runner, split->window_scales) && split->tally.windows == 0 &&
        tiling_count(split->replay.tiling) > 1) {
        const status recorded = lanes_record(runner, 1, ORCH_RECORD_CHECKED, error);
        TRY(recorded == STATUS_UNSTABLE ? STATUS_OK : recorded);
        lane_scales(runner, split->window_scales);
    }
    return STATUS_OK;
}

static status judge_if_due(struct split *split, const struct moment *now, bool settle,
                           struct decision *decision, orch_error *error)
{
    struct replay *replay = &split->replay;
    if (replay->phase == WINDOW_OPEN && (settle || now->step == replay->window.end))
        TRY(close_window(split, error));
    if (replay->phase != WINDOW_CLOSED ||
        !(settle || !check_system(&split->check)->description.uses_devices ||
          next_required_window(split, now->step) == now->step || replay_is_ready(replay)))
        return STATUS_OK;

    TRY(replay_collect(replay, error));
    split->check.settling_seconds = 2 * replay->validator->seconds / replay->validator->cell_steps *
                                    (double)region_cells(&replay->tile.box.region) *
                                    (double)split->check.plan->policy.validate.window;
    return split_judge(split, now, decision, error);
}

static status after_leg(struct check *check, const struct moment *now, struct decision *decision,
                        orch_error *error)
{
    struct split *split = (struct split *)check;
    TRY(judge_if_due(split, now, now->settle, decision, error));
    if (decision->action != DECIDE_GO_ON)
        return STATUS_OK;
    TRY(shadow_after_leg(&split->shadow, now->step, error));
    return split_note_progress(split, error);
}

/* A fault that lasts must not outlive the checks, so a run that ends early gets a last window too,
 * unless a shadow sees its last steps. */
static int64_t step_to_close(struct split *split, const struct ending *ending)
{
    const int64_t steps = split->check.plan->run_case.schedule.steps;
    if (ending->has_run_on || ending->step >= steps)
        return ending->step;
    if (!ending->interrupted && shadow_is_possible(&split->shadow))
        return shadow_plan_early_end(&split->shadow, ending->step);
    const bool closed = split->tally.drift_end == ending->step;
    return closed ? ending->step : MIN(ending->step + CLOSING_STEPS, steps);
}

static status before_end(struct check *check, const struct moment *now, const struct ending *ending,
                         struct decision *decision, orch_error *error)
{
    struct split *split = (struct split *)check;
    const int64_t closing = step_to_close(split, ending);
    if (closing > now->step) {
        split->last_step = closing;
        *decision = (struct decision){DECIDE_RUN_ON, .step = closing};
        return STATUS_OK;
    }
    TRY(shadow_measure(&split->shadow, ending, error));
    return ending->interrupted ? STATUS_OK : split_judge_digits(split, now, decision, error);
}

static status on_unstable(struct check *check, const struct moment *now, struct decision *decision,
                          orch_error *error)
{
    const orch_error instability = *error;
    TRY(judge_if_due((struct split *)check, now, true, decision, error));
    if (decision->action != DECIDE_GO_ON)
        return STATUS_OK;
    *error = instability;
    return split_doubt_instability((struct split *)check, now, decision, error);
}

static void abandon(struct check *check)
{
    replay_abandon(&((struct split *)check)->replay);
    shadow_abandon(&((struct split *)check)->shadow);
}

static bool can_snapshot(const struct check *check, int64_t step)
{
    (void)step;
    const struct split *split = (const struct split *)check;
    return split->replay.phase == WINDOW_NONE && split->retry.kind == RETRY_NONE &&
           split->tally.drift_checked > 0;
}

static json_t *save(const struct check *check)
{
    const struct split *split = (const struct split *)check;
    json_t *saved = tally_save(&split->tally, check_system(check));
    json_object_set_new(saved, "shadow", shadow_save(&split->shadow));
    json_object_set_new(saved, "tier", json_string(tier_name(check->lanes[0].tier)));
    return saved;
}

static status restore(struct check *check, int64_t step, const json_t *saved, orch_error *error)
{
    struct split *split = (struct split *)check;
    struct tally *tally = &split->tally;
    memset(tally, 0, sizeof *tally);
    if (saved && !tally_restore(tally, check_system(check), saved))
        return FAIL(error, STATUS_BAD_INPUT, "the checkpoint's validation totals are damaged");
    if (tally->max_error > check->plan->assignment.tolerance) {
        orch_warn(check->warnings,
                  "earlier windows were off by up to %.2g, which this tolerance does not allow, so "
                  "checks count from step %lld",
                  tally->max_error, (long long)step);
        memset(tally, 0, sizeof *tally);
        tally_restart_drift(tally, step);
    }
    const bool same_tier = strcmp(json_text_at(saved, "tier"), tier_name(check->lanes->tier)) == 0;
    if (!same_tier)
        tally_restart_drift(tally, step);
    split->last_step = check->plan->run_case.schedule.steps;
    TRY(shadow_restore(&split->shadow, step, same_tier ? json_at(saved, "shadow") : NULL, error));
    return csv_open(&split->csv, check->folder, FILE_NOISE,
                    "step,time,error,drift,tier,window_start,tile,i,j,k", saved ? step : -1, error);
}

static status conclude(struct check *check, int64_t step, bool complete, orch_results *results,
                       struct findings *findings, orch_error *error)
{
    const struct split *split = (const struct split *)check;
    const struct tally *tally = &split->tally;
    const double cell_steps = (double)grid_cells(&check_system(check)->grid) * (double)step;
    const bool any = tally->windows + check->log->failed_windows > 0;
    findings->windows = (struct window_findings){
        .passed = tally->windows,
        .max_error = any ? MAX(tally->max_error, split->fatal_error) : NAN,
        .coverage = cell_steps > 0 ? tally->checked / cell_steps : 0,
        .drift = MAX(tally_drift(tally, check_system(check)), split->fatal_drift),
        .trace = tally->trace,
    };
    if (complete)
        shadow_conclude(&split->shadow, step, results, &findings->shadow);
    const bool demanded = check->plan->policy.validate.digits != POLICY_AUTO;
    return complete && demanded && split->judged_digits && split_lacks_digits(split, error)
               ? STATUS_CHECK_FAILED
               : STATUS_OK;
}

const struct check_ops split_check = {
    .bytes = sizeof(struct split),
    .begin = begin,
    .end = end,
    .before_leg = before_leg,
    .after_leg = after_leg,
    .on_unstable = on_unstable,
    .abandon = abandon,
    .before_end = before_end,
    .can_snapshot = can_snapshot,
    .save = save,
    .restore = restore,
    .conclude = conclude,
};
