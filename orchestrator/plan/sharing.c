#include "orchestrator/plan/sharing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/plan/memory.h"
#include "orchestrator/plan/windows.h"
#include "support/common.h"

enum { MOST_OFFERS_OF_A_RANK = 17 };

/* What each rank tells all the others. */
struct bid {
    uint64_t fingerprint;
    int64_t steps;
    orch_tier tier;
    int count;
    struct slab_offer offers[MOST_OFFERS_OF_A_RANK];
};

status sharing_begin(struct plan *plan, struct request *request, orch_error *error)
{
    const struct launcher launcher =
        request->coarsening > 0 ? (struct launcher){.count = 1} : launcher_query();
    launcher_note_independence(plan->policy.mode != MODE_SHARE && !launcher.is_for_mpi);
    if (plan->policy.mode != MODE_SHARE)
        return launcher.count == 1 || !launcher.is_for_mpi
                   ? STATUS_OK
                   : FAIL(error, STATUS_BAD_INPUT,
                          "a launcher started %d ranks, but the policy %s does not span ranks. Use "
                          "--policy share, or run without the launcher",
                          launcher.count, plan->policy.name);
    if (launcher.count > 1)
        TRY(ranks_join(&plan->sharing.ranks, error));
    request->silent = plan_only_serves(plan);
    return affinity_choose(&plan->sharing.ranks, &plan->sharing.affinity, error);
}

static orch_box box_of(const struct grid *grid, int first, int planes)
{
    const int axis = grid_plane_axis(grid), all = grid->cells[axis];
    const bool wraps = grid->periodic[axis] && planes < all;
    orch_box box = grid_box(grid);
    box.region.lower[axis] = first;
    box.region.size[axis] = planes;
    box.faces[axis][0] = wraps || first > 0 ? ORCH_FACE_NEIGHBOUR : ORCH_FACE_PHYSICAL;
    box.faces[axis][1] = wraps || first + planes < all ? ORCH_FACE_NEIGHBOUR : ORCH_FACE_PHYSICAL;
    return box;
}

const struct slab_offer *sharing_slab(const struct sharing *sharing, int index)
{
    const struct slab_offer *offer = sharing->offers;
    while (!offer->planes || index-- > 0)
        offer++;
    return offer;
}

struct short_text sharing_device_at(const struct sharing *sharing, int plane)
{
    const struct slab_offer *slab = sharing->offers;
    while (plane >= slab->first_plane + slab->planes)
        slab++;
    struct short_text name;
    snprintf(name.text, sizeof name.text, sharing->ranks.count > 1 ? "%.8s of rank %d" : "%.8s",
             slab->device.id, slab->rank);
    return name;
}

orch_box sharing_box(const struct sharing *sharing, const struct grid *grid, int index)
{
    const struct slab_offer *slab = sharing_slab(sharing, index);
    return box_of(grid, slab->first_plane, slab->planes);
}

/* In the last tier that the run may escalate to. */
static double slab_bytes(const struct plan *plan, const struct machine_device *device,
                         const orch_box *box, double share)
{
    enum { HALO_BUFFERS = 6 }; /* for each side, one to send and two to receive */
    const struct system *system = &plan->run_case.system;
    const struct tier_list *tiers = &plan->assignment.lanes[0].tiers;
    const size_t links = link_sender_memory(&device->capabilities, &device->capabilities) +
                         link_receiver_memory(&device->capabilities, &device->capabilities);
    const orch_cost cost =
        system_cost(system, box, tiers->tiers[tiers->count - 1], device->capabilities.is_host);
    return share * cost.bytes + worker_bytes(system, device) +
           HALO_BUFFERS * plan->sharing.problem.halo_bytes + 2.0 * (double)links;
}

double sharing_slab_bytes(const struct plan *plan, const struct slab_offer *slab)
{
    const orch_box box = box_of(&plan->run_case.system.grid, slab->first_plane, slab->planes);
    return slab_bytes(plan, &slab->device, &box, 1);
}

/* In sparse storage, of planes that have the mean number of active cells. */
static double bytes_of_planes(const struct plan *plan, const struct machine_device *device,
                              int planes)
{
    const struct system *system = &plan->run_case.system;
    const int taken =
        system->description.storage == ORCH_SPARSE ? plan->sharing.problem.planes : planes;
    const orch_box box = box_of(&system->grid, 0, taken);
    return slab_bytes(plan, device, &box, (double)planes / taken);
}

/* A twentieth is left to the driver. Ranks on a host, and halves of a CPU, divide the host's. */
static int planes_that_fit(const struct plan *plan, const struct machine_device *device)
{
    const int sharers = device->capabilities.is_host ? plan->sharing.affinity.ranks_on_host *
                                                           (strchr(device->id, ':') ? 2 : 1)
                                                     : 1;
    int fit = 0;
    for (int stride = 1 << 30; stride > 0; stride /= 2)
        if (stride <= plan->sharing.problem.planes - fit &&
            bytes_of_planes(plan, device, fit + stride) <= 0.95 * device->memory_bytes / sharers)
            fit += stride;
    return fit;
}

