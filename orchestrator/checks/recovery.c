/* What split mode decides on a verdict. A failure is tried again from a snapshot: one that does not
 * repeat was a transient fault, and one that does needs a finer tier, unless a third opinion finds
 * a card at fault. */
#include <math.h>
#include <stdio.h>

#include "orchestrator/checks/split.h"
#include "orchestrator/checks/third_opinion.h"

enum { MOST_RETRIES_IN_A_ROW = 8 };

/* One decision in the making. The failure that it is about is in `error`. */
struct ruling {
    struct split *split;
    const struct moment *now;
    struct decision *decision;
    orch_error *error;
};

static bool may_recover(const struct split *split)
{
    return split->check.plan->policy.validate.on_failure == ON_FAILURE_RECOVER;
}

static status add_row(struct split *split, struct located_error found, orch_error *error)
{
    const struct system *system = check_system(&split->check);
    const struct window *window = &split->replay.window;
    const double figures[] = {system_time(system, window->end), found.error,
                              tally_drift(&split->tally, system)};
    struct text row = {0};
    csv_integer(&row, window->end);
    csv_reals(&row, figures, COUNT_OF(figures));
    csv_name(&row, tier_name(split->replay.runner->tier));
    csv_integer(&row, window->start);
    csv_integer(&row, window->tile);
    for (int axis = 0; axis < 3; axis++)
        csv_integer(&row, found.cell[axis]);
    csv_end_row(&row);
    return csv_append(&split->csv, &row, error);
}

/* A run that may recover keeps the last state that had passed, for a resumed run to try with other
 * devices or tiers. */
static status give_up(struct ruling ruling, const struct retry *failure, const int *cell,
                      const char *why)
{
    const struct run_event event =
        event_make(EVENT_FAILED, failure->window.end, cell, NULL, failure->error,
                   "The run ended: %s%s.", ruling.error->message, why);
    error_set(ruling.error, "%s%s", ruling.error->message, why);
    ruling.decision->action = may_recover(ruling.split) ? DECIDE_FAIL_AT_SNAPSHOT : DECIDE_FAIL;
    return event_log_add(ruling.split->check.log, &event, ruling.error);
}

static bool next_tier(const struct split *split, orch_tier *tier)
{
    const struct tier_list *tiers = &plan_lane(split->check.plan, 0)->tiers;
    for (int index = 0; index + 1 < tiers->count; index++)
        if (tiers->tiers[index] == split->replay.runner->tier) {
            *tier = tiers->tiers[index + 1];
            return true;
        }
    return false;
}

static status escalate(struct ruling ruling, const struct retry *failure, const int *cell)
{
    struct split *split = ruling.split;
    const struct lane *runner = split->replay.runner;
    orch_tier tier;
    if (!may_recover(split))
        return give_up(ruling, failure, cell, "");
    TRY(third_opinion(&split->check, ruling.error));
    if (!next_tier(split, &tier))
        return give_up(
            ruling, failure, cell,
            cell && !runner->system->description.tested
                ? ", and no tier is left to escalate to. Look in the model for hidden state "
                  "or random numbers that act only after its first steps"
                : ", and no tier is left to escalate to");

    struct run_event event =
        event_make(EVENT_ESCALATION, failure->window.end, cell, runner->name, failure->error,
                   "Escalated from %s to %s, from step %lld on: %s.", tier_name(runner->tier),
                   tier_name(tier), (long long)ruling.now->escalation_step, ruling.error->message);
    event.from = runner->tier;
    event.to = tier;
    split->retry.kind = RETRY_NONE;
    split->retries_in_a_row = 0;
    split->fatal_error = split->fatal_drift = 0;
    *ruling.decision = (struct decision){DECIDE_ESCALATE, tier};
    return event_log_add(split->check.log, &event, ruling.error);
}

/* `device` is NULL where nothing shows which it was. */
static status note_transient(struct split *split, const char *device, orch_error *error)
{
    const struct system *system = check_system(&split->check);
    const struct retry *retry = &split->retry;
    const bool in_a_window = retry->kind == RETRY_WINDOW;
    TRY(third_opinion(&split->check, error)); /* a lasting fault can look like one */
    const struct run_event event = event_make(
        EVENT_TRANSIENT, retry->window.end, retry->cell, device, retry->error,
        "A transient fault on %s: %s %s %s by step %lld, at cell %s, and did not when the steps "
        "were run again.",
        device ? device : "one of the devices", in_a_window ? "a" : "the",
        in_a_window ? "window" : system->description.subject, in_a_window ? "failed" : "blew up",
        (long long)retry->window.end, grid_cell_name(&system->grid, retry->cell).text);
    split->retry.kind = RETRY_NONE;
    return event_log_add(split->check.log, &event, error);
}

