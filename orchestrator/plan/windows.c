#include "orchestrator/plan/windows.h"

#include "orchestrator/plan/memory.h"
#include "support/common.h"

enum {
    SMALLEST_EDGE = 8,
    SMALL_DOMAIN_CELLS = 1 << 20, /* replayed whole: a window costs milliseconds */
    FEWEST_WINDOWS = 8,           /* that a run should have time for */
};
#define LONGEST_GAP_SECONDS 60.0
#define PCIE_BYTES_PER_SECOND 10e9 /* links are not open yet when tiles are sized */

static struct tiling tiling_of(const struct plan *plan, int64_t edge)
{
    return tiling_make(&plan->run_case.system, edge, plan->policy.validate.window);
}

struct tiling windows_smallest_tiling(const struct plan *plan)
{
    const int64_t edge = plan->policy.validate.tile;
    return tiling_of(plan, edge == POLICY_AUTO ? SMALLEST_EDGE : edge);
}

/* In whichever tiers the run may come to, and leaving a tenth to the driver and the snapshots. */
static bool fits(const struct plan *plan, const struct tiling *tiling)
{
    const struct assigned_lane *runner = plan_lane(plan, 0), *validator = plan_lane(plan, 1);
    const orch_tier last = runner->tiers.tiers[runner->tiers.count - 1];
    double needed =
        role_memory(plan, 1, &validator->device, validator->tiers.tiers[0], tiling, last).total;
    if (machine_same_memory(&runner->device, &validator->device))
        needed += role_memory(plan, 0, &runner->device, last, tiling, last).total;
    return needed <= 0.9 * validator->device.memory_bytes;
}

struct pace {
    double gap;            /* the seconds from one window to the next to aim for */
    double validator_rate; /* cell steps a second */
};

static bool keeps_pace(const struct plan *plan, const struct tiling *tiling, struct pace pace)
{
    const struct assigned_lane *runner = plan_lane(plan, 0), *validator = plan_lane(plan, 1);
    const double bytes = role_memory(plan, 1, &validator->device, validator->tiers.tiers[0], tiling,
                                     runner->tiers.tiers[0])
                             .windows;
    const bool on_host =
        runner->device.capabilities.is_host && validator->device.capabilities.is_host;
    const double stall = 3 * bytes / (1e9 * runner->device.bandwidth_gbs) +
                         (on_host ? 0 : bytes / PCIE_BYTES_PER_SECOND);

    const struct tile tile = tiling_largest(tiling);
    const double replay = (double)region_cells(&tile.box.region) *
                          (double)plan->policy.validate.window / pace.validator_rate;
    return stall <= WINDOW_TIME_SHARE * pace.gap && replay <= pace.gap;
}

static status find_pace(struct plan *plan, struct pace *pace, orch_error *error)
{
    double rate;
    TRY(plan_rate(plan, 0, &rate, error));
    const double seconds = (double)grid_cells(&plan->run_case.system.grid) *
                           (double)plan->run_case.schedule.steps / rate;
    pace->gap = MIN(seconds / FEWEST_WINDOWS, LONGEST_GAP_SECONDS);
    return plan_rate(plan, 1, &pace->validator_rate, error);
}

/* The largest tile that will do, since its margin is the smallest share of the work. For the sake
 * of pace alone a core is never made narrower than its margins. */
status windows_choose_tiling(struct plan *plan, orch_error *error)
{
    const struct policy_validation *validate = &plan->policy.validate;
    const struct grid *grid = &plan->run_case.system.grid;
    plan->tiling = windows_smallest_tiling(plan);
    if (validate->tile != POLICY_AUTO || tiling_count(&plan->tiling) == 1)
        return STATUS_OK;

    const bool paced = validate->every == POLICY_AUTO && grid_cells(grid) > SMALL_DOMAIN_CELLS;
    struct pace pace = {0};
    if (paced)
        TRY(find_pace(plan, &pace, error));
    const int longest = MAX(grid->cells[0], MAX(grid->cells[1], grid->cells[2]));
    for (int edge = longest; edge > SMALLEST_EDGE; edge -= 1 + edge / 16) {
        const struct tiling tiling = tiling_of(plan, edge);
        const bool whole_on_a_rank = plan->sharing.ranks.count > 1 && tiling_count(&tiling) == 1 &&
                                     grid_cells(grid) > SMALL_DOMAIN_CELLS;
        if (fits(plan, &tiling) && !whole_on_a_rank &&
            (!paced || edge <= 2 * tiling.margin || keeps_pace(plan, &tiling, pace))) {
            plan->tiling = tiling;
            break;
        }
    }
    return STATUS_OK;
}
