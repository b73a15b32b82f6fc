#include "physics/particles/box.h"

#include "physics/geometry/vector.h"

/* Squares of lengths must stay within the range of floats. */
static const double least_width = 1e-6, longest_edge = 1e9;

bool box_complete(struct periodic_box *box)
{
    bool sound = true;
    box->skewed = false;
    for (int edge = 0; edge < 3; edge++) {
        double normal[3];
        vector_cross(box->edges[(edge + 1) % 3], box->edges[(edge + 2) % 3], normal);
        const double volume = vector_dot(box->edges[edge], normal);
        for (int axis = 0; axis < 3; axis++) {
            box->inverse[edge][axis] = normal[axis] / volume;
            box->skewed |= axis != edge && box->edges[edge][axis] != 0;
        }
        box->volume = fabs(volume);
        box->widths[edge] = box->volume / vector_length(normal);
        sound &=
            box->widths[edge] >= least_width && vector_length(box->edges[edge]) <= longest_edge;
    }
    return sound;
}

double box_least_width(const struct periodic_box *box)
{
    return fmin(fmin(box->widths[0], box->widths[1]), box->widths[2]);
}

void box_fractions(const struct periodic_box *box, const double vector[3], double fractions[3])
{
    for (int edge = 0; edge < 3; edge++)
        fractions[edge] = vector_dot(box->inverse[edge], vector);
}

void box_vector(const struct periodic_box *box, const double fractions[3], double vector[3])
{
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = fractions[0] * box->edges[0][axis] + fractions[1] * box->edges[1][axis] +
                       fractions[2] * box->edges[2][axis];
}

struct linear_map box_to_lengths(const struct periodic_box *box)
{
    struct linear_map map = {.skewed = box->skewed};
    for (int edge = 0; edge < 3; edge++)
        for (int axis = 0; axis < 3; axis++)
            map.entries[axis][edge] = constant_of(box->edges[edge][axis]);
    return map;
}

struct linear_map box_to_fractions(const struct periodic_box *box, double factor)
{
    struct linear_map map = {.skewed = box->skewed};
    for (int edge = 0; edge < 3; edge++)
        for (int axis = 0; axis < 3; axis++)
            map.entries[edge][axis] = constant_of(factor * box->inverse[edge][axis]);
    return map;
}

void box_divide(const struct periodic_box *box, double width, double most, int cells[3])
{
    for (double total = INFINITY; total > fmax(most, 1); width *= 1.125) {
        total = 1;
        for (int edge = 0; edge < 3; edge++) {
            cells[edge] = (int)fmin(fmax(box->widths[edge] / width, 1), 0x1p20);
            total *= cells[edge];
        }
    }
}
