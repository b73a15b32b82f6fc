/* Bodies from STL files. A point is inside where the repaired surface winds round it. */
#include <stdlib.h>
#include <string.h>

#include "physics/geometry/mesh_file.h"
#include "physics/geometry/surface.h"
#include "physics/geometry/volume.h"

/* In cells: about the rounding of a float on a large grid. */
#define FLOAT_TOLERANCE 1e-4

/* In cells. Beyond it, doubles could not tell one cell from the next, and products may overflow. */
#define FARTHEST_VERTEX 1e15

/* Samples next to sharp edges miss even on a round body. */
#define MOST_UNROUND_SHARE 0.02

struct winding {
    const struct surface *surface;
    double first_x;
    int count;
    int *changes; /* from each point to the next */
};

static void add_crossing(void *context, double x, int sign)
{
    const struct winding *winding = context;
    const struct bounding_box *limits = &winding->surface->limits;
    const double index = x <= limits->lower[0] ? 0 : ceil(quantise(x) - winding->first_x);
    if (x < limits->upper[0] && index < winding->count)
        winding->changes[index > 0 ? (int)index : 0] += sign;
}

static double within_limits(const struct surface *surface, int axis, double coordinate)
{
    return fmin(fmax(coordinate, surface->limits.lower[axis]), surface->limits.upper[axis]);
}

static void find_changes(const struct surface *surface, const double start[3], int count,
                         int *changes)
{
    memset(changes, 0, (size_t)count * sizeof *changes);
    struct winding winding = {surface, start[0], count, changes};
    tree_cross_line(&surface->tree, within_limits(surface, 1, start[1]),
                    within_limits(surface, 2, start[2]),
                    within_limits(surface, 0, start[0] + count), add_crossing, &winding);
}

static bool stl_holds(const struct solid *solid, const double point[3])
{
    int turns = 0;
    find_changes(solid->surface, point, 1, &turns);
    return (turns != 0) != solid->invert;
}

static status stl_mark(const struct solid *solid, const struct point_row *run, orch_error *error)
{
    (void)error;
    int changes[LONGEST_RUN];
    find_changes(solid->surface, run->start, run->count, changes);
    for (int i = 0, turns = 0; i < run->count; i++) {
        turns += changes[i];
        if (!run->cells[i] && (turns != 0) != solid->invert)
            run->cells[i] = run->label;
    }
    return STATUS_OK;
}

struct link_segment {
    const struct solid *solid;
    double start[3], way[3];
    double first, last; /* of the crossings into the solid */
};

/* Leaves out what the window cuts off, and the ends that the limits open. */
static void add_entry(void *context, double fraction, int sign)
{
    struct link_segment *link = context;
    const struct solid *solid = link->solid;
    if ((sign < 0) != solid->invert)
        return;
    for (int axis = 0; axis < 3; axis++) {
        const double at = link->start[axis] + fraction * link->way[axis];
        if (at != solid_into_window(solid, axis, at) ||
            at != within_limits(solid->surface, axis, at))
            return;
    }
    link->first = fmin(link->first, fraction);
    link->last = fmax(link->last, fraction);
}

/* A link across the window's seam is cast twice: as its start sees the mesh, and as its end
 * does. */
static double stl_enter(const struct solid *solid, const double start[3], const int step[3])
{
    struct link_segment link = {.solid = solid, .first = NAN, .last = NAN};
    for (int end = 0; end < 2; end++) {
        bool moved = end == 0;
        for (int axis = 0; axis < 3; axis++) {
            const int along = end * step[axis];
            double from = solid_into_window(solid, axis, start[axis] + along) - along;
            from = step[axis] ? from : within_limits(solid->surface, axis, from);
            moved |= from != link.start[axis];
            link.start[axis] = from;
            link.way[axis] = step[axis];
        }
        if (moved)
            tree_cross_segment(&solid->surface->tree, link.start, link.way, add_entry, &link);
    }
    /* Leaving one of two shells that overlap is not yet leaving the mesh. */
    return solid->invert && link.last - link.first > FLOAT_TOLERANCE ? NAN : link.first;
}

