/* One pass over a box, chunk by chunk, from which all the parts of a sample are taken. */
#include "physics/flow/coupled/couplings.h"
#include "physics/flow/sample/internal.h"
#include "physics/flow/solver/mover.h"
#include "physics/flow/solver/openings.h"
#include "support/common.h"

_Static_assert(SKETCH_SIZE <= FIELD_COUNT * REDUCER_SCRATCH &&
                   MOMENTS * REDUCTION_LANES <= FIELD_COUNT * REDUCER_SCRATCH,
               "a row's sketch or moments fit where the lanes of its lines do");

static status fold(struct sampler *sampler, const struct fold_arguments *arguments, int groups,
                   orch_error *error)
{
    const struct extent sums = {arguments->width, groups, 1};
    return SAMPLE_LAUNCH(sampler, FOLD_TERMS, sums, arguments, arguments->count, error);
}

/* Adds a figure of each of some lines of the solver's values to as many sums. */
static status add_figures(struct sampler *sampler, struct values values, int lines, int length,
                          enum line_figure figure, double *sums, orch_error *error)
{
    struct reducer *reducer = sampler->room.reducer;
    TRY(reducer_queue_summary(reducer, values, lines, length, error));
    const struct fold_arguments arguments = {.terms = (const double *)reducer->lines + figure,
                                             .sums = sums,
                                             .width = 1,
                                             .count = 1,
                                             .group_stride = SUMMARY_FIGURES};
    return fold(sampler, &arguments, lines, error);
}

static status add_scalar(struct sampler *sampler, struct solver *solver, double *figures,
                         orch_error *error)
{
    TRY(solver->ops->ready_carrier(solver, error));
    TRY(scalar_measure(solver, error));
    for (int figure = 0; figure < sampler->plan.scalar_figures; figure++) {
        const struct figure_terms terms = scalar_terms(solver, figure);
        if (terms.count > 0)
            TRY(add_figures(sampler, (struct values){terms.values, solver->setup.tier}, 1,
                            terms.count, terms.largest ? LINE_LARGEST : LINE_SUM, figures + figure,
                            error));
    }
    return STATUS_OK;
}

static status add_loads(struct sampler *sampler, struct solver *solver, struct body_load *loads,
                        orch_error *error)
{
    const int most = sampler->room.limit.lines * (REDUCER_SCRATCH / LOAD_VALUES);
    double *terms = sampler->room.reducer->lanes;
    for (int first = 0, count; first < solver->load_terms.count; first += count) {
        count = MIN(most, solver->load_terms.count - first);
        TRY(solver->ops->export_loads(solver, first, count, terms, error));
        const struct fold_arguments arguments = {.terms = terms,
                                                 .sums = (double *)loads,
                                                 .width = LOAD_VALUES,
                                                 .count = count,
                                                 .stride = LOAD_VALUES,
                                                 .starts = solver->load_terms.starts,
                                                 .first = first};
        TRY(fold(sampler, &arguments, sampler->plan.bodies, error));
    }
    const struct problem *problem = solver->setup.problem;
    for (int mover = 0; mover < problem->mover_count; mover++) {
        struct values lines = {.tier = solver->setup.tier};
        TRY(solver->ops->measure_mover(solver, mover, &lines.memory, error));
        TRY(add_figures(sampler, lines, LOAD_VALUES, (int)region_rows(&solver->setup.box.region),
                        LINE_SUM, (double *)&loads[problem->movers[mover].body], error));
    }
    return STATUS_OK;
}

static status add_lines(struct sampler *sampler, const struct chunk *chunk, struct view_rows rows,
                        const double *lines, struct flow_totals *totals, orch_error *error)
{
    const int *lower = chunk->region.lower;
    const struct totals_arguments arguments = {
        rows, lines, {lower[0], lower[1], lower[2]}, chunk->region.size[1], totals};
    TRY(SAMPLE_LAUNCH(sampler, FOLD_TOTALS, ((struct extent){FIELD_COUNT, 1, 1}), &arguments, 0,
                      error));
    if (!sampler->lines)
        return STATUS_OK;
    const size_t row_bytes = sizeof(double[FIELD_COUNT][SUMMARY_FIGURES]);
    return sampler->device->ops->copy(sampler->device, sampler->stream, COPY_TO_HOST,
                                      (char *)sampler->lines + (size_t)chunk->first_row * row_bytes,
                                      lines, (size_t)rows.count * row_bytes, error);
}

static status add_totals(struct sampler *sampler, const struct chunk *chunk, struct view_rows rows,
                         orch_tier tier, struct flow_totals *totals, orch_error *error)
{
    struct reducer *reducer = sampler->room.reducer;
    TRY(reducer_queue_summary(reducer, (struct values){rows.values, tier}, rows.count * FIELD_COUNT,
                              rows.length, error));
    return add_lines(sampler, chunk, rows, reducer->lines, totals, error);
}

