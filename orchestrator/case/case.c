#include "orchestrator/case/case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "orchestrator/case/reader.h"
#include "physics/formula.h"
#include "physics/geometry/bodies.h"
#include "support/files.h"
#include "support/numbers.h"
#include "support/spelling.h"

#define BOUNDARY_KEYS(face) face, face ".type", face ".velocity", face ".ramp", face ".pressure"
#define AXIS_KEYS(axis) BOUNDARY_KEYS(axis), BOUNDARY_KEYS(axis "_min"), BOUNDARY_KEYS(axis "_max")

// clang-format off
static const char *const known_keys[] = {
    "solver",
    "domain.size", "domain.cells", "domain.origin",
    "fluid.viscosity", "fluid.density", "fluid.force",
    "initial.velocity", "initial.pressure", "initial.noise", "initial.seed",
    "reference.velocity", "reference.length", "reference.area",
    "time.end", "time.steps", "time.dt", "time.steady",
    "lbm.collision", "lbm.magic", "lbm.velocity", "lbm.tau", "lbm.smagorinsky",
    "fvm.cfl", "fvm.transform", "fvm.matmul", "fvm.diffusion",
    AXIS_KEYS("boundaries.x"), AXIS_KEYS("boundaries.y"), AXIS_KEYS("boundaries.z"),
    "bodies.*.name", "bodies.*.shape", "bodies.*.invert", "bodies.*.spin", "bodies.*.center",
    "bodies.*.radius", "bodies.*.axis", "bodies.*.min", "bodies.*.max", "bodies.*.file",
    "bodies.*.scale", "bodies.*.rotate", "bodies.*.translate", "bodies.*.solid", "bodies.*.mirror",
    "output.every", "output.probes", "output.average_from", "output.profile", "output.fields",
    "output.checkpoint",
    "validate",
    NULL,
};
// clang-format on

/* It owns all that is not plainly the policy's, since a slip is far likelier in a key of its
 * own. */
bool case_owns_override(const char *override)
{
    static const char *const policy_keys[] = {"mode",  "throttle_threshold", "roles", "link",
                                              "order", "workloads",          NULL};
    char first_step[64];
    override += strspn(override, " ");
    snprintf(first_step, sizeof first_step, "%.*s", (int)strcspn(override, ".[= "), override);
    return nearest_word(first_step, policy_keys) < 0;
}

static status take_fingerprint(struct flow_case *flow_case, struct error *error)
{
    char *text = config_text(flow_case->resolved);
    if (!text)
        return OUT_OF_MEMORY(error);
    flow_case->fingerprint =
        XXH3_64bits_withSeed(text, strlen(text), geometry_files_hash(flow_case->problem.geometry));
    free(text);
    return STATUS_OK;
}

static status read_parts(struct reader *reader)
{
    TRY(setting_check_keys(reader->root, known_keys, reader->error));
    TRY(read_domain(reader));
    TRY(read_fluid(reader));
    TRY(read_boundaries(reader));
    TRY(read_bodies(reader));
    TRY(read_scheme(reader));
    TRY(take_fingerprint(reader->flow_case, reader->error));
    TRY(resolve_body_files(reader));
    TRY(read_duration(reader));
    TRY(read_output(reader));
    return config_put_setting(reader->flow_case->resolved, "validate",
                              setting_find(reader->root, "validate"), reader->error);
}

static status prepare(const char *path, const char *const *overrides, int override_count,
                      struct flow_case *flow_case, struct error *error)
{
    flow_case->path = strdup(path);
    flow_case->name = path_stem(path);
    if (!flow_case->path || !flow_case->name)
        return OUT_OF_MEMORY(error);
    TRY(config_from_text(path, "", 0, &flow_case->resolved, error));
    config_use_calculator(flow_case->config, formula_calculate);
    for (int i = 0; i < override_count; i++)
        if (case_owns_override(overrides[i]))
            TRY(config_override(flow_case->config, overrides[i], error));
    return STATUS_OK;
}

/* Of a case that has its config and nothing else. */
static status interpret(const char *path, const char *const *overrides, int override_count,
                        struct flow_case *flow_case, struct warnings *warnings, struct error *error)
{
    const locale_t previous = c_locale_enter();
    status result = prepare(path, overrides, override_count, flow_case, error);
    struct reader reader = {flow_case, &flow_case->problem, config_root(flow_case->config),
                            warnings, error};
    if (result == STATUS_OK)
        result = read_parts(&reader);
    if (result != STATUS_OK)
        case_free(flow_case);
    c_locale_leave(previous);
    return result;
}

status case_read(const char *path, const char *const *overrides, int override_count,
                 struct flow_case *flow_case, struct warnings *warnings, struct error *error)
{
    *flow_case = (struct flow_case){0};
    TRY(config_from_file(path, &flow_case->config, error));
    return interpret(path, overrides, override_count, flow_case, warnings, error);
}

status case_from_text(const char *name, const char *text, const char *const *overrides,
                      int override_count, struct flow_case *flow_case, struct warnings *warnings,
                      struct error *error)
{
    *flow_case = (struct flow_case){0};
    TRY(config_from_text(name, text, strlen(text), &flow_case->config, error));
    return interpret(name, overrides, override_count, flow_case, warnings, error);
}

char *case_resolved_text(const struct flow_case *flow_case)
{
    char *settings = config_text(flow_case->resolved), *text = NULL;
    if (settings && asprintf(&text, "# The case as it was run: %lld steps of %s.\n%s",
                             (long long)flow_case->steps,
                             format_exact(flow_case->problem.discrete.dt).text, settings) < 0)
        text = NULL;
    free(settings);
    return text;
}

void case_blame(const struct flow_case *flow_case, const char *key, struct error *error)
{
    setting_blame(config_root(flow_case->config), key ? key : "", error);
}

void case_free(struct flow_case *flow_case)
{
    problem_free(&flow_case->problem);
    config_free(flow_case->config);
    config_free(flow_case->resolved);
    free(flow_case->output.probes);
    free(flow_case->name);
    free(flow_case->path);
    *flow_case = (struct flow_case){0};
}
