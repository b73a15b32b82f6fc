#include "physics/geometry/surface.h"

#include <string.h>

enum { SAMPLE_COUNT = 4096 };

/* Multiples of these, less their whole parts, spread evenly over a line and over a square. */
#define GOLDEN_RATIO 1.6180339887498949
#define PLASTIC_NUMBER 1.3247179572447460

/* Where a triangle crosses a 2-D case's plane, with the solid to its left. False if it does not. */
static bool cut_triangle(const struct surface *surface, int triangle, double ends[2][3])
{
    const double z = surface_cut(surface);
    bool crossed = false;
    for (int corner = 0; corner < 3; corner++) {
        const double *from = mesh_corner(&surface->mesh, triangle, corner);
        const double *to = mesh_corner(&surface->mesh, triangle, (corner + 1) % 3);
        if ((from[2] > z) == (to[2] > z))
            continue;
        crossed = true;
        for (int axis = 0; axis < 3; axis++)
            ends[to[2] > z][axis] =
                from[axis] + (z - from[2]) / (to[2] - from[2]) * (to[axis] - from[axis]);
    }
    return crossed;
}

struct element surface_element(const struct solid *solid, int triangle)
{
    const struct mesh *mesh = &solid->surface->mesh;
    struct element element = {0};
    if (solid->grid.dimensions == 3) {
        element.corner_count = 3;
        mesh_normal(mesh, triangle, element.normal);
        for (int i = 0; i < 3; i++) {
            memcpy(element.corners[i], mesh_corner(mesh, triangle, i), sizeof element.corners[i]);
            element.normal[i] /= 2;
        }
    } else if (cut_triangle(solid->surface, triangle, element.corners)) {
        element.corner_count = 2;
        element.normal[0] = element.corners[1][1] - element.corners[0][1];
        element.normal[1] = element.corners[0][0] - element.corners[1][0];
    }
    return element;
}

struct surface_sample {
    int index;
    double point[3], normal[3]; /* the normal is one cell long */
};

static struct surface_sample sample_element(const struct element *element, int index)
{
    double u = fmod(0.5 + index / PLASTIC_NUMBER, 1);
    double v = element->corner_count == 3 ? fmod(0.5 + index / pow(PLASTIC_NUMBER, 2), 1) : 0;
    if (u + v > 1) {
        u = 1 - u;
        v = 1 - v;
    }
    struct surface_sample sample = {.index = index};
    for (int axis = 0; axis < 3; axis++) {
        sample.point[axis] = (1 - u - v) * element->corners[0][axis] +
                             u * element->corners[1][axis] + v * element->corners[2][axis];
        sample.normal[axis] = element->normal[axis] / vector_length(element->normal);
    }
    return sample;
}

static bool is_in_window(const struct solid *solid, const double point[3])
{
    for (int axis = 0; axis < solid->grid.dimensions; axis++) {
        const double offset = point[axis] - solid->window[axis];
        if (offset <= FLUSH_TOLERANCE || offset >= solid->grid.cells[axis] - FLUSH_TOLERANCE)
            return false;
    }
    return true;
}

/* The share of the surface within the domain that passes a test, from points spread by area. */
static double share_of_surface(const struct solid *solid,
                               bool (*test)(const struct solid *, const struct surface_sample *))
{
    const int triangles = solid->surface->mesh.triangle_count;
    double total = 0, passed_area = 0;
    for (int triangle = 0; triangle < triangles; triangle++) {
        const struct element element = surface_element(solid, triangle);
        total += vector_length(element.normal);
    }
    int next = 0, tested = 0, passed = 0;
    for (int triangle = 0; triangle < triangles; triangle++) {
        const struct element element = surface_element(solid, triangle);
        passed_area += vector_length(element.normal);
        for (; next < SAMPLE_COUNT && (next + 0.5) / SAMPLE_COUNT * total < passed_area; next++) {
            const struct surface_sample sample = sample_element(&element, next);
            if (is_in_window(solid, sample.point)) {
                tested++;
                passed += test(solid, &sample);
            }
        }
    }
    return tested ? (double)passed / tested : 0;
}

