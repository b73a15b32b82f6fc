/* Pictures of the traction on the first body, as it is seen from the side. */
#include <stdio.h>
#include <stdlib.h>

#include "physics/stokes/resistance.h"
#include "support/common.h"

enum { PIXELS = 480 }; /* along the longer side */

struct side_view {
    const struct stokes_case *stokes;
    const double *forces;
    int axes[3]; /* across, up, and towards the eye */
    struct bounding_box bounds;
    int size[2];
    double pixel, *values, *depths;
};

/* As a ball, so that neighbours meet along the edges of their patches. */
static void draw_blob(const struct side_view *view, const struct blob *blob, double value)
{
    const double radius = 0.8 * blob->spacing / view->pixel;
    double center[2];
    for (int axis = 0; axis < 2; axis++)
        center[axis] =
            (blob->position[view->axes[axis]] - view->bounds.lower[view->axes[axis]]) / view->pixel;
    for (int y = (int)fmax(center[1] - radius, 0); y < fmin(center[1] + radius, view->size[1]); y++)
        for (int x = (int)fmax(center[0] - radius, 0); x < fmin(center[0] + radius, view->size[0]);
             x++) {
            const double height =
                radius * radius - pow(x + 0.5 - center[0], 2) - pow(y + 0.5 - center[1], 2);
            const double depth =
                blob->position[view->axes[2]] / view->pixel + sqrt(fmax(height, 0));
            if (height > 0 && depth > view->depths[y * view->size[0] + x]) {
                view->depths[y * view->size[0] + x] = depth;
                view->values[y * view->size[0] + x] = value;
            }
        }
}

static void add_view(const struct side_view *view, bool spins, orch_figures *figures)
{
    const struct stokes_case *stokes = view->stokes;
    const size_t count = (size_t)stokes->count;
    const double *lines = view->forces + 3 * count * (size_t)(3 * spins + view->axes[0]);
    const double unit = 8 * M_PI * stokes->viscosity * pow(stokes->unit, 1 + spins);
    for (int index = 0; index < view->size[0] * view->size[1]; index++) {
        view->values[index] = NAN;
        view->depths[index] = -INFINITY;
    }
    for (int point = 0; point < stokes->bodies->count; point++) {
        const double force[3] = {lines[point], lines[count + point], lines[2 * count + point]};
        draw_blob(view, &stokes->blobs[point],
                  unit * vector_length(force) / stokes->blobs[point].area);
    }
    char title[64];
    snprintf(title, sizeof title, "Traction at a unit %s %c",
             spins ? "spin about" : "velocity along", "xyz"[view->axes[0]]);
    orch_picture *frame =
        orch_add_picture(figures, title, view->size[0], view->size[1], view->values);
    for (int axis = 0; axis < 2; axis++) {
        frame->axes[axis] = view->axes[axis];
        frame->lower[axis] = view->bounds.lower[view->axes[axis]];
        frame->upper[axis] = frame->lower[axis] + view->size[axis] * view->pixel;
    }
}

status resistance_illustrate(const void *config, const orch_evidence *evidence,
                             orch_figures *figures, orch_error *error)
{
    const struct stokes_case *stokes = config;
    const int axis = stokes->tube.axis;
    struct side_view view = {stokes, .axes = {axis, (axis + 1) % 3, (axis + 2) % 3}, EMPTY_BOUNDS};
    for (const struct blob *blob = stokes->blobs; blob < stokes->blobs + stokes->bodies->count;
         blob++)
        for (int sign = -2; sign <= 2; sign += 4) {
            const double *at = blob->position, margin = sign * blob->spacing;
            bounds_include(&view.bounds,
                           (double[]){at[0] + margin, at[1] + margin, at[2] + margin});
        }
    double extent[3];
    vector_subtract(view.bounds.upper, view.bounds.lower, extent);
    view.pixel = fmax(extent[view.axes[0]], extent[view.axes[1]]) / PIXELS;
    for (int side = 0; side < 2; side++)
        view.size[side] = (int)fmin(ceil(extent[view.axes[side]] / view.pixel), PIXELS);

    const size_t pixels = (size_t)PIXELS * PIXELS;
    view.values = malloc((2 * pixels + (size_t)stokes->body_count * BODY_LINES * stokes->count) *
                         sizeof(double));
    if (!view.values)
        return OUT_OF_MEMORY(error);
    view.forces = (view.depths = view.values + pixels) + pixels;
    const status result = evidence->read_fields(
        evidence, &(orch_region){.size = {stokes->count, 1, 1}}, view.depths + pixels, error);
    for (int spins = 0; spins < 2 && result == STATUS_OK; spins++)
        add_view(&view, spins, figures);
    free(view.values);
    return result;
}
