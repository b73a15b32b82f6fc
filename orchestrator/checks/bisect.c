#include "orchestrator/checks/bisect.h"

#include <string.h>

#include "orchestrator/checks/referee.h"
#include "orchestrator/lanes/views.h"

/* A step's share of the tolerance. Rounding alone stays some ten times below it. */
#define STEP_SHARE 0.1
#define TIMES_THE_ROUNDING 30.0

struct bisection {
    struct monitor *monitor;
    struct lane *lanes;
    struct state_store *store;
    const struct moment *now;
    double tolerance;
    struct fault *fault;
    orch_error *error;
    struct saved_state agreed[2], present[2], window_start, step_start;
};

static status advance(struct bisection *search, int64_t step)
{
    return lanes_call(search->lanes, 2, lane_advance, &step, search->error);
}

static status hash_lanes(struct bisection *search, uint64_t hashes[2])
{
    for (int lane = 0; lane < 2; lane++)
        lane_post(&search->lanes[lane], lane_hash, &hashes[lane]);
    return lanes_await(search->lanes, 2, search->error);
}

/* Where the damage is: above a thousandth of its peak, and clear of the lanes' earlier
 * difference. */
static status locate(struct bisection *search, struct located_error found, double background)
{
    struct fault *fault = search->fault;
    fault->error = found.error;
    memcpy(fault->cell, found.cell, sizeof fault->cell);
    const double peak = MIN(found.error, 1);
    const double least =
        search->tolerance == 0 ? 0 : MIN(MAX(1e-3 * peak, 4 * background), peak / 2);
    return monitor_locate(search->monitor, least, &fault->extent, search->error);
}

static status repeat(struct bisection *search)
{
    uint64_t before[2], after[2];
    TRY(hash_lanes(search, before));
    TRY(states_restore(search->lanes, 2, search->now->trusted, search->error));
    TRY(advance(search, search->fault->after));
    TRY(states_save(search->store, search->lanes, 2, search->agreed, search->error));
    TRY(advance(search, search->now->step));
    TRY(hash_lanes(search, after));

    const bool changed[2] = {before[0] != after[0], before[1] != after[1]};
    search->fault->found = changed[0] || changed[1];
    search->fault->device = changed[0] == changed[1] ? NULL : search->lanes[changed[1]].name;
    return STATUS_OK;
}

/* Starts both lanes from the first one's state, which is kept in `start`, and compares them
 * later. */
static status try_steps(struct bisection *search, struct saved_state *start, int64_t until,
                        struct comparison *comparison)
{
    TRY(states_save(search->store, search->lanes, 1, start, search->error));
    TRY(state_adopt(&search->lanes[1], start, search->error));
    TRY(advance(search, until));
    return monitor_measure_error(search->monitor, comparison, search->error);
}

static status search_window(struct bisection *search, int64_t end)
{
    TRY(states_restore(search->lanes, 1, &search->window_start, search->error));
    for (int64_t step = search->window_start.step + 1; step <= end; step++) {
        struct comparison comparison;
        TRY(try_steps(search, &search->step_start, step, &comparison));
        if (comparison.worst.error > STEP_SHARE * search->tolerance) {
            *search->fault =
                (struct fault){.found = true, .repeats = true, .after = step - 1, .step = step};
            return locate(search, comparison.worst, 0);
        }
    }
    return STATUS_OK;
}

/* Some cases magnify rounding beyond the tolerance. The host shows how far, in this window. */
static status allow_for_rounding(struct bisection *search, int64_t end)
{
    const struct check *check = &search->monitor->check;
    const struct lane *lanes = search->lanes;
    const bool first_is_coarser =
        tier_traits(lanes[0].tier).roundoff > tier_traits(lanes[1].tier).roundoff;
    struct state_gaps rounding;
    TRY(referee_measure_rounding(check, &search->window_start, end, lanes[!first_is_coarser].tier,
                                 &rounding, search->error));
    struct difference difference = {0};
    double scales[ORCH_MAX_GROUPS];
    monitor_scales(search->monitor, scales);
    for (int group = 0; group < check_system(check)->group_count; group++)
        difference.gaps[group] =
            (struct gap){rounding.gaps[group], .reference_largest = rounding.largest[group]};
    const double error = state_error(check_system(check), &difference, scales).error;
    if (error < 1 / TIMES_THE_ROUNDING)
        search->tolerance = MAX(search->tolerance, TIMES_THE_ROUNDING * error);
    return STATUS_OK;
}

static status search_interval(struct bisection *search)
{
    const int64_t window = search->monitor->check.plan->policy.validate.window;
    const int64_t end = search->now->step;
    TRY(states_save(search->store, search->lanes, 2, search->present, search->error));
    TRY(states_restore(search->lanes, 1, search->agreed, search->error));
    for (int64_t step = search->agreed->step; step < end && !search->fault->found;) {
        struct comparison comparison;
        step += MIN(window, end - step);
        TRY(try_steps(search, &search->window_start, step, &comparison));
        if (comparison.worst.error > search->tolerance && search->tolerance > 0)
            TRY(allow_for_rounding(search, step));
        if (comparison.worst.error > search->tolerance)
            TRY(search_window(search, step));
    }
    return states_restore(search->lanes, 2, search->present, search->error);
}

static status find_fault(struct bisection *search, struct located_error suspect)
{
    struct fault *fault = search->fault;
    TRY(locate(search, suspect, search->monitor->latest.worst.error));
    if (search->now->step > 0)
        TRY(repeat(search));
    if (!fault->found && search->now->step > 0)
        TRY(search_interval(search));
    if (!fault->found && search->tolerance == 0) /* a broken promise needs no further proof */
        fault->found = fault->repeats = true;
    return STATUS_OK;
}

status bisect(struct monitor *monitor, const struct moment *now, struct located_error suspect,
              double tolerance, struct fault *fault, orch_error *error)
{
    struct state_store *store = monitor->check.store;
    struct bisection search = {monitor, monitor->check.lanes, store, now, tolerance, fault, error};
    *fault = (struct fault){.after = MAX(monitor->step, 0), .step = now->step};
    const status result = find_fault(&search, suspect);
    states_free(store, search.agreed, 2);
    states_free(store, search.present, 2);
    states_free(store, &search.window_start, 1);
    states_free(store, &search.step_start, 1);
    return result;
}
