#include "orchestrator/plan/describe.h"

#include <string.h>

#include "orchestrator/plan/memory.h"
#include "orchestrator/plan/shadowing.h"
#include "support/common.h"

static struct lane_outline outline_lane(const struct plan *plan, int lane,
                                        struct lane_figures figures)
{
    const struct assigned_lane *assigned = plan_lane(plan, lane);
    return (struct lane_outline){
        .role = plan_role(plan, lane),
        .device = assigned->device.id,
        .name = assigned->device.name,
        .reason = assigned->reason,
        .tiers = &assigned->tiers,
        .tier = figures.tier,
        .memory_bytes = lane_memory(plan, lane).total,
        .storage = plan->run_case.system.description.storage,
        .mlups = figures.mlups,
        .on_a_card = !assigned->device.capabilities.is_host,
    };
}

/* Each slab has its share of the rate of the whole. */
static void outline_slabs(const struct plan *plan, struct lane_outline whole,
                          struct outline *outline)
{
    const struct sharing *sharing = &plan->sharing;
    outline->share.ranks = MAX(sharing->ranks.count, 1);
    outline->share.slabs = sharing->slab_count;
    outline->share.mlups = whole.mlups;
    for (const struct slab_offer *offer = sharing->offers;
         offer < sharing->offers + sharing->offer_count; offer++) {
        struct lane_outline *slab = offer->planes > 0
                                        ? &outline->lanes[outline->lane_count++]
                                        : &outline->share.left_out[outline->share.left_out_count++];
        *slab = whole;
        slab->device = offer->device.id;
        slab->name = offer->device.name;
        slab->reason = offer->reason;
        slab->is_slab = true;
        slab->rank = offer->rank;
        slab->first_plane = offer->first_plane;
        slab->planes = offer->planes;
        slab->mlups = (double)offer->planes / sharing->problem.planes * whole.mlups;
        slab->mlups_alone = 1e-6 * offer->rate;
        if (offer->planes > 0)
            slab->memory_bytes = sharing_slab_bytes(plan, offer);
    }
}

static struct window_outline outline_windows(const struct plan *plan)
{
    const orch_region core = tiling_largest(&plan->tiling).core;
    return (struct window_outline){
        .steps = plan->policy.validate.window,
        .every = plan->policy.validate.every,
        .tile = {core.size[0], core.size[1], core.size[2]},
        .tiles = tiling_count(&plan->tiling),
        .tolerance = plan->assignment.tolerance,
        .max_drift = plan->assignment.max_drift,
        .digits = plan->assignment.digits,
        .gap = plan->window_gap,
        .shadowed_steps = shadowing_tier(plan, plan_lane(plan, 0)->tiers.tiers[0], &(orch_tier){0})
                              ? shadowing_steps(plan, plan->run_case.schedule.steps)
                              : 0,
    };
}

status plan_outline(const struct plan *plan, const struct lane_figures *figures,
                    struct outline *outline, orch_error *error)
{
    const struct system *system = &plan->run_case.system;
    const size_t offers = (size_t)plan->sharing.offer_count;
    *outline = (struct outline){
        .case_name = plan->run_case.name,
        .policy = plan->policy.name,
        .mode = plan->policy.mode,
        .system = system,
        .trial = plan->trial,
        .steps = plan->run_case.schedule.steps,
        .study = plan->study,
        .one_card = plan_only_card(plan),
        .has_windows = plan_has_validator(plan),
        .share.left_out = calloc(offers + 1, sizeof *outline->lanes),
    };
    if (!outline->share.left_out ||
        !(outline->lanes = calloc(offers + (size_t)plan->lane_count, sizeof *outline->lanes)))
        return OUT_OF_MEMORY(error);
    for (int lane = 0; lane < plan->lane_count; lane++)
        if (lane == 0 && plan->policy.mode == MODE_SHARE)
            outline_slabs(plan, outline_lane(plan, 0, figures[0]), outline);
        else
            outline->lanes[outline->lane_count++] = outline_lane(plan, lane, figures[lane]);
    if (outline->has_windows)
        outline->windows = outline_windows(plan);
    if (system->model->facts)
        system->model->facts(system->config, &outline->facts);
    return STATUS_OK;
}

/* The first entry that has the lane's device, since a card may be named twice. */
static int device_index(const struct plan *plan, int lane)
{
    int index = 0;
    while (strcmp(plan->assignment.lanes[index].device.id, plan_lane(plan, lane)->device.id) != 0)
        index++;
    return index;
}

static void forecast_memory(const struct plan *plan, struct forecast *forecast)
{
    for (int lane = 0; lane < plan->lane_count; lane++) {
        const struct role_memory memory = lane_memory(plan, lane);
        forecast->lanes_bytes += memory.instance;
        forecast->windows_bytes += memory.windows;
        forecast->buffers_bytes += memory.buffers;
    }
    for (int index = 0; index < plan->sharing.slab_count; index++) {
        const struct slab_offer *slab = sharing_slab(&plan->sharing, index);
        forecast->lanes_bytes += sharing_slab_bytes(plan, slab);
    }
    forecast->total_bytes =
        forecast->lanes_bytes + forecast->windows_bytes + forecast->buffers_bytes;
    forecast->snapshots_bytes = plan_keeps_snapshots(plan) ? 2 * snapshot_bytes(plan) : 0;
    forecast->snapshot_budget_bytes = plan->snapshot_budget;
}

/* The run takes as long as the busiest device that follows the trajectory. */
status plan_forecast(struct plan *plan, struct lane_figures *figures, struct forecast *forecast,
                     orch_error *error)
{
    const double cell_steps =
        (double)grid_cells(&plan->run_case.system.grid) * (double)plan->run_case.schedule.steps;
    double busy[MAX_LANES] = {0};
    *forecast = (struct forecast){.estimated = plan->rates.estimate};
    for (int lane = 0; lane < plan->lane_count; lane++) {
        double rate;
        TRY(plan_rate(plan, lane, &rate, error));
        figures[lane] = (struct lane_figures){plan_lane(plan, lane)->tiers.tiers[0], 1e-6 * rate};
        double *seconds = &busy[device_index(plan, lane)];
        *seconds += lane < plan->moving ? cell_steps / rate : 0;
        forecast->seconds = MAX(forecast->seconds, *seconds);
    }
    forecast_memory(plan, forecast);
    return STATUS_OK;
}
