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

/* A triangle, or in 2-D its cut. */
struct element {
    int corner_count; /* 0 if there is no cut */
    double corners[3][3];
    double normal[3]; /* outward, and as long as the element is large */
};

struct element surface_element(const struct solid *solid, int triangle);

/* In cells. Faces that are closer than this lie on each other. */
#define COINCIDENT 1e-10

/* How much the surface at one of its points counts towards the solid's boundary: 1 as a rule, 0
 * within the solid, -1 if it is wound inward, and a share of that where faces coincide. */
double surface_weight(const struct solid *solid, const double point[3], const double normal[3]);

/* Whether the weight is 1 at some thousands of points. */
bool surface_seems_simple(const struct solid *solid);

/* The share of the surface within the domain behind which the solid is thinner than a cell. */
double surface_thin_share(const struct solid *solid);

/* The share of the surface that turning about the axis of spin would move off itself. */
double surface_unround_share(const struct solid *solid);

double surface_largest_speed(const struct solid *solid);

#endif