/* Where no other part needs a view of every row. */
static bool can_skip_the_view(const struct solver *solver, const orch_region *region,
                              unsigned parts)
{
    return solver->setup.device->capabilities.is_host && solver->ops->summarise_rows &&
           region->size[0] == solver->setup.box.region.size[0] &&
           (parts & ~(unsigned)SAMPLE_POINTS) == SAMPLE_TOTALS;
}

static status add_totals_directly(struct sampler *sampler, struct solver *solver,
                                  const orch_region *region, struct flow_totals *totals,
                                  orch_error *error)
{
    double *lines = sampler->room.reducer->lanes;
    const struct chunk_limit limit = {INT32_MAX, sampler->room.limit.lines *
                                                     (REDUCER_SCRATCH / SUMMARY_FIGURES)};
    for (struct chunk chunk = chunk_first(region, FIELD_COUNT, limit); chunk.rows;
         chunk_next(&chunk)) {
        TRY(solver->ops->summarise_rows(solver, &chunk.region, lines, error));
        TRY(add_lines(sampler, &chunk, (struct view_rows){.count = chunk.rows}, lines, totals,
                      error));
    }
    return STATUS_OK;
}

static status sum_moments(struct sampler *sampler, struct view_rows rows, int lanes,
                          double *moments, orch_error *error)
{
    const struct moments_arguments arguments = {rows, lanes, moments};
    return SAMPLE_LAUNCH(sampler, SUM_MOMENTS, ((struct extent){lanes, rows.count, 1}), &arguments,
                         MOMENTS * (1 + rows.length / lanes), error);
}

/* Each cell of a row is in a layer of its own. */
static status add_profile_along_rows(struct sampler *sampler, struct view_rows rows,
                                     double *profile, orch_error *error)
{
    const int width = MOMENTS * rows.length;
    TRY(sum_moments(sampler, rows, rows.length, sampler->room.spare, error));
    return fold(sampler,
                &(struct fold_arguments){sampler->room.spare, profile, width, rows.count, width}, 1,
                error);
}

static status add_profile_across_rows(struct sampler *sampler, const orch_region *region,
                                      struct view_rows rows, double *profile, orch_error *error)
{
    struct reducer *reducer = sampler->room.reducer;
    TRY(sum_moments(sampler, rows, REDUCTION_LANES, reducer->lanes, error));
    TRY(reducer_queue_sums(reducer, rows.count * MOMENTS, error));

    const int axis = sampler->plan.profile_axis, across = 3 - axis;
    const int64_t strides[3] = {0, MOMENTS, (int64_t)MOMENTS * region->size[1]};
    const struct fold_arguments arguments = {.terms = reducer->lines,
                                             .sums = profile + region->lower[axis] * MOMENTS,
                                             .width = MOMENTS,
                                             .count = region->size[across],
                                             .stride = strides[across],
                                             .group_stride = strides[axis]};
    return fold(sampler, &arguments, region->size[axis], error);
}

static status add_sketch(struct sampler *sampler, struct view_rows rows, int dimensions,
                         double *sketch, orch_error *error)
{
    double *sketches = sampler->room.reducer->lanes;
    const struct sketch_arguments arguments = {rows, dimensions, sketches};
    TRY(SAMPLE_LAUNCH(sampler, SKETCH_ROWS, ((struct extent){rows.count, 1, 1}), &arguments,
                      SKETCH_SIZE + dimensions * rows.length, error));
    return fold(sampler,
                &(struct fold_arguments){sketches, sketch, SKETCH_SIZE, rows.count, SKETCH_SIZE}, 1,
                error);
}

/* Adds the moments of the part of one layer at an end that lies in the solver's box. */
static status add_end_layer(struct sampler *sampler, struct solver *solver, int face, int depth,
                            double *sums, orch_error *error)
{
    const orch_region *box = &solver->setup.box.region;
    orch_region layer = end_layer(&solver->setup.problem->grid, face, depth);
    for (int axis = 0; axis < 3; axis++) {
        const int end =
            MIN(layer.lower[axis] + layer.size[axis], box->lower[axis] + box->size[axis]);
        layer.lower[axis] = MAX(layer.lower[axis], box->lower[axis]);
        if ((layer.size[axis] = end - layer.lower[axis]) <= 0)
            return STATUS_OK;
    }
    struct reducer *reducer = sampler->room.reducer;
    void *view = sampler->room.view;
    for (struct chunk chunk = chunk_first(&layer, MOMENTS, sampler->room.limit); chunk.rows;
         chunk_next(&chunk)) {
        TRY(depth == 0 && solver->ops->export_end
                ? solver->ops->export_end(solver, face / 2, face % 2, &chunk.region, view, error)
                : solver->ops->export_view(solver, SOLVER_FIELDS, &chunk.region, view, error));
        const struct view_rows rows = {view, (int)tier_traits(solver->setup.tier).storage,
                                       FLOW_FIELD_COUNT, layer.size[0], chunk.rows};
        TRY(sum_moments(sampler, rows, REDUCTION_LANES, reducer->lanes, error));
        TRY(reducer_queue_sums(reducer, rows.count * MOMENTS, error));
        TRY(fold(sampler,
                 &(struct fold_arguments){reducer->lines, sums, MOMENTS, rows.count, MOMENTS}, 1,
                 error));
    }
    return STATUS_OK;
}

