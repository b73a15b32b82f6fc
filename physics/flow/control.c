#include "physics/flow/control.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/failures.h"
#include "devices/registry/discovery.h"
#include "physics/flow/case/case.h"
#include "support/case_settings.h"
#include "support/common.h"

/* In 2-D and in 3-D. */
static const char *const shapes[] = {
    "domain = { size = [7.0, 5.0]; cells = [7, 5]; };"
    "bodies = ({ shape = \"cylinder\"; center = [3.3, 2.4]; radius = 1.2; });",
    "domain = { size = [7.0, 4.0, 4.0]; cells = [7, 4, 4]; };"
    "bodies = ({ shape = \"sphere\"; center = [3.3, 2.1, 1.8]; radius = 1.2; });",
};

/* The tiny flow on one device. */
struct control_flow {
    struct solver_setup setup;
    struct solver *solver;
    struct sampler *sampler;
    struct reducer reducer;
    void *view;
    void *sample; /* the latest, on the host */
};

struct control {
    orch_settings settings;
    void *flow_case;
    struct sample_plan *plan;
    struct control_flow card;
    void *right_sample;
};

static status read_case(struct control *control, const struct problem *like, orch_error *error)
{
    char text[512];
    snprintf(text, sizeof text,
             "solver = \"%s\"; fluid = { viscosity = 0.3; }; reference = { velocity = 1.0; };"
             "boundaries = { x = \"outlet\"; };"
             "lbm = { collision = \"%s\"; }; fvm = { transform = \"portable\"; }; %s",
             like->solver->name, like->lbm.collision == LBM_CUMULANT ? "cumulant" : "trt",
             shapes[like->grid.dimensions - 2]);
    static char name[] = "control";
    control->settings.path = name;
    TRY(config_from_text(name, text, strlen(text), &control->settings.given, error));
    TRY(config_from_text(name, "", 0, &control->settings.resolved, error));
    return flow_case_read(&control->settings, NULL, &control->flow_case, error);
}

/* Any small numbers are a state, and importing them needs none of the kernels that step. */
static status fill(struct control_flow *flow, size_t count, orch_error *error)
{
    const struct solver_setup *setup = &flow->setup;
    void *state = calloc(count, sizeof(double));
    if (!state)
        return OUT_OF_MEMORY(error);
    for (size_t index = 0; index < count; index++)
        tier_set(setup->tier, state, index, 1e-4 * (double)(index * index % 101) - 0.004);
    const status result = device_upload(setup->device, setup->stream, flow->view, state,
                                        count * tier_bytes(setup->tier), error);
    free(state);
    TRY(result);
    return flow->solver->ops->import_state(flow->solver, &setup->box.region, flow->view, error);
}

static status open_flow(struct control_flow *flow, const struct sample_plan *plan,
                        orch_error *error)
{
    const struct solver_setup *setup = &flow->setup;
    const struct problem *problem = setup->problem;
    const int cells = (int)grid_cells(&problem->grid);
    const struct chunk_limit limit = {MAX_COMPONENTS * cells,
                                      MOMENTS * (int)region_rows(&setup->box.region)};
    if (!(flow->sample = calloc(1, samples_bytes(plan, 1))))
        return OUT_OF_MEMORY(error);
    TRY(setup->device->ops->allocate(setup->device, (size_t)limit.values * sizeof(double),
                                     &flow->view, error));
    TRY(reducer_open(&flow->reducer, setup->device, setup->stream, limit.lines, error));
    const struct workspace room = {limit, flow->view, .reducer = &flow->reducer};
    TRY(sampler_open(&(struct sampler_setup){room, plan, &problem->grid, .slots = 1},
                     &flow->sampler, error));
    TRY(problem->solver->create(setup, &flow->solver, error));
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    return fill(flow, (size_t)layout.count * (size_t)cells, error);
}

static void close_flow(struct control_flow *flow)
{
    if (flow->solver)
        flow->solver->ops->destroy(flow->solver);
    sampler_close(flow->sampler);
    reducer_close(&flow->reducer);
    if (flow->view)
        flow->setup.device->ops->release(flow->setup.device, flow->view);
    free(flow->sample);
}

