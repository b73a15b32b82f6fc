/* Making and releasing an LBM solver, and its entry in the solver table. */
#include "physics/flow/lbm/lbm.h"

#include <stdlib.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/sample/load_order.h"
#include "physics/flow/solver/openings.h"
#include "support/common.h"

extern const struct module lbm_d2q9_module, lbm_d3q19_module, lbm_d3q27_module, lbm_boundary_module,
    lbm_load_module;

static bool is_bare(const struct problem *problem)
{
    return problem->lbm.smagorinsky == 0 && !lbm_is_forced(problem);
}

/* A step's kernel, and its operations for each population if there are no eddies. */
struct step_kernel {
    const char *name;
    double operations;
};

static struct step_kernel step_kernel_of(const struct problem *problem)
{
    if (problem->lbm.collision == LBM_CUMULANT)
        return (struct step_kernel){"step_cumulant", 10};
    if (problem->lbm.collision == LBM_REGULARIZED)
        return (struct step_kernel){"step_regularized", 11};
    return is_bare(problem) ? (struct step_kernel){"step_bare", 7}
                            : (struct step_kernel){"step_general", 11};
}

static status find_kernels(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const struct problem *problem = setup->problem;
    const int directions = lbm->layout.directions;
    const struct module *cells = directions == D2Q9    ? &lbm_d2q9_module
                                 : directions == D3Q19 ? &lbm_d3q19_module
                                                       : &lbm_d3q27_module;
    const struct {
        const struct module *module;
        const char *name;
    } wanted[LBM_KERNELS] = {
        [LBM_STEP] = {cells, step_kernel_of(problem).name},
        [LBM_EXPORT_STATE] = {cells, "export_state"},
        [LBM_IMPORT_STATE] = {cells, "import_state"},
        [LBM_SUM_STATE] = {cells, "sum_state"},
        [LBM_EXPORT_FIELDS] = {cells, "export_fields"},
        [LBM_FIND_LEAST_STABLE] = {cells, "find_least_stable"},
        [LBM_SUMMARISE_ROWS] = {cells, "summarise_rows"},
        [LBM_APPLY_LINKS] = {&lbm_boundary_module, "apply_links"},
        [LBM_ADD_STRETCHING] = {&lbm_boundary_module, "add_stretching"},
        [LBM_FEED_OUTLET] = {&lbm_boundary_module, "feed_outlet"},
        [LBM_MOVE_HISTORY] = {&lbm_boundary_module, "move_history"},
        [LBM_SUM_LOADS] = {&lbm_load_module, "sum_loads"},
    };
    for (int kernel = 0; kernel < LBM_KERNELS; kernel++)
        if ((kernel != LBM_SUM_LOADS || problem->geometry) &&
            (kernel != LBM_SUMMARISE_ROWS || setup->device->capabilities.is_host))
            TRY(setup->device->ops->find_kernel(setup->device, wanted[kernel].module,
                                                kernel == LBM_SUM_LOADS ? TIER_F64 : setup->tier,
                                                wanted[kernel].name, &lbm->kernels[kernel], error));
    return STATUS_OK;
}

/* Device memory that holds `contents`, or zeros if that is NULL. An empty array has an address. */
static status place(struct lbm *lbm, const void *contents, size_t bytes, void **memory,
                    orch_error *error)
{
    struct device *device = lbm->base.setup.device;
    struct stream *stream = lbm->base.setup.stream;
    TRY(device->ops->allocate(device, MAX(bytes, 1), memory, error));
    if (bytes == 0)
        return STATUS_OK;
    return contents ? device_upload(device, stream, *memory, contents, bytes, error)
                    : device->ops->clear(device, stream, *memory, bytes, error);
}

/* The same for an array that never changes, which the guard watches under that name. */
static status place_constant(struct lbm *lbm, const char *name, const void *contents, size_t bytes,
                             void **memory, orch_error *error)
{
    TRY(place(lbm, contents, bytes, memory, error));
    return guard_add_constant(&lbm->base.guard, name, *memory, bytes, error);
}