static status add_offer(struct plan *plan, struct bid *bid, const struct machine_device *device,
                        bool forced, orch_error *error)
{
    if (!affinity_includes(&plan->sharing.affinity, device->id))
        return STATUS_OK;
    for (int index = 0; index < bid->count; index++) {
        const char *earlier = bid->offers[index].device.id;
        const size_t length = MIN(strlen(earlier), strlen(device->id));
        if (device->capabilities.is_host ? strncmp(earlier, device->id, length) == 0
                                         : strcmp(earlier, device->id) == 0)
            return FAIL(error, STATUS_BAD_INPUT, "--devices names one device twice, as %s and %s",
                        earlier, device->id);
    }
    if (bid->count == MOST_OFFERS_OF_A_RANK)
        return FAIL(error, STATUS_BAD_INPUT,
                    "one process can share among %d devices; start more ranks", bid->count);

    struct slab_offer *offer = &bid->offers[bid->count++];
    *offer = (struct slab_offer){
        .rank = plan->sharing.ranks.rank, .device = *device, .forced = forced, .rate = 1};
    const struct tier_list *tiers = &plan->assignment.lanes[0].tiers;
    for (int index = 0; index < tiers->count; index++)
        if (!device_figures(device, tiers->tiers[index])->ok) {
            snprintf(offer->reason, sizeof offer->reason, "It cannot run %s: %.350s",
                     tier_name(tiers->tiers[index]),
                     *device->unusable ? device->unusable
                                       : device_figures(device, tiers->tiers[index])->reason);
            return STATUS_OK;
        }
    offer->most_planes = planes_that_fit(plan, device);
    return offer->most_planes > 0 ? rates_get(&plan->rates, device, bid->tier, &offer->rate, error)
                                  : STATUS_OK;
}

static status make_bid(struct plan *plan, const char *devices, struct bid *bid, orch_error *error)
{
    bid->fingerprint = plan->run_case.fingerprint;
    bid->steps = plan->run_case.schedule.steps;
    bid->tier = plan->assignment.lanes[0].tiers.tiers[0];
    for (int index = 0; !devices && index < plan->machine.count; index++)
        TRY(add_offer(plan, bid, &plan->machine.devices[index], false, error));
    for (struct list_name name; next_name(&devices, &name);) {
        struct machine_device device;
        TRY(machine_find(&plan->machine, name.text, &device, error));
        TRY(add_offer(plan, bid, &device, true, error));
    }
    return STATUS_OK;
}

static status take_bids(struct sharing *sharing, const struct bid *bids, int count,
                        orch_error *error)
{
    sharing->offers = calloc((size_t)count * MOST_OFFERS_OF_A_RANK, sizeof *sharing->offers);
    if (!sharing->offers)
        return OUT_OF_MEMORY(error);
    for (const struct bid *bid = bids; bid < bids + count; bid++) {
        if (bid->fingerprint != bids->fingerprint || bid->steps != bids->steps ||
            bid->tier != bids->tier)
            return FAIL(
                error, STATUS_BAD_INPUT,
                "rank %d has another case or tier than rank 0; all need the same files and options",
                (int)(bid - bids));
        memcpy(sharing->offers + sharing->offer_count, bid->offers,
               (size_t)bid->count * sizeof *bid->offers);
        sharing->offer_count += bid->count;
    }
    return STATUS_OK;
}

static status collect_offers(struct plan *plan, const char *devices, orch_error *error)
{
    struct ranks *ranks = &plan->sharing.ranks;
    const int count = MAX(ranks->count, 1);
    struct bid *bids = calloc((size_t)count + 1, sizeof *bids),
               *own = bids + (count > 1 ? count : 0);
    status result = bids ? make_bid(plan, devices, own, error) : OUT_OF_MEMORY(error);
    if (result == STATUS_OK && count > 1)
        result = ranks_gather(ranks, own, bids, sizeof *own, error);
    if (result == STATUS_OK)
        result = take_bids(&plan->sharing, bids, count, error);
    free(bids);
    return result;
}

