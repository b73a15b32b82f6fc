/* Every kernel of the solvers must give a device the bits that it gives in the CPU's scalar code.
 * Small cases, with sizes that fill no vector or warp evenly, reach them all between them. */
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "commands/models.h"
#include "commands/selftest/selftest.h"
#include "physics/flow/sample/sampler.h"
#include "physics/flow/solver/jitter.h"
#include "support/common.h"

enum { STEPS = 3, MAX_OVERRIDES = 5 };

static const char *const channels[] = {
    "domain = { size = [1.9, 1.1]; cells = [19, 11]; };"
    "fluid = { viscosity = 0.05; density = 1.2; };"
    "initial = { velocity = [\"0.8 + 0.1*y\", \"0.1*sin(3*x)\"]; noise = 0.01; };"
    "boundaries = { x_min = { type = \"inlet\"; velocity = [1.0, 0.0]; }; x_max = \"outlet\";"
    "  y_min = \"slip\"; y_max = { type = \"wall\"; velocity = [0.5, 0.0]; }; };"
    "bodies = ({ shape = \"cylinder\"; center = [0.72, 0.53]; radius = 0.21; spin = 1.0; });"
    "time = { steps = 9; };",

    "domain = { size = [1.3, 0.9, 0.7]; cells = [13, 9, 7]; };"
    "fluid = { viscosity = 0.05; density = 1.2; };"
    "initial = { velocity = [\"0.8 + 0.1*y\", \"0.1*sin(3*x)\", \"0.1\"]; noise = 0.01; };"
    "boundaries = { x_min = { type = \"inlet\"; velocity = [1.0, 0.0, 0.0]; }; x_max = \"outlet\";"
    "  y_min = \"slip\"; y_max = { type = \"wall\"; velocity = [0.5, 0.0, 0.2]; }; };"
    "bodies = ({ shape = \"sphere\"; center = [0.62, 0.43, 0.35]; radius = 0.21; });"
    "time = { steps = 9; };",
};

static const char *const forces[] = {"fluid.force=[\"0.1*y\", \"0.05\"]",
                                     "fluid.force=[\"0.1*y\", \"0.05\", \"0.02*x\"]"};

static const struct kernel_case {
    const char *solver, *overrides[3]; /* the first names the scheme; the others may be NULL */
    bool forced;
} schemes[] = {
    {"lbm", {"lbm.collision=bgk"}, false},
    {"lbm", {"lbm.collision=trt"}, true},
    {"lbm", {"lbm.collision=regularized", "lbm.smagorinsky=0.1"}, true},
    {"lbm", {"lbm.collision=cumulant", "lbm.smagorinsky=0.1"}, true},
    {"lbm", {"lbm.storage=sparse", "lbm.collision=bgk"}, false},
    {"lbm", {"lbm.storage=sparse", "lbm.collision=trt"}, true},
    {"lbm", {"lbm.storage=sparse", "lbm.collision=regularized"}, false},
    {"lbm", {"lbm.storage=sparse", "lbm.collision=cumulant"}, false},
    {"fvm", {"fvm.diffusion=explicit", "fvm.transform=portable"}, true},
    {"fvm", {"fvm.diffusion=implicit", "fvm.transform=portable", "bodies=()"}, false},
    {"fvm",
     {"boundaries.x_min={type=outlet; pressure=1}", "boundaries.y_max=wall",
      "fvm.transform=portable"},
     false},
    {"fvm",
     {"boundaries.x_min=periodic", "boundaries.x_max=periodic", "fvm.transform=portable"},
     false},
};

enum output { OUTPUT_STATE, OUTPUT_FIELDS, OUTPUT_SAMPLES, OUTPUT_REDUCTIONS, OUTPUT_COUNT };
static const char *const output_names[OUTPUT_COUNT] = {"state", "fields", "samples", "reductions"};

struct exercise {
    struct solver_setup setup;
    struct solver *solver;
    struct reducer reducer;
    struct jitter jitter;
    void *views[2], *host;
    int components, rows;
    uint64_t hashes[OUTPUT_COUNT];
};

static void absorb(struct exercise *exercise, enum output output, const void *bytes, size_t size)
{
    exercise->hashes[output] = XXH3_64bits_withSeed(bytes, size, exercise->hashes[output]);
}

static status absorb_view(struct exercise *exercise, enum solver_view view, void *buffer,
                          orch_error *error)
{
    const struct solver_setup *setup = &exercise->setup;
    const int components = view == SOLVER_STATE ? exercise->components : FIELD_COUNT;
    const size_t bytes =
        (size_t)(components * region_cells(&setup->box.region)) * tier_bytes(setup->tier);
    TRY(exercise->solver->ops->export_view(exercise->solver, view, &setup->box.region, buffer,
                                           error));
    TRY(device_download(setup->device, setup->stream, exercise->host, buffer, bytes, error));
    absorb(exercise, view == SOLVER_STATE ? OUTPUT_STATE : OUTPUT_FIELDS, exercise->host, bytes);
    return STATUS_OK;
}

