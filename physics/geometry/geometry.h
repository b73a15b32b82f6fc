/* Solid bodies, as solvers ask about them. physics/geometry/bodies.h builds them.
 *
 * Points are in grid coordinates, wrap on periodic axes, and are reflected if the grid is a mirror
 * image, as are the vectors that come back. An answer depends on its point alone, never on the
 * region asked for, and nothing is stored for each cell of the domain. Any thread may ask. */
#ifndef PHYSICS_GEOMETRY_GEOMETRY_H
#define PHYSICS_GEOMETRY_GEOMETRY_H

#include "orchestrator/boxes/grid.h"
#include "support/status.h"

struct geometry;

enum { MAX_BODIES = 250 };

/* These two take NULL for a geometry with no bodies. */
int geometry_body_count(const struct geometry *geometry);

/* Writes a byte for each cell of the region, x fastest: 0 for fluid, or else 1 + the index of the
 * first body that holds the cell's point. That point is the centre, or with a `stagger` axis the
 * middle of the lower face across it. Beyond an end that is not periodic, bodies continue (voxels
 * repeat their last layer). STATUS_SYSTEM_FAILED if memory runs out or a voxel file cannot be
 * read. */
status geometry_classify(const struct geometry *geometry, const struct grid *grid,
                         const orch_region *region, int stagger, uint8_t *bodies,
                         orch_error *error);

/* Whether a point within the domain lies in any body. */
bool geometry_holds(const struct geometry *geometry, const struct grid *grid,
                    const double point[3]);

/* From a fixed number of cells, so that it is quick for a domain of any size. */
double geometry_solid_share(const struct geometry *geometry, const struct grid *grid);

const char *geometry_body_name(const struct geometry *geometry, int body);

/* Where the way from a fluid point to a solid one, `step` cells on, first meets a surface. */
struct wall_hit {
    double fraction;    /* of the step, in (0, 1]; for voxels 0.5, or 1 from face to face */
    double velocity[3]; /* of the surface there, in the case's units */
    double arm[3];      /* to there from the body's centre, in the case's units */
};

/* `body` is the index of the body that holds the solid point. */
struct wall_hit geometry_hit(const struct geometry *geometry, const struct grid *grid, int body,
                             const double fluid_point[3], const int step[3]);

/* The velocity and arm, as above, of a point that moves with the body. */
void geometry_motion(const struct geometry *geometry, const struct grid *grid, int body,
                     const double point[3], double velocity[3], double arm[3]);

/* The area, or in 2-D the width, of the shadow that the part of a body within the domain casts
 * along a unit vector of the case as it was written. To within about 0.5%. */
status geometry_frontal_area(const struct geometry *geometry, int body, const double direction[3],
                             double *area, orch_error *error);

/* The shares of the domain's section across an axis that the bodies' bounds take, added up. */
double geometry_blockage(const struct geometry *geometry, int axis);

/* In cells, of any body's bounds, along an axis that it does not span. */
double geometry_least_width(const struct geometry *geometry);

/* The fastest that any surface within the domain moves; 0 for NULL. */
double geometry_largest_speed(const struct geometry *geometry, const struct grid *grid);

void geometry_free(struct geometry *geometry);

#endif
