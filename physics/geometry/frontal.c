/* The area of a body's silhouette, by rays through its bounds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/geometry/solid.h"
#include "physics/geometry/vector.h"

/* A box around the body, in the case's units from the domain's corner: the rays run along its first
 * edge, and each is tried at count[0] points. */
struct silhouette {
    const struct solid *solid;
    double lower[3], upper[3]; /* of what the domain holds of the body, in grid coordinates */
    double edge[3][3], from[3], to[3];
    int count[3];
    int *hits; /* in each sheet of rays */
};

static bool holds_at(const struct silhouette *silhouette, const int index[3])
{
    double point[3] = {0};
    for (int edge = 0; edge < 3; edge++) {
        const double share = (index[edge] + 0.5) / silhouette->count[edge];
        const double distance =
            silhouette->from[edge] + share * (silhouette->to[edge] - silhouette->from[edge]);
        for (int axis = 0; axis < 3; axis++)
            point[axis] +=
                distance * silhouette->edge[edge][axis] / silhouette->solid->grid.spacing[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        if (point[axis] < silhouette->lower[axis] || point[axis] > silhouette->upper[axis])
            return false;
    return solid_holds(silhouette->solid, point);
}

static status cast_sheets(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct silhouette *silhouette = context;
    for (int sheet = (int)first; sheet < end; sheet++)
        for (int ray = 0; ray < silhouette->count[2]; ray++) {
            bool hit = false;
            for (int step = 0; step < silhouette->count[0] && !hit; step++)
                hit = holds_at(silhouette, (int[]){step, sheet, ray});
            silhouette->hits[sheet] += hit;
        }
    return STATUS_OK;
}

static void bound(struct silhouette *silhouette)
{
    const struct solid *solid = silhouette->solid;
    for (int axis = 0; axis < 3; axis++) {
        const double first = solid->window[axis], last = first + solid->grid.cells[axis];
        const bool whole = solid->invert || axis >= solid->grid.dimensions;
        silhouette->lower[axis] = whole ? first : fmax(first, solid->lower[axis]);
        silhouette->upper[axis] = whole ? last : fmin(last, solid->upper[axis]);
        for (int edge = 0; edge < 3; edge++) {
            const double scale = silhouette->edge[edge][axis] * solid->grid.spacing[axis];
            silhouette->from[edge] +=
                fmin(scale * silhouette->lower[axis], scale * silhouette->upper[axis]);
            silhouette->to[edge] +=
                fmax(scale * silhouette->lower[axis], scale * silhouette->upper[axis]);
        }
    }
}

status geometry_frontal_area(const struct geometry *geometry, int body, const double direction[3],
                             double *area, orch_error *error)
{
    struct silhouette silhouette = {&geometry->solids[body],
                                    .edge = {{direction[0], direction[1], direction[2]}}};
    const struct grid *grid = &silhouette.solid->grid;
    const double level = hypot(direction[0], direction[1]);
    silhouette.edge[1][0] = level > 0 ? -direction[1] / level : 1;
    silhouette.edge[1][1] = level > 0 ? direction[0] / level : 0;
    vector_cross(silhouette.edge[0], silhouette.edge[1], silhouette.edge[2]);
    bound(&silhouette);

    static const int counts[2][3] = {{1025, 2048, 1}, {257, 160, 160}}; /* in 2-D and 3-D */
    memcpy(silhouette.count, counts[grid->dimensions - 2], sizeof silhouette.count);
    if (!(silhouette.hits = calloc((size_t)silhouette.count[1], sizeof *silhouette.hits)))
        return OUT_OF_MEMORY(error);
    const status result =
        parallel_for(silhouette.count[1], 30.0 * silhouette.count[0] * silhouette.count[2],
                     cast_sheets, &silhouette, error);
    *area = 0;
    for (int sheet = 0; sheet < silhouette.count[1]; sheet++)
        *area += silhouette.hits[sheet];
    for (int edge = 1; edge < grid->dimensions; edge++)
        *area *= (silhouette.to[edge] - silhouette.from[edge]) / silhouette.count[edge];
    free(silhouette.hits);
    return result;
}

double geometry_blockage(const struct geometry *geometry, int axis)
{
    double sum = 0;
    for (int body = 0; body < geometry_body_count(geometry); body++) {
        struct silhouette silhouette = {&geometry->solids[body]};
        const struct grid *grid = &silhouette.solid->grid;
        bound(&silhouette);
        double share = 1;
        for (int across = 0; across < grid->dimensions; across++)
            if (across != axis)
                share *= fmax(silhouette.upper[across] - silhouette.lower[across], 0) /
                         grid->cells[across];
        sum += share;
    }
    return sum;
}

double geometry_least_width(const struct geometry *geometry)
{
    double least = INFINITY;
    for (int body = 0; body < geometry_body_count(geometry); body++) {
        struct silhouette silhouette = {&geometry->solids[body]};
        bound(&silhouette);
        for (int axis = 0; axis < silhouette.solid->grid.dimensions; axis++)
            if (silhouette.upper[axis] - silhouette.lower[axis] <
                silhouette.solid->grid.cells[axis])
                least = fmin(least, silhouette.upper[axis] - silhouette.lower[axis]);
    }
    return least;
}
