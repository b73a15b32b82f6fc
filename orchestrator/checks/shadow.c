#include "orchestrator/checks/shadow.h"

#include <math.h>
#include <stdio.h>

#include "orchestrator/boxes/mix.h"
#include "orchestrator/checks/bounds.h"
#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/shadowing.h"
#include "support/json.h"

enum {
    EVEN_MARKS = 32,
    LEAST_SHARE = 64, /* a shadow of fewer than one in so many steps measures nothing */
};
static const double leg_seconds = 1;

static const struct plan *plan_of(const struct shadow *shadow)
{
    return shadow->check->plan;
}

static struct lane *runner_of(const struct shadow *shadow)
{
    return shadow->check->lanes;
}

bool shadow_is_possible(const struct shadow *shadow)
{
    return shadowing_tier(plan_of(shadow), runner_of(shadow)->tier, &(orch_tier){0});
}

static status prepare(struct lane *lane, void *context, orch_error *error)
{
    (void)context;
    const orch_box domain = grid_box(&lane->system->grid);
    return lane_prepare(lane, &domain, error);
}

/* A card's memory is taken before the first window, since that can wait for the whole card. */
status shadow_begin(struct shadow *shadow, struct check *check, orch_error *error)
{
    struct worker *worker = check->lanes[check->plan->shadow.lane].worker;
    struct lane *lane = &shadow->lane;
    shadow->check = check;
    *lane = lane_make(worker, check_system(check), TIER_F64, NULL);
    lane->index = 1;
    lane->recorded = true;
    lane->guarded = check->lanes->guarded;
    if (lane->guarded && worker == check->lanes[1].worker)
        lane->injection = check->lanes[1].injection;
    check->own_lane = lane;
    if (!shadowing_tier(check->plan, check->lanes->tier, &lane->tier) ||
        worker->device->capabilities.is_host)
        return STATUS_OK;
    lane->passing = lane->model->next_stop != NULL;
    return lane_call(lane, prepare, NULL, error);
}

/* Only the first lane can end the run as unstable. */
static status unless_blown_up(struct shadow *shadow, status result)
{
    shadow->blown_up |= result == STATUS_UNSTABLE;
    return result == STATUS_UNSTABLE ? STATUS_OK : result;
}

static status wait_for_steps(struct shadow *shadow, orch_error *error)
{
    if (!shadow->stepping)
        return STATUS_OK;
    shadow->stepping = false;
    orch_error own;
    const status result = unless_blown_up(shadow, lane_await(&shadow->lane, &own));
    if (result != STATUS_OK)
        *error = own;
    shadow->step_seconds = shadow->lane.seconds / shadow->lane.cell_steps *
                           (double)grid_cells(&shadow->lane.system->grid);
    return result;
}

void shadow_abandon(struct shadow *shadow)
{
    orch_error ignored;
    wait_for_steps(shadow, &ignored);
}

void shadow_end(struct shadow *shadow)
{
    orch_error ignored;
    if (!shadow->check)
        return;
    wait_for_steps(shadow, &ignored);
    lane_call(&shadow->lane, lane_dismantle, NULL, &ignored);
    states_free(shadow->check->store, &shadow->first_state, 1);
    bytes_free(&shadow->first_records);
    marks_free(&shadow->marks);
}

static status go_to_first_state(struct shadow *shadow, orch_error *error)
{
    struct lane *lane = &shadow->lane;
    shadow->blown_up = shadow->must_go_back = false;
    TRY(states_restore(lane, 1, &shadow->first_state, error));
    TRY(lane_open_recorder(lane, &plan_of(shadow)->run_case.schedule, NULL, error));
    if (shadow->first_state.values)
        return lane_restore_records(lane, &shadow->first_records, error);
    return unless_blown_up(shadow, lanes_record(lane, 1, ORCH_RECORD_DUE, error));
}

/* A resumed run's shadow begins at step 0 too, if it can soon catch up. But version 0.1.0, whose
 * checkpoints name no policy, may have taken those steps by another scheme. */
static bool can_start_afresh(const struct shadow *shadow, int64_t step)
{
    const struct stretches *stretches = shadow->check->stretches;
    const bool repeatable = stretches_before(stretches, step) == 0 || *stretches->entries->policy;
    return shadow->from == 0 && repeatable && shadowing_is_quick(plan_of(shadow), step);
}

/* A run that may end at any step is shadowed for as long as it could still be a short one. */
static void plan_steps(struct shadow *shadow, int64_t step)
{
    const struct plan *plan = plan_of(shadow);
    const int64_t steps = plan->run_case.schedule.steps;
    shadow->started = false;
    shadow->length = shadowing_steps(plan, steps);
    shadow->on_trial = runner_of(shadow)->recorder.may_finish && shadow->length < steps &&
                       plan->policy.validate.shadow == POLICY_AUTO &&
                       shadowing_is_quick(plan, step);
    shadow->from = shadow->on_trial ? 0 : steps - shadow->length;
    marks_free(&shadow->marks);
}

