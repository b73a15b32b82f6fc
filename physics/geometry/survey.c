#include "physics/geometry/survey.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/geometry/pores.h"
#include "physics/geometry/solid.h"
#include "physics/geometry/verdict.h"
#include "support/common.h"

enum { BATCH_CELLS = 1 << 24 };

/* The domain is classified and counted a batch of planes at a time. */
struct plane_sweep {
    const struct geometry *geometry;
    const struct grid *grid;
    orch_region batch;
    int64_t area;        /* of a plane */
    uint8_t *first;      /* the domain's first plane */
    uint8_t *planes;     /* the one before the batch, then the batch */
    struct pores *pores; /* NULL without a flow axis */

    /* For each axis and layer: the cells that differ from the layer before, or for layer 0 from the
     * last one. */
    _Atomic int64_t *changes[3];
    _Atomic int64_t cells[MAX_BODIES + 1];
};

static int64_t count_changes(const uint8_t *from, const uint8_t *to, int64_t count)
{
    int64_t changes = 0;
    for (int64_t i = 0; i < count; i++)
        changes += !from[i] != !to[i];
    return changes;
}

static uint8_t *plane_of_batch(const struct plane_sweep *sweep, int64_t plane)
{
    return sweep->planes + (plane + 1) * sweep->area;
}

static void count_plane(struct plane_sweep *sweep, const uint8_t *plane, int64_t *cells,
                        int64_t *changes_along_x)
{
    const int width = sweep->grid->cells[0], rows = (int)(sweep->area / width);
    for (int y = 0; y < rows; y++) {
        const uint8_t *row = plane + y * width;
        for (int x = 0, start = 0; x < width; x++)
            if (x == width - 1 || row[x + 1] != row[x]) {
                const int next = x == width - 1 ? 0 : x + 1;
                cells[row[x]] += x + 1 - start;
                changes_along_x[next] += !row[next] != !row[x];
                start = x + 1;
            }
        if (sweep->grid->dimensions == 3)
            sweep->changes[1][y] += count_changes(row, plane + ((y ? y : rows) - 1) * width, width);
    }
}

static status count_planes(void *context, int64_t first, int64_t end, orch_error *error)
{
    struct plane_sweep *sweep = context;
    const int axis = grid_plane_axis(sweep->grid), width = sweep->grid->cells[0];
    int64_t cells[MAX_BODIES + 1] = {0}, *changes = calloc((size_t)width, sizeof *changes);
    if (!changes)
        return OUT_OF_MEMORY(error);
    for (int64_t plane = first; plane < end; plane++) {
        const uint8_t *own = plane_of_batch(sweep, plane);
        count_plane(sweep, own, cells, changes);
        sweep->changes[axis][sweep->batch.lower[axis] + plane] =
            count_changes(own - sweep->area, own, sweep->area);
    }
    for (int x = 0; x < width; x++)
        sweep->changes[0][x] += changes[x];
    for (int label = 0; label <= sweep->geometry->count; label++)
        sweep->cells[label] += cells[label];
    free(changes);
    return STATUS_OK;
}

static status sweep_planes(struct plane_sweep *sweep, orch_error *error)
{
    const int axis = grid_plane_axis(sweep->grid), most = sweep->batch.size[axis];
    const size_t area = (size_t)sweep->area;
    for (int start = 0; start < sweep->grid->cells[axis]; start += most) {
        const int count = MIN(most, sweep->grid->cells[axis] - start);
        sweep->batch.lower[axis] = start;
        sweep->batch.size[axis] = count;
        TRY(geometry_classify(sweep->geometry, sweep->grid, &sweep->batch, NO_AXIS,
                              plane_of_batch(sweep, 0), error));
        TRY(parallel_for(count, 2.0 * (double)area, count_planes, sweep, error));
        for (int plane = 0; plane < count && sweep->pores; plane++)
            pores_add_plane(sweep->pores, plane_of_batch(sweep, plane));
        if (start == 0)
            memcpy(sweep->first, plane_of_batch(sweep, 0), area);
        memcpy(sweep->planes, plane_of_batch(sweep, count - 1), area);
    }
    sweep->changes[axis][0] = count_changes(sweep->planes, sweep->first, sweep->area);
    return STATUS_OK;
}

/* A body's surface changes some cells between any two layers, so a seam is what stands out. */
static void compare_faces(const struct plane_sweep *sweep, int axis, struct survey *survey)
{
    const int layers = sweep->grid->cells[axis];
    int64_t most_inside = 0;
    for (int layer = 1; layer < layers; layer++)
        most_inside = MAX(most_inside, sweep->changes[axis][layer]);
    survey->face_mismatch[axis] =
        (double)sweep->changes[axis][0] * layers / (double)grid_cells(sweep->grid);
    survey->faces_match[axis] = sweep->changes[axis][0] <= 2 * most_inside;
}

struct lone_body {
    const struct solid *solid;
    double first[3];
    int width;
    _Atomic int64_t cells;
};

static status count_lone_row(void *context, int64_t number, const int cell[3], orch_error *error)
{
    (void)number;
    struct lone_body *body = context;
    const double *first = body->first;
    uint8_t *row = calloc((size_t)body->width, 1);
    if (!row)
        return OUT_OF_MEMORY(error);
    const struct point_row run = {
        {first[0] + 0.5, first[1] + cell[1] + 0.5, first[2] + cell[2] + 0.5}, body->width, row, 1};
    const status result = solid_mark_row(body->solid, &run, error);
    int64_t cells = 0;
    for (int x = 0; x < body->width; x++)
        cells += row[x];
    body->cells += cells;
    free(row);
    return result;
}

