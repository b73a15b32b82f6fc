/* The canonical state and the other views. */
#include <stdio.h>

#include "orchestrator/boxes/chunks.h"
#include "orchestrator/boxes/reduce.h"
#include "physics/flow/lbm/internal.h"

static bool has_outlet(const struct problem *problem, int axis)
{
    return problem->boundaries[axis][0].type == BOUNDARY_OUTLET ||
           problem->boundaries[axis][1].type == BOUNDARY_OUTLET;
}

int lbm_history_values(const struct problem *problem)
{
    return HISTORY_VELOCITY + problem->grid.dimensions;
}

int lbm_history_component(const struct problem *problem, int axis)
{
    if (!has_outlet(problem, axis))
        return NO_COMPONENT;
    int component = lbm_directions(problem);
    for (int earlier = 0; earlier < axis; earlier++)
        component += has_outlet(problem, earlier) ? lbm_history_values(problem) : 0;
    return component;
}

/* A new component, at the centre, that is its own mirror image. */
static struct component *add_component(struct state_layout *state)
{
    const int index = state->count++;
    state->components[index] = (struct component){.compared = true,
                                                  .stagger = NO_AXIS,
                                                  .upper_face = NO_COMPONENT,
                                                  .mirror = {{index, 1}, {index, 1}, {index, 1}}};
    return &state->components[index];
}

static void add_history(struct state_layout *state, int dimensions, int axis)
{
    struct component *wave = add_component(state);
    snprintf(wave->name, sizeof wave->name, "outlet_%c_wave", "xyz"[axis]);
    wave->mirror[axis].sign = -1;
    for (int along = 0; along < dimensions; along++) {
        struct component *velocity = add_component(state);
        snprintf(velocity->name, sizeof velocity->name, "outlet_%c_u%c", "xyz"[axis], "xyz"[along]);
        velocity->mirror[along].sign = -1;
    }
}

void lbm_describe_state(const struct problem *problem, struct state_layout *state)
{
    const int dimensions = problem->grid.dimensions;
    *state = (struct state_layout){.revision = lbm_revision(problem)};
    for (int direction = 0; direction < lbm_directions(problem); direction++) {
        struct component *population = add_component(state);
        population->name[0] = 'f';
        for (int axis = 0; axis < dimensions; axis++) {
            population->name[1 + axis] = "-0+"[1 + lattice_velocity(direction, axis)];
            population->mirror[axis].partner = lattice_mirror(direction, axis);
        }
    }
    for (int axis = 0; axis < dimensions; axis++)
        if (has_outlet(problem, axis))
            add_history(state, dimensions, axis);
    couplings_describe_state(problem, state);
}

struct cells lbm_cells_at(const struct lbm *lbm, int parity, const int first[3])
{
    const struct layout *layout = &lbm->layout;
    const int64_t index = layout_cell(layout, first);
    struct cells cells = {.flags = (const uint8_t *)lbm->memory.flags + index,
                          .row = layout->stride[1],
                          .plane = layout->stride[2]};
    for (int direction = 0; direction < layout->directions; direction++)
        cells.populations[direction] =
            lbm_population(lbm, index + layout_arriving(layout, parity, direction));
    return cells;
}

struct collision lbm_collision_at(const struct lbm *lbm, void *const force[3], int64_t index)
{
    struct collision collision = lbm->collision;
    for (int axis = 0; axis < 3; axis++)
        if (force[axis])
            collision.force_field[axis] = lbm_value(lbm, force[axis], index);
    return collision;
}

/* In sparse storage, that of the region's staged copy. */
static struct view_arguments view_of(const struct lbm *lbm, const orch_region *region, void *buffer,
                                     int components)
{
    struct view_arguments view = {.view = buffer,
                                  .components = components,
                                  .fields =
                                      components == FIELD_COUNT ? FIELD_COUNT : FLOW_FIELD_COUNT,
                                  .size = extent_of(region),
                                  .guard = lbm_next_step(lbm).before};
    if (lbm->sparse.map) {
        const int64_t row = lbm_staged_row(region);
        view.cells = lbm_staged_at(lbm, &lbm->staging, row, row * region->size[1], 0);
        view.collision = lbm_collision_at(lbm, lbm->memory.staged_force, 0);
    } else {
        view.cells = lbm_cells_at(lbm, lbm_parity(lbm), region->lower);
        view.collision =
            lbm_collision_at(lbm, lbm->memory.force, layout_cell(&lbm->layout, region->lower));
    }
    return view;
}

static status launch_on_block(struct lbm *lbm, enum lbm_kernel kernel, const orch_region *block,
                              void *buffer, int components, orch_error *error)
{
    const struct lbm_step step = lbm_next_step(lbm);
    const struct view_arguments arguments = view_of(lbm, block, buffer, components);
    const int row_items = kernel == LBM_SUMMARISE_ROWS ? 1 : block->size[0];
    const struct extent extent = {row_items, block->size[1], block->size[2]};
    if (lbm->sparse.map)
        TRY(lbm_stage(lbm, &step, block, &arguments.cells, STAGE_FORCE, error));
    TRY(LBM_LAUNCH(lbm, kernel, extent, &arguments,
                   lbm->layout.directions * (block->size[0] / row_items), error));
    return lbm->sparse.map && kernel == LBM_IMPORT_STATE
               ? lbm_stage(lbm, &step, block, &arguments.cells, STAGE_RETURNING, error)
               : STATUS_OK;
}

