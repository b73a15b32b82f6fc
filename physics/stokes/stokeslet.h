/* The regularised Stokeslet of Cortez, Fauci and Medovikov (2005), without its factor 1 / (8 pi
 * mu). Include it after the dialect.
 *
 *     u = ((r^2 + 2 e^2) f + (f . d) d) / (r^2 + e^2)^(3/2)
 *
 * Between two points, e^2 is the mean of their own. The kernel is then a sum of Gaussians with a
 * weight for each point, so the matrix is symmetric and positive definite whatever the widths. */
#ifndef PHYSICS_STOKES_STOKESLET_H
#define PHYSICS_STOKES_STOKESLET_H

#include "numerics/indexed.h"
#include "physics/stokes/arguments.h"

/* u = along_force f + along_line (f . apart) apart */
struct stokeslet {
    real apart[3], along_force, along_line;
};

INLINE struct stokeslet stokeslet_between(const real own[POINT_LINES], const void *points,
                                          int count, int other)
{
    struct stokeslet stokeslet;
    const real blob = add(own[BLOB_LINE], load_one(points, (int64_t)BLOB_LINE * count + other));
    real squared = blob;
    EACH (axis, 3) {
        stokeslet.apart[axis] =
            settle(sub(own[axis], load_one(points, (int64_t)axis * count + other)));
        squared = mad(stokeslet.apart[axis], stokeslet.apart[axis], squared);
    }
    stokeslet.along_line = divide(literal(1), mul(squared, square_root(squared)));
    stokeslet.along_force = mul(add(squared, blob), stokeslet.along_line);
    return stokeslet;
}

INLINE void load_point(const void *points, int count, real point[POINT_LINES], struct place at)
{
    EACH (line, POINT_LINES)
        point[line] = load(points, (int64_t)line * count + at.x, at);
}

#endif
