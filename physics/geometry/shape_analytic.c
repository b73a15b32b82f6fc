/* Spheres, cylinders and boxes. The solid side includes the surface, inverted or not. */
#include "physics/geometry/solid.h"
#include "physics/geometry/vector.h"
#include "support/common.h"

/* In cells: more than the rounding of a position, and less than anyone means. */
#define ROUNDING_TOLERANCE 1e-9

static bool is_curved_along(const struct solid *solid, int axis)
{
    return axis < solid->grid.dimensions && axis != solid->round.axis;
}

static void measure_round(struct solid *solid)
{
    const struct grid *grid = &solid->grid;
    const double radius = solid->round.radius;
    const double ball[] = {1, 2 * radius, M_PI * radius * radius, 4 * M_PI / 3 * pow(radius, 3)};
    double length = 1;
    int curved_axes = 0;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        if (!is_curved_along(solid, axis)) {
            length *= grid->cells[axis] * grid->spacing[axis];
            continue;
        }
        curved_axes++;
        if (!solid_is_whole(solid, axis))
            length = NAN;
        if (!solid->invert && 2 * radius < grid->spacing[axis])
            solid->thin_share = 1;
    }
    solid->exact_volume = ball[curved_axes] * length;
    solid->surface_speed = vector_length(solid->spin) * radius;
}

static status check_round(const struct body *body, const char **key, orch_error *error)
{
    *key = "center";
    if (!body->has_center)
        return FAIL(error, STATUS_BAD_INPUT, "a sphere or a cylinder needs a center");
    *key = "radius";
    if (!(body->radius > 0 && isfinite(body->radius)))
        return FAIL(error, STATUS_BAD_INPUT, "the radius is %g, and must be above 0", body->radius);
    *key = "spin";
    for (int axis = 0; axis < 3 && body->shape == SHAPE_CYLINDER; axis++)
        if (axis != body->axis && body->spin[axis] != 0)
            return FAIL(error, STATUS_BAD_INPUT,
                        "a cylinder along %c is not round about %c: it "
                        "can spin only about its own axis",
                        "xyz"[body->axis], "xyz"[axis]);
    return STATUS_OK;
}

static status build_round(struct solid *solid, const struct body *body, const char **key,
                          orch_warnings *warnings, orch_error *error)
{
    (void)warnings;
    TRY(check_round(body, key, error));
    solid->round.radius = body->radius;
    solid->round.axis = body->shape == SHAPE_CYLINDER ? body->axis : NO_AXIS;
    for (int axis = 0; axis < 3; axis++) {
        const double reach = body->radius / solid->grid.spacing[axis] + ROUNDING_TOLERANCE;
        solid->center[axis] = settle(solid->center[axis], ROUNDING_TOLERANCE);
        solid->lower[axis] = is_curved_along(solid, axis) ? solid->center[axis] - reach : -INFINITY;
        solid->upper[axis] = is_curved_along(solid, axis) ? solid->center[axis] + reach : INFINITY;
    }
    solid_place(solid, true);
    measure_round(solid);
    return STATUS_OK;
}

static bool round_holds(const struct solid *solid, const double point[3])
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double offset = (point[axis] - solid->center[axis]) * solid->grid.spacing[axis];
        square += is_curved_along(solid, axis) ? offset * offset : 0;
    }
    /* The allowance keeps points that lie on the surface from falling to either side by turns. */
    const double excess = square / (solid->round.radius * solid->round.radius) - 1;
    return (solid->invert ? -excess : excess) <= 1e-14;
}

const struct shape_ops round_shape = {.build = build_round, .holds = round_holds};

/* A face that lies at or beyond the window's end is no wall: an inverted box there is a duct. */
static void open_box_ends(struct solid *solid)
{
    const struct grid *grid = &solid->grid;
    solid->exact_volume = 1;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const double first = solid->window[axis], last = first + grid->cells[axis];
        const double width = fmin(solid->upper[axis], last) - fmax(solid->lower[axis], first);
        solid->exact_volume *= fmax(0, width) * grid->spacing[axis];
        if (!solid->invert && width < 1 - ROUNDING_TOLERANCE)
            solid->thin_share = 1;
        if (solid->lower[axis] <= first + FLUSH_TOLERANCE)
            solid->lower[axis] = -INFINITY;
        if (solid->upper[axis] >= last - FLUSH_TOLERANCE)
            solid->upper[axis] = INFINITY;
    }
}

static status build_box(struct solid *solid, const struct body *body, const char **key,
                        orch_warnings *warnings, orch_error *error)
{
    (void)warnings;
    const struct grid *grid = &solid->grid;
    solid->lower[2] = -INFINITY;
    solid->upper[2] = INFINITY;
    *key = "max";
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const double min = body->min[axis], max = body->max[axis];
        if (!(min < max && isfinite(max - min)))
            return FAIL(error, STATUS_BAD_INPUT, "along %c, max (%g) must be above min (%g)",
                        "xyz"[axis], max, min);
        solid->lower[axis] = settle(to_grid_coordinate(grid, axis, min), ROUNDING_TOLERANCE);
        solid->upper[axis] = settle(to_grid_coordinate(grid, axis, max), ROUNDING_TOLERANCE);
        if (!body->has_center)
            solid->center[axis] = (solid->lower[axis] + solid->upper[axis]) / 2;
    }
    solid_place(solid, false);
    open_box_ends(solid);
    return STATUS_OK;
}

static bool box_holds(const struct solid *solid, const double point[3])
{
    double depth = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        depth = MIN(depth, MIN(point[axis] - solid->lower[axis], solid->upper[axis] - point[axis]));
    return solid->invert ? depth <= 0 : depth >= 0;
}

const struct shape_ops box_shape = {.build = build_box, .holds = box_holds};
