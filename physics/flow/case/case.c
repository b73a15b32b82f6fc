#include "physics/flow/case/case.h"

#include <stdlib.h>
#include <string.h>

#include "physics/flow/case/reader.h"
#include "physics/geometry/bodies.h"
#include "physics/geometry/geometry.h"

#define BOUNDARY_KEYS(face)                                                                        \
    face, face ".type", face ".velocity", face ".ramp", face ".pressure", face ".waveform",        \
        face ".flow_rate", face ".scalar"
#define AXIS_KEYS(axis) BOUNDARY_KEYS(axis), BOUNDARY_KEYS(axis "_min"), BOUNDARY_KEYS(axis "_max")

// clang-format off
const char *const flow_case_keys[] = {
    "domain.size", "domain.cells", "domain.origin",
    "fluid.viscosity", "fluid.density", "fluid.force",
    "initial.velocity", "initial.pressure", "initial.noise", "initial.seed",
    "reference.velocity", "reference.length", "reference.area", "reference.drag", "reference.lift",
    "time.dt", "time.steady",
    "lbm.collision", "lbm.magic", "lbm.velocity", "lbm.tau", "lbm.smagorinsky", "lbm.storage",
    "fvm.cfl", "fvm.transform", "fvm.matmul", "fvm.diffusion",
    AXIS_KEYS("boundaries.x"), AXIS_KEYS("boundaries.y"), AXIS_KEYS("boundaries.z"),
    "bodies.*.name", "bodies.*.shape", "bodies.*.invert", "bodies.*.spin", "bodies.*.center",
    "bodies.*.radius", "bodies.*.axis", "bodies.*.min", "bodies.*.max", "bodies.*.file",
    "bodies.*.scale", "bodies.*.rotate", "bodies.*.translate", "bodies.*.solid", "bodies.*.mirror",
    "bodies.*.pore", "bodies.*.voxel", "bodies.*.crop", "bodies.*.refine", "bodies.*.scalar",
    "bodies.*.motion.displacement", "bodies.*.motion.axis", "bodies.*.motion.angle",
    "scalar.diffusivity", "scalar.initial", "scalar.buoyancy",
    "output.probes", "output.profile", "output.fields", "output.mean_fields",
    "output.lines.*.from", "output.lines.*.to", "output.lines.*.points",
    NULL,
};
// clang-format on

static struct reader reader_of(struct flow_case *flow_case, orch_settings *settings,
                               orch_warnings *warnings, orch_error *error)
{
    return (struct reader){
        flow_case, &flow_case->problem, settings, config_root(settings->given), warnings, error};
}

status flow_case_read_resampled(orch_settings *settings, const int voxels[3],
                                orch_warnings *warnings, void **config, orch_error *error)
{
    struct flow_case *flow_case = *config = calloc(1, sizeof *flow_case);
    if (!flow_case)
        return OUT_OF_MEMORY(error);
    memcpy(flow_case->voxels, voxels, sizeof flow_case->voxels);
    struct reader reader = reader_of(flow_case, settings, warnings, error);
    TRY(derive_domain(&reader));
    TRY(read_domain(&reader));
    TRY(read_fluid(&reader));
    TRY(read_boundaries(&reader));
    TRY(read_bodies(&reader));
    TRY(develop_inlets(&reader));
    TRY(read_scalar(&reader));
    TRY(check_endless_drives(&reader));
    struct problem *problem = &flow_case->problem;
    problem->solid_share = geometry_solid_share(problem->geometry, &problem->grid);
    TRY(read_scheme(&reader));
    warn_of_unlike_outlets(&reader);
    return STATUS_OK;
}

status flow_case_read(orch_settings *settings, orch_warnings *warnings, void **config,
                      orch_error *error)
{
    return flow_case_read_resampled(settings, (int[3]){0}, warnings, config, error);
}

/* It changes no bit, so like the output it may change when a run is resumed. */
static status read_storage(struct reader *reader)
{
    static const char *const storages[] = {"auto", "dense", "sparse", NULL};
    int storage = LBM_STORAGE_AUTO;
    TRY(read_choice(reader, "lbm.storage", storages, &storage));
    if (storage == LBM_STORAGE_SPARSE && is_coupled(reader->problem))
        orch_warn(reader->warnings,
                  "lbm.storage is dense, as it must be with a scalar, a body that "
                  "moves, or a force in t");
    reader->problem->lbm.storage = (enum lbm_storage)storage;
    return STATUS_OK;
}

status flow_case_read_output(void *config, orch_settings *settings, const orch_schedule *schedule,
                             orch_warnings *warnings, orch_error *error)
{
    struct flow_case *flow_case = config;
    struct reader reader = reader_of(flow_case, settings, warnings, error);
    flow_case->steps = schedule->steps;
    flow_case->output.every = schedule->every;
    flow_case->output.average_from = schedule->average_from;
    TRY(resolve_body_files(&reader));
    TRY(resolve_waveform_files(&reader));
    TRY(read_storage(&reader));
    return read_output(&reader);
}

void flow_case_free(void *config)
{
    struct flow_case *flow_case = config;
    if (!flow_case->borrowed) {
        problem_free(&flow_case->problem);
        free(flow_case->output.probes);
        free(flow_case->output.line_points);
    }
    free(flow_case);
}
