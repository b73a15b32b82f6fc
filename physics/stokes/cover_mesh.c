/* The cover of a mesh does not depend on its triangles. The surface is cut into small flakes, and
 * Lloyd's iteration gathers those into patches of even size. */
#include <stdlib.h>
#include <string.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/stokes/cover.h"
#include "support/common.h"

enum { FLAKES_ACROSS = 5, CANDIDATES = 8, NEIGHBOURS = 24, ITERATIONS = 24, MOST_FLAKES = 1 << 27 };

/* The mean squared distance from a hexagon's centre, over its area. */
static const double hexagon_spread = 0.1604;

/* Of a patch: the length of its mean normal. Under the first it counts as bent, and under the
 * second its two sides begin to act as one. */
static const double flat = 0.9, one_sided = 0.8;

struct flake {
    double center[3], normal[3], area;
    int patch;
};

struct surface_patch {
    double center[3];
    double area, moment[3], normal[3], spread; /* sums over its flakes, by their areas */
    int nearest_flake, neighbours[NEIGHBOURS];
    double nearest;
};

struct patchwork {
    const struct tree *tree;
    struct flake *flakes;
    int64_t flake_count, capacity;
    double area, edge; /* of all the flakes; of one */
    bool out_of_memory;
    struct surface_patch *patches;
    int count;
};

static double squared_distance(const double a[3], const double b[3])
{
    double apart[3];
    vector_subtract(a, b, apart);
    return vector_dot(apart, apart);
}

struct winding_count {
    double x;
    int turns;
};

static void count_crossing(void *context, double x, int sign)
{
    struct winding_count *winding = context;
    winding->turns += x < winding->x ? sign : 0;
}

static bool is_fluid(const struct tree *tree, const struct flake *flake, double distance)
{
    double point[3];
    for (int axis = 0; axis < 3; axis++)
        point[axis] = flake->center[axis] + distance * flake->normal[axis];
    struct winding_count winding = {point[0]};
    tree_cross_line(tree, point[1], point[2], point[0], count_crossing, &winding);
    return winding.turns == 0;
}

static void add_flake(struct patchwork *work, struct flake flake)
{
    const bool before = is_fluid(work->tree, &flake, 1e-3 * work->edge);
    if (!(flake.area > 0) || (!before && !is_fluid(work->tree, &flake, -1e-3 * work->edge)))
        return;
    for (int axis = 0; axis < 3 && !before; axis++)
        flake.normal[axis] = -flake.normal[axis];
    if (work->flake_count == work->capacity) {
        const int64_t capacity = 2 * work->capacity + 1024;
        struct flake *flakes = capacity < MOST_FLAKES
                                   ? realloc(work->flakes, (size_t)capacity * sizeof *flakes)
                                   : NULL;
        work->out_of_memory = !flakes;
        if (!flakes)
            return;
        work->flakes = flakes;
        work->capacity = capacity;
    }
    work->flakes[work->flake_count++] = flake;
    work->area += flake.area;
}

/* In strips across the way from its tip to its right angle, so that a needle gives only one row. */
static void cut_right_triangle(struct patchwork *work, const double tip[3], const double foot[3],
                               const double top[3], const double normal[3])
{
    const double length = sqrt(squared_distance(tip, foot)),
                 height = sqrt(squared_distance(foot, top));
    const int strips = (int)fmin(ceil(length / work->edge), MOST_FLAKES);
    for (int strip = 0; strip < strips && !work->out_of_memory; strip++) {
        const double near = (double)strip / strips, far = (strip + 1.0) / strips;
        const double along = 2 * (near * near + near * far + far * far) / (3 * (near + far));
        const int pieces = (int)ceil(far * height / work->edge);
        for (int piece = 0; piece < pieces; piece++) {
            struct flake flake = {.area =
                                      length * height * (far * far - near * near) / (2 * pieces)};
            for (int axis = 0; axis < 3; axis++) {
                flake.center[axis] =
                    tip[axis] + along * (foot[axis] - tip[axis] +
                                         (piece + 0.5) / pieces * (top[axis] - foot[axis]));
                flake.normal[axis] = normal[axis];
            }
            add_flake(work, flake);
        }
    }
}

