#include "orchestrator/run/picture.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/lanes/views.h"

enum { MOST_PIXELS = 160000, LONGEST_SIDE = 1024 };

/* One row of cells, of each lane. */
struct pictured_row {
    double *values, *others;
    uint8_t *inactive;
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

static struct pixel pixel_of(const struct system *system, const struct pictured_row *row, int x,
                             bool compared)
{
    const orch_field *field = &system->fields[0];
    struct pixel pixel = {.inactive = row->inactive[x] != 0};
    for (int component = 0; component < field->components; component++) {
        const int index = component * system->grid.cells[0] + x;
        const double gap = compared ? row->others[index] - row->values[index] : 0;
        pixel.magnitude = hypot(pixel.magnitude, field->unit * row->values[index]);
        pixel.difference = hypot(pixel.difference, field->unit * gap);
    }
    return pixel;
}

static status fill(struct lane *lane, struct lane *other, const struct pictured_row *row,
                   struct picture *picture, orch_error *error)
{
    const int *cells = lane->system->grid.cells;
    for (int y = 0; y < picture->height; y++) {
        const orch_region region = {{0, cell_under(y, picture->height, cells[1]), cells[2] / 2},
                                    {cells[0], 1, 1}};
        TRY(system_mask(lane->system, &region, row->inactive, error));
        TRY(lane_fetch_fields(lane, &region, row->values, error));
        if (other)
            TRY(lane_fetch_fields(other, &region, row->others, error));
        for (int x = 0; x < picture->width; x++)
            picture->pixels[y * picture->width + x] =
                pixel_of(lane->system, row, cell_under(x, picture->width, cells[0]), other != NULL);
    }
    return STATUS_OK;
}

status picture_take(struct lane *lane, struct lane *other, struct picture *picture,
                    orch_error *error)
{
    const struct system *system = lane->system;
    if (system->grid.dimensions < 2)
        return STATUS_OK;
    *picture = (struct picture){.compared = other != NULL};
    frame(&system->grid, picture);
    const size_t cells = (size_t)system->grid.cells[0];
    const size_t values = cells * (size_t)system->components[VIEW_FIELDS];
    const struct pictured_row row = {calloc(values, sizeof(double)), calloc(values, sizeof(double)),
                                     malloc(cells)};
    picture->pixels = calloc((size_t)picture->width * picture->height, sizeof *picture->pixels);
    const status result = row.values && row.others && row.inactive && picture->pixels
                              ? fill(lane, other, &row, picture, error)
                              : OUT_OF_MEMORY(error);
    free(row.values);
    free(row.others);
    free(row.inactive);
    if (result != STATUS_OK) {
        free(picture->pixels);
        *picture = (struct picture){0};
    }
    return result;
}
