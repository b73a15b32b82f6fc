#include "physics/flow/record/profile.h"

#include <stdlib.h>

#include "physics/flow/record/file_names.h"
#include "physics/flow/record/pieces.h"
#include "physics/flow/solver/statics.h"
#include "physics/geometry/geometry.h"
#include "support/files.h"
#include "support/output/csv.h"

enum { BLOCKS = 16 };

static int layers(const struct grid *grid, int axis)
{
    return axis == NO_AXIS ? 0 : grid->cells[axis];
}

static status survey_layers(struct profile *profile, uint8_t *solid, orch_error *error)
{
    const struct problem *problem = profile->problem;
    const struct grid *grid = &problem->grid;
    for (orch_region piece = first_piece(grid); is_piece(piece); piece = next_piece(grid, piece)) {
        TRY(geometry_classify(problem->geometry, grid, &piece, NO_AXIS, solid, error));
        for (int i = 0; i < region_cells(&piece); i++) {
            int cell[3];
            piece_cell(&piece, i, cell);
            struct profile_layer *layer = &profile->layers[cell[profile->axis]];
            layer->fluid += !solid[i];
            layer->static_sum += solid[i] ? 0 : whole_pressure(problem, cell, 0);
        }
    }
    return STATUS_OK;
}

bool profile_init(struct profile *profile, const struct problem *problem, int axis)
{
    const int signals = MOMENTS * layers(&problem->grid, axis);
    *profile = (struct profile){.problem = problem, .axis = axis};
    profile->sums = calloc((size_t)signals + 1, sizeof *profile->sums);
    if (!profile->sums || !history_init(&profile->history, signals, BLOCKS))
        return false;
    if (axis == NO_AXIS)
        return true;
    profile->layers = calloc((size_t)problem->grid.cells[axis], sizeof *profile->layers);
    uint8_t *solid = malloc(piece_capacity(&problem->grid));
    orch_error ignored; /* the survey has read the same cells */
    const bool done =
        profile->layers && solid && survey_layers(profile, solid, &ignored) == STATUS_OK;
    free(solid);
    return done;
}

void profile_free(struct profile *profile)
{
    history_free(&profile->history);
    free(profile->sums);
    free(profile->layers);
    profile->sums = NULL;
    profile->layers = NULL;
}

double profile_memory_bytes(const struct grid *grid, int axis)
{
    return history_memory_bytes(MOMENTS * layers(grid, axis), BLOCKS);
}

void profile_take(struct profile *profile, const struct sample_plan *plan, const double *sampled)
{
    for (int layer = 0; layer < plan->layers; layer++) {
        double *sums = profile->sums + layer * MOMENTS;
        for (int moment = 0; moment < MOMENTS; moment++)
            sums[moment] = sampled[profile_index(plan, layer, moment)];
        sums[FIELD_PRESSURE] +=
            profile->layers[layer].static_sum / profile->problem->discrete.pressure_unit;
    }
}

void profile_add(struct profile *profile, int64_t step)
{
    if (profile->axis != NO_AXIS)
        history_add(&profile->history, step, profile->sums);
}

static void start_along(struct profile *profile, int axis, struct coder *coder)
{
    if (profile->axis == axis)
        return;
    profile_free(profile);
    coder->failed |= !profile_init(profile, profile->problem, axis);
}

void profile_code(struct profile *profile, struct coder *coder)
{
    const int wanted = profile->axis;
    int coded = wanted;
    code_bounded(coder, &coded, NO_AXIS, 2);
    start_along(profile, coded, coder);
    history_code(&profile->history, coder);
    start_along(profile, wanted, coder);
}

static void add_layer(const struct profile *profile, int layer, double fluid, struct text *rows)
{
    const struct grid *grid = &profile->problem->grid;
    const struct discretisation *discrete = &profile->problem->discrete;
    const double *sums = profile->sums + MOMENTS * layer;
    const int axis = profile->axis;
    double moments[MOMENTS];
    for (int field = 0; field < FLOW_FIELD_COUNT; field++)
        moments[field] =
            sums[field] / fluid *
            (field == FIELD_PRESSURE ? discrete->pressure_unit : discrete->velocity_unit);
    for (int stress = 0; stress < STRESSES; stress++)
        moments[FLOW_FIELD_COUNT + stress] =
            sums[FLOW_FIELD_COUNT + stress] / fluid * discrete->velocity_unit *
                discrete->velocity_unit -
            moments[STRESS_FIRST_AXIS(stress)] * moments[STRESS_SECOND_AXIS(stress)];
    csv_reals(rows, &(double){grid->origin[axis] + (layer + 0.5) * grid->spacing[axis]}, 1);
    csv_reals(rows, moments, MOMENTS);
    csv_reals(rows, &(double){fluid * grid->cells[axis] / (double)grid_cells(grid)}, 1);
    csv_end_row(rows);
}

/* From `sums`. */
static status write_table(const struct profile *profile, const char *folder, orch_error *error)
{
    const struct grid *grid = &profile->problem->grid;
    char *path = path_join(folder, FILE_PROFILE);
    struct text rows = {0};
    status result = path ? STATUS_OK : OUT_OF_MEMORY(error);
    if (result == STATUS_OK) {
        text_add(&rows, "%c,ux,uy,uz,p,uu,vv,ww,uv,uw,vw,fluid_fraction\n", 'x' + profile->axis);
        for (int layer = 0; layer < grid->cells[profile->axis]; layer++)
            add_layer(profile, layer, profile->layers[layer].fluid, &rows);
        result = rows.truncated ? OUT_OF_MEMORY(error)
                                : file_replace(path, rows.characters, rows.length, error);
    }
    text_free(&rows);
    free(path);
    return result;
}

status profile_write(struct profile *profile, const char *folder, int64_t from_step,
                     orch_error *error)
{
    if (profile->axis == NO_AXIS)
        return STATUS_OK;
    const struct span span = history_span(&profile->history, from_step);
    for (int signal = 0; span.samples > 0 && signal < profile->history.signals; signal++)
        profile->sums[signal] = history_statistics(&profile->history, span, signal).mean;
    return write_table(profile, folder, error);
}
