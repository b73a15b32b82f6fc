/* The initial state, worked out on the host in double precision, a block of rows at a time. */
#include <stdlib.h>

#include "physics/lbm/internal.h"
#include "support/common.h"

enum { BLOCK_CELLS = 1 << 15 };

/* In lattice units. */
struct initial_cell {
    double density, velocity[3], force[3];
    double gradient[3][3]; /* of velocity a along b */
};

/* A block is some rows of one z. The velocity is known in a layer around it too. */
struct initialiser {
    struct lbm *lbm;
    const struct problem *problem;
    int rows;
    double *velocity; /* [z mod 3][component][y][x] */
    double *row;      /* the pressure and three forces */
    void *host, *device;
};

static double *velocity_row(const struct initialiser *work, int z, int component, int y)
{
    const int64_t line = work->lbm->layout.region.size[0] + 2;
    const int sheet = (z % 3 + 3) % 3 * 3 + component;
    return work->velocity + (sheet * (int64_t)(work->rows + 2) + y + 1) * line + 1;
}

static bool in_domain(const struct grid *grid, int axis, int index)
{
    return axis < grid->dimensions &&
           (grid->periodic[axis] || (index >= 0 && index < grid->cells[axis]));
}

static void sample_velocity(const struct initialiser *work, const struct region *block, int z)
{
    const struct problem *problem = work->problem;
    const int count = block->size[0] + 2;
    for (int component = 0; component < problem->grid.dimensions; component++)
        for (int y = -1; y <= block->size[1]; y++) {
            const double start[3] = {block->lower[0] - 0.5, block->lower[1] + y + 0.5, z + 0.5};
            double *values = velocity_row(work, z, component, y) - 1;
            problem_sample_initial_velocity(problem, component, start, count, values);
            for (int x = 0; x < count; x++)
                values[x] /= problem->discrete.velocity_unit;
        }
}

/* Differences are central, or one-sided at the domain's ends. */
static struct initial_cell cell_at(const struct initialiser *work, const struct region *block,
                                   int x, int y)
{
    const struct grid *grid = &work->problem->grid;
    const int line = block->size[0], z = block->lower[2];
    const int global[3] = {block->lower[0] + x, block->lower[1] + y, z};
    struct initial_cell cell = {.density =
                                    3 * work->row[x] / work->problem->discrete.pressure_unit};
    for (int b = 0; b < grid->dimensions; b++) {
        int ahead[3] = {x, y, z}, behind[3] = {x, y, z};
        ahead[b] += in_domain(grid, b, global[b] + 1);
        behind[b] -= in_domain(grid, b, global[b] - 1);
        const double scale = ahead[b] - behind[b] == 2 ? 0.5 : 1;
        for (int a = 0; a < grid->dimensions; a++)
            cell.gradient[a][b] = scale * (velocity_row(work, ahead[2], a, ahead[1])[ahead[0]] -
                                           velocity_row(work, behind[2], a, behind[1])[behind[0]]);
        cell.velocity[b] = velocity_row(work, z, b, y)[x];
        cell.force[b] = work->row[(b + 1) * (int64_t)line + x];
    }
    return cell;
}

/* The equilibrium, less half the force, plus the viscous stress that the flow would otherwise have
 * to build up with a jolt. The second moment is u u - (u F + F u) / 2 - 2/3 tau S. */
static void populations_of(const struct problem *problem, const struct initial_cell *cell,
                           double *populations)
{
    const int dimensions = problem->grid.dimensions;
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
    populations[0] = lattice_weight(dimensions, 0) * isotropic;
    for (int pair = 0; pair < lattice_directions(dimensions) / 2; pair++) {
        const struct lattice_pair c = lattice_pair(pair);
        const double w = lattice_length_weight(dimensions, lattice_length(pair));
        const double even =
            isotropic + 4.5 * (flux[c.first][c.first] + c.sign * c.sign * flux[c.second][c.second] +
                               2 * c.sign * flux[c.first][c.second]);
        const double odd = 3 * (momentum[c.first] + c.sign * momentum[c.second]);
        populations[2 * pair + 1] = w * (even + odd);
        populations[2 * pair + 2] = w * (even - odd);
    }
}