/* With a profile along that axis. It uses the views as its scratch. */
static status absorb_samples(struct exercise *exercise, int axis, orch_error *error)
{
    enum { SLOTS = 2 };
    struct solver *solver = exercise->solver;
    const struct problem *problem = exercise->setup.problem;
    const struct chunk_limit limit = {MOMENTS * (int)grid_cells(&problem->grid),
                                      MOMENTS * exercise->rows};
    const struct workspace room = {limit, exercise->views[0], exercise->views[1],
                                   &exercise->reducer};
    struct sample_plan *plan = sample_plan_create(problem, axis, 1);
    if (!plan)
        return OUT_OF_MEMORY(error);
    plan->points[0][0] = plan->points[0][1] = 2;
    const unsigned loads = plan->bodies > 0 ? SAMPLE_LOADS | SAMPLE_SEARCH : 0;
    const unsigned parts[SLOTS] = {SAMPLE_TOTALS | loads, SAMPLE_TOTALS | SAMPLE_DETAILS};
    struct sampler *sampler = NULL;
    status result =
        sampler_open(&(struct sampler_setup){room, plan, &problem->grid, SLOTS}, &sampler, error);
    for (int slot = 0; slot < SLOTS && result == STATUS_OK; slot++)
        result = sampler_queue(sampler, solver, slot, parts[slot], error);
    if (result == STATUS_OK)
        result = sampler_collect(sampler, solver, exercise->host, error);
    if (result == STATUS_OK)
        absorb(exercise, OUTPUT_SAMPLES, exercise->host, samples_bytes(plan, SLOTS));
    sampler_close(sampler);
    free(plan);
    return result;
}

/* Of the states after the last two steps. */
static status absorb_reductions(struct exercise *exercise, orch_error *error)
{
    const struct values a = {exercise->views[0], exercise->setup.tier};
    const struct values b = {exercise->views[1], exercise->setup.tier};
    const int lines = exercise->components * exercise->rows;
    const int length = exercise->setup.box.region.size[0];
    const size_t figure_bytes = (size_t)lines * sizeof(double);
    TRY(reducer_summarise(&exercise->reducer, a, lines, length, error));
    absorb(exercise, OUTPUT_REDUCTIONS, exercise->reducer.figures, SUMMARY_FIGURES * figure_bytes);
    TRY(reducer_compare(&exercise->reducer, a, b, lines, length, error));
    absorb(exercise, OUTPUT_REDUCTIONS, exercise->reducer.figures,
           COMPARISON_FIGURES * figure_bytes);
    return STATUS_OK;
}

static status equip(struct exercise *exercise, orch_error *error)
{
    const struct solver_setup *setup = &exercise->setup;
    struct state_layout layout;
    setup->problem->solver->describe_state(setup->problem, &layout);
    exercise->components = layout.count;
    exercise->rows = (int)region_rows(&setup->box.region);
    const size_t bytes =
        (size_t)(MAX(layout.count, MOMENTS) * region_cells(&setup->box.region)) * sizeof(double);
    exercise->host = malloc(bytes);
    if (!exercise->host)
        return OUT_OF_MEMORY(error);
    for (int i = 0; i < COUNT_OF(exercise->views); i++)
        TRY(setup->device->ops->allocate(setup->device, bytes, &exercise->views[i], error));
    TRY(reducer_open(&exercise->reducer, setup->device, setup->stream,
                     MAX(layout.count, MOMENTS) * exercise->rows, error));
    return setup->problem->solver->create(setup, &exercise->solver, error);
}

/* The views are done with by now. */
static status audit(struct exercise *exercise, orch_error *error)
{
    const struct solver_setup *setup = &exercise->setup;
    uint64_t residues[FOLDED_SLOTS], total = 0;
    void *buffer = exercise->views[0];
    TRY(setup->device->ops->clear(setup->device, setup->stream, buffer, sizeof residues, error));
    TRY(solver_audit(exercise->solver, buffer, error));
    TRY(device_download(setup->device, setup->stream, residues, buffer, sizeof residues, error));
    for (int slot = 0; slot < FOLDED_SLOTS; slot++)
        total += residues[slot];
    return total == 0 ? STATUS_OK
                      : FAIL(error, STATUS_CHECK_FAILED, "the guard's sums do not match");
}

