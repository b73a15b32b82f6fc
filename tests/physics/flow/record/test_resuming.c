#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/common.h"
#include "support/json.h"
#include "tests/physics/flow/record/scripted.h"

enum { GARBAGE }; /* a parameter, added to all values: the steps that will be rolled back */

static void waves(const struct scripted *run, const double point[3], double *values)
{
    for (int field = 0; field < FLOW_FIELD_COUNT; field++)
        values[field] =
            sin(scripted_time(run) * (field + point[0]) + point[1]) + run->parameters[GARBAGE];
}

static struct body_load swaying(const struct scripted *run)
{
    return (struct body_load){.force = {3 + run->parameters[GARBAGE], sin(2 * scripted_time(run))}};
}

static void set_end(struct scripted *run, int64_t steps)
{
    run->flow_case.steps = steps;
    run->flow_case.output.average_from = 0.005 * (double)steps;
}

static struct scripted *busy_case(int64_t steps)
{
    static double points[][3] = {{2.2, 3.3}, {1, 2}};
    struct scripted *run = scripted_create(5, 4, 1);
    struct flow_case *flow_case = &run->flow_case;
    run->fields = waves;
    run->load = swaying;
    flow_case->output = (struct output_request){
        .every = steps / 10, .probe_count = 2, .probes = points, .profile_axis = 0};
    flow_case->steady = 1e-6;
    flow_case->reference_given = true;
    flow_case->problem.reference.velocity = flow_case->problem.reference.length = 5;
    set_end(run, steps);
    scripted_add_body(
        run, (struct body){
                 .name = "block", .shape = SHAPE_BOX, .min = {1.5, 2.5, -1}, .max = {2, 3, 1}});
    return run;
}

static void assert_same_outcome(struct scripted *run, struct scripted *expected)
{
    static const char *const names[] = {"series.csv", "probes.csv", "bodies.csv", "profile.csv"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        char *found = scripted_read(run, names[i]), *wanted = scripted_read(expected, names[i]);
        assert_string_equal(found, wanted);
        free(found);
        free(wanted);
    }
    assert_true(json_equal(run->results, expected->results));
}

/* As a new process would. */
static void resume(struct scripted *run, const struct bytes *saved, int64_t step)
{
    orch_error error;
    scripted_restart(run, true);
    assert_ok(recorder_restore(run->recorder, saved, &error));
    run->step = step;
    assert_ok(scripted_run_to(run, run->flow_case.steps, ORCH_RECORD_END, &error));
}

static void first_and_last_steps_are_sampled(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(2, 2, 1);
    run->flow_case.steps = 25;
    run->flow_case.output.fields = BY_DEFAULT;
    scripted_run(run);
    char *rows = scripted_read(run, "series.csv");
    assert_string_equal(rows,
                        "step,time,kinetic_energy,dissipation,mean_ux,mean_uy,mean_uz,max_speed\n"
                        "0,0,0,0,0,0,0,0\n10,0.1,0,0,0,0,0,0\n20,0.2,0,0,0,0,0,0\n"
                        "25,0.25,0,0,0,0,0,0\n");
    assert_true(scripted_has(run, "fields/step-000000025.vtkhdf"));
    assert_false(scripted_has(run, "fields/step-000000000.vtkhdf"));
    free(rows);
    scripted_free(run);
}

static void a_longer_end_continues_without_a_seam(void **state)
{
    (void)state;
    static const int64_t cuts[][2] = {{37, 100}, {70, 100}, {7013, 10000}, {0, 100}};
    for (int i = 0; i < COUNT_OF(cuts); i++) {
        struct scripted *whole = busy_case(cuts[i][1]), *run = busy_case(cuts[i][1]);
        struct bytes saved = {0};
        orch_error error;
        scripted_run(whole);
        set_end(run, cuts[i][0]);
        scripted_run(run);
        assert_ok(recorder_save(run->recorder, &saved, &error));
        set_end(run, cuts[i][1]);
        resume(run, &saved, cuts[i][0]);
        assert_same_outcome(run, whole);
        bytes_free(&saved);
        scripted_free(run);
        scripted_free(whole);
    }
}

static void a_finished_run_resumes_to_the_same_results(void **state)
{
    (void)state;
    struct scripted *whole = busy_case(3007), *run = busy_case(3007);
    struct bytes saved = {0};
    orch_error error;
    scripted_run(whole);
    scripted_run(run);
    assert_ok(recorder_save(run->recorder, &saved, &error));
    run->load = NULL;
    resume(run, &saved, 3007);
    assert_same_outcome(run, whole);
    bytes_free(&saved);
    scripted_free(run);
    scripted_free(whole);
}

