#include "physics/flow/record/probes.h"

#include <math.h>
#include <stdlib.h>

#include "physics/flow/record/pieces.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"

enum {
    WIDTH = 4, /* of the block of cells around a probe */
    BLOCK_CELLS = WIDTH * WIDTH * WIDTH,
};

struct probe_term {
    int probe, cell[3];
    double weight;
};

/* The cells around a probe, unwrapped, x fastest. */
struct block {
    orch_region region;
    int count;
    int cell[BLOCK_CELLS][3];
    double offset[BLOCK_CELLS][3]; /* of the centre from the probe, in cells */
    uint8_t solid[BLOCK_CELLS];
    double weight[BLOCK_CELLS];
};

/* Fills in all but `solid`, with the weights of multilinear interpolation. Between the last cell
 * centre and a face of the domain they extrapolate. */
static void surround(const struct grid *grid, const double point[3], struct block *block)
{
    double position[3] = {0}; /* 0 at the first centre */
    int base[3] = {0};
    *block = (struct block){.region.size = {1, 1, 1}};
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const int cells = grid->cells[axis];
        position[axis] = (point[axis] - grid->origin[axis]) / grid->spacing[axis] - 0.5;
        base[axis] = (int)floor(position[axis]);
        int lower = base[axis] - 1, upper = lower + WIDTH;
        if (!grid->periodic[axis]) {
            base[axis] = MAX(MIN(base[axis], cells - 2), 0);
            lower = MAX(base[axis] - 1, 0);
            upper = MIN(base[axis] - 1 + WIDTH, cells);
        }
        block->region.lower[axis] = lower;
        block->region.size[axis] = upper - lower;
    }
    block->count = (int)region_cells(&block->region);
    for (int i = 0; i < block->count; i++) {
        block->weight[i] = 1;
        for (int axis = 0, rest = i; axis < 3; rest /= block->region.size[axis++]) {
            const int cell = block->region.lower[axis] + rest % block->region.size[axis];
            const double share = position[axis] - base[axis];
            block->cell[i][axis] = cell;
            block->offset[i][axis] = cell - position[axis];
            if (block->region.size[axis] > 1)
                block->weight[i] *=
                    cell == base[axis] ? 1 - share : (cell == base[axis] + 1) * share;
        }
    }
}

static double distance_squared(const struct block *block, int i)
{
    const double *offset = block->offset[i];
    return offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
}

static bool share_face(const int first[3], const int second[3])
{
    return abs(first[0] - second[0]) + abs(first[1] - second[1]) + abs(first[2] - second[2]) == 1;
}

/* Weighs the fluid by nearness, leaving out what a thin wall parts from the nearest cell. */
static void weigh_connected(const struct block *block, int nearest, double *closeness)
{
    int queue[BLOCK_CELLS] = {nearest}, queued = 1;
    bool reached[BLOCK_CELLS] = {false};
    reached[nearest] = true;
    for (int next = 0; next < queued; next++) {
        const int from = queue[next];
        closeness[from] = pow(0.25 + distance_squared(block, from), -2);
        for (int i = 0; i < block->count; i++)
            if (!reached[i] && !block->solid[i] && share_face(block->cell[from], block->cell[i])) {
                reached[i] = true;
                queue[queued++] = i;
            }
    }
}

static double inner_product(const double *closeness, const double *first, const double *second)
{
    double sum = 0;
    for (int i = 0; i < BLOCK_CELLS; i++)
        sum += closeness[i] * first[i] * second[i];
    return sum;
}

/* The weights that evaluate at the probe a plane fitted by weighted least squares. The functions 1,
 * x, y and z are made orthogonal in turn, and one that the cells cannot tell from the earlier ones,
 * as across a slit one cell wide, is left out. Their last entry is their value at the probe. */
static void fit_plane(struct block *block, const double *closeness)
{
    double basis[4][BLOCK_CELLS + 1] = {{0}}, norm[4];
    memset(block->weight, 0, sizeof block->weight);
    basis[0][BLOCK_CELLS] = 1;
    for (int term = 0; term < 4; term++) {
        double *function = basis[term];
        for (int i = 0; i < block->count; i++)
            function[i] = term == 0 ? 1 : block->offset[i][term - 1];
        for (int earlier = 0; earlier < term; earlier++) {
            const double overlap =
                inner_product(closeness, function, basis[earlier]) / norm[earlier];
            for (int i = 0; i <= BLOCK_CELLS; i++)
                function[i] -= overlap * basis[earlier][i];
        }
        norm[term] = inner_product(closeness, function, function);
        if (norm[term] < 1e-12)
            norm[term] = INFINITY;
        for (int i = 0; i < block->count; i++)
            block->weight[i] += closeness[i] * function[i] * function[BLOCK_CELLS] / norm[term];
    }
}

/* False if the probe is further inside a solid than the grid can blur a surface. */
static bool avoid_solids(struct block *block, int dimensions)
{
    bool touches = false;
    int nearest = -1;
    for (int i = 0; i < block->count; i++) {
        touches |= block->solid[i] && block->weight[i] != 0;
        if (!block->solid[i] &&
            (nearest < 0 || distance_squared(block, i) < distance_squared(block, nearest)))
            nearest = i;
    }
    if (!touches)
        return true;
    if (nearest < 0 || distance_squared(block, nearest) > dimensions)
        return false;
    double closeness[BLOCK_CELLS] = {0};
    weigh_connected(block, nearest, closeness);
    fit_plane(block, closeness);
    return true;
}

