/* The solver's table, and its making and unmaking. */
#include "physics/flow/fvm/fvm.h"

#include <stdlib.h>

#include "physics/flow/fvm/internal.h"
#include "physics/flow/fvm/modules.h"
#include "physics/flow/sample/load_order.h"
#include "support/common.h"

static int fvm_reach(const struct problem *problem)
{
    (void)problem;
    return REACH_EVERYWHERE;
}

static bool needs_elliptic(const struct scheme *scheme, int quantity)
{
    if (quantity == PRESSURE)
        return true;
    return scheme->implicit && quantity < scheme->dimensions &&
           scheme_unknowns(scheme, quantity).size[quantity] > 0;
}

/* The elliptic solvers take turns, and so share one workspace. */
struct elliptic_bytes {
    size_t workspace, others;
};

static struct elliptic_bytes elliptic_bytes(const struct scheme *scheme, orch_tier tier,
                                            const struct capabilities *capabilities,
                                            bool first_lane)
{
    struct elliptic_bytes bytes = {0};
    for (int quantity = 0; quantity < QUANTITIES; quantity++) {
        if (!needs_elliptic(scheme, quantity))
            continue;
        const struct elliptic_setup setup = scheme_elliptic(scheme, quantity, tier, first_lane);
        bytes.workspace = MAX(bytes.workspace, elliptic_workspace_bytes(&setup, capabilities));
        bytes.others += elliptic_private_bytes(&setup);
    }
    return bytes;
}

static double fvm_memory_bytes(const struct problem *problem, const orch_box *box, orch_tier tier,
                               const struct capabilities *capabilities)
{
    const struct scheme scheme = scheme_of(problem, tier);
    const struct elliptic_bytes elliptic = elliptic_bytes(&scheme, tier, capabilities, true);
    int arrays = 3 * scheme.dimensions + 2;
    for (int axis = 0; axis < scheme.dimensions; axis++)
        arrays += problem->force.formula[axis] != NULL;
    return (double)scheme.count * arrays * (double)tier_bytes(tier) + (double)elliptic.workspace +
           (double)elliptic.others + couplings_bytes(problem, box, tier) +
           fvm_body_bytes(&scheme, tier, capabilities);
}

static struct vendor_libraries fvm_libraries(const struct problem *problem)
{
    return (struct vendor_libraries){
        .fft = problem->fvm.transform == FVM_FFT,
        .gemm = problem->fvm.transform == FVM_DENSE || problem->fvm.tf32,
    };
}

/* Counted for three stages with fast transforms. An operation of df64 is some 17 of single
 * precision, in which its solves are made. */
static struct step_work fvm_step_work(const struct problem *problem, orch_tier tier)
{
    const double dimensions = problem->grid.dimensions;
    const double solves = diffuses_implicitly(problem) ? 1 + dimensions : 1;
    const bool refined = tier == TIER_DF64;
    const double solve_values = refined ? 6 * dimensions + 18 : 4 * dimensions + 2;
    const double solve_operations = (refined ? 12 : 40) * dimensions;
    return (struct step_work){
        .values_moved = 3 * (6.5 * dimensions + 3 + solves * solve_values),
        .operations =
            3 * (11 * dimensions * dimensions + 9 * dimensions + solves * solve_operations),
    };
}

static status allocate_arrays(struct fvm *self, int count, void **arrays, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    void *memory = NULL;
    TRY(queue_allocate(&self->queue, (size_t)(count * scheme->count) * tier_bytes(self->queue.tier),
                       &memory, error));
    for (int index = 0; index < count; index++)
        arrays[index] = queue_offset(&self->queue, memory, index * scheme->count + scheme->origin);
    return STATUS_OK;
}

static status prepare_flow(struct fvm *self, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    TRY(allocate_arrays(self, scheme->dimensions, self->velocity, error));
    TRY(allocate_arrays(self, scheme->dimensions, self->predicted, error));
    TRY(allocate_arrays(self, scheme->dimensions, self->history, error));
    TRY(allocate_arrays(self, 1, &self->pressure, error));
    TRY(allocate_arrays(self, 1, &self->potential, error));

    self->lattice.dimensions = scheme->dimensions;
    self->momentum.pressure = scheme->carries_pressure ? self->pressure : NULL;
    for (int axis = 0; axis < 3; axis++) {
        const double inverse_spacing = scheme->inverse_spacing[axis];
        self->lattice.stride[axis] = scheme->stride[axis];
        self->lattice.inverse_spacing[axis] = constant_of(inverse_spacing);
        self->momentum.advection[axis] = constant_of(-inverse_spacing / 4);
        self->momentum.diffusion[axis] =
            constant_of(scheme->viscosity * inverse_spacing * inverse_spacing);
    }
    return fvm_prepare_force(self, error);
}

static status find_kernels(struct fvm *self, orch_error *error)
{
    const struct {
        const struct module *module;
        const char *name;
        const struct kernel **kernel;
    } wanted[] = {
        {&fvm_step_module, self->scheme.dimensions == 2 ? "predict_2d" : "predict_3d",
         &self->kernels.predict},
        {&fvm_step_module, "accumulate", &self->kernels.accumulate},
        {&fvm_step_module, "form_source", &self->kernels.form_source},
        {&fvm_step_module, "correct", &self->kernels.correct},
        {&fvm_step_module, "update_pressure", &self->kernels.update_pressure},
        {&fvm_edge_module, "blend_profiles", &self->kernels.blend_profiles},
        {&fvm_edge_module, "measure_links", &self->kernels.measure_links},
        {&fvm_edge_module, "straighten_inflow", &self->kernels.straighten_inflow},
        {&fvm_edge_module, "sum_lines", &self->kernels.sum_lines},
        {&fvm_view_module, "copy_component", &self->kernels.copy_component},
        {&fvm_view_module, "view_fields", &self->kernels.view_fields},
    };
    for (int index = 0; index < COUNT_OF(wanted); index++)
        TRY(queue_find(&self->queue, wanted[index].module, wanted[index].name, wanted[index].kernel,
                       error));
    return layers_find_kernels(&self->queue, &self->kernels.layers, error);
}

