#include "orchestrator/plan/shadowing.h"

#include <math.h>

#include "orchestrator/plan/memory.h"
#include "orchestrator/plan/windows.h"

/* Of a long run. At half the first lane's rate, the shadow adds that share to its time. */
static const double long_run_share = 1.0 / 8;

/* In values moved to and from memory: what a core does in about five seconds, and the least that a
 * step costs. */
static const double quick_work = 1.5e10, least_step_work = 2e4;
static const double operations_worth_a_value = 8;

static double quick_steps(const struct plan *plan)
{
    const struct system *system = &plan->run_case.system;
    const orch_box domain = grid_box(&system->grid);
    const orch_cost cost = system_cost(system, &domain, TIER_F32, true);
    const double values = MAX(cost.values_moved, cost.operations / operations_worth_a_value);
    return quick_work / MAX(values * (double)grid_cells(&system->grid), least_step_work);
}

bool shadowing_is_quick(const struct plan *plan, int64_t steps)
{
    return (double)steps <= quick_steps(plan);
}

int64_t shadowing_steps(const struct plan *plan, int64_t steps)
{
    const double share = plan->policy.validate.shadow;
    if (share != POLICY_AUTO)
        return (int64_t)ceil(share * (double)steps);
    if (shadowing_is_quick(plan, steps))
        return steps;
    return (int64_t)ceil(MAX(long_run_share * (double)steps, quick_steps(plan) / 3));
}

bool shadowing_tier(const struct plan *plan, orch_tier own, orch_tier *tier)
{
    static const orch_tier by_preference[] = {TIER_F64, TIER_F64_PRECISE, TIER_DF64};
    if (plan->shadow.bytes == 0)
        return false;
    const struct machine_device *device = &plan_lane(plan, plan->shadow.lane)->device;
    for (int index = 0; index < COUNT_OF(by_preference); index++) {
        *tier = by_preference[index];
        if (*tier != own && tier_traits(*tier).roundoff <= tier_traits(own).roundoff &&
            device->tiers[*tier].ok && plan->run_case.system.description.tiers >> *tier & 1)
            return true;
    }
    *tier = own;
    return device_figures(device, own)->ok;
}

struct nudging shadowing_nudging(const struct plan *plan, orch_tier tier)
{
    enum { NUDGES = 200, USUAL_ROUNDINGS = 4 };
    const int64_t steps = plan->run_case.schedule.steps;
    struct nudging nudging = {MAX((steps + NUDGES / 2) / NUDGES, 1), steps};
    for (int group = 0; group < plan->run_case.system.group_count; group++) {
        const double measured = plan->trial.roundings[group];
        nudging.errors[group] =
            tier_traits(tier).roundoff * (measured > 0 ? measured : USUAL_ROUNDINGS);
    }
    return nudging;
}

static bool try_lane(struct plan *plan, int lane)
{
    const struct system *system = &plan->run_case.system;
    const orch_box domain = grid_box(&system->grid);
    const struct tiling smallest = windows_smallest_tiling(plan);
    const struct machine_device *device = &plan_lane(plan, lane)->device;
    const orch_cost cost = system_cost(system, &domain, TIER_F64, device->capabilities.is_host);
    plan->shadow.lane = lane;
    plan->shadow.bytes = cost.bytes + (device->capabilities.is_host ? cost.recorder_bytes : 0);
    if (!lane_has_room(plan, lane, &smallest))
        plan->shadow.bytes = 0;
    return plan->shadow.bytes > 0;
}

/* A CPU is too slow to shadow a card for long, so the card does that itself. */
void shadowing_place(struct plan *plan)
{
    const double share = plan->policy.validate.shadow;
    const bool affordable =
        !windows_validator_is_slow(plan) || shadowing_is_quick(plan, plan->run_case.schedule.steps);
    if (share == 0 || (affordable && try_lane(plan, 1)))
        return;
    if (plan->policy.mode != MODE_SHARE && try_lane(plan, 0))
        return;
    if (share != POLICY_AUTO)
        try_lane(plan, 1);
}
