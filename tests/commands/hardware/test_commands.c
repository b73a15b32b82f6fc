/* The commands about the machine, through the public header. With an argument, on simulated
 * cards. */
#include <stdlib.h>

#include "include/orchestrate.h"
#include "support/json.h"
#include "tests/devices/calibration/scratch.h"

#define EXAMPLE_MACHINE SOURCE_ROOT "/examples/machines/rtx3090-titanv.json"

static orch_options on(const char *devices)
{
    orch_options options = ORCH_OPTIONS_INIT;
    options.devices = devices;
    options.threads = 1;
    return options;
}

static orch_report *expect(orch_status (*command)(const orch_options *, orch_report **),
                           orch_options options, orch_status expected)
{
    orch_report *report = NULL;
    if (command(&options, &report) != expected)
        fail_msg("%s%s", orch_report_text(report), orch_report_error(report));
    return report;
}

static void devices_writes_a_file_that_routes_reads(void **state)
{
    orch_report *devices = expect(orch_devices, on("cpu"), ORCH_OK);
    assert_contains(orch_report_text(devices), "f64-precise");
    orch_options options = on(NULL);
    options.machine = scratch_write(*state, "machine.json", orch_report_json(devices));
    orch_report *routes = expect(orch_routes, options, ORCH_OK);
    assert_string_equal(orch_report_string(routes, "routes.1.workload"), "fvm");
    assert_string_equal(orch_report_string(routes, "routes.1.device"), "cpu");
    orch_report_free(devices);
    orch_report_free(routes);
}

static void a_machine_file_is_marked_and_can_be_narrowed(void **state)
{
    (void)state;
    orch_options options = on("cuda:1");
    options.machine = EXAMPLE_MACHINE;
    orch_report *report = expect(orch_devices, options, ORCH_OK);
    assert_contains(orch_report_text(report), "Data-sheet figures");
    assert_string_equal(orch_report_string(report, "devices.0.id"), "cuda:1");
    assert_null(orch_report_string(report, "devices.1.id"));
    orch_report_free(report);
    orch_report_free(expect(orch_bench_throttle, options, ORCH_BAD_INPUT));
    options.devices = "cuda:2";
    orch_report_free(expect(orch_routes, options, ORCH_BAD_INPUT));
}

static void the_benchmark_measures_afresh(void **state)
{
    (void)state;
    orch_report_free(expect(orch_devices, on("cuda:0"), ORCH_OK));
    setenv("GPUSIM_FAULTS", "0:poison:kernel=_df64/", 1);
    orch_report *report = expect(orch_bench_throttle, on("cuda:0"), ORCH_OK);
    unsetenv("GPUSIM_FAULTS");
    assert_near(orch_report_number(report, "devices.0.throttle_ratio"), 64, 6.4);
    assert_contains(orch_report_text(report), "df64          unavailable");
    orch_report_free(report);
}

static void assert_verdict(const orch_report *report, const char *name, const char *verdict)
{
    json_t *root = json_loads(orch_report_json(report), 0, NULL);
    const json_t *checks = json_object_get(root, "checks"), *check = NULL;
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (strcmp(json_text_at(json_array_get(checks, i), "name"), name) == 0)
            check = json_array_get(checks, i);
    if (strcmp(json_text_at(check, "verdict"), verdict) != 0)
        fail_msg("%s has not %s:\n%s", name, verdict, orch_report_text(report));
    json_decref(root);
}

static void a_sound_card_passes_the_selftest(void **state)
{
    (void)state;
    orch_report *report = expect(orch_selftest, on("cuda:0"), ORCH_OK);
    assert_verdict(report, "kernels fvm df64", "passed");
    assert_verdict(report, "gemm tf32", "passed");
    assert_verdict(report, "fft walled fp64", "passed");
    assert_verdict(report, "rate lbm f32", "passed");
    assert_verdict(report, "link nccl to cuda:0", "passed");
    orch_report_free(report);
}

static void the_selftest_names_what_is_broken(void **state)
{
    (void)state;
    setenv("GPUSIM_FAULTS",
           "0:zeros:kernel=lbm_d3q19_df64/step_regularized,0:crash:kernel=probe_functions_f32,"
           "0:poison:kernel=fvm_step_f32",
           1);
    orch_report *report = expect(orch_selftest, on("cuda:0"), ORCH_CHECK_FAILED);
    assert_verdict(report, "probe f32", "failed");
    assert_verdict(report, "kernels lbm f32", "passed");
    assert_verdict(report, "kernels lbm df64", "failed");
    assert_verdict(report, "kernels fvm f32", "failed");
    assert_verdict(report, "the rest", "skipped");
    assert_contains(orch_report_text(report), "3-D, lbm.collision=regularized");
    orch_report_free(report);
}

/* The simulator reads its faults once in a process, so each self-test has its own. */
int main(int count, char **arguments)
{
    const struct CMUnitTest cpu[] = {
        scratch_test(devices_writes_a_file_that_routes_reads),
        scratch_test(a_machine_file_is_marked_and_can_be_narrowed),
    };
    const struct CMUnitTest sound[] = {scratch_test(the_benchmark_measures_afresh),
                                       scratch_test(a_sound_card_passes_the_selftest)};
    const struct CMUnitTest faulty[] = {scratch_test(the_selftest_names_what_is_broken)};
    if (count < 2)
        return cmocka_run_group_tests(cpu, NULL, NULL);
    return strcmp(arguments[1], "sound") == 0 ? cmocka_run_group_tests(sound, NULL, NULL)
                                              : cmocka_run_group_tests(faulty, NULL, NULL);
}
