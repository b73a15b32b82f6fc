#include "orchestrator/distribute/local_slabs.h"

#include <stdlib.h>

#include "orchestrator/lanes/guarding.h"
#include "support/bytes.h"
#include "support/common.h"

static status open_slab(struct local_slabs *local, int index, orch_warnings *warnings,
                        orch_error *error)
{
    struct sharing *sharing = local->sharing;
    const struct system *system = local->system;
    struct slab *slab = &local->slabs[local->count];
    slab->lane = &local->lanes[local->count++];
    slab->box = sharing_box(sharing, &system->grid, index);
    slab->ranks = &sharing->ranks;
    slab->abandoned = &local->abandoned;
    TRY(worker_open(&slab->worker, &sharing_slab(sharing, index)->device, system, error));
    *slab->lane = lane_make(&slab->worker, system, TIER_F64, warnings);
    slab->lane->recorded = slab->lane->is_slab = true;
    return STATUS_OK;
}

/* `first` is the index, among all slabs, of this rank's first. */
static status join_side(struct local_slabs *local, int first, struct slab *slab, int index,
                        orch_warnings *warnings, orch_error *error)
{
    const struct sharing *sharing = local->sharing;
    struct side *side = &slab->sides[index];
    side->open =
        slab->box.faces[grid_plane_axis(&slab->lane->system->grid)][index] == ORCH_FACE_NEIGHBOUR;
    const int own = first + (int)(slab - local->slabs);
    const int other = (own + (index ? 1 : sharing->slab_count - 1)) % sharing->slab_count;
    side->rank = sharing_slab(sharing, other)->rank;
    if (!side->open || side->rank != sharing->ranks.rank)
        return STATUS_OK;
    side->neighbour = &local->slabs[other - first];
    return link_open(slab->worker.device, side->neighbour->worker.device, local->transport,
                     warnings, &side->link, error);
}

status local_slabs_open(struct local_slabs *local, struct sharing *sharing,
                        const struct system *system, enum link_transport transport,
                        orch_warnings *warnings, orch_error *error)
{
    int first = 0, count = 0;
    for (int index = 0; index < sharing->slab_count; index++) {
        first += sharing_slab(sharing, index)->rank < sharing->ranks.rank;
        count += sharing_slab(sharing, index)->rank == sharing->ranks.rank;
    }
    local->sharing = sharing;
    local->first = first;
    local->system = system;
    local->transport = transport;
    local->slabs = calloc((size_t)count + 1, sizeof *local->slabs);
    local->lanes = calloc((size_t)count + 1, sizeof *local->lanes);
    if (!local->slabs || !local->lanes)
        return OUT_OF_MEMORY(error);

    for (int index = first; index < first + count; index++)
        TRY(open_slab(local, index, warnings, error));
    for (struct slab *slab = local->slabs; slab < local->slabs + count; slab++)
        for (int side = 0; side < 2; side++)
            TRY(join_side(local, first, slab, side, warnings, error));
    return STATUS_OK;
}

void local_slabs_close(struct local_slabs *local)
{
    orch_error ignored;
    for (int index = 0; index < 2 * local->count; index++)
        link_close(local->slabs[index / 2].sides[index % 2].link);
    for (int index = 0; index < local->count; index++) {
        struct slab *slab = &local->slabs[index];
        if (slab->lane->worker)
            lane_call(slab->lane, slab_dismantle, slab, &ignored);
        worker_close(&slab->worker);
    }
    free(local->slabs);
    free(local->lanes);
}

orch_region region_within_planes(const struct grid *grid, const orch_region *region, int first,
                                 int planes, int64_t *cells_before)
{
    const int axis = grid_plane_axis(grid);
    orch_region part = *region;
    part.lower[axis] = MAX(region->lower[axis], first);
    part.size[axis] =
        MAX(MIN(region->lower[axis] + region->size[axis], first + planes) - part.lower[axis], 0);
    *cells_before =
        region_cells(region) / region->size[axis] * (part.lower[axis] - region->lower[axis]);
    return part;
}