static status launch_view(struct lbm *lbm, enum lbm_kernel kernel, const orch_region *region,
                          void *buffer, int components, orch_error *error)
{
    if (!lbm->sparse.map)
        return launch_on_block(lbm, kernel, region, buffer, components, error);
    const size_t line_bytes = kernel == LBM_SUMMARISE_ROWS
                                  ? sizeof(double[SUMMARY_FIGURES])
                                  : region->size[0] * tier_bytes(lbm->base.setup.tier);
    const struct chunk_limit limit = {INT32_MAX,
                                      (int)(lbm->staging.cells / lbm_staged_row(region))};
    for (struct chunk chunk = chunk_first(region, 1, limit); chunk.rows; chunk_next(&chunk))
        TRY(launch_on_block(lbm, kernel, &chunk.region,
                            (char *)buffer + (size_t)chunk.first_row * components * line_bytes,
                            components, error));
    return STATUS_OK;
}

status lbm_export_view(struct solver *solver, enum solver_view view, const orch_region *region,
                       void *buffer, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const int components =
        view == SOLVER_STATE ? lbm->components : fields_in_view(solver->setup.problem, view);
    if (view == SOLVER_STATE) {
        TRY(launch_view(lbm, LBM_EXPORT_STATE, region, buffer, components, error));
        TRY(lbm_move_history(lbm, region, buffer, false, error));
    } else {
        TRY(lbm_ready_force(lbm, error));
        TRY(launch_view(lbm, LBM_EXPORT_FIELDS, region, buffer, components, error));
    }
    return scalar_export(solver, view, region, buffer, components, error);
}

static status sum_populations(struct lbm *lbm, struct guard_entry entry, orch_error *error)
{
    if (lbm->sparse.map) {
        const struct slot_sum_arguments arguments = {
            lbm_sparse_at(lbm, lbm_parity(lbm)), lbm->memory.lattice, entry.as_stored, entry.slots};
        const struct extent places = {(int)lbm->sparse.fluid_cells, lbm->layout.directions, 1};
        return LBM_LAUNCH(lbm, LBM_SUM_STATE, places, &arguments, 1, error);
    }
    struct view_arguments arguments = view_of(lbm, &lbm->layout.region, NULL, 0);
    arguments.guard = entry.slots;
    arguments.as_stored = entry.as_stored;
    return LBM_LAUNCH(lbm, LBM_SUM_STATE, arguments.size, &arguments, lbm->layout.directions,
                      error);
}

status lbm_sum_state(struct solver *solver, struct guard_entry entry, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    TRY(sum_populations(lbm, entry, error));
    TRY(scalar_sum_state(solver, entry, error));
    struct value_span histories[6];
    for (int index = 0; index < lbm->outlet_count; index++) {
        const struct outlet *outlet = &lbm->outlets[index];
        histories[index] =
            (struct value_span){outlet->history, region_cells(&outlet->cells) * HISTORY_VALUES};
    }
    return guard_add_spans(&solver->guard, entry, histories, lbm->outlet_count, false, error);
}

/* At the other parity the state lies in other places, so an import replaces what is there. */
static status follow_parity(struct lbm *lbm, orch_error *error)
{
    if (!guard_is_open(&lbm->base.guard) || lbm->guarded_parity == lbm_parity(lbm))
        return STATUS_OK;
    lbm->guarded_parity = lbm_parity(lbm);
    lbm->base.step++;
    const status result =
        lbm_sum_state(&lbm->base, (struct guard_entry){lbm_next_step(lbm).before}, error);
    lbm->base.step--;
    TRY(result);
    return lbm_sum_state(&lbm->base, (struct guard_entry){lbm_next_step(lbm).before, true}, error);
}

status lbm_import_state(struct solver *solver, const orch_region *region, const void *buffer,
                        orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    lbm->forced_step = -1;
    TRY(follow_parity(lbm, error));
    TRY(scalar_import(solver, region, buffer, lbm->components, lbm_next_step(lbm).before, error));
    TRY(launch_view(lbm, LBM_IMPORT_STATE, region, (void *)buffer, lbm->components, error));
    return lbm_move_history(lbm, region, (void *)buffer, true, error);
}

status lbm_summarise_rows(struct solver *solver, const orch_region *region, double *lines,
                          orch_error *error)
{
    TRY(lbm_ready_force((struct lbm *)solver, error));
    return launch_view((struct lbm *)solver, LBM_SUMMARISE_ROWS, region, lines, FIELD_COUNT, error);
}

status lbm_find_least_stable(struct solver *solver, const struct search *search, int groups,
                             orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const orch_region *box = &lbm->layout.region;
    const struct extent lanes = {SEARCH_LANES, groups, 1};
    if (lbm->sparse.map) {
        const struct sparse_search_arguments arguments = {
            lbm_sparse_block(lbm, lbm_parity(lbm), box->lower), *search};
        return LBM_LAUNCH(lbm, LBM_FIND_LEAST_STABLE, lanes, &arguments, 0, error);
    }
    TRY(lbm_ready_force(lbm, error));
    const struct lbm_search_arguments arguments = {view_of(lbm, box, NULL, 0), *search};
    return LBM_LAUNCH(lbm, LBM_FIND_LEAST_STABLE, lanes, &arguments, 0, error);
}
