/* Reading a case from text, in the scratch folder. */
#ifndef TESTS_PHYSICS_FLOW_CASE_READING_H
#define TESTS_PHYSICS_FLOW_CASE_READING_H

#include "commands/models.h"
#include "support/common.h"
#include "tests/support/scratch.h"
#include "tests/testing.h"

#define SET(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char cavity[] = "solver = \"lbm\";\n"
                             "domain = { size = [1.0, 1.0]; cells = [32, 32]; };\n"
                             "fluid = { viscosity = 0.01; };\n"
                             "boundaries = {\n"
                             "  x = \"wall\";\n"
                             "  y_min = \"wall\";\n"
                             "  y_max = { type = \"wall\"; velocity = [2.0, 0.0]; };\n"
                             "};\n"
                             "time = { end = 10.0; };\n"
                             "output = { probes = ([0.5, 0.25], [1.0, 0.0]); };\n";

static const char channel[] =
    "domain = { size = [4.0, 1.0, 1.0]; cells = [32, 8, 8]; origin = [-1.0, 0.0, 0.0]; };\n"
    "fluid = { viscosity = 0.05; density = 1000.0; force = [\"0.1*sin(4*y)\", 0.0, -0.5]; };\n"
    "initial = { velocity = [0.1, 0.0, 0.0]; pressure = \"x\"; noise = 0.001; seed = 7; };\n"
    "boundaries = {\n"
    "  x_min = { type = \"inlet\"; velocity = [\"4*y*(1-y)\", 0.0, 0.0]; ramp = 0.5; };\n"
    "  x_max = { type = \"outlet\"; pressure = 3.0; };\n"
    "  y = \"slip\";\n"
    "};\n"
    "bodies = (\n"
    "  { name = \"ball\"; shape = \"sphere\"; center = [0.0, 0.5, 0.5]; radius = 0.25; },\n"
    "  { name = \"step\"; shape = \"box\"; min = [1.0, 0.0, 0.0]; max = [1.5, 0.25, 1.0]; }\n"
    ");\n"
    "reference = { velocity = 1.5; length = 0.5; };\n"
    "time = { steps = 1000; steady = 0.0001; };\n"
    "lbm = { collision = \"regularized\"; velocity = 0.05; smagorinsky = 0.1; };\n"
    "fvm = { cfl = 0.3; transform = \"dense\"; matmul = \"tf32\"; diffusion = \"implicit\"; };\n"
    "output = { every = 10; average_from = 1.0; profile = \"y\"; fields = 0; checkpoint = 50; };\n"
    "validate = { window = 5; every = \"auto\"; };\n";

/* Not through file_replace, since flushing thousands of these to the disk is slow. */
static inline void write_file(const char *path, const void *bytes, size_t size)
{
    remove(path); /* ext4 flushes a file that is overwritten */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* A case, with a copy of its flow's members at hand. */
struct read_case {
    struct run_case run;
    struct problem problem;
    int64_t steps;
    double steady;
    struct output_request output;
    bool reference_given;
};

static inline status read_source(struct case_source source, struct read_case *read,
                                 orch_warnings *warnings, orch_error *error)
{
    const struct flow_case *flow;
    struct run_case run;
    const status result = read_flow_case(source, &run, &flow, warnings, error);
    *read = result == STATUS_OK
                ? (struct read_case){run,          flow->problem, flow->steps,
                                     flow->steady, flow->output,  flow->reference_given}
                : (struct read_case){run};
    return result;
}

static inline status read_file(const char *path, const char *const *overrides, int count,
                               struct read_case *read, orch_warnings *warnings, orch_error *error)
{
    return read_source((struct case_source){path, NULL, overrides, count}, read, warnings, error);
}

static inline status try_case(const char *text, const char *const *overrides,
                              struct read_case *flow_case, orch_warnings *warnings,
                              orch_error *error)
{
    int count = 0;
    while (overrides && overrides[count])
        count++;
    return read_source((struct case_source){"a.cfg", text, overrides, count}, flow_case, warnings,
                       error);
}

static inline struct read_case good_case(const char *text, const char *const *overrides)
{
    orch_error error;
    struct read_case flow_case;
    assert_ok(try_case(text, overrides, &flow_case, NULL, &error));
    return flow_case;
}

/* The caller frees it. */
static inline char *resolved_text(const char *text, const char *const *overrides)
{
    struct read_case flow_case = good_case(text, overrides);
    char *resolved = case_resolved_text(&flow_case.run);
    case_free(&flow_case.run);
    return resolved;
}

static inline void assert_resolves_to(const char *text, const char *expected)
{
    char *resolved = resolved_text(text, NULL);
    assert_string_equal(resolved, expected);
    free(resolved);
}

#endif
