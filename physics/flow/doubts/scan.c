#include "physics/flow/doubts/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "physics/flow/solver/solver.h"
#include "support/common.h"

enum { MARGIN = 4, TILE_CELLS = 1 << 18, SAMPLED_CELLS = 1 << 18, OUTSIDE = -1 };

/* A tile of the domain, with a margin where the domain goes on. */
struct scan_tile {
    const struct problem *problem;
    struct flow_scan *scan;
    orch_region own, held;
    double *values;
    uint8_t *bodies;

    /* Away from walls and ends, one cell in `sparseness` stands for all. */
    double sparseness, weight; /* the latter is the present cell's */
    uint32_t phase;
};

struct scanned_cell {
    int body; /* as geometry_classify has it, or OUTSIDE of what the tile holds */
    double velocity[3], pressure;
};

static struct scanned_cell site_at(const struct scan_tile *tile, const int cell[3], int axis,
                                   int offset)
{
    const struct grid *grid = &tile->problem->grid;
    const int *lower = tile->held.lower, *size = tile->held.size;
    int at[3] = {cell[0] - lower[0], cell[1] - lower[1], cell[2] - lower[2]};
    at[axis] += offset;
    if (at[axis] < 0 || at[axis] >= size[axis]) {
        if (!grid->periodic[axis] || size[axis] < grid->cells[axis])
            return (struct scanned_cell){OUTSIDE};
        at[axis] = grid_wrap(grid, axis, at[axis]);
    }
    const size_t width = (size_t)size[0], row = (size_t)at[2] * (size_t)size[1] + (size_t)at[1];
    const double *values =
        &tile->values[row * (size_t)shown_fields(tile->problem) * width + (size_t)at[0]];
    return (struct scanned_cell){tile->bodies[row * width + (size_t)at[0]],
                                 {values[0], values[width], values[2 * width]},
                                 values[FIELD_PRESSURE * width]};
}

static void add_term(struct located_sum *sum, double term, const int cell[3])
{
    sum->sum += term;
    if (term > sum->largest) {
        sum->largest = term;
        memcpy(sum->cell, cell, sizeof sum->cell);
    }
}

static double squared_distance(const double from[3], const double to[3])
{
    const double x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
    return x * x + y * y + z * z;
}

/* The line of fluid that leads from a cell, `away` along an axis, whose wall is `hit`. */
static void follow_line(const struct scan_tile *tile, const int cell[3], int axis, int away,
                        const struct wall_hit *hit, struct wall_scan *wall)
{
    double speeds[MARGIN + 1] = {0}, stream = 0, velocity[3];
    for (int entry = 0; entry < 3; entry++)
        velocity[entry] = hit->velocity[entry] / tile->problem->discrete.velocity_unit;
    int count = 0;
    for (; count <= MARGIN; count++) {
        const struct scanned_cell site = site_at(tile, cell, axis, away * count);
        if (site.body != 0)
            break;
        speeds[count] = sqrt(squared_distance(velocity, site.velocity));
        stream = MAX(stream, speeds[count]);
    }
    const double near = speeds[0] + (count > 1 ? (1 - hit->fraction) * (speeds[1] - speeds[0]) : 0);
    wall->lines[axis]++;
    wall->stream += stream * stream;
    add_term(&wall->near, near * near, cell);
    const double spacing = tile->problem->grid.spacing[axis];
    tile->scan->gradients += speeds[0] * speeds[0] / (MAX(hit->fraction, 0.1) * spacing * spacing);
}

static void look_at_body(const struct scan_tile *tile, const int cell[3], int axis, int side,
                         int body)
{
    const struct problem *problem = tile->problem;
    const double centre[3] = {cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5};
    int step[3] = {0};
    step[axis] = 2 * side - 1;
    const struct wall_hit hit = geometry_hit(problem->geometry, &problem->grid, body, centre, step);
    tile->scan->strained |= squared_distance(hit.velocity, (double[3]){0}) > 0;
    follow_line(tile, cell, axis, -step[axis], &hit, &tile->scan->bodies[body]);
}

