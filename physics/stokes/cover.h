/* Covers surfaces with points, each of which carries a blob of force.
 *
 * A sheet of blobs leaks if they are narrow, and acts like a wall that stands off from it if they
 * are wide. So they are wide, and are set back into the solid by that distance. The error then
 * falls with the square of the spacing. */
#ifndef PHYSICS_STOKES_COVER_H
#define PHYSICS_STOKES_COVER_H

#include "physics/geometry/tree.h"

struct blob {
    double position[3], width;
    double area;    /* that it stands for */
    double spacing; /* the square root of that, seen from one side */
    bool is_bent;   /* its patch wraps round an edge or a thin part */
};

/* In spacings. Each depth is (the integral of the singular kernel over a plane - the sum of the
 * regularised one over a hexagonal lattice) / (8 pi), for a force along the plane. A plate has no
 * depth to spare, so its blobs are narrower. A tube must hold a pressure, so its blobs are wider.
 */
#define PLATE_WIDTH 0.5
#define BODY_WIDTH 0.6
#define BODY_DEPTH 0.1345
#define TUBE_WIDTH 1.1
#define TUBE_DEPTH 0.2706

void cover_sphere(const double center[3], double radius, int count, struct blob *blobs);

/* The surface that the fluid touches. Faces within the solid, as where shells overlap, get none. */
status cover_mesh(const struct tree *tree, int count, struct blob *blobs, orch_error *error);

struct tube {
    double radius, center[3];
    int axis;
};

/* Of a point from the tube's axis. */
double tube_distance(const struct tube *tube, const double point[3]);

/* A closed tube round the bodies' blobs, long enough to act as an endless one, and finer where it
 * is close to them. `coarseness` scales its spacing. It has at most about `most` blobs, which are
 * only counted if `blobs` is NULL. Returns how many. */
int cover_tube(const struct tube *tube, const struct blob *bodies, int body_count,
               double coarseness, int most, struct blob *blobs);

#endif