/* A card of the first rank that has no slab and can hold a tile, or else that rank's CPU. */
static status assign_validator(struct plan *plan, orch_error *error)
{
    struct assigned_lane *validator = &plan->assignment.lanes[1];
    const orch_tier tier = validator->tiers.tiers[0];
    const struct tiling smallest = windows_smallest_tiling(plan);
    snprintf(plan->policy.roles[1].name, sizeof plan->policy.roles[1].name, "validator");
    TRY(machine_find(&plan->machine, "cpu", &validator->device, error));
    snprintf(validator->reason, sizeof validator->reason,
             "No card is spare, so the CPU validates the slabs.");

    for (const struct slab_offer *offer = plan->sharing.offers;
         offer < plan->sharing.offers + plan->sharing.offer_count && offer->rank == 0; offer++) {
        const struct machine_device *device = &offer->device;
        if (device->capabilities.is_host && offer->planes > 0 &&
            validator->device.capabilities.is_host) {
            validator->device.threads = 1;
            validator->device.memory_bytes -=
                sharing_slab_bytes(plan, offer) * plan->sharing.affinity.ranks_on_host;
        } else if (!device->capabilities.is_host && offer->planes == 0 &&
                   device_figures(device, tier)->ok &&
                   role_memory(plan, 1, device, tier, &smallest, TIER_F64).total <=
                       device->memory_bytes) {
            validator->device = *device;
            snprintf(validator->reason, sizeof validator->reason,
                     "It has no slab, so it validates the others.");
        }
    }
    const double needed = role_memory(plan, 1, &validator->device, tier, &smallest, TIER_F64).total;
    if (needed > validator->device.memory_bytes)
        return FAIL(
            error, STATUS_BAD_INPUT,
            "no device has the %s that a validator needs; lower validate.tile or validate.window",
            format_bytes(needed).text);
    return STATUS_OK;
}

static status follow_active_cells(const struct system *system, struct sharing *sharing,
                                  orch_error *error)
{
    const size_t cells = (size_t)sharing->problem.plane_cells;
    double *work = calloc((size_t)sharing->problem.planes, sizeof *work);
    uint8_t *inactive = malloc(cells);
    status result = work && inactive ? STATUS_OK : OUT_OF_MEMORY(error);
    for (int plane = 0; plane < sharing->problem.planes && result == STATUS_OK; plane++) {
        const orch_box box = box_of(&system->grid, plane, 1);
        result = system_mask(system, &box.region, inactive, error);
        for (size_t cell = 0; cell < cells && result == STATUS_OK; cell++)
            work[plane] += !inactive[cell];
    }
    if (result == STATUS_OK)
        slabs_follow_work(&sharing->problem, work, sharing->offers, sharing->offer_count);
    free(inactive);
    free(work);
    return result;
}

status sharing_place(struct plan *plan, struct request *request, const char *devices,
                     orch_error *error)
{
    struct sharing *sharing = &plan->sharing;
    const struct system *system = &plan->run_case.system;
    TRY(roles_choose_share_tiers(&plan->policy, request->options.tiers, &plan->assignment, error));
    for (int lane = 0; lane < plan->assignment.count; lane++)
        TRY(roles_keep_possible_tiers(&plan->assignment.lanes[lane].tiers, system->model->name,
                                      ~system->description.tiers, error));
    struct assigned_lane *whole = &plan->assignment.lanes[0];

    /* Of a plane's state, about a quarter crosses. */
    const int planes = system->grid.cells[grid_plane_axis(&system->grid)];
    const double plane_cells = (double)grid_cells(&system->grid) / planes;
    sharing->problem = (struct slab_problem){
        planes, plane_cells,
        plane_cells * system->components[VIEW_STATE] / 3.8 *
            (double)tier_packed_bytes(whole->tiers.tiers[0]),
        plan_size_key(plan), tier_bytes(whole->tiers.tiers[0]) > tier_bytes(TIER_F32)};

    TRY(collect_offers(plan, devices, error));
    TRY(slabs_cut(&sharing->problem, sharing->offers, sharing->offer_count, error));
    if (system->description.storage == ORCH_SPARSE)
        TRY(follow_active_cells(system, sharing, error));
    for (const struct slab_offer *offer = sharing->offers;
         offer < sharing->offers + sharing->offer_count; offer++) {
        sharing->slab_count += offer->planes > 0;
        if (offer->planes == 0 && !offer->device.capabilities.is_host)
            orch_warn(&request->warnings, "%s (%s) is left out. %s", offer->device.id,
                      offer->device.name, offer->reason);
    }

    /* The slabs' views meet in host memory. */
    TRY(machine_find(&plan->machine, "cpu", &whole->device, error));
    whole->device.threads = 1;
    return plan->assignment.count > 1 && sharing->ranks.rank == 0 ? assign_validator(plan, error)
                                                                  : STATUS_OK;
}

void sharing_end(struct sharing *sharing, status result, orch_error *error)
{
    if (result != STATUS_OK && !sharing->dismissed)
        ranks_raise_alarm(&sharing->ranks, result, error);
    ranks_leave(&sharing->ranks);
    free(sharing->offers);
    sharing->offers = NULL;
}