static status move_onto_grid(struct solid *solid, orch_error *error)
{
    struct surface *surface = solid->surface;
    surface->bounds = (struct bounding_box)EMPTY_BOUNDS;
    for (int index = 0; index < surface->mesh.vertex_count; index++) {
        double *vertex = surface->mesh.vertices[index];
        for (int axis = 0; axis < 3; axis++) {
            const double position = vertex[axis];
            vertex[axis] =
                settle(to_grid_coordinate(&solid->grid, axis, position), FLOAT_TOLERANCE);
            if (!(fabs(vertex[axis]) < FARTHEST_VERTEX))
                return FAIL(error, STATUS_BAD_INPUT,
                            "the mesh reaches %c = %g, absurdly far from the domain; check the "
                            "file, `scale` and `translate`",
                            "xyz"[axis], position);
        }
        bounds_include(&surface->bounds, vertex);
    }
    return STATUS_OK;
}

/* Sets the window, the volume, the limits and the bounds, in the order in which they depend. */
static void place_surface(struct solid *solid, bool has_center)
{
    struct surface *surface = solid->surface;
    const struct grid *grid = &solid->grid;
    memcpy(solid->lower, surface->bounds.lower, sizeof solid->lower);
    memcpy(solid->upper, surface->bounds.upper, sizeof solid->upper);
    solid_place(solid, false);

    double cell_volume = 1;
    for (int axis = 0; axis < grid->dimensions; axis++)
        cell_volume *= solid_is_whole(solid, axis) ? grid->spacing[axis] : NAN;
    for (int axis = 0; axis < 3; axis++) {
        const bool cut = axis >= grid->dimensions;
        const double first = cut ? 0.5 : solid->window[axis];
        const double last = cut ? 0.5 : first + grid->cells[axis];
        const bool flush_below = fabs(solid->lower[axis] - first) <= FLUSH_TOLERANCE;
        const bool flush_above = fabs(solid->upper[axis] - last) <= FLUSH_TOLERANCE;
        surface->limits.lower[axis] = flush_below ? first + 2 * FLUSH_TOLERANCE : -INFINITY;
        surface->limits.upper[axis] = flush_above ? last - 2 * FLUSH_TOLERANCE : INFINITY;
        solid->lower[axis] = flush_below ? -INFINITY : solid->lower[axis] - FLOAT_TOLERANCE;
        solid->upper[axis] = flush_above ? INFINITY : solid->upper[axis] + FLOAT_TOLERANCE;
    }

    double centroid[3];
    solid->exact_volume = enclosed_volume(solid, centroid) * cell_volume;
    if (!has_center)
        memcpy(solid->center, centroid, sizeof centroid);
}

static status check_spin(struct solid *solid, orch_error *error)
{
    if (vector_is_zero(solid->spin))
        return STATUS_OK;
    const double share = surface_unround_share(solid);
    if (share > MOST_UNROUND_SHARE)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the mesh is not round about the axis of spin: turning would move %.0f%% of "
                    "its surface. Check `spin` and `center`, or give it a `motion`",
                    100 * share);
    solid->surface_speed = surface_largest_speed(solid);
    return STATUS_OK;
}

static status build_stl(struct solid *solid, const struct body *body, const char **key,
                        orch_warnings *warnings, orch_error *error)
{
    *key = "scale";
    if (!(body->scale > 0 && isfinite(body->scale)))
        return FAIL(error, STATUS_BAD_INPUT, "the scale is %g, and must be above 0", body->scale);
    solid->surface = calloc(1, sizeof *solid->surface);
    if (!solid->surface)
        return OUT_OF_MEMORY(error);
    *key = "file";
    struct mesh_file_facts facts;
    TRY(mesh_from_file(body, &solid->surface->mesh, &facts, warnings, error));
    solid->file_hash = facts.hash;
    solid->triangles = facts.triangles;
    solid->open_edges = facts.open_edges;
    TRY(move_onto_grid(solid, error));
    TRY(tree_build(&solid->surface->mesh, &solid->surface->tree, error));
    place_surface(solid, body->has_center);
    solid->thin_share = surface_thin_share(solid);
    *key = "spin";
    return check_spin(solid, error);
}

static void release_stl(struct solid *solid)
{
    if (!solid->surface)
        return;
    tree_free(&solid->surface->tree);
    mesh_free(&solid->surface->mesh);
    free(solid->surface);
}

const struct shape_ops stl_shape = {.build = build_stl,
                                    .release = release_stl,
                                    .holds = stl_holds,
                                    .mark = stl_mark,
                                    .enter = stl_enter};