static status perform(struct exercise *exercise, orch_error *error)
{
    TRY(equip(exercise, error));
    struct solver *solver = exercise->solver;
    TRY(solver->ops->initialise(solver, error));
    TRY(jitter_open(&exercise->jitter, solver, 1, 1, error));
    TRY(jitter_apply(&exercise->jitter, error));
    for (int step = 1; step <= STEPS; step++) {
        void *buffer = exercise->views[step % 2];
        TRY(solver->ops->advance(solver, 1, error));
        TRY(absorb_view(exercise, SOLVER_DIAGNOSTICS, buffer, error));
        TRY(absorb_view(exercise, SOLVER_STATE, buffer, error));
        if (step == STEPS - 1)
            TRY(solver->ops->import_state(solver, &exercise->setup.box.region, buffer, error));
    }
    TRY(absorb_reductions(exercise, error));
    TRY(absorb_samples(exercise, 0, error));
    TRY(absorb_samples(exercise, 1, error));
    return guard_is_open(&solver->guard) ? audit(exercise, error) : STATUS_OK;
}

static status run_case(const struct tested_device *on, const struct problem *problem,
                       orch_tier tier, struct exercise *exercise, orch_error *error)
{
    *exercise = (struct exercise){.setup = {problem, grid_box(&problem->grid), on->device,
                                            on->stream, tier, .guarded = true}};
    const status result = perform(exercise, error);
    jitter_close(&exercise->jitter);
    if (exercise->solver)
        exercise->solver->ops->destroy(exercise->solver);
    reducer_close(&exercise->reducer);
    for (int i = 0; i < COUNT_OF(exercise->views); i++)
        on->device->ops->release(on->device, exercise->views[i]);
    free(exercise->host);
    return result;
}

static status compare(const struct tested_device *tested, const struct tested_device *reference,
                      const struct problem *problem, orch_tier tier, orch_error *error)
{
    struct exercise found, expected;
    TRY(run_case(reference, problem, tier, &expected, error));
    TRY(run_case(tested, problem, tier, &found, error));
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (found.hashes[output] != expected.hashes[output])
            return FAIL(error, STATUS_CHECK_FAILED, "the bits of the %s are not the CPU's",
                        output_names[output]);
    return STATUS_OK;
}

static status check_case(const struct tested_device *tested, const struct tested_device *reference,
                         const struct kernel_case *scheme, int channel, orch_tier tier,
                         orch_error *error)
{
    char solver[32];
    snprintf(solver, sizeof solver, "solver=%s", scheme->solver);
    const char *overrides[MAX_OVERRIDES] = {solver, forces[channel]};
    int count = scheme->forced ? 2 : 1;
    for (int i = 0; i < COUNT_OF(scheme->overrides) && scheme->overrides[i]; i++)
        overrides[count++] = scheme->overrides[i];
    struct run_case run_case;
    const struct flow_case *flow_case;
    TRY(read_flow_case((struct case_source){"selftest", channels[channel], overrides, count},
                       &run_case, &flow_case, NULL, error));
    const status result = compare(tested, reference, &flow_case->problem, tier, error);
    if (result != STATUS_OK)
        error_prefix(error, "%d-D, %s: ", flow_case->problem.grid.dimensions, scheme->overrides[0]);
    case_free(&run_case);
    return result;
}

static status check_solver(const struct tested_device *tested,
                           const struct tested_device *reference, const char *solver,
                           orch_tier tier, orch_error *detail)
{
    int cases = 0;
    for (int i = 0; i < COUNT_OF(schemes); i++)
        for (int channel = 0; channel < COUNT_OF(channels); channel++)
            if (strcmp(schemes[i].solver, solver) == 0) {
                TRY(check_case(tested, reference, &schemes[i], channel, tier, detail));
                cases++;
            }
    error_set(detail, "%d cases give the bits of the CPU's scalar code", cases);
    return STATUS_OK;
}

static status check_all(const struct tested_device *tested, const struct tested_device *reference)
{
    for (const struct solver_ops *const *solver = solvers; *solver; solver++)
        for (orch_tier tier = TIER_F32; tier < TIER_COUNT; tier++) {
            if (!solver_has_tier(*solver, tier))
                continue;
            char name[64];
            snprintf(name, sizeof name, "kernels %s %s", (*solver)->name, tier_name(tier));
            if (!device_figures(tested->figures, tier)->ok) {
                checklist_add(tested->checklist, tested->device->id, name, CHECK_SKIPPED,
                              "the tier did not pass its probe");
                continue;
            }
            orch_error detail;
            const status result = check_solver(tested, reference, (*solver)->name, tier, &detail);
            TRY(checklist_settle(tested->checklist, tested->device->id, name, result, &detail));
        }
    return selftest_models(tested, reference);
}

status selftest_kernels(const struct tested_device *tested)
{
    orch_error error;
    struct tested_device reference = {0};
    const struct device_options plain = {.threads = 1, .scalar = true};
    status result = device_open("cpu", &plain, &reference.device, &error);
    if (result == STATUS_OK)
        result = reference.device->ops->create_stream(reference.device, &reference.stream, &error);
    result = result == STATUS_OK
                 ? check_all(tested, &reference)
                 : checklist_settle(tested->checklist, "cpu", "reference", result, &error);
    if (reference.stream)
        reference.device->ops->destroy_stream(reference.device, reference.stream);
    device_close(reference.device);
    return result;
}
