#include "physics/flow/record/openings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/record/pieces.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/statics.h"
#include "physics/geometry/geometry.h"

static const struct boundary *boundary_of(const struct openings *openings, int face)
{
    return &openings->problem->boundaries[face / 2][face % 2];
}

static status survey_layer(struct openings *openings, int face, int depth, orch_error *error)
{
    const struct problem *problem = openings->problem;
    const orch_region layer = end_layer(&problem->grid, face, depth);
    struct opening_record *record = &openings->faces[face];
    uint8_t *solid = malloc((size_t)region_cells(&layer) + 1);
    if (!solid)
        return OUT_OF_MEMORY(error);
    const status result =
        geometry_classify(problem->geometry, &problem->grid, &layer, NO_AXIS, solid, error);
    for (int index = 0; result == STATUS_OK && index < region_cells(&layer); index++) {
        int cell[3];
        piece_cell(&layer, index, cell);
        double point[3] = {cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5};
        point[face / 2] += face % 2 - 0.5;
        record->fluid[depth] += !solid[index];
        if (depth == 0 && !solid[index])
            record->static_mean +=
                (static_pressure(problem, point) - record->static_mean) / record->fluid[depth];
    }
    free(solid);
    return result;
}

status openings_init(struct openings *openings, const struct problem *problem, orch_error *error)
{
    *openings = (struct openings){problem, .step = -1};
    for (int face = 0; face < 6; face++)
        for (int depth = 0; depth < END_LAYERS && is_opening(boundary_of(openings, face)); depth++)
            TRY(survey_layer(openings, face, depth, error));
    return STATUS_OK;
}

bool openings_exist(const struct openings *openings)
{
    for (int face = 0; face < 6; face++)
        if (is_opening(boundary_of(openings, face)))
            return true;
    return false;
}

/* From the centres of the last two layers. */
static double on_face(double outer, double inner)
{
    return outer + (outer - inner) / 2;
}

void openings_take(struct openings *openings, int64_t step, const double *ends)
{
    const struct problem *problem = openings->problem;
    const double *spacing = problem->grid.spacing;
    openings->step = step;
    for (int face = 0; face < 6; face++) {
        struct opening_record *record = &openings->faces[face];
        const double *outer = ends + end_index(face, 0), *inner = ends + end_index(face, 1);
        const int axis = face / 2;
        double flow = outer[FIELD_UX + axis], pressure = outer[FIELD_PRESSURE] / record->fluid[0];
        if (record->fluid[1] > 0) {
            pressure = on_face(pressure, inner[FIELD_PRESSURE] / record->fluid[1]);
            flow = problem->solver->export_end ? flow : on_face(flow, inner[FIELD_UX + axis]);
        }
        record->flow_rate = (face % 2 ? flow : 0 - flow) * problem->discrete.velocity_unit *
                            spacing[(axis + 1) % 3] * spacing[(axis + 2) % 3];
        record->pressure = pressure * problem->discrete.pressure_unit + record->static_mean +
                           problem->statics.level;
    }
}

double openings_imbalance(const struct openings *openings)
{
    double in = 0, out = 0;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = boundary_of(openings, face);
        const double rate = is_opening(boundary) ? openings->faces[face].flow_rate : 0;
        /* An inlet may both give and take. */
        const double both_ways =
            fmin(boundary->opening.flow[FLOW_IN], boundary->opening.flow[FLOW_OUT]);
        in += fmax(-rate, 0) + both_ways;
        out += fmax(rate, 0) + both_ways;
    }
    return in + out > 0 ? fabs(in - out) / fmax(in, out) : 0;
}

double openings_largest_miss(const struct openings *openings, int *face)
{
    double largest = 0;
    for (int index = 0; index < 6; index++) {
        const struct opening_record *record = &openings->faces[index];
        const struct boundary *boundary = boundary_of(openings, index);
        const double miss = fabs(record->pressure - record->static_mean -
                                 openings->problem->statics.level - boundary->excess);
        if (is_open_outlet(boundary) && miss > largest) {
            largest = miss;
            *face = index;
        }
    }
    return largest;
}

void openings_add_results(const struct openings *openings, int64_t step, orch_results *results)
{
    const bool current = step >= 0 && step == openings->step;
    orch_add_list(results, "openings");
    for (int face = 0, index = 0; face < 6; face++) {
        const struct opening_record *record = &openings->faces[face];
        const struct boundary *boundary = boundary_of(openings, face);
        if (!is_opening(boundary))
            continue;
        char name[8];
        snprintf(name, sizeof name, "%c_%s", 'x' + face / 2, face % 2 ? "max" : "min");
        result_only_store(orch_add_text(results, name, "openings.%d.face", index));
        result_only_store(
            orch_add_number(results, boundary->opening.area, "openings.%d.area", index));
        result_only_store(orch_add_number(results, current ? record->flow_rate : NAN,
                                          "openings.%d.flow_rate", index));
        result_only_store(orch_add_number(results, current ? record->pressure : NAN,
                                          "openings.%d.pressure", index++));
    }
}
