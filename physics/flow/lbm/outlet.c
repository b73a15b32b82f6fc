/* Pressure outlets: see feed_outlet in boundary_kernels.c. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/openings.h"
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

static bool outlets_drive(const struct problem *problem)
{
    int inlets = 0, outlets = 0;
    for (int face = 0; face < 6; face++) {
        inlets += problem->boundaries[face / 2][face % 2].type == BOUNDARY_INLET;
        outlets += problem->boundaries[face / 2][face % 2].type == BOUNDARY_OUTLET;
    }
    return inlets == 0 && outlets > 1;
}

/* An outlet has a share of the impedance of sound, and forgets a wave at a rate for each passage of
 * sound. It then resists a change of flow like share / rate more lengths of duct. */
struct absorption {
    double share, rate;
};

/* Outlets that drive a flow would hold it back. These add under 1% to its inertia. */
static const struct absorption light = {0.05, 2 * M_PI};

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

static struct response response_of(const struct problem *problem, const struct outlet *outlet)
{
    const double sound_speed = problem->discrete.sound_speed;
    const double share = undamped_share(problem, outlet->axis);
    const struct absorption damping = {share, critical_rate / share};
    const struct absorption absorbs = outlets_drive(problem) ? light : damping;
    return (struct response){
        absorbs.share * (2 * outlet->side - 1) / sound_speed,
        MIN(0.25, absorbs.rate * sound_speed / problem->grid.cells[outlet->axis])};
}

/* With S the rate of strain across the face, a copy raises the face's pressure by S / 2. It is to
 * be raised by nu S / 2, as FVM's is. */
status lbm_watch_outlets(struct lbm *lbm, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    for (int index = 0; index < lbm->outlet_count; index++) {
        const struct outlet *outlet = &lbm->outlets[index];
        const struct response response = response_of(problem, outlet);
        const int outward = 2 * outlet->side - 1;
        const double density = outward * (problem->discrete.tau - 3.5) / 2;
        const struct stretching_arguments arguments = {
            .cells = lbm_cells_at(lbm, outlet->cells.lower),
            .history = history_at(lbm, outlet, outlet->cells.lower),
            .axis = outlet->axis,
            .inward = -outward * lbm->layout.stride[outlet->axis],
            .gain = constant_of(density / response.impedance * response.forgotten /
                                (1 - response.forgotten)),
            .guard = lbm_guard(lbm, 0, 0)};
        TRY(LBM_LAUNCH(lbm, LBM_ADD_STRETCHING, extent_of(&outlet->cells), &arguments,
                       4 * lbm->layout.directions, error));
    }
    return STATUS_OK;
}

static status feed(struct lbm *lbm, const struct outlet *outlet, const orch_region *block,
                   orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct layout *layout = &lbm->layout;
    const int axis = outlet->axis, outward = 2 * outlet->side - 1;
    const double pressure = problem->boundaries[axis][outlet->side].excess;
    const struct response response = response_of(problem, outlet);
    struct outlet_arguments arguments = {
        .cells = lbm_cells_at(lbm, block->lower),
        .history = history_at(lbm, outlet, block->lower),
        .axis = axis,
        .guard = lbm_guard(lbm, 0, 1),
        .density = constant_of(3 * pressure / problem->discrete.pressure_unit),
        .impedance = constant_of(response.impedance),
        .memory = constant_of(1 - response.forgotten)};
    arguments.intake = constant_of(-outward * 1.5 / MAX(problem->discrete.tau - 0.5, 1e-9));
    memcpy(arguments.straightened, lbm->straightened, sizeof lbm->straightened);
    for (int length = 0; length < LINK_LENGTHS; length++)
        arguments.gain[length] = constant_of(2 * lattice_length_weight(layout->directions, length));
    for (int direction = 0; direction < layout->directions; direction++) {
        const int64_t leaving =
            layout_cell(layout, block->lower) + layout_leaving(layout, !lbm_parity(lbm), direction);
        arguments.cells.populations[direction] = lbm_population(lbm, leaving);
        if (lattice_velocity(direction, axis) == -outward)
            arguments.beyond[direction] =
                lbm_population(lbm, leaving + outward * layout->stride[axis]);
    }
    return LBM_LAUNCH(lbm, LBM_FEED_OUTLET, extent_of(block), &arguments, 4 * layout->directions,
                      error);
}

status lbm_feed_outlets(struct lbm *lbm, const orch_region *region, orch_error *error)
{
    orch_region block;
    for (int index = 0; index < lbm->outlet_count; index++)
        if (overlap(&lbm->outlets[index].cells, region, &block))
            TRY(feed(lbm, &lbm->outlets[index], &block, error));
    return STATUS_OK;
}

status lbm_move_history(struct lbm *lbm, const orch_region *region, void *view, bool importing,
                        orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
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
        const struct history_arguments arguments = {.cells = lbm_cells_at(lbm, block.lower),
                                                    .history = history_at(lbm, outlet, block.lower),
                                                    .view = lbm_value(lbm, view, first),
                                                    .component = line,
                                                    .row = stride[1],
                                                    .plane = stride[2],
                                                    .values = lbm_history_values(problem),
                                                    .importing = importing,
                                                    .guard = lbm_guard(lbm, 0, 0)};
        TRY(LBM_LAUNCH(lbm, LBM_MOVE_HISTORY, extent_of(&block), &arguments, HISTORY_VALUES,
                       error));
    }
    return STATUS_OK;
}
