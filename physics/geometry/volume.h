/* The volume of a mesh's solid, whose shells may overlap, nest, touch or coincide. */
#ifndef PHYSICS_GEOMETRY_VOLUME_H
#define PHYSICS_GEOMETRY_VOLUME_H

#include "physics/geometry/solid.h"

/* In cells, with its centroid; in 2-D, those of the cut. NaN if the mesh is too large or too
 * tangled to take apart: the centroid then counts overlaps twice. */
double enclosed_volume(const struct solid *solid, double centroid[3]);

#endif
