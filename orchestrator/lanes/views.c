#include "orchestrator/lanes/views.h"

#include <math.h>
#include <string.h>

#include "orchestrator/boxes/convert.h"
#include "orchestrator/lanes/difference.h"
#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/hash.h"
#include "support/common.h"

static struct chunk first_chunk(const struct lane *lane, enum view view, const orch_region *region)
{
    return chunk_first(region, lane_components(lane, view), lane->worker->limit);
}

static status export_view(struct lane *lane, enum view view, const orch_region *region,
                          void *values, orch_error *error)
{
    const bool own_fields = view == VIEW_FIELDS && lane->system->has_own_fields;
    return (own_fields ? lane->model->export_fields
                       : lane->model->export_state)(&lane->instance, region, values, error);
}

status lane_export(struct lane *lane, enum view view, orch_region region, struct values *exported,
                   orch_error *error)
{
    struct worker *worker = lane->worker;
    const struct grid *grid = &lane->system->grid;
    const int axis = grid->mirror_axis;
    *exported = (struct values){worker->view, lane->tier};
    if (axis == NO_AXIS)
        return export_view(lane, view, &region, worker->view, error);

    region.lower[axis] = grid->cells[axis] - region.lower[axis] - region.size[axis];
    TRY(export_view(lane, view, &region, worker->view, error));
    uint64_t odd;
    system_odd_components(lane->system, axis, &odd);
    TRY(values_reflect(worker->device, worker->stream, *exported, &region, axis,
                       lane_components(lane, view), odd, worker->spare, error));
    *exported = (struct values){worker->spare, TIER_F64};
    return STATUS_OK;
}

status chunk_to_host(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    (void)error;
    const struct host_values *host = context;
    const size_t bytes = tier_bytes(host->tier);
    memcpy((char *)host->memory + (size_t)chunk->first_value * bytes, values,
           (size_t)chunk->values * bytes);
    return STATUS_OK;
}

status chunk_from_host(void *context, const struct chunk *chunk, void *values, orch_error *error)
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
    struct transfer_check *check;
    int64_t step;
};

static status take_sent_chunk(const void *note, void *values, orch_error *error)
{
    const struct sent_chunk *sent = note;
    if (sent->check) {
        const struct lane *lane = sent->check->lane;
        const size_t bytes = (size_t)sent->chunk.values * tier_bytes(lane->tier);
        injection_fire_in(lane->injection, lane->index, sent->step, ARRAY_TRANSFER, values, bytes);
        transfer_add_on_host(sent->check, values, bytes);
    }
    return sent->take(sent->context, &sent->chunk, values, error);
}

/* Without a spool, the worker's view is host memory, and is taken where it lies. */
static status pass_chunks(struct lane *lane, struct spool *spool, enum view view,
                          struct sent_chunk sent, orch_error *error)
{
    void *values = lane->worker->view;
    sent.step = lane->instance.step;
    for (; sent.chunk.rows; chunk_next(&sent.chunk)) {
        const struct spool_parcel parcel = {values,
                                            (size_t)sent.chunk.values * tier_bytes(lane->tier),
                                            take_sent_chunk, &sent, sizeof sent};
        TRY(export_view(lane, view, &sent.chunk.region, values, error));
        TRY(transfer_add_view(sent.check, parcel.bytes, error));
        TRY(spool ? spool_send(spool, &parcel, error) : take_sent_chunk(&sent, values, error));
    }
    return transfer_end(sent.check, spool, error);
}

static status read_through(struct lane *lane, struct spool *spool, enum view view,
                           const orch_region *region, chunk_function *take, void *context,
                           orch_error *error)
{
    struct transfer_check room, *check;
    TRY(transfer_begin(lane, &room, &check, error));
    const struct sent_chunk first = {take, context, first_chunk(lane, view, region), check};
    const status sent = pass_chunks(lane, spool, view, first, error);
    if (!spool)
        return sent;
    orch_error later;
    const status flushed = spool_flush(spool, sent, error);
    const status taken = spool_drain(spool, flushed == STATUS_OK ? error : &later);
    return flushed == STATUS_OK ? taken : flushed;
}

