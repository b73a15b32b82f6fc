/* Pressure outlets: see feed_outlet in boundary_kernels.c.
 *
 * An outlet copies the cell inside, at the pressure p + rho c u', which lets sound leave. Here c
 * is the lattice's speed of sound, and u' is the normal velocity less its running mean, whose rate
 * damps a duct's slowest wave critically. Outlets that drive or divide a flow take less of u', so
 * as not to slow its start.
 *
 * No collision damps a velocity that alternates from cell to cell and from step to step. So an
 * outlet copies the velocity along its face as the mean of two steps. Without an outlet, that mode
 * is taken out of the initial state. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

void lbm_sample_drop(const struct problem *problem, const double start[3], int count,
                     double *values)
{
    int outlets = 0, axis = NO_AXIS;
    for (int across = 0; across < 3; across++) {
        const struct boundary *ends = problem->boundaries[across];
        const int open = is_open_outlet(&ends[0]) + is_open_outlet(&ends[1]);
        outlets += open;
        axis = open == 2 ? across : axis;
    }
    memset(values, 0, (size_t)count * sizeof *values);
    for (int x = 0; x < count && outlets == 2 && axis != NO_AXIS; x++) {
        const struct boundary *ends = problem->boundaries[axis];
        const double share = (start[axis] + (axis == 0 ? x : 0)) / problem->grid.cells[axis];
        values[x] = (1 - share) * ends[0].excess + share * ends[1].excess;
    }
}

int lbm_find_outlets(const struct problem *problem, const orch_box *box, struct outlet outlets[6])
{
    int count = 0;
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        for (int side = 0; side < 2; side++) {
            if (lbm_box_end(problem, box, axis, side) != END_OUTLET)
                continue;
            struct outlet *outlet = &outlets[count++];
            *outlet = (struct outlet){.axis = axis, .side = side, .cells = box->region};
            outlet->cells.lower[axis] += side * (box->region.size[axis] - 1);
            outlet->cells.size[axis] = 1;
        }
    return count;
}

/* Whether they share any cell. */
static bool overlap(const orch_region *a, const orch_region *b, orch_region *shared)
{
    for (int axis = 0; axis < 3; axis++) {
        shared->lower[axis] = MAX(a->lower[axis], b->lower[axis]);
        shared->size[axis] = MIN(a->lower[axis] + a->size[axis], b->lower[axis] + b->size[axis]) -
                             shared->lower[axis];
        if (shared->size[axis] <= 0)
            return false;
    }
    return true;
}

static struct outlet_history history_at(const struct lbm *lbm, const struct outlet *outlet,
                                        const int first[3])
{
    const int *size = outlet->cells.size;
    struct outlet_history history = {.stride = {1, size[0], (int64_t)size[0] * size[1]}};
    int64_t index = 0;
    for (int axis = 0; axis < 3; axis++)
        index += (first[axis] - outlet->cells.lower[axis]) * history.stride[axis];
    history.values = lbm_value(lbm, outlet->history, index * HISTORY_VALUES);
    return history;
}

/* In the outlet's staging, x fastest, with two layers along its axis. */
static int64_t staged_stride(const struct outlet *outlet, int axis)
{
    int64_t stride = 1;
    for (int lower = 0; lower < axis; lower++)
        stride *= lower == outlet->axis ? 2 : outlet->cells.size[lower];
    return stride;
}

static struct cells staged_at(const struct lbm *lbm, const struct outlet *outlet,
                              const int first[3])
{
    int64_t index = outlet->side * staged_stride(outlet, outlet->axis);
    for (int axis = 0; axis < 3; axis++)
        index += (first[axis] - outlet->cells.lower[axis]) * staged_stride(outlet, axis);
    return lbm_staged_at(lbm, &outlet->staging, staged_stride(outlet, 1), staged_stride(outlet, 2),
                         index);
}

/* The same block of an outlet's cells, so many layers further out. */
static orch_region moved_out(const struct outlet *outlet, orch_region block, int layers)
{
    block.lower[outlet->axis] += layers * (2 * outlet->side - 1);
    return block;
}

/* What arrives in a block of the outlet's cells, or of those behind them. */
static status find_arriving(const struct lbm *lbm, const struct lbm_step *step,
                            const struct outlet *outlet, const orch_region *block,
                            struct cells *cells, orch_error *error)
{
    *cells = lbm->sparse.map ? staged_at(lbm, outlet, block->lower)
                             : lbm_cells_at(lbm, (int)(step->number & 1), block->lower);
    return lbm->sparse.map ? lbm_stage(lbm, step, block, cells, STAGE_ARRIVING, error) : STATUS_OK;
}

static int count_faces(const struct problem *problem, enum boundary_type type)
{
    int count = 0;
    for (int face = 0; face < 6; face++)
        count += problem->boundaries[face / 2][face % 2].type == type;
    return count;
}