static status measure(struct control_flow *flow, orch_error *error)
{
    TRY(sampler_queue(flow->sampler, flow->solver, 0, SAMPLE_TOTALS | SAMPLE_LOADS | SAMPLE_DETAILS,
                      error));
    return sampler_collect(flow->sampler, flow->solver, flow->sample, error);
}

static status measure_on_cpu(struct control *control, orch_error *error)
{
    struct control_flow flow = {control->card.setup};
    struct device *cpu = NULL;
    TRY(device_open("cpu", &(struct device_options){.threads = 1}, &cpu, error));
    flow.setup.device = cpu;
    flow.setup.stream = NULL;
    status result = cpu->ops->create_stream(cpu, &flow.setup.stream, error);
    if (result == STATUS_OK)
        result = open_flow(&flow, control->plan, error);
    if (result == STATUS_OK)
        result = measure(&flow, error);
    control->right_sample = flow.sample;
    flow.sample = NULL;
    close_flow(&flow);
    cpu->ops->destroy_stream(cpu, flow.setup.stream);
    device_close(cpu);
    return result;
}

status control_open(const struct solver_setup *like, struct control **opened, orch_error *error)
{
    struct control *control = *opened = calloc(1, sizeof *control);
    if (!control)
        return OUT_OF_MEMORY(error);
    TRY(read_case(control, like->problem, error));
    const struct problem *problem = &((const struct flow_case *)control->flow_case)->problem;
    if (!(control->plan = sample_plan_create(problem, 1, 1)))
        return OUT_OF_MEMORY(error);
    control->card.setup = (struct solver_setup){problem, grid_box(&problem->grid), like->device,
                                                like->stream, like->tier};
    TRY(measure_on_cpu(control, error));
    return open_flow(&control->card, control->plan, error);
}

void control_close(struct control *control)
{
    if (!control)
        return;
    close_flow(&control->card);
    free(control->right_sample);
    free(control->plan);
    if (control->flow_case)
        flow_case_free(control->flow_case);
    config_free(control->settings.given);
    config_free(control->settings.resolved);
    free(control);
}

orch_tier control_tier(const struct control *control)
{
    return control->card.setup.tier;
}

status control_check(struct control *control, orch_error *error)
{
    TRY(measure(&control->card, error));
    return memcmp(control->card.sample, control->right_sample, samples_bytes(control->plan, 1)) == 0
               ? STATUS_OK
               : device_is_wrong(control->card.setup.device, "the measurements of a known flow",
                                 error);
}

static void add_figures(orch_results *results, const char *kind, const double *figures, int count)
{
    double largest = 0;
    for (int index = 0; index < count; index++)
        largest = fmax(largest, fabs(figures[index]));
    for (int index = 0; index < count; index++)
        orch_add_number(results, figures[index], "%s.%d", kind, index)->scale = largest;
}

status control_measure_all(struct sampler *sampler, struct solver *solver,
                           const struct sample_plan *plan, orch_results *results, orch_error *error)
{
    const unsigned parts = SAMPLE_TOTALS | SAMPLE_POINTS | SAMPLE_SKETCH | SAMPLE_OPENINGS |
                           SAMPLE_SCALAR | (plan->bodies > 0 ? SAMPLE_LOADS : 0) |
                           (plan->layers > 0 ? SAMPLE_PROFILE : 0);
    TRY(sampler_queue(sampler, solver, 0, parts, error));
    void *block = calloc(1, samples_bytes(plan, 1));
    if (!block)
        return OUT_OF_MEMORY(error);
    const status result = sampler_collect(sampler, solver, block, error);
    const struct sample sample = sample_in(plan, block, 0);
    add_figures(results, "sums", sample.totals->sum, FIELD_COUNT);
    add_figures(results, "extremes", sample.totals->largest, FIELD_COUNT);
    add_figures(results, "loads", (const double *)sample.loads, plan->bodies * LOAD_VALUES);
    add_figures(results, "points", sample.points, plan->point_count * FLOW_FIELD_COUNT);
    add_figures(results, "sketch", sample.sketch, SKETCH_SIZE);
    add_figures(results, "openings", sample.ends, END_VALUES);
    add_figures(results, "scalar", sample.scalar, plan->scalar_figures);
    add_figures(results, "profile", sample.profile, plan->layers * MOMENTS);
    free(block);
    return result;
}