status lane_read(struct lane *lane, enum view view, const orch_region *region, chunk_function *take,
                 void *context, orch_error *error)
{
    return read_through(lane, lane->worker->reading, view, region, take, context, error);
}

status lane_read_behind(struct lane *lane, enum view view, const orch_region *region,
                        chunk_function *take, void *context, orch_error *error)
{
    struct spool *spool = lane->worker->workspace.spool;
    if (lane_checks_transfers(lane))
        return read_through(lane, spool, view, region, take, context, error);
    const struct sent_chunk first = {take, context, first_chunk(lane, view, region)};
    return spool_flush(spool, pass_chunks(lane, spool, view, first, error), error);
}

static status import_chunk(struct lane *lane, const struct chunk *chunk, struct values state,
                           orch_error *error)
{
    struct worker *worker = lane->worker;
    if (tier_traits(state.tier).storage != tier_traits(lane->tier).storage) {
        TRY(values_convert(worker->device, worker->stream, state, chunk->values, lane->tier,
                           worker->spare, error));
        state.memory = worker->spare;
    }
    return lane->model->import_state(&lane->instance, &chunk->region, state.memory, error);
}

status lane_write(struct lane *lane, const orch_region *region, orch_tier tier,
                  chunk_function *fill, void *context, orch_error *error)
{
    struct worker *worker = lane->worker;
    struct transfer_check room, *check;
    TRY(transfer_begin(lane, &room, &check, error));
    for (struct chunk chunk = first_chunk(lane, VIEW_STATE, region); chunk.rows;
         chunk_next(&chunk)) {
        const size_t bytes = (size_t)chunk.values * tier_bytes(tier);
        TRY(fill(context, &chunk, worker->host, error));
        transfer_add_on_host(check, worker->host, bytes);
        TRY(device_upload(worker->device, worker->stream, worker->view, worker->host, bytes,
                          error));
        TRY(import_chunk(lane, &chunk, (struct values){worker->view, tier}, error));
        TRY(transfer_add_view(check, bytes, error));
    }
    return transfer_end(check, NULL, error);
}

status lane_write_state(struct lane *lane, int64_t step, orch_tier tier, chunk_function *fill,
                        void *context, orch_error *error)
{
    const orch_box domain = grid_box(&lane->system->grid);
    TRY(lane_prepare(lane, &domain, error));
    lane->instance.step = step;
    return lane_write(lane, &domain.region, tier, fill, context, error);
}

status lane_import(struct lane *lane, const orch_region *region, struct values state,
                   orch_error *error)
{
    for (struct chunk chunk = first_chunk(lane, VIEW_STATE, region); chunk.rows; chunk_next(&chunk))
        TRY(import_chunk(lane, &chunk, values_from(state, chunk.first_value), error));
    return STATUS_OK;
}

status lane_send(struct lane *lane, struct link *link, enum view view, const orch_region *region,
                 void *destination, orch_error *error)
{
    struct worker *worker = lane->worker;
    const size_t value_bytes = tier_bytes(lane->tier);
    const struct chunk_limit limit = {(int)(LINK_CHUNK_BYTES / value_bytes), INT32_MAX};
    for (struct chunk chunk = chunk_first(region, lane_components(lane, view), limit); chunk.rows;
         chunk_next(&chunk)) {
        void *to = (char *)destination + (size_t)chunk.first_value * value_bytes;
        const size_t bytes = (size_t)chunk.values * value_bytes;
        if (bytes > LINK_CHUNK_BYTES) { /* one very long row */
            TRY(export_view(lane, view, &chunk.region, worker->view, error));
            TRY(link_send(link, worker->stream, to, worker->view, bytes, error));
            continue;
        }
        void *source = NULL;
        TRY(link_reserve(link, to, bytes, &source, error));
        TRY(export_view(lane, view, &chunk.region, source, error));
        TRY(link_commit(link, worker->stream, error));
    }
    return STATUS_OK;
}

