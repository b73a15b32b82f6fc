/* With D as the mesh's longest side, cracks are stitched up to D / 1000. An inside-out shell is
 * turned, unless it lies within a larger one as a cavity. Holes are closed by a fan. Patches too
 * far apart to stitch are each closed separately. */
#include <stdlib.h>
#include <string.h>

#include "physics/geometry/mesh.h"
#include "physics/geometry/partition.h"
#include "support/common.h"

/* Of the mesh's size. Nor is a crack wider than a tenth of the mean open edge. */
#define WIDEST_CRACK 1e-3

/* The cosine between the normals of two triangles that may be the two sides of one face. It is not
 * -1, because the sides of a warped quadrilateral may be cut along different diagonals. */
#define BACK_TO_BACK (-0.9)

enum { NO_TRIANGLE = -1 };

/* One triangle's side. Sorted, the sides of an edge are together. */
struct triangle_side {
    int low, high, opposite; /* vertices */
    int triangle;
};

/* Triangles that continue each other across their edges. */
struct shell {
    int root;
    bool open;
    bool needed;      /* not merely the back of some faces of closed shells */
    int balance;      /* scratch: its triangles that run along one edge, less those that run back */
    double agreement; /* the area that is wound as the root is, less that which is not */
    double volume;
    struct bounding_box bounds;
};

struct repair {
    struct mesh *mesh;
    struct mesh_faults *faults;
    int side_count, shell_count;
    struct triangle_side *sides;
    struct member *faces;  /* for each triangle; an odd offset is wound against its root */
    int *shell_of;         /* for each triangle */
    int *back_of;          /* for each triangle: one that lies back to back with it, if any */
    bool *dropped;         /* for each triangle */
    struct shell *shells;  /* room for one a triangle */
    struct member *rims;   /* for each vertex; the vertices round a hole are a set */
    int *apex_of, *weight; /* for each vertex: of the fan that closes its hole; of an apex's sum */
};

static int compare_sides(const void *first, const void *second)
{
    const struct triangle_side *a = first, *b = second;
    if (a->low != b->low)
        return a->low - b->low;
    if (a->high != b->high)
        return a->high - b->high;
    return a->opposite != b->opposite ? a->opposite - b->opposite : a->triangle - b->triangle;
}

static void list_sides(struct repair *repair)
{
    repair->side_count = 0;
    for (int triangle = 0; triangle < repair->mesh->triangle_count; triangle++)
        for (int corner = 0; corner < 3; corner++) {
            const int *vertices = repair->mesh->triangles[triangle];
            const int from = vertices[corner], to = vertices[(corner + 1) % 3];
            repair->sides[repair->side_count++] = (struct triangle_side){
                MIN(from, to), MAX(from, to), vertices[(corner + 2) % 3], triangle};
        }
    qsort(repair->sides, (size_t)repair->side_count, sizeof *repair->sides, compare_sides);
}

/* 1 if its triangle, as now wound, runs from `low` to `high`, or else -1. */
static int direction(const struct repair *repair, const struct triangle_side *side)
{
    const int *vertices = repair->mesh->triangles[side->triangle];
    const int corner = vertices[0] == side->low ? 0 : vertices[1] == side->low ? 1 : 2;
    return vertices[(corner + 1) % 3] == side->high ? 1 : -1;
}

static int sides_of_edge(const struct repair *repair, int first)
{
    const struct triangle_side *sides = repair->sides + first;
    int count = 1;
    while (first + count < repair->side_count && sides[count].low == sides->low &&
           sides[count].high == sides->high)
        count++;
    return count;
}

/* How many more triangles run along an edge from `low` to `high` than back. */
static int imbalance(const struct repair *repair, int first, int count)
{
    int sum = 0;
    for (const struct triangle_side *side = repair->sides + first; count-- > 0; side++)
        sum += repair->dropped[side->triangle] ? 0 : direction(repair, side);
    return sum;
}

