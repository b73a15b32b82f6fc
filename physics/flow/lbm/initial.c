/* The initial state, worked out on the host in double precision, a block at a time. */
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/statics.h"
#include "support/common.h"

/* A small block stays in a cache, and a large one still takes little of a device's memory. */
enum { SMALL_BLOCK_CELLS = 1 << 15, LARGE_BLOCK_BYTES = 32 << 20 };
enum { CELL_COST = 100 }; /* for orchestrator/boxes/parallel.h */

/* In lattice units. */
struct initial_cell {
    double density, velocity[3], force[3];
    double gradient[3][3]; /* of velocity a along b */
};

/* A block is some whole rows of some planes. The velocity is known in a layer around it too. */
struct initialiser {
    struct lbm *lbm;
    const struct problem *problem;
    bool uniform;
    double checkerboard[3]; /* to leave out */
    int rows, depth;        /* of the largest block */
    orch_region block;
    double *velocity; /* [z mod (depth + 2)][component][y][x] */
    void *host, *device;
};

static double *velocity_row(const struct initialiser *work, int z, int component, int y)
{
    const orch_region *box = &work->lbm->layout.region;
    const int64_t line = box->size[0] + 2;
    const int sheet = (z - box->lower[2] + 1) % (work->depth + 2) * 3 + component;
    return work->velocity + (sheet * (int64_t)(work->rows + 2) + y + 1) * line + 1;
}

static bool in_domain(const struct grid *grid, int axis, int index)
{
    return axis < grid->dimensions &&
           (grid->periodic[axis] || (index >= 0 && index < grid->cells[axis]));
}

static status sample_velocity(void *context, int64_t row, const int first[3], orch_error *error)
{
    (void)row, (void)error;
    const struct initialiser *work = context;
    const struct problem *problem = work->problem;
    const int count = work->block.size[0] + 2;
    const double start[3] = {first[0] + 0.5, first[1] + 0.5, first[2] + 0.5};
    for (int component = 0; component < problem->grid.dimensions; component++) {
        double *values =
            velocity_row(work, first[2], component, first[1] - work->block.lower[1]) - 1;
        problem_sample_initial_velocity(problem, component, start, count, values);
        for (int x = 0; x < count; x++)
            values[x] /= problem->discrete.velocity_unit;
    }
    return STATUS_OK;
}

/* What the cells of one row are made from. */
struct initial_row {
    const int *first;
    const double *pressure, *force[3];
    const double *velocity[3];
    const double *ahead[3][3], *behind[3][3]; /* velocity a, in the next row along b */
    int spans[3];                             /* cells between those two, across y and z */
};

/* Differences are central, or one-sided at the domain's ends. */
static void find_neighbours(const struct initialiser *work, const int first[3],
                            struct initial_row *row)
{
    const struct grid *grid = &work->problem->grid;
    const int y = first[1] - work->block.lower[1], z = first[2];
    for (int b = 0; b < grid->dimensions; b++) {
        const int on = in_domain(grid, b, first[b] + 1), back = in_domain(grid, b, first[b] - 1);
        row->velocity[b] = velocity_row(work, z, b, y);
        row->spans[b] = on + back;
        for (int a = 0; a < grid->dimensions; a++) {
            row->ahead[a][b] = velocity_row(work, z + (b == 2) * on, a, y + (b == 1) * on);
            row->behind[a][b] = velocity_row(work, z - (b == 2) * back, a, y - (b == 1) * back);
        }
    }
}

static struct initial_cell cell_at(const struct initialiser *work, const struct initial_row *row,
                                   int x)
{
    const struct grid *grid = &work->problem->grid;
    const int at[3] = {row->first[0] + x, row->first[1], row->first[2]}, global = at[0];
    struct initial_cell cell = {.density =
                                    3 * row->pressure[x] / work->problem->discrete.pressure_unit};
    for (int b = 0; b < grid->dimensions; b++) {
        const int on = b == 0 && in_domain(grid, 0, global + 1);
        const int back = b == 0 && in_domain(grid, 0, global - 1);
        const double scale = (b == 0 ? on + back : row->spans[b]) == 2 ? 0.5 : 1;
        for (int a = 0; a < grid->dimensions; a++)
            cell.gradient[a][b] = scale * (row->ahead[a][b][x + on] - row->behind[a][b][x - back]);
        cell.velocity[b] = row->velocity[b][x] - (at[b] % 2 ? -1 : 1) * work->checkerboard[b];
        cell.force[b] = row->force[b][x];
    }
    return cell;
}

