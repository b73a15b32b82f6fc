/* The flow's plots and pictures on the page. */
#include <stdlib.h>

#include "physics/flow/record/pieces.h"
#include "physics/flow/record/state.h"
#include "physics/flow/solver/mover.h"
#include "physics/geometry/geometry.h"

enum { MOST_PIXELS = 1024, MOST_PLOTTED_BODIES = 3 }; /* the first along a side */
enum { SPEED_PICTURE, PRESSURE_PICTURE, SCALAR_PICTURE, PICTURES };

/* The middle plane of the domain, by every so many cells. */
struct cut_plane {
    int axes[3]; /* across, up, and through */
    int pixels[2], every;
    double *pictures[PICTURES];
};

/* The plane holds the stream, or else buoyancy, and is as large as that allows. */
static int axis_through(const struct flow_case *flow_case)
{
    const struct problem *problem = &flow_case->problem;
    int best = 2;
    double least = INFINITY;
    for (int axis = 2; axis >= 0 && problem->grid.dimensions == 3; axis--) {
        const bool wanted =
            axis == flow_case->survey.flow_axis || problem->scalar.buoyancy[axis] != 0;
        const double cost = problem->grid.cells[axis] + (wanted ? 1e7 : 0);
        best = cost < least ? axis : best;
        least = fmin(least, cost);
    }
    return best;
}

static status fill_row(const struct problem *problem, const orch_evidence *evidence,
                       const struct cut_plane *plane, int row, double *values, uint8_t *solid,
                       orch_error *error)
{
    const int across = plane->axes[0], fields = shown_fields(problem);
    orch_region line = {.size = {1, 1, 1}};
    line.size[across] = problem->grid.cells[across];
    line.lower[plane->axes[1]] = row * plane->every;
    line.lower[plane->axes[2]] = problem->grid.cells[plane->axes[2]] / 2;
    TRY(evidence->read_fields(evidence, &line, values, error));
    TRY(geometry_classify(problem->geometry, &problem->grid, &line, NO_AXIS, solid, error));
    movers_classify(problem, evidence->step, &line, solid);
    for (int pixel = 0; pixel < plane->pixels[0]; pixel++) {
        int cell[3] = {line.lower[0], line.lower[1], line.lower[2]};
        double shown[MOST_SHOWN_FIELDS] = {0};
        cell[across] = pixel * plane->every;
        for (int field = 0; field < fields; field++)
            shown[field] =
                shown_value(problem, cell, field, values[region_index(&line, fields, cell, field)]);
        const double pictured[PICTURES] = {hypot(shown[0], hypot(shown[1], shown[2])),
                                           shown[FIELD_PRESSURE], shown[FIELD_SCALAR]};
        for (int picture = 0; picture < PICTURES; picture++)
            plane->pictures[picture][row * plane->pixels[0] + pixel] =
                solid[cell[across]] ? NAN : pictured[picture];
    }
    return STATUS_OK;
}

static void add_picture(const struct grid *grid, const struct cut_plane *plane, int picture,
                        orch_figures *figures)
{
    static const char *const titles[PICTURES] = {"Speed", "Pressure", "Scalar"};
    orch_picture *frame = orch_add_picture(figures, titles[picture], plane->pixels[0],
                                           plane->pixels[1], plane->pictures[picture]);
    for (int side = 0; side < 2; side++) {
        const int axis = frame->axes[side] = plane->axes[side];
        frame->lower[side] = grid->origin[axis];
        frame->upper[side] = grid->origin[axis] + grid->cells[axis] * grid->spacing[axis];
    }
    const int through = plane->axes[2], middle = grid->cells[through] / 2;
    if (grid->dimensions == 3)
        frame->depth = grid->origin[through] + (middle + 0.5) * grid->spacing[through];
}

static status add_pictures(const struct flow_case *flow_case, const orch_evidence *evidence,
                           orch_figures *figures, orch_error *error)
{
    const struct problem *problem = &flow_case->problem;
    const int *cells = problem->grid.cells, through = axis_through(flow_case);
    struct cut_plane plane = {{through == 0, through == 2 ? 1 : 2, through}};
    plane.every = (MAX(cells[plane.axes[0]], cells[plane.axes[1]]) - 1) / MOST_PIXELS + 1;
    for (int side = 0; side < 2; side++)
        plane.pixels[side] = (cells[plane.axes[side]] - 1) / plane.every + 1;
    const size_t pixels = (size_t)plane.pixels[0] * (size_t)plane.pixels[1],
                 length = (size_t)cells[plane.axes[0]];
    double *memory =
        malloc((PICTURES * pixels + (MOST_SHOWN_FIELDS + 1) * length) * sizeof *memory);
    if (!memory)
        return OUT_OF_MEMORY(error);
    for (size_t picture = 0; picture < PICTURES; picture++)
        plane.pictures[picture] = memory + picture * pixels;
    double *values = memory + PICTURES * pixels;

    status result = STATUS_OK;
    for (int row = 0; row < plane.pixels[1] && result == STATUS_OK; row++)
        result = fill_row(problem, evidence, &plane, row, values,
                          (uint8_t *)(values + MOST_SHOWN_FIELDS * length), error);
    const int count = has_scalar(problem) ? PICTURES : SCALAR_PICTURE;
    for (int picture = 0; picture < count && result == STATUS_OK; picture++)
        add_picture(&problem->grid, &plane, picture, figures);
    free(memory);
    return result;
}

status recorder_illustrate(const struct recorder *recorder, const orch_evidence *evidence,
                           orch_figures *figures, orch_error *error)
{
    const struct flow_case *flow_case = recorder->flow_case;
    TRY(add_pictures(flow_case, evidence, figures, error));
    openings_plot(&recorder->openings, figures);
    scalar_record_plot(&recorder->scalar, figures);
    for (int body = 0; body < MIN(recorder->loads.bodies, MOST_PLOTTED_BODIES); body++)
        loads_plot(&recorder->loads, body, figures);
    orch_add_plot(figures, "Kinetic energy", "time");
    history_plot(&recorder->box, SIGNAL_ENERGY, flow_case->problem.discrete.dt, "", figures);
    return lines_plot(&recorder->lines, &flow_case->output, figures, error);
}
