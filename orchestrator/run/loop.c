#include "orchestrator/run/loop.h"

#include "orchestrator/lanes/recording.h"
#include "orchestrator/run/decision.h"
#include "orchestrator/run/pace.h"
#include "orchestrator/run/rescue.h"
#include "support/common.h"

static bool is_ending(const struct loop *loop)
{
    if (loop->run_on_to == 0)
        return loop->stopping || loop_is_finished(loop);
    return loop->trajectory->step >= loop->run_on_to ||
           (loop->finished_at ? loop->stopping : loop_is_finished(loop));
}

static void enter(const struct loop *loop, enum phase phase)
{
    timing_enter(loop->timing, loop->trajectory, phase);
}

static status check_leg(struct loop *loop, bool settle, struct decision *decision,
                        orch_error *error)
{
    struct check *check = loop->trajectory->check;
    const struct moment now = decision_moment(loop, settle);
    if (settle && loop->trajectory->lanes->intact_step != now.step)
        TRY(trajectory_read_guards(loop->trajectory, error));
    if (check)
        TRY(invariants_check(&loop->invariants, check, &now, decision, error));
    if (check && decision->action == DECIDE_GO_ON)
        TRY(check->ops->after_leg(check, &now, decision, error));
    return decision_act(loop, *decision, error);
}

/* The instability is in `error`, and stands unless the check decides otherwise. */
static status check_instability(struct loop *loop, orch_error *error)
{
    struct check *check = loop->trajectory->check;
    const struct moment now = decision_moment(loop, true);
    const orch_error instability = *error;
    struct decision decision = {0};
    if (check && check->ops->on_unstable)
        TRY(check->ops->on_unstable(check, &now, &decision, error));
    if (decision.action != DECIDE_GO_ON)
        return decision_act(loop, decision, error);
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
    const struct moment start = decision_moment(loop, false);
    int64_t until = pace_leg_end(loop);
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

static status take_leg(struct loop *loop, orch_error *error)
{
    TRY(trajectory_note_stretch(loop->trajectory, error));
    TRY(step_lanes(loop, error));
    loop->stopping =
        loop->stopping || pace_must_stop(loop) || rescue_is_needed(loop->saving, loop->trajectory);
    const bool ending = is_ending(loop);
    const bool checkpoint = !ending && !loop->run_on_to && pace_checkpoint_is_due(loop);

    struct decision decision = {0};
    double since = wall_seconds();
    TRY(check_leg(loop, ending || checkpoint, &decision, error));
    loop->longest_pause = MAX(loop->longest_pause, wall_seconds() - since);
    if (decision.action != DECIDE_GO_ON || ending || loop->run_on_to)
        return STATUS_OK;
    if (!checkpoint && decision_allows_snapshots(loop))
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
    TRY(trajectory_read_guards(loop->trajectory, error));
    loop->over = true;
    if (trajectory->step == loop->saving->step ||
        (!loop->interrupted && loop_case(loop)->checkpoint_every == 0))
        return STATUS_OK;
    return saving_save_last(loop->saving, trajectory, error);
}

/* The check has the last word, and may have the run go on, or back. */
static status try_to_end(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    struct check *check = trajectory->check;
    const int64_t back = loop->finished_at;
    loop->interrupted = back ? trajectory->step < loop->run_on_to : !loop_is_finished(loop);
    const struct ending ending = {back ? back : trajectory->step, loop->interrupted,
                                  back || (loop->run_on_to && loop->interrupted)};
    const struct moment now = decision_moment(loop, true);
    struct decision decision = {0};
    enter(loop, PHASE_CHECKING);
    if (check && check->ops->before_end)
        TRY(check->ops->before_end(check, &now, &ending, &decision, error));
    if (decision.action != DECIDE_GO_ON)
        return decision_act(loop, decision, error);
    if (back)
        TRY(snapshot_restore(loop->snapshots->trusted, trajectory, error));
    return conclude(loop, error);
}

status loop_start_afresh(struct loop *loop, orch_error *error)
{
    TRY(trajectory_put_at_start(loop->trajectory, error));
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
        result = decision_hear_guard(loop, result, error);
        if (result == STATUS_UNSTABLE)
            result = decision_hear_guard(loop, check_instability(loop, error), error);
        if (result == STATUS_UNSTABLE && recorder->unstable_step >= 0)
            trajectory->step = recorder->unstable_step; /* a card may have gone further */
        TRY(result);
    }
    return STATUS_OK;
}