/* The equilibrium, less half the force, plus the viscous stress that the flow would otherwise have
 * to build up with a jolt. The second moment is u u - (u F + F u) / 2 - 2/3 tau S. */
static void populations_of(const struct problem *problem, const struct initial_cell *cell,
                           double *populations)
{
    const int dimensions = problem->grid.dimensions, directions = lbm_directions(problem);
    const double *u = cell->velocity, *force = cell->force, tau = problem->discrete.tau;
    const double swell =
        (cell->gradient[0][0] + cell->gradient[1][1] + cell->gradient[2][2]) / dimensions;
    double flux[3][3] = {{0}}, momentum[3] = {0}, trace = 0;
    for (int a = 0; a < dimensions; a++) {
        for (int b = 0; b < dimensions; b++) {
            const double strain =
                (cell->gradient[a][b] + cell->gradient[b][a]) / 2 - (a == b) * swell;
            flux[a][b] =
                u[a] * u[b] - (u[a] * force[b] + force[a] * u[b]) / 2 - 2 * tau / 3 * strain;
        }
        momentum[a] = u[a] - force[a] / 2;
        trace += flux[a][a];
    }
    const double isotropic = cell->density - 1.5 * trace;
    populations[0] = lattice_weight(directions, 0) * isotropic;
    for (int pair = 0; pair < directions / 2; pair++) {
        const struct lattice_pair c = lattice_pair(pair);
        const double w = lattice_length_weight(directions, lattice_length(pair));
        const double even =
            isotropic +
            4.5 * (flux[c.first][c.first] + c.sign * c.sign * flux[c.second][c.second] +
                   2 * c.sign * flux[c.first][c.second] +
                   c.third * (c.third * flux[2][2] + 2 * flux[0][2] + 2 * c.sign * flux[1][2]));
        const double odd =
            3 * (momentum[c.first] + c.sign * momentum[c.second] + c.third * momentum[2]);
        populations[2 * pair + 1] = w * (even + odd);
        populations[2 * pair + 2] = w * (even - odd);
    }
}

/* History is written for every cell; the import takes it only from an outlet's. */
static status fill_row(void *context, int64_t number, const int first[3], orch_error *error)
{
    const struct initialiser *work = context;
    const struct problem *problem = work->problem;
    const int line = work->block.size[0], components = work->lbm->components;
    const double start[3] = {first[0] + 0.5, first[1] + 0.5, first[2] + 0.5};
    double *samples = malloc(sizeof(double[4]) * line);
    if (!samples)
        return OUT_OF_MEMORY(error);

    struct initial_row row = {.first = first, .pressure = samples};
    int history[3];
    find_neighbours(work, first, &row);
    if (field_is_uniform(&problem->initial.pressure))
        lbm_sample_drop(problem, start, line, samples);
    else
        problem_sample_initial_pressure(problem, start, line, samples);
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        double *force = samples + (axis + 1) * (int64_t)line;
        lbm_sample_force(problem, axis, first, line, force);
        row.force[axis] = force;
        history[axis] = lbm_history_component(problem, axis);
    }
    for (int x = 0; x < line; x++) {
        const struct initial_cell cell = cell_at(work, &row, x);
        double state[MAX_COMPONENTS] = {0};
        populations_of(problem, &cell, state);
        for (int axis = 0; axis < problem->grid.dimensions; axis++)
            for (int b = 0; b < problem->grid.dimensions && history[axis] != NO_COMPONENT; b++)
                state[history[axis] + HISTORY_VELOCITY + b] = cell.velocity[b] + cell.force[b] / 2;
        for (int component = 0; component < components; component++)
            tier_set(work->lbm->base.setup.tier, work->host,
                     ((size_t)number * components + component) * line + x, state[component]);
    }
    free(samples);
    return STATUS_OK;
}

static size_t state_bytes(const struct lbm *lbm, int64_t rows)
{
    return (size_t)rows * lbm->layout.region.size[0] * lbm->components *
           tier_bytes(lbm->base.setup.tier);
}

