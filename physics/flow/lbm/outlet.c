/* Pressure outlets: see feed_outlet in boundary_kernels.c. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "support/common.h"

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

/* The share of a wave that an outlet forgets in a step. At 0.278 for each passage of sound, the
 * slowest wave in a duct with one closed end is critically damped. But the outlet then resists a
 * change of flow like 3.6 more lengths of duct, so outlets that drive a flow forget faster. */
static double forgetting(const struct problem *problem, int axis)
{
    int inlets = 0, outlets = 0;
    for (int face = 0; face < 6; face++) {
        inlets += problem->boundaries[face / 2][face % 2].type == BOUNDARY_INLET;
        outlets += problem->boundaries[face / 2][face % 2].type == BOUNDARY_OUTLET;
    }
    const double a_passage = inlets == 0 && outlets > 1 ? 2 * M_PI : 0.278;
    return MIN(0.25, a_passage * problem->discrete.sound_speed / problem->grid.cells[axis]);
}

static status feed(struct lbm *lbm, const struct outlet *outlet, const orch_region *block,
                   orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const struct layout *layout = &lbm->layout;
    const int axis = outlet->axis, outward = 2 * outlet->side - 1;
    const double pressure = problem->boundaries[axis][outlet->side].pressure;
    struct outlet_arguments arguments = {
        .cells = lbm_cells_at(lbm, block->lower),
        .history = history_at(lbm, outlet, block->lower),
        .axis = axis,
        .guard = lbm_guard(lbm, 0, 1),
        .density = constant_of(3 * pressure / problem->discrete.pressure_unit),
        .impedance = constant_of(outward / problem->discrete.sound_speed),
        .memory = constant_of(1 - forgetting(problem, axis))};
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
    const int64_t line = region->size[0], row = line * lbm->components;
    const int64_t stride[3] = {1, row, row * region->size[1]};
    for (int index = 0; index < lbm->outlet_count; index++) {
        const struct outlet *outlet = &lbm->outlets[index];
        orch_region block;
        if (!overlap(&outlet->cells, region, &block))
            continue;
        int64_t first = line * lbm_history_component(lbm->base.setup.problem, outlet->axis);
        for (int axis = 0; axis < 3; axis++)
            first += (block.lower[axis] - region->lower[axis]) * stride[axis];
        const struct history_arguments arguments = {.cells = lbm_cells_at(lbm, block.lower),
                                                    .history = history_at(lbm, outlet, block.lower),
                                                    .view = lbm_value(lbm, view, first),
                                                    .component = line,
                                                    .row = stride[1],
                                                    .plane = stride[2],
                                                    .importing = importing,
                                                    .guard = lbm_guard(lbm, 0, 0)};
        TRY(LBM_LAUNCH(lbm, LBM_MOVE_HISTORY, extent_of(&block), &arguments, HISTORY_VALUES,
                       error));
    }
    return STATUS_OK;
}
