/* The audit and the GEMM benchmark. The argument says what surrounds them: see meson.build. */

#include "commands/audit/checks.h"
#include "commands/audit/sweep.h"
#include "support/common.h"
#include "support/json.h"
#include "tests/testing.h"

/* Gives the report's JSON, which the caller frees, after finding a part in its text. */
static json_t *run(orch_status (*command)(const orch_options *, orch_report **),
                   const char *devices, orch_status expected, const char *part)
{
    orch_options options = ORCH_OPTIONS_INIT;
    options.devices = devices;
    options.threads = 1;
    orch_report *report = NULL;
    const orch_status result = command(&options, &report);
    if (result != expected)
        fail_msg("status %d: %s", result, orch_report_error(report));
    assert_contains(result == ORCH_OK ? orch_report_text(report) : orch_report_error(report), part);
    json_t *json = json_loads(orch_report_json(report), 0, NULL);
    orch_report_free(report);
    return json;
}

/* What truncation to TF32 does to each check, in the audit's order. */
static const struct {
    const char *name, *verdict;
    double least, most;
} damage[] = {
    {"lbm-moment", "lost", 1, 1},
    {"lbm-moment-shifted", "ok", 1e-4, 1e-3},
    {"lbm-equilibrium", "ok", 1e-4, 2e-3},
    {"lbm-forcing", "ok", 1e-4, 2e-3},
    {"poisson-32", "degraded", 3e-3, 6e-3},
    {"poisson-64", "degraded", 3e-3, 6e-3},
    {"poisson-128", "degraded", 3e-3, 6e-3},
    {"poisson-64-periodic", "degraded", 3e-3, 6e-3},
    {"helmholtz-64", "degraded", 3e-3, 6e-3},
    {"stokeslet", "ok", 1e-4, 1e-3},
};

static void assert_damage(int index, double error, const char *verdict)
{
    assert_string_equal(verdict, damage[index].verdict);
    if (!(error >= damage[index].least && error <= damage[index].most))
        fail_msg("%s is off by %g in TF32", damage[index].name, error);
}

static void the_audit_finds_the_known_damage(void **state)
{
    (void)state;
    json_t *json = run(orch_audit, "cpu", ORCH_OK, "TF32 does damage in 6 of 10");
    const json_t *checks = json_at(json, "checks");
    assert_int_equal(json_array_size(checks), 2 * COUNT_OF(damage));
    for (int i = 0; i < COUNT_OF(damage); i++) {
        const json_t *full = json_array_get(checks, 2 * (size_t)i);
        const json_t *reduced = json_array_get(checks, 2 * (size_t)i + 1);
        assert_string_equal(json_text_at(full, "name"), damage[i].name);
        assert_string_equal(json_text_at(full, "precision"), "fp32");
        assert_string_equal(json_text_at(full, "verdict"), "ok");
        assert_true(json_is_false(json_at(full, "emulated")));
        assert_true(json_is_true(json_at(reduced, "emulated")));
        assert_damage(i, json_figure_at(reduced, "error"), json_text_at(reduced, "verdict"));
    }
    assert_near(json_figure_at(checks, "0.value"), 3e-5, 3e-8);
    assert_near(json_figure_at(checks, "1.value"), 0, 0);
    assert_near(json_figure_at(checks, "18.expected"), 1, 0.02); /* Stokes's law */
    json_decref(json);
}

static void lost_digits_in_full_precision_are_a_failure(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(damage); i++) {
        assert_int_equal(audit_verdict(&audit_checks[i], GEMM_FP32, damage[i].least), AUDIT_FAILED);
        assert_int_equal(audit_verdict(&audit_checks[i], GEMM_FP32, NAN), AUDIT_FAILED);
    }
    struct evidence evidence = {0};
    evidence_add(&evidence, NAN, 1);
    evidence_add(&evidence, 2, 2);
    assert_int_equal(audit_verdict(audit_checks, GEMM_TF32, evidence_error(&evidence)), AUDIT_LOST);
}

/* Each format's error is near its unit of rounding: truncation's is biased, so it is larger. */
static void assert_errors_fit_formats(const json_t *rows)
{
    static const double errors[GEMM_PRECISION_COUNT] = {4e-16, 2e-7, 7e-4, 2.6e-4, 2.1e-3};
    assert_int_equal(json_array_size(rows), GEMM_PRECISION_COUNT);
    for (size_t precision = 0; precision < GEMM_PRECISION_COUNT; precision++) {
        const json_t *row = json_array_get(rows, precision);
        assert_near(log2(json_figure_at(row, "error") / errors[precision]), 0, 1);
        assert_true(json_figure_at(row, "gflops") > 0);
    }
}

