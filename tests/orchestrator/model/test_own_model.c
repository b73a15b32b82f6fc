/* A model that is no fluid gets every policy, checkpoints and a report. */
#include "tests/orchestrator/model/running.h"

enum { NX = 16, NY = 12, STEPS = 60 };
#define RATE 0.05

struct hash {
    char text[17];
};

static struct hash hash_of(const orch_report *report)
{
    struct hash hash;
    snprintf(hash.text, sizeof hash.text, "%s", orch_report_string(report, "state_hash"));
    return hash;
}

static void assert_right(const orch_report *report, const char *headline, double tolerance)
{
    static const struct {
        const char *path;
        int component;
    } results[] = {{"results.heat_spread", 0},
                   {"results.elements.1.spread", 2},
                   {"results.strain_spread.1", ALLOY_COMPONENTS - 1}};
    assert_string_equal(orch_report_string(report, "verdict.headline"), headline);
    for (size_t index = 0; index < sizeof results / sizeof *results; index++)
        assert_near(orch_report_number(report, results[index].path) /
                        alloy_exact_spread(results[index].component, NX, NY, RATE, STEPS),
                    1, tolerance);
}

static void it_runs_alone_and_writes_a_report(void **state)
{
    (void)state;
    const orch_report *report = RUN(ORCH_OK, .policy = "single", .out = "alone");
    assert_right(report, "Unchecked", 1e-13);
    assert_near(orch_report_number(report, "time"), 0.5 * STEPS, 0);
    assert_contains(orch_report_text(report), "sheet: alloy, 16 x 12 cells");
    assert_contains(orch_report_text(report), "  zinc\n    spread  ");

    double mean = 0;
    for (int step = 32; step <= STEPS; step += 4)
        mean += alloy_exact_spread(0, NX, NY, RATE, step) / 8;
    assert_near(orch_report_number(report, "results.statistics.heat_spread.mean"), mean, 1e-11);
    assert_contains(text_of("alone/series.csv"),
                    "step,time,heat_spread,strain_spread.0,strain_spread.1,elements.0.spread,");
    assert_contains(text_of("alone/case.resolved.cfg"), "rate = 0.05");
    assert_contains(text_of("alone/report.html"), "=tin &#60;b&#62;");
    assert_contains(text_of("alone/report.html"), "<img alt='Size of heat'");
}

static void windows_and_tiles_check_it(void **state)
{
    (void)state;
    const orch_report *report = RUN(ORCH_OK, SET("validate.every=20"));
    assert_right(report, "Validated", 1e-5);
    assert_string_equal(orch_report_string(report, "lanes.0.tier"), "f32");
    assert_near(orch_report_number(report, "validation.coverage"), 1, 0);
    assert_true(orch_report_number(report, "validation.max_error") > 0);

    report = RUN(ORCH_OK, SET("validate.window=2", "validate.every=2", "validate.tile=4"));
    assert_right(report, "Validated", 1e-5);
    assert_near(orch_report_number(report, "validation.tiles"), 12, 0);
}

static void a_flip_is_healed(void **state)
{
    (void)state;
    const struct hash clean = hash_of(RUN(ORCH_OK, SET("validate.every=20")));
    const orch_report *report =
        RUN(ORCH_OK, SET("validate.every=20"), .inject = "step=33,cell=5:7,bit=20");
    assert_right(report, "Validated, after a recovery", 1e-5);
    assert_string_equal(hash_of(report).text, clean.text);
    assert_string_equal(orch_report_string(report, "validation.events.0.kind"), "transient");
}

/* The error is under 1e-15 of the heat. */
static void an_error_in_the_smallest_group_is_seen(void **state)
{
    (void)state;
    const orch_report *report = RUN(ORCH_OK, SET("validate.every=20", "sheet.flaw=1e-3"));
    assert_right(report, "Validated, after a recovery", 1e-13);
    assert_string_equal(orch_report_string(report, "lanes.0.tier"), "f64");
    assert_contains(orch_report_string(report, "validation.events.0.message"), "at cell 3:2");
    assert_contains(orch_report_string(report, "validation.events.0.message"), " in traces");
    RUN(ORCH_CHECK_FAILED, SET("validate.every=20", "sheet.flaw=1e-3", "validate.on_failure=stop"));
}

static void redundant_lanes_give_each_verdict(void **state)
{
    (void)state;
    assert_right(RUN(ORCH_OK, .policy = "redundant"), "Identical", 1e-13);
    assert_right(RUN(ORCH_OK, .policy = "redundant", .tiers = "f32,f64", .vary = "mirror-y"),
                 "Rounding", 1e-5);

    const orch_report *report =
        RUN(ORCH_OK, .policy = "redundant", .tiers = "f32,f64", .out = "two");
    assert_right(report, "Rounding", 1e-5);
    assert_near(orch_report_number(report, "noise.digits.traces"), 7, 1);
    assert_near(orch_report_number(report, "noise.digits.strain"), 7, 1);
    const double found = orch_report_number(report, "results.strain_spread.1");
    const double exact = alloy_exact_spread(ALLOY_COMPONENTS - 1, NX, NY, RATE, STEPS);
    assert_near(orch_report_number(report, "noise.result_digits.strain_spread.1"),
                fmin(-log10(fabs(found / exact - 1)), -log10(0x1p-24)), 1e-3);
    assert_contains(text_of("two/noise.csv"), "heat_digits,traces_largest");

    report = RUN(ORCH_CHECK_FAILED, .policy = "redundant", .tiers = "f32,f64",
                 .inject = "step=33,cell=5:7,bit=20");
    assert_string_equal(orch_report_string(report, "verdict.headline"), "Fault");
    assert_near(orch_report_number(report, "noise.first_fault.cell.1"), 7, 0);

    report = RUN(ORCH_CHECK_FAILED, .policy = "redundant", .tiers = "f32,f64", .vary = "mirror-x",
                 SET("sheet.flaw=1e-2"));
    assert_contains(orch_report_error(report), "in step 1, at cell 3:2");
}

