/* Triangles that share vertices, made into the closed surface of a solid. */
#ifndef PHYSICS_GEOMETRY_MESH_H
#define PHYSICS_GEOMETRY_MESH_H

#include "physics/geometry/stl.h"
#include "physics/geometry/vector.h"

struct mesh {
    int vertex_count, triangle_count;
    double (*vertices)[3];
    int (*triangles)[3]; /* anticlockwise from outside */
};

/* What mesh_repair found. */
struct mesh_faults {
    int open_edges; /* that an odd number of triangles share */
    int turned;     /* triangles that were wound against their neighbours */
};

/* These three fail only if memory runs out. Free the mesh even then. */

/* Makes one vertex of corners that are within a millionth of the mesh's size of each other, and
 * drops the triangles that this leaves with only two. Takes over the corners. */
status mesh_weld(struct stl *stl, struct mesh *mesh, orch_error *error);

/* Likewise for the chosen vertices (NULL: all), within a larger share of the size, but no further
 * than `most`. */
status mesh_weld_within(struct mesh *mesh, const bool *chosen, double share, double most,
                        orch_error *error);

/* Drops repeated triangles, stitches cracks, winds each shell one way, and closes each hole with a
 * fan. Afterwards the surface winds a whole number of times round any point: 0 outside the solid.
 * Shells may overlap, and one that lies within another and is wound against it is a cavity. A
 * two-sided surface becomes two shells that coincide. */
status mesh_repair(struct mesh *mesh, struct mesh_faults *faults, orch_error *error);

void mesh_free(struct mesh *mesh);

static inline const double *mesh_corner(const struct mesh *mesh, int triangle, int corner)
{
    return mesh->vertices[mesh->triangles[triangle][corner]];
}

/* Outward, and twice as long as the triangle is large. */
static inline void mesh_normal(const struct mesh *mesh, int triangle, double normal[3])
{
    double first[3], second[3];
    vector_subtract(mesh_corner(mesh, triangle, 1), mesh_corner(mesh, triangle, 0), first);
    vector_subtract(mesh_corner(mesh, triangle, 2), mesh_corner(mesh, triangle, 0), second);
    vector_cross(first, second, normal);
}

/* The signed volume of the tetrahedron between a triangle and an apex. */
static inline double mesh_cone_volume(const struct mesh *mesh, int triangle, const double apex[3])
{
    double normal[3], height[3];
    mesh_normal(mesh, triangle, normal);
    vector_subtract(mesh_corner(mesh, triangle, 0), apex, height);
    return vector_dot(normal, height) / 6;
}

struct bounding_box {
    double lower[3], upper[3];
};

#define EMPTY_BOUNDS                                                                               \
    {                                                                                              \
        {INFINITY, INFINITY, INFINITY},                                                            \
        {                                                                                          \
            -INFINITY, -INFINITY, -INFINITY                                                        \
        }                                                                                          \
    }

static inline void bounds_include(struct bounding_box *bounds, const double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        bounds->lower[axis] = point[axis] < bounds->lower[axis] ? point[axis] : bounds->lower[axis];
        bounds->upper[axis] = point[axis] > bounds->upper[axis] ? point[axis] : bounds->upper[axis];
    }
}

static inline int bounds_longest_axis(const struct bounding_box *bounds)
{
    double size[3];
    vector_subtract(bounds->upper, bounds->lower, size);
    const int axis = size[1] > size[0];
    return size[2] > size[axis] ? 2 : axis;
}

#endif