static void warn_of_matmul(const struct solver_setup *solver, const struct elliptic_setup *elliptic)
{
    if (!solver->problem->fvm.tf32 || !solver->first_lane)
        return;
    if (!elliptic->tf32)
        orch_warn(solver->warnings,
                  "fvm.matmul = \"tf32\" has no effect in %s: TF32 replaces only single-precision "
                  "products, which the tiers f32 and df64 make",
                  tier_name(solver->tier));
    else if (solver->problem->fvm.transform != FVM_DENSE)
        orch_warn(solver->warnings,
                  "fvm.matmul = \"tf32\" needs matrix products, so the first lane uses "
                  "the dense transform");
}

static status prepare_elliptic(struct fvm *self, orch_error *error)
{
    const struct solver_setup *solver = &self->base.setup;
    const struct elliptic_bytes bytes = elliptic_bytes(
        &self->scheme, solver->tier, &solver->device->capabilities, solver->first_lane);
    void *workspace = NULL;
    TRY(queue_allocate(&self->queue, bytes.workspace, &workspace, error));
    self->base.portable_bits = true;
    for (int quantity = 0; quantity < QUANTITIES; quantity++) {
        if (!needs_elliptic(&self->scheme, quantity))
            continue;
        struct elliptic_setup setup =
            scheme_elliptic(&self->scheme, quantity, solver->tier, solver->first_lane);
        setup.device = solver->device;
        setup.stream = solver->stream;
        setup.workspace = workspace;
        setup.guard = &self->base.guard;
        setup.warnings = solver->warnings;
        warn_of_matmul(solver, &setup);
        TRY(elliptic_create(&setup, &self->elliptic[quantity], error));
        self->base.portable_bits &= elliptic_transform(self->elliptic[quantity]) == FVM_PORTABLE;
    }
    return STATUS_OK;
}

static status prepare(struct fvm *self, orch_error *error)
{
    TRY(find_kernels(self, error));
    TRY(solver_open_guard(&self->base, error));
    self->queue.name = "force";
    TRY(prepare_flow(self, error));
    self->queue.name = "boundaries";
    TRY(fvm_prepare_boundaries(self, error));
    self->queue.name = "bodies";
    TRY(fvm_prepare_bodies(self, error));
    TRY(fvm_place_loads(self, error));
    return prepare_elliptic(self, error);
}

static void fvm_destroy(struct solver *solver)
{
    struct fvm *self = fvm_of(solver);
    if (!self)
        return;
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        elliptic_destroy(self->elliptic[quantity]);
    queue_release(&self->queue);
    couplings_close(solver);
    graphs_release(&self->graphs, self->queue.device);
    free(self->loads.sites);
    load_terms_release(solver);
    guard_close(&solver->guard);
    free(self);
}

static status fvm_create(const struct solver_setup *setup, struct solver **solver,
                         orch_error *error)
{
    if (region_cells(&setup->box.region) != grid_cells(&setup->problem->grid))
        return FAIL(error, STATUS_BAD_INPUT,
                    "the finite-volume solver needs the whole domain on one device, since its "
                    "pressure couples all cells");
    struct fvm *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (struct fvm){
        .base = {.ops = &fvm_solver, .setup = *setup},
        .scheme = scheme_of(setup->problem, setup->tier),
        .queue = {setup->device, setup->stream, setup->tier, &self->base.guard},
    };
    const status result = prepare(self, error);
    if (result == STATUS_OK)
        *solver = &self->base;
    else
        fvm_destroy(&self->base);
    return result;
}

static void fvm_raw_state(struct solver *solver, struct raw_state *state)
{
    struct fvm *self = fvm_of(solver);
    self->ghosts_are_set = false;
    *state = (struct raw_state){queue_offset(&self->queue, self->velocity[0], -self->scheme.origin),
                                self->scheme.dimensions * self->scheme.count};
}

static status ready_carrier(struct solver *solver, orch_error *error)
{
    return fvm_ready_state(fvm_of(solver), false, error);
}

const struct solver_ops fvm_solver = {
    .name = "fvm",
    .discretise = fvm_discretise,
    .describe_state = fvm_describe_state,
    .reach = fvm_reach,
    .memory_bytes = fvm_memory_bytes,
    .libraries = fvm_libraries,
    .step_work = fvm_step_work,
    .advise = fvm_advise,
    .create = fvm_create,
    .destroy = fvm_destroy,
    .initialise = fvm_initialise,
    .advance = fvm_advance,
    .export_view = fvm_export_view,
    .import_state = fvm_import_state,
    .export_end = fvm_export_end,
    .export_loads = fvm_export_loads,
    .find_least_stable = fvm_find_least_stable,
    .sum_state = fvm_sum_state,
    .raw_state = fvm_raw_state,
    .jitter_couplings = scalar_jitter,
    .ready_carrier = ready_carrier,
};