static bool is_balanced(const struct repair *repair)
{
    for (int first = 0, count = 0; first < repair->side_count; first += count) {
        count = sides_of_edge(repair, first);
        if (imbalance(repair, first, count) != 0)
            return false;
    }
    return true;
}

/* Returns whether there were any. */
static bool remove_dropped(struct repair *repair)
{
    struct mesh *mesh = repair->mesh;
    const int before = mesh->triangle_count;
    mesh->triangle_count = 0;
    for (int triangle = 0; triangle < before; triangle++)
        if (!repair->dropped[triangle])
            memmove(mesh->triangles[mesh->triangle_count++], mesh->triangles[triangle],
                    sizeof *mesh->triangles);
    memset(repair->dropped, 0, (size_t)before * sizeof *repair->dropped);
    if (mesh->triangle_count < before)
        list_sides(repair);
    return mesh->triangle_count < before;
}

/* The wall between solids that touch is no repeat. Its two triangles face each other or, if one
 * solid is inside out, are both needed to close the surface. */
static void drop_repeats(struct repair *repair)
{
    const bool was_closed = is_balanced(repair);
    for (const struct triangle_side *side = repair->sides + 1;
         side < repair->sides + repair->side_count; side++)
        for (const struct triangle_side *same = side - 1;
             same >= repair->sides && !repair->dropped[side->triangle] && same->low == side->low &&
             same->high == side->high && same->opposite == side->opposite;
             same--)
            repair->dropped[side->triangle] = direction(repair, side) == direction(repair, same);
    if (was_closed && !is_balanced(repair))
        memset(repair->dropped, 0, (size_t)repair->mesh->triangle_count * sizeof *repair->dropped);
    remove_dropped(repair);
}

/* Patches that were meshed apart, or written with few digits, leave cracks. Closing each patch by
 * itself would lose the solid, so the ends of open edges are welded again, more boldly. */
static status stitch_cracks(struct repair *repair, orch_error *error)
{
    struct mesh *mesh = repair->mesh;
    bool *on_rim = calloc((size_t)mesh->vertex_count, sizeof *on_rim);
    if (!on_rim)
        return OUT_OF_MEMORY(error);
    double length = 0;
    for (int first = 0, count = 0; first < repair->side_count; first += count) {
        const struct triangle_side *side = &repair->sides[first];
        count = sides_of_edge(repair, first);
        if (count % 2 == 0)
            continue;
        double edge[3];
        vector_subtract(mesh->vertices[side->low], mesh->vertices[side->high], edge);
        length += vector_length(edge);
        on_rim[side->low] = on_rim[side->high] = true;
        repair->faults->open_edges++;
    }
    status result = STATUS_OK;
    if (repair->faults->open_edges > 0) {
        result = mesh_weld_within(mesh, on_rim, WIDEST_CRACK,
                                  length / repair->faults->open_edges / 10, error);
        list_sides(repair);
    }
    free(on_rim);
    return result;
}

static void turn(struct mesh *mesh, int triangle)
{
    int *vertices = mesh->triangles[triangle];
    const int kept = vertices[1];
    vertices[1] = vertices[2];
    vertices[2] = kept;
}

static double cosine_between(const struct mesh *mesh, int first, int second)
{
    double a[3], b[3];
    mesh_normal(mesh, first, a);
    mesh_normal(mesh, second, b);
    return vector_dot(a, b) / (vector_length(a) * vector_length(b));
}

/* Where an edge has both sides of a face, each is continued by another triangle that runs the other
 * way. So a two-sided surface becomes two shells, and so do solids that touch. */
