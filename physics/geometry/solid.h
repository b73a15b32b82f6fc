/* The inside of a geometry: bodies placed on the grid, and what each shape must answer.
 *
 * Points here are in the grid coordinates of the case itself, never of its mirror image. */
#ifndef PHYSICS_GEOMETRY_SOLID_H
#define PHYSICS_GEOMETRY_SOLID_H

#include <math.h>

#include "physics/geometry/bodies.h"

/* A surface this many cells from a face of the domain lies on it: STL files hold only floats. */
#define FLUSH_TOLERANCE 1e-3

/* The most cells that a shape is asked to mark at once, so that its scratch fits on the stack. */
enum { LONGEST_RUN = 1024 };

struct solid {
    const struct shape_ops *ops;
    struct grid grid; /* in 2-D, one layer about z = 0, as thick as a cell is long */
    char *name;
    enum body_shape shape;
    bool invert, moves;
    double spin[3];
    double center[3];
    double lower[3], upper[3]; /* bounds of the shape; may be infinite */
    double span[3][2];         /* as the case gave them, in its units, for messages */

    /* Along a periodic axis, the shape is asked only about points from here to one period on. So a
     * window centred on the shape wraps it round, and the domain's own, at 0, cuts it off. */
    double window[3];
    bool wraps[3];

    /* As in struct body_survey. */
    double exact_volume, thin_share;
    int64_t triangles, open_edges;

    double surface_speed;
    uint64_t file_hash;

    union {
        struct {
            double radius;
            int axis; /* NO_AXIS for a sphere */
        } round;
        struct surface *surface;
        struct voxels *voxels;
    };
};

struct geometry {
    int count;
    struct solid solids[];
};

/* Cells one apart along x, all in the solid's window. */
struct point_row {
    double start[3];
    int count;
    uint8_t *cells;
    uint8_t label; /* for those that the body holds and that are still 0 */
};

/* Answers take `invert` into account. */
struct shape_ops {
    /* Fills in all from `center` on. On failure it sets `key`; `release` is called even then. */
    status (*build)(struct solid *, const struct body *, const char **key, orch_warnings *,
                    orch_error *);
    void (*release)(struct solid *); /* optional */

    bool (*holds)(const struct solid *, const double point[3]);

    /* Optional: what asking `holds` for each cell would do. */
    status (*mark)(const struct solid *, const struct point_row *, orch_error *);

    /* Optional: the fraction of the step at which a way that ends in the body enters it, or NaN to
     * have that found by bisection. The start need not be in the window. */
    double (*enter)(const struct solid *, const double start[3], const int step[3]);
};

extern const struct shape_ops round_shape, box_shape, stl_shape, voxel_shape;

/* Chooses the window from the bounds. A round body may wrap where another would be cut. */
void solid_place(struct solid *solid, bool round);

/* Whether the domain holds all of the shape along an axis, wrapped or not. */
bool solid_is_whole(const struct solid *solid, int axis);

/* Ignores the other bodies. The point need not be in the window. */
bool solid_holds(const struct solid *solid, const double point[3]);
status solid_mark_row(const struct solid *solid, const struct point_row *row, orch_error *error);
double solid_enter(const struct solid *solid, const double start[3], const int step[3]);

/* From the centre to the point's image in the window, in the case's units. */
void solid_arm(const struct solid *solid, const double point[3], double arm[3]);

static inline double solid_into_window(const struct solid *solid, int axis, double coordinate)
{
    const double period = solid->grid.cells[axis], offset = coordinate - solid->window[axis];
    if (!solid->grid.periodic[axis] || (offset >= 0 && offset < period))
        return coordinate;
    return coordinate - period * floor(offset / period);
}

static inline double to_grid_coordinate(const struct grid *grid, int axis, double position)
{
    return (position - grid->origin[axis]) / grid->spacing[axis];
}

/* Moves a coordinate that is within `tolerance` of a cell's face or centre onto it, so that a wall
 * meant to lie there does not fall to either side by rounding. */
static inline double settle(double coordinate, double tolerance)
{
    const double nearest = rint(2 * coordinate) / 2;
    return fabs(coordinate - nearest) <= tolerance ? nearest : coordinate;
}

/* Rounds to a binary fraction of a cell, from which cells' coordinates subtract exactly. */
static inline double quantise(double coordinate)
{
    return rint(coordinate * 0x1p24) * 0x1p-24;
}

#endif
