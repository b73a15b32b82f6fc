#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/mesh.h"

/* Of the mesh's size: a few roundings of a float. */
#define WELD_TOLERANCE 1e-6

/* A bin is this many tolerances wide, so that few corners need look into a neighbouring one. */
enum { BIN_WIDTH = 16, NO_VERTEX = -1 };

struct welder {
    struct mesh *mesh;
    double origin[3], tolerance;
    size_t slot_count; /* a power of two */
    int *slots, *next; /* a hash table of bins: each slot's first vertex, and each vertex's next */
};

static int64_t bin_of(const struct welder *welder, int axis, double coordinate)
{
    return (int64_t)((coordinate - welder->origin[axis]) / (BIN_WIDTH * welder->tolerance) + 1.5);
}

static int *slot_of(const struct welder *welder, const int64_t bin[3])
{
    return &welder->slots[XXH3_64bits(bin, 3 * sizeof *bin) & (welder->slot_count - 1)];
}

static int find_in_bin(const struct welder *welder, const int64_t bin[3], const double corner[3])
{
    int vertex = *slot_of(welder, bin);
    for (; vertex != NO_VERTEX; vertex = welder->next[vertex]) {
        double apart[3];
        vector_subtract(welder->mesh->vertices[vertex], corner, apart);
        if (vector_dot(apart, apart) <= welder->tolerance * welder->tolerance)
            break;
    }
    return vertex;
}

static int weld_corner(struct welder *welder, const double corner[3])
{
    int64_t first[3], last[3], own[3], bin[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = bin_of(welder, axis, corner[axis] - welder->tolerance);
        last[axis] = bin_of(welder, axis, corner[axis] + welder->tolerance);
        own[axis] = bin_of(welder, axis, corner[axis]);
    }
    /* The earliest of the near vertices, so that equal corners always get the same one. */
    int earliest = welder->mesh->vertex_count;
    for (bin[2] = first[2]; bin[2] <= last[2]; bin[2]++)
        for (bin[1] = first[1]; bin[1] <= last[1]; bin[1]++)
            for (bin[0] = first[0]; bin[0] <= last[0]; bin[0]++) {
                const int vertex = find_in_bin(welder, bin, corner);
                earliest = vertex != NO_VERTEX && vertex < earliest ? vertex : earliest;
            }
    if (earliest == welder->mesh->vertex_count) {
        memcpy(welder->mesh->vertices[welder->mesh->vertex_count++], corner, 3 * sizeof *corner);
        int *link = slot_of(welder, own);
        while (*link != NO_VERTEX)
            link = &welder->next[*link];
        *link = earliest;
        welder->next[earliest] = NO_VERTEX;
    }
    return earliest;
}

static void weld(struct welder *welder, const struct stl *stl)
{
    struct bounds bounds = EMPTY_BOUNDS;
    for (int corner = 0; corner < 3 * stl->count; corner++)
        bounds_include(&bounds, stl->corners[corner]);
    const int longest = bounds_longest_axis(&bounds);
    welder->tolerance = WELD_TOLERANCE * (bounds.upper[longest] - bounds.lower[longest]);
    if (!isnormal(welder->tolerance))
        return;
    memcpy(welder->origin, bounds.lower, sizeof welder->origin);
    for (size_t slot = 0; slot < welder->slot_count; slot++)
        welder->slots[slot] = NO_VERTEX;

    struct mesh *mesh = welder->mesh;
    for (int triangle = 0; triangle < stl->count; triangle++) {
        int *welded = mesh->triangles[mesh->triangle_count];
        for (int corner = 0; corner < 3; corner++)
            welded[corner] = weld_corner(welder, stl->corners[3 * triangle + corner]);
        mesh->triangle_count +=
            welded[0] != welded[1] && welded[1] != welded[2] && welded[2] != welded[0];
    }
}

status mesh_weld(const struct stl *stl, struct mesh *mesh, struct error *error)
{
    const size_t count = (size_t)stl->count;
    *mesh = (struct mesh){.vertices = malloc(3 * count * sizeof *mesh->vertices),
                          .triangles = malloc(count * sizeof *mesh->triangles)};
    struct welder welder = {.mesh = mesh, .slot_count = 1};
    while (welder.slot_count < count)
        welder.slot_count *= 2;
    welder.slots = malloc(welder.slot_count * sizeof *welder.slots);
    welder.next = malloc(3 * count * sizeof *welder.next);
    const bool allocated = mesh->vertices && mesh->triangles && welder.slots && welder.next;
    if (allocated)
        weld(&welder, stl);
    free(welder.slots);
    free(welder.next);
    return allocated ? STATUS_OK : OUT_OF_MEMORY(error);
}

void mesh_free(struct mesh *mesh)
{
    free(mesh->vertices);
    free(mesh->triangles);
    *mesh = (struct mesh){0};
}
