/* Making and releasing an LBM solver, and its entry in the solver table. */
#include "physics/flow/lbm/lbm.h"

#include <stdlib.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/sample/load_order.h"
#include "physics/flow/solver/openings.h"
#include "support/common.h"

extern const struct module lbm_d2q9_module, lbm_d3q19_module, lbm_d3q27_module, lbm_boundary_module,
    lbm_load_module, lbm_sparse_module, coupled_cover_module;

static bool is_bare(const struct problem *problem)
{
    return problem->lbm.smagorinsky == 0 && !lbm_is_forced(problem);
}

/* A step's kernel, and its operations for each population if there are no eddies. */
struct step_kernel {
    const char *name, *listed;
    double operations;
};

static struct step_kernel step_kernel_of(const struct problem *problem)
{
    if (problem->lbm.collision == LBM_CUMULANT)
        return (struct step_kernel){"step_cumulant", "step_cumulant_listed", 10};
    if (problem->lbm.collision == LBM_REGULARIZED)
        return (struct step_kernel){"step_regularized", "step_regularized_listed", 11};
    return is_bare(problem) ? (struct step_kernel){"step_bare", "step_bare_listed", 7}
                            : (struct step_kernel){"step_general", "step_general_listed", 11};
}

static status find_kernels(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const struct problem *problem = setup->problem;
    const int directions = lbm->layout.directions;
    const struct module *cells = directions == D2Q9    ? &lbm_d2q9_module
                                 : directions == D3Q19 ? &lbm_d3q19_module
                                                       : &lbm_d3q27_module;
    const bool sparse = lbm_is_sparse(problem);
    const struct module *slots = sparse ? &lbm_sparse_module : NULL;
    const struct module *movers = problem->mover_count > 0 ? &coupled_cover_module : NULL;
    const struct step_kernel step = step_kernel_of(problem);
    const struct {
        const struct module *module;
        const char *name;
    } wanted[LBM_KERNELS] = {
        [LBM_STEP] = {cells, sparse ? step.listed : step.name},
        [LBM_EXPORT_STATE] = {cells, "export_state"},
        [LBM_IMPORT_STATE] = {cells, "import_state"},
        [LBM_SUM_STATE] = {sparse ? slots : cells, sparse ? "sum_slots" : "sum_state"},
        [LBM_EXPORT_FIELDS] = {cells, "export_fields"},
        [LBM_FIND_LEAST_STABLE] = {sparse ? slots : cells,
                                   sparse ? "search_slots" : "find_least_stable"},
        [LBM_SUMMARISE_ROWS] = {setup->device->capabilities.is_host ? cells : NULL,
                                "summarise_rows"},
        [LBM_APPLY_LINKS] = {&lbm_boundary_module, sparse ? "apply_sparse_links" : "apply_links"},
        [LBM_ADD_STRETCHING] = {&lbm_boundary_module, "add_stretching"},
        [LBM_FEED_OUTLET] = {&lbm_boundary_module, "feed_outlet"},
        [LBM_MOVE_HISTORY] = {&lbm_boundary_module, "move_history"},
        [LBM_SUM_LOADS] = {problem->geometry ? &lbm_load_module : NULL, "sum_loads"},
        [LBM_STAGE] = {slots, "stage"},
        [LBM_JITTER_SLOTS] = {slots, "jitter_slots"},
        [LBM_COVER] = {movers, "cover_cells"},
        [LBM_MEASURE_COVER] = {movers, "measure_cover"},
    };
    for (int kernel = 0; kernel < LBM_KERNELS; kernel++)
        if (wanted[kernel].module)
            TRY(setup->device->ops->find_kernel(setup->device, wanted[kernel].module,
                                                kernel == LBM_SUM_LOADS ? TIER_F64 : setup->tier,
                                                wanted[kernel].name, &lbm->kernels[kernel], error));
    return STATUS_OK;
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
    TRY(find_kernels(lbm, error));
    TRY(solver_open_guard(&lbm->base, error));
    TRY(lbm_place_arrays(lbm, error));
    return lbm_open_couplings(lbm, error);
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
    couplings_close(solver);
    lbm_release_arrays(lbm);
    load_terms_release(solver);
    guard_close(&solver->guard);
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
    lbm->base.jitter = lbm_is_sparse(problem) ? lbm_jitter_sparse : NULL;
    lbm->collided_step = lbm->forced_step = -1;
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
    return MAX(2 * scalar_parts(problem), 1);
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
    .is_sparse = lbm_is_sparse,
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
    .jitter_couplings = lbm_jitter_couplings,
    .measure_mover = lbm_measure_mover,
    .ready_carrier = lbm_ready_carrier,
    .step_planes = lbm_step_planes,
    .halo_bytes = lbm_halo_bytes,
    .pack_halo = lbm_pack_halo,
    .unpack_halo = lbm_unpack_halo,
    .finish_step = lbm_finish_step,
};
