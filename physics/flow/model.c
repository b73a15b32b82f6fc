/* What a flow's case says of itself. */
#include "physics/flow/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/flow/case/case.h"
#include "physics/flow/coupled/couplings.h"
#include "physics/flow/record/balances.h"
#include "physics/flow/record/recorder.h"
#include "physics/flow/sample/sampler.h"
#include "physics/flow/solver/jitter.h"
#include "physics/flow/solver/reflect.h"
#include "physics/geometry/geometry.h"
#include "support/waveform.h"

/* The flow's state is judged as one, on the scale of a velocity. */
static void describe_state(const struct problem *problem, orch_description *description)
{
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    description->revision = layout.revision;
    int compared = 0;
    while (compared < layout.count && layout.components[compared].compared)
        compared++;
    orch_add_group(description, "state", compared)->scale = problem->discrete.force_step;
    const int derived = layout.count - compared - SCALAR_COMPONENTS * has_scalar(problem);
    if (derived > 0)
        orch_add_group(description, "derived", derived)->derived = true;

    orch_field *velocity = orch_add_field(description, "velocity", 3);
    velocity->title = "speed";
    velocity->unit = problem->discrete.velocity_unit;
    velocity->vector = true;
    orch_field *pressure = orch_add_field(description, "pressure", 1);
    pressure->unit = problem->discrete.pressure_unit;
    pressure->about_mean = true;
    pressure->to_group = problem->discrete.density_per_pressure;

    if (has_scalar(problem)) {
        orch_add_group(description, "scalar", 1)->scale = scalar_scale(problem);
        orch_add_group(description, "scalar_history", SCALAR_COMPONENTS - 1)->derived = true;
        orch_add_field(description, "scalar", 1)->group = derived > 0 ? 2 : 1;
    }

    static const char *const momenta[] = {"momentum_x", "momentum_y", "momentum_z"};
    for (int axis = 0; axis < 3; axis++)
        orch_add_total(description, momenta[axis], 0)->conserved =
            conserves_momentum(problem, axis);
    orch_add_total(description, "energy", 0)->power = 2;
}

static void describe(const void *config, orch_description *description)
{
    const struct problem *problem = &((const struct flow_case *)config)->problem;
    const struct grid *grid = &problem->grid;
    description->dimensions = grid->dimensions;
    memcpy(description->cells, grid->cells, sizeof grid->cells);
    memcpy(description->periodic, grid->periodic, sizeof grid->periodic);
    memcpy(description->origin, grid->origin, sizeof grid->origin);
    memcpy(description->spacing, grid->spacing, sizeof grid->spacing);
    description->dt = problem->discrete.dt;
    if (problem->pulse_rate > 0)
        description->period = 2 * M_PI / (problem->pulse_rate * problem->discrete.dt);
    description->reach = problem->solver->reach(problem);
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++)
        description->tiers |= (unsigned)solver_has_tier(problem->solver, tier) << tier;
    description->files_hash = geometry_files_hash(problem->geometry);
    for (int face = 0; face < 6; face++) {
        const struct waveform *waveform = problem->boundaries[face / 2][face % 2].waveform;
        if (waveform)
            description->files_hash = XXH3_64bits_withSeed(&waveform->hash, sizeof waveform->hash,
                                                           description->files_hash);
    }
    description->subject = "flow";
    description->size_key = "domain.cells";
    description->uses_devices = description->tested = true;
    if (problem->solver->is_sparse)
        description->storage = problem->solver->is_sparse(problem) ? ORCH_SPARSE : ORCH_DENSE;
    describe_state(problem, description);
}

/* From inlet to outlet, or else along the force's largest periodic component. */
static int flow_axis(const struct problem *problem)
{
    int forced = NO_AXIS;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const struct boundary *ends = problem->boundaries[axis];
        if (ends[0].type >= BOUNDARY_INLET && ends[1].type >= BOUNDARY_INLET)
            return axis;
        const double *force = problem->force.constant;
        if (problem->grid.periodic[axis] && field_is_uniform(&problem->force) &&
            fabs(force[axis]) > (forced == NO_AXIS ? 0 : fabs(force[forced])))
            forced = axis;
    }
    return forced;
}

static status inspect(void *config, orch_settings *settings, orch_warnings *warnings,
                      orch_description *description, orch_error *error)
{
    struct flow_case *flow_case = config;
    const struct problem *problem = &flow_case->problem;
    struct body_blame blame = {0};
    const status result = survey_geometry(problem->geometry, &problem->grid, flow_axis(problem),
                                          &flow_case->survey, &blame, warnings, error);
    description->active_cells = flow_case->survey.fluid_cells;
    if (result != STATUS_BAD_INPUT)
        return result;
    char key[32];
    snprintf(key, sizeof key, "bodies.%d", blame.body);
    return orch_refuse(settings, key, error, "%s", error->message);
}

static void add_fact(orch_results *results, const char *key, const char *label, double value)
{
    orch_result *fact = orch_add_number(results, value, "%s", key);
    fact->label = label;
    fact->show = ORCH_SHOW_DETAIL;
}

