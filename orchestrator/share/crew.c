#include "orchestrator/share/crew.h"

#include <stdlib.h>

#include "support/common.h"

static status open_slab(struct crew *crew, int index, struct warnings *warnings,
                        struct error *error)
{
    struct sharing *sharing = &crew->plan->sharing;
    const struct problem *problem = &crew->plan->flow_case.problem;
    struct slab *slab = &crew->slabs[crew->count];
    slab->lane = &crew->lanes[crew->count++];
    slab->box = sharing_box(sharing, &problem->grid, index);
    slab->ranks = &sharing->ranks;
    slab->abandoned = &crew->abandoned;
    *slab->lane = (struct lane){.worker = &slab->worker, .warnings = warnings, .problem = *problem};
    problem->solver->describe_state(problem, &slab->lane->layout);
    return worker_open(&slab->worker, &sharing_slab(sharing, index)->device, problem, error);
}

/* `first` is the index, among all slabs, of this crew's first. */
static status join_side(struct crew *crew, int first, struct slab *slab, int index,
                        struct warnings *warnings, struct error *error)
{
    const struct sharing *sharing = &crew->plan->sharing;
    struct side *side = &slab->sides[index];
    side->open =
        slab->box.faces[grid_plane_axis(&slab->lane->problem.grid)][index] == FACE_NEIGHBOUR;
    const int own = first + (int)(slab - crew->slabs);
    const int other = (own + (index ? 1 : sharing->slab_count - 1)) % sharing->slab_count;
    side->rank = sharing_slab(sharing, other)->rank;
    if (!side->open || side->rank != sharing->ranks.rank)
        return STATUS_OK;
    side->neighbour = &crew->slabs[other - first];
    return link_open(slab->worker.device, side->neighbour->worker.device, crew->plan->transport,
                     warnings, &side->link, error);
}

status crew_open(struct crew *crew, struct plan *plan, struct warnings *warnings,
                 struct error *error)
{
    const struct sharing *sharing = &plan->sharing;
    int first = 0, count = 0;
    for (int index = 0; index < sharing->slab_count; index++) {
        first += sharing_slab(sharing, index)->rank < sharing->ranks.rank;
        count += sharing_slab(sharing, index)->rank == sharing->ranks.rank;
    }
    crew->plan = plan;
    crew->slabs = calloc((size_t)count + 1, sizeof *crew->slabs);
    crew->lanes = calloc((size_t)count + 1, sizeof *crew->lanes);
    if (!crew->slabs || !crew->lanes)
        return OUT_OF_MEMORY(error);

    for (int index = first; index < first + count; index++)
        TRY(open_slab(crew, index, warnings, error));
    for (struct slab *slab = crew->slabs; slab < crew->slabs + count; slab++)
        for (int side = 0; side < 2; side++)
            TRY(join_side(crew, first, slab, side, warnings, error));
    return STATUS_OK;
}

void crew_close(struct crew *crew)
{
    struct error ignored;
    for (int index = 0; index < 2 * crew->count; index++)
        link_close(crew->slabs[index / 2].sides[index % 2].link);
    for (int index = 0; index < crew->count; index++) {
        struct slab *slab = &crew->slabs[index];
        if (slab->worker.running)
            lane_call(slab->lane, slab_dismantle, slab, &ignored);
        worker_close(&slab->worker);
    }
    free(crew->slabs);
    free(crew->lanes);
}

struct region region_within_planes(const struct grid *grid, const struct region *region, int first,
                                   int planes, int64_t *cells_before)
{
    const int axis = grid_plane_axis(grid);
    struct region part = *region;
    part.lower[axis] = MAX(region->lower[axis], first);
    part.size[axis] =
        MAX(MIN(region->lower[axis] + region->size[axis], first + planes) - part.lower[axis], 0);
    *cells_before =
        region_cells(region) / region->size[axis] * (part.lower[axis] - region->lower[axis]);
    return part;
}

/* A slab's part of the order's region, and of the parcel. */
static status move_view(struct crew *crew, struct slab *slab, struct error *error)
{
    const struct order *order = &crew->order;
    struct lane *lane = slab->lane;
    const int axis = grid_plane_axis(&lane->problem.grid);
    int64_t before;
    const struct region part =
        region_within_planes(&lane->problem.grid, &order->region, slab->box.region.lower[axis],
                             slab->box.region.size[axis], &before);
    if (region_cells(&part) == 0)
        return STATUS_OK;
    struct host_values parcel = {crew->parcel + (size_t)before *
                                                    (size_t)lane_components(lane, order->view) *
                                                    tier_bytes(lane->tier),
                                 lane->tier};
    if (order->kind == ORDER_EXPORT)
        return lane_read(lane, order->view, &part, chunk_to_host, &parcel, error);
    lane->solver->step = order->step;
    return lane_write(lane, &part, lane->tier, chunk_from_host, &parcel, error);
}

static status work(struct lane *lane, void *context, struct error *error)
{
    struct crew *crew = context;
    const struct order *order = &crew->order;
    struct slab *slab = &crew->slabs[lane - crew->lanes];
    switch (order->kind) {
    case ORDER_EQUIP:
        lane->tier = order->tier;
        return slab_equip(lane, slab, error);
    case ORDER_INITIALISE:
        lane->solver->step = 0;
        return lane->solver->ops->initialise(lane->solver, error);
    case ORDER_ADVANCE:
        return slab_advance(slab, order->step, error);
    case ORDER_PLAN_SAMPLES:
        return slab_plan_samples(slab, (const struct sample_plan *)crew->parcel, error);
    case ORDER_QUEUE_SAMPLE:
        return sampler_queue(lane->sampler, lane->solver, 0, order->parts, error);
    case ORDER_ADD_SAMPLE:
        return sampler_collect(lane->sampler, lane->solver, crew->parcel, error);
    default:
        return move_view(crew, slab, error);
    }
}

status crew_carry_out(struct crew *crew, const struct order *order, void *parcel,
                      struct error *error)
{
    crew->order = *order;
    crew->parcel = parcel;
    if (order->kind != ORDER_ADD_SAMPLE)
        return lanes_call(crew->lanes, crew->count, work, crew, error);
    for (int index = 0; index < crew->count; index++)
        TRY(lane_call(&crew->lanes[index], work, crew, error));
    return STATUS_OK;
}

static status serve(struct crew *crew, struct bytes *parcel, struct error *error)
{
    struct sharing *sharing = &crew->plan->sharing;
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
        TRY(crew_carry_out(crew, &order, parcel->data, error));
        TRY(ranks_send(&sharing->ranks, parcel->data, order_reply_bytes(&order), 0, REPLY_TAG,
                       error));
    }
}

status crew_serve(struct plan *plan, struct warnings *warnings, struct error *error)
{
    struct crew crew = {0};
    struct bytes parcel = {0};
    status result = crew_open(&crew, plan, warnings, error);
    if (result == STATUS_OK)
        result = serve(&crew, &parcel, error);
    crew_close(&crew);
    bytes_free(&parcel);
    return result;
}
