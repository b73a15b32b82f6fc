#include "orchestrator/distribute/distributed.h"

#include "orchestrator/lanes/views.h"

static struct distributed *distributed_of(const orch_instance *self)
{
    return (struct distributed *)self->model;
}

static status send_order(struct ranks *ranks, int rank, const struct order *order,
                         const void *parcel, orch_error *error)
{
    TRY(ranks_send(ranks, order, sizeof *order, rank, ORDER_TAG, error));
    return order_takes_a_parcel(order)
               ? ranks_send(ranks, parcel, order->parcel_bytes, rank, ORDER_TAG, error)
               : STATUS_OK;
}

static status order_all(orch_instance *self, struct order order, const void *parcel,
                        orch_error *error)
{
    struct local_slabs *local = &distributed_of(self)->local;
    struct ranks *ranks = &local->sharing->ranks;
    for (int rank = 1; rank < ranks->count; rank++)
        TRY(send_order(ranks, rank, &order, parcel, error));
    TRY(local_slabs_carry_out(local, &order, (void *)parcel, error));
    for (int rank = 1; rank < ranks->count; rank++)
        TRY(ranks_receive(ranks, NULL, 0, rank, REPLY_TAG, error));
    return STATUS_OK;
}

static status order_one(orch_instance *self, int rank, const struct order *order, void *parcel,
                        orch_error *error)
{
    struct local_slabs *local = &distributed_of(self)->local;
    if (rank == 0)
        return local_slabs_carry_out(local, order, parcel, error);
    TRY(send_order(&local->sharing->ranks, rank, order, parcel, error));
    return ranks_receive(&local->sharing->ranks, parcel, order_reply_bytes(order), rank, REPLY_TAG,
                         error);
}

/* Planes are slowest in a view, so each slab's part of it is contiguous. */
static status move_view(orch_instance *self, enum order_kind kind, enum view view,
                        const orch_region *region, char *values, orch_error *error)
{
    const struct system *system = system_of(self->description);
    const struct sharing *sharing = distributed_of(self)->local.sharing;
    const size_t cell_bytes = (size_t)system->components[view] * tier_bytes(self->tier);
    for (const struct slab_offer *slab = sharing->offers;
         slab < sharing->offers + sharing->offer_count; slab++) {
        int64_t before;
        struct order order = {
            .kind = kind, .step = self->step, .view = view, .injecting = self->injecting};
        order.region =
            region_within_planes(&system->grid, region, slab->first_plane, slab->planes, &before);
        order.parcel_bytes = (size_t)region_cells(&order.region) * cell_bytes;
        if (order.parcel_bytes > 0)
            TRY(order_one(self, slab->rank, &order, values + (size_t)before * cell_bytes, error));
    }
    return STATUS_OK;
}

static status export_state(orch_instance *self, const orch_region *region, void *values,
                           orch_error *error)
{
    return move_view(self, ORDER_EXPORT, VIEW_STATE, region, values, error);
}

static status export_fields(orch_instance *self, const orch_region *region, void *values,
                            orch_error *error)
{
    return move_view(self, ORDER_EXPORT, VIEW_FIELDS, region, values, error);
}

static status import_state(orch_instance *self, const orch_region *region, const void *values,
                           orch_error *error)
{
    return move_view(self, ORDER_IMPORT, VIEW_STATE, region, (char *)values, error);
}

static status create(orch_instance *self, orch_error *error)
{
    const struct local_slabs *local = &distributed_of(self)->local;
    TRY(order_all(self,
                  (struct order){.kind = ORDER_EQUIP, .tier = self->tier, .guarded = self->guarded},
                  NULL, error));
    self->bits_vary = local->count > 0 && local->lanes->instance.bits_vary;
    return STATUS_OK;
}

/* The slabs' instances go with the slabs. */
static void destroy(orch_instance *self)
{
    lane_dismantle(&distributed_of(self)->gathered, NULL, NULL);
}

static status initialise(orch_instance *self, orch_error *error)
{
    return order_all(self, (struct order){.kind = ORDER_INITIALISE}, NULL, error);
}

static status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    TRY(order_all(self, (struct order){.kind = ORDER_ADVANCE, .step = self->step + steps}, NULL,
                  error));
    distributed_of(self)->steps_taken += steps;
    return STATUS_OK;
}

static status start_measuring(orch_instance *self, const void *request, size_t size,
                              orch_error *error)
{
    return order_all(self, (struct order){.kind = ORDER_START_MEASURING, .parcel_bytes = size},
                     request, error);
}

