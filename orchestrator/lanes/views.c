#include "orchestrator/lanes/views.h"

#include "orchestrator/lanes/hash.h"
#include "physics/state/convert.h"
#include "support/common.h"

int lane_components(const struct lane *lane, enum view view)
{
    return view == VIEW_STATE  ? lane->layout.count
           : view == VIEW_FLOW ? FLOW_FIELD_COUNT
                               : FIELD_COUNT;
}

static struct chunk first_chunk(const struct lane *lane, enum view view,
                                const struct region *region)
{
    return chunk_first(region, lane_components(lane, view), lane->worker->limit);
}

status lane_export(struct lane *lane, enum view view, struct region region, struct values *exported,
                   struct error *error)
{
    struct worker *worker = lane->worker;
    const struct grid *grid = &lane->problem.grid;
    const int axis = grid->mirror_axis;
    *exported = (struct values){worker->view, lane->tier};
    if (axis == NO_AXIS)
        return lane->solver->ops->export_view(lane->solver, view, &region, worker->view, error);

    region.lower[axis] = grid->cells[axis] - region.lower[axis] - region.size[axis];
    TRY(lane->solver->ops->export_view(lane->solver, view, &region, worker->view, error));
    TRY(flow_reflect(worker->device, worker->stream, *exported, &region, axis, worker->spare,
                     error));
    *exported = (struct values){worker->spare, TIER_F64};
    return STATUS_OK;
}

status chunk_to_host(void *context, const struct chunk *chunk, void *values, struct error *error)
{
    (void)error;
    const struct host_values *host = context;
    const size_t bytes = tier_bytes(host->tier);
    memcpy((char *)host->memory + (size_t)chunk->first_value * bytes, values,
           (size_t)chunk->values * bytes);
    return STATUS_OK;
}

status chunk_from_host(void *context, const struct chunk *chunk, void *values, struct error *error)
{
    (void)error;
    const struct host_values *host = context;
    const size_t bytes = tier_bytes(host->tier);
    memcpy(values, (char *)host->memory + (size_t)chunk->first_value * bytes,
           (size_t)chunk->values * bytes);
    return STATUS_OK;
}

struct sent_chunk {
    chunk_function *take;
    void *context;
    struct chunk chunk;
};

static status take_sent_chunk(const void *note, void *values, struct error *error)
{
    const struct sent_chunk *sent = note;
    return sent->take(sent->context, &sent->chunk, values, error);
}

/* Without a spool, the worker's view is host memory, and is taken where it lies. */
static status pass_chunks(struct lane *lane, struct spool *spool, enum view view,
                          struct sent_chunk sent, struct error *error)
{
    void *values = lane->worker->view;
    for (; sent.chunk.rows; chunk_next(&sent.chunk)) {
        const struct spool_parcel parcel = {values,
                                            (size_t)sent.chunk.values * tier_bytes(lane->tier),
                                            take_sent_chunk, &sent, sizeof sent};
        TRY(lane->solver->ops->export_view(lane->solver, view, &sent.chunk.region, values, error));
        TRY(spool ? spool_send(spool, &parcel, error) : take_sent_chunk(&sent, values, error));
    }
    return STATUS_OK;
}

status lane_read(struct lane *lane, enum view view, const struct region *region,
                 chunk_function *take, void *context, struct error *error)
{
    struct spool *spool = lane->worker->reading;
    const struct sent_chunk first = {take, context, first_chunk(lane, view, region)};
    const status sent = pass_chunks(lane, spool, view, first, error);
    if (!spool)
        return sent;
    struct error later;
    const status flushed = spool_flush(spool, sent, error);
    const status taken = spool_drain(spool, flushed == STATUS_OK ? error : &later);
    return flushed == STATUS_OK ? taken : flushed;
}

