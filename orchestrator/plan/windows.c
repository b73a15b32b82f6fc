#include "orchestrator/plan/windows.h"

#include "orchestrator/plan/memory.h"
#include "support/common.h"

enum {
    SMALLEST_EDGE = 8,
    SMALL_DOMAIN_CELLS = 1 << 20, /* replayed whole: a window costs milliseconds */
    WINDOWS_WANTED = 16,          /* in a run, if the validator can keep up */
    LONGEST_GAP = 200,            /* in lengths of a window */
    STEPS_FOR_A_TILE_STEP = 400,  /* in cell steps; sending then takes about 1% of a card's time */
    /* How many times as long as the first lane's a step of the validator is taken to last. */
    SLOWNESS = 4,
    SLOWNESS_BESIDE_A_CARD = 128,
};

static struct tiling tiling_of(const struct plan *plan, int64_t edge)
{
    return tiling_make(&plan->run_case.system, edge, plan->policy.validate.window);
}

struct tiling windows_smallest_tiling(const struct plan *plan)
{
    const int64_t edge = plan->policy.validate.tile;
    return tiling_of(plan, edge == POLICY_AUTO ? SMALLEST_EDGE : edge);
}

bool windows_validator_is_slow(const struct plan *plan)
{
    return plan_lane(plan, 1)->device.capabilities.is_host &&
           (plan->sharing.ranks.count > 1 || !plan_lane(plan, 0)->device.capabilities.is_host);
}

/* In steps of the whole domain. */
static double replayed_steps(const struct plan *plan, const struct tiling *tiling)
{
    const struct tile tile = tiling_largest(tiling);
    return (double)plan->policy.validate.window * (double)region_cells(&tile.box.region) /
           (double)grid_cells(&tiling->grid);
}

static int64_t wanted_gap(const struct plan *plan)
{
    const int64_t window = plan->policy.validate.window;
    return MAX(MIN(plan->run_case.schedule.steps / WINDOWS_WANTED, LONGEST_GAP * window), window);
}

/* The largest tile that will do, since its margin is the smallest share of the work. For the sake
 * of time alone a core is never made narrower than its margins. */
static struct tiling choose_tiling(const struct plan *plan)
{
    const struct policy_validation *validate = &plan->policy.validate;
    const struct grid *grid = &plan->run_case.system.grid;
    const struct tiling smallest = windows_smallest_tiling(plan);
    if (validate->tile != POLICY_AUTO || tiling_count(&smallest) == 1)
        return smallest;

    const bool large = grid_cells(grid) > SMALL_DOMAIN_CELLS;
    const int longest = MAX(grid->cells[0], MAX(grid->cells[1], grid->cells[2]));
    for (int edge = longest; edge > SMALLEST_EDGE; edge -= 1 + edge / 16) {
        const struct tiling tiling = tiling_of(plan, edge);
        const bool whole_on_a_rank =
            large && plan->sharing.ranks.count > 1 && tiling_count(&tiling) == 1;
        const bool quick =
            !large || validate->every != POLICY_AUTO || edge <= 2 * tiling.margin ||
            STEPS_FOR_A_TILE_STEP * replayed_steps(plan, &tiling) <= (double)wanted_gap(plan);
        if (quick && !whole_on_a_rank && lane_has_room(plan, 1, &tiling))
            return tiling;
    }
    return smallest;
}

void windows_plan(struct plan *plan)
{
    plan->tiling = choose_tiling(plan);
    const double slowness = windows_validator_is_slow(plan) ? SLOWNESS_BESIDE_A_CARD : SLOWNESS;
    const int64_t every = plan->policy.validate.every;
    plan->window_gap =
        every != POLICY_AUTO
            ? every
            : MAX(wanted_gap(plan), (int64_t)(slowness * replayed_steps(plan, &plan->tiling)));
}
