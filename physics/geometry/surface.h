/* A mesh on the grid, and what can be measured of it. */
#ifndef PHYSICS_GEOMETRY_SURFACE_H
#define PHYSICS_GEOMETRY_SURFACE_H

#include "physics/geometry/solid.h"
#include "physics/geometry/tree.h"

struct surface {
    struct mesh mesh; /* in grid coordinates */
    struct tree tree;
    struct bounding_box bounds;

    /* Where the mesh ends flush with its window, points beyond these are moved back to them: the
     * body continues, so that an inverted pipe as long as the domain has open ends. Else
     * infinite. */
    struct bounding_box limits;
};

/* Where a 2-D case cuts the mesh. */
static inline double surface_cut(const struct surface *surface)
{
    return fmin(fmax(0.5, surface->limits.lower[2]), surface->limits.upper[2]);
}

/* The volume in cells, and its centroid. In 2-D, those of the cut. Overlaps count twice. */
double surface_volume(const struct solid *solid, double centroid[3]);

/* The share of the surface within the domain behind which the solid is thinner than a cell. */
double surface_thin_share(const struct solid *solid);

/* The share of the surface that turning about the axis of spin would move off itself. */
double surface_unround_share(const struct solid *solid);

double surface_largest_speed(const struct solid *solid);

#endif
