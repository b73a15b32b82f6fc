#include "orchestrator/run/loop.h"

#include <math.h>
#include <string.h>

#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/memory.h"
#include "orchestrator/run/rescue.h"
#include "support/common.h"

#define LEG_SECONDS 0.1        /* short enough for progress, signals and deadlines */
#define QUEUED_LEG_SECONDS 1.0 /* on a card, whose queue runs dry at the end of a leg */
#define CHECKPOINT_SECONDS 3600.0
#define SLOW_DISK_BYTES_PER_SECOND 100e6 /* assumed until a checkpoint has been timed */

static const struct run_case *case_of(const struct loop *loop)
{
    return &loop->trajectory->plan->run_case;
}

static bool is_finished(const struct loop *loop)
{
    return loop->trajectory->step >= case_of(loop)->schedule.steps ||
           loop->trajectory->lanes->recorder.finished;
}

static bool is_ending(const struct loop *loop)
{
    if (loop->run_on_to == 0)
        return loop->stopping || is_finished(loop);
    return loop->trajectory->step >= loop->run_on_to ||
           (loop->finished_at ? loop->stopping : is_finished(loop));
}

/* A finer tier takes over from step 0, where it sheds all the error so far and gives the same bits
 * however the run was timed. But steps that another policy took, or another tier, are not redone.
 */
static bool can_start_again(const struct loop *loop)
{
    const struct stretches *stretches = &loop->trajectory->ledger.stretches;
    return stretches->count <= 1 &&
           (stretches->count == 0 ||
            strcmp(stretches->entries->policy, loop->trajectory->plan->policy.name) == 0);
}

static double leg_seconds(const struct loop *loop)
{
    const double limit = loop->request->options.max_seconds;
    if (!loop->trajectory->lanes->passing)
        return LEG_SECONDS;
    return limit > 0 ? MAX(MIN(limit / 100, QUEUED_LEG_SECONDS), LEG_SECONDS) : QUEUED_LEG_SECONDS;
}

static int64_t leg_end(const struct loop *loop)
{
    const struct trajectory *trajectory = loop->trajectory;
    const int64_t step = trajectory->step, every = case_of(loop)->checkpoint_every;
    const double steps = loop->step_seconds > 0 ? leg_seconds(loop) / loop->step_seconds : 1;
    int64_t until = step + (int64_t)MAX(MIN(steps, 1e6), 1);
    for (int lane = 0; lane < trajectory->plan->moving; lane++) {
        const int64_t due = lane_next_stop(&trajectory->lanes[lane], step);
        until = MIN(until, due);
    }
    if (loop->run_on_to)
        return MIN(until, loop->run_on_to);
    return every > 0 ? MIN(until, step - step % every + every) : until;
}

static bool checkpoint_is_due(const struct loop *loop)
{
    const int64_t every = case_of(loop)->checkpoint_every;
    if (every == CHECKPOINT_BY_DEFAULT)
        return wall_seconds() - loop->checkpoint_time >= CHECKPOINT_SECONDS;
    return every > 0 && loop->trajectory->step % every == 0;
}

/* For one that is under way, and another. */
static double checkpoint_seconds(const struct loop *loop)
{
    const double timed = loop->saving->seconds;
    const double each =
        timed > 0 ? timed : snapshot_bytes(loop->trajectory->plan) / SLOW_DISK_BYTES_PER_SECOND;
    return loop->saving->under_way ? 2 * each : each;
}

/* Leaves time for another leg, for the check to settle, and for the checkpoint and the reports. */
static bool is_out_of_time(const struct loop *loop)
{
    const struct check *check = loop->trajectory->check;
    const double limit = loop->request->options.max_seconds;
    const double settling = MAX(2 * loop->longest_pause, check ? check->settling_seconds : 0);
    const double needed = 2 * MAX(leg_seconds(loop), loop->step_seconds) + settling +
                          1.5 * checkpoint_seconds(loop) + MIN(0.3 + 0.02 * limit, 30);
    return limit > 0 && wall_seconds() - loop->timing->started + needed > limit;
}