static void an_ensemble_gives_digits(void **state)
{
    (void)state;
    const orch_report *report = RUN(ORCH_OK, .policy = "ensemble", .members = 5);
    assert_right(report, "Rounding", 1e-5);
    assert_near(orch_report_number(report, "noise.digits.traces"), 6, 1);
    assert_near(orch_report_number(report, "noise.result_digits.elements.0.spread"), 6, 1);
    assert_true(orch_report_number(report, "noise.result_samples.heat_spread.4") !=
                orch_report_number(report, "results.heat_spread"));
}

static void slabs_give_the_bits_of_one_device(void **state)
{
    (void)state;
    const struct hash whole = hash_of(RUN(ORCH_OK, .policy = "single"));
    const orch_report *report =
        RUN(ORCH_OK, .policy = "share", .devices = "cpu:0,cpu:1", SET("validate.every=20"));
    assert_right(report, "Validated", 1e-13);
    assert_near(orch_report_number(report, "share.slabs"), 2, 0);
    assert_string_equal(hash_of(report).text, whole.text);
}

static bool stop_at_a_step(const orch_progress *progress, void *context)
{
    return progress->step < *(const int64_t *)context;
}

static void a_resumed_run_is_one_that_never_stopped(void **state)
{
    (void)state;
    static const char *const policies[] = {"single", "auto", "redundant", "ensemble"};
    static const int64_t stops[] = {1, 36};
    for (int index = 0; index < 8; index++) {
        const char *policy = policies[index / 2];
        const orch_report *report = RUN(ORCH_OK, .policy = policy, .out = "whole", .force = true);
        const struct hash whole = hash_of(report);
        const double mean = orch_report_number(report, "results.statistics.heat_spread.mean");
        char *series = strdup(text_of("whole/series.csv"));

        report = RUN(ORCH_OK, .policy = policy, .out = "cut", .force = true,
                     .on_progress = stop_at_a_step, .context = (void *)&stops[index % 2]);
        assert_string_equal(orch_report_string(report, "status"), "interrupted");
        report = RUN(ORCH_OK, .policy = policy, .out = "cut", .resume = true);
        assert_true(orch_report_number(report, "resumed_from") >= (double)stops[index % 2]);
        assert_string_equal(hash_of(report).text, whole.text);
        assert_near(orch_report_number(report, "results.statistics.heat_spread.mean"), mean, 0);
        assert_string_equal(text_of("cut/series.csv"), series);
        free(series);
    }
    assert_contains(
        orch_report_error(RUN(ORCH_BAD_INPUT, .out = "cut", .resume = true, SET("sheet.rate=0.1"))),
        "another case");
}

static bool rename_the_folder(const orch_progress *progress, void *context)
{
    (void)progress, (void)context;
    rename("before", "after");
    return true;
}

static void its_files_follow_a_renamed_folder(void **state)
{
    (void)state;
    RUN(ORCH_OK, .policy = "single", .out = "whole", .force = true);
    char *series = strdup(text_of("whole/series.csv"));
    const orch_report *report =
        RUN(ORCH_OK, .policy = "single", .out = "before", .on_progress = rename_the_folder);
    assert_contains(orch_report_string(report, "folder"), "/after");
    assert_false(file_exists(".", "before"));
    assert_string_equal(text_of("after/series.csv"), series);
    free(series);

    assert_int_equal(remove("after/series.csv"), 0);
    report = RUN(ORCH_OK, .out = "after", .resume = true, SET("time.steps=70"));
    assert_contains(orch_report_json(report), "series.csv lacks its rows");
}

static void a_blow_up_is_never_a_pass(void **state)
{
    (void)state;
    static const char *const policies[] = {"single", "redundant"};
    for (int index = 0; index < 2; index++) {
        const orch_report *report =
            RUN(ORCH_UNSTABLE, .policy = policies[index], SET("sheet.rate=9", "time.steps=400"));
        assert_contains(orch_report_error(report), "the sheet went unstable");
        assert_contains(orch_report_json(report), "sheet.rate is over 0.25");
    }
    assert_contains(
        orch_report_error(RUN(ORCH_CHECK_FAILED, .tiers = "f32",
                              SET("sheet.rate=9", "time.steps=400", "validate.every=20"))),
        "failed twice");
}

int main(void)
{
    if (orch_register_model(&alloy_model, NULL) != ORCH_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_runs_alone_and_writes_a_report),
        cmocka_unit_test(windows_and_tiles_check_it),
        cmocka_unit_test(a_flip_is_healed),
        cmocka_unit_test(an_error_in_the_smallest_group_is_seen),
        cmocka_unit_test(redundant_lanes_give_each_verdict),
        cmocka_unit_test(an_ensemble_gives_digits),
        cmocka_unit_test(slabs_give_the_bits_of_one_device),
        cmocka_unit_test(a_resumed_run_is_one_that_never_stopped),
        cmocka_unit_test(its_files_follow_a_renamed_folder),
        cmocka_unit_test(a_blow_up_is_never_a_pass),
    };
    return cmocka_run_group_tests(tests, enter_scratch, scratch_tear_down);
}
