#include "orchestrator/lanes/views.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "orchestrator/lanes/difference.h"
#include "physics/geometry/geometry.h"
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

status lane_read(struct lane *lane, enum view view, const struct region *region,
                 chunk_function *take, void *context, struct error *error)
{
    struct worker *worker = lane->worker;
    for (struct chunk chunk = first_chunk(lane, view, region); chunk.rows; chunk_next(&chunk)) {
        TRY(lane->solver->ops->export_view(lane->solver, view, &chunk.region, worker->view, error));
        TRY(device_download(worker->device, worker->stream, worker->host, worker->view,
                            (size_t)chunk.values * tier_bytes(lane->tier), error));
        TRY(take(context, &chunk, worker->host, error));
    }
    return STATUS_OK;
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

status lane_totals_by_row(struct lane *lane, const struct region *region,
                          struct flow_totals *totals, double *row_sums, struct error *error)
{
    struct worker *worker = lane->worker;
    const struct values view = {worker->view, lane->tier};
    *totals = (struct flow_totals){0};
    for (struct chunk chunk = first_chunk(lane, VIEW_DIAGNOSTICS, region); chunk.rows;
         chunk_next(&chunk)) {
        TRY(lane->solver->ops->export_view(lane->solver, VIEW_DIAGNOSTICS, &chunk.region,
                                           worker->view, error));
        TRY(reducer_summarise(&worker->reducer, view, chunk.lines, region->size[0], error));
        int worst_line = -1;
        for (int line = 0; line < chunk.lines; line++) {
            const double *figures = worker->reducer.figures + line * SUMMARY_FIGURES;
            const int field = line % FIELD_COUNT;
            if (field == FIELD_INSTABILITY &&
                figures[LINE_LARGEST] > MAX(totals->largest[field], 1))
                worst_line = line;
            if (row_sums)
                row_sums[chunk.first_row * FIELD_COUNT + line] = figures[LINE_SUM];
            totals->sum[field] += figures[LINE_SUM];
            totals->largest[field] = MAX(totals->largest[field], figures[LINE_LARGEST]);
        }
        if (worst_line >= 0) {
            struct line_findings found;
            TRY(line_search(worker, view, (struct values){0}, worst_line, region->size[0], 1,
                            &found, error));
            chunk_line_start(&chunk, worst_line, totals->least_stable_cell);
            totals->least_stable_cell[0] += found.largest;
        }
    }
    return STATUS_OK;
}

status lane_totals(struct lane *lane, const struct region *region, struct flow_totals *totals,
                   struct error *error)
{
    return lane->delegate ? lane->delegate->totals(lane->delegate, totals, error)
                          : lane_totals_by_row(lane, region, totals, NULL, error);
}

static status flow_totals(void *context, struct flow_totals *totals, struct error *error)
{
    struct lane *lane = context;
    return lane_totals(lane, &lane->solver->setup.box.region, totals, error);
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

static status flow_fields(void *context, const struct region *region, double *values,
                          struct error *error)
{
    struct lane *lane = context;
    return lane_read(lane, VIEW_FLOW, region, widen_chunk, &(struct widening){lane->tier, values},
                     error);
}

static status flow_loads(void *context, struct body_load *loads, struct error *error)
{
    struct lane *lane = context;
    memset(loads, 0, (size_t)geometry_body_count(lane->problem.geometry) * sizeof *loads);
    return lane->solver->ops->add_loads(lane->solver, loads, error);
}

struct flow lane_flow(struct lane *lane)
{
    return (struct flow){lane, lane->tier, flow_totals, flow_fields, flow_loads};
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

struct hashing {
    XXH64_state_t state;
    size_t value_bytes;
};

static status hash_rows(void *context, const struct chunk *chunk, void *values, struct error *error)
{
    (void)error;
    struct hashing *hashing = context;
    const size_t row_bytes = (size_t)(chunk->values / chunk->rows) * hashing->value_bytes;
    for (int row = 0; row < chunk->rows; row++) {
        const uint64_t hash =
            XXH3_64bits((const char *)values + (size_t)row * row_bytes, row_bytes);
        XXH64_update(&hashing->state, &hash, sizeof hash);
    }
    return STATUS_OK;
}

status lane_hash(struct lane *lane, void *context, struct error *error)
{
    struct hashing hashing = {.value_bytes = tier_bytes(lane->tier)};
    XXH64_reset(&hashing.state, 0);
    TRY(lane_read(lane, VIEW_STATE, &lane->solver->setup.box.region, hash_rows, &hashing, error));
    *(uint64_t *)context = XXH64_digest(&hashing.state);
    return STATUS_OK;
}