static void look_at_end(const struct scan_tile *tile, const int cell[3], int axis, int side,
                        const struct scanned_cell *site)
{
    const struct problem *problem = tile->problem;
    const struct boundary *end = &problem->boundaries[axis][side];
    tile->scan->strained |= end->type == BOUNDARY_INLET || end->type == BOUNDARY_OUTLET;
    if (end->type == BOUNDARY_OUTLET) {
        struct outlet_scan *outlet = &tile->scan->outlets[axis][side];
        const double outward = (2 * side - 1) * site->velocity[axis];
        outlet->outward += MAX(outward, 0);
        add_term(&outlet->inward, MAX(-outward, 0), cell);
    } else if (end->type == BOUNDARY_WALL) {
        double point[3] = {cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5};
        point[axis] = cell[axis] + side;
        struct wall_hit hit = {.fraction = 0.5};
        for (int entry = 0; entry < problem->grid.dimensions; entry++)
            problem_sample_vector(problem, &end->velocity, entry, point, 1, &hit.velocity[entry]);
        follow_line(tile, cell, axis, 1 - 2 * side, &hit, &tile->scan->walls[axis][side]);
    }
}

static void look_at_differences(const struct scan_tile *tile, const int cell[3], int axis,
                                const struct scanned_cell *site, const struct scanned_cell sides[2])
{
    const struct problem *problem = tile->problem;
    struct flow_scan *scan = tile->scan;
    double middle[3];
    for (int entry = 0; entry < 3; entry++)
        middle[entry] = (sides[0].velocity[entry] + sides[1].velocity[entry]) / 2;
    const double bend = sides[0].body == 0 ? 4 * squared_distance(middle, site->velocity) : 0;
    const double step = squared_distance(site->velocity, sides[1].velocity);
    const double spacing = problem->grid.spacing[axis];
    const double reynolds = problem->discrete.velocity_unit * spacing / problem->viscosity;
    const double jump = reynolds * reynolds * step;
    add_term(&scan->bends, tile->weight * bend, cell);
    add_term(&scan->jumps_fourth, tile->weight * jump * jump, cell);
    scan->jumps_squared += tile->weight * jump;
    scan->steps += tile->weight * step;
    scan->gradients +=
        tile->weight * (step + bend / 12) / (spacing * spacing); /* to the fourth order */
}

static void look_along(const struct scan_tile *tile, const int cell[3], int axis,
                       const struct scanned_cell *site)
{
    const struct scanned_cell sides[2] = {site_at(tile, cell, axis, -1),
                                          site_at(tile, cell, axis, 1)};
    for (int side = 0; side < 2; side++)
        if (sides[side].body > 0)
            look_at_body(tile, cell, axis, side, sides[side].body - 1);
        else if (sides[side].body == OUTSIDE)
            look_at_end(tile, cell, axis, side, site);
    if (sides[1].body == 0)
        look_at_differences(tile, cell, axis, site, sides);
}

static void look_at_cell(const struct scan_tile *tile, const int cell[3])
{
    struct flow_scan *scan = tile->scan;
    const struct scanned_cell site = site_at(tile, cell, 0, 0);
    scan->cells += tile->weight;
    scan->pressures[0] = MIN(scan->pressures[0], site.pressure);
    scan->pressures[1] = MAX(scan->pressures[1], site.pressure);
    for (int axis = 0; axis < tile->problem->grid.dimensions; axis++) {
        scan->velocity[axis] += tile->weight * site.velocity[axis];
        scan->squares += tile->weight * site.velocity[axis] * site.velocity[axis];
        look_along(tile, cell, axis, &site);
    }
}

static bool is_amid_fluid(const struct scan_tile *tile, const int cell[3], const uint8_t *body)
{
    const struct grid *grid = &tile->problem->grid;
    ptrdiff_t stride = 1;
    for (int axis = 0; axis < grid->dimensions; stride *= tile->held.size[axis++])
        if (cell[axis] == 0 || cell[axis] == grid->cells[axis] - 1 || body[-stride] || body[stride])
            return false;
    return true;
}