/* The block below has left the velocity of the two lowest sheets. */
static status fill_block(struct initialiser *work, orch_error *error)
{
    const struct solver_setup *setup = &work->lbm->base.setup;
    const orch_region *block = &work->block;
    const int reach = work->problem->grid.dimensions == 3;
    const int known = block->lower[2] == work->lbm->layout.region.lower[2] ? 0 : 2;
    const orch_region around = {
        {block->lower[0] - 1, block->lower[1] - 1, block->lower[2] - reach + known},
        {block->size[0] + 2, block->size[1] + 2, block->size[2] + 2 * reach - known}};
    TRY(parallel_rows(&around, 3 * FORMULA_COST, sample_velocity, work, error));
    TRY(parallel_rows(block, CELL_COST, fill_row, work, error));
    if (work->host == work->device)
        return STATUS_OK;
    return device_upload(setup->device, setup->stream, work->device, work->host,
                         state_bytes(work->lbm, region_rows(block)), error);
}

/* A uniform state is worked out once, for the first block, which is the largest. */
static status fill_blocks(struct initialiser *work, orch_error *error)
{
    const struct solver_setup *setup = &work->lbm->base.setup;
    const orch_region *box = &work->lbm->layout.region;
    for (int y = 0; y < box->size[1]; y += work->rows)
        for (int z = 0; z < box->size[2]; z += work->depth) {
            work->block = (orch_region){{box->lower[0], box->lower[1] + y, box->lower[2] + z},
                                        {box->size[0], MIN(work->rows, box->size[1] - y),
                                         MIN(work->depth, box->size[2] - z)}};
            if (!work->uniform || (y == 0 && z == 0))
                TRY(fill_block(work, error));
            TRY(lbm_import_state(&work->lbm->base, &work->block, work->device, error));
            if (work->host == work->device)
                TRY(setup->device->ops->wait_stream(setup->device, setup->stream, error));
        }
    return setup->device->ops->wait_stream(setup->device, setup->stream, error);
}

static bool starts_uniform(const struct initialiser *work)
{
    const struct problem *problem = work->problem;
    bool uniform = field_is_uniform(&problem->initial.velocity) &&
                   field_is_uniform(&problem->initial.pressure) &&
                   field_is_uniform(&problem->force) && problem->initial.noise == 0;
    for (int axis = 0; axis < 3; axis++)
        uniform = uniform && work->checkerboard[axis] == 0 &&
                  problem->boundaries[axis][0].excess == problem->boundaries[axis][1].excess;
    return uniform;
}

/* Each block that is worked out starts the threads, and costs a GPU a copy and a wait. */
static void choose_blocks(struct initialiser *work, bool on_host)
{
    const orch_region *box = &work->lbm->layout.region;
    const bool small =
        work->uniform || (on_host && parallel_threads(region_cells(box), CELL_COST) == 1);
    const int64_t rows = small ? SMALL_BLOCK_CELLS / box->size[0]
                               : LARGE_BLOCK_BYTES / (int64_t)state_bytes(work->lbm, 1);
    work->rows = (int)MIN(box->size[1], MAX(1, rows));
    work->depth = (int)MIN(box->size[2], MAX(1, rows / work->rows));
}

status lbm_initialise(struct solver *solver, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    struct device *device = solver->setup.device;
    const bool on_host = device->capabilities.is_host;
    struct initialiser work = {.lbm = lbm, .problem = solver->setup.problem};
    TRY(lbm_find_checkerboard(work.problem, work.checkerboard, error));
    work.uniform = starts_uniform(&work);
    choose_blocks(&work, on_host);
    solver->step = 0;
    lbm->collided_step = -1;

    const size_t bytes = state_bytes(lbm, (int64_t)work.rows * work.depth);
    TRY(device->ops->allocate(device, bytes, &work.device, error));
    work.host = on_host ? work.device : malloc(bytes);
    work.velocity = malloc(sizeof(double[3]) * (work.depth + 2) * (work.rows + 2) *
                           ((size_t)lbm->layout.region.size[0] + 2));
    const status result =
        work.velocity && work.host ? fill_blocks(&work, error) : OUT_OF_MEMORY(error);
    if (!on_host)
        free(work.host);
    free(work.velocity);
    device->ops->release(device, work.device);
    TRY(result);
    return scalar_initialise(solver, lbm_next_step(lbm).before, error);
}
