/* Bodies that move: their shapes on the device, and the blocks of cells that they reach. */
#include <math.h>
#include <stdlib.h>

#include "physics/flow/lbm/cover_arguments.h"
#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/mover.h"

static int64_t entries_before(const struct problem *problem, int mover)
{
    int64_t count = 0;
    for (int index = 0; index < mover; index++) {
        const int *size = problem->movers[index].shape.size;
        count += (int64_t)size[0] * size[1] * size[2];
    }
    return count;
}

double lbm_mover_bytes(const struct problem *problem, orch_tier tier)
{
    return (double)entries_before(problem, problem->mover_count) * (double)tier_bytes(tier);
}

static size_t load_bytes(const struct lbm *lbm)
{
    return LOAD_VALUES * (size_t)region_rows(&lbm->layout.region) *
           tier_bytes(lbm->base.setup.tier);
}

status lbm_place_movers(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const struct problem *problem = setup->problem;
    const size_t bytes = (size_t)lbm_mover_bytes(problem, setup->tier);
    if (bytes == 0)
        return STATUS_OK;
    TRY(setup->device->ops->allocate(setup->device, load_bytes(lbm), &lbm->memory.mover_loads,
                                     error));
    TRY(setup->device->ops->allocate(setup->device, bytes, &lbm->memory.shapes, error));
    void *shapes = malloc(bytes);
    if (!shapes)
        return OUT_OF_MEMORY(error);
    for (int mover = 0; mover < problem->mover_count; mover++) {
        const int64_t first = entries_before(problem, mover),
                      end = entries_before(problem, mover + 1);
        for (int64_t entry = first; entry < end; entry++)
            tier_set(setup->tier, shapes, (size_t)entry,
                     problem->movers[mover].shape.values[entry - first]);
    }
    const status result =
        device_upload(setup->device, setup->stream, lbm->memory.shapes, shapes, bytes, error);
    free(shapes);
    TRY(result);
    return guard_add_constant(&lbm->base.guard, "shapes", lbm->memory.shapes, bytes, error);
}

/* (3 - 8 Lambda) / 12, where Lambda is the product of the even and odd relaxation times, each less
 * a half. */
static double lattice_lag(const struct problem *problem)
{
    const double even = problem->discrete.tau - 0.5;
    const double product = problem->lbm.collision == LBM_TRT   ? problem->lbm.magic
                           : problem->lbm.collision == LBM_BGK ? even * even
                                                               : even / 2;
    return fmax(3 - 8 * product, 0) / 12;
}

/* Where the flow passes a cell faster than viscosity crosses it, a soft wall acts further out than
 * it lies. So it is drawn back by so many cells, which were fitted to spheres at Re 2 to 100. */
static double retreat(const struct problem *problem)
{
    const double reynolds =
        problem->reference.speed * problem->grid.spacing[0] / problem->viscosity;
    return 0.6 / (1 + 14 / (reynolds * reynolds));
}

static struct cover_arguments describe(const struct lbm *lbm, int mover, const struct pose *pose)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct distance_table *shape = &problem->movers[mover].shape;
    const double unit = problem->discrete.velocity_unit / problem->discrete.dt;
    struct cover_arguments arguments = {
        .table = lbm_value(lbm, lbm->memory.shapes, entries_before(problem, mover)),
        .height = lbm->layout.region.size[1],
        .rows = (int)region_rows(&lbm->layout.region),
        .viscosity = constant_of((problem->discrete.tau - 0.5) / 3),
        .lag = constant_of(lattice_lag(problem)),
        .retreat = constant_of(retreat(problem))};
    for (int axis = 0; axis < 3; axis++) {
        arguments.offset[axis] =
            constant_of(0.5 - (pose->center[axis] - floor(pose->center[axis])));
        arguments.last[axis] = shape->size[axis] - 1;
        arguments.table_center[axis] = constant_of(-shape->first[axis] / shape->step);
        for (int along = 0; along < 3; along++)
            arguments.to_table[axis][along] =
                constant_of(pose->to_shape[axis][along] / shape->step);
        arguments.velocity[axis] = constant_of(pose->velocity[axis]);
        arguments.spin[axis] = constant_of(pose->spin[axis]);
        arguments.acceleration[axis] =
            constant_of(pose->acceleration[axis] - problem->statics.slope[axis] / unit);
        arguments.spin_change[axis] = constant_of(pose->spin_change[axis]);
    }
    return arguments;
}

/* The cells of the box that one periodic image of a body reaches along an axis. */
struct reach {
    int lower, size;
    int first; /* as in the arguments */
};

enum { MOST_IMAGES = 4 };

