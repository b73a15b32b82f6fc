/* Split mode: one lane runs, and the other replays windows of its run. */
#include "orchestrator/modes/split.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/modes/modes.h"
#include "orchestrator/plan/describe.h"
#include "orchestrator/plan/windows.h"
#include "support/common.h"
#include "support/json.h"

enum { NEVER = -1, LEAST_GAP = 500, GAPS_IN_THE_PAST = 8 };

static status begin(struct run *run)
{
    struct split *split = run->mode_state = calloc(1, sizeof *split);
    if (!split)
        return OUT_OF_MEMORY(run->error);
    split->audit.runner = &run->lanes[0];
    split->audit.validator = &run->lanes[1];
    split->audit.link = run->link;
    split->audit.tiling = &run->plan.tiling;
    return audit_equip(&split->audit, run->error);
}

static void end(struct run *run)
{
    struct split *split = run->mode_state;
    audit_free(&split->audit);
    csv_close(&split->csv);
    free(split);
}

/* In half storage only the drift can show a stall, so the windows that it rests on cannot be left
 * to the clock. The last one ends with the run. */
static int64_t next_drift_sample(const struct run *run, const struct split *split)
{
    if (run->lanes[0].tier != TIER_F16S)
        return NEVER;
    const int64_t window = run->plan.policy.validate.window;
    const int64_t after =
        split->audit.phase == AUDIT_IDLE ? split->tally.drift_end : split->audit.window.end;
    const int64_t due = after + MAX(LEAST_GAP, after / GAPS_IN_THE_PAST);
    const int64_t start = MAX(MIN(due, run->plan.flow_case.steps - window), run->step);
    return start < run->plan.flow_case.steps ? start : NEVER;
}

/* The first step, from the present one on, at which a window has to be open; or NEVER. An explicit
 * schedule holds wherever the run starts or stops, so a window that was cut short is taken up. */
static int64_t next_obligation(const struct run *run, const struct split *split)
{
    const struct policy_validation *validate = &run->plan.policy.validate;
    const bool retry_ahead =
        split->retry.kind == RETRY_WINDOW && split->retry.window.start >= run->step;
    const int64_t retry = retry_ahead ? split->retry.window.start : NEVER;
    if (validate->every == POLICY_AUTO)
        return retry_ahead ? retry : next_drift_sample(run, split);
    const int64_t phase = run->step % validate->every;
    const int64_t scheduled =
        phase < validate->window ? run->step : run->step - phase + validate->every;
    return retry == NEVER ? scheduled : MIN(scheduled, retry);
}

static bool can_afford_a_window(const struct run *run, const struct split *split)
{
    const double seconds = run->ledger.seconds - run->earlier_seconds;
    return split->sending_seconds + split->window_cost <= WINDOW_TIME_SHARE * seconds;
}

static bool wants_a_window(const struct run *run, const struct split *split)
{
    if (next_obligation(run, split) == run->step)
        return true;
    return run->plan.policy.validate.every == POLICY_AUTO && split->retry.kind != RETRY_WINDOW &&
           (split->tally.drift_checked == 0 || split->window_cost == 0 ||
            can_afford_a_window(run, split));
}

static struct window next_window(const struct run *run, const struct split *split)
{
    const struct policy_validation *validate = &run->plan.policy.validate;
    const struct retry *retry = &split->retry;
    if (retry->kind == RETRY_WINDOW && retry->window.start == run->step)
        return retry->window;
    const int64_t passed = validate->every == POLICY_AUTO ? 0 : run->step % validate->every;
    int64_t length = MIN(validate->window - passed, run->plan.flow_case.steps - run->step);
    if (retry->kind == RETRY_WINDOW)
        length = MIN(length, retry->window.start - run->step);
    return (struct window){run->step, run->step + length,
                           tally_next_tile(&split->tally, &run->plan.tiling)};
}

static status before_leg(struct run *run, int64_t *until)
{
    struct split *split = run->mode_state;
    struct audit *audit = &split->audit;
    if (audit->phase == AUDIT_IDLE && wants_a_window(run, split)) {
        TRY(audit_equip(audit, run->error));
        const double start = wall_seconds();
        TRY(audit_open(audit, next_window(run, split), run->error));
        split->window_cost = wall_seconds() - start;
        split->sending_seconds += split->window_cost;
    }
    const int64_t stop =
        audit->phase == AUDIT_OPEN ? audit->window.end : next_obligation(run, split);
    if (stop != NEVER)
        *until = MIN(*until, stop);
    return STATUS_OK;
}