/* A run can rest on an unstable state, if the seed that would topple it was rounded away. */
static void add_noise(struct saved_state *state)
{
    const double size = 2 * tier_traits(tier_arithmetic(state->tier)).roundoff;
    for (size_t index = 0; index < state->bytes / tier_bytes(state->tier); index++) {
        const double uniform = (double)(mix_bits(index) >> 11) * 0x1p-52 - 1;
        tier_set(state->tier, state->values, index,
                 tier_get(state->tier, state->values, index) * (1 + size * uniform));
    }
    state->has_hash = false;
}

static status start(struct shadow *shadow, int64_t step, orch_error *error)
{
    struct lane *runner = runner_of(shadow);
    states_free(shadow->check->store, &shadow->first_state, 1);
    if (can_start_afresh(shadow, step)) {
        marks_free(&shadow->marks);
    } else {
        TRY(lanes_record(runner, 1, ORCH_RECORD_CHECKED, error));
        TRY(states_save(shadow->check->store, runner, 1, &shadow->first_state, error));
        add_noise(&shadow->first_state);
        TRY(lane_save_records(runner, &shadow->first_records, error));
        shadow->from = shadow->marks.earlier_count ? shadow->from : step;
    }
    shadowing_tier(plan_of(shadow), runner->tier, &shadow->lane.tier);
    shadow->lane.nudging = shadow->lane.tier == runner->tier
                               ? shadowing_nudging(plan_of(shadow), runner->tier)
                               : (struct nudging){0};
    shadow->runs_beside = runner->tier;
    shadow->started = true;
    return go_to_first_state(shadow, error);
}

static status make_ready(struct shadow *shadow, int64_t step, orch_error *error)
{
    if (!shadow->started)
        return start(shadow, step, error);
    return shadow->must_go_back ? go_to_first_state(shadow, error) : STATUS_OK;
}

/* Evenly spaced, on samples if there are enough of those. At first they double, to see chaos that
 * parts the lanes before the first even one. */
static int64_t next_mark(const struct shadow *shadow, int64_t step)
{
    const int64_t every = plan_of(shadow)->run_case.schedule.every;
    int64_t spacing = shadow->length / EVEN_MARKS + 1;
    if (every <= shadow->length / 8)
        spacing += every - 1 - (spacing - 1) % every;
    int64_t early = spacing / 1024 + 1;
    while (shadow->first_state.step + early <= step && early < spacing)
        early *= 2;
    const int64_t even = step - step % spacing + spacing;
    return early < spacing ? MIN(shadow->first_state.step + early, even) : even;
}

status shadow_before_leg(struct shadow *shadow, int64_t step, int64_t *until, orch_error *error)
{
    shadow->findings = (struct shadow_findings){0};
    if (!shadow_is_possible(shadow))
        return STATUS_OK;
    if (shadow->on_trial && !shadowing_is_quick(plan_of(shadow), step))
        plan_steps(shadow, step);
    if (step < shadow->from) {
        *until = MIN(*until, shadow->from);
        return STATUS_OK;
    }
    TRY(make_ready(shadow, step, error));
    if (shadow->blown_up)
        return STATUS_OK;
    const double fit = shadow->step_seconds > 0 ? leg_seconds / shadow->step_seconds : 1;
    const int64_t steps = (int64_t)MAX(MIN(fit, 1e6), 1),
                  reach = shadow->lane.instance.step + steps;
    /* After a resume or a rollback it is behind, and the run slows down until it has caught up. */
    *until = MIN(MIN(*until, next_mark(shadow, step)), MAX(reach, step + steps / 8 + 1));
    shadow->until = MIN(*until, reach);
    shadow->stepping = true;
    lane_post(&shadow->lane, lane_advance_recording, &shadow->until);
    return STATUS_OK;
}

/* The shadow writes no files, so it can always be asked for every result. */
static status add_mark(struct shadow *shadow, orch_occasion occasion, orch_error *error)
{
    TRY(lanes_record(runner_of(shadow), 1, occasion, error));
    TRY(unless_blown_up(shadow, lanes_record(&shadow->lane, 1, ORCH_RECORD_INTERRUPTED, error)));
    TRY(lane_call(runner_of(shadow), lane_guard, NULL, error));
    TRY(lane_call(&shadow->lane, lane_guard, NULL, error));
    return shadow->blown_up ? STATUS_OK
                            : marks_add(&shadow->marks, runner_of(shadow), &shadow->lane, error);
}

status shadow_after_leg(struct shadow *shadow, int64_t step, orch_error *error)
{
    const bool stepped = shadow->stepping;
    TRY(wait_for_steps(shadow, error));
    const bool due = stepped && !shadow->blown_up && step == shadow->until &&
                     step == next_mark(shadow, step - 1) &&
                     step < plan_of(shadow)->run_case.schedule.steps;
    return due ? add_mark(shadow, ORCH_RECORD_CHECKED, error) : STATUS_OK;
}