/* The cells that a body would hold if it were alone. */
static status count_alone(const struct solid *solid, int64_t *cells, orch_error *error)
{
    struct lone_body body = {.solid = solid};
    orch_region box = {0};
    double *first = body.first;
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = ceil(solid->window[axis] - 0.5);
        double end = first[axis] + solid->grid.cells[axis];
        if (!solid->invert) {
            end = fmin(end, ceil(solid->upper[axis]));
            first[axis] = fmax(first[axis], floor(solid->lower[axis]));
        }
        box.size[axis] = (int)fmax(0, end - first[axis]);
    }
    body.width = box.size[0];
    TRY(parallel_rows(&box, 3, count_lone_row, &body, error));
    *cells = body.cells;
    return STATUS_OK;
}

static status survey_body(const struct plane_sweep *sweep, int index, struct body_survey *body,
                          orch_error *error)
{
    const struct solid *solid = &sweep->geometry->solids[index];
    int64_t alone = sweep->cells[index + 1];
    if (index > 0 || solid->moves)
        TRY(count_alone(solid, &alone, error));
    double cell = 1;
    for (int axis = 0; axis < sweep->grid->dimensions; axis++)
        cell *= sweep->grid->spacing[axis];
    const double domain = cell * (double)grid_cells(sweep->grid);
    *body = (struct body_survey){
        .name = solid->name,
        .shape = solid->shape,
        .cells = solid->moves ? alone : sweep->cells[index + 1],
        .volume = cell * (double)alone,
        .exact_volume = solid->invert ? domain - solid->exact_volume : solid->exact_volume,
        .thin_share = solid->thin_share,
        .triangles = solid->triangles,
        .open_edges = solid->open_edges,
    };
    memcpy(body->wraps, solid->wraps, sizeof body->wraps);
    return STATUS_OK;
}

static status run_sweep(struct plane_sweep *sweep, struct survey *survey, orch_error *error)
{
    const struct grid *grid = sweep->grid;
    if (!sweep->first || !sweep->planes || !sweep->changes[0] || !sweep->changes[1] ||
        !sweep->changes[2])
        return OUT_OF_MEMORY(error);
    if (survey->flow_axis != NO_AXIS)
        TRY(pores_create(grid, survey->flow_axis, &sweep->pores, error));
    TRY(sweep_planes(sweep, error));

    survey->fluid_cells = sweep->cells[0];
    survey->porosity = (double)survey->fluid_cells / (double)grid_cells(grid);
    if (sweep->pores) {
        const int64_t connected = pores_finish(sweep->pores);
        survey->connected = connected > 0;
        survey->connected_share = (double)connected / (double)MAX(survey->fluid_cells, 1);
    }
    for (int axis = 0; axis < 3; axis++)
        if (axis < grid->dimensions && grid->periodic[axis])
            compare_faces(sweep, axis, survey);
    for (int body = 0; body < survey->body_count; body++)
        TRY(survey_body(sweep, body, &survey->bodies[body], error));
    return STATUS_OK;
}

static void survey_empty_domain(const struct grid *grid, int flow_axis, struct survey *survey)
{
    *survey = (struct survey){.dimensions = grid->dimensions,
                              .fluid_cells = grid_cells(grid),
                              .porosity = 1,
                              .flow_axis = flow_axis,
                              .connected = true,
                              .connected_share = flow_axis == NO_AXIS ? NAN : 1};
    for (int axis = 0; axis < 3; axis++) {
        survey->face_mismatch[axis] = axis < grid->dimensions && grid->periodic[axis] ? 0 : NAN;
        survey->faces_match[axis] = true;
    }
}

status survey_geometry(const struct geometry *geometry, const struct grid *grid, int flow_axis,
                       struct survey *survey, struct body_blame *blame, orch_warnings *warnings,
                       orch_error *error)
{
    *blame = (struct body_blame){.body = NO_BODY};
    survey_empty_domain(grid, flow_axis, survey);
    if (!geometry)
        return STATUS_OK;
    survey->body_count = geometry->count;

    const int plane_axis = grid_plane_axis(grid);
    struct plane_sweep sweep = {.geometry = geometry, .grid = grid, .batch = grid_region(grid)};
    sweep.batch.size[plane_axis] = 1;
    sweep.area = region_cells(&sweep.batch);
    const size_t area = (size_t)sweep.area;
    if (area > INT_MAX / 4)
        return FAIL(error, STATUS_BAD_INPUT,
                    "a domain with bodies can have %d cells in a plane across its last axis, and "
                    "this has %zu; make the longest axis the last",
                    INT_MAX / 4, area);
    sweep.first = calloc(area, 1);
    sweep.batch.size[plane_axis] = MIN(grid->cells[plane_axis], MAX(1, BATCH_CELLS / (int)area));
    sweep.planes = calloc(area, (size_t)sweep.batch.size[plane_axis] + 1);
    for (int axis = 0; axis < 3; axis++)
        sweep.changes[axis] = calloc((size_t)grid->cells[axis], sizeof *sweep.changes[axis]);
    const status result = run_sweep(&sweep, survey, error);
    for (int axis = 0; axis < 3; axis++)
        free(sweep.changes[axis]);
    free(sweep.first);
    free(sweep.planes);
    pores_free(sweep.pores);
    return result == STATUS_OK ? survey_judge(geometry, survey, blame, warnings, error) : result;
}
