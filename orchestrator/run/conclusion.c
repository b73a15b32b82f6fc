#include "orchestrator/run/conclusion.h"

#include <string.h>

#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/recording.h"
#include "orchestrator/lanes/views.h"
#include "orchestrator/plan/describe.h"
#include "orchestrator/run/evidence.h"
#include "orchestrator/run/picture.h"
#include "orchestrator/run/removal.h"

static status outline_run(const struct trajectory *trajectory, struct outline *outline,
                          orch_error *error)
{
    struct lane_figures figures[MAX_MEMBERS];
    for (int lane = 0; lane < trajectory->plan->lane_count; lane++)
        figures[lane] =
            (struct lane_figures){trajectory->lanes[lane].tier, trajectory_mlups(trajectory, lane)};
    TRY(plan_outline(trajectory->plan, figures, outline, error));
    outline->steps = trajectory->step;
    return STATUS_OK;
}

static void add_records(const struct trajectory *trajectory, struct outcome *outcome)
{
    const struct lane *first = trajectory->lanes;
    const struct ledger *ledger = &trajectory->ledger;
    lane_results(first, &outcome->results);
    outcome->settled = first->recorder.finished;
    outcome->portable_bits = first->instance.model && !first->instance.bits_vary &&
                             trajectory->plan->trial.repeats == REPEATS_EXACTLY;
    outcome->log = &ledger->log;
    outcome->findings.guard = guard_findings_of(first, &ledger->log, trajectory->step);
    outcome->stretches = &ledger->stretches;
    outcome->stall_fraction = ledger->seconds > 0 ? ledger->checking_seconds / ledger->seconds : 0;
    outcome->unstable_step = -1;
    for (int lane = 0; lane < trajectory->plan->moving && outcome->unstable_step < 0; lane++) {
        outcome->unstable_step = first[lane].recorder.unstable_step;
        memcpy(outcome->unstable_cell, first[lane].recorder.unstable_cell,
               sizeof outcome->unstable_cell);
    }
}

static void add_link(const struct lane_set *set, struct outcome *outcome)
{
    if (set->distributed.lane) {
        outcome->transport = distributed_transport(&set->distributed);
        outcome->link_bytes = distributed_halo_bytes(&set->distributed);
    } else if (set->link) {
        outcome->transport = link_transport_name(link_statistics(set->link).transport);
        outcome->link_bytes = (int64_t)link_statistics(set->link).bytes;
    }
}

/* What needs the lanes, which a failed device or a state that has blown up cannot give. */
static status add_final_state(const struct loop *loop, bool passed, struct outcome *outcome,
                              orch_error *error)
{
    struct lane *lanes = loop->trajectory->lanes;
    if (loop->saving->last)
        outcome->state_hash = state_hash_value(&loop->saving->hash);
    else
        TRY(lane_call(lanes, lane_hash, &outcome->state_hash, error));
    outcome->has_hash = true;
    if (passed)
        TRY(evidence_present(lanes, outcome, error));
    return picture_take(lanes, loop->trajectory->plan->moving > 1 ? &lanes[1] : NULL,
                        &outcome->picture, error);
}

static void warn_of_missed_flips(const struct trajectory *trajectory, orch_warnings *warnings)
{
    const struct plan *plan = trajectory->plan;
    int landed = 0;
    for (int index = 0; index < plan->injection.count; index++) {
        const struct flip *flip = &plan->injection.flips[index];
        landed += flip->landed;
        if (!flip->landed)
            orch_warn(warnings,
                      "--inject flipped nothing at step %lld: its lane held no such value then",
                      (long long)flip->step);
    }
    if (landed == 0 || trajectory->ledger.log.count > 0)
        return;
    if (plan_has_validator(plan) && !lane_guards_steps(trajectory->lanes))
        orch_warn(warnings,
                  "the injected flip was not seen: it lay outside every window, or faded under "
                  "the tolerance. With validate.every = validate.window and "
                  "validate.tile = 0, every cell step is checked");
    else
        orch_warn(warnings, "the injected flip was not seen as a fault");
}

static enum run_status status_of(const struct loop *loop, status result)
{
    const struct event_log *log = &loop->trajectory->ledger.log;
    if (result != STATUS_OK)
        return result == STATUS_UNSTABLE ? RUN_UNSTABLE : RUN_FAILED;
    if (loop->interrupted)
        return RUN_INTERRUPTED;
    return log->rollbacks > 0 || log->count > 0 ? RUN_RECOVERED : RUN_OK;
}

status conclude_run(const struct loop *loop, struct lane_set *set, status result,
                    struct outcome *outcome, orch_error *error)
{
    const struct trajectory *trajectory = loop->trajectory;
    struct check *check = trajectory->check;
    timing_enter(loop->timing, trajectory, PHASE_OUTPUT);
    TRY(outline_run(trajectory, &outcome->outline, error));
    add_records(trajectory, outcome);
    add_link(set, outcome);

    const bool complete = result == STATUS_OK || result == STATUS_CHECK_FAILED;
    status read = outcome->results.truncated ? OUT_OF_MEMORY(error)
                  : complete ? add_final_state(loop, result == STATUS_OK, outcome, error)
                             : STATUS_OK;
    timing_enter(loop->timing, trajectory, PHASE_CHECKING);
    if (check) {
        const status concluded = check->ops->conclude(check, trajectory->step, complete && !read,
                                                      &outcome->results, &outcome->findings, error);
        read = read != STATUS_OK ? read : concluded;
    }
    result = removal_ask_cards(check, loop->saving, read != STATUS_OK ? read : result, error);

    timing_enter(loop->timing, trajectory, PHASE_OUTPUT);
    memcpy(outcome->timing, loop->timing->seconds, sizeof outcome->timing);
    outcome->seconds = loop->timing->since - loop->timing->started;
    outcome->status = status_of(loop, result);
    outcome->error = error;
    if (result == STATUS_OK)
        warn_of_missed_flips(trajectory, outcome->warnings);
    return result;
}