/* History is written for every cell; the import takes it only from an outlet's. */
static void fill_row(const struct initialiser *work, const struct region *block, int y)
{
    const struct problem *problem = work->problem;
    const int line = block->size[0], components = work->lbm->components;
    const int first[3] = {block->lower[0], block->lower[1] + y, block->lower[2]};
    const double start[3] = {first[0] + 0.5, first[1] + 0.5, first[2] + 0.5};
    int history[3];
    problem_sample_scalar(problem, &problem->initial.pressure, start, line, work->row);
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        lbm_sample_force(problem, axis, first, line, work->row + (axis + 1) * (int64_t)line);
        history[axis] = lbm_history_component(problem, axis);
    }
    for (int x = 0; x < line; x++) {
        const struct initial_cell cell = cell_at(work, block, x, y);
        double state[MAX_COMPONENTS] = {0};
        populations_of(problem, &cell, state);
        for (int axis = 0; axis < problem->grid.dimensions; axis++)
            if (history[axis] != NO_COMPONENT)
                state[history[axis] + HISTORY_VELOCITY] =
                    cell.velocity[axis] + cell.force[axis] / 2;
        for (int component = 0; component < components; component++)
            tier_set(work->lbm->base.setup.tier, work->host,
                     ((size_t)y * components + component) * line + x, state[component]);
    }
}

static size_t state_bytes(const struct lbm *lbm, int rows)
{
    return (size_t)rows * lbm->layout.region.size[0] * lbm->components *
           tier_bytes(lbm->base.setup.tier);
}

static status fill_block(const struct initialiser *work, const struct region *block,
                         struct error *error)
{
    const struct solver_setup *setup = &work->lbm->base.setup;
    const int z = block->lower[2], reach = work->problem->grid.dimensions == 3;
    const bool lowest = z == work->lbm->layout.region.lower[2];
    for (int sheet = lowest ? z - reach : z + reach; sheet <= z + reach; sheet++)
        sample_velocity(work, block, sheet);
    for (int y = 0; y < block->size[1]; y++)
        fill_row(work, block, y);
    return device_upload(setup->device, setup->stream, work->device, work->host,
                         state_bytes(work->lbm, block->size[1]), error);
}

/* A uniform state is worked out once, for the first block, which is the largest. */
static status fill_blocks(const struct initialiser *work, struct error *error)
{
    const struct problem *problem = work->problem;
    const struct region *box = &work->lbm->layout.region;
    const bool uniform = field_is_uniform(&problem->initial.velocity) &&
                         field_is_uniform(&problem->initial.pressure) &&
                         field_is_uniform(&problem->force) && problem->initial.noise == 0;
    for (int y = 0; y < box->size[1]; y += work->rows)
        for (int z = 0; z < box->size[2]; z++) {
            const struct region block = {{box->lower[0], box->lower[1] + y, box->lower[2] + z},
                                         {box->size[0], MIN(work->rows, box->size[1] - y), 1}};
            if (!uniform || (y == 0 && z == 0))
                TRY(fill_block(work, &block, error));
            TRY(lbm_import_state(&work->lbm->base, &block, work->device, error));
        }
    const struct solver_setup *setup = &work->lbm->base.setup;
    return setup->device->ops->wait_stream(setup->device, setup->stream, error);
}

status lbm_initialise(struct solver *solver, struct error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    struct device *device = solver->setup.device;
    const int *size = lbm->layout.region.size;
    const int rows = MIN(size[1], MAX(1, BLOCK_CELLS / size[0]));
    struct initialiser work = {
        .lbm = lbm,
        .problem = solver->setup.problem,
        .rows = rows,
        .velocity = malloc(sizeof(double[3][3]) * (rows + 2) * ((size_t)size[0] + 2)),
        .row = malloc(sizeof(double[4]) * size[0]),
        .host = malloc(state_bytes(lbm, rows))};
    solver->step = 0;
    lbm->collided_step = -1;

    status result = work.velocity && work.row && work.host
                        ? device->ops->allocate(device, state_bytes(lbm, rows), &work.device, error)
                        : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        result = fill_blocks(&work, error);
    device->ops->release(device, work.device);
    free(work.velocity);
    free(work.row);
    free(work.host);
    return result;
}
