#include "orchestrator/checks/invariants.h"

#include <string.h>

#include "orchestrator/checks/third_opinion.h"
#include "orchestrator/lanes/guarding.h"

/* Each suspicion that is cleared raises the bar for the next, so that replays stay few. */
#define RAISE 4.0
enum { MOST_CLEARED = 3, MOST_HEALED_IN_A_ROW = 8 };

struct suspicion {
    struct lane *lane;
    const char *invariant;
    int64_t after, step;
    double imbalance;
};

/* The lane's `imbalance` is 0 if it has no new sample. */
static struct suspicion take_sample(struct watched_sample *latest, struct lane *lane)
{
    const orch_recorder *recorder = &lane->recorder;
    struct suspicion found = {lane, "an invariant", latest->step, recorder->stable_step};
    if (latest->taken && found.step > found.after)
        found.imbalance = lane->system->model->invariants(
            lane->system->config, &latest->summary, &recorder->summary, found.step - found.after,
            lane->tier, &found.invariant);
    /* A recorder that has gone back keeps the summary of a later step until its next sample. */
    const bool fresh = found.step > found.after || found.step == lane->instance.step ||
                       (found.step == found.after && latest->taken);
    *latest = (struct watched_sample){fresh && found.step >= 0, found.step, recorder->summary};
    return found;
}

/* Leaves the lane in the state that it had, whatever the replay gave. */
static status replay(struct check *check, struct lane *lane, const struct moment *now,
                     struct saved_state states[2], bool *repeats, orch_error *error)
{
    TRY(states_save(check->store, lane, 1, &states[0], error));
    TRY(states_restore(lane, 1, &now->trusted[lane->index], error));
    TRY(lane_call(lane, lane_advance, &(int64_t){now->step}, error));
    TRY(states_save(check->store, lane, 1, &states[1], error));
    *repeats = memcmp(states[0].values, states[1].values, states[0].bytes) == 0;
    return *repeats ? STATUS_OK : states_restore(lane, 1, states, error);
}

static status heal(struct invariant_watch *watch, struct check *check,
                   const struct suspicion *found, struct decision *decision, orch_error *error)
{
    const bool ends = check->plan->policy.validate.on_failure != ON_FAILURE_RECOVER ||
                      ++watch->healed > MOST_HEALED_IN_A_ROW;
    error_set(error,
              "%s did not balance between step %lld and step %lld, and a replay of the steps ended "
              "differently",
              found->invariant, (long long)found->after, (long long)found->step);
    const struct run_event event =
        ends ? event_make(EVENT_FAILED, found->step, NULL, NULL, found->imbalance,
                          "The run ended: %s.", error->message)
             : event_make(EVENT_TRANSIENT, found->step, NULL, NULL, found->imbalance,
                          "A transient fault on %s: %s.", found->lane->name, error->message);
    decision->action = ends ? DECIDE_FAIL : DECIDE_GO_BACK;
    return event_log_add(check->log, &event, error);
}

static status examine(struct invariant_watch *watch, struct check *check, const struct moment *now,
                      const struct suspicion *found, struct decision *decision, orch_error *error)
{
    TRY(lane_call(found->lane, lane_guard, NULL, error));
    TRY(third_opinion_of_moving_lanes(check, error));
    struct saved_state states[2] = {0};
    bool repeats = true;
    const status replayed =
        now->trusted ? replay(check, found->lane, now, states, &repeats, error) : STATUS_OK;
    states_free(check->store, states, 2);
    TRY(replayed);
    watch->cleared += repeats;
    if (repeats)
        return STATUS_OK;
    /* The check must have nothing open when the run goes back. */
    struct moment settling = *now;
    settling.settle = true;
    TRY(check->ops->after_leg(check, &settling, decision, error));
    return decision->action == DECIDE_GO_ON ? heal(watch, check, found, decision, error)
                                            : STATUS_OK;
}

status invariants_check(struct invariant_watch *watch, struct check *check,
                        const struct moment *now, struct decision *decision, orch_error *error)
{
    /* Redundant mode compares whole states at every sample, and so sees more. */
    if (!check_system(check)->model->invariants || check->plan->policy.mode == MODE_REDUNDANT ||
        watch->cleared == MOST_CLEARED || check->plan->trial.repeats != REPEATS_EXACTLY)
        return STATUS_OK;
    struct suspicion worst = {.imbalance = 1};
    for (int cleared = 0; cleared < watch->cleared; cleared++)
        worst.imbalance *= RAISE;
    for (int lane = 0; lane < check->plan->moving; lane++) {
        const struct suspicion found = take_sample(&watch->latest[lane], &check->lanes[lane]);
        worst = found.imbalance > worst.imbalance ? found : worst;
    }
    if (!worst.lane && now->step > watch->reached)
        watch->healed = 0;
    watch->reached = MAX(watch->reached, now->step);
    return worst.lane ? examine(watch, check, now, &worst, decision, error) : STATUS_OK;
}