/* The height on its longest side parts it into two right triangles. */
static void cut_triangle(struct patchwork *work, int triangle)
{
    const struct mesh *mesh = work->tree->mesh;
    const double *corners[3];
    double sides[3], normal[3], foot[3];
    for (int corner = 0; corner < 3; corner++)
        corners[corner] = mesh_corner(mesh, triangle, corner);
    int top = 0;
    for (int corner = 0; corner < 3; corner++) {
        sides[corner] = squared_distance(corners[(corner + 1) % 3], corners[(corner + 2) % 3]);
        top = sides[corner] > sides[top] ? corner : top;
    }
    const int first = (top + 1) % 3, second = (top + 2) % 3;
    const double share = (sides[top] + sides[second] - sides[first]) / (2 * sides[top]);
    mesh_normal(mesh, triangle, normal);
    const double size = vector_length(normal);
    for (int axis = 0; axis < 3; axis++) {
        foot[axis] = corners[first][axis] + share * (corners[second][axis] - corners[first][axis]);
        normal[axis] /= size;
    }
    for (int half = 0; half < 2 && size > 0; half++)
        cut_right_triangle(work, corners[half ? second : first], foot, corners[top], normal);
}

/* Again, more finely, if much of the surface turns out to be hidden. */
static status cut_surface(struct patchwork *work, orch_error *error)
{
    const struct mesh *mesh = work->tree->mesh;
    double area = 0, normal[3];
    for (int triangle = 0; triangle < mesh->triangle_count; triangle++) {
        mesh_normal(mesh, triangle, normal);
        area += vector_length(normal) / 2;
    }
    for (int pass = 0; pass < 2 && area > 0 && work->area < 0.7 * area; pass++) {
        work->edge =
            sqrt((pass && work->area > 0 ? work->area : area) / work->count) / FLAKES_ACROSS;
        work->area = (double)(work->flake_count = 0);
        for (int triangle = 0; triangle < mesh->triangle_count && !work->out_of_memory; triangle++)
            cut_triangle(work, triangle);
    }
    if (work->out_of_memory)
        return OUT_OF_MEMORY(error);
    return work->flake_count >= work->count
               ? STATUS_OK
               : FAIL(error, STATUS_BAD_INPUT, "the mesh has no surface that the fluid touches");
}

/* Each seed is the candidate that is furthest from all the earlier ones. */
static status sow_patches(struct patchwork *work, orch_error *error)
{
    const int wanted = CANDIDATES * work->count;
    struct seed_candidate {
        double center[3], distance;
    } *candidates = calloc((size_t)wanted + 1, sizeof *candidates);
    if (!candidates)
        return OUT_OF_MEMORY(error);
    int count = 0;
    double passed = 0;
    for (const struct flake *flake = work->flakes; flake < work->flakes + work->flake_count;
         flake++) {
        if (passed * wanted >= count * work->area && count < wanted)
            candidates[count++] = (struct seed_candidate){
                {flake->center[0], flake->center[1], flake->center[2]}, INFINITY};
        passed += flake->area;
    }
    for (int patch = 0, furthest = 0; patch < work->count; patch++) {
        double *center =
            memcpy(work->patches[patch].center, candidates[furthest].center, sizeof(double[3]));
        furthest = 0;
        for (int index = 0; index < count; index++) {
            candidates[index].distance =
                MIN(candidates[index].distance, squared_distance(center, candidates[index].center));
            furthest =
                candidates[index].distance > candidates[furthest].distance ? index : furthest;
        }
    }
    free(candidates);
    return STATUS_OK;
}

static status find_neighbours(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct patchwork *work = context;
    for (struct surface_patch *patch = work->patches + first; patch < work->patches + end;
         patch++) {
        double distances[NEIGHBOURS];
        for (int rank = 0; rank < NEIGHBOURS; rank++)
            distances[rank] = INFINITY;
        for (int other = 0; other < work->count; other++) {
            const double distance = squared_distance(patch->center, work->patches[other].center);
            for (int rank = NEIGHBOURS - 1; rank >= 0 && distance < distances[rank]; rank--) {
                const bool goes_on = rank > 0 && distance < distances[rank - 1];
                distances[rank] = goes_on ? distances[rank - 1] : distance;
                patch->neighbours[rank] = goes_on ? patch->neighbours[rank - 1] : other;
            }
        }
    }
    return STATUS_OK;
}

/* Moves a flake from neighbour to nearer neighbour. Returns its squared distance. */
static double walk_to_nearest(const struct patchwork *work, struct flake *flake)
{
    double nearest = squared_distance(flake->center, work->patches[flake->patch].center);
    for (int from = -1; from != flake->patch;) {
        from = flake->patch;
        for (int rank = 0; rank < NEIGHBOURS; rank++) {
            const int other = work->patches[from].neighbours[rank];
            const double distance = squared_distance(flake->center, work->patches[other].center);
            flake->patch = distance < nearest ? other : flake->patch;
            nearest = MIN(distance, nearest);
        }
    }
    return nearest;
}

