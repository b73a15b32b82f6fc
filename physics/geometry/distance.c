#include "physics/geometry/distance.h"

#include <stdlib.h>

#include "physics/geometry/surface.h"
#include "support/common.h"

enum { MOST_FINE_ENTRIES = 1 << 23, MOST_ENTRIES = 1 << 29 };

static double entry_count(const struct distance_table *table)
{
    return (double)table->size[0] * table->size[1] * table->size[2];
}

/* A shape that is the same all along an axis needs only two entries there. */
static void lay_out(const struct solid *solid, int dimensions, double step,
                    struct distance_table *table)
{
    *table = (struct distance_table){.step = step, .size = {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        const double lower = solid->lower[axis], upper = solid->upper[axis];
        table->center[axis] = axis < dimensions ? solid->center[axis] : 0.5;
        if (axis >= dimensions)
            continue;
        const double first = (isinf(lower) ? solid->window[axis] : lower) - FARTHEST_DISTANCE;
        const double last = (isinf(upper) ? solid->window[axis] + solid->grid.cells[axis] : upper) +
                            FARTHEST_DISTANCE;
        const bool uniform = isinf(lower) && isinf(upper) && solid->shape != SHAPE_STL;
        table->endless[axis] = isinf(lower) || isinf(upper) || solid->invert;
        table->first[axis] = first - table->center[axis];
        table->size[axis] = uniform ? 2 : (int)fmin(ceil((last - first) / step) + 1, MOST_ENTRIES);
    }
}

static void place_of(const struct distance_table *table, const int entry[3], double point[3])
{
    for (int axis = 0; axis < 3; axis++)
        point[axis] = table->center[axis] + table->first[axis] + entry[axis] * table->step;
}

static double from_a_primitive(const struct solid *solid, int dimensions, const double point[3])
{
    double squares = 0, depth = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        if (solid->shape != SHAPE_BOX) {
            squares += axis == solid->round.axis ? 0 : pow(point[axis] - solid->center[axis], 2);
        } else if (axis < dimensions) {
            const double beyond =
                fmax(solid->lower[axis] - point[axis], point[axis] - solid->upper[axis]);
            squares += pow(fmax(beyond, 0), 2);
            depth = fmax(depth, beyond);
        }
    }
    return solid->shape == SHAPE_BOX ? sqrt(squares) + fmin(depth, 0)
                                     : sqrt(squares) - solid->round.radius / solid->grid.spacing[0];
}

static double from_a_segment(const double point[3], const double start[3], const double end[3])
{
    double way[3], apart[3];
    vector_subtract(end, start, way);
    vector_subtract(point, start, apart);
    const double share = fmin(fmax(vector_dot(apart, way) / vector_dot(way, way), 0), 1);
    for (int axis = 0; axis < 3; axis++)
        apart[axis] -= share * way[axis];
    return vector_length(apart);
}

static double from_an_element(const struct element *element, const double point[3])
{
    const double(*corners)[3] = element->corners;
    if (element->corner_count == 2)
        return from_a_segment((double[]){point[0], point[1], corners[0][2]}, corners[0],
                              corners[1]);
    double least = INFINITY, edge[3], apart[3], turn[3];
    int sides = 0;
    for (int corner = 0; corner < 3; corner++) {
        least = fmin(least, from_a_segment(point, corners[corner], corners[(corner + 1) % 3]));
        vector_subtract(corners[(corner + 1) % 3], corners[corner], edge);
        vector_subtract(point, corners[corner], apart);
        vector_cross(edge, apart, turn);
        const double side = vector_dot(turn, element->normal);
        sides += (side > 0) - (side < 0);
    }
    return abs(sides) == 3
               ? fabs(vector_dot(apart, element->normal)) / vector_length(element->normal)
               : least;
}

/* An end that lies on a face of the domain is no surface, since the body continues there. */
static void add_element(const struct solid *solid, const struct element *element, int dimensions,
                        struct distance_table *table)
{
    struct bounding_box box = EMPTY_BOUNDS;
    int first[3] = {0}, last[3] = {0}, entry[3];
    for (int corner = 0; corner < element->corner_count; corner++)
        bounds_include(&box, element->corners[corner]);
    for (int axis = 0; axis < dimensions; axis++) {
        const double start = table->center[axis] + table->first[axis];
        if (box.upper[axis] <= solid->surface->limits.lower[axis] ||
            box.lower[axis] >= solid->surface->limits.upper[axis])
            return;
        first[axis] = (int)fmax((box.lower[axis] - FARTHEST_DISTANCE - start) / table->step, 0);
        last[axis] = (int)fmin((box.upper[axis] + FARTHEST_DISTANCE - start) / table->step,
                               table->size[axis] - 1);
    }
    for (entry[2] = first[2]; entry[2] <= last[2]; entry[2]++)
        for (entry[1] = first[1]; entry[1] <= last[1]; entry[1]++) {
            float *row =
                table->values + ((int64_t)entry[2] * table->size[1] + entry[1]) * table->size[0];
            for (entry[0] = first[0]; entry[0] <= last[0]; entry[0]++) {
                double point[3];
                place_of(table, entry, point);
                row[entry[0]] = fminf(row[entry[0]], (float)from_an_element(element, point));
            }
        }
}

status geometry_distances(const struct geometry *geometry, int body, int dimensions,
                          struct distance_table *table, orch_error *error)
{
    const struct solid *solid = &geometry->solids[body];
    const bool is_mesh = solid->shape == SHAPE_STL;
    lay_out(solid, dimensions, 0.5, table);
    if (entry_count(table) > MOST_FINE_ENTRIES)
        lay_out(solid, dimensions, 1, table);
    if (entry_count(table) >= MOST_ENTRIES)
        return FAIL(error, STATUS_BAD_INPUT,
                    "body \"%s\" is too large to move: its bounds hold over %d cells", solid->name,
                    MOST_ENTRIES);
    const int count = (int)entry_count(table), *size = table->size;
    if (!(table->values = malloc((size_t)count * sizeof *table->values)))
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < count; index++)
        table->values[index] = FARTHEST_DISTANCE;
    for (int triangle = 0; is_mesh && triangle < solid->surface->mesh.triangle_count; triangle++) {
        const struct element element = surface_element(solid, triangle);
        if (element.corner_count > 0)
            add_element(solid, &element, dimensions, table);
    }
    for (int index = 0; index < count; index++) {
        double point[3];
        place_of(table,
                 (int[]){index % size[0], index / size[0] % size[1], index / size[0] / size[1]},
                 point);
        const double distance =
            is_mesh ? table->values[index] * (solid->ops->holds(solid, point) ? -1.0 : 1.0)
                    : from_a_primitive(solid, dimensions, point) * (solid->invert ? -1 : 1);
        table->values[index] = (float)fmin(fmax(distance, -FARTHEST_DISTANCE), FARTHEST_DISTANCE);
    }
    return STATUS_OK;
}

double distance_near(const struct distance_table *table, const double place[3])
{
    int64_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const double entry = rint((place[axis] - table->first[axis]) / table->step);
        index = index * table->size[axis] + (int)fmin(fmax(entry, 0), table->size[axis] - 1);
    }
    return table->values[index];
}