static bool is_told_to_stop(const struct loop *loop)
{
    const struct trajectory *trajectory = loop->trajectory;
    const orch_options *options = &loop->request->options;
    const int64_t steps = case_of(loop)->schedule.steps;
    const double mlups = trajectory_mlups(trajectory, 0);
    request_deliver_warnings(loop->request);
    const orch_progress progress = {
        .step = trajectory->step,
        .steps = steps,
        .mlups = mlups,
        .seconds_left = (double)(steps - trajectory->step) *
                        (double)grid_cells(&case_of(loop)->system.grid) / (1e6 * mlups),
        .error = trajectory->check ? trajectory->check->latest_error : NAN,
    };
    return options->on_progress && !options->on_progress(&progress, options->context);
}

static void enter(const struct loop *loop, enum phase phase)
{
    timing_enter(loop->timing, loop->trajectory, phase);
}

static struct moment moment_of(const struct loop *loop, bool settle)
{
    const struct ledger *ledger = &loop->trajectory->ledger;
    struct snapshot *trusted = loop->snapshots->trusted;
    const int64_t trusted_step = trusted ? trusted->step : 0;
    return (struct moment){
        loop->trajectory->step,           settle,       ledger->seconds - ledger->earlier_seconds,
        trusted ? trusted->states : NULL, trusted_step, can_start_again(loop) ? 0 : trusted_step};
}

static status put_at_start(struct trajectory *trajectory, orch_error *error)
{
    TRY(lanes_call(trajectory->lanes, trajectory->plan->moving, lane_initialise, NULL, error));
    TRY(trajectory_restore_totals(trajectory, NULL, error));
    return lanes_record(trajectory->lanes, trajectory->plan->moving, ORCH_RECORD_DUE, error);
}

static status fail_at_snapshot(struct loop *loop, orch_error *error)
{
    const orch_error failure = *error;
    struct trajectory *trajectory = loop->trajectory;
    TRY(snapshot_restore(loop->snapshots->trusted, trajectory, error));
    TRY(saving_finish(loop->saving, trajectory, saving_begin(loop->saving, trajectory, error),
                      error));
    return FAIL(error, STATUS_CHECK_FAILED,
                "%s. The checkpoint holds step %lld, the last state that had passed",
                failure.message, (long long)trajectory->step);
}

/* The checkpoint goes first, since the files are about to end before it. */
static status start_again(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    TRY(saving_discard(loop->saving, trajectory, error));
    for (struct lane *lane = trajectory->lanes; lane < trajectory->lanes + trajectory->plan->moving;
         lane++)
        TRY(lane_open_recorder(lane, lane->recorder.schedule, lane->recorder.folder, error));
    trajectory->step = 0;
    TRY(put_at_start(trajectory, error));
    return snapshot_take(loop->snapshots, trajectory, error);
}

static status run_on(struct loop *loop, int64_t until, orch_error *error)
{
    loop->run_on_to = until;
    loop->finished_at = is_finished(loop) ? loop->trajectory->step : 0;
    return loop->finished_at ? snapshot_take_anyway(loop->snapshots, loop->trajectory, error)
                             : STATUS_OK;
}

static status act(struct loop *loop, struct decision decision, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    switch (decision.action) {
    case DECIDE_GO_ON:
        return STATUS_OK;
    case DECIDE_FAIL:
        return STATUS_CHECK_FAILED;
    case DECIDE_FAIL_AT_SNAPSHOT:
        return fail_at_snapshot(loop, error);
    case DECIDE_RUN_ON:
        return run_on(loop, decision.step, error);
    case DECIDE_ESCALATE:
        trajectory->lanes->tier = decision.tier;
        break;
    case DECIDE_GO_BACK:
        break;
    }
    trajectory->ledger.log.rollbacks++;
    loop->run_on_to = loop->finished_at = 0;
    if (decision.action == DECIDE_ESCALATE && can_start_again(loop) &&
        loop->snapshots->trusted->step > 0)
        return start_again(loop, error);
    return snapshot_restore(loop->snapshots->trusted, trajectory, error);
}

