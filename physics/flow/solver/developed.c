/* Solves Poisson's equation on points that are finer than a coarse grid's cells, with the walls at
 * their true distances, by conjugate gradients. */
#include "physics/flow/solver/developed.h"

#include <math.h>
#include <stdlib.h>

#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/formula.h"

enum { WANTED_POINTS = 160, BISECTIONS = 10, MOST_POINTS = 1 << 22 };

struct profile_table {
    int axes[2], size[2];
    double origin[2], spacing[2];
    int ends[2][2]; /* the value beyond each, over the last one; 0 if periodic */
    double values[];
};

struct section {
    const struct problem *problem;
    int axis, side;
    struct profile_table *table;
    double *diagonal; /* 0 where it is closed */
    bool has_walls;
};

static int count_of(const struct profile_table *table)
{
    return table->size[0] * table->size[1];
}

/* Of a point up to one beyond the table. */
static double entry_at(const struct profile_table *table, int first, int second)
{
    int at[2] = {first, second};
    double sign = 1;
    for (int along = 0; along < 2; along++) {
        const int size = table->size[along], end = table->ends[along][at[along] >= size];
        if (at[along] >= 0 && at[along] < size)
            continue;
        sign *= end ? end : 1;
        at[along] = (at[along] >= size) == (end != 0) ? size - 1 : 0;
    }
    return sign * table->values[at[1] * table->size[0] + at[0]];
}

static double interpolate(const void *context, const double position[3])
{
    const struct profile_table *table = context;
    double share[2];
    int low[2];
    for (int along = 0; along < 2; along++) {
        const double place =
            (position[table->axes[along]] - table->origin[along]) / table->spacing[along] - 0.5;
        low[along] = (int)fmin(fmax(floor(place), -1), table->size[along] - 1);
        share[along] = place - low[along];
    }
    double value = 0;
    for (int corner = 0; corner < 4; corner++)
        value += (corner & 1 ? share[0] : 1 - share[0]) * (corner & 2 ? share[1] : 1 - share[1]) *
                 entry_at(table, low[0] + (corner & 1), low[1] + corner / 2);
    return value;
}

static bool is_closed(const struct section *section, const double at[2])
{
    const struct grid *grid = &section->problem->grid;
    double point[3];
    point[section->axis] = section->side ? grid->cells[section->axis] - 1e-5 : 1e-5;
    for (int along = 0; along < 2; along++) {
        const int axis = section->table->axes[along];
        point[axis] = (at[along] + 0.5) * grid->cells[axis] / section->table->size[along];
    }
    return geometry_holds(section->problem->geometry, grid, point);
}

/* The next point that way, or -1 beyond an end. */
static int neighbour_of(const struct profile_table *table, int index, int way)
{
    const int along = way / 2, size = table->size[along], stride = along ? table->size[0] : 1;
    const int at = index / stride % size, next = at + (way % 2 ? 1 : -1);
    if ((next < 0 || next >= size) && table->ends[along][way % 2])
        return -1;
    return index + ((next + size) % size - at) * stride;
}

static double share_to_the_wall(const struct section *section, int index, int way)
{
    double open = 0, closed = 1;
    for (int turn = 0; turn < BISECTIONS; turn++) {
        const int row = index / section->table->size[0];
        double at[2] = {index % section->table->size[0], row};
        const double middle = (open + closed) / 2;
        at[way / 2] += way % 2 ? middle : -middle;
        *(is_closed(section, at) ? &closed : &open) = middle;
    }
    return (open + closed) / 2;
}

static double coupling(const struct profile_table *table, int way)
{
    return pow(table->spacing[0] / table->spacing[way / 2], 2);
}

static void set_diagonal(struct section *section)
{
    const struct profile_table *table = section->table;
    for (int index = 0; index < count_of(table); index++) {
        const int row = index / table->size[0];
        section->diagonal[index] =
            is_closed(section, (double[]){index % table->size[0], row}) ? 0 : 1e-300;
    }
    for (int index = 0; index < count_of(table); index++)
        for (int way = 0; way < 4 && section->diagonal[index] > 0; way++) {
            const int next = neighbour_of(table, index, way);
            const bool wall =
                next < 0 ? table->ends[way / 2][way % 2] < 0 : section->diagonal[next] == 0;
            const double weight = next < 0 ? 2 * wall
                                  : wall   ? 1 / share_to_the_wall(section, index, way)
                                           : 1;
            section->diagonal[index] += weight * coupling(table, way);
            section->has_walls |= wall;
        }
}