static void nothing_remains_of_steps_that_were_rolled_back(void **state)
{
    (void)state;
    struct scripted *whole = busy_case(3000), *run = busy_case(3000);
    struct bytes saved = {0};
    orch_error error;
    scripted_run(whole);
    run->flow_case.output.fields = 1000;
    scripted_restart(run, true);
    assert_ok(scripted_run_to(run, 1603, ORCH_RECORD_CHECKED, &error));
    assert_ok(recorder_save(run->recorder, &saved, &error));
    run->parameters[GARBAGE] = 9;
    assert_ok(scripted_run_to(run, 2500, ORCH_RECORD_DUE, &error));

    assert_ok(recorder_restore(run->recorder, &saved, &error));
    char *index = scripted_read(run, "fields.vtkhdf.series");
    assert_contains(index, "{\"name\": \"fields/step-000001000.vtkhdf\", \"time\": 10}\n]}");
    assert_false(scripted_has(run, "fields/step-000002000.vtkhdf"));
    run->parameters[GARBAGE] = 0;
    run->step = 1603;
    assert_ok(scripted_run_to(run, 2222, ORCH_RECORD_INTERRUPTED, &error));
    assert_ok(scripted_run_to(run, 3000, ORCH_RECORD_END, &error));
    assert_same_outcome(run, whole);
    assert_true(scripted_has(run, "fields/step-000002000.vtkhdf"));
    free(index);
    bytes_free(&saved);
    scripted_free(run);
    scripted_free(whole);
}

static void results_need_no_folder(void **state)
{
    (void)state;
    struct scripted *whole = busy_case(3007), *run = busy_case(3007);
    orch_error error;
    scripted_run(whole);
    scripted_restart(run, false);
    assert_ok(scripted_run_to(run, 3007, ORCH_RECORD_END, &error));
    assert_true(json_equal(run->results, whole->results));
    assert_near(json_figure_at(run->results, "bodies.0.strouhal"), 1 / M_PI, 0.003);
    assert_false(scripted_has(run, "series.csv"));
    scripted_free(run);
    scripted_free(whole);
}

static void output_may_change_and_files_may_be_damaged(void **state)
{
    (void)state;
    struct scripted *run = busy_case(100);
    struct bytes saved = {0};
    orch_error error;
    scripted_run(run);
    assert_ok(recorder_save(run->recorder, &saved, &error));
    assert_int_equal(unlink(scripted_path(run, "probes.csv")), 0);
    assert_int_equal(truncate(scripted_path(run, "series.csv"), 80), 0);
    run->flow_case.output = (struct output_request){.every = 60, .profile_axis = 1};
    run->flow_case.steps = 130;
    resume(run, &saved, 100);
    char *series = scripted_read(run, "series.csv"), *profile = scripted_read(run, "profile.csv");
    assert_contains(series, "max_speed\n120,1.2,");
    assert_contains(profile, "y,ux");
    free(series);
    free(profile);
    bytes_free(&saved);
    scripted_free(run);
}

static void other_bytes_are_refused(void **state)
{
    (void)state;
    struct scripted *run = busy_case(100), *other = scripted_create(5, 4, 1);
    struct bytes saved = {0};
    orch_error error;
    scripted_run(run);
    scripted_restart(other, false);
    assert_ok(recorder_save(run->recorder, &saved, &error));
    assert_int_equal(recorder_restore(other->recorder, &saved, &error), STATUS_BAD_INPUT);
    for (size_t size = 0; size < saved.size; size += 97)
        assert_int_equal(recorder_restore(run->recorder, &(struct bytes){saved.data, size}, &error),
                         STATUS_BAD_INPUT);
    saved.data[0]++;
    assert_int_equal(recorder_restore(run->recorder, &saved, &error), STATUS_BAD_INPUT);
    bytes_free(&saved);
    scripted_free(other);
    scripted_free(run);
}

static void a_failed_write_is_reported(void **state)
{
    (void)state;
    signal(SIGXFSZ, SIG_IGN);
    for (int fields = 0; fields < 2; fields++) {
        struct scripted *run = scripted_create(40, 40, 1);
        struct rlimit usual;
        orch_error error;
        run->flow_case.output.fields = fields ? 30 : 0;
        scripted_restart(run, true);
        getrlimit(RLIMIT_FSIZE, &usual);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){fields ? 20000 : 150, usual.rlim_max});
        const status result = scripted_run_to(run, 100, ORCH_RECORD_END, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(result, STATUS_SYSTEM_FAILED);
        assert_contains(error.message, fields ? "vtkhdf: File too large" : "series.csv: File too");
        assert_false(scripted_has(run, "fields/step-000000000.vtkhdf"));
        assert_false(scripted_has(run, "fields/step-000000000.vtkhdf.part"));
        scripted_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_and_last_steps_are_sampled),
        cmocka_unit_test(a_longer_end_continues_without_a_seam),
        cmocka_unit_test(a_finished_run_resumes_to_the_same_results),
        cmocka_unit_test(nothing_remains_of_steps_that_were_rolled_back),
        cmocka_unit_test(results_need_no_folder),
        cmocka_unit_test(output_may_change_and_files_may_be_damaged),
        cmocka_unit_test(other_bytes_are_refused),
        cmocka_unit_test(a_failed_write_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
