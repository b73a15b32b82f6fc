/* Doubts and grid studies of a model that is no fluid. */
#include <math.h>
#include <string.h>

#include "orchestrator/checks/extrapolation.h"
#include "tests/orchestrator/model/running.h"

static orch_status doubt_hot_cells(const void *config, const orch_evidence *evidence,
                                   orch_warnings *warnings, orch_error *error)
{
    (void)config;
    const orch_region region = {{3, 2, 0}, {1, 1, 1}};
    double values[ALLOY_COMPONENTS];
    const orch_status result = evidence->read_fields(evidence, &region, values, error);
    if (result == ORCH_OK && fabs(values[0] - 300) > 1)
        orch_doubt(warnings, "hot", region.lower, "not level at step %d", (int)evidence->step);
    return result;
}

static void a_model_without_them_cannot_tell_and_is_refused_a_study(void **state)
{
    (void)state;
    assert_contains(orch_report_json(RUN(ORCH_OK, .policy = "single")), "\"resolution\": null");
    assert_contains(orch_report_error(RUN(ORCH_BAD_INPUT, .grid_study = true)),
                    "lacks the function coarsen");
}

static void its_doubts_reach_the_verdict(void **state)
{
    (void)state;
    const orch_report *report = RUN(ORCH_OK, .policy = "single", SET("solver=graded"));
    assert_string_equal(orch_report_string(report, "verdict.resolution"), "doubtful");
    assert_string_equal(orch_report_string(report, "verdict.doubts.0.kind"), "hot");
    assert_near(orch_report_number(report, "verdict.doubts.0.cell.1"), 2, 0);
    assert_contains(orch_report_text(report), "Doubt at cell 3:2: not level at step 60.");
    report = RUN(ORCH_OK, .policy = "single", SET("solver=graded", "time.steps=600"));
    assert_string_equal(orch_report_string(report, "verdict.resolution"), "sound");
}

static bool stop_on_a_coarse_grid(const orch_progress *progress, void *context)
{
    (void)context;
    return progress->steps == 144;
}

#define STUDY                                                                                      \
    .policy = "single", .tiers = "f64", .grid_study = true,                                        \
    SET("solver=graded", "sheet.nx=24", "sheet.ny=24", "time.steps=144")

static void an_interrupted_study_is_resumed_and_finds_the_exact_decay(void **state)
{
    (void)state;
    const orch_report *report =
        RUN(ORCH_OK, STUDY, .out = "cut", .on_progress = stop_on_a_coarse_grid);
    assert_string_equal(orch_report_string(report, "status"), "interrupted");
    assert_true(isnan(orch_report_number(report, "uncertainty.heat_spread.grid")));
    const double value = orch_report_number(report, "results.heat_spread");
    assert_int_equal(access("cut/coarse-1/checkpoint.h5", F_OK), 0);

    report = RUN(ORCH_OK, STUDY, .out = "cut", .resume = true);
    assert_string_equal(orch_report_string(report, "status"), "ok");
    assert_int_not_equal(access("cut/coarse-1", F_OK), 0);
    const double exact = 150 / sqrt(2) * exp(-0.05 * 2 * pow(2 * M_PI / 24, 2) * 144);
    const double error = fabs(value - exact);
    assert_near(orch_report_number(report, "uncertainty.heat_spread.order"), 2, 0.1);
    assert_near(orch_report_number(report, "uncertainty.heat_spread.grid"), 1.25 * error,
                error / 20);
    assert_near(orch_report_number(report, "uncertainty.heat_spread.extrapolated"), exact,
                error / 20);
}

static struct uncertainty of_three(double fine, double middle, double coarse)
{
    struct uncertainty found;
    extrapolate(&(struct grid_values){3, {1, 1.4, 2.1}, {fine, middle, coarse}, 1e-6}, &found);
    return found;
}

static void each_trend_has_its_error(void **state)
{
    (void)state;
    struct uncertainty found = of_three(6, 5 + pow(1.4, 1.5), 5 + pow(2.1, 1.5));
    assert_int_equal(found.trend, TREND_CONVERGING);
    assert_near(found.order, 1.5, 1e-6);
    assert_near(found.extrapolated, 5, 1e-6);
    assert_near(found.grid, 1.25, 1e-6);

    found = of_three(1, 1.001, 2); /* the first two agree by chance */
    assert_near(found.grid, 1.25 / (2.1 * 2.1 - 1), 1e-9);

    found = of_three(1, 1.5, 0.75);
    assert_true(found.trend == TREND_OSCILLATING && isnan(found.order) &&
                isnan(found.extrapolated));
    assert_near(found.grid, 0.75, 0);

    found = of_three(1, 2, 2.1);
    assert_true(found.trend == TREND_DIVERGING && isnan(found.extrapolated) && found.grid >= 1.1);
    assert_int_equal(of_three(1, 1 + 1e-7, 1 + 3e-7).trend, TREND_UNCHANGED);
}

int main(void)
{
    orch_model graded = alloy_model;
    graded.name = "graded";
    graded.doubts = doubt_hot_cells;
    graded.coarsen = alloy_coarsen;
    if (orch_register_model(&alloy_model, NULL) || orch_register_model(&graded, NULL))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_without_them_cannot_tell_and_is_refused_a_study),
        cmocka_unit_test(its_doubts_reach_the_verdict),
        cmocka_unit_test(an_interrupted_study_is_resumed_and_finds_the_exact_decay),
        cmocka_unit_test(each_trend_has_its_error),
    };
    return cmocka_run_group_tests(tests, enter_scratch, scratch_tear_down);
}