static status add_openings(struct sampler *sampler, struct solver *solver, double *ends,
                           orch_error *error)
{
    for (int face = 0; face < 6; face++) {
        const bool open = is_opening(&solver->setup.problem->boundaries[face / 2][face % 2]);
        for (int depth = 0; open && depth < END_LAYERS; depth++)
            TRY(add_end_layer(sampler, solver, face, depth, ends + end_index(face, depth), error));
    }
    return STATUS_OK;
}

static int points_before(const struct sampler *sampler, int64_t row)
{
    int low = 0, high = sampler->plan.point_count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (sampler->points[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static status measure_chunk(struct sampler *sampler, struct solver *solver,
                            const struct chunk *chunk, unsigned parts, const struct sample *sample,
                            orch_error *error)
{
    const struct grid *grid = &solver->setup.problem->grid;
    const orch_region *region = &chunk->region;
    const enum solver_view view = parts & SAMPLE_TOTALS ? SOLVER_DIAGNOSTICS : SOLVER_FIELDS;
    const struct view_rows rows = {
        .values = sampler->room.view,
        .storage = (int)tier_traits(solver->setup.tier).storage,
        .fields = view == SOLVER_FIELDS ? FLOW_FIELD_COUNT : FIELD_COUNT,
        .length = region->size[0],
        .count = chunk->rows,
        .first = (int64_t)region->lower[2] * grid->cells[1] + region->lower[1],
    };
    const int first_point = points_before(sampler, rows.first);
    const int points =
        parts & SAMPLE_POINTS ? points_before(sampler, rows.first + rows.count) - first_point : 0;
    if (points == 0 && !(parts & ~(unsigned)SAMPLE_POINTS))
        return STATUS_OK;

    TRY(solver->ops->export_view(solver, view, region, sampler->room.view, error));
    if (parts & SAMPLE_TOTALS)
        TRY(add_totals(sampler, chunk, rows, solver->setup.tier, sample->totals, error));
    if (parts & SAMPLE_PROFILE)
        TRY(sampler->plan.profile_axis == 0
                ? add_profile_along_rows(sampler, rows, sample->profile, error)
                : add_profile_across_rows(sampler, region, rows, sample->profile, error));
    if (parts & SAMPLE_SKETCH)
        TRY(add_sketch(sampler, rows, grid->dimensions, sample->sketch, error));
    const struct points_arguments picking = {
        rows, (const struct sample_point *)sampler->memory.points + first_point, sample->points};
    return SAMPLE_LAUNCH(sampler, PICK_POINTS, ((struct extent){points, 1, 1}), &picking, 0, error);
}

status sample_measure(struct sampler *sampler, struct solver *solver, const orch_region *region,
                      unsigned parts, const struct sample *sample, orch_error *error)
{
    if (parts & SAMPLE_LOADS)
        TRY(add_loads(sampler, solver, sample->loads, error));
    if (parts & SAMPLE_SEARCH)
        TRY(search_queue(sampler, solver, sample->loads, error));
    if (parts & SAMPLE_OPENINGS)
        TRY(add_openings(sampler, solver, sample->ends, error));
    if (parts & SAMPLE_SCALAR && sampler->plan.scalar_figures > 0)
        TRY(add_scalar(sampler, solver, sample->scalar, error));
    parts &= SAMPLE_TOTALS | (SAMPLE_DETAILS & ~(unsigned)(SAMPLE_OPENINGS | SAMPLE_SCALAR));
    if (can_skip_the_view(solver, region, parts)) {
        TRY(add_totals_directly(sampler, solver, region, sample->totals, error));
        if (sample->totals->largest[FIELD_INSTABILITY] <= 1)
            parts &= ~(unsigned)SAMPLE_TOTALS;
        else /* only a view shows the cell */
            *sample->totals = (struct flow_totals){0};
    }
    const bool wide = parts & SAMPLE_PROFILE && sampler->plan.profile_axis == 0;
    for (struct chunk chunk =
             chunk_first(region, wide ? MOMENTS : FIELD_COUNT, sampler->room.limit);
         parts && chunk.rows; chunk_next(&chunk))
        TRY(measure_chunk(sampler, solver, &chunk, parts, sample, error));
    return STATUS_OK;
}