static status place_list(struct lbm *lbm, const char *name, const struct list *list,
                         size_t item_bytes, void **memory, orch_error *error)
{
    return place_constant(lbm, name, list->items, (size_t)list->count * item_bytes, memory, error);
}

/* Moves the lists to the device, and takes from them what the host needs. */
static status adopt_lists(struct lbm *lbm, struct link_lists *lists, orch_error *error)
{
    const size_t blend_bytes = BLEND_VALUES * tier_bytes(lbm->base.setup.tier);
    TRY(place_constant(lbm, "flags", lists->flags, (size_t)lbm->layout.length, &lbm->memory.flags,
                       error));
    TRY(place_constant(lbm, "rules", lists->rules, sizeof lists->rules, &lbm->memory.rules, error));
    for (int list = 0; list < LINK_LISTS; list++)
        TRY(place_list(lbm, "links", &lists->links[list], sizeof(uint64_t),
                       &lbm->memory.links[list], error));
    TRY(place_list(lbm, "weights", &lists->blend_values, blend_bytes, &lbm->memory.blend_values,
                   error));
    TRY(lbm_place_loads(lbm, lists, error));

    lbm->mostly_solid = 2 * lists->fluid_cells < region_cells(&lbm->layout.region);
    lbm->planes = lists->planes;
    lists->planes = NULL;
    lbm->linked = calloc(lbm->layout.region.size[lbm->layout.dimensions - 1], sizeof *lbm->linked);
    return lbm->linked ? STATUS_OK : OUT_OF_MEMORY(error);
}

static status place_links(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    struct link_lists lists;
    status result =
        lbm_list_links(setup->problem, &setup->box, setup->tier, setup->guarded, &lists, error);
    if (result == STATUS_OK)
        result = adopt_lists(lbm, &lists, error);
    lbm_free_links(&lists);
    return result;
}

static void sample_force_field(const struct lbm *lbm, int axis, double *row, void *field)
{
    const orch_region *region = &lbm->layout.region;
    for (int z = 0; z < region->size[2]; z++)
        for (int y = 0; y < region->size[1]; y++) {
            const int first[3] = {region->lower[0], region->lower[1] + y, region->lower[2] + z};
            lbm_sample_force(lbm->base.setup.problem, axis, first, region->size[0], row);
            const size_t index = (size_t)layout_cell(&lbm->layout, first);
            for (int x = 0; x < region->size[0]; x++)
                tier_set(lbm->base.setup.tier, field, index + x, row[x]);
        }
}

static status place_force_field(struct lbm *lbm, int axis, orch_error *error)
{
    const size_t bytes = (size_t)lbm->layout.length * tier_bytes(lbm->base.setup.tier);
    double *row = malloc(sizeof *row * lbm->layout.region.size[0]);
    void *field = calloc(1, bytes);
    status result = row && field ? STATUS_OK : OUT_OF_MEMORY(error);
    if (result == STATUS_OK) {
        sample_force_field(lbm, axis, row, field);
        result = place_constant(lbm, "force", field, bytes, &lbm->memory.force[axis], error);
    }
    free(row);
    free(field);
    return result;
}

static void raw_state(struct solver *solver, struct raw_state *state)
{
    const struct lbm *lbm = (const struct lbm *)solver;
    const struct layout *layout = &lbm->layout;
    *state = (struct raw_state){lbm->memory.lattice, layout->directions * layout->length,
                                lbm->memory.flags, layout->length};
    for (int direction = 0; direction < layout->directions; direction++) {
        const int array = lbm_parity(lbm) ? lattice_opposite(direction) : direction;
        state->to_flag[array] = -layout_arriving(layout, lbm_parity(lbm), direction);
    }
}

static status build(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const size_t bytes = tier_bytes(setup->tier);
    TRY(find_kernels(lbm, error));
    TRY(solver_open_guard(&lbm->base, error));
    TRY(place(lbm, NULL,
              (size_t)lbm->layout.length * lbm->layout.directions * tier_packed_bytes(setup->tier),
              &lbm->memory.lattice, error));
    for (int axis = 0; axis < lbm->layout.dimensions; axis++)
        if (setup->problem->force.formula[axis])
            TRY(place_force_field(lbm, axis, error));
    for (int index = 0; index < lbm->outlet_count; index++) {
        struct outlet *outlet = &lbm->outlets[index];
        TRY(place(lbm, NULL, (size_t)region_cells(&outlet->cells) * HISTORY_VALUES * bytes,
                  &outlet->history, error));
    }
    return place_links(lbm, error);
}