static void facts(const void *config, orch_results *results)
{
    const struct flow_case *flow_case = config;
    const struct problem *problem = &flow_case->problem;
    add_fact(results, "dx", "dx", problem->grid.spacing[0]);
    add_fact(results, "dt", "dt", problem->discrete.dt);
    add_fact(results, "tau", "tau", problem->discrete.tau);
    add_fact(results, "mach", "Mach", problem->discrete.mach);
    add_fact(results, "courant", "CFL", problem->discrete.courant);
    const double reynolds =
        problem->reference.velocity * problem->reference.length / problem->viscosity;
    orch_add_number(results, flow_case->reference_given ? reynolds : NAN, "reynolds")->label = "Re";
    if (problem->geometry)
        survey_add_facts(&flow_case->survey, results);
    else
        orch_add_number(results, NAN, "geometry");
}

static status mask(const void *config, const orch_region *region, uint8_t *inactive,
                   orch_error *error)
{
    const struct problem *problem = &((const struct flow_case *)config)->problem;
    return geometry_classify(problem->geometry, &problem->grid, region, NO_AXIS, inactive, error);
}

static void cost(const void *config, const orch_box *box, orch_tier tier, bool on_host,
                 orch_cost *cost)
{
    const struct flow_case *flow_case = config;
    const struct problem *problem = &flow_case->problem;
    const struct solver_ops *solver = problem->solver;
    const struct step_work work = solver->step_work(problem, tier);
    const struct vendor_libraries libraries =
        solver->libraries ? solver->libraries(problem) : (struct vendor_libraries){0};
    struct sample_plan samples;
    recorder_largest_plan(flow_case, &samples);
    const double fields =
        (double)grid_cells(&problem->grid) * shown_fields(problem) * (double)tier_bytes(tier);
    *cost = (orch_cost){
        .bytes =
            solver->memory_bytes(problem, box, tier, &(struct capabilities){.is_host = on_host}) +
            sampler_bytes(&samples, on_host ? 1 : MOST_SLOTS),
        .values_moved = work.values_moved,
        .operations = work.operations,
        .uses_fft = libraries.fft,
        .uses_products = libraries.gemm,
        .perturb_bytes = (double)jitter_bytes(tier),
        .output_bytes = flow_case->output.fields > 0 ? fields : 0,
        .recorder_bytes = recorder_memory_bytes(flow_case, true),
    };
}

/* A copy that owns nothing, and has no probes or profile. */
static status borrow(const struct flow_case *original, void **copy, orch_error *error)
{
    struct flow_case *flow_case = *copy = malloc(sizeof *flow_case);
    if (!flow_case)
        return OUT_OF_MEMORY(error);
    *flow_case = *original;
    flow_case->borrowed = true;
    flow_case->output.probe_count = flow_case->output.line_count = 0;
    flow_case->output.mean_fields = false;
    flow_case->output.profile_axis = NO_AXIS;
    return STATUS_OK;
}

static status reflect(const void *config, int axis, void **image, orch_error *error)
{
    TRY(borrow(config, image, error));
    struct problem *problem = &((struct flow_case *)*image)->problem;
    *problem = problem_reflect(problem, axis);
    return STATUS_OK;
}

static void reflect_state(const void *config, int axis, orch_tier tier, const void *state,
                          const orch_region *region, void *values)
{
    const struct problem *problem = &((const struct flow_case *)config)->problem;
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    state_reflect(&(struct host_state){&problem->grid, &layout, tier, state}, axis, region, values);
}

static status migrate(const void *config, int revision, int components, orch_tier tier,
                      const orch_region *region, const void *saved, void *values, orch_error *error)
{
    (void)revision;
    const struct problem *problem = &((const struct flow_case *)config)->problem;
    return problem->solver->migrate(problem, components, tier, region, saved, values, error);
}

static status resize(const void *config, const int cells[3], void **sample, orch_error *error)
{
    TRY(borrow(config, sample, error));
    struct problem *problem = &((struct flow_case *)*sample)->problem;
    memcpy(problem->grid.cells, cells, sizeof problem->grid.cells);
    problem->geometry = NULL;
    problem->mover_count = 0;
    problem->scalar.initial = (struct field){0};
    problem->lbm.storage = LBM_STORAGE_DENSE;
    memset(&problem->initial, 0, sizeof problem->initial); /* at rest, which is quick to set up */
    problem->fvm.tf32 = false; /* emulating it is slow, and a tier would be skipped for that */
    return STATUS_OK;
}

static double invariants(const void *config, const orch_summary *before, const orch_summary *after,
                         int64_t steps, orch_tier tier, const char **worst)
{
    return balances_check(&((const struct flow_case *)config)->problem, before, after, steps, tier,
                          worst);
}

bool flow_model(int index, orch_model *model)
{
    if (!solvers[index])
        return false;
    *model = (orch_model){
        .size = sizeof *model,
        .name = solvers[index]->name,
        .keys = flow_case_keys,
        .configure = flow_case_read,
        .configure_output = flow_case_read_output,
        .release = flow_case_free,
        .describe = describe,
        .reflect = reflect,
        .reflect_state = reflect_state,
        .mask = mask,
        .inspect = inspect,
        .facts = facts,
        .cost = cost,
        .resize = resize,
        .migrate = solvers[index]->migrate ? migrate : NULL,
        .coarsen = flow_case_coarsen,
        .invariants = invariants,
    };
    flow_add_stepping(model, solvers[index]->step_planes != NULL);
    flow_add_recording(model);
    return true;
}