status lane_read_behind(struct lane *lane, enum view view, const struct region *region,
                        chunk_function *take, void *context, struct error *error)
{
    const struct sent_chunk first = {take, context, first_chunk(lane, view, region)};
    return spool_flush(lane->spool, pass_chunks(lane, lane->spool, view, first, error), error);
}

static status import_chunk(struct lane *lane, const struct chunk *chunk, struct values state,
                           struct error *error)
{
    struct worker *worker = lane->worker;
    if (tier_traits(state.tier).storage != tier_traits(lane->tier).storage) {
        TRY(values_convert(worker->device, worker->stream, state, chunk->values, lane->tier,
                           worker->spare, error));
        state.memory = worker->spare;
    }
    return lane->solver->ops->import_state(lane->solver, &chunk->region, state.memory, error);
}

status lane_write(struct lane *lane, const struct region *region, enum tier tier,
                  chunk_function *fill, void *context, struct error *error)
{
    struct worker *worker = lane->worker;
    for (struct chunk chunk = first_chunk(lane, VIEW_STATE, region); chunk.rows;
         chunk_next(&chunk)) {
        TRY(fill(context, &chunk, worker->host, error));
        TRY(device_upload(worker->device, worker->stream, worker->view, worker->host,
                          (size_t)chunk.values * tier_bytes(tier), error));
        TRY(import_chunk(lane, &chunk, (struct values){worker->view, tier}, error));
    }
    return STATUS_OK;
}

status lane_write_state(struct lane *lane, int64_t step, enum tier tier, chunk_function *fill,
                        void *context, struct error *error)
{
    const struct box domain = grid_box(&lane->problem.grid);
    TRY(lane_prepare(lane, &domain, error));
    lane->solver->step = step;
    return lane_write(lane, &domain.region, tier, fill, context, error);
}

status lane_import(struct lane *lane, const struct region *region, struct values state,
                   struct error *error)
{
    for (struct chunk chunk = first_chunk(lane, VIEW_STATE, region); chunk.rows; chunk_next(&chunk))
        TRY(import_chunk(lane, &chunk, values_from(state, chunk.first_value), error));
    return STATUS_OK;
}

status lane_send(struct lane *lane, struct link *link, enum view view, const struct region *region,
                 void *destination, struct error *error)
{
    struct worker *worker = lane->worker;
    struct solver *solver = lane->solver;
    const size_t value_bytes = tier_bytes(lane->tier);
    const struct chunk_limit limit = {(int)(LINK_CHUNK_BYTES / value_bytes), INT32_MAX};
    for (struct chunk chunk = chunk_first(region, lane_components(lane, view), limit); chunk.rows;
         chunk_next(&chunk)) {
        void *to = (char *)destination + (size_t)chunk.first_value * value_bytes;
        const size_t bytes = (size_t)chunk.values * value_bytes;
        if (bytes > LINK_CHUNK_BYTES) { /* one very long row */
            TRY(solver->ops->export_view(solver, view, &chunk.region, worker->view, error));
            TRY(link_send(link, worker->stream, to, worker->view, bytes, error));
            continue;
        }
        void *source = NULL;
        TRY(link_reserve(link, to, bytes, &source, error));
        TRY(solver->ops->export_view(solver, view, &chunk.region, source, error));
        TRY(link_commit(link, worker->stream, error));
    }
    return STATUS_OK;
}

status lane_totals(struct lane *lane, const struct region *region, struct flow_totals *totals,
                   struct error *error)
{
    return sampler_totals(lane->worker->totals, lane->solver, region, totals, error);
}

status lane_plan_samples(struct lane *lane, void *context, struct error *error)
{
    if (lane->delegate)
        return lane->delegate->plan_samples(lane->delegate, context, error);
    const struct sampler_setup setup = {worker_room(lane->worker), context, &lane->problem.grid,
                                        lane->slots};
    return sampler_open(&setup, &lane->sampler, error);
}

/* While steps are queued, the host's time goes to waiting for them, and the samples have taken only
 * what the device's clock says. */
