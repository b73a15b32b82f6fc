#include "orchestrator/plan/memory.h"

#include "orchestrator/lanes/output.h"
#include "orchestrator/lanes/pair.h"
#include "support/common.h"

static double state_bytes(const struct problem *problem, const struct region *region,
                          enum tier tier)
{
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    return (double)region_cells(region) * layout.count * (double)tier_bytes(tier);
}

/* Until the roles are cast, the other end may be a card. */
static double link_bytes(const struct plan *plan, int role, const struct capabilities *own)
{
    static const struct capabilities card = {.is_host = false};
    const struct capabilities *other =
        plan->casting.count > 1 ? &plan->casting.lanes[!role].device.capabilities : &card;
    return (double)(role == 0 ? link_sender_memory(own, other) : link_receiver_memory(other, own));
}

struct role_memory role_memory(const struct plan *plan, int role,
                               const struct machine_device *device, enum tier tier,
                               const struct tiling *tiling, enum tier sent)
{
    const struct problem *problem = &plan->flow_case.problem;
    const enum mode mode = plan->policy.mode;
    struct role_memory memory = {.buffers = worker_bytes(problem, device)};
    struct box box = grid_box(&problem->grid);

    if (plan_has_validator(plan) && role == 1) {
        const struct tile tile = tiling_largest(tiling);
        box = tile.box;
        memory.windows =
            state_bytes(problem, &box.region, sent) + state_bytes(problem, &tile.core, sent);
    } else if (device->capabilities.is_host) {
        memory.buffers +=
            recorder_memory_bytes(&plan->flow_case, role == 0) +
            (role == 0 ? (double)output_ring_bytes(&plan->flow_case, device, tier) : 0);
    }
    if (!plan_has_validator(plan) || role == 0)
        memory.buffers += output_sampler_bytes(&plan->flow_case, device);
    if (mode == MODE_ENSEMBLE || (mode == MODE_REDUNDANT && role == 1))
        memory.windows = pair_bytes(problem);
    if (plan->lane_count > 1)
        memory.buffers += link_bytes(plan, role, &device->capabilities);

    if (mode != MODE_SHARE || role == 1) /* slabs are counted apart */
        memory.solver = problem->solver->memory_bytes(problem, &box, tier, &device->capabilities);
    if (mode == MODE_ENSEMBLE)
        memory.solver += (double)jitter_bytes(tier);
    memory.total = memory.solver + memory.windows + memory.buffers;
    return memory;
}

static struct role_memory cast_memory(const struct plan *plan, const struct cast_lane *cast)
{
    return role_memory(plan, cast->role, &cast->device, cast->tiers.tiers[0], &plan->tiling,
                       plan->casting.lanes[0].tiers.tiers[0]);
}

struct role_memory lane_memory(const struct plan *plan, int lane)
{
    const struct role_memory memory = cast_memory(plan, plan_cast(plan, lane));
    for (int earlier = 0; earlier < lane; earlier++)
        if (plan->cast_of[earlier] == plan->cast_of[lane])
            return (struct role_memory){.solver = memory.solver, .total = memory.solver};
    return memory;
}

double members_memory(const struct plan *plan, const struct cast_lane *cast, int members)
{
    const struct role_memory memory = cast_memory(plan, cast);
    return memory.total + (members - 1) * memory.solver;
}

double snapshot_bytes(const struct plan *plan)
{
    const struct problem *problem = &plan->flow_case.problem;
    const struct region domain = grid_region(&problem->grid);
    double bytes = 0;
    for (int lane = 0; lane < plan->moving; lane++)
        bytes += state_bytes(problem, &domain, plan_cast(plan, lane)->tiers.tiers[0]);
    return bytes;
}

double snapshot_budget(const struct plan *plan)
{
    if (plan->policy.validate.snapshot_memory != POLICY_AUTO)
        return plan->policy.validate.snapshot_memory;
    if (plan->sharing.ranks.count > 1) /* no rank holds the whole domain */
        return 0;
    struct machine_device host = {0};
    struct error no_host;
    machine_find(&plan->machine, "cpu", &host, &no_host);
    const struct cast_lane *first = plan_cast(plan, 0);
    double left = host.memory_bytes;
    if (!first->device.capabilities.is_host)
        left -= (double)output_ring_bytes(&plan->flow_case, &first->device, first->tiers.tiers[0]);
    for (int lane = 0; lane < plan->lane_count; lane++)
        if (plan_cast(plan, lane)->device.capabilities.is_host)
            left -= lane_memory(plan, lane).total;
    for (int index = 0; index < plan->sharing.slab_count; index++) {
        const struct slab_offer *slab = sharing_slab(&plan->sharing, index);
        left -= slab->device.capabilities.is_host
                    ? sharing_slab_bytes(plan, &slab->device, slab->planes)
                    : 0;
    }
    return MAX(left / 2, 0);
}