static void join_two_sided(struct repair *repair, const struct triangle_side *sides, int count)
{
    const struct triangle_side *pair[2] = {NULL}, *end = sides + count;
    double least = BACK_TO_BACK;
    for (const struct triangle_side *a = sides; a < end; a++)
        for (const struct triangle_side *b = a + 1; b < end; b++) {
            const double cosine = a->opposite == b->opposite
                                      ? -2
                                      : cosine_between(repair->mesh, a->triangle, b->triangle);
            if (direction(repair, a) == direction(repair, b) || !(cosine < least))
                continue;
            least = cosine;
            pair[0] = a;
            pair[1] = b;
        }
    for (int i = 0; i < 2 && pair[0]; i++) {
        repair->back_of[pair[i]->triangle] = pair[!i]->triangle;
        for (const struct triangle_side *other = sides; other < end; other++)
            if (other != pair[!i] && direction(repair, other) != direction(repair, pair[i])) {
                partition_join(repair->faces, pair[i]->triangle, other->triangle, 0);
                break;
            }
    }
}

static void join_triangles(struct repair *repair)
{
    partition_start(repair->faces, 0, repair->mesh->triangle_count);
    for (int triangle = 0; triangle < repair->mesh->triangle_count; triangle++)
        repair->back_of[triangle] = NO_TRIANGLE;
    for (int first = 0, count = 0; first < repair->side_count; first += count) {
        const struct triangle_side *sides = repair->sides + first;
        count = sides_of_edge(repair, first);
        if (count == 2)
            partition_join(repair->faces, sides[0].triangle, sides[1].triangle,
                           direction(repair, sides) == direction(repair, sides + 1));
        else if (count == 3 || count == 4)
            join_two_sided(repair, sides, count);
    }
}

static struct shell *shell_at(const struct repair *repair, int triangle)
{
    return &repair->shells[repair->shell_of[triangle]];
}

/* A shell that only touches another along an edge is still closed. */
static void mark_open_shells(struct repair *repair, const struct triangle_side *sides, int count)
{
    for (const struct triangle_side *side = sides; side < sides + count; side++)
        shell_at(repair, side->triangle)->balance +=
            direction(repair, side) * (repair->faces[side->triangle].offset % 2 ? -1 : 1);
    for (const struct triangle_side *side = sides; side < sides + count; side++) {
        struct shell *shell = shell_at(repair, side->triangle);
        shell->open |= shell->balance != 0;
        shell->balance = 0;
    }
}

static void find_shells(struct repair *repair)
{
    join_triangles(repair);
    repair->shell_count = 0;
    for (int triangle = 0; triangle < repair->mesh->triangle_count; triangle++) {
        const int root = partition_root(repair->faces, triangle);
        if (root == triangle)
            repair->shells[repair->shell_count++] =
                (struct shell){.root = root, .bounds = EMPTY_BOUNDS};
        repair->shell_of[triangle] =
            root == triangle ? repair->shell_count - 1 : repair->shell_of[root];
    }
    for (int first = 0, count = 0; first < repair->side_count; first += count) {
        count = sides_of_edge(repair, first);
        if (count != 2)
            mark_open_shells(repair, repair->sides + first, count);
    }
}

/* Where only some faces of a solid are two-sided, their backs would be taken for another solid with
 * holes. Returns whether there were any. */
static bool drop_loose_backs(struct repair *repair)
{
    for (int triangle = 0; triangle < repair->mesh->triangle_count; triangle++) {
        struct shell *shell = shell_at(repair, triangle);
        const int back = repair->back_of[triangle];
        shell->needed |= !shell->open || back == NO_TRIANGLE || shell_at(repair, back)->open;
    }
    for (int triangle = 0; triangle < repair->mesh->triangle_count; triangle++)
        repair->dropped[triangle] = !shell_at(repair, triangle)->needed;
    return remove_dropped(repair);
}

/* Winds each shell as most of its area is, and measures it. */
static void wind_shells(struct repair *repair)
{
    struct mesh *mesh = repair->mesh;
    for (int triangle = 0; triangle < mesh->triangle_count; triangle++) {
        double normal[3];
        mesh_normal(mesh, triangle, normal);
        shell_at(repair, triangle)->agreement +=
            vector_length(normal) * (repair->faces[triangle].offset % 2 ? -1 : 1);
    }
    for (int triangle = 0; triangle < mesh->triangle_count; triangle++) {
        struct shell *shell = shell_at(repair, triangle);
        if ((repair->faces[triangle].offset % 2 != 0) != (shell->agreement < 0)) {
            turn(mesh, triangle);
            repair->faults->turned++;
        }
        shell->volume += mesh_cone_volume(mesh, triangle, mesh_corner(mesh, shell->root, 0));
        for (int corner = 0; corner < 3; corner++)
            bounds_include(&shell->bounds, mesh_corner(mesh, triangle, corner));
    }
}

