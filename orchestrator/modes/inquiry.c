#include "orchestrator/modes/inquiry.h"

#include "support/common.h"

/* A step's share of the tolerance. Rounding alone stays some ten times below it. */
#define STEP_SHARE 0.1

struct inquiry {
    struct run *run;
    struct monitor *monitor;
    double tolerance;
    struct fault *fault;
    struct saved_state agreed[2], present[2], window_start, step_start;
};

static status advance(struct run *run, int64_t step)
{
    return lanes_call(run->lanes, 2, lane_advance, &step, run->error);
}

static status hash_lanes(struct run *run, uint64_t hashes[2])
{
    for (int lane = 0; lane < 2; lane++)
        lane_post(&run->lanes[lane], lane_hash, &hashes[lane]);
    return lanes_await(run->lanes, 2, run->error);
}

/* Where the damage is: above a thousandth of its peak, and clear of the lanes' earlier
 * difference. */
static status describe(struct inquiry *inquiry, const struct comparison *comparison,
                       double background)
{
    struct fault *fault = inquiry->fault;
    fault->error = comparison->error;
    memcpy(fault->cell, comparison->cell, sizeof fault->cell);
    const double peak = MIN(comparison->error, 1);
    const double least =
        inquiry->tolerance == 0 ? 0 : MIN(MAX(1e-3 * peak, 4 * background), peak / 2);
    return monitor_locate(inquiry->monitor, inquiry->run, least, &fault->extent);
}

static status replay(struct inquiry *inquiry)
{
    struct run *run = inquiry->run;
    uint64_t before[2], after[2];
    TRY(hash_lanes(run, before));
    TRY(states_restore(run->lanes, 2, run->trusted->states, run->error));
    TRY(advance(run, inquiry->fault->after));
    TRY(states_save(&run->store, run->lanes, 2, inquiry->agreed, run->error));
    TRY(advance(run, run->step));
    TRY(hash_lanes(run, after));
    for (int lane = 0; lane < 2; lane++)
        inquiry->fault->unrepeatable[lane] = before[lane] != after[lane];
    return STATUS_OK;
}

/* Starts both lanes from the first one's state, which is kept in `start`, and compares them
 * later. */
static status try_steps(struct inquiry *inquiry, struct saved_state *start, int64_t until,
                        struct comparison *comparison)
{
    struct run *run = inquiry->run;
    TRY(states_save(&run->store, run->lanes, 1, start, run->error));
    TRY(state_adopt(&run->lanes[1], start, run->error));
    TRY(advance(run, until));
    return monitor_measure_error(inquiry->monitor, run, comparison);
}

static status search_window(struct inquiry *inquiry, int64_t end)
{
    struct fault *fault = inquiry->fault;
    TRY(states_restore(inquiry->run->lanes, 1, &inquiry->window_start, inquiry->run->error));
    for (int64_t step = inquiry->window_start.step + 1; step <= end; step++) {
        struct comparison comparison;
        TRY(try_steps(inquiry, &inquiry->step_start, step, &comparison));
        if (comparison.error > STEP_SHARE * inquiry->tolerance) {
            *fault =
                (struct fault){.found = true, .repeats = true, .after = step - 1, .step = step};
            return describe(inquiry, &comparison, 0);
        }
    }
    return STATUS_OK;
}

static status search_interval(struct inquiry *inquiry)
{
    struct run *run = inquiry->run;
    TRY(states_save(&run->store, run->lanes, 2, inquiry->present, run->error));
    TRY(states_restore(run->lanes, 1, inquiry->agreed, run->error));
    for (int64_t step = inquiry->agreed->step; step < run->step && !inquiry->fault->found;) {
        struct comparison comparison;
        step += MIN(run->plan.policy.validate.window, run->step - step);
        TRY(try_steps(inquiry, &inquiry->window_start, step, &comparison));
        if (comparison.error > inquiry->tolerance)
            TRY(search_window(inquiry, step));
    }
    return states_restore(run->lanes, 2, inquiry->present, run->error);
}

static status conduct(struct inquiry *inquiry, const struct comparison *suspect)
{
    struct fault *fault = inquiry->fault;
    TRY(describe(inquiry, suspect, inquiry->monitor->latest.error));
    if (inquiry->run->step > 0)
        TRY(replay(inquiry));
    fault->found = fault->unrepeatable[0] || fault->unrepeatable[1];
    if (!fault->found && inquiry->run->step > 0)
        TRY(search_interval(inquiry));
    if (!fault->found && inquiry->tolerance == 0) /* a broken promise needs no further proof */
        fault->found = fault->repeats = true;
    return STATUS_OK;
}

status inquire(struct run *run, struct monitor *monitor, const struct comparison *suspect,
               double tolerance, struct fault *fault)
{
    struct inquiry inquiry = {run, monitor, tolerance, fault};
    *fault = (struct fault){.after = MAX(monitor->step, 0), .step = run->step};
    const status result = conduct(&inquiry, suspect);
    states_free(&run->store, inquiry.agreed, 2);
    states_free(&run->store, inquiry.present, 2);
    states_free(&run->store, &inquiry.window_start, 1);
    states_free(&run->store, &inquiry.step_start, 1);
    return result;
}
