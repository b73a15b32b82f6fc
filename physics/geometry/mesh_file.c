#include "physics/geometry/mesh_file.h"

#include <stdlib.h>
#include <xxhash.h>

#include "physics/geometry/body_file.h"
#include "physics/geometry/solid.h"

static status parse_file(const struct body_file *file, struct stl *stl, uint64_t *hash,
                         orch_error *error)
{
    const size_t size = (size_t)file->size;
    uint8_t *bytes = malloc(size + 1);
    status result = bytes ? body_file_read(file, 0, size, bytes, error) : OUT_OF_MEMORY(error);
    if (result == STATUS_OK) {
        *hash = XXH3_64bits(bytes, size);
        result = stl_parse(bytes, size, stl, error);
        if (result == STATUS_BAD_INPUT)
            error_prefix(error, "%s ", file->path);
    }
    free(bytes);
    return result;
}

static status read_mesh(const char *path, struct mesh *mesh, struct mesh_file_facts *facts,
                        orch_error *error)
{
    struct body_file file;
    struct stl stl = {0};
    status result = body_file_open(&file, path, error);
    if (result == STATUS_OK)
        result = parse_file(&file, &stl, &facts->hash, error);
    body_file_close(&file);
    facts->triangles = stl.count;
    return result == STATUS_OK ? mesh_weld(&stl, mesh, error) : result;
}

static void place_mesh(const struct body *body, struct mesh *mesh)
{
    double cosine[3], sine[3];
    for (int axis = 0; axis < 3; axis++) {
        const double angle = fmod(body->rotate[axis], 360) * M_PI / 180;
        cosine[axis] = settle(cos(angle), 1e-15);
        sine[axis] = settle(sin(angle), 1e-15);
    }
    for (int index = 0; index < mesh->vertex_count; index++) {
        double *vertex = mesh->vertices[index];
        for (int axis = 0; axis < 3; axis++)
            vector_turn(vertex, (double[]){axis == 0, axis == 1, axis == 2}, cosine[axis],
                        sine[axis]);
        for (int axis = 0; axis < 3; axis++)
            vertex[axis] = body->scale * vertex[axis] + body->translate[axis];
    }
}

status mesh_from_file(const struct body *body, struct mesh *mesh, struct mesh_file_facts *facts,
                      orch_warnings *warnings, orch_error *error)
{
    struct mesh_faults faults;
    TRY(read_mesh(body->file, mesh, facts, error));
    TRY(mesh_repair(mesh, &faults, error));
    if (mesh->triangle_count == 0)
        return FAIL(error, STATUS_BAD_INPUT, "%s has no triangle with three distinct corners",
                    body->file);
    facts->open_edges = faults.open_edges;
    if (faults.open_edges > 0)
        orch_warn(
            warnings,
            "body \"%s\": the mesh has %d open edges. Cracks were stitched and holes covered; "
            "check the result, or close the mesh yourself",
            body->name, faults.open_edges);
    if (faults.turned > 0)
        orch_warn(warnings,
                  "body \"%s\": %d triangles were wound against their neighbours, and turned",
                  body->name, faults.turned);
    place_mesh(body, mesh);
    return STATUS_OK;
}
