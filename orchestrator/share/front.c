#include "orchestrator/share/front.h"

#include <stdio.h>

#include "support/common.h"

static struct front *front_of(struct solver *solver)
{
    return (struct front *)((char *)solver - offsetof(struct front, solver));
}

static struct ranks *ranks_of(const struct front *front)
{
    return &front->crew.plan->sharing.ranks;
}

static status order_all(struct front *front, struct order order, struct error *error)
{
    struct ranks *ranks = ranks_of(front);
    for (int rank = 1; rank < ranks->count; rank++)
        TRY(ranks_send(ranks, &order, sizeof order, rank, ORDER_TAG, error));
    TRY(crew_carry_out(&front->crew, &order, NULL, error));
    for (int rank = 1; rank < ranks->count; rank++)
        TRY(ranks_receive(ranks, NULL, 0, rank, REPLY_TAG, error));
    return STATUS_OK;
}

static status order_one(struct front *front, int rank, const struct order *order, void *parcel,
                        struct error *error)
{
    struct ranks *ranks = ranks_of(front);
    if (rank == 0)
        return crew_carry_out(&front->crew, order, parcel, error);
    TRY(ranks_send(ranks, order, sizeof *order, rank, ORDER_TAG, error));
    if (order_takes_a_parcel(order))
        TRY(ranks_send(ranks, parcel, order->parcel_bytes, rank, ORDER_TAG, error));
    return ranks_receive(ranks, parcel, order_reply_bytes(order), rank, REPLY_TAG, error);
}

static status order_in_turn(struct front *front, enum order_kind kind, void *parcel, size_t bytes,
                            struct error *error)
{
    const struct order order = {.kind = kind, .parcel_bytes = bytes};
    for (int rank = 0; rank < MAX(ranks_of(front)->count, 1); rank++)
        TRY(order_one(front, rank, &order, parcel, error));
    return STATUS_OK;
}

/* Planes are slowest in a view, so each slab's part of it is contiguous. */
static status move_view(struct front *front, enum order_kind kind, enum view view,
                        const struct region *region, char *buffer, struct error *error)
{
    const struct sharing *sharing = &front->crew.plan->sharing;
    const size_t cell_bytes =
        (size_t)lane_components(front->lane, view) * tier_bytes(front->solver.setup.tier);
    for (const struct slab_offer *slab = sharing->offers;
         slab < sharing->offers + sharing->offer_count; slab++) {
        int64_t before;
        struct order order = {.kind = kind, .step = front->solver.step, .view = view};
        order.region = region_within_planes(&front->lane->problem.grid, region, slab->first_plane,
                                            slab->planes, &before);
        order.parcel_bytes = (size_t)region_cells(&order.region) * cell_bytes;
        if (order.parcel_bytes > 0)
            TRY(order_one(front, slab->rank, &order, buffer + (size_t)before * cell_bytes, error));
    }
    return STATUS_OK;
}

static status export_view(struct solver *solver, enum view view, const struct region *region,
                          void *buffer, struct error *error)
{
    return move_view(front_of(solver), ORDER_EXPORT, view, region, buffer, error);
}

static status import_state(struct solver *solver, const struct region *region, const void *buffer,
                           struct error *error)
{
    return move_view(front_of(solver), ORDER_IMPORT, VIEW_STATE, region, (char *)buffer, error);
}

static status initialise(struct solver *solver, struct error *error)
{
    return order_all(front_of(solver), (struct order){.kind = ORDER_INITIALISE}, error);
}

/* The slabs' solvers go with their crews. */
static void destroy(struct solver *solver)
{
    (void)solver;
}

static status create(struct delegate *delegate, const struct solver_setup *setup,
                     struct solver **solver, struct error *error)
{
    struct front *front = (struct front *)delegate;
    front->solver = (struct solver){.ops = &front->ops, .setup = *setup, .portable_bits = true};
    *solver = &front->solver;
    return order_all(front, (struct order){.kind = ORDER_EQUIP, .tier = setup->tier}, error);
}

static status advance(struct delegate *delegate, int64_t until, struct error *error)
{
    struct front *front = (struct front *)delegate;
    TRY(order_all(front, (struct order){.kind = ORDER_ADVANCE, .step = until}, error));
    front->steps_taken += until - front->solver.step;
    front->solver.step = until;
    return STATUS_OK;
}

static status plan_samples(struct delegate *delegate, const struct sample_plan *plan,
                           struct error *error)
{
    struct front *front = (struct front *)delegate;
    front->block_bytes = samples_bytes(plan, 1);
    return order_in_turn(front, ORDER_PLAN_SAMPLES, (void *)plan, sample_plan_bytes(plan), error);
}

static status sample(struct delegate *delegate, unsigned parts, void *block, struct error *error)
{
    struct front *front = (struct front *)delegate;
    TRY(order_all(front, (struct order){.kind = ORDER_QUEUE_SAMPLE, .parts = parts}, error));
    return order_in_turn(front, ORDER_ADD_SAMPLE, block, front->block_bytes, error);
}

status front_open(struct front *front, struct plan *plan, struct lane *lane, struct error *error)
{
    front->delegate = (struct delegate){create, advance, plan_samples, sample};
    front->ops = (struct solver_ops){
        .name = lane->problem.solver->name,
        .describe_state = lane->problem.solver->describe_state,
        .destroy = destroy,
        .initialise = initialise,
        .export_view = export_view,
        .import_state = import_state,
    };
    front->lane = lane;
    lane->delegate = &front->delegate;
    snprintf(lane->worker->device->id, sizeof lane->worker->device->id,
             "the slabs"); /* in messages */
    return crew_open(&front->crew, plan, lane->warnings, error);
}

void front_close(struct front *front, status ending)
{
    if (!front->crew.plan)
        return;
    struct sharing *sharing = &front->crew.plan->sharing;
    struct error ignored;

    /* After any other failure a rank may be in mid-order, and only the alarm reaches it. */
    sharing->dismissed =
        ending == STATUS_OK || ending == STATUS_CHECK_FAILED || ending == STATUS_UNSTABLE;
    const struct order order = {.kind = ORDER_END, .ending = ending};
    for (int rank = 1; sharing->dismissed && rank < sharing->ranks.count; rank++)
        sharing->dismissed = ranks_send(&sharing->ranks, &order, sizeof order, rank, ORDER_TAG,
                                        &ignored) == STATUS_OK;
    crew_close(&front->crew);
}

json_t *front_link_json(const struct front *front)
{
    const struct plan *plan = front->crew.plan;
    const struct grid *grid = &plan->flow_case.problem.grid;
    const int slabs = plan->sharing.slab_count;
    const int cuts = slabs > 1 && grid->periodic[grid_plane_axis(grid)] ? slabs : slabs - 1;
    const struct slab *own = front->crew.slabs;
    const char *transport = plan->sharing.ranks.count > 1 ? "mpi"
                            : cuts > 0
                                ? link_transport_name(link_statistics(own->sides[1].link).transport)
                                : NULL;
    return json_pack("{s:s?, s:I}", "transport", transport, "bytes",
                     (json_int_t)front->steps_taken * 2 * cuts * (json_int_t)own->halo_bytes);
}