static status try_again(struct ruling ruling, const struct retry *failure)
{
    struct split *split = ruling.split;
    if (split->retry.kind != RETRY_NONE)
        TRY(note_transient(split, NULL, ruling.error));
    if (++split->retries_in_a_row > MOST_RETRIES_IN_A_ROW)
        return give_up(ruling, failure, failure->cell,
                       check_system(&split->check)->description.tested
                           ? ". Each retry failed in a new place, so a device is unreliable; "
                             "`orchestrate selftest` may show which"
                           : ". Each retry failed in a new place, so the model is not repeatable, "
                             "or else a device is unreliable");
    split->retry = *failure;
    split->fatal_error = 0;
    ruling.decision->action = DECIDE_GO_BACK;
    return STATUS_OK;
}

static bool is_the_retry(const struct split *split)
{
    return split->retry.kind == RETRY_WINDOW &&
           split->retry.window.start == split->replay.window.start;
}

/* " in GROUP", where there are several to choose from. */
static void name_group(const struct system *system, int group, char *phrase, size_t capacity)
{
    int judged = 0;
    for (int index = 0; index < system->group_count; index++)
        judged += !system->groups[index].derived;
    *phrase = '\0';
    if (judged > 1)
        snprintf(phrase, capacity, " in %s", system->groups[group].name);
}

static status fail_window(struct ruling ruling, struct located_error found)
{
    struct split *split = ruling.split;
    const struct system *system = check_system(&split->check);
    const struct replay *replay = &split->replay;
    const struct retry failure = {RETRY_WINDOW,
                                  replay->window,
                                  {found.cell[0], found.cell[1], found.cell[2]},
                                  found.error,
                                  replay->findings.difference.reference_signature};
    split->check.log->failed_windows++;
    split->fatal_error = found.error;
    TRY(add_row(split, found, ruling.error));

    char group[64];
    name_group(system, found.group, group, sizeof group);
    error_set(ruling.error,
              "the window from step %lld to step %lld failed%s: at cell %s, %s on %s differs from "
              "%s on %s by %.2g%s, and the tolerance is %.2g",
              (long long)replay->window.start, (long long)replay->window.end,
              is_the_retry(split) ? " twice" : "", grid_cell_name(&system->grid, found.cell).text,
              tier_name(replay->runner->tier), replay->runner->name,
              tier_name(replay->validator->tier), replay->validator->name, found.error, group,
              split->check.plan->assignment.tolerance);
    if (may_recover(split) && !is_the_retry(split))
        return try_again(ruling, &failure);
    return escalate(ruling, &failure, failure.cell);
}

/* If the validator's result is what it was, the other lane's is what changed. */
static status pass_retry(struct split *split, orch_error *error)
{
    const struct replay *replay = &split->replay;
    const bool repeated =
        replay->findings.difference.reference_signature == split->retry.validator_signature;
    const struct short_text culprit =
        plan_device_at(split->check.plan, repeated ? 0 : 1, split->retry.cell);
    split->retries_in_a_row = 0;
    return note_transient(
        split, replay->window.end == split->retry.window.end ? culprit.text : NULL, error);
}

static status pass_window(struct ruling ruling, struct located_error found)
{
    struct split *split = ruling.split;
    const struct system *system = check_system(&split->check);
    const struct replay *replay = &split->replay;
    if (is_the_retry(split))
        TRY(pass_retry(split, ruling.error));
    const bool whole = tiling_count(replay->tiling) == 1;
    tally_add(&split->tally, system, replay, found.error,
              whole ? &replay->findings.replayed : &replay->runner->recorder.summary);
    TRY(add_row(split, found, ruling.error));

    const double drift = tally_drift(&split->tally, system);
    const double limit = split->check.plan->assignment.max_drift;
    if (drift <= limit)
        return STATUS_OK;
    split->fatal_drift = drift;
    error_set(ruling.error,
              "every window passed, but by step %lld their errors in %s add up to a drift of %.2g, "
              "over the limit of %.2g",
              (long long)replay->window.end, tier_name(replay->runner->tier), drift, limit);
    return escalate(ruling, &(struct retry){.window = replay->window, .error = drift}, NULL);
}

