#include "orchestrator/plan/memory.h"

#include "orchestrator/lanes/pair.h"
#include "support/common.h"

enum { MOST_RING_BYTES = 512 << 20, FEWEST_RING_CHUNKS = 2 };
enum { MEMORY_FOR_A_RING_BYTE = 16 }; /* so that the ring leaves a small machine to the lanes */

/* Until the roles are assigned, the other end may be a card. */
static double link_bytes(const struct plan *plan, int role, const struct capabilities *own)
{
    static const struct capabilities card = {.is_host = false};
    const struct capabilities *other =
        plan->assignment.count > 1 ? &plan->assignment.lanes[!role].device.capabilities : &card;
    return (double)(role == 0 ? link_sender_memory(own, other) : link_receiver_memory(other, own));
}

size_t output_ring_bytes(const struct plan *plan, const struct machine_device *device,
                         orch_tier tier)
{
    const struct system *system = &plan->run_case.system;
    const orch_box domain = grid_box(&system->grid);
    const double whole =
        system_cost(system, &domain, tier, device->capabilities.is_host).output_bytes +
        (plan->run_case.checkpoint_every > 0 ? system_state_bytes(system, &domain.region, tier)
                                             : 0);
    const double most = MIN(MOST_RING_BYTES, device->memory_bytes / MEMORY_FOR_A_RING_BYTE);
    return (size_t)MIN(whole, most) + FEWEST_RING_CHUNKS * worker_chunk_bytes(system, device);
}

struct role_memory role_memory(const struct plan *plan, int role,
                               const struct machine_device *device, orch_tier tier,
                               const struct tiling *tiling, orch_tier sent)
{
    const struct system *system = &plan->run_case.system;
    const enum mode mode = plan->policy.mode;
    const bool validates = plan_has_validator(plan) && role == 1,
               on_host = device->capabilities.is_host;
    const struct tile tile =
        validates ? tiling_largest(tiling) : (struct tile){.box = grid_box(&system->grid)};
    const orch_cost cost = system_cost(system, &tile.box, tier, on_host);
    struct role_memory memory = {.buffers = worker_bytes(system, device)};

    if (validates)
        memory.windows = system_state_bytes(system, &tile.box.region, sent) +
                         system_state_bytes(system, &tile.core, sent);
    else if (on_host)
        memory.buffers +=
            cost.recorder_bytes + (role == 0 ? (double)output_ring_bytes(plan, device, tier) : 0);
    if (mode == MODE_ENSEMBLE || (mode == MODE_REDUNDANT && role == 1))
        memory.windows = pair_bytes(system);
    if (plan->lane_count > 1)
        memory.buffers += link_bytes(plan, role, &device->capabilities);

    /* Slabs are counted apart. Without a recorder of its own, a model is observed whole. */
    if (mode != MODE_SHARE || role == 1 || !system->model->record)
        memory.instance = cost.bytes + (mode == MODE_ENSEMBLE ? cost.perturb_bytes : 0);
    memory.total = memory.instance + memory.windows + memory.buffers;
    return memory;
}

static struct role_memory assigned_memory(const struct plan *plan,
                                          const struct assigned_lane *assigned)
{
    return role_memory(plan, assigned->role, &assigned->device, assigned->tiers.tiers[0],
                       &plan->tiling, plan->assignment.lanes[0].tiers.tiers[0]);
}

struct role_memory lane_memory(const struct plan *plan, int lane)
{
    struct role_memory memory = assigned_memory(plan, plan_lane(plan, lane));
    const double shadow = plan->shadow.lane == lane ? plan->shadow.bytes : 0;
    memory.instance += shadow;
    memory.total += shadow;
    for (int earlier = 0; earlier < lane; earlier++)
        if (plan->assigned_to[earlier] == plan->assigned_to[lane])
            return (struct role_memory){.instance = memory.instance, .total = memory.instance};
    return memory;
}

bool lane_has_room(const struct plan *plan, int lane, const struct tiling *tiling)
{
    const struct machine_device *device = &plan_lane(plan, lane)->device;
    const struct tier_list *tiers = &plan_lane(plan, 0)->tiers;
    const orch_tier last = tiers->tiers[tiers->count - 1];
    double needed = 0;
    for (int role = 0; role < 2; role++) {
        const struct assigned_lane *assigned = plan_lane(plan, role);
        const orch_tier tier = role == 0 ? last : assigned->tiers.tiers[0];
        if (role == lane || machine_same_memory(&assigned->device, device))
            needed += role_memory(plan, role, &assigned->device, tier, tiling, last).total +
                      (plan->shadow.lane == role ? plan->shadow.bytes : 0);
    }
    return needed <= 0.9 * device->memory_bytes;
}

double members_memory(const struct plan *plan, const struct assigned_lane *assigned, int members)
{
    const struct role_memory memory = assigned_memory(plan, assigned);
    return memory.total + (members - 1) * memory.instance;
}

double snapshot_bytes(const struct plan *plan)
{
    const struct system *system = &plan->run_case.system;
    const orch_region domain = grid_region(&system->grid);
    double bytes = 0;
    for (int lane = 0; lane < plan->moving; lane++)
        bytes += system_state_bytes(system, &domain, plan_lane(plan, lane)->tiers.tiers[0]);
    return bytes;
}

double host_bytes_left(const struct plan *plan)
{
    struct machine_device host = {0};
    orch_error no_host;
    machine_find(&plan->machine, "cpu", &host, &no_host);
    const struct assigned_lane *first = plan_lane(plan, 0);
    double left = host.memory_bytes;
    if (!first->device.capabilities.is_host)
        left -= (double)output_ring_bytes(plan, &first->device, first->tiers.tiers[0]);
    for (int lane = 0; lane < plan->lane_count; lane++)
        if (plan_lane(plan, lane)->device.capabilities.is_host)
            left -= lane_memory(plan, lane).total;
    for (int index = 0; index < plan->sharing.slab_count; index++) {
        const struct slab_offer *slab = sharing_slab(&plan->sharing, index);
        left -= slab->device.capabilities.is_host ? sharing_slab_bytes(plan, slab) : 0;
    }
    return MAX(left, 0);
}

double snapshot_budget(const struct plan *plan)
{
    if (plan->policy.validate.snapshot_memory != POLICY_AUTO)
        return plan->policy.validate.snapshot_memory;
    if (plan->sharing.ranks.count > 1) /* no rank holds the whole domain */
        return 0;
    return host_bytes_left(plan) / 2;
}
