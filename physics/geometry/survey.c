#include "physics/geometry/survey.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "physics/geometry/pores.h"
#include "physics/geometry/solid.h"
#include "physics/geometry/verdict.h"
#include "support/common.h"

struct sweep {
    const struct geometry *geometry;
    const struct grid *grid;
    struct region plane;
    uint8_t *first, *previous, *current; /* planes */
    struct pores *pores;                 /* NULL without a flow axis */

    /* For each axis and layer: the cells that differ from the layer before, or for layer 0 from the
     * last one. */
    int64_t *changes[3];
    int64_t cells[MAX_BODIES + 1];
};

static int64_t count_changes(const uint8_t *from, const uint8_t *to, int64_t count)
{
    int64_t changes = 0;
    for (int64_t i = 0; i < count; i++)
        changes += !from[i] != !to[i];
    return changes;
}

static void count_plane(struct sweep *sweep)
{
    const int width = sweep->plane.size[0], rows = sweep->plane.size[1];
    for (int y = 0; y < rows; y++) {
        const uint8_t *row = sweep->current + y * width;
        for (int x = 0; x < width; x++) {
            sweep->cells[row[x]]++;
            sweep->changes[0][x] += !row[x] != !row[(x ? x : width) - 1];
        }
        if (sweep->grid->dimensions == 3)
            sweep->changes[1][y] +=
                count_changes(row, sweep->current + ((y ? y : rows) - 1) * width, width);
    }
}

static status sweep_planes(struct sweep *sweep, struct error *error)
{
    const int axis = grid_plane_axis(sweep->grid);
    const int64_t area = region_cells(&sweep->plane);
    for (int plane = 0; plane < sweep->grid->cells[axis]; plane++) {
        sweep->plane.lower[axis] = plane;
        TRY(geometry_classify(sweep->geometry, sweep->grid, &sweep->plane, NO_AXIS, sweep->current,
                              error));
        count_plane(sweep);
        if (sweep->pores)
            pores_add_plane(sweep->pores, sweep->current);
        if (plane == 0)
            memcpy(sweep->first, sweep->current, (size_t)area);
        else
            sweep->changes[axis][plane] = count_changes(sweep->previous, sweep->current, area);
        memcpy(sweep->previous, sweep->current, (size_t)area);
    }
    sweep->changes[axis][0] = count_changes(sweep->previous, sweep->first, area);
    return STATUS_OK;
}

/* A body's surface changes some cells between any two layers, so a seam is what stands out. */
static void compare_faces(const struct sweep *sweep, int axis, struct survey *survey)
{
    const int layers = sweep->grid->cells[axis];
    int64_t most_inside = 0;
    for (int layer = 1; layer < layers; layer++)
        most_inside = MAX(most_inside, sweep->changes[axis][layer]);
    survey->face_mismatch[axis] =
        (double)sweep->changes[axis][0] * layers / (double)grid_cells(sweep->grid);
    survey->faces_match[axis] = sweep->changes[axis][0] <= 2 * most_inside;
}

/* The cells that a body would hold if it were alone. `row` has room for a row of the grid. */
static status count_alone(const struct solid *solid, uint8_t *row, int64_t *cells,
                          struct error *error)
{
    double first[3];
    int size[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = ceil(solid->window[axis] - 0.5);
        double end = first[axis] + solid->grid.cells[axis];
        if (!solid->invert) {
            end = fmin(end, ceil(solid->upper[axis]));
            first[axis] = fmax(first[axis], floor(solid->lower[axis]));
        }
        size[axis] = (int)fmax(0, end - first[axis]);
    }
    *cells = 0;
    for (int z = 0; z < size[2]; z++)
        for (int y = 0; y < size[1]; y++) {
            const struct run run = {
                {first[0] + 0.5, first[1] + y + 0.5, first[2] + z + 0.5}, size[0], row, 1};
            memset(row, 0, (size_t)size[0]);
            TRY(solid_mark_row(solid, &run, error));
            for (int x = 0; x < size[0]; x++)
                *cells += row[x];
        }
    return STATUS_OK;
}

static status survey_body(const struct sweep *sweep, int index, struct body_survey *body,
                          struct error *error)
{
    const struct solid *solid = &sweep->geometry->solids[index];
    int64_t alone = sweep->cells[index + 1];
    if (index > 0)
        TRY(count_alone(solid, sweep->current, &alone, error));
    double cell = 1;
    for (int axis = 0; axis < sweep->grid->dimensions; axis++)
        cell *= sweep->grid->spacing[axis];
    const double domain = cell * (double)grid_cells(sweep->grid);
    *body = (struct body_survey){
        .name = solid->name,
        .shape = solid->shape,
        .cells = sweep->cells[index + 1],
        .volume = cell * (double)alone,
        .exact_volume = solid->invert ? domain - solid->exact_volume : solid->exact_volume,
        .thin_share = solid->thin_share,
        .triangles = solid->triangles,
        .open_edges = solid->open_edges,
    };
    memcpy(body->wraps, solid->wraps, sizeof body->wraps);
    return STATUS_OK;
}

static status run_sweep(struct sweep *sweep, struct survey *survey, struct error *error)
{
    const struct grid *grid = sweep->grid;
    if (!sweep->first || !sweep->previous || !sweep->current || !sweep->changes[0] ||
        !sweep->changes[1] || !sweep->changes[2])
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
    for (int axis = 0; axis < grid->dimensions; axis++)
        if (grid->periodic[axis])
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
                       struct survey *survey, struct body_blame *blame, struct warnings *warnings,
                       struct error *error)
{
    *blame = (struct body_blame){.body = NO_BODY};
    survey_empty_domain(grid, flow_axis, survey);
    if (!geometry)
        return STATUS_OK;
    survey->body_count = geometry->count;

    struct sweep sweep = {.geometry = geometry, .grid = grid, .plane = grid_region(grid)};
    sweep.plane.size[grid_plane_axis(grid)] = 1;
    const size_t area = (size_t)region_cells(&sweep.plane);
    if (area > INT_MAX / 4)
        return FAIL(error, STATUS_BAD_INPUT,
                    "a domain with bodies can have %d cells in a plane across its last axis, and "
                    "this has %zu; make the longest axis the last",
                    INT_MAX / 4, area);
    sweep.first = calloc(area, 1);
    sweep.previous = calloc(area, 1);
    sweep.current = calloc(area, 1);
    for (int axis = 0; axis < 3; axis++)
        sweep.changes[axis] = calloc((size_t)grid->cells[axis], sizeof(int64_t));
    const status result = run_sweep(&sweep, survey, error);
    for (int axis = 0; axis < 3; axis++)
        free(sweep.changes[axis]);
    free(sweep.first);
    free(sweep.previous);
    free(sweep.current);
    pores_free(sweep.pores);
    return result == STATUS_OK ? survey_judge(geometry, survey, blame, warnings, error) : result;
}