static status order_in_turn(orch_instance *self, enum order_kind kind, void *sums, size_t size,
                            orch_error *error)
{
    const struct order order = {.kind = kind, .parcel_bytes = size};
    for (int rank = 0; rank < MAX(distributed_of(self)->local.sharing->ranks.count, 1); rank++)
        TRY(order_one(self, rank, &order, sums, error));
    return STATUS_OK;
}

static status finish_measuring(orch_instance *self, void *sums, size_t size, orch_error *error)
{
    return order_in_turn(self, ORDER_FINISH_MEASURING, sums, size, error);
}

static status guard(orch_instance *self, uint64_t *sums, orch_error *error)
{
    return order_in_turn(self, ORDER_GUARD, sums, ORCH_GUARD_SUMS * sizeof *sums, error);
}

static status gather_chunk(void *context, const struct chunk *chunk, void *values,
                           orch_error *error)
{
    return export_state(context, &chunk->region, values, error);
}

static status gather(orch_instance *self, orch_error *error)
{
    struct lane *gathered = &distributed_of(self)->gathered;
    gathered->tier = self->tier;
    return lane_write_state(gathered, self->step, self->tier, gather_chunk, self, error);
}

static status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    orch_instance *whole = &distributed_of(self)->gathered.instance;
    TRY(gather(self, error));
    return whole->model->observe(whole, results, error);
}

static status summarise(orch_instance *self, const orch_region *region, orch_summary *summary,
                        orch_error *error)
{
    TRY(gather(self, error));
    return lane_summarise(&distributed_of(self)->gathered, region, summary, error);
}

status distributed_open(struct distributed *distributed, struct sharing *sharing,
                        enum link_transport transport, struct lane *lane, orch_error *error)
{
    const orch_model *wrapped = lane->model;
    distributed->model = (orch_model){
        .size = sizeof(orch_model),
        .name = wrapped->name,
        .create = create,
        .destroy = destroy,
        .initialise = initialise,
        .advance = advance,
        .export_state = export_state,
        .import_state = import_state,
        .observe = wrapped->observe ? observe : NULL,
        .export_fields = wrapped->export_fields ? export_fields : NULL,
        .summarise = wrapped->summarise ? summarise : NULL,
        .start_measuring = wrapped->start_measuring ? start_measuring : NULL,
        .finish_measuring = wrapped->finish_measuring ? finish_measuring : NULL,
        .guard = wrapped->guard ? guard : NULL,
    };
    distributed->gathered = lane_make(lane->worker, lane->system, lane->tier, lane->warnings);
    distributed->lane = lane;
    lane->model = &distributed->model;
    lane->name = "the slabs";
    return local_slabs_open(&distributed->local, sharing, lane->system, transport, lane->warnings,
                            error);
}

void distributed_close(struct distributed *distributed, status ending)
{
    struct sharing *sharing = distributed->local.sharing;
    if (!sharing)
        return;
    orch_error ignored;
    /* After any other failure a rank may be in mid-order, and only the alarm reaches it. */
    sharing->dismissed =
        ending == STATUS_OK || ending == STATUS_CHECK_FAILED || ending == STATUS_UNSTABLE;
    const struct order order = {.kind = ORDER_END, .ending = ending};
    for (int rank = 1; sharing->dismissed && rank < sharing->ranks.count; rank++)
        sharing->dismissed = send_order(&sharing->ranks, rank, &order, NULL, &ignored) == STATUS_OK;
    local_slabs_close(&distributed->local);
}

static int count_cuts(const struct local_slabs *local)
{
    const struct grid *grid = &local->system->grid;
    const int slabs = local->sharing->slab_count;
    return slabs > 1 && grid->periodic[grid_plane_axis(grid)] ? slabs : slabs - 1;
}

const char *distributed_transport(const struct distributed *distributed)
{
    const struct local_slabs *local = &distributed->local;
    if (local->sharing->ranks.count > 1)
        return "mpi";
    return count_cuts(local) > 0
               ? link_transport_name(link_statistics(local->slabs->sides[1].link).transport)
               : NULL;
}

int64_t distributed_halo_bytes(const struct distributed *distributed)
{
    const struct local_slabs *local = &distributed->local;
    return distributed->steps_taken * 2 * count_cuts(local) * (int64_t)local->slabs->halo_bytes;
}