/* A walk can end on the wrong part of the body, and then far from the flake. */
static status assign_flakes(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct patchwork *work = context;
    for (struct flake *flake = work->flakes + first; flake < work->flakes + end; flake++) {
        double nearest = walk_to_nearest(work, flake);
        const bool lost = nearest > 0.7 * work->area / work->count;
        for (int patch = 0; lost && patch < work->count; patch++) {
            const double distance = squared_distance(flake->center, work->patches[patch].center);
            flake->patch = distance < nearest ? patch : flake->patch;
            nearest = MIN(distance, nearest);
        }
    }
    return STATUS_OK;
}

/* The spread and the nearest flake are measured from the centres as they were. */
static void move_to_centroids(struct patchwork *work)
{
    for (struct surface_patch *patch = work->patches; patch < work->patches + work->count;
         patch++) {
        patch->area = patch->spread = 0;
        patch->nearest = INFINITY;
        for (int axis = 0; axis < 3; axis++)
            patch->moment[axis] = patch->normal[axis] = 0;
    }
    for (const struct flake *flake = work->flakes; flake < work->flakes + work->flake_count;
         flake++) {
        struct surface_patch *patch = &work->patches[flake->patch];
        const double distance = squared_distance(flake->center, patch->center);
        patch->area += flake->area;
        patch->spread += flake->area * (distance + flake->area / 6);
        patch->nearest_flake =
            distance < patch->nearest ? (int)(flake - work->flakes) : patch->nearest_flake;
        patch->nearest = MIN(distance, patch->nearest);
        for (int axis = 0; axis < 3; axis++) {
            patch->moment[axis] += flake->area * flake->center[axis];
            patch->normal[axis] += flake->area * flake->normal[axis];
        }
    }
    for (struct surface_patch *patch = work->patches; patch < work->patches + work->count; patch++)
        for (int axis = 0; axis < 3 && patch->area > 0; axis++)
            patch->center[axis] = patch->moment[axis] / patch->area;
}

/* A patch that holds both sides of a plate has no solid to be set back into, so its blob is
 * narrower.
 */
static struct blob blob_of(const struct patchwork *work, const struct surface_patch *patch)
{
    const double area = patch->area > 0 ? patch->area : work->area / work->count;
    const double spacing = sqrt(patch->area > 0 ? patch->spread / (area * hexagon_spread) : area);
    const double flatness = vector_length(patch->normal) / area;
    const double weight = pow(fmin(flatness / one_sided, 1), 2);
    struct blob blob = {.width = spacing * (PLATE_WIDTH + weight * (BODY_WIDTH - PLATE_WIDTH)),
                        area,
                        spacing,
                        flatness < flat};
    const struct flake *nearest = &work->flakes[patch->nearest_flake];
    double apart[3];
    vector_subtract(nearest->center, patch->center, apart);
    for (int axis = 0; axis < 3; axis++) {
        const double to_surface = vector_dot(apart, nearest->normal) * nearest->normal[axis];
        const double inward = flatness > 0 ? -patch->normal[axis] / (flatness * area) : 0;
        blob.position[axis] =
            patch->center[axis] + weight * (to_surface + BODY_DEPTH * spacing * inward);
    }
    return blob;
}

static status make_patches(struct patchwork *work, struct blob *blobs, orch_error *error)
{
    TRY(cut_surface(work, error));
    TRY(sow_patches(work, error));
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        if (iteration % 8 == 0)
            TRY(parallel_for(work->count, 3.0 * work->count, find_neighbours, work, error));
        TRY(parallel_for(work->flake_count, 100, assign_flakes, work, error));
        move_to_centroids(work);
    }
    for (int patch = 0; patch < work->count; patch++)
        blobs[patch] = blob_of(work, &work->patches[patch]);
    return STATUS_OK;
}

status cover_mesh(const struct tree *tree, int count, struct blob *blobs, orch_error *error)
{
    struct patchwork work = {tree, .patches = calloc((size_t)count, sizeof *work.patches),
                             .count = count};
    const status result = work.patches ? make_patches(&work, blobs, error) : OUT_OF_MEMORY(error);
    free(work.flakes);
    free(work.patches);
    return result;
}
