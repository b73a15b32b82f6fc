/* As kernels.c, for coupled flows and the other built-in models, through their public table. */
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "commands/models.h"
#include "commands/selftest/selftest.h"
#include "orchestrator/boxes/workspace.h"
#include "orchestrator/model/kernels.h"
#include "support/results.h"

#define COUPLED_FLOW                                                                               \
    "domain = { size = [9.0, 7.0]; cells = [9, 7]; };"                                             \
    "fluid = { viscosity = 0.3; density = 1; force = [\"0.01*y*cos(t)\", 0]; };"                   \
    "scalar = { diffusivity = 0.2; initial = \"sin(x)\"; buoyancy = [0, 0.01]; };"                 \
    "boundaries = { y_min = { type = \"inlet\"; velocity = [\"sin(x - t)\", 0.4]; scalar = 1; };"  \
    "  y_max = \"outlet\"; };"

static const struct model_case {
    const char *name, *text;
    int steps;
    bool needs_blas;
} model_cases[] = {
    {"md lists",
     "solver = \"md\"; time = { steps = 4; dt = 0.012; equilibrate = 1; };"
     "particles = { potential = \"lennard-jones\"; cutoff = 1.5; count = 243; density = 0.9;"
     "  temperature = 9; };",
     4},
    {"md all pairs",
     "solver = \"md\"; time = { steps = 2; };"
     "particles = { potential = \"yukawa\"; kappa = 1.5; cutoff = 2.9; count = 53; density = 0.24;"
     "  temperature = 0.1; };",
     2},
    {"lbm coupled",
     "solver = \"lbm\"; time = { steps = 3; };" COUPLED_FLOW
     "bodies = ({ shape = \"box\"; min = [3, 2]; max = [6, 4];"
     "  motion = { displacement = [\"0.3*t\", 0]; angle = \"0.2*t\"; }; });",
     3},
    {"fvm coupled",
     "solver = \"fvm\"; time = { steps = 1; }; fvm = { transform = \"portable\"; };" COUPLED_FLOW,
     1},
    {"stokes",
     "solver = \"stokes\"; fluid = { viscosity = 1; density = 1; }; stokes = { points = 37; };"
     "bodies = ({ shape = \"sphere\"; radius = 1; });",
     2, true},
};

/* `memory` is on the device, with room for the state and for the guard's sums. */
static status exercise(orch_instance *self, int steps, void *memory, void *host, size_t bytes,
                       uint64_t *hash, orch_error *error)
{
    const orch_model *model = self->model;
    struct device *device = self->device;
    TRY(model->create(self, error));
    TRY(model->initialise(self, error));
    TRY(model->advance(self, steps, error));
    self->step = steps;
    TRY(model->perturb(self, 1, error));
    TRY(model->export_state(self, &self->box.region, memory, error));
    TRY(device_download(device, self->stream, host, memory, bytes, error));
    *hash = XXH3_64bits(host, bytes);

    orch_results results = {0};
    const status observed = model->observe(self, &results, error);
    for (int index = 0; index < results.count; index++)
        *hash = XXH3_64bits_withSeed(&results.entries[index].number, sizeof(double), *hash);
    results_free(&results);
    TRY(observed);

    uint64_t sums[ORCH_GUARD_SUMS], total = 0;
    TRY(device->ops->clear(device, self->stream, memory, sizeof sums, error));
    TRY(model->guard(self, memory, error));
    TRY(device_download(device, self->stream, sums, memory, sizeof sums, error));
    for (int index = 0; index < ORCH_GUARD_SUMS; index++)
        total += sums[index];
    return total == 0 ? STATUS_OK
                      : FAIL(error, STATUS_CHECK_FAILED, "the guard's sums do not match");
}