/* An outlet has a share of the impedance of sound, and forgets a wave at a rate for each passage of
 * sound. It then resists a change of flow like share / rate more lengths of duct. */
struct absorption {
    double share, rate;
};

/* Outlets that drive a flow would hold it back, and those that divide one would send it the wrong
 * way at first. These add under 1% and 10% to its inertia. */
static const struct absorption light = {0.05, 2 * M_PI}, dividing = {0.25, 2.5};

/* At the whole impedance, this damps the slowest wave in a duct with one closed end critically. */
static const double critical_rate = 0.278;

/* The share of that wave which friction at the duct's walls leaves for the outlet to damp. An
 * outlet that takes more than it must is slow to find its profile. */
static double undamped_share(const struct problem *problem, int axis)
{
    const int *cells = problem->grid.cells;
    double friction = 0;
    for (int across = 0; across < problem->grid.dimensions; across++) {
        const struct boundary *ends = problem->boundaries[across];
        const int walls = (ends[0].type == BOUNDARY_WALL) + (ends[1].type == BOUNDARY_WALL);
        if (across != axis)
            friction +=
                (problem->discrete.tau - 0.5) / 3 * pow(M_PI / 2 * walls / cells[across], 2);
    }
    const double frequency = M_PI / 2 * problem->discrete.sound_speed / cells[axis];
    return MAX(1 - friction / frequency, light.share);
}

/* As in struct outlet_arguments. */
struct response {
    double impedance, forgotten;
};

/* A pulsing flow never settles, so an outlet that went on resisting would never hold its pressure.
 * It damps the sound of the start, and then gives way over some passages of sound. */
static struct absorption faded(struct absorption absorbs, double passages)
{
    const struct absorption faint = {0.02, light.rate};
    const double share = fmin(fmax((passages - 12) / 24, 0), 1),
                 gone = share * share * (3 - 2 * share);
    return (struct absorption){absorbs.share + gone * (faint.share - absorbs.share),
                               1 / (1 / absorbs.rate + gone * (1 / faint.rate - 1 / absorbs.rate))};
}

static struct response response_of(const struct problem *problem, const struct outlet *outlet,
                                   int64_t step)
{
    const double sound_speed = problem->discrete.sound_speed;
    const double share = undamped_share(problem, outlet->axis);
    const struct absorption damping = {share, critical_rate / share};
    struct absorption absorbs = count_faces(problem, BOUNDARY_OUTLET) == 1  ? damping
                                : count_faces(problem, BOUNDARY_INLET) == 0 ? light
                                                                            : dividing;
    if (problem->opening_rate > 0 || problem->mover_rate > 0)
        absorbs = faded(absorbs, (double)step * sound_speed / problem->grid.cells[outlet->axis]);
    return (struct response){
        absorbs.share * (2 * outlet->side - 1) / sound_speed,
        MIN(0.25, absorbs.rate * sound_speed / problem->grid.cells[outlet->axis])};
}

/* With S the rate of strain across the face, a copy raises the face's pressure by S / 2. It is to
 * be raised by nu S / 2, as FVM's is. */
static status watch(const struct lbm *lbm, const struct lbm_step *step, const struct outlet *outlet,
                    const orch_region *block, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct response response = response_of(problem, outlet, step->number);
    const int axis = outlet->axis, outward = 2 * outlet->side - 1;
    const double density = outward * (problem->discrete.tau - 3.5) / 2;
    struct stretching_arguments arguments = {
        .history = history_at(lbm, outlet, block->lower),
        .axis = axis,
        .inward =
            -outward * (lbm->sparse.map ? staged_stride(outlet, axis) : lbm->layout.stride[axis]),
        .gain = constant_of(density / response.impedance * response.forgotten /
                            (1 - response.forgotten)),
        .guard = step->before};
    const orch_region behind = moved_out(outlet, *block, -1);
    TRY(find_arriving(lbm, step, outlet, &behind, &arguments.cells, error));
    TRY(find_arriving(lbm, step, outlet, block, &arguments.cells, error));
    return STEP_LAUNCH(lbm, step, LBM_ADD_STRETCHING, extent_of(block), &arguments,
                       4 * lbm->layout.directions, error);
}

static status feed_in_place(const struct lbm *lbm, const struct lbm_step *step,
                            const struct outlet *outlet, const orch_region *block,
                            struct outlet_arguments *arguments, orch_error *error)
{
    const struct layout *layout = &lbm->layout;
    const int parity = (int)(step->number & 1), outward = 2 * outlet->side - 1;
    arguments->cells = lbm_cells_at(lbm, parity, block->lower);
    for (int direction = 0; direction < layout->directions; direction++) {
        const int64_t leaving =
            layout_cell(layout, block->lower) + layout_leaving(layout, !parity, direction);
        arguments->cells.populations[direction] = lbm_population(lbm, leaving);
        if (lattice_velocity(direction, outlet->axis) == -outward)
            arguments->beyond[direction] =
                lbm_population(lbm, leaving + outward * layout->stride[outlet->axis]);
    }
    return STEP_LAUNCH(lbm, step, LBM_FEED_OUTLET, extent_of(block), arguments,
                       4 * layout->directions, error);
}

