/* The grid, and the fluid in it. */
#include <string.h>

#include "physics/flow/case/reader.h"

static status read_cells(struct reader *reader)
{
    struct grid *grid = &reader->problem->grid;
    const struct setting *cells = NULL;
    TRY(require_key(reader, "domain.cells", "domain = { size = [1.0, 1.0]; cells = [64, 64]; };"));
    TRY(setting_list(reader->root, "domain.cells", 2, 3, &cells, reader->error));
    grid->dimensions = setting_count(cells);
    for (int axis = 0; axis < grid->dimensions; axis++) {
        int64_t count = 0;
        TRY(read_integer(reader, key_entry("domain.cells", axis).text, 1, MAX_CELLS_ALONG_AXIS,
                         &count));
        grid->cells[axis] = (int)count;
    }
    if (grid_cells(grid) > MAX_CELLS)
        return REFUSE_KEY(
            reader, "domain.cells",
            "%.3g cells fit in no machine's memory, and the limit is %.3g. Use fewer.",
            (double)grid_cells(grid), (double)MAX_CELLS);
    return STATUS_OK;
}

status read_domain(struct reader *reader)
{
    struct grid *grid = &reader->problem->grid;
    *grid = (struct grid){.cells = {1, 1, 1},
                          .spacing = {1, 1, 1},
                          .periodic = {true, true, true},
                          .mirror_axis = NO_AXIS};
    TRY(read_cells(reader));
    double size[3] = {0};
    TRY(require_key(reader, "domain.size",
                    grid->dimensions == 2 ? "size = [1.0, 1.0];" : "size = [1.0, 1.0, 1.0];"));
    TRY(read_numbers(reader, "domain.size", grid->dimensions, POSITIVE, size));
    TRY(read_numbers(reader, "domain.origin", grid->dimensions, ANY_NUMBER, grid->origin));
    for (int axis = 0; axis < grid->dimensions; axis++) {
        grid->spacing[axis] = size[axis] / grid->cells[axis];
        /* Products of a few lengths must stay within a double. */
        if (size[axis] < 1e-50 || size[axis] > 1e50)
            return REFUSE_KEY(reader, "domain.size",
                              "domain.size must lie between 1e-50 and 1e50. Use other units.");
        if (fabs(grid->origin[axis]) > 1e12 * grid->spacing[axis])
            return REFUSE_KEY(reader, "domain.origin",
                              "domain.origin is so far out that rounding would blur the cells' "
                              "positions. Move it nearer to 0.");
    }
    if (grid->dimensions == 2)
        grid->origin[2] = -0.5;
    return STATUS_OK;
}

static status read_volume_field(struct reader *reader, const char *key, bool scalar,
                                struct field *field, double *largest)
{
    TRY(read_field(reader, key, scalar, field));
    const struct point_set centres = grid_centres(&reader->problem->grid);
    struct field_range range;
    TRY(measure_field(reader, key, field, &centres, &range));
    *largest = range.largest;
    return STATUS_OK;
}

static status read_force(struct reader *reader)
{
    struct problem *problem = reader->problem;
    struct varying *pulses = &problem->pulses;
    const struct point_set centres = grid_centres(&problem->grid);
    TRY(read_varying(reader, "fluid.force", false, pulses));
    for (int term = 0; term < pulses->count; term++)
        TRY(measure_field(reader, "fluid.force", &pulses->terms[term].field, &centres,
                          &(struct field_range){0}));
    if (pulses->count > 0 && !pulses->terms->factor) {
        problem->force = pulses->terms->field;
        memmove(pulses->terms, pulses->terms + 1, (size_t)--pulses->count * sizeof *pulses->terms);
    }
    problem->pulse_rate = varying_rate(pulses);
    return STATUS_OK;
}

status read_fluid(struct reader *reader)
{
    struct problem *problem = reader->problem;
    problem->density = 1;
    TRY(require_key(reader, "fluid.viscosity", "fluid = { viscosity = 0.001; };"));
    TRY(read_number(reader, "fluid.viscosity", POSITIVE, &problem->viscosity));
    TRY(read_number(reader, "fluid.density", POSITIVE, &problem->density));
    double largest;
    TRY(read_force(reader));
    TRY(read_volume_field(reader, "initial.velocity", false, &problem->initial.velocity,
                          &problem->reference.speed));
    TRY(read_volume_field(reader, "initial.pressure", true, &problem->initial.pressure, &largest));
    TRY(read_number(reader, "initial.noise", NOT_NEGATIVE, &problem->initial.noise));
    int64_t seed = 0;
    TRY(read_integer(reader, "initial.seed", 0, INT64_MAX, &seed));
    problem->initial.seed = (uint64_t)seed;
    return STATUS_OK;
}