/* What a lane would lend to the model, with room for any of these cases in one chunk. */
static status open_workspace(const struct tested_device *on, struct workspace *workspace,
                             orch_error *error)
{
    struct device *device = on->device;
    workspace->limit = (struct chunk_limit){.values = 4096, .lines = 512};
    const size_t bytes = (size_t)workspace->limit.values * sizeof(double);
    TRY(device->ops->allocate(device, bytes, &workspace->view, error));
    TRY(device->ops->allocate(device, bytes, &workspace->spare, error));
    return reducer_open(workspace->reducer, device, on->stream, workspace->limit.lines, error);
}

static void close_workspace(struct device *device, struct workspace *workspace)
{
    if (workspace->kept)
        workspace->free_kept(workspace->kept);
    reducer_close(workspace->reducer);
    device->ops->release(device, workspace->view);
    device->ops->release(device, workspace->spare);
}

static status run_system(const struct tested_device *on, const struct system *system,
                         orch_tier tier, int steps, uint64_t *hash, orch_error *error)
{
    struct workspace workspace = {.reducer = &(struct reducer){0}};
    orch_instance instance = {.model = system->model,
                              system->config,
                              &system->description,
                              grid_box(&system->grid),
                              tier,
                              .threads = 1,
                              .device = on->device,
                              .stream = on->stream,
                              .workspace = &workspace,
                              .recorded = true,
                              .guarded = true};
    const size_t bytes = (size_t)system_state_bytes(system, &instance.box.region, tier);
    void *memory = NULL, *host = malloc(bytes);
    status result =
        host ? on->device->ops->allocate(on->device, bytes, &memory, error) : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        result = open_workspace(on, &workspace, error);
    if (result == STATUS_OK)
        result = exercise(&instance, steps, memory, host, bytes, hash, error);
    if (instance.content)
        system->model->destroy(&instance);
    instance_release(&instance);
    close_workspace(on->device, &workspace);
    on->device->ops->release(on->device, memory);
    free(host);
    return result;
}

/* Each device reads the case anew, since a model's instances may share work. The hash is 0 if the
 * model lacks the tier. */
static status hash_case(const struct tested_device *on, const struct model_case *tested,
                        orch_tier tier, uint64_t *hash, orch_error *error)
{
    const struct model_list known = known_models();
    struct run_case run_case;
    TRY(case_read(&(struct case_source){"selftest", tested->text, .models = known.models},
                  &run_case, NULL, error));
    *hash = 0;
    const status result = run_case.system.description.tiers >> tier & 1
                              ? run_system(on, &run_case.system, tier, tested->steps, hash, error)
                              : STATUS_OK;
    case_free(&run_case);
    return result;
}

static status check_case(const struct tested_device *tested, const struct tested_device *reference,
                         const struct model_case *model_case, orch_error *detail)
{
    int tiers = 0;
    for (orch_tier tier = TIER_F32; tier < (orch_tier)ARITHMETIC_TIERS; tier++) {
        uint64_t found, expected;
        if (!device_figures(tested->figures, tier)->ok)
            continue;
        TRY(hash_case(reference, model_case, tier, &expected, detail));
        TRY(hash_case(tested, model_case, tier, &found, detail));
        if (found != expected)
            return FAIL(detail, STATUS_CHECK_FAILED, "in %s, the bits are not the CPU's",
                        tier_name(tier));
        tiers += found != 0;
    }
    error_set(detail, "%d tiers give the bits of the CPU's scalar code", tiers);
    return STATUS_OK;
}

status selftest_models(const struct tested_device *tested, const struct tested_device *reference)
{
    struct device *host = reference->device;
    for (const struct model_case *model_case = model_cases;
         model_case < model_cases + COUNT_OF(model_cases); model_case++) {
        char name[64];
        orch_error detail;
        snprintf(name, sizeof name, "kernels %s", model_case->name);
        if (model_case->needs_blas && !host->ops->has_library(host, DEVICE_GEMM))
            checklist_add(tested->checklist, tested->device->id, name, CHECK_SKIPPED,
                          "OpenBLAS is not installed");
        else
            TRY(checklist_settle(tested->checklist, tested->device->id, name,
                                 check_case(tested, reference, model_case, &detail), &detail));
    }
    return STATUS_OK;
}
