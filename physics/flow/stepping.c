/* A solver as a model's instance. */
#include <stdlib.h>

#include "physics/flow/control.h"
#include "physics/flow/model.h"
#include "physics/flow/record/probes.h"
#include "physics/flow/record/recorder.h"
#include "physics/flow/sample/sampler.h"
#include "physics/flow/solver/jitter.h"

struct flow_instance {
    struct solver *solver;
    struct sampler *sampler;  /* if it is recorded */
    struct sample_plan *plan; /* likewise */
    struct jitter jitter;     /* once it has been perturbed */
};

static struct flow_instance *flow_of(const orch_instance *self)
{
    return self->content;
}

/* The library keeps the count of steps. */
static struct solver *solver_of(const orch_instance *self)
{
    flow_of(self)->solver->step = self->step;
    return flow_of(self)->solver;
}

static status open_sampler(orch_instance *self, const struct probes *probes, orch_error *error)
{
    const struct flow_case *flow_case = self->config;
    const struct grid *grid = &flow_case->problem.grid;
    struct sample_plan *plan = flow_of(self)->plan = sample_plan_create(
        &flow_case->problem, self->lane == 0 ? flow_case->output.profile_axis : NO_AXIS,
        probes->term_count);
    if (!plan)
        return OUT_OF_MEMORY(error);
    probes_list_points(probes, plan->points);
    const bool first = self->box.region.lower[grid_plane_axis(grid)] == 0;
    const struct sampler_setup setup = {
        *(struct workspace *)self->workspace, plan, grid, .slots = self->passing ? MOST_SLOTS : 1,
        .continuing_rows = first ? 0 : region_rows(&self->box.region)};
    return sampler_open(&setup, &flow_of(self)->sampler, error);
}

/* What outlives an instance, so that a new tile allocates nothing for it. */
struct flow_tools {
    struct sampler *sampler; /* for `summarise` */
    struct control *control; /* on a card */
};

static struct flow_tools *tools_of(const orch_instance *self)
{
    return ((const struct workspace *)self->workspace)->kept;
}

static void close_tools(void *kept)
{
    struct flow_tools *tools = kept;
    sampler_close(tools->sampler);
    control_close(tools->control);
    free(tools);
}

static status open_tools(struct workspace *workspace, const struct solver_setup *setup,
                         orch_error *error)
{
    static const struct sample_plan bare = {.profile_axis = NO_AXIS};
    struct flow_tools *tools = workspace->kept;
    if (tools && (!tools->control || control_tier(tools->control) == setup->tier))
        return STATUS_OK;
    if (tools)
        close_tools(tools);
    workspace->kept = NULL;
    if (!(tools = calloc(1, sizeof *tools)))
        return OUT_OF_MEMORY(error);
    status result = sampler_open(&(struct sampler_setup){*workspace, &bare, .slots = 1},
                                 &tools->sampler, error);
    if (result == STATUS_OK && !setup->device->capabilities.is_host)
        result = control_open(setup, &tools->control, error);
    if (result != STATUS_OK) {
        close_tools(tools);
        return result;
    }
    workspace->kept = tools;
    workspace->free_kept = close_tools;
    return STATUS_OK;
}

static status check_measuring(const orch_instance *self, orch_error *error)
{
    struct control *control = tools_of(self)->control;
    return control ? control_check(control, error) : STATUS_OK;
}

static status create(orch_instance *self, orch_error *error)
{
    const struct flow_case *flow_case = self->config;
    if (!(self->content = calloc(1, sizeof(struct flow_instance))))
        return OUT_OF_MEMORY(error);
    const struct solver_setup setup = {
        .problem = &flow_case->problem,
        .box = self->box,
        .device = self->device,
        .stream = self->stream,
        .tier = self->tier,
        .first_lane = self->lane == 0,
        .warnings = self->warnings,
        .guarded = self->guarded,
    };
    TRY(open_tools(self->workspace, &setup, error));
    TRY(flow_case->problem.solver->create(&setup, &flow_of(self)->solver, error));
    self->bits_vary = !flow_of(self)->solver->portable_bits;
    if (!self->recorded)
        return STATUS_OK;

    struct probes probes;
    status result = probes_init(&probes, flow_case, NULL, error);
    if (result == STATUS_OK)
        result = open_sampler(self, &probes, error);
    probes_free(&probes);
    return result;
}

static void destroy(orch_instance *self)
{
    struct flow_instance *flow = flow_of(self);
    jitter_close(&flow->jitter);
    sampler_close(flow->sampler);
    free(flow->plan);
    if (flow->solver)
        flow->solver->ops->destroy(flow->solver);
    free(flow);
}