/* A slab's part of the order's region, and of the parcel. */
static status move_view(struct local_slabs *local, struct slab *slab, orch_error *error)
{
    const struct order *order = &local->order;
    struct lane *lane = slab->lane;
    const int axis = grid_plane_axis(&lane->system->grid);
    int64_t before;
    const orch_region part =
        region_within_planes(&lane->system->grid, &order->region, slab->box.region.lower[axis],
                             slab->box.region.size[axis], &before);
    if (region_cells(&part) == 0)
        return STATUS_OK;
    struct host_values parcel = {local->parcel + (size_t)before *
                                                     (size_t)lane_components(lane, order->view) *
                                                     tier_bytes(lane->tier),
                                 lane->tier};
    if (order->kind == ORDER_EXPORT)
        return lane_read(lane, order->view, &part, chunk_to_host, &parcel, error);
    lane->instance.step = order->step;
    lane->instance.injecting = order->injecting;
    const status result = lane_write(lane, &part, lane->tier, chunk_from_host, &parcel, error);
    lane->instance.injecting = false;
    return result;
}

static status mark_alarm(struct local_slabs *local, struct lane *lane, orch_error *error)
{
    TRY(lane_guard(lane, NULL, error));
    if (lane->alarm)
        ((uint64_t *)local->parcel)[(local->first + (lane - local->lanes)) % ORCH_GUARD_SUMS] = 1;
    return STATUS_OK;
}

static status work(struct lane *lane, void *context, orch_error *error)
{
    struct local_slabs *local = context;
    const struct order *order = &local->order;
    struct slab *slab = &local->slabs[lane - local->lanes];
    switch (order->kind) {
    case ORDER_EQUIP:
        lane->tier = order->tier;
        lane->guarded = order->guarded;
        TRY(lane_renew(lane, NULL, error));
        return slab_equip(lane, slab, error);
    case ORDER_INITIALISE:
        lane->instance.step = 0;
        return lane->model->initialise(&lane->instance, error);
    case ORDER_ADVANCE:
        return slab_advance(slab, order->step, error);
    case ORDER_START_MEASURING:
        return lane->model->start_measuring(&lane->instance, local->parcel, order->parcel_bytes,
                                            error);
    case ORDER_FINISH_MEASURING:
        return lane->model->finish_measuring(&lane->instance, local->parcel, order->parcel_bytes,
                                             error);
    case ORDER_GUARD:
        return mark_alarm(local, lane, error);
    default:
        return move_view(local, slab, error);
    }
}

status local_slabs_carry_out(struct local_slabs *local, const struct order *order, void *parcel,
                             orch_error *error)
{
    local->order = *order;
    local->parcel = parcel;
    if (order->kind != ORDER_FINISH_MEASURING)
        return lanes_call(local->lanes, local->count, work, local, error);
    for (int index = 0; index < local->count; index++)
        TRY(lane_call(&local->lanes[index], work, local, error));
    return STATUS_OK;
}

static status serve(struct local_slabs *local, struct bytes *parcel, orch_error *error)
{
    struct sharing *sharing = local->sharing;
    for (;;) {
        struct order order;
        TRY(ranks_receive(&sharing->ranks, &order, sizeof order, 0, ORDER_TAG, error));
        if (order.kind == ORDER_END) {
            sharing->dismissed = true;
            return order.ending;
        }
        if (!bytes_resize(parcel, order.parcel_bytes))
            return OUT_OF_MEMORY(error);
        if (order_takes_a_parcel(&order))
            TRY(ranks_receive(&sharing->ranks, parcel->data, parcel->size, 0, ORDER_TAG, error));
        TRY(local_slabs_carry_out(local, &order, parcel->data, error));
        TRY(ranks_send(&sharing->ranks, parcel->data, order_reply_bytes(&order), 0, REPLY_TAG,
                       error));
    }
}

status local_slabs_serve(struct sharing *sharing, const struct system *system,
                         enum link_transport transport, orch_warnings *warnings, orch_error *error)
{
    struct local_slabs local = {0};
    struct bytes parcel = {0};
    status result = local_slabs_open(&local, sharing, system, transport, warnings, error);
    if (result == STATUS_OK)
        result = serve(&local, &parcel, error);
    local_slabs_close(&local);
    bytes_free(&parcel);
    return result;
}