static void destroy(struct solver *solver)
{
    struct lbm *lbm = (struct lbm *)solver;
    if (!lbm)
        return;
    struct device *device = solver->setup.device;
    orch_error ignored; /* queued work may use the memory; a failure is the device's to report */
    (void)device->ops->wait_stream(device, solver->setup.stream, &ignored);
    graphs_release(&lbm->graphs, device);

    void *const arrays[] = {
        lbm->memory.lattice,       lbm->memory.flags,         lbm->memory.force[0],
        lbm->memory.force[1],      lbm->memory.force[2],      lbm->memory.rules,
        lbm->memory.links[COPIES], lbm->memory.links[BLENDS], lbm->memory.blend_values};
    for (int array = 0; array < COUNT_OF(arrays); array++)
        device->ops->release(device, arrays[array]);
    for (int outlet = 0; outlet < lbm->outlet_count; outlet++)
        device->ops->release(device, lbm->outlets[outlet].history);
    load_terms_release(solver);
    guard_close(&solver->guard);
    free(lbm->planes);
    free(lbm->linked);
    free(lbm);
}

static status create(const struct solver_setup *setup, struct solver **solver, orch_error *error)
{
    const struct problem *problem = setup->problem;
    struct lbm *lbm = calloc(1, sizeof *lbm);
    if (!lbm)
        return OUT_OF_MEMORY(error);
    struct state_layout state;
    lbm_describe_state(problem, &state);
    lbm->base = (struct solver){.ops = &lbm_solver, .setup = *setup, .portable_bits = true};
    lbm->layout = layout_of(problem, &setup->box.region, setup->tier);
    lbm->collided_step = -1;
    lbm->components = state.count;
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        lbm->straightened[axis] = inflow_is_straightened(problem, axis);
    lbm->sealed = lbm_seals_walls(problem);
    lbm->collision = lbm_collision(problem, setup->tier);
    lbm->outlet_count = lbm_find_outlets(problem, &setup->box, lbm->outlets);

    const status result = build(lbm, error);
    if (result == STATUS_OK)
        *solver = &lbm->base;
    else
        destroy(&lbm->base);
    return result;
}

static int reach(const struct problem *problem)
{
    (void)problem;
    return 1;
}

/* The loose operations of df64 cost about half of those that calibration times. */
static struct step_work step_work(const struct problem *problem, orch_tier tier)
{
    const int directions = lbm_directions(problem);
    const double operations =
        step_kernel_of(problem).operations + (problem->lbm.smagorinsky > 0 ? 4 : 0);
    return (struct step_work){.values_moved = 2 * directions,
                              .operations =
                                  operations * directions * (tier == TIER_DF64 ? 0.5 : 1)};
}

const struct solver_ops lbm_solver = {
    .name = "lbm",
    .has_halves = true,
    .discretise = lbm_discretise,
    .describe_state = lbm_describe_state,
    .migrate = lbm_migrate,
    .reach = reach,
    .memory_bytes = lbm_memory_bytes,
    .step_work = step_work,
    .advise = lbm_advise,
    .create = create,
    .destroy = destroy,
    .initialise = lbm_initialise,
    .advance = lbm_advance,
    .export_view = lbm_export_view,
    .import_state = lbm_import_state,
    .sum_state = lbm_sum_state,
    .export_loads = lbm_export_loads,
    .summarise_rows = lbm_summarise_rows,
    .find_least_stable = lbm_find_least_stable,
    .raw_state = raw_state,
    .step_planes = lbm_step_planes,
    .halo_bytes = lbm_halo_bytes,
    .pack_halo = lbm_pack_halo,
    .unpack_halo = lbm_unpack_halo,
    .finish_step = lbm_finish_step,
};