static status read_guards(const struct loop *loop, orch_error *error)
{
    const struct trajectory *trajectory = loop->trajectory;
    return lanes_call(trajectory->lanes, trajectory->plan->moving, lane_guard, NULL, error);
}

/* A run that gives up still goes back if it may, so that its files hold no damaged step. */
static status answer_alarm(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    const struct moment now = moment_of(loop, true);
    struct decision decision = {0};
    TRY(saving_finish(loop->saving, trajectory, STATUS_OK, error));
    loop->over = loop->saving->last = false;
    TRY(guard_answer(&loop->guard, &now, &decision, error));
    orch_error later;
    if (decision.action == DECIDE_FAIL && now.trusted &&
        trajectory->plan->policy.validate.on_failure == ON_FAILURE_RECOVER)
        (void)snapshot_restore(loop->snapshots->trusted, trajectory, &later);
    return act(loop, decision, error);
}

/* Damage explains whatever else has gone wrong since, so the guard is heard first. */
static status hear_guard(struct loop *loop, status result, orch_error *error)
{
    orch_error own;
    const status read = result == STATUS_UNSTABLE ? read_guards(loop, &own) : STATUS_OK;
    if (read != STATUS_OK) {
        result = read;
        *error = own;
    }
    while (result == STATUS_CHECK_FAILED && guard_has_alarm(&loop->guard))
        result = answer_alarm(loop, error);
    return result;
}

static status check_leg(struct loop *loop, bool settle, struct decision *decision,
                        orch_error *error)
{
    struct check *check = loop->trajectory->check;
    const struct moment now = moment_of(loop, settle);
    if (settle && loop->trajectory->lanes->intact_step != now.step)
        TRY(read_guards(loop, error));
    if (check)
        TRY(invariants_check(&loop->invariants, check, &now, decision, error));
    if (check && decision->action == DECIDE_GO_ON)
        TRY(check->ops->after_leg(check, &now, decision, error));
    return act(loop, *decision, error);
}

/* The instability is in `error`, and stands unless the check decides otherwise. */
static status check_instability(struct loop *loop, orch_error *error)
{
    struct check *check = loop->trajectory->check;
    const struct moment now = moment_of(loop, true);
    const orch_error instability = *error;
    struct decision decision = {0};
    if (check && check->ops->on_unstable)
        TRY(check->ops->on_unstable(check, &now, &decision, error));
    if (decision.action != DECIDE_GO_ON)
        return act(loop, decision, error);
    *error = instability;
    return STATUS_UNSTABLE;
}

static status write_checkpoint(struct loop *loop, orch_error *error)
{
    /* The run must never go back past its checkpoint. */
    TRY(snapshot_take(loop->snapshots, loop->trajectory, error));
    enter(loop, PHASE_OUTPUT);
    TRY(saving_begin(loop->saving, loop->trajectory, error));
    loop->checkpoint_time = wall_seconds();
    return STATUS_OK;
}

/* The time until now was the run's own; with `checking`, the lanes spent it standing still. */
static void book(struct ledger *ledger, double *since, bool checking)
{
    const double now = wall_seconds();
    ledger->seconds += now - *since;
    ledger->checking_seconds += checking ? now - *since : 0;
    *since = now;
}

static status step_lanes(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    struct check *check = trajectory->check;
    const struct moment start = moment_of(loop, false);
    int64_t until = leg_end(loop);
    double since = wall_seconds();
    enter(loop, PHASE_CHECKING);
    if (check && check->ops->before_leg)
        TRY(check->ops->before_leg(check, &start, &until, error));
    book(&trajectory->ledger, &since, true);

    const double leg_start = since;
    enter(loop, PHASE_STEPPING);
    const status stepped = lanes_call(trajectory->lanes, trajectory->plan->moving,
                                      lane_advance_recording, &until, error);
    book(&trajectory->ledger, &since, false);
    enter(loop, PHASE_CHECKING);
    trajectory->step = stepped == STATUS_UNSTABLE ? trajectory->lanes->instance.step : until;
    loop->step_seconds = (since - leg_start) / (double)(until - start.step);
    return stepped;
}