/* `work` is zeros, for three more values at each point. */
static void solve(const struct section *section, int (*neighbours)[4], double *work)
{
    struct profile_table *table = section->table;
    const int count = count_of(table);
    const double *diagonal = section->diagonal, couplings[2] = {1, coupling(table, 2)};
    double *residual = work, *way = work + count, *image = way + count, size = 0;
    for (int index = 0; index < count; index++) {
        for (int side = 0; side < 4; side++)
            neighbours[index][side] = neighbour_of(table, index, side);
        residual[index] = diagonal[index] > 0;
        size += way[index] = diagonal[index] > 0 ? 1 / diagonal[index] : 0;
    }
    const double enough = 1e-16 * size;
    for (int turn = 0; turn < 20 * (table->size[0] + table->size[1]) && size > enough; turn++) {
        double curvature = 0, next_size = 0;
        for (int index = 0; index < count; index++) {
            image[index] = diagonal[index] * way[index];
            for (int side = 0; side < 4 && diagonal[index] > 0; side++)
                if (neighbours[index][side] >= 0)
                    image[index] -= couplings[side / 2] * way[neighbours[index][side]];
            curvature += way[index] * image[index];
        }
        for (int index = 0; index < count; index++) {
            table->values[index] += size / curvature * way[index];
            residual[index] -= size / curvature * image[index];
            image[index] = diagonal[index] > 0 ? residual[index] / diagonal[index] : 0;
            next_size += residual[index] * image[index];
        }
        for (int index = 0; index < count; index++)
            way[index] = image[index] + next_size / size * way[index];
        size = next_size;
    }
}

static struct profile_table lay_out(const struct problem *problem, int axis)
{
    const struct grid *grid = &problem->grid;
    struct profile_table table = {.axes = {axis == 0, axis == 2 ? 1 : 2}};
    const int finer =
        (WANTED_POINTS - 1) / MAX(grid->cells[table.axes[0]], grid->cells[table.axes[1]]) + 1;
    for (int along = 0; along < 2; along++) {
        const int own = table.axes[along];
        const int most = grid->dimensions == 2 ? MOST_POINTS : (int)sqrt(MOST_POINTS);
        table.size[along] = grid->cells[own] > 1 ? MIN(finer * grid->cells[own], most) : 1;
        table.origin[along] = grid->origin[own];
        table.spacing[along] = grid->spacing[own] * grid->cells[own] / table.size[along];
        for (int side = 0; side < 2; side++)
            table.ends[along][side] = problem->boundaries[own][side].type == BOUNDARY_WALL ? -1
                                      : grid->periodic[own] && table.size[along] > 1       ? 0
                                                                                           : 1;
    }
    return table;
}

static status fill(struct section *section, orch_error *error)
{
    const size_t count = (size_t)count_of(section->table);
    int(*neighbours)[4] = calloc(count, sizeof *neighbours);
    double *work = calloc(4 * count, sizeof *work);
    const bool has_room = neighbours && work;
    if (has_room) {
        section->diagonal = work + 3 * count;
        set_diagonal(section);
        if (section->has_walls)
            solve(section, neighbours, work);
        for (size_t index = 0; index < count && !section->has_walls; index++)
            section->table->values[index] = section->diagonal[index] > 0;
    }
    free(neighbours);
    free(work);
    return has_room ? STATUS_OK : OUT_OF_MEMORY(error);
}

status inlet_develop(struct problem *problem, int axis, int side, double *largest_speed,
                     orch_error *error)
{
    struct boundary *inlet = &problem->boundaries[axis][side];
    const struct profile_table shape = lay_out(problem, axis);
    struct profile_table *table =
        calloc(1, sizeof shape + (size_t)count_of(&shape) * sizeof(double));
    if (!table)
        return OUT_OF_MEMORY(error);
    *table = shape;
    if (!(inlet->velocity.formula[axis] = formula_of_function(interpolate, table)))
        return OUT_OF_MEMORY(error);
    TRY(fill(&(struct section){problem, axis, side, table}, error));

    double flow = 0, largest = 0;
    for (int index = 0; index < count_of(table); index++) {
        flow += table->values[index] * table->spacing[0] * table->spacing[1];
        largest = fmax(largest, table->values[index]);
    }
    if (!(flow > 0))
        return FAIL(error, STATUS_BAD_INPUT, "bodies cover all of this inlet, so nothing can flow");
    for (int index = 0; index < count_of(table); index++)
        table->values[index] *= (side ? -1 : 1) * inlet->flow_rate / flow;
    *largest_speed = largest * fabs(inlet->flow_rate) / flow;
    return STATUS_OK;
}
