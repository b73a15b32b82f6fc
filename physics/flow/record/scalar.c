#include "physics/flow/record/scalar.h"

#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/coupled/couplings.h"
#include "physics/flow/record/traits.h"
#include "physics/flow/sample/samples.h"
#include "physics/flow/solver/openings.h"
#include "physics/geometry/geometry.h"
#include "support/output/csv.h"

static const struct problem *problem_of(const struct scalar_record *record)
{
    return &record->flow_case->problem;
}

/* Between a face of the grid and the same one of the case, either way. */
static int other_face(const struct problem *problem, int face)
{
    return face ^ (face / 2 == problem->grid.mirror_axis);
}

static const struct boundary *boundary_at(const struct problem *problem, int face)
{
    return &problem->boundaries[face / 2][other_face(problem, face) % 2];
}

static double cell_volume(const struct grid *grid)
{
    return grid->spacing[0] * grid->spacing[1] * grid->spacing[2];
}

static status measure_face(const struct problem *problem, int face, double *area, orch_error *error)
{
    const orch_region layer = end_layer(&problem->grid, other_face(problem, face), 0);
    uint8_t *solid = malloc((size_t)region_cells(&layer));
    if (!solid)
        return OUT_OF_MEMORY(error);
    const status result =
        geometry_classify(problem->geometry, &problem->grid, &layer, NO_AXIS, solid, error);
    int64_t open = 0;
    for (int64_t index = 0; result == STATUS_OK && index < region_cells(&layer); index++)
        open += !solid[index];
    *area = (double)open * cell_volume(&problem->grid) / problem->grid.spacing[face / 2];
    free(solid);
    return result;
}

static int signals_of(const struct problem *problem)
{
    return has_scalar(problem) ? SCALAR_BODY_RATE + geometry_body_count(problem->geometry) : 0;
}

status scalar_record_init(struct scalar_record *record, const struct flow_case *flow_case,
                          orch_error *error)
{
    const struct problem *problem = &flow_case->problem;
    *record =
        (struct scalar_record){flow_case, signals_of(problem), .step = -1, .change = INFINITY};
    if (record->signals == 0)
        return STATUS_OK;
    for (int face = 0; face < 6; face++)
        if (boundary_at(problem, face)->scalar.count > 0)
            TRY(measure_face(problem, face, &record->areas[face], error));
    return history_init(&record->history, record->signals, MAX_BLOCKS) ? STATUS_OK
                                                                       : OUT_OF_MEMORY(error);
}

void scalar_record_free(struct scalar_record *record)
{
    history_free(&record->history);
}

double scalar_record_bytes(const struct problem *problem)
{
    return has_scalar(problem) ? history_memory_bytes(signals_of(problem), MAX_BLOCKS) : 0;
}

void scalar_record_code(struct scalar_record *record, struct coder *coder)
{
    if (record->signals == 0)
        return;
    history_code(&record->history, coder);
    code_integer(coder, &record->looked_step);
    code_reals(coder, record->older, (size_t)record->signals);
    code_reals(coder, record->newer, (size_t)record->signals);
    code_reals(coder, &record->change, 1);
}

bool scalar_record_take(struct scalar_record *record, int64_t step, const double *figures)
{
    const struct problem *problem = problem_of(record);
    const double cells = (double)record->flow_case->survey.fluid_cells,
                 reference = problem->scalar.reference;
    const double unit = cell_volume(&problem->grid) / problem->discrete.dt;
    double *latest = record->latest;
    record->step = step;
    latest[SCALAR_MEAN] = reference + figures[SCALAR_SUM] / cells;
    latest[SCALAR_LEAST] = reference + (scalar_shift(problem) - figures[SCALAR_BELOW]);
    latest[SCALAR_MOST] = reference + (figures[SCALAR_ABOVE] - scalar_shift(problem));
    latest[SCALAR_SPREAD] = sqrt(figures[SCALAR_SQUARES] / cells);
    for (int owner = 0; SCALAR_FACE_RATE + owner < record->signals; owner++) {
        const double *flux =
            figures + SCALAR_FLUXES + FLUX_KINDS * (owner < 6 ? other_face(problem, owner) : owner);
        latest[SCALAR_FACE_RATE + owner] =
            unit * (flux[FLUX_DIFFUSED] + flux[FLUX_CARRIED] + reference * flux[FLUX_VOLUME]);
        if (owner < 6)
            latest[SCALAR_FACE_FLUX + owner] =
                record->areas[owner] > 0 ? unit * flux[FLUX_DIFFUSED] / record->areas[owner] : 0;
    }
    return latest[SCALAR_SPREAD] < 1e6 * scalar_scale(problem);
}

/* What diffusion alone would drive across the domain, or the largest of the signal's kind. */
static double size_of(const struct scalar_record *record, int signal)
{
    const struct problem *problem = problem_of(record);
    const struct grid *grid = &problem->grid;
    if (signal < SCALAR_FACE_FLUX)
        return scalar_scale(problem);
    double length = 0;
    for (int axis = 0; axis < grid->dimensions; axis++)
        length = fmax(length, grid->cells[axis] * grid->spacing[axis]);
    const bool is_flux = signal < SCALAR_FACE_RATE;
    double size = problem->scalar.diffusivity * scalar_scale(problem) / length *
                  (is_flux ? 1 : (double)grid_cells(grid) * cell_volume(grid) / length);
    for (int other = is_flux ? SCALAR_FACE_FLUX : SCALAR_FACE_RATE;
         other < (is_flux ? SCALAR_FACE_RATE : record->signals); other++)
        size = fmax(size, fabs(record->latest[other]));
    return size;
}

