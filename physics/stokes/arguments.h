/* The arguments of the Stokeslets' kernels. All arrays are lines of `count` values. */
#ifndef PHYSICS_STOKES_ARGUMENTS_H
#define PHYSICS_STOKES_ARGUMENTS_H

#include "numerics/launch.h"

/* A point has x, y and z, and then half the square of its blob's width. */
enum { BLOB_LINE = 3, POINT_LINES };

/* A body has six motions: a unit velocity along each axis, and then a unit spin about each. Vectors
 * lie as [body][motion][axis]. */
enum { MOTIONS = 6, BODY_LINES = 3 * MOTIONS };

/* The sum over the points is cut into parts, so that a GPU has enough items, and an item takes as
 * many motions as its registers hold. */
enum { SUM_PARTS = 16, MOTIONS_AT_ONCE = 3, ITEM_LINES = 3 * MOTIONS_AT_ONCE };

/* Added to the diagonal, relative to it, so that two points may coincide. */
#define DIAGONAL_SHIFT 1e-4

struct stokeslet_arguments {
    const void *points, *wanted; /* the second: the velocities of the motions */
    void *forces;
    void *induced; /* the velocities that each part's forces cause, as [part][line] */
    void *change;  /* the residual, and then the correction */
    struct guard_slots guard;
    int count, lines;
};

/* Columns of the matrix, from their diagonal down, as LAPACK has them. Unknown 3 i + a is axis a of
 * point i. Extent {count - first, points of the panel, 1}. */
struct panel_arguments {
    const float *points;
    float *panel;
    int count, first;
};

#endif