/* Fluid just before the surface, and again a cell behind it. */
static bool is_thin(const struct solid *solid, const struct surface_sample *sample)
{
    const double depth = solid->invert ? -0.99 : 0.99;
    double behind[3], before[3];
    for (int axis = 0; axis < 3; axis++) {
        behind[axis] = sample->point[axis] - depth * sample->normal[axis];
        before[axis] = sample->point[axis] + depth * FLUSH_TOLERANCE * sample->normal[axis];
    }
    return !solid_holds(solid, behind) && !solid_holds(solid, before);
}

double surface_thin_share(const struct solid *solid)
{
    return share_of_surface(solid, is_thin);
}

struct turn_count {
    double x;
    int turns;
};

static void add_turn(void *context, double x, int sign)
{
    struct turn_count *count = context;
    count->turns += x < count->x ? sign : 0;
}

static double turns_at(const struct solid *solid, const double point[3], const double normal[3],
                       double distance)
{
    double at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = point[axis] + distance * normal[axis];
    if (solid->grid.dimensions == 2)
        at[2] = surface_cut(solid->surface);
    struct turn_count count = {.x = at[0]};
    tree_cross_line(&solid->surface->tree, at[1], at[2], at[0], add_turn, &count);
    return count.turns;
}

double surface_weight(const struct solid *solid, const double point[3], const double normal[3])
{
    const double distance = 20 * COINCIDENT / vector_length(normal);
    const double behind = turns_at(solid, point, normal, -distance);
    const double before = turns_at(solid, point, normal, distance);
    return behind == before ? 0 : ((behind != 0) - (before != 0)) / (behind - before);
}

/* The first sample lies on an edge, where there is no one side. */
static bool is_shared(const struct solid *solid, const struct surface_sample *sample)
{
    return sample->index > 0 && surface_weight(solid, sample->point, sample->normal) != 1;
}

bool surface_seems_simple(const struct solid *solid)
{
    return share_of_surface(solid, is_shared) == 0;
}

static void note_crossing(void *crossed, double fraction, int sign)
{
    (void)fraction;
    (void)sign;
    *(bool *)crossed = true;
}

/* Facets may stray from the round shape by half a cell, or by 1% of the radius. */
static bool turns_off_surface(const struct solid *solid, const struct surface_sample *sample)
{
    const double *spacing = solid->grid.spacing;
    double unit[3], arm[3], normal[3], radial[3], cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        unit[axis] = solid->spin[axis] / vector_length(solid->spin);
        arm[axis] = (sample->point[axis] - solid->center[axis]) * spacing[axis];
        normal[axis] = sample->normal[axis] / spacing[axis];
        cell = fmax(cell, spacing[axis]);
    }
    vector_cross(unit, arm, radial);
    const double reach = fmax(cell / 2, vector_length(radial) / 100) / vector_length(normal);
    const double angle = 2 * M_PI * GOLDEN_RATIO * sample->index;
    vector_turn(arm, unit, cos(angle), sin(angle));
    vector_turn(normal, unit, cos(angle), sin(angle));

    double start[3], way[3];
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = solid->center[axis] + (arm[axis] - reach * normal[axis]) / spacing[axis];
        way[axis] = 2 * reach * normal[axis] / spacing[axis];
    }
    bool crossed = false;
    tree_cross_segment(&solid->surface->tree, start, way, note_crossing, &crossed);
    return !crossed;
}

double surface_unround_share(const struct solid *solid)
{
    return share_of_surface(solid, turns_off_surface);
}

double surface_largest_speed(const struct solid *solid)
{
    double speed = 0;
    for (int triangle = 0; triangle < solid->surface->mesh.triangle_count; triangle++) {
        const struct element element = surface_element(solid, triangle);
        for (int corner = 0; corner < element.corner_count; corner++) {
            double arm[3], velocity[3];
            for (int axis = 0; axis < 3; axis++)
                arm[axis] = (element.corners[corner][axis] - solid->center[axis]) *
                            solid->grid.spacing[axis];
            vector_cross(solid->spin, arm, velocity);
            speed = fmax(speed, vector_length(velocity));
        }
    }
    return speed;
}