/* Calls one of the solver's functions. */
#define SOLVER(function, ...) flow_of(self)->solver->ops->function(solver_of(self), __VA_ARGS__)

static status initialise(orch_instance *self, orch_error *error)
{
    return SOLVER(initialise, error);
}

static status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    return SOLVER(advance, steps, error);
}

static status export_state(orch_instance *self, const orch_region *region, void *values,
                           orch_error *error)
{
    return SOLVER(export_view, SOLVER_STATE, region, values, error);
}

static status export_fields(orch_instance *self, const orch_region *region, void *values,
                            orch_error *error)
{
    return SOLVER(export_view, SOLVER_SHOWN, region, values, error);
}

static status import_state(orch_instance *self, const orch_region *region, const void *values,
                           orch_error *error)
{
    struct guard_sums *sums = &flow_of(self)->solver->guard;
    sums->paused = self->injecting;
    const status result = SOLVER(import_state, region, values, error);
    sums->paused = false;
    return result;
}

static status guard(orch_instance *self, uint64_t *sums, orch_error *error)
{
    return solver_audit(solver_of(self), sums, error);
}

static bool constant(orch_instance *self, int index, orch_constant *found)
{
    const struct guard_sums *sums = &flow_of(self)->solver->guard;
    if (index >= sums->constant_count)
        return false;
    const struct constant_array *array = &sums->constants[index];
    *found = (orch_constant){array->name, array->memory, array->bytes};
    return true;
}

static status perturb(orch_instance *self, uint64_t seed, orch_error *error)
{
    struct jitter *jitter = &flow_of(self)->jitter;
    struct solver *solver = solver_of(self);
    if (!jitter->solver)
        TRY(jitter_open(jitter, solver, seed, self->lane, error));
    return jitter_apply(jitter, error);
}

static status summarise(orch_instance *self, const orch_region *region, orch_summary *summary,
                        orch_error *error)
{
    struct flow_totals totals;
    TRY(sampler_totals(tools_of(self)->sampler, solver_of(self), region, &totals, error));
    *summary = totals_summary(&totals, &((const struct flow_case *)self->config)->problem);
    return check_measuring(self, error);
}

static status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    return control_measure_all(flow_of(self)->sampler, solver_of(self), flow_of(self)->plan,
                               results, error);
}

static status start_measuring(orch_instance *self, const void *request, size_t size,
                              orch_error *error)
{
    (void)size;
    const struct sample_request *sample = request;
    if (sample->control)
        return check_measuring(self, error);
    return sampler_queue(flow_of(self)->sampler, solver_of(self), sample->slot, sample->parts,
                         error);
}

static status finish_measuring(orch_instance *self, void *sums, size_t size, orch_error *error)
{
    (void)size;
    struct sampler *sampler = flow_of(self)->sampler;
    const double before = sampler_seconds(sampler);
    TRY(sampler_collect(sampler, solver_of(self), sums, error));
    self->measuring_seconds += sampler_seconds(sampler) - before;
    self->busy = false;
    return STATUS_OK;
}

static status step_planes(orch_instance *self, int first, int count, orch_error *error)
{
    return SOLVER(step_planes, first, count, error);
}

static size_t halo_bytes(const orch_instance *self)
{
    return flow_of(self)->solver->ops->halo_bytes(flow_of(self)->solver);
}

static status pack_halo(orch_instance *self, int side, void *halo, orch_error *error)
{
    return SOLVER(pack_halo, side, halo, error);
}

static status unpack_halo(orch_instance *self, int side, const void *halo, orch_error *error)
{
    return SOLVER(unpack_halo, side, halo, error);
}

static status finish_step(orch_instance *self, orch_error *error)
{
    return SOLVER(finish_step, error);
}

void flow_add_stepping(orch_model *model, bool in_parts)
{
    model->create = create;
    model->destroy = destroy;
    model->initialise = initialise;
    model->advance = advance;
    model->export_state = export_state;
    model->export_fields = export_fields;
    model->import_state = import_state;
    model->perturb = perturb;
    model->guard = guard;
    model->constant = constant;
    model->summarise = summarise;
    model->observe = observe;
    model->start_measuring = start_measuring;
    model->finish_measuring = finish_measuring;
    if (!in_parts)
        return;
    model->step_planes = step_planes;
    model->halo_bytes = halo_bytes;
    model->pack_halo = pack_halo;
    model->unpack_halo = unpack_halo;
    model->finish_step = finish_step;
}
