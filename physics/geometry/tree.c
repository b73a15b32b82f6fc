#include "physics/geometry/tree.h"

#include <stdlib.h>
#include <string.h>

#include "support/common.h"

/* Below SPATIAL_DEPTH a node is halved by count, which bounds the depth for any mesh. */
enum { LEAF_TRIANGLES = 6, SPATIAL_DEPTH = 48, MAX_DEPTH = SPATIAL_DEPTH + 32 };

/* By how much, in its own measure, a segment may miss a triangle and still meet it. */
#define SLACK 1e-9

struct tree_node {
    struct bounding_box bounds;
    int first, count; /* a leaf's triangles; or the first of two children, and 0 */
};

struct item {
    double middle[3];
    int vertices[3];
};

/* Moves the items below the middle of their longest axis to the front, and counts them. */
static int split(struct item *items, int count)
{
    struct bounding_box bounds = EMPTY_BOUNDS;
    for (int i = 0; i < count; i++)
        bounds_include(&bounds, items[i].middle);
    const int axis = bounds_longest_axis(&bounds);
    const double plane = (bounds.lower[axis] + bounds.upper[axis]) / 2;
    int below = 0;
    for (int i = 0; i < count; i++)
        if (items[i].middle[axis] < plane) {
            const struct item kept = items[below];
            items[below++] = items[i];
            items[i] = kept;
        }
    return below > 0 && below < count ? below : count / 2;
}

/* Returns the number of nodes. Children come after their parents. */
static int divide(struct tree_node *nodes, struct item *items, int count)
{
    struct pending {
        int node, depth;
    } stack[MAX_DEPTH + 1] = {{0, 0}};
    int node_count = 1;
    nodes[0] = (struct tree_node){.count = count};
    for (int height = 1; height > 0;) {
        const struct pending next = stack[--height];
        struct tree_node *node = &nodes[next.node];
        if (node->count <= LEAF_TRIANGLES)
            continue;
        const int below =
            next.depth < SPATIAL_DEPTH ? split(items + node->first, node->count) : node->count / 2;
        nodes[node_count] = (struct tree_node){.first = node->first, .count = below};
        nodes[node_count + 1] =
            (struct tree_node){.first = node->first + below, .count = node->count - below};
        *node = (struct tree_node){.first = node_count};
        stack[height++] = (struct pending){node_count++, next.depth + 1};
        stack[height++] = (struct pending){node_count++, next.depth + 1};
    }
    return node_count;
}

static void fit_bounds(const struct tree *tree, struct tree_node *node)
{
    node->bounds = (struct bounding_box)EMPTY_BOUNDS;
    for (int i = 0; i < 3 * node->count; i++)
        bounds_include(&node->bounds, mesh_corner(tree->mesh, node->first + i / 3, i % 3));
    for (int child = 0; child < 2 && node->count == 0; child++) {
        bounds_include(&node->bounds, tree->nodes[node->first + child].bounds.lower);
        bounds_include(&node->bounds, tree->nodes[node->first + child].bounds.upper);
    }
}

status tree_build(struct mesh *mesh, struct tree *tree, orch_error *error)
{
    const int count = mesh->triangle_count;
    *tree = (struct tree){mesh, calloc(2 * (size_t)count, sizeof *tree->nodes)};
    struct item *items = calloc((size_t)count, sizeof *items);
    if (!tree->nodes || !items) {
        free(items);
        return OUT_OF_MEMORY(error);
    }
    for (int triangle = 0; triangle < count; triangle++) {
        memcpy(items[triangle].vertices, mesh->triangles[triangle], sizeof *mesh->triangles);
        for (int i = 0; i < 9; i++)
            items[triangle].middle[i % 3] += mesh_corner(mesh, triangle, i / 3)[i % 3] / 3;
    }
    const int node_count = divide(tree->nodes, items, count);
    for (int triangle = 0; triangle < count; triangle++)
        memcpy(mesh->triangles[triangle], items[triangle].vertices, sizeof *mesh->triangles);
    free(items);
    for (int node = node_count - 1; node >= 0; node--)
        fit_bounds(tree, &tree->nodes[node]);
    return STATUS_OK;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes);
    tree->nodes = NULL;
}

/* A search for the leaves whose bounds overlap a box. */
struct tree_search {
    struct bounding_box box;
    int height, stack[MAX_DEPTH + 1];
};

static bool overlap(const struct bounding_box *a, const struct bounding_box *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (a->lower[axis] > b->upper[axis] || a->upper[axis] < b->lower[axis])
            return false;
    return true;
}

static const struct tree_node *next_leaf(const struct tree *tree, struct tree_search *search)
{
    while (search->height > 0) {
        const struct tree_node *node = &tree->nodes[search->stack[--search->height]];
        if (!overlap(&node->bounds, &search->box))
            continue;
        if (node->count > 0)
            return node;
        search->stack[search->height++] = node->first;
        search->stack[search->height++] = node->first + 1;
    }
    return NULL;
}

