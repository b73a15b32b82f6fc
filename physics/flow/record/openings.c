#include "physics/flow/record/openings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/record/pieces.h"
#include "physics/flow/record/traits.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/statics.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/geometry.h"
#include "support/output/csv.h"

enum { FLOW_RATES = 0, FACE_PRESSURES = 6, NET_FLOW = 12, GROSS_FLOW, OPENING_SIGNALS };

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
    return !openings_exist(openings) ||
                   history_init(&openings->history, OPENING_SIGNALS, MAX_BLOCKS)
               ? STATUS_OK
               : OUT_OF_MEMORY(error);
}

void openings_free(struct openings *openings)
{
    history_free(&openings->history);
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

static void find_signals(const struct openings *openings, double signals[OPENING_SIGNALS])
{
    double in = 0, out = 0;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = boundary_of(openings, face);
        const double rate = is_opening(boundary) ? openings->faces[face].flow_rate : 0;
        /* An inlet may both give and take. */
        const double both_ways =
            boundary_peak(boundary, 0) *
            fmin(boundary->opening.flow[FLOW_IN], boundary->opening.flow[FLOW_OUT]);
        signals[FLOW_RATES + face] = rate;
        signals[FACE_PRESSURES + face] = is_opening(boundary) ? openings->faces[face].pressure : 0;
        in += fmax(-rate, 0) + both_ways;
        out += fmax(rate, 0) + both_ways;
    }
    signals[NET_FLOW] = fabs(in - out);
    signals[GROSS_FLOW] = fmax(in, out);
}

void openings_add_latest(struct openings *openings)
{
    double signals[OPENING_SIGNALS];
    find_signals(openings, signals);
    history_add(&openings->history, openings->step, signals);
}

double openings_imbalance(const struct openings *openings, int64_t from_step)
{
    const struct history *history = &openings->history;
    double signals[OPENING_SIGNALS];
    find_signals(openings, signals);
    for (int signal = NET_FLOW; problem_varies(openings->problem) && signal <= GROSS_FLOW; signal++)
        signals[signal] =
            history_statistics(history, history_span(history, from_step), signal).mean;
    return signals[GROSS_FLOW] > 0 ? signals[NET_FLOW] / signals[GROSS_FLOW] : 0;
}

void openings_add_rows(const struct openings *openings, struct text *rows)
{
    for (int face = 0; face < 6; face++) {
        const struct opening_record *record = &openings->faces[face];
        if (!is_opening(boundary_of(openings, face)))
            continue;
        csv_integer(rows, openings->step);
        csv_reals(rows, &(double){(double)openings->step * openings->problem->discrete.dt}, 1);
        csv_name(rows, face_name(face));
        csv_reals(rows, (double[]){record->flow_rate, record->pressure}, 2);
        csv_end_row(rows);
    }
}

void openings_plot(const struct openings *openings, orch_figures *figures)
{
    for (int signal = 0; signal < NET_FLOW && openings_exist(openings); signal++) {
        if (signal % 6 == 0)
            orch_add_plot(
                figures, signal == FLOW_RATES ? "Flow rates, outward" : "Pressures at the openings",
                "time");
        if (is_opening(boundary_of(openings, signal % 6)))
            history_plot(&openings->history, signal, openings->problem->discrete.dt,
                         face_name(signal % 6), figures);
    }
}

double openings_largest_miss(const struct openings *openings, int *face)
{
    double largest = 0;
    for (int index = 0; index < 6; index++) {
        const struct opening_record *record = &openings->faces[index];
        const struct boundary *boundary = boundary_of(openings, index);
        const double miss =
            fabs(record->pressure - record->static_mean - openings->problem->statics.level -
                 boundary->excess -
                 outlet_change(boundary, (double)openings->step * openings->problem->discrete.dt));
        if (is_open_outlet(boundary) && miss > largest) {
            largest = miss;
            *face = index;
        }
    }
    return largest;
}

/* An opening's figures are the answer where it pulses, or its flow rate is given. */
static void add_figure(const struct openings *openings, int signal, const char *owner, double value,
                       int64_t from_step, orch_results *results)
{
    const struct problem *problem = openings->problem;
    const struct history *history = &openings->history;
    const char *key = signal < FACE_PRESSURES ? "flow_rate" : "pressure";
    const struct span span = history_span(history, from_step);
    const struct statistics statistics = history_statistics(history, span, signal);
    bool is_answer = false;
    for (int face = 0; face < 6; face++)
        is_answer |= is_opening(boundary_of(openings, face)) &&
                     (boundary_varies(boundary_of(openings, face)) ||
                      boundary_of(openings, face)->flow_rate != 0);
    if (!is_answer) {
        result_only_store(orch_add_number(results, value, "%s%s", owner, key));
        return;
    }
    orch_result *result = add_averaged(results, owner, key, value, statistics);
    static const char *const labels[] = {
        "outflow at x_min",  "outflow at x_max",  "outflow at y_min",  "outflow at y_max",
        "outflow at z_min",  "outflow at z_max",  "pressure at x_min", "pressure at x_max",
        "pressure at y_min", "pressure at y_max", "pressure at z_min", "pressure at z_max"};
    result->label = labels[signal];
    result->group_scale = signal < FACE_PRESSURES
                              ? history_statistics(history, span, GROSS_FLOW).most
                              : problem->density * pow(problem->reference.speed, 2);
    result->scale = result->group_scale = fmax(result->group_scale, 0);
    add_statistics(results, owner, key, statistics);
}

void openings_add_results(const struct openings *openings, int64_t step, int64_t from_step,
                          orch_results *results)
{
    const bool current = step >= 0 && step == openings->step;
    const int mirror = openings->problem->grid.mirror_axis;
    orch_add_list(results, "openings");
    for (int named = 0, index = 0; named < 6; named++) {
        const int face = named ^ (named / 2 == mirror);
        const struct opening_record *record = &openings->faces[face];
        const struct boundary *boundary = boundary_of(openings, face);
        if (!is_opening(boundary))
            continue;
        char owner[24];
        snprintf(owner, sizeof owner, "openings.%d.", index++);
        result_only_store(orch_add_text(results, face_name(named), "%sface", owner));
        result_only_store(orch_add_number(results, boundary->opening.area, "%sarea", owner));
        add_figure(openings, FLOW_RATES + face, owner, current ? record->flow_rate : NAN, from_step,
                   results);
        add_figure(openings, FACE_PRESSURES + face, owner, current ? record->pressure : NAN,
                   from_step, results);
    }
}
