/* A periodic box, whose edges need not be at right angles. */
#ifndef PHYSICS_PARTICLES_BOX_H
#define PHYSICS_PARTICLES_BOX_H

#include <stdbool.h>

#include "physics/particles/arguments.h"

struct periodic_box {
    double edges[3][3];   /* [edge][axis] */
    double inverse[3][3]; /* a vector's fraction of edge e is inverse[e] . vector */
    double widths[3];     /* between the faces that each edge joins */
    double volume;
    bool skewed; /* an edge is not along its axis */
};

/* Fills in the rest from the edges. False if they span no volume, or an absurd one. */
bool box_complete(struct periodic_box *box);

double box_least_width(const struct periodic_box *box);
void box_fractions(const struct periodic_box *box, const double vector[3], double fractions[3]);
void box_vector(const struct periodic_box *box, const double fractions[3], double vector[3]);

/* The same two for kernels, the second times a factor. */
struct linear_map box_to_lengths(const struct periodic_box *box);
struct linear_map box_to_fractions(const struct periodic_box *box, double factor);

/* As many cells along each edge as leaves them `width` wide, but about `most` in all at most. */
void box_divide(const struct periodic_box *box, double width, double most, int cells[3]);

#endif
