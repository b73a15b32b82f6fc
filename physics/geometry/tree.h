/* A hierarchy of bounding boxes over a closed mesh, and the rays that it speeds up. */
#ifndef PHYSICS_GEOMETRY_TREE_H
#define PHYSICS_GEOMETRY_TREE_H

#include "physics/geometry/mesh.h"

struct tree {
    const struct mesh *mesh;
    struct tree_node *nodes;
};

/* Reorders the mesh's triangles, of which there must be one. Fails only if memory runs out. */
status tree_build(struct mesh *mesh, struct tree *tree, orch_error *error);
void tree_free(struct tree *tree);

/* Calls back for each place where the line along x through (y, z) crosses the surface, with 1 where
 * it enters and -1 where it leaves; those beyond `last_x` may be left out. A line through an edge
 * or a vertex counts as passing just above it in y, then z, so none is missed or counted twice. */
void tree_cross_line(const struct tree *tree, double y, double z, double last_x,
                     void (*on_crossing)(void *context, double x, int sign), void *context);

/* Calls back for each triangle that a segment meets, edges and ends included, with the fraction of
 * the way and the sign as above. */
void tree_cross_segment(const struct tree *tree, const double start[3], const double way[3],
                        void (*on_crossing)(void *context, double fraction, int sign),
                        void *context);

/* Calls back for the triangles near a box, which include all that reach into it, until one call
 * returns true. Returns whether one did. */
bool tree_find(const struct tree *tree, const struct bounding_box *box,
               bool (*test)(void *context, int triangle), void *context);

#endif