static status close_window(struct run *run, struct split *split)
{
    const double start = wall_seconds();
    TRY(audit_close(&split->audit, run->error));
    const double seconds = wall_seconds() - start;
    split->window_cost += seconds;
    split->sending_seconds += seconds;

    /* A tile may lie where nothing has happened yet, and the run's scale must not come from
     * there. */
    if (split->tally.windows == 0 && tiling_count(&run->plan.tiling) > 1 &&
        run_speed_scale(run) == 0) {
        const status observed = run_observe(run, OBSERVE_CHECKED);
        TRY(observed == STATUS_UNSTABLE ? STATUS_OK : observed);
    }
    split->window_speed = run_speed_scale(run);
    return STATUS_OK;
}

static status collect_and_judge(struct run *run, struct split *split)
{
    TRY(audit_collect(&split->audit, run->error));
    const struct lane *validator = split->audit.validator;
    run->settling_seconds = 2 * validator->seconds / validator->cell_steps *
                            (double)region_cells(&split->audit.tile.box.region) *
                            (double)run->plan.policy.validate.window;
    return split_judge(run, split);
}

static status check(struct run *run, struct split *split, bool settle)
{
    struct audit *audit = &split->audit;
    if (audit->phase == AUDIT_OPEN && (settle || run->step == audit->window.end))
        TRY(close_window(run, split));
    if (audit->phase == AUDIT_CLOSED &&
        (settle || next_obligation(run, split) == run->step || audit_is_ready(audit)))
        TRY(collect_and_judge(run, split));
    return STATUS_OK;
}

static status after_leg(struct run *run, bool settle)
{
    TRY(check(run, run->mode_state, settle));
    split_note_progress(run, run->mode_state);
    return STATUS_OK;
}

static status on_unstable(struct run *run)
{
    const struct error instability = *run->error;
    const int64_t rollbacks = run->ledger.rollbacks;
    TRY(check(run, run->mode_state, true));
    if (run->ledger.rollbacks > rollbacks)
        return STATUS_OK;
    *run->error = instability;
    return split_doubt_instability(run, run->mode_state);
}

static bool vouches(const struct run *run)
{
    const struct split *split = run->mode_state;
    return split->audit.phase == AUDIT_IDLE && split->retry.kind == RETRY_NONE &&
           split->tally.drift_checked > 0;
}

static json_t *save(const struct run *run)
{
    const struct split *split = run->mode_state;
    json_t *saved = tally_save(&split->tally);
    json_object_set_new(saved, "tier", json_string(tier_name(run->lanes[0].tier)));
    return saved;
}

static status restore(struct run *run, const json_t *saved)
{
    struct split *split = run->mode_state;
    split->tally = (struct tally){0};
    if (saved && !tally_restore(&split->tally, saved))
        return FAIL(run->error, STATUS_BAD_INPUT, "the checkpoint's validation totals are damaged");
    if (split->tally.max_error > run->plan.casting.tolerance) {
        warn(&run->command->warnings,
             "earlier windows were off by up to %.2g, which this tolerance does not allow, so "
             "checks count from step %lld",
             split->tally.max_error, (long long)run->step);
        split->tally = (struct tally){0};
        tally_restart_drift(&split->tally, run->step);
    }
    if (strcmp(json_text_at(saved, "tier"), tier_name(run->lanes[0].tier)) != 0)
        tally_restart_drift(&split->tally, run->step);
    return csv_open(&split->csv, run->folder.path, FILE_NOISE,
                    "step,time,error,drift,tier,window_start,tile,i,j,k", saved ? run->step : -1,
                    run->error);
}

static status report(struct run *run, bool complete)
{
    (void)complete;
    const struct split *split = run->mode_state;
    const struct tally *tally = &split->tally;
    const double cell_steps =
        (double)grid_cells(&run->plan.flow_case.problem.grid) * (double)run->step;
    const int64_t windows = tally->windows + run->ledger.failed_windows;
    const double drift = split_drift(run, split);

    json_t *validation = json_at(run->command->json, "validation");
    json_object_update_new(validation, plan_validation_json(&run->plan));
    json_object_update_new(
        validation,
        json_pack("{s:I, s:o, s:o, s:o, s:o}", "windows", (json_int_t)windows, "max_error",
                  json_figure(windows ? MAX(tally->max_error, split->fatal_error) : NAN),
                  "coverage", json_figure(cell_steps > 0 ? tally->checked / cell_steps : 0),
                  "drift", json_figure(MAX(drift, split->fatal_drift)), "trace",
                  trace_points_json(&tally->trace)));
    return STATUS_OK;
}

const struct mode_ops split_mode = {
    .begin = begin,
    .end = end,
    .before_leg = before_leg,
    .after_leg = after_leg,
    .on_unstable = on_unstable,
    .vouches = vouches,
    .save = save,
    .restore = restore,
    .report = report,
};