bool tree_find(const struct tree *tree, const struct bounding_box *box,
               bool (*test)(void *context, int triangle), void *context)
{
    struct tree_search search = {.box = *box, .height = 1};
    for (const struct tree_node *leaf; (leaf = next_leaf(tree, &search));)
        for (int triangle = leaf->first; triangle < leaf->first + leaf->count; triangle++)
            if (test(context, triangle))
                return true;
    return false;
}

/* On which side of the edge from a to b, both as (y, z), the origin lies once it is nudged. The
 * sign is exact: rounding never reverses the order of two products, and where it makes them equal
 * their errors decide. So the triangles that share an edge or a vertex agree. */
static int side_of_edge(const double a[2], const double b[2])
{
    const double left = a[0] * b[1], right = a[1] * b[0];
    double decider = left - right;
    if (decider == 0)
        decider = fma(a[0], b[1], -left) - fma(a[1], b[0], -right);
    if (decider == 0)
        decider = a[1] != b[1] ? a[1] - b[1] : b[0] - a[0];
    return (decider > 0) - (decider < 0);
}

/* Returns the sign of the crossing, or 0 for none. */
static int cross_line(const struct mesh *mesh, int triangle, double y, double z, double *x)
{
    double flat[3][2], along[3];
    for (int corner = 0; corner < 3; corner++) {
        const double *vertex = mesh_corner(mesh, triangle, corner);
        along[corner] = vertex[0];
        flat[corner][0] = vertex[1] - y;
        flat[corner][1] = vertex[2] - z;
    }
    const int side = side_of_edge(flat[0], flat[1]);
    if (side == 0 || side_of_edge(flat[1], flat[2]) != side ||
        side_of_edge(flat[2], flat[0]) != side)
        return 0;
    double area = 0, moment = 0;
    for (int corner = 0; corner < 3; corner++) {
        const double *a = flat[(corner + 1) % 3], *b = flat[(corner + 2) % 3];
        const double weight = fabs(a[0] * b[1] - a[1] * b[0]);
        area += weight;
        moment += weight * (along[corner] - along[0]);
    }
    *x = along[0] + (area > 0 ? moment / area : 0);
    return -side;
}

void tree_cross_line(const struct tree *tree, double y, double z, double last_x,
                     void (*on_crossing)(void *context, double x, int sign), void *context)
{
    struct tree_search search = {.box = {{-INFINITY, y, z}, {last_x, y, z}}, .height = 1};
    for (const struct tree_node *leaf; (leaf = next_leaf(tree, &search));)
        for (int triangle = leaf->first; triangle < leaf->first + leaf->count; triangle++) {
            double x = 0;
            const int sign = cross_line(tree->mesh, triangle, y, z, &x);
            if (sign)
                on_crossing(context, x, sign);
        }
}

/* Moller and Trumbore's test. Returns the sign of the crossing, or 0 for none. */
static int cross_segment(const struct mesh *mesh, int triangle, const double start[3],
                         const double way[3], double *fraction)
{
    double first[3], second[3], offset[3], across[3], along[3];
    vector_subtract(mesh_corner(mesh, triangle, 1), mesh_corner(mesh, triangle, 0), first);
    vector_subtract(mesh_corner(mesh, triangle, 2), mesh_corner(mesh, triangle, 0), second);
    vector_subtract(start, mesh_corner(mesh, triangle, 0), offset);
    vector_cross(way, second, across);
    const double determinant = vector_dot(first, across);
    /* Where the segment lies in the triangle's plane, the rest would be rounding alone. */
    if (determinant * determinant <= SLACK * SLACK * vector_dot(first, first) *
                                         vector_dot(second, second) * vector_dot(way, way))
        return 0;
    vector_cross(offset, first, along);
    const double u = vector_dot(offset, across) / determinant;
    const double v = vector_dot(way, along) / determinant;
    *fraction = vector_dot(second, along) / determinant;
    const bool met = u >= -SLACK && v >= -SLACK && u + v <= 1 + SLACK && *fraction >= -SLACK &&
                     *fraction <= 1 + SLACK;
    return !met ? 0 : determinant > 0 ? 1 : -1;
}

void tree_cross_segment(const struct tree *tree, const double start[3], const double way[3],
                        void (*on_crossing)(void *context, double fraction, int sign),
                        void *context)
{
    struct tree_search search = {.height = 1};
    for (int axis = 0; axis < 3; axis++) {
        search.box.lower[axis] = start[axis] + MIN(way[axis], 0) - SLACK;
        search.box.upper[axis] = start[axis] + MAX(way[axis], 0) + SLACK;
    }
    for (const struct tree_node *leaf; (leaf = next_leaf(tree, &search));)
        for (int triangle = leaf->first; triangle < leaf->first + leaf->count; triangle++) {
            double fraction = 0;
            const int sign = cross_segment(tree->mesh, triangle, start, way, &fraction);
            if (sign)
                on_crossing(context, fraction, sign);
        }
}
