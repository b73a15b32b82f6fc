#include "tests/physics/flow/case/reading.h"

#include <locale.h>

#include "physics/flow/solver/solver.h"
#include "physics/geometry/geometry.h"
#include "support/config.h"

static void defaults_are_as_documented(void **state)
{
    (void)state;
    struct read_case flow_case = good_case(cavity, NULL);
    const struct problem *problem = &flow_case.problem;
    const struct output_request *output = &flow_case.output;
    assert_string_equal(flow_case.run.name, "a");
    assert_true(problem->grid.dimensions == 2 && grid_cells(&problem->grid) == 1024);
    assert_true(!problem->grid.periodic[0] && !problem->grid.periodic[1]);
    assert_true(problem->grid.periodic[2] && problem->grid.mirror_axis == NO_AXIS);
    assert_true(problem->density == 1 && problem->lbm.magic == 0.1875 && problem->fvm.cfl == 0.5);
    assert_true(problem->lbm.collision == LBM_TRT && problem->fvm.transform == FVM_FFT);
    assert_true(problem->reference.speed == 2 && !flow_case.reference_given && !problem->geometry);
    assert_near(problem->discrete.dt, 0.1 / 32 / 2, 1e-18);
    assert_int_equal(flow_case.steps, 6400);
    assert_int_equal(output->every, 32);
    assert_near(output->average_from, 5, 1e-12);
    assert_true(output->fields == BY_DEFAULT && flow_case.run.checkpoint_every == BY_DEFAULT);
    assert_true(output->probe_count == 2 && output->profile_axis == NO_AXIS);
    assert_memory_equal(output->probes, ((double[]){0.5, 0.25, 0, 1, 0, 0}), 6 * sizeof(double));
    case_free(&flow_case.run);
}

static void every_key_arrives(void **state)
{
    (void)state;
    struct read_case flow_case = good_case(channel, NULL);
    const struct problem *problem = &flow_case.problem;
    const struct output_request *output = &flow_case.output;
    const struct boundary *ends = problem->boundaries[0];
    double value;
    problem_sample_vector(problem, &ends[0].velocity, 0, (double[]){0, 2, 0}, 1, &value);
    assert_near(value, 0.75, 0);
    problem_sample_scalar(problem, &problem->initial.pressure, (double[]){2, 0, 0}, 1, &value);
    assert_near(value, -0.75, 0);
    assert_true(problem->viscosity == 0.05 && problem->density == 1000);
    assert_true(problem->force.formula[0] && problem->force.constant[2] == -0.5);
    assert_true(problem->initial.noise == 0.001 && problem->initial.seed == 7);
    assert_true(ends[0].type == BOUNDARY_INLET && ends[0].ramp == 0.5);
    assert_true(ends[1].type == BOUNDARY_OUTLET && ends[1].pressure == 3);
    assert_true(problem->boundaries[1][1].type == BOUNDARY_SLIP && problem->grid.periodic[2]);
    assert_string_equal(geometry_body_name(problem->geometry, 1), "step");
    assert_true(problem->reference.speed == 1.5 && problem->reference.area == 0.25);
    assert_true(flow_case.reference_given && flow_case.steps == 1000 && flow_case.steady == 1e-4);
    assert_true(problem->lbm.collision == LBM_REGULARIZED && problem->lbm.smagorinsky == 0.1);
    assert_near(problem->discrete.dt, 0.05 * 0.125 / 1.5, 1e-18);
    assert_true(problem->fvm.cfl == 0.3 && problem->fvm.transform == FVM_DENSE);
    assert_true(problem->fvm.tf32 && problem->fvm.implicit_diffusion);
    assert_true(output->every == 10 && output->average_from == 1 && output->profile_axis == 1);
    assert_true(output->fields == 0 && flow_case.run.checkpoint_every == 50);
    assert_non_null(setting_find(config_root(flow_case.run.settings.given), "validate.window"));
    case_free(&flow_case.run);
}