status lane_scan_state(struct lane *lane, const orch_region *region, orch_summary *summary,
                       int cell[3], orch_error *error)
{
    struct worker *worker = lane->worker;
    const struct values view = {worker->view, lane->tier};
    *summary = (orch_summary){0};
    for (struct chunk chunk = first_chunk(lane, VIEW_STATE, region); chunk.rows;
         chunk_next(&chunk)) {
        TRY(export_view(lane, VIEW_STATE, &chunk.region, worker->view, error));
        TRY(reducer_summarise(&worker->reducer, view, chunk.lines, region->size[0], error));
        for (int line = 0; line < chunk.lines; line++) {
            const double largest = worker->reducer.figures[line * SUMMARY_FIGURES + LINE_LARGEST];
            const int group = system_quantity(lane->system, VIEW_STATE, line % chunk.components);
            summary->largest[group] = MAX(summary->largest[group], largest);
            if (isfinite(largest))
                continue;
            struct line_findings found;
            TRY(line_search(worker, view, (struct values){0}, line, region->size[0], INFINITY,
                            &found, error));
            chunk_line_start(&chunk, line, cell);
            cell[0] += found.largest;
            summary->unstable = true;
            return STATUS_OK;
        }
    }
    return STATUS_OK;
}

status lane_summarise(struct lane *lane, const orch_region *region, orch_summary *summary,
                      orch_error *error)
{
    *summary = (orch_summary){0};
    return lane->model->summarise ? lane->model->summarise(&lane->instance, region, summary, error)
                                  : lane_scan_state(lane, region, summary, (int[3]){0}, error);
}

status lane_sum_fields(struct lane *lane, const orch_region *region, double *sums,
                       orch_error *error)
{
    struct reducer *reducer = &lane->worker->reducer;
    for (struct chunk chunk = first_chunk(lane, VIEW_FIELDS, region); chunk.rows;
         chunk_next(&chunk)) {
        struct values view;
        TRY(lane_export(lane, VIEW_FIELDS, chunk.region, &view, error));
        TRY(reducer_summarise(reducer, view, chunk.lines, region->size[0], error));
        for (int line = 0; line < chunk.lines; line++)
            sums[system_quantity(lane->system, VIEW_FIELDS, line % chunk.components)] +=
                reducer->figures[line * SUMMARY_FIGURES + LINE_SUM];
    }
    return STATUS_OK;
}

struct widening {
    orch_tier tier;
    double *values;
};

static status widen_chunk(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    (void)error;
    const struct widening *widening = context;
    for (int index = 0; index < chunk->values; index++)
        widening->values[chunk->first_value + index] =
            tier_get(widening->tier, values, (size_t)index);
    return STATUS_OK;
}

struct field_request {
    const orch_region *region;
    double *values;
};

static status read_fields(struct lane *lane, void *context, orch_error *error)
{
    const struct field_request *request = context;
    struct worker *worker = lane->worker;
    for (struct chunk chunk = first_chunk(lane, VIEW_FIELDS, request->region); chunk.rows;
         chunk_next(&chunk)) {
        struct values view;
        TRY(lane_export(lane, VIEW_FIELDS, chunk.region, &view, error));
        TRY(device_download(worker->device, worker->stream, worker->host, view.memory,
                            (size_t)chunk.values * tier_bytes(view.tier), error));
        TRY(widen_chunk(&(struct widening){view.tier, request->values}, &chunk, worker->host,
                        error));
    }
    return STATUS_OK;
}

status lane_fetch_fields(struct lane *lane, const orch_region *region, double *values,
                         orch_error *error)
{
    return lane_call(lane, read_fields, &(struct field_request){region, values}, error);
}

static status hash_chunk(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    (void)error;
    state_hash_add(context, chunk, values);
    return STATUS_OK;
}

status lane_hash(struct lane *lane, void *context, orch_error *error)
{
    struct state_hash hash;
    state_hash_begin(&hash, lane->tier);
    TRY(lane_read(lane, VIEW_STATE, &lane->instance.box.region, hash_chunk, &hash, error));
    *(uint64_t *)context = state_hash_value(&hash);
    return lane_guard(lane, NULL, error);
}