static void the_benchmark_gives_each_precision_its_error(void **state)
{
    (void)state;
    json_t *json = run(orch_bench_gemm, "cpu", ORCH_OK, "bf16 emulated");
    assert_errors_fit_formats(json_at(json, "gemm"));
    assert_true(json_is_null(json_at(json, "gemm.0.host_faster_below")));
    json_decref(json);
}

static void the_crossover_is_where_the_card_wins_for_good(void **state)
{
    (void)state;
    const struct sweep host = {.count = 3, .seconds = {{1}, {8}, {64}}};
    struct sweep card = {.count = 5, .seconds = {{.5, 2}, {9, 9}, {10, 99}, {11, 600}, {12, 900}}};
    assert_near(sweep_crossover(&card, &host, RESIDENT), 32, 0);
    assert_near(sweep_crossover(&card, &host, WITH_COPIES), 128, 0);
    card.count = 4;
    assert_true(isnan(sweep_crossover(&card, &host, WITH_COPIES)));
    card.count = 1;
    assert_near(sweep_crossover(&card, &host, RESIDENT), 0, 0);
}

static void an_absent_device_is_bad_input(void **state)
{
    (void)state;
    json_decref(run(orch_audit, "cpu,cuda:31", ORCH_BAD_INPUT, "cuda:31"));
}

/* All but the largest solve, which a simulated card takes seconds over. */
static status audit_small(struct workbench *bench, void *emulated, orch_error *error)
{
    *(bool *)emulated = workbench_emulates(bench, GEMM_TF32);
    for (int i = 0; audit_checks[i].name; i++) {
        const struct audit_check *check = &audit_checks[i];
        struct evidence full = {0}, reduced = {0};
        if (check->size > 64)
            continue;
        TRY(check->run(check, bench, GEMM_FP32, &full, error));
        TRY(check->run(check, bench, GEMM_TF32, &reduced, error));
        const double lost = evidence_error(&reduced);
        if (!(evidence_error(&full) <= check->full_limit && lost >= damage[i].least &&
              lost <= damage[i].most))
            return FAIL(error, STATUS_CHECK_FAILED, "%s is off by %g, and by %g in TF32",
                        check->name, evidence_error(&full), lost);
    }
    return STATUS_OK;
}

static void an_ampere_has_tf32_and_an_older_card_emulates_it(void **state)
{
    (void)state;
    orch_error error;
    bool emulated = true;
    assert_ok(workbench_run("cuda:0", 0, audit_small, &emulated, &error));
    assert_false(emulated);
    assert_ok(workbench_run("cuda:1", 0, audit_small, &emulated, &error));
    assert_true(emulated);
}

static void the_benchmark_shows_a_throttled_card(void **state)
{
    (void)state;
    json_t *json = run(orch_bench_gemm, "cuda:0", ORCH_OK, "host faster below");
    assert_errors_fit_formats(json_at(json, "gemm"));
    assert_true(json_figure_at(json, "gemm.1.gflops") > 5 * json_figure_at(json, "gemm.0.gflops"));
    assert_true(json_figure_at(json, "gemm.1.sizes.5.seconds_with_copies") >
                json_figure_at(json, "gemm.1.sizes.5.seconds"));
    json_decref(json);
}

static void a_missing_library_is_named_for_each_card(void **state)
{
    (void)state;
    json_t *json = run(orch_audit, "cuda:0,cuda:1", ORCH_SYSTEM_FAILED, "cuBLAS");
    assert_contains(json_text_at(json, "warnings.1"), "cuda:1 was not measured");
    json_decref(json);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cpu[] = {
        cmocka_unit_test(the_audit_finds_the_known_damage),
        cmocka_unit_test(lost_digits_in_full_precision_are_a_failure),
        cmocka_unit_test(the_benchmark_gives_each_precision_its_error),
        cmocka_unit_test(the_crossover_is_where_the_card_wins_for_good),
        cmocka_unit_test(an_absent_device_is_bad_input),
    };
    const struct CMUnitTest cards[] = {
        cmocka_unit_test(an_ampere_has_tf32_and_an_older_card_emulates_it),
        cmocka_unit_test(the_benchmark_shows_a_throttled_card),
    };
    const struct CMUnitTest no_cublas[] = {
        cmocka_unit_test(a_missing_library_is_named_for_each_card),
    };
    const char *setting = argc > 1 ? argv[1] : "cpu";
    if (strcmp(setting, "cards") == 0)
        return cmocka_run_group_tests(cards, NULL, NULL);
    if (strcmp(setting, "no-cublas") == 0)
        return cmocka_run_group_tests(no_cublas, NULL, NULL);
    return cmocka_run_group_tests(cpu, NULL, NULL);
}