static void one_file_is_read_for_every_solver(void **state)
{
    (void)state;
    for (int i = 0; solvers[i]; i++) {
        char choice[32];
        snprintf(choice, sizeof choice, "solver=%s", solvers[i]->name);
        struct read_case flow_case = good_case(cavity, SET(choice, "lbm.tau=0.6", "fvm.cfl=0.4"));
        assert_ptr_equal(flow_case.problem.solver, solvers[i]);
        case_free(&flow_case.run);
    }
}

static int64_t steps_of(const char *text, const char *const *overrides)
{
    struct read_case flow_case = good_case(text, overrides);
    const int64_t steps = flow_case.steps;
    case_free(&flow_case.run);
    return steps;
}

static void the_last_override_names_the_end(void **state)
{
    (void)state;
    assert_int_equal(steps_of(cavity, SET("time.steps=1e2")), 100);
    assert_int_equal(steps_of(cavity, SET("time.steps=5", "time.end=1")), 640);
    assert_int_equal(steps_of(channel, SET("time.end=1", "mode=single")), 240);
    assert_int_equal(steps_of(cavity, SET("time.dt=0.001", "time.end=4.001")), 4001);
    assert_int_equal(steps_of(cavity, SET("time.dt=0.001", "time.end=4.0011")), 4002);
    assert_int_equal(steps_of(cavity, SET("time.end=1e-30")), 1);
    assert_true(case_owns_override("validate.window=1") && case_owns_override("tiem.end=1"));
    assert_false(case_owns_override("LINK.transport=host") || case_owns_override("roles[0].x=1"));
}

static void shorthands_mean_the_long_form(void **state)
{
    (void)state;
    struct read_case flow_case =
        good_case(cavity, SET("domain.size=[2*pi, 2*pi]", "fluid.force=[\"1/4\", \"0\"]",
                              "output.probes=[1,2]", "boundaries.x_max=slip",
                              "boundaries.y=periodic", "initial.velocity=[3, 4]"));
    const struct problem *problem = &flow_case.problem;
    assert_near(problem->grid.spacing[0], M_PI / 16, 0);
    assert_true(field_is_uniform(&problem->force) && problem->force.constant[0] == 0.25);
    assert_true(flow_case.output.probe_count == 1 && flow_case.output.probes[0][1] == 2);
    assert_true(problem->boundaries[0][0].type == BOUNDARY_WALL);
    assert_true(problem->boundaries[0][1].type == BOUNDARY_SLIP && problem->grid.periodic[1]);
    assert_near(problem->reference.speed, 5, 0);
    case_free(&flow_case.run);
}

static void a_spinning_surface_sets_the_speed(void **state)
{
    (void)state;
    struct read_case flow_case = good_case(
        cavity, SET("bodies.0={shape=cylinder; center=[0.5, 0.5]; radius=0.25; spin=-20}"));
    assert_near(flow_case.problem.reference.speed, 5, 1e-9);
    case_free(&flow_case.run);
}

static bool warns(const char *text, const char *const *overrides, const char *part)
{
    orch_error error;
    struct read_case flow_case;
    orch_warnings warnings = WARNINGS_INIT;
    assert_ok(try_case(text, overrides, &flow_case, &warnings, &error));
    bool found = false;
    for (int i = 0; i < warnings.count; i++)
        found |= strstr(warnings.messages[i], part) != NULL;
    warnings_free(&warnings);
    case_free(&flow_case.run);
    return found;
}

static void doubtful_cases_get_a_warning(void **state)
{
    (void)state;
    assert_true(warns(channel, SET("fluid={viscosity=0.05}"), "density of 1"));
    assert_false(warns(channel, NULL, "density") || warns(cavity, NULL, ""));
    assert_true(warns(channel, SET("time.steps=2"), "no statistics"));
}

static uint64_t fingerprint_of(const char *override)
{
    struct read_case flow_case = good_case(channel, SET(override));
    const uint64_t fingerprint = flow_case.run.fingerprint;
    case_free(&flow_case.run);
    return fingerprint;
}