/* A shell with the very same bounds is the other side of the same faces. */
static bool encloses(const struct shell *outer, const struct shell *inner)
{
    bool smaller = false;
    for (int axis = 0; axis < 3; axis++) {
        const double below = inner->bounds.lower[axis] - outer->bounds.lower[axis];
        const double above = outer->bounds.upper[axis] - inner->bounds.upper[axis];
        if (below < 0 || above < 0)
            return false;
        smaller |= below > 0 || above > 0;
    }
    return smaller && fabs(outer->volume) > fabs(inner->volume);
}

static int compare_sizes(const void *first, const void *second)
{
    const struct shell *a = *(struct shell *const *)first, *b = *(struct shell *const *)second;
    const int larger = (fabs(b->volume) > fabs(a->volume)) - (fabs(b->volume) < fabs(a->volume));
    return larger ? larger : a->root - b->root;
}

/* A closed shell that is wound inward, and that nothing encloses, is a solid written inside out:
 * it is turned, and its cavities with it. Open shells are patches of one surface, whose own volumes
 * say nothing, so they are turned together. Leaves `agreement` negative for those to turn. */
static void choose_outward(struct repair *repair, struct shell **outer)
{
    const struct mesh *mesh = repair->mesh;
    struct shell patches = {.bounds = EMPTY_BOUNDS};
    for (int triangle = 0; triangle < mesh->triangle_count; triangle++) {
        if (!shell_at(repair, triangle)->open)
            continue;
        patches.volume += mesh_cone_volume(mesh, triangle, mesh->vertices[0]);
        for (int corner = 0; corner < 3; corner++)
            bounds_include(&patches.bounds, mesh_corner(mesh, triangle, corner));
    }
    int count = 0;
    for (int shell = 0; shell < repair->shell_count; shell++)
        if (!repair->shells[shell].open)
            outer[count++] = &repair->shells[shell];
    if (count < repair->shell_count)
        outer[count++] = &patches;
    qsort(outer, (size_t)count, sizeof(struct shell *), compare_sizes);

    bool any_inward = false;
    for (int i = 0, outer_count = 0; i < count; i++) {
        struct shell *shell = outer[i];
        any_inward |= shell->volume < 0;
        int host = any_inward ? 0 : outer_count;
        while (host < outer_count && !encloses(outer[host], shell))
            host++;
        shell->agreement = host < outer_count ? outer[host]->agreement : shell->volume;
        if (host == outer_count)
            outer[outer_count++] = shell;
    }
    for (int shell = 0; shell < repair->shell_count; shell++)
        if (repair->shells[shell].open)
            repair->shells[shell].agreement = patches.agreement;
}

static status turn_outward(struct repair *repair, orch_error *error)
{
    struct shell **outer = malloc(((size_t)repair->shell_count + 1) * sizeof(struct shell *));
    if (!outer)
        return OUT_OF_MEMORY(error);
    choose_outward(repair, outer);
    free(outer);
    for (int triangle = 0; triangle < repair->mesh->triangle_count; triangle++)
        if (shell_at(repair, triangle)->agreement < 0)
            turn(repair->mesh, triangle);
    return STATUS_OK;
}

/* Joins the ends of each unbalanced edge, and returns how many triangles will balance them. */
static int find_rims(struct repair *repair)
{
    int missing = 0;
    partition_start(repair->rims, 0, repair->mesh->vertex_count);
    for (int first = 0, count = 0; first < repair->side_count; first += count) {
        count = sides_of_edge(repair, first);
        const int excess = abs(imbalance(repair, first, count));
        if (excess)
            partition_join(repair->rims, repair->sides[first].low, repair->sides[first].high, 0);
        missing += excess;
    }
    return missing;
}