/* The older look is at least a fifth of the run ago. Once that is a decay time, what has changed
 * since is more than what remains. */
void scalar_record_look(struct scalar_record *record)
{
    if (4 * record->step >= 5 * record->looked_step) {
        for (int signal = 0; signal < record->signals; signal++) {
            record->older[signal] = record->looked_step > 0 ? record->newer[signal] : INFINITY;
            record->newer[signal] = record->latest[signal];
        }
        record->looked_step = record->step;
    }
    record->change = 0;
    for (int signal = 0; signal < record->signals; signal++)
        record->change = fmax(record->change, fabs(record->latest[signal] - record->older[signal]) /
                                                  size_of(record, signal));
}

void scalar_record_add_row(const struct scalar_record *record, struct text *rows)
{
    csv_reals(rows, record->latest, SCALAR_SPREAD);
    csv_reals(rows, record->latest + SCALAR_FACE_FLUX, 6);
    csv_end_row(rows);
}

static orch_result *add_signal(const struct scalar_record *record, int signal, const char *owner,
                               const char *key, int64_t step, int64_t from_step,
                               orch_results *results)
{
    const struct statistics statistics =
        history_statistics(&record->history, history_span(&record->history, from_step), signal);
    const int index = results->count;
    orch_result *result = add_averaged(
        results, owner, key, step == record->step ? record->latest[signal] : NAN, statistics);
    result->group_scale = size_of(record, signal);
    result->scale = (signal < SCALAR_FACE_FLUX ? 1 : 0.01) * result->group_scale;
    add_statistics(results, owner, key, statistics);
    return results->truncated ? result : &results->entries[index].traits;
}

void scalar_record_add_results(const struct scalar_record *record, int64_t step, int64_t from_step,
                               orch_results *results)
{
    static const char *const keys[] = {"mean", "min", "max"};
    static const char *const labels[] = {"scalar's mean", "scalar's least", "scalar's most"};
    static const char *const fluxes[] = {"flux in at x_min", "flux in at x_max",
                                         "flux in at y_min", "flux in at y_max",
                                         "flux in at z_min", "flux in at z_max"};
    const struct problem *problem = problem_of(record);
    if (record->signals == 0)
        return;
    for (int signal = 0; signal < SCALAR_SPREAD; signal++) {
        orch_result *result =
            add_signal(record, signal, "scalar.", keys[signal], step, from_step, results);
        result->label = labels[signal];
        result->show = signal == SCALAR_MEAN ? ORCH_SHOW_MAIN : ORCH_SHOW_DETAIL;
    }
    for (int index = 0; index < 12; index++) {
        const int face = index % 6;
        const bool is_flux = index < 6;
        char key[16];
        if (face / 2 >= problem->grid.dimensions || problem->grid.periodic[face / 2])
            continue;
        snprintf(key, sizeof key, "%s.%s", is_flux ? "flux" : "rate", face_name(face));
        orch_result *result =
            add_signal(record, SCALAR_FACE_FLUX + index, "scalar.", key, step, from_step, results);
        const bool shown =
            is_flux && record->areas[face] > 0 && !is_opening(boundary_at(problem, face));
        result->label = is_flux ? fluxes[face] : NULL;
        result->show = shown                                                ? ORCH_SHOW_MAIN
                       : !is_flux && is_opening(boundary_at(problem, face)) ? ORCH_SHOW_DETAIL
                                                                            : ORCH_SHOW_NOWHERE;
    }
    add_span(results, "scalar.", history_span(&record->history, from_step), problem->discrete.dt);
}

void scalar_record_add_body(const struct scalar_record *record, int body, int64_t step,
                            int64_t from_step, orch_results *results)
{
    const struct varying *values = problem_of(record)->scalar.bodies;
    char owner[24];
    snprintf(owner, sizeof owner, "bodies.%d.", body);
    if (record->signals > 0)
        add_signal(record, SCALAR_BODY_RATE + body, owner, "scalar_rate", step, from_step, results)
            ->show = values && values[body].count > 0 ? ORCH_SHOW_MAIN : ORCH_SHOW_NOWHERE;
}

void scalar_record_plot(const struct scalar_record *record, orch_figures *figures)
{
    static const char *const names[] = {"mean", "least", "most"};
    const struct problem *problem = problem_of(record);
    const double dt = problem->discrete.dt;
    if (record->signals == 0)
        return;
    orch_add_plot(figures, "The scalar", "time");
    for (int signal = 0; signal < SCALAR_SPREAD; signal++)
        history_plot(&record->history, signal, dt, names[signal], figures);
    orch_add_plot(figures, "Scalar that enters the fluid in unit time", "time");
    for (int face = 0; face < 6; face++)
        if (record->areas[face] > 0 || is_opening(boundary_at(problem, face)))
            history_plot(&record->history, SCALAR_FACE_RATE + face, dt, face_name(face), figures);
    for (int body = 0; problem->scalar.bodies && SCALAR_BODY_RATE + body < record->signals; body++)
        if (problem->scalar.bodies[body].count > 0)
            history_plot(&record->history, SCALAR_BODY_RATE + body, dt,
                         geometry_body_name(problem->geometry, body), figures);
}