static void the_fingerprint_covers_what_shapes_the_flow(void **state)
{
    (void)state;
    static const char *const same[] = {
        "time.end=99",       "time.steady=0",         "output.every=3", "validate.tile=16",
        "fluid.density=1e3", "boundaries.y_min=slip", "lbm.magic=3/16", "boundaries.z=PERIODIC"};
    static const char *const other[] = {"fluid.viscosity=0.05000000000000001",
                                        "fluid.force.0=y",
                                        "initial.seed=8",
                                        "boundaries.x_min.ramp=1",
                                        "bodies.0.radius=0.3",
                                        "bodies.1.invert=true",
                                        "reference.velocity=2",
                                        "lbm.collision=bgk",
                                        "domain.origin.0=-0.9",
                                        "boundaries.x_max.pressure=0",
                                        "boundaries.y_max=wall"};
    const uint64_t original = fingerprint_of("solver=lbm");
    for (int i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(fingerprint_of(same[i]), original);
    for (int i = 0; i < COUNT_OF(other); i++)
        assert_int_not_equal(fingerprint_of(other[i]), original);
}

static void files_lie_beside_the_case_and_count_by_content(void **state)
{
    (void)state;
    const char *const *body = SET("bodies.0={shape=voxels; file=\"scans\\\\gr\u00E8s fin.raw\"}");
    orch_error error;
    struct read_case first, moved, changed;
    char voxels[32 * 32] = {[500] = 1};
    assert_ok(folder_make("mes cas/scans", &error));
    write_file("mes cas/b.cfg", cavity, strlen(cavity));
    write_file("mes cas/scans/gr\u00E8s fin.raw", voxels, sizeof voxels);
    assert_ok(read_file("mes cas/b.cfg", body, 1, &first, NULL, &error));
    char *resolved = case_resolved_text(&first.run);
    moved = good_case(resolved, NULL);
    voxels[501] = 1;
    write_file("mes cas/scans/gr\u00E8s fin.raw", voxels, sizeof voxels);
    changed = good_case(resolved, NULL);
    assert_int_equal(moved.run.fingerprint, first.run.fingerprint);
    assert_int_not_equal(changed.run.fingerprint, first.run.fingerprint);
    free(resolved);
    case_free(&first.run);
    case_free(&moved.run);
    case_free(&changed.run);
}

/* Turkish has a decimal comma, and its I is not the capital of i. */
static void the_hosts_locale_changes_nothing(void **state)
{
    (void)state;
    const char *const *overrides = SET("INITIAL.NOISE=0.25", "boundaries.y=SLIP",
                                       "initial.pressure=0.5*SIN(PI*x)", "fluid.density=1.5*2");
    char *expected = resolved_text(channel, overrides);
    setenv("LOCPATH", LOCALE_FOLDER, 1);
    const bool found = setlocale(LC_ALL, "tr_TR") != NULL;
    unsetenv("LOCPATH");
    char *resolved = resolved_text(channel, overrides);
    const char separator = localeconv()->decimal_point[0];
    setlocale(LC_ALL, "C");
    assert_string_equal(resolved, expected);
    free(resolved);
    free(expected);
    if (!found) {
        print_message("skipped: the locales package was absent when the build was configured\n");
        skip();
    }
    assert_int_equal(separator, ',');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_as_documented),
        cmocka_unit_test(every_key_arrives),
        cmocka_unit_test(one_file_is_read_for_every_solver),
        cmocka_unit_test(the_last_override_names_the_end),
        cmocka_unit_test(shorthands_mean_the_long_form),
        cmocka_unit_test(a_spinning_surface_sets_the_speed),
        cmocka_unit_test(doubtful_cases_get_a_warning),
        cmocka_unit_test(the_fingerprint_covers_what_shapes_the_flow),
        cmocka_unit_test(files_lie_beside_the_case_and_count_by_content),
        cmocka_unit_test(the_hosts_locale_changes_nothing),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