/* Adds a triangle from the edge to the mean of its rim. */
static void add_to_fan(struct repair *repair, int from, int to)
{
    struct mesh *mesh = repair->mesh;
    const int rim = partition_root(repair->rims, from);
    if (repair->weight[rim]++ == 0) {
        repair->apex_of[rim] = mesh->vertex_count++;
        memset(mesh->vertices[repair->apex_of[rim]], 0, sizeof *mesh->vertices);
    }
    double *apex = mesh->vertices[repair->apex_of[rim]];
    for (int axis = 0; axis < 3; axis++)
        apex[axis] += (mesh->vertices[from][axis] - apex[axis]) / repair->weight[rim];
    memcpy(mesh->triangles[mesh->triangle_count++], (int[]){from, to, repair->apex_of[rim]},
           sizeof *mesh->triangles);
}

static status close_holes(struct repair *repair, orch_error *error)
{
    struct mesh *mesh = repair->mesh;
    const size_t missing = (size_t)find_rims(repair);
    if (missing == 0)
        return STATUS_OK;
    void *vertices = realloc(mesh->vertices, (mesh->vertex_count + missing) * sizeof(double[3]));
    if (!vertices)
        return OUT_OF_MEMORY(error);
    mesh->vertices = vertices;
    void *triangles = realloc(mesh->triangles, (mesh->triangle_count + missing) * sizeof(int[3]));
    if (!triangles)
        return OUT_OF_MEMORY(error);
    mesh->triangles = triangles;

    for (int first = 0, count = 0; first < repair->side_count; first += count) {
        const struct triangle_side *side = &repair->sides[first];
        count = sides_of_edge(repair, first);
        const int excess = imbalance(repair, first, count);
        for (int i = 0; i < abs(excess); i++)
            add_to_fan(repair, excess > 0 ? side->high : side->low,
                       excess > 0 ? side->low : side->high);
    }
    return STATUS_OK;
}

static status run_repair(struct repair *repair, orch_error *error)
{
    if (!repair->sides || !repair->faces || !repair->shell_of || !repair->shells || !repair->rims ||
        !repair->apex_of || !repair->weight || !repair->back_of || !repair->dropped)
        return OUT_OF_MEMORY(error);
    list_sides(repair);
    drop_repeats(repair);
    TRY(stitch_cracks(repair, error));
    find_shells(repair);
    if (drop_loose_backs(repair))
        find_shells(repair);
    wind_shells(repair);
    TRY(turn_outward(repair, error));
    return close_holes(repair, error);
}

status mesh_repair(struct mesh *mesh, struct mesh_faults *faults, orch_error *error)
{
    *faults = (struct mesh_faults){0};
    if (mesh->triangle_count == 0)
        return STATUS_OK;
    const size_t triangles = (size_t)mesh->triangle_count, vertices = (size_t)mesh->vertex_count;
    struct repair repair = {.mesh = mesh,
                            .faults = faults,
                            .sides = calloc(3 * triangles, sizeof *repair.sides),
                            .faces = calloc(triangles, sizeof *repair.faces),
                            .shell_of = calloc(triangles, sizeof *repair.shell_of),
                            .back_of = calloc(triangles, sizeof *repair.back_of),
                            .dropped = calloc(triangles, sizeof *repair.dropped),
                            .shells = calloc(triangles, sizeof *repair.shells),
                            .rims = calloc(vertices, sizeof *repair.rims),
                            .apex_of = calloc(vertices, sizeof *repair.apex_of),
                            .weight = calloc(vertices, sizeof *repair.weight)};
    const status result = run_repair(&repair, error);
    free(repair.sides);
    free(repair.faces);
    free(repair.shell_of);
    free(repair.back_of);
    free(repair.dropped);
    free(repair.shells);
    free(repair.rims);
    free(repair.apex_of);
    free(repair.weight);
    return result;
}