static void add_terms(struct probes *probes, int probe, const struct block *block)
{
    const struct grid *grid = &probes->problem->grid;
    for (int i = 0; i < block->count; i++) {
        if (block->weight[i] == 0)
            continue;
        struct probe_term *term = &probes->terms[probes->term_count++];
        *term = (struct probe_term){.probe = probe, .weight = block->weight[i]};
        for (int axis = 0; axis < 3; axis++)
            term->cell[axis] = grid_wrap(grid, axis, block->cell[i][axis]);
    }
}

static status place(struct probes *probes, const struct problem *problem, double (*points)[3],
                    int count, orch_warnings *warnings, orch_error *error)
{
    *probes = (struct probes){
        .problem = problem,
        .count = count,
        .values = calloc((size_t)count + 1, sizeof *probes->values),
        .terms = calloc((size_t)count * BLOCK_CELLS + 1, sizeof *probes->terms),
    };
    if (!probes->values || !probes->terms)
        return OUT_OF_MEMORY(error);

    for (int probe = 0; probe < count; probe++) {
        struct block block;
        surround(&problem->grid, points[probe], &block);
        TRY(geometry_classify(problem->geometry, &problem->grid, &block.region, NO_AXIS,
                              block.solid, error));
        if (avoid_solids(&block, problem->grid.dimensions))
            add_terms(probes, probe, &block);
        else
            orch_warn(warnings, "probe %d (counting from 0) is inside a solid, and reads zero",
                      probe);
    }
    return STATUS_OK;
}

status probes_init(struct probes *probes, const struct flow_case *flow_case,
                   orch_warnings *warnings, orch_error *error)
{
    return place(probes, &flow_case->problem, flow_case->output.probes,
                 flow_case->output.probe_count, warnings, error);
}

static int by_row(const void *left, const void *right)
{
    const struct probe_term *a = left, *b = right;
    for (int axis = 2; axis >= 0; axis--)
        if (a->cell[axis] != b->cell[axis])
            return a->cell[axis] - b->cell[axis];
    return a->probe - b->probe;
}

status probes_place(struct probes *probes, const struct problem *problem, double (*points)[3],
                    int count, orch_error *error)
{
    TRY(place(probes, problem, points, count, NULL, error));
    qsort(probes->terms, (size_t)probes->term_count, sizeof *probes->terms, by_row);
    return STATUS_OK;
}

int probes_most_points(const struct flow_case *flow_case)
{
    return flow_case->output.probe_count * BLOCK_CELLS;
}

void probes_list_points(const struct probes *probes, int (*points)[3])
{
    for (int term = 0; term < probes->term_count; term++)
        memcpy(points[term], probes->terms[term].cell, sizeof points[term]);
}

void probes_take(struct probes *probes, const double *points)
{
    const struct problem *problem = probes->problem;
    memset(probes->values, 0, (size_t)probes->count * sizeof *probes->values);
    for (int index = 0; index < probes->term_count; index++) {
        const struct probe_term *term = &probes->terms[index];
        const double *point = points + index * FLOW_FIELD_COUNT;
        double *values = probes->values[term->probe];
        for (int axis = 0; axis < 3; axis++)
            values[axis] += term->weight * point[axis] * problem->discrete.velocity_unit;
        values[FIELD_PRESSURE] +=
            term->weight * point[FIELD_PRESSURE] * problem->discrete.pressure_unit +
            term->weight * whole_pressure(problem, term->cell, 0);
    }
}

static status read_terms(struct probes *probes, const struct flow *flow, int first_field,
                         double *row, orch_error *error)
{
    const struct problem *problem = probes->problem;
    orch_region held = {{0, -1, -1}, {problem->grid.cells[0], 1, 1}};
    for (const struct probe_term *term = probes->terms; term < probes->terms + probes->term_count;
         term++) {
        if (term->cell[1] != held.lower[1] || term->cell[2] != held.lower[2]) {
            memcpy(held.lower + 1, term->cell + 1, 2 * sizeof *held.lower);
            TRY(flow->fields(flow->context, &held, row, error));
        }
        for (int field = first_field; field < shown_fields(problem); field++) {
            double *sum = &probes->values[term->probe][field];
            *sum = (isnan(*sum) ? 0 : *sum) +
                   term->weight * shown_value(problem, term->cell, field,
                                              row[(int64_t)field * held.size[0] + term->cell[0]]);
        }
    }
    return STATUS_OK;
}

status probes_read(struct probes *probes, const struct flow *flow, int first_field,
                   double in_a_solid, orch_error *error)
{
    for (int probe = 0; probe < probes->count; probe++)
        for (int field = first_field; field < MOST_SHOWN_FIELDS; field++)
            probes->values[probe][field] = in_a_solid;
    double *row = malloc((size_t)probes->problem->grid.cells[0] * MOST_SHOWN_FIELDS * sizeof *row);
    const status result =
        row ? read_terms(probes, flow, first_field, row, error) : OUT_OF_MEMORY(error);
    free(row);
    return result;
}

void probes_free(struct probes *probes)
{
    free(probes->values);
    free(probes->terms);
}
