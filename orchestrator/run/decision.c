#include "orchestrator/run/decision.h"

#include <string.h>

#include "orchestrator/lanes/recording.h"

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

/* Where an escalation starts from changes the bits, so that cannot be left to the clock. */
bool decision_allows_snapshots(const struct loop *loop)
{
    const struct trajectory *trajectory = loop->trajectory;
    const struct tier_list *tiers = &plan_lane(trajectory->plan, 0)->tiers;
    return !plan_has_validator(trajectory->plan) || can_start_again(loop) ||
           trajectory->lanes->tier == tiers->tiers[tiers->count - 1];
}

struct moment decision_moment(const struct loop *loop, bool settle)
{
    const struct ledger *ledger = &loop->trajectory->ledger;
    struct snapshot *trusted = loop->snapshots->trusted;
    const int64_t trusted_step = trusted ? trusted->step : 0;
    return (struct moment){
        loop->trajectory->step,           settle,       ledger->seconds - ledger->earlier_seconds,
        trusted ? trusted->states : NULL, trusted_step, can_start_again(loop) ? 0 : trusted_step};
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
    TRY(trajectory_put_at_start(trajectory, error));
    return snapshot_take(loop->snapshots, trajectory, error);
}

static status run_on(struct loop *loop, int64_t until, orch_error *error)
{
    loop->run_on_to = until;
    loop->finished_at = loop_is_finished(loop) ? loop->trajectory->step : 0;
    return loop->finished_at ? snapshot_take_anyway(loop->snapshots, loop->trajectory, error)
                             : STATUS_OK;
}

status decision_act(struct loop *loop, struct decision decision, orch_error *error)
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
    if (decision.action == DECIDE_ESCALATE && can_start_again(loop))
        return start_again(loop, error);
    return snapshot_restore(loop->snapshots->trusted, trajectory, error);
}

/* A run that gives up still goes back if it may, so that its files hold no damaged step. */
static status answer_alarm(struct loop *loop, orch_error *error)
{
    struct trajectory *trajectory = loop->trajectory;
    const struct moment now = decision_moment(loop, true);
    struct decision decision = {0};
    TRY(saving_finish(loop->saving, trajectory, STATUS_OK, error));
    loop->over = loop->saving->last = false;
    TRY(guard_answer(&loop->guard, &now, &decision, error));
    orch_error later;
    if (decision.action == DECIDE_FAIL && now.trusted &&
        trajectory->plan->policy.validate.on_failure == ON_FAILURE_RECOVER)
        (void)snapshot_restore(loop->snapshots->trusted, trajectory, &later);
    return decision_act(loop, decision, error);
}

/* Damage explains whatever else has gone wrong since, so the guard is heard first. */
status decision_hear_guard(struct loop *loop, status result, orch_error *error)
{
    orch_error own;
    const status read =
        result == STATUS_UNSTABLE ? trajectory_read_guards(loop->trajectory, &own) : STATUS_OK;
    if (read != STATUS_OK) {
        result = read;
        *error = own;
    }
    while (result == STATUS_CHECK_FAILED && guard_has_alarm(&loop->guard))
        result = answer_alarm(loop, error);
    return result;
}