static int find_reaches(const struct lbm *lbm, const struct pose *pose, int axis,
                        struct reach reaches[MOST_IMAGES])
{
    const struct grid *grid = &lbm->base.setup.problem->grid;
    const orch_region *box = &lbm->layout.region;
    const double start = box->lower[axis], end = start + box->size[axis],
                 period = grid->cells[axis];
    const double center = pose->center[axis];
    const bool periodic = axis < grid->dimensions && grid->periodic[axis];
    const bool endless = !isfinite(pose->upper[axis] - pose->lower[axis]);
    if (!isfinite(center))
        return 0;

    /* A body without an end repeats with the domain itself. */
    const double lower = endless ? (periodic ? 0 : start) : floor(center + pose->lower[axis]);
    const double upper =
        endless ? (periodic ? period : end) : floor(center + pose->upper[axis]) + 1;
    int count = 0;
    for (double turns = periodic ? floor((start - upper) / period) + 1 : 0; count < MOST_IMAGES;
         turns++) {
        const double shift = turns * period, from = fmax(lower + shift, start),
                     to = fmin(upper + shift, end);
        if (from >= to)
            break;
        const double first = from - shift - floor(center);
        reaches[count++] =
            (struct reach){(int)from, (int)(to - from), (int)fmin(fmax(first, -1e9), 1e9)};
        if (!periodic)
            break;
    }
    return count;
}

static status launch_blocks(struct lbm *lbm, int mover, bool measuring, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct pose pose = mover_pose(problem, &problem->movers[mover], lbm->base.step);
    const orch_region *box = &lbm->layout.region;
    struct cover_arguments arguments = describe(lbm, mover, &pose);
    struct reach reaches[3][MOST_IMAGES];
    int counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = find_reaches(lbm, &pose, axis, reaches[axis]);

    for (int image = 0; image < counts[0] * counts[1] * counts[2]; image++) {
        orch_region block;
        for (int axis = 0, rest = image; axis < 3; rest /= counts[axis++]) {
            const struct reach *reach = &reaches[axis][rest % counts[axis]];
            block.lower[axis] = reach->lower;
            block.size[axis] = reach->size;
            arguments.first[axis] = reach->first;
        }
        const int64_t index = layout_cell(&lbm->layout, block.lower);
        arguments.cells = lbm_cells_at(lbm, lbm_parity(lbm), block.lower);
        arguments.length = block.size[0];
        for (int axis = 0; axis < problem->grid.dimensions; axis++)
            arguments.force[axis] = lbm_value(lbm, lbm->memory.force[axis], index);
        if (measuring) {
            const int64_t row = (int64_t)(block.lower[2] - box->lower[2]) * box->size[1] +
                                block.lower[1] - box->lower[1];
            arguments.out = lbm_value(lbm, lbm->memory.mover_loads, row);
            TRY(LBM_LAUNCH(lbm, LBM_MEASURE_COVER,
                           ((struct extent){block.size[1], block.size[2], 1}), &arguments,
                           16 * block.size[0], error));
        } else {
            arguments.out = lbm->memory.cover ? lbm_value(lbm, lbm->memory.cover, index) : NULL;
            TRY(LBM_LAUNCH(lbm, LBM_COVER, extent_of(&block), &arguments, 32, error));
        }
    }
    return STATUS_OK;
}

static status cover_with(struct lbm *lbm, int movers, orch_error *error)
{
    struct device *device = lbm->base.setup.device;
    if (lbm->memory.cover)
        TRY(device->ops->clear(device, lbm->base.setup.stream, lbm->memory.cover,
                               (size_t)lbm->layout.length * tier_bytes(lbm->base.setup.tier),
                               error));
    for (int mover = 0; mover < movers; mover++)
        TRY(launch_blocks(lbm, mover, false, error));
    return STATUS_OK;
}

status lbm_cover(struct lbm *lbm, orch_error *error)
{
    return cover_with(lbm, lbm->base.setup.problem->mover_count, error);
}

/* Bodies are measured in their order, each before it adds its own force. */
status lbm_measure_mover(struct solver *solver, int mover, const void **lines, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    struct device *device = solver->setup.device;
    if (mover == 0) {
        TRY(couplings_set_force(solver, (double)solver->step, error));
        TRY(cover_with(lbm, 0, error));
    }
    lbm->forced_step = mover + 1 == solver->setup.problem->mover_count ? solver->step : -1;
    *lines = lbm->memory.mover_loads;
    TRY(device->ops->clear(device, solver->setup.stream, lbm->memory.mover_loads, load_bytes(lbm),
                           error));
    TRY(launch_blocks(lbm, mover, true, error));
    return launch_blocks(lbm, mover, false, error);
}
