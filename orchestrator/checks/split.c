/* Split mode: one lane runs, and the other replays windows of its run. */
#include "orchestrator/checks/split.h"

#include <math.h>
#include <string.h>

#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/windows.h"
#include "orchestrator/store/folder.h"
#include "support/json.h"

enum { NEVER = -1, LEAST_GAP = 500, GAPS_IN_THE_PAST = 8, FEWEST_GAPS = 16 };

static status begin(struct check *check, orch_error *error)
{
    struct replay *replay = &((struct split *)check)->replay;
    replay->runner = &check->lanes[0];
    replay->validator = &check->lanes[1];
    replay->link = check->link;
    replay->tiling = &check->plan->tiling;
    return replay_equip(replay, error);
}

static void end(struct check *check)
{
    struct split *split = (struct split *)check;
    replay_free(&split->replay);
    csv_close(&split->csv);
}

/* A model on the host alone can take many steps in the time of one window, so the clock might give
 * it only the first, and another outcome each time. */
static bool ignores_the_clock(const struct split *split)
{
    return !check_system(&split->check)->description.uses_devices;
}

/* Where the window that ends with the run starts, if that is ahead. */
static int64_t last_window(const struct split *split, int64_t step)
{
    const struct plan *plan = split->check.plan;
    const int64_t steps = plan->run_case.schedule.steps;
    return step < steps ? MAX(steps - plan->policy.validate.window, step) : NEVER;
}

/* In half storage only the drift can show a stall, so there too the windows that it rests on cannot
 * be left to the clock. */
static int64_t next_drift_sample(const struct split *split, int64_t step)
{
    if (split->replay.runner->tier != TIER_F16S && !ignores_the_clock(split))
        return NEVER;
    const int64_t steps = split->check.plan->run_case.schedule.steps;
    const int64_t gap = ignores_the_clock(split) ? MIN(steps / FEWEST_GAPS, LEAST_GAP) : LEAST_GAP;
    const int64_t after =
        split->replay.phase == WINDOW_NONE ? split->tally.drift_end : split->replay.window.end;
    return MIN(MAX(after + MAX(gap, after / GAPS_IN_THE_PAST), step), last_window(split, step));
}

/* The first step, from this one on, at which a window has to be open; or NEVER. An explicit
 * schedule holds wherever the run starts or stops, so a window that was cut short is taken up. */
static int64_t next_required_window(const struct split *split, int64_t step)
{
    const struct policy_validation *validate = &split->check.plan->policy.validate;
    const bool retry_ahead = split->retry.kind == RETRY_WINDOW && split->retry.window.start >= step;
    const int64_t retry = retry_ahead ? split->retry.window.start : NEVER;
    if (validate->every == POLICY_AUTO)
        return retry_ahead ? retry : next_drift_sample(split, step);
    const int64_t phase = step % validate->every;
    int64_t scheduled = phase < validate->window ? step : step - phase + validate->every;
    if (ignores_the_clock(split) && last_window(split, step) != NEVER)
        scheduled = MIN(scheduled, last_window(split, step));
    return retry == NEVER ? scheduled : MIN(scheduled, retry);
}

static bool wants_a_window(const struct split *split, const struct moment *now)
{
    if (next_required_window(split, now->step) == now->step)
        return true;
    const bool affordable =
        !ignores_the_clock(split) &&
        (split->window_cost == 0 ||
         split->sending_seconds + split->window_cost <= WINDOW_TIME_SHARE * now->seconds);
    return split->check.plan->policy.validate.every == POLICY_AUTO &&
           split->retry.kind != RETRY_WINDOW && (split->tally.drift_checked == 0 || affordable);
}

static struct window next_window(const struct split *split, int64_t step)
{
    const struct plan *plan = split->check.plan;
    const struct policy_validation *validate = &plan->policy.validate;
    const struct retry *retry = &split->retry;
    if (retry->kind == RETRY_WINDOW && retry->window.start == step)
        return retry->window;
    const int64_t phase = validate->every == POLICY_AUTO ? 0 : step % validate->every;
    const int64_t passed = phase < validate->window ? phase : 0;
    int64_t length = MIN(validate->window - passed, plan->run_case.schedule.steps - step);
    if (retry->kind == RETRY_WINDOW)
        length = MIN(length, retry->window.start - step);
    return (struct window){step, step + length, tally_next_tile(&split->tally, &plan->tiling)};
}

static status before_leg(struct check *check, const struct moment *now, int64_t *until,
                         orch_error *error)
{
    struct split *split = (struct split *)check;
    struct replay *replay = &split->replay;
    if (replay->phase == WINDOW_NONE && wants_a_window(split, now)) {
        TRY(replay_equip(replay, error));
        const double start = wall_seconds();
        TRY(replay_open(replay, next_window(split, now->step), error));
        split->window_cost = wall_seconds() - start;
        split->sending_seconds += split->window_cost;
    }
    const int64_t stop =
        replay->phase == WINDOW_OPEN ? replay->window.end : next_required_window(split, now->step);
    if (stop != NEVER)
        *until = MIN(*until, stop);
    return STATUS_OK;
}

static status close_window(struct split *split, orch_error *error)
{
    struct lane *runner = split->replay.runner;
    const double start = wall_seconds();
    TRY(replay_close(&split->replay, error));
    const double seconds = wall_seconds() - start;
    split->window_cost += seconds;
    split->sending_seconds += seconds;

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
        !(settle || ignores_the_clock(split) ||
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
    return decision->action == DECIDE_GO_ON ? split_note_progress(split, error) : STATUS_OK;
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

static bool can_snapshot(const struct check *check, int64_t step)
{
    (void)step;
    const struct split *split = (const struct split *)check;
    return split->replay.phase == WINDOW_NONE && split->retry.kind == RETRY_NONE &&
           split->tally.drift_checked > 0;
}

static json_t *save(const struct check *check)
{
    json_t *saved = tally_save(&((const struct split *)check)->tally, check_system(check));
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
    if (strcmp(json_text_at(saved, "tier"), tier_name(check->lanes[0].tier)) != 0)
        tally_restart_drift(tally, step);
    return csv_open(&split->csv, check->folder, FILE_NOISE,
                    "step,time,error,drift,tier,window_start,tile,i,j,k", saved ? step : -1, error);
}

static status conclude(struct check *check, int64_t step, bool complete, orch_results *results,
                       struct findings *findings, orch_error *error)
{
    (void)complete, (void)results, (void)error;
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
    return STATUS_OK;
}

const struct check_ops split_check = {
    .bytes = sizeof(struct split),
    .begin = begin,
    .end = end,
    .before_leg = before_leg,
    .after_leg = after_leg,
    .on_unstable = on_unstable,
    .can_snapshot = can_snapshot,
    .save = save,
    .restore = restore,
    .conclude = conclude,
};