/* The cells beyond are made in the staging's second layer. */
static status feed_staged(const struct lbm *lbm, const struct lbm_step *step,
                          const struct outlet *outlet, const orch_region *block,
                          struct outlet_arguments *arguments, orch_error *error)
{
    const orch_region beyond = moved_out(outlet, *block, 1);
    struct cells made = staged_at(lbm, outlet, moved_out(outlet, *block, -1).lower);
    made.flags = NULL;
    for (int direction = 0; direction < lbm->layout.directions; direction++)
        if (lattice_velocity(direction, outlet->axis) != 1 - 2 * outlet->side)
            made.populations[direction] = NULL;
    memcpy(arguments->beyond, made.populations, sizeof arguments->beyond);
    arguments->cells = staged_at(lbm, outlet, block->lower);
    TRY(lbm_stage(lbm, step, block, &arguments->cells, STAGE_LEAVING, error));
    TRY(STEP_LAUNCH(lbm, step, LBM_FEED_OUTLET, extent_of(block), arguments,
                    4 * lbm->layout.directions, error));
    return lbm_stage(lbm, step, &beyond, &made, STAGE_LEAVING | STAGE_RETURNING, error);
}

static status feed(const struct lbm *lbm, const struct lbm_step *step, const struct outlet *outlet,
                   const orch_region *block, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct layout *layout = &lbm->layout;
    const int axis = outlet->axis, outward = 2 * outlet->side - 1;
    const struct boundary *boundary = &problem->boundaries[axis][outlet->side];
    const double pressure =
        boundary->excess +
        outlet_change(boundary, ((double)step->number + 0.5) * problem->discrete.dt);
    const struct response response = response_of(problem, outlet, step->number);
    struct outlet_arguments arguments = {
        .history = history_at(lbm, outlet, block->lower),
        .axis = axis,
        .guard = step->across,
        .density = constant_of(3 * pressure / problem->discrete.pressure_unit),
        .impedance = constant_of(response.impedance),
        .memory = constant_of(1 - response.forgotten)};
    arguments.intake = constant_of(-outward * 1.5 / MAX(problem->discrete.tau - 0.5, 1e-9));
    memcpy(arguments.straightened, lbm->straightened, sizeof lbm->straightened);
    for (int length = 0; length < LINK_LENGTHS; length++)
        arguments.gain[length] = constant_of(2 * lattice_length_weight(layout->directions, length));
    return (lbm->sparse.map ? feed_staged : feed_in_place)(lbm, step, outlet, block, &arguments,
                                                           error);
}

status lbm_watch_outlets(const struct lbm *lbm, const struct lbm_step *step,
                         const orch_region *region, orch_error *error)
{
    orch_region block;
    for (int index = 0; index < lbm->outlet_count; index++)
        if (overlap(&lbm->outlets[index].cells, region, &block))
            TRY(watch(lbm, step, &lbm->outlets[index], &block, error));
    return STATUS_OK;
}

status lbm_feed_outlets(const struct lbm *lbm, const struct lbm_step *step,
                        const orch_region *region, orch_error *error)
{
    orch_region block;
    for (int index = 0; index < lbm->outlet_count; index++)
        if (overlap(&lbm->outlets[index].cells, region, &block))
            TRY(feed(lbm, step, &lbm->outlets[index], &block, error));
    return STATUS_OK;
}

status lbm_move_history(struct lbm *lbm, const orch_region *region, void *view, bool importing,
                        orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct lbm_step step = lbm_next_step(lbm);
    const int64_t line = region->size[0], row = line * lbm->components;
    const int64_t stride[3] = {1, row, row * region->size[1]};
    for (int index = 0; index < lbm->outlet_count; index++) {
        const struct outlet *outlet = &lbm->outlets[index];
        orch_region block;
        if (!overlap(&outlet->cells, region, &block))
            continue;
        int64_t first = line * lbm_history_component(problem, outlet->axis);
        for (int axis = 0; axis < 3; axis++)
            first += (block.lower[axis] - region->lower[axis]) * stride[axis];
        struct history_arguments arguments = {.history = history_at(lbm, outlet, block.lower),
                                              .view = lbm_value(lbm, view, first),
                                              .component = line,
                                              .row = stride[1],
                                              .plane = stride[2],
                                              .values = lbm_history_values(problem),
                                              .importing = importing,
                                              .guard = step.before};
        TRY(find_arriving(lbm, &step, outlet, &block, &arguments.cells, error));
        TRY(LBM_LAUNCH(lbm, LBM_MOVE_HISTORY, extent_of(&block), &arguments, HISTORY_VALUES,
                       error));
    }
    return STATUS_OK;
}