static void book_sampling(struct lane *lane, double start, double on_device)
{
    const double seconds = wall_seconds() - start;
    lane->sampling_seconds += lane->busy ? on_device : seconds;
    lane->seconds += lane->busy ? seconds - on_device : 0;
}

static status flow_queue(void *context, int slot, unsigned parts, struct error *error)
{
    struct lane *lane = context;
    const double start = wall_seconds();
    lane->queued_parts = parts;
    if (!lane->delegate)
        TRY(sampler_queue(lane->sampler, lane->solver, slot, parts, error));
    book_sampling(lane, start, 0);
    return STATUS_OK;
}

static status flow_collect(void *context, void *block, struct error *error)
{
    struct lane *lane = context;
    const double start = wall_seconds();
    if (lane->delegate) {
        TRY(lane->delegate->sample(lane->delegate, lane->queued_parts, block, error));
        book_sampling(lane, start, 0);
        return STATUS_OK;
    }
    const double before = sampler_seconds(lane->sampler);
    TRY(sampler_collect(lane->sampler, lane->solver, block, error));
    book_sampling(lane, start, sampler_seconds(lane->sampler) - before);
    lane->busy = false;
    return STATUS_OK;
}

struct widening {
    enum tier tier;
    double *values;
};

static status widen_chunk(void *context, const struct chunk *chunk, void *values,
                          struct error *error)
{
    (void)error;
    const struct widening *widening = context;
    for (int index = 0; index < chunk->values; index++)
        widening->values[chunk->first_value + index] =
            tier_get(widening->tier, values, (size_t)index);
    return STATUS_OK;
}

static status flow_export_fields(void *context, const struct region *region, const void **values,
                                 struct error *error)
{
    struct lane *lane = context;
    *values = lane->worker->view;
    return lane->solver->ops->export_view(lane->solver, VIEW_FLOW, region, lane->worker->view,
                                          error);
}

struct flow lane_flow(struct lane *lane)
{
    return (struct flow){.context = lane,
                         .tier = lane->tier,
                         .slots = lane->slots,
                         .queue = flow_queue,
                         .collect = flow_collect,
                         .export_fields = flow_export_fields,
                         .most_values = lane->worker->limit.values,
                         .spool = lane->spool};
}

struct field_request {
    const struct region *region;
    double *values;
};

static status read_fields(struct lane *lane, void *context, struct error *error)
{
    const struct field_request *request = context;
    struct worker *worker = lane->worker;
    for (struct chunk chunk = first_chunk(lane, VIEW_FLOW, request->region); chunk.rows;
         chunk_next(&chunk)) {
        struct values view;
        TRY(lane_export(lane, VIEW_FLOW, chunk.region, &view, error));
        TRY(device_download(worker->device, worker->stream, worker->host, view.memory,
                            (size_t)chunk.values * tier_bytes(view.tier), error));
        TRY(widen_chunk(&(struct widening){view.tier, request->values}, &chunk, worker->host,
                        error));
    }
    return STATUS_OK;
}

static status fields_from_outside(void *context, const struct region *region, double *values,
                                  struct error *error)
{
    return lane_call(context, read_fields, &(struct field_request){region, values}, error);
}

struct flow lane_flow_from_outside(struct lane *lane)
{
    return (struct flow){.context = lane, .tier = lane->tier, .fields = fields_from_outside};
}

static status hash_chunk(void *context, const struct chunk *chunk, void *values,
                         struct error *error)
{
    (void)error;
    state_hash_add(context, chunk, values);
    return STATUS_OK;
}

status lane_hash(struct lane *lane, void *context, struct error *error)
{
    struct state_hash hash;
    state_hash_begin(&hash, lane->tier);
    TRY(lane_read(lane, VIEW_STATE, &lane->solver->setup.box.region, hash_chunk, &hash, error));
    *(uint64_t *)context = state_hash_value(&hash);
    return STATUS_OK;
}
