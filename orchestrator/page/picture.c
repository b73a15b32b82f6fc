#include "orchestrator/page/picture.h"

#include <math.h>
#include <stdlib.h>

#include "physics/geometry/geometry.h"
#include "support/common.h"

enum { MOST_PIXELS = 160000, LONGEST_SIDE = 1024 };

/* One row of cells, of each flow. */
struct row {
    double *values, *others;
    uint8_t *solid;
};

static int cell_under(int pixel, int pixels, int cells)
{
    return (int)((pixel + 0.5) * cells / pixels);
}

static void frame(const struct grid *grid, struct picture *picture)
{
    const int *cells = grid->cells;
    const double shrink = fmax(sqrt((double)cells[0] * cells[1] / MOST_PIXELS), 1);
    picture->width = (int)fmin(ceil(cells[0] / shrink), LONGEST_SIDE);
    picture->height = (int)fmin(ceil(cells[1] / shrink), LONGEST_SIDE);
    for (int axis = 0; axis < 2; axis++) {
        picture->lower[axis] = grid->origin[axis];
        picture->upper[axis] = grid->origin[axis] + cells[axis] * grid->spacing[axis];
    }
    const int middle = cells[2] / 2;
    picture->z = grid->dimensions == 3 ? grid->origin[2] + (middle + 0.5) * grid->spacing[2] : NAN;
}

static struct pixel pixel_of(const struct problem *problem, const struct row *row, int x,
                             bool compared)
{
    struct pixel pixel = {.solid = row->solid[x] != 0};
    for (int axis = 0; axis < 3; axis++) {
        const int index = (FIELD_UX + axis) * problem->grid.cells[0] + x;
        const double gap = compared ? row->others[index] - row->values[index] : 0;
        pixel.velocity[axis] = problem->discrete.velocity_unit * row->values[index];
        pixel.difference = hypot(pixel.difference, problem->discrete.velocity_unit * gap);
    }
    return pixel;
}

static status fill(const struct problem *problem, const struct flow *flow, const struct flow *other,
                   const struct row *row, struct picture *picture, struct error *error)
{
    const int *cells = problem->grid.cells;
    for (int y = 0; y < picture->height; y++) {
        const struct region region = {{0, cell_under(y, picture->height, cells[1]), cells[2] / 2},
                                      {cells[0], 1, 1}};
        TRY(geometry_classify(problem->geometry, &problem->grid, &region, NO_AXIS, row->solid,
                              error));
        TRY(flow->fields(flow->context, &region, row->values, error));
        if (other)
            TRY(other->fields(other->context, &region, row->others, error));
        for (int x = 0; x < picture->width; x++)
            picture->pixels[y * picture->width + x] =
                pixel_of(problem, row, cell_under(x, picture->width, cells[0]), other != NULL);
    }
    return STATUS_OK;
}

status picture_take(const struct problem *problem, const struct flow *flow,
                    const struct flow *other, struct picture *picture, struct error *error)
{
    *picture = (struct picture){.compared = other != NULL};
    frame(&problem->grid, picture);
    const size_t cells = (size_t)problem->grid.cells[0];
    const struct row row = {.values = calloc(cells * FLOW_FIELD_COUNT, sizeof(double)),
                            .others = calloc(cells * FLOW_FIELD_COUNT, sizeof(double)),
                            .solid = malloc(cells)};
    picture->pixels = calloc((size_t)picture->width * picture->height, sizeof *picture->pixels);
    const status result = row.values && row.others && row.solid && picture->pixels
                              ? fill(problem, flow, other, &row, picture, error)
                              : OUT_OF_MEMORY(error);
    free(row.values);
    free(row.others);
    free(row.solid);
    if (result != STATUS_OK)
        picture_free(picture);
    return result;
}

void picture_free(struct picture *picture)
{
    free(picture->pixels);
    *picture = (struct picture){0};
}