/* A run that has come to rest has had a dozen decay times, so half the usual share sees enough. */
int64_t shadow_plan_early_end(struct shadow *shadow, int64_t step)
{
    const struct plan *plan = plan_of(shadow);
    if (shadow->on_trial && !shadowing_is_quick(plan, step))
        plan_steps(shadow, step);
    if (shadow->from == 0)
        return step;
    shadow->from = MIN(shadow->from, step);
    shadow->length = MAX(shadowing_steps(plan, step) / 2, 1);
    return MAX(MIN(shadow->from + shadow->length, plan->run_case.schedule.steps), step);
}

/* The error of an earlier stretch in a coarser tier is seen only from step 0. */
static bool is_long_enough(const struct shadow *shadow, int64_t step, int64_t steps)
{
    const double roundoff = tier_traits(runner_of(shadow)->tier).roundoff;
    if (!shadow_is_possible(shadow) || step <= shadow->from ||
        step > plan_of(shadow)->run_case.schedule.steps)
        return false;
    if (shadow->started ? !shadow->first_state.values : can_start_afresh(shadow, step))
        return true;
    return (shadow->started || shadow->marks.earlier_count > 0) &&
           (step - shadow->from >= MIN(steps / LEAST_SHARE, shadow->length)) &&
           stretches_roundoff(shadow->check->stretches, steps) <= roundoff;
}

status shadow_measure(struct shadow *shadow, const struct ending *ending, orch_error *error)
{
    const struct lane *runner = runner_of(shadow);
    int64_t step = runner->instance.step;
    const int64_t steps = ending->step;
    const bool abreast =
        shadow->started && !shadow->must_go_back && shadow->lane.instance.step == step;
    if (!is_long_enough(shadow, step, steps) || (ending->interrupted && !abreast))
        return STATUS_OK;
    TRY(make_ready(shadow, step, error));
    if (!shadow->blown_up && shadow->lane.instance.step < step)
        TRY(unless_blown_up(shadow,
                            lane_call(&shadow->lane, lane_advance_recording, &step, error)));
    if (!shadow->blown_up)
        TRY(add_mark(shadow, ORCH_RECORD_INTERRUPTED, error));

    const bool is_finer =
        tier_traits(shadow->lane.tier).roundoff < tier_traits(runner->tier).roundoff;
    shadow->findings = (struct shadow_findings){
        .steps = shadow->blown_up && !is_finer ? 0 : steps,
        .from = shadow->from,
        .to = step,
        .tier = shadow->lane.tier,
        .blown_up = shadow->blown_up,
        .chaotic = shadow->had_parted,
    };
    snprintf(shadow->findings.device, sizeof shadow->findings.device, "%s", shadow->lane.name);
    if (!shadow->blown_up)
        bounds_set(&shadow->marks, runner->system, steps, runner->tier, &shadow->findings);
    return STATUS_OK;
}

json_t *shadow_save(const struct shadow *shadow)
{
    if (shadow->marks.count + shadow->marks.earlier_count == 0)
        return NULL;
    const struct shadow_findings *found = &shadow->findings;
    const double ratio = fmax((double)found->steps / (double)(found->to - found->from), 1);
    const bool parted = shadow->had_parted || found->chaotic ||
                        bounds_lanes_have_parted(&shadow->marks, shadow->lane.system,
                                                 shadow->first_state.step, shadow->runs_beside);
    return json_pack("{s:I, s:b, s:o}", "from", (json_int_t)shadow->from, "parted", parted, "gaps",
                     marks_save(&shadow->marks, ratio));
}

/* What has been measured stays, for a run that has only come back to its end. This asks nothing of
 * the shadow's device, which may be the one that was lost. */
status shadow_restore(struct shadow *shadow, int64_t step, const json_t *saved, orch_error *error)
{
    shadow_abandon(shadow);
    if (step > 0 && step == shadow->findings.steps &&
        shadow->runs_beside == runner_of(shadow)->tier)
        return STATUS_OK;
    shadow->findings = (struct shadow_findings){0};
    if (shadow->started && step > shadow->first_state.step &&
        shadow->runs_beside == runner_of(shadow)->tier) {
        marks_forget_after(&shadow->marks, step);
        shadow->must_go_back = true;
        return STATUS_OK;
    }
    plan_steps(shadow, step);
    const bool goes_on = saved && step > shadow->from;
    shadow->had_parted = goes_on && json_is_true(json_at(saved, "parted"));
    if (goes_on && !can_start_afresh(shadow, step))
        shadow->from = MAX(MIN(json_integer_value(json_at(saved, "from")), step), 0);
    return marks_restore(&shadow->marks, goes_on ? json_at(saved, "gaps") : NULL, error);
}

void shadow_conclude(const struct shadow *shadow, int64_t step, orch_results *results,
                     struct shadow_findings *findings)
{
    if (step == 0 || step != shadow->findings.steps)
        return;
    *findings = shadow->findings;
    for (int index = 0; index < results->count && !findings->blown_up; index++) {
        struct result *entry = &results->entries[index];
        const struct result *measured = results_find(&shadow->marks.own, entry->path, index);
        entry->uncertainty.rounding = measured ? measured->uncertainty.rounding : NAN;
    }
}
