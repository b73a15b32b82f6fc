#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/mesh.h"

/* Of the mesh's size: a few roundings of a float. */
#define WELD_TOLERANCE 1e-6

/* A bin is this many tolerances wide, so that few vertices need look into a neighbouring one. */
enum { BIN_WIDTH = 16, NO_VERTEX = -1 };

/* Vertices that stay are moved to the front of the mesh's array, which is read from further on. */
struct welder {
    struct mesh *mesh;
    double origin[3], tolerance;
    size_t slot_count; /* a power of two */
    int *slots, *next; /* a hash table of bins: each slot's first vertex, and each vertex's next */
    int *renumbered;   /* for each vertex as it was */
};

static int64_t bin_of(const struct welder *welder, int axis, double coordinate)
{
    return (int64_t)((coordinate - welder->origin[axis]) / (BIN_WIDTH * welder->tolerance) + 1.5);
}

static int *slot_of(const struct welder *welder, const int64_t bin[3])
{
    return &welder->slots[XXH3_64bits(bin, 3 * sizeof *bin) & (welder->slot_count - 1)];
}

static int find_in_bin(const struct welder *welder, const int64_t bin[3], const double point[3])
{
    int vertex = *slot_of(welder, bin);
    for (; vertex != NO_VERTEX; vertex = welder->next[vertex]) {
        double apart[3];
        vector_subtract(welder->mesh->vertices[vertex], point, apart);
        if (vector_dot(apart, apart) <= welder->tolerance * welder->tolerance)
            break;
    }
    return vertex;
}

static int keep_vertex(struct mesh *mesh, const double point[3])
{
    memmove(mesh->vertices[mesh->vertex_count], point, sizeof *mesh->vertices);
    return mesh->vertex_count++;
}

static int weld_vertex(struct welder *welder, const double point[3])
{
    int64_t first[3], last[3], own[3], bin[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = bin_of(welder, axis, point[axis] - welder->tolerance);
        last[axis] = bin_of(welder, axis, point[axis] + welder->tolerance);
        own[axis] = bin_of(welder, axis, point[axis]);
    }
    /* The earliest of the near vertices, so that equal points always get the same one. */
    int earliest = welder->mesh->vertex_count;
    for (bin[2] = first[2]; bin[2] <= last[2]; bin[2]++)
        for (bin[1] = first[1]; bin[1] <= last[1]; bin[1]++)
            for (bin[0] = first[0]; bin[0] <= last[0]; bin[0]++) {
                const int vertex = find_in_bin(welder, bin, point);
                earliest = vertex != NO_VERTEX && vertex < earliest ? vertex : earliest;
            }
    if (earliest < welder->mesh->vertex_count)
        return earliest;
    int *link = slot_of(welder, own);
    while (*link != NO_VERTEX)
        link = &welder->next[*link];
    *link = keep_vertex(welder->mesh, point);
    welder->next[*link] = NO_VERTEX;
    return *link;
}

static void weld(struct welder *welder, const bool *chosen)
{
    struct mesh *mesh = welder->mesh;
    const int vertex_count = mesh->vertex_count, triangle_count = mesh->triangle_count;
    for (size_t slot = 0; slot < welder->slot_count; slot++)
        welder->slots[slot] = NO_VERTEX;
    mesh->vertex_count = mesh->triangle_count = 0;
    for (int vertex = 0; vertex < vertex_count; vertex++)
        welder->renumbered[vertex] = !chosen || chosen[vertex]
                                         ? weld_vertex(welder, mesh->vertices[vertex])
                                         : keep_vertex(mesh, mesh->vertices[vertex]);
    for (int triangle = 0; triangle < triangle_count; triangle++) {
        int *welded = mesh->triangles[mesh->triangle_count];
        for (int corner = 0; corner < 3; corner++)
            welded[corner] = welder->renumbered[mesh->triangles[triangle][corner]];
        mesh->triangle_count +=
            welded[0] != welded[1] && welded[1] != welded[2] && welded[2] != welded[0];
    }
}

status mesh_weld_within(struct mesh *mesh, const bool *chosen, double share, double most,
                        orch_error *error)
{
    struct bounding_box bounds = EMPTY_BOUNDS;
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++)
        bounds_include(&bounds, mesh->vertices[vertex]);
    const int longest = bounds_longest_axis(&bounds);
    const double size = bounds.upper[longest] - bounds.lower[longest];
    const size_t count = (size_t)mesh->vertex_count;
    struct welder welder = {
        .mesh = mesh,
        .origin = {bounds.lower[0], bounds.lower[1], bounds.lower[2]},
        .tolerance = fmax(fmin(share * size, most), fmax(WELD_TOLERANCE * size, FLT_MIN)),
        .slot_count = 1,
        .next = calloc(count + 1, sizeof *welder.next),
        .renumbered = calloc(count + 1, sizeof *welder.renumbered)};
    while (welder.slot_count < count / 3)
        welder.slot_count *= 2;
    welder.slots = calloc(welder.slot_count, sizeof *welder.slots);
    const bool allocated = welder.slots && welder.next && welder.renumbered;
    if (allocated)
        weld(&welder, chosen);
    free(welder.slots);
    free(welder.next);
    free(welder.renumbered);
    return allocated ? STATUS_OK : OUT_OF_MEMORY(error);
}

status mesh_weld(struct stl *stl, struct mesh *mesh, orch_error *error)
{
    *mesh = (struct mesh){.vertex_count = 3 * stl->count,
                          .triangle_count = stl->count,
                          .vertices = stl->corners,
                          .triangles = calloc((size_t)stl->count, sizeof *mesh->triangles)};
    stl->corners = NULL;
    if (!mesh->triangles)
        return OUT_OF_MEMORY(error);
    for (int corner = 0; corner < mesh->vertex_count; corner++)
        mesh->triangles[corner / 3][corner % 3] = corner;
    TRY(mesh_weld_within(mesh, NULL, WELD_TOLERANCE, INFINITY, error));
    void *trimmed = realloc(mesh->vertices, ((size_t)mesh->vertex_count + 1) * sizeof(double[3]));
    mesh->vertices = trimmed ? trimmed : mesh->vertices;
    return STATUS_OK;
}

void mesh_free(struct mesh *mesh)
{
    free(mesh->vertices);
    free(mesh->triangles);
    *mesh = (struct mesh){0};
}
