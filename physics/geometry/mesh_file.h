/* A body's mesh, from its STL file. */
#ifndef PHYSICS_GEOMETRY_MESH_FILE_H
#define PHYSICS_GEOMETRY_MESH_FILE_H

#include "physics/geometry/bodies.h"
#include "physics/geometry/mesh.h"

struct mesh_file_facts {
    uint64_t hash;
    int triangles, open_edges; /* as the file has them */
};

/* Reads, welds and repairs it, with a warning of each repair, and turns, scales and moves it as the
 * body says. Free the mesh even after a failure. */
status mesh_from_file(const struct body *body, struct mesh *mesh, struct mesh_file_facts *facts,
                      orch_warnings *warnings, orch_error *error);

#endif