static void look_at_row(struct scan_tile *tile, int y, int z)
{
    const uint32_t golden = 0x9e3779b9; /* spreads the sample evenly, and in step with no wave */
    const double chosen_below = 0x1p32 / tile->sparseness;
    const int *lower = tile->held.lower, *size = tile->held.size;
    const uint8_t *row =
        &tile->bodies[((size_t)(z - lower[2]) * size[1] + (y - lower[1])) * size[0]];
    for (int x = tile->own.lower[0]; x < tile->own.lower[0] + tile->own.size[0]; x++) {
        const int cell[3] = {x, y, z};
        const uint8_t *body = &row[x - lower[0]];
        if (*body)
            continue;
        const bool amid = is_amid_fluid(tile, cell, body);
        tile->phase += golden;
        tile->weight = amid ? tile->sparseness : 1;
        if (!amid || tile->phase < chosen_below)
            look_at_cell(tile, cell);
    }
}

static status read_tile(struct scan_tile *tile, const orch_evidence *evidence, orch_error *error)
{
    const struct problem *problem = tile->problem;
    const int *lower = tile->own.lower, *size = tile->own.size;
    for (int axis = 0; axis < 3; axis++) {
        const int end = MIN(lower[axis] + size[axis] + MARGIN, problem->grid.cells[axis]);
        tile->held.lower[axis] = MAX(lower[axis] - MARGIN, 0);
        tile->held.size[axis] = end - tile->held.lower[axis];
    }
    TRY(evidence->read_fields(evidence, &tile->held, tile->values, error));
    TRY(geometry_classify(problem->geometry, &problem->grid, &tile->held, NO_AXIS, tile->bodies,
                          error));
    for (int z = lower[2]; z < lower[2] + size[2]; z++)
        for (int y = lower[1]; y < lower[1] + size[1]; y++)
            look_at_row(tile, y, z);
    return STATUS_OK;
}

/* Halves the longest side until a tile is small enough. */
static size_t choose_tile(const int cells[3], int size[3])
{
    memcpy(size, cells, 3 * sizeof *size);
    while ((int64_t)size[0] * size[1] * size[2] > TILE_CELLS) {
        const int longest = size[2] >= MAX(size[0], size[1]) ? 2 : size[1] >= size[0] ? 1 : 0;
        size[longest] = (size[longest] + 1) / 2;
    }
    size_t held = 1;
    for (int axis = 0; axis < 3; axis++)
        held *= (size_t)MIN(size[axis] + 2 * MARGIN, cells[axis]);
    return held;
}

static status scan_tiles(struct scan_tile *tile, const int size[3], const orch_evidence *evidence,
                         orch_error *error)
{
    const int *cells = tile->problem->grid.cells;
    for (int z = 0; z < cells[2]; z += size[2])
        for (int y = 0; y < cells[1]; y += size[1])
            for (int x = 0; x < cells[0]; x += size[0]) {
                tile->own = (orch_region){.lower = {x, y, z}};
                for (int axis = 0; axis < 3; axis++)
                    tile->own.size[axis] = MIN(size[axis], cells[axis] - tile->own.lower[axis]);
                TRY(read_tile(tile, evidence, error));
            }
    return STATUS_OK;
}

status flow_scan(const struct problem *problem, const orch_evidence *evidence,
                 struct flow_scan *scan, orch_error *error)
{
    int size[3];
    const size_t held = choose_tile(problem->grid.cells, size);
    struct scan_tile tile = {problem, scan,
                             .values = malloc(held * MOST_SHOWN_FIELDS * sizeof(double)),
                             .bodies = malloc(held)};
    tile.sparseness = fmax((double)grid_cells(&problem->grid) / SAMPLED_CELLS, 1);
    scan->pressures[0] = INFINITY;
    scan->pressures[1] = -INFINITY;
    const status result = tile.values && tile.bodies ? scan_tiles(&tile, size, evidence, error)
                                                     : OUT_OF_MEMORY(error);
    free(tile.values);
    free(tile.bodies);
    return result;
}