/* In finer tiers a value so seldom falls on the other side of a discontinuity that none is allowed
 * for. */
static void allow_for_jumps(const struct lane *runner, struct difference *difference)
{
    for (int group = 0; group < runner->system->group_count; group++) {
        double *largest = &difference->gaps[group].largest;
        const double jump = runner->system->groups[group].jump;
        if (tier_arithmetic(runner->tier) == TIER_F32 && jump > 0 && isfinite(*largest))
            *largest = fmax(*largest - jump, 0);
    }
}

status split_judge(struct split *split, const struct moment *now, struct decision *decision,
                   orch_error *error)
{
    const struct replay_findings *findings = &split->replay.findings;
    /* Where both lanes blow up there is nothing to compare. The recorder reports that. */
    if (findings->replayed.unstable && findings->received.unstable) {
        if (is_the_retry(split))
            split->retry.kind = RETRY_NONE;
        return STATUS_OK;
    }
    const struct system *system = check_system(&split->check);
    struct located_error found = tally_error(&split->tally, system, findings, split->window_scales);
    if (found.error > split->check.plan->assignment.tolerance) {
        struct replay_findings allowed = *findings;
        allow_for_jumps(split->replay.runner, &allowed.difference);
        found = tally_error(&split->tally, system, &allowed, split->window_scales);
    }
    const struct ruling ruling = {split, now, decision, error};
    split->check.latest_error = found.error;
    return found.error <= split->check.plan->assignment.tolerance ? pass_window(ruling, found)
                                                                  : fail_window(ruling, found);
}

bool split_lacks_digits(const struct split *split, orch_error *error)
{
    const struct shadow_findings *found = &split->shadow.findings;
    const char *tier = tier_name(split->replay.runner->tier);
    const double wanted = split->check.plan->assignment.digits;
    const bool demanded = split->check.plan->policy.validate.digits != POLICY_AUTO && wanted > 0;
    if (found->steps == 0 || (found->digits >= wanted && !(demanded && *found->unjudged)))
        return false;
    if (found->digits >= wanted)
        error_set(
            error,
            "in %s, %s has no digits and no scale to count them from, and validate.digits is %g",
            tier, found->unjudged, wanted);
    else if (found->blown_up)
        error_set(error, "the same steps blew up in %s, though not in %s", tier_name(found->tier),
                  tier);
    else
        error_set(error,
                  "in %s, %s%s keeps %.1f digits against rounding, and validate.digits is %g", tier,
                  found->chaotic || found->amplified ? "the average of " : "", found->weakest,
                  floor(10 * found->digits) / 10, wanted);
    return true;
}

status split_judge_digits(struct split *split, const struct moment *now, struct decision *decision,
                          orch_error *error)
{
    const struct shadow_findings *found = &split->shadow.findings;
    const struct retry failure = {.window.end = found->steps, .error = pow(10, -found->digits)};
    if (may_recover(split) && next_tier(split, &(orch_tier){0}) && split_lacks_digits(split, error))
        return escalate((struct ruling){split, now, decision, error}, &failure, NULL);
    split->judged_digits = true;
    return STATUS_OK;
}

status split_doubt_instability(struct split *split, const struct moment *now,
                               struct decision *decision, orch_error *error)
{
    if (!may_recover(split) || !now->trusted)
        return STATUS_OK;
    const struct lane *runner = split->replay.runner;
    const int *cell = runner->recorder.unstable_cell;
    const struct retry failure = {RETRY_INSTABILITY,
                                  {.end = MAX(now->step, runner->recorder.stable_step + 1)},
                                  {cell[0], cell[1], cell[2]},
                                  INFINITY};
    const struct ruling ruling = {split, now, decision, error};
    if (split->retry.kind != RETRY_INSTABILITY)
        return try_again(ruling, &failure);
    /* Halves overflow long before a simulation blows up, and so may a user's model in floats. */
    const bool may_overflow = runner->tier == TIER_F16S || !runner->system->description.tested;
    return may_overflow && next_tier(split, &(orch_tier){0}) ? escalate(ruling, &failure, cell)
                                                             : STATUS_OK;
}

status split_note_progress(struct split *split, orch_error *error)
{
    if (split->retry.kind != RETRY_INSTABILITY ||
        split->replay.runner->recorder.stable_step < split->retry.window.end)
        return STATUS_OK;
    split->retries_in_a_row = 0;
    return note_transient(split, plan_device_at(split->check.plan, 0, split->retry.cell).text,
                          error);
}