static status note_stretch(struct trajectory *trajectory, orch_error *error)
{
    struct stretch stretch = {trajectory->step, trajectory->lanes->tier,
                              .checked = trajectory->check};
    memcpy(stretch.policy, trajectory->plan->policy.name, sizeof stretch.policy);
    return stretches_go_on(&trajectory->ledger.stretches, &stretch, error);
}

static status take_leg(struct loop *loop, orch_error *error)
{
    TRY(note_stretch(loop->trajectory, error));
    TRY(step_lanes(loop, error));
    loop->stopping = loop->stopping || is_told_to_stop(loop) || is_out_of_time(loop) ||
                     rescue_is_needed(loop->saving, loop->trajectory);
    const bool ending = is_ending(loop);
    const bool checkpoint = !ending && !loop->run_on_to && checkpoint_is_due(loop);

    struct decision decision = {0};
    double since = wall_seconds();
    TRY(check_leg(loop, ending || checkpoint, &decision, error));
    loop->longest_pause = MAX(loop->longest_pause, wall_seconds() - since);
    if (decision.action != DECIDE_GO_ON || ending || loop->run_on_to)
        return STATUS_OK;
    /* Where an escalation starts from changes the bits, so that cannot be left to the clock. */
    const struct tier_list *tiers = &plan_lane(loop->trajectory->plan, 0)->tiers;
    const bool escalates_from_snapshot =
        plan_has_validator(loop->trajectory->plan) && !can_start_again(loop) &&
        loop->trajectory->lanes->tier != tiers->tiers[tiers->count - 1];
    if (!checkpoint && !escalates_from_snapshot)
        TRY(snapshot_take_if_due(loop->snapshots, loop->trajectory, error));
    book(&loop->trajectory->ledger, &since, true);
    return checkpoint ? write_checkpoint(loop, error) : STATUS_OK;
}

static status conclude(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    enter(loop, PHASE_OUTPUT);
    TRY(lanes_record(trajectory->lanes, trajectory->plan->moving,
                     loop->interrupted ? ORCH_RECORD_INTERRUPTED : ORCH_RECORD_END, error));
    TRY(read_guards(loop, error));
    loop->over = true;
    if (trajectory->step == loop->saving->step ||
        (!loop->interrupted && case_of(loop)->checkpoint_every == 0))
        return STATUS_OK;
    return saving_save_last(loop->saving, trajectory, error);
}

/* The check has the last word, and may have the run go on, or back. */
static status try_to_end(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    struct check *check = trajectory->check;
    const int64_t back = loop->finished_at;
    loop->interrupted = back ? trajectory->step < loop->run_on_to : !is_finished(loop);
    const struct ending ending = {back ? back : trajectory->step, loop->interrupted,
                                  back || (loop->run_on_to && loop->interrupted)};
    const struct moment now = moment_of(loop, true);
    struct decision decision = {0};
    enter(loop, PHASE_CHECKING);
    if (check && check->ops->before_end)
        TRY(check->ops->before_end(check, &now, &ending, &decision, error));
    if (decision.action != DECIDE_GO_ON)
        return act(loop, decision, error);
    if (back)
        TRY(snapshot_restore(loop->snapshots->trusted, trajectory, error));
    return conclude(loop, error);
}

status loop_start_afresh(struct loop *loop, orch_error *error)
{
    TRY(put_at_start(loop->trajectory, error));
    return check_leg(loop, false, &(struct decision){0}, error);
}

status loop_run(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    const orch_recorder *recorder = &trajectory->lanes->recorder;
    loop->guard = (struct guard_watch){trajectory->plan, trajectory->lanes, trajectory->check,
                                       &trajectory->ledger.log};
    loop->checkpoint_time = wall_seconds();
    while (!loop->over) {
        status result = is_ending(loop) ? try_to_end(loop, error) : take_leg(loop, error);
        result = hear_guard(loop, result, error);
        if (result == STATUS_UNSTABLE)
            result = hear_guard(loop, check_instability(loop, error), error);
        if (result == STATUS_UNSTABLE && recorder->unstable_step >= 0)
            trajectory->step = recorder->unstable_step; /* a card may have gone further */
        TRY(result);
    }
    return STATUS_OK;
}
