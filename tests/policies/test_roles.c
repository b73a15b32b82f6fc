/* Assignment, on machines made from the data-sheet file: an RTX 3090, a Titan V and a CPU. */
#include <stdio.h>

#include "policies/roles.h"
#include "support/text.h"
#include "tests/testing.h"

static const double gibibyte = 1 << 30;

struct fixture {
    struct machine_device devices[3];
    struct machine machine;
    double values[MAX_ROLES];  /* that each role holds */
    double forced[TIER_COUNT]; /* rates, where not 0 */
    int timings;
    struct assignment assignment;
    orch_warnings warnings;
    orch_error error;
    char summary[256];
};

static int set_up(void **state)
{
    orch_error error;
    struct machine file;
    assert_ok(machine_read(SOURCE_ROOT "/examples/machines/rtx3090-titanv.json", &file, &error));
    struct fixture *fixture = test_calloc(1, sizeof *fixture);
    memcpy(fixture->devices, file.devices, sizeof fixture->devices);
    machine_free(&file);
    fixture->machine = (struct machine){fixture->devices, 3};
    fixture->warnings = (orch_warnings)WARNINGS_INIT;
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    warnings_free(&((struct fixture *)*state)->warnings);
    test_free(*state);
    return 0;
}

static double memory_bytes(void *context, int role, const struct machine_device *device,
                           orch_tier tier)
{
    (void)device;
    return ((struct fixture *)context)->values[role] * (double)tier_bytes(tier);
}

/* Of D3Q19 BGK. */
static status rate(void *context, const struct machine_device *device, orch_tier tier,
                   double *result, orch_error *error)
{
    (void)error;
    struct fixture *fixture = context;
    fixture->timings++;
    *result = fixture->forced[tier] ? fixture->forced[tier]
                                    : machine_estimate_rate(device, tier, 38, 148);
    return STATUS_OK;
}

struct options {
    const char *policy, *devices, *tiers, *override;
};

/* "cuda:0 df64 f64, cuda:1 f64", or "status 2". */
static const char *assigned(struct fixture *fixture, struct options options)
{
    orch_error error;
    struct policy policy;
    const struct policy_source source = {options.policy, &options.override,
                                         options.override != NULL};
    assert_ok(policy_read(&source, &policy, &error));
    const struct assignment_request request = {.devices = options.devices,
                                               .tiers = options.tiers,
                                               .memory_bytes = memory_bytes,
                                               .rate = rate,
                                               .context = fixture,
                                               .size_key = "beads"};
    fixture->timings = 0;
    const status result = roles_assign(&policy, &fixture->machine, &request, &fixture->assignment,
                                       &fixture->warnings, &fixture->error);
    struct text text = {0};
    if (result != STATUS_OK)
        text_add(&text, "status %d", result);
    for (int i = 0; i < fixture->assignment.count; i++) {
        const struct assigned_lane *lane = &fixture->assignment.lanes[i];
        text_add(&text, "%s%s", i ? ", " : "", lane->device.id);
        for (int t = 0; t < lane->tiers.count; t++)
            text_add(&text, " %s", tier_name(lane->tiers.tiers[t]));
    }
    snprintf(fixture->summary, sizeof fixture->summary, "%s", text_string(&text));
    text_free(&text);
    return fixture->summary;
}

#define assert_assigned(expected, ...)                                                             \
    assert_string_equal(assigned(fixture, (struct options){__VA_ARGS__}), expected)

static void the_pair_gets_its_roles_in_either_order_without_timing(void **state)
{
    struct fixture *fixture = *state;
    assert_assigned("cuda:0 df64 f64, cuda:1 f64", "split");
    assert_contains(fixture->assignment.lanes[0].reason, "64.0 times");
    assert_true(fixture->assignment.tolerance == 1e-10);
    assert_near(fixture->assignment.max_drift, 1e-8, 1e-20);
    assert_int_equal(fixture->timings + fixture->warnings.count, 0);

    const struct machine_device first = fixture->devices[0];
    fixture->devices[0] = fixture->devices[1];
    fixture->devices[1] = first;
    fixture->devices[0].id[5] = '0';
    fixture->devices[1].id[5] = '1';
    assert_assigned("cuda:1 df64 f64, cuda:0 f64", "redundant");
}

static void the_cpu_takes_what_no_gpu_can(void **state)
{
    struct fixture *fixture = *state;
    fixture->machine = (struct machine){fixture->devices + 1, 2};
    assert_assigned("cuda:1 df64 f64, cpu f64", "split");
    fixture->machine = (struct machine){fixture->devices + 2, 1};
    assert_assigned("cpu:0 df64 f64, cpu:1 f64", "split");
    assert_int_equal(fixture->assignment.lanes[1].device.threads, 4);
    assert_assigned("cpu:0 f32 f64, cpu:1 f64", "auto");
    assert_assigned("cpu f64", "single");
    assert_assigned("cpu f32", "ensemble");
    fixture->machine = (struct machine){fixture->devices, 1};
    assert_assigned("status 2", "split");
}

static void the_real_kernel_decides_between_devices_and_tiers(void **state)
{
    struct fixture *fixture = *state;
    assert_assigned("cuda:0 f32 df64 f64, cuda:1 f64", "auto");
    assert_int_equal(fixture->timings, 6);
    assert_true(fixture->assignment.tolerance == 1e-5);
    assert_assigned("cuda:0 df64 f64, cuda:1 f64", "auto", .override = "validate.tolerance=1e-9");
    assert_assigned("cuda:1 f64", "single");

    fixture->devices[0].tiers[TIER_F64].gflops = 1290; /* an RTX 4090's, which memory limits */
    fixture->devices[0].tiers[TIER_DF64].gflops = 2848;
    assert_assigned("cuda:0 f32 f64, cuda:1 f64", "auto");
    assert_contains(fixture->assignment.lanes[0].reason, "df64 is skipped");
}

static void a_disturbed_timing_does_not_cost_a_cpu_its_f32(void **state)
{
    struct fixture *fixture = *state;
    fixture->devices[2].tiers[TIER_F32].gflops = 1;
    assert_assigned("cpu:0 f32 f64, cpu:1 f64", "auto", "cpu");
}

static void a_near_tie_goes_to_the_same_tier_from_either_side(void **state)
{
    struct fixture *fixture = *state;
    for (int percent = 93; percent <= 107; percent++) {
        fixture->forced[TIER_F32] = fixture->forced[TIER_DF64] = 100;
        fixture->forced[TIER_F64] = percent;
        assert_assigned("cuda:0 f32 f64, cuda:1 f64", "auto", "cuda:0,cuda:1");
    }
}

static void identical_cards_go_in_bus_order(void **state)
{
    struct fixture *fixture = *state;
    fixture->devices[1] = fixture->devices[0];
    fixture->devices[1].id[5] = '1';
    fixture->devices[1].bandwidth_gbs *= 1.01;
    assert_assigned("cuda:0 f32 df64 f64, cuda:1 f64", "auto");
}

static void options_and_named_devices_are_obeyed(void **state)
{
    struct fixture *fixture = *state;
    assert_assigned("cuda:1 f32, cuda:0 f64-precise", "split", "cuda:1, cuda:0", "F32,f64-precise");
    assert_true(fixture->assignment.tolerance == 1e-5);
    assert_assigned("cuda:1 f64, cpu f64", "auto", "cuda:1", "f64");
    assert_true(fixture->assignment.tolerance == 1e-10);
    assert_assigned("cpu:0 df64 f64, cpu:1 f64", "split", "cpu");
    assert_assigned("cpu:1 df64 f64, cpu:0 f64", "split", "cpu:1");
    assert_assigned("cuda:1 df64 f64, cuda:0 f64", "split", .override = "roles.1.device=cuda:0");
    assert_assigned("cuda:0 f32, cuda:1 f32, cpu f32", "ensemble");
    assert_assigned("cpu:1 f64, cuda:0 f64", "ensemble", "cpu:1,cuda:0", "f64");
    assert_assigned("cuda:0 f64, cuda:1 f64", "split",
                    .override = "roles.0.tiers=[\"f64\",\"f32\"]");
}

static void bad_options_are_refused(void **state)
{
    struct fixture *fixture = *state;
    assert_assigned("status 2", "split", "cpu:0,cpu:0");
    assert_assigned("status 2", "split", "cpu,cpu:1");
    assert_contains(fixture->error.message, "a device of its own");
    assert_assigned("status 2", "split", "cuda:7");
    assert_assigned("status 2", "split", "cuda:0,");
    assert_assigned("status 2", "single", "cuda:0,cuda:1");
    assert_assigned("status 2", "single", .tiers = "f32,f64");
    assert_contains(fixture->error.message, "one role");
    assert_assigned("status 2", "split", .tiers = "f128");
}

static void a_failed_probe_costs_the_tier_and_then_the_role(void **state)
{
    struct fixture *fixture = *state;
    fixture->devices[0].tiers[TIER_DF64] = (struct tier_figures){.reason = "it crashed"};
    assert_assigned("cuda:0 f64, cuda:1 f64", "split");
    assert_contains(fixture->assignment.lanes[0].reason, "it crashed");
    assert_assigned("status 4", "split", "cuda:0", "df64");
    assert_int_equal(fixture->warnings.count, 0);
    assert_assigned("cuda:1 df64, cuda:0 f64", "split", .tiers = "df64");
    assert_contains(warnings_get(&fixture->warnings, 0), "passed over for the throughput role");
}

static void roles_and_tiers_go_where_they_fit(void **state)
{
    struct fixture *fixture = *state;
    fixture->values[0] = 5 * gibibyte;
    assert_assigned("cuda:0 f32, cuda:1 f64", "auto");
    assert_assigned("cpu df64 f64, cuda:1 f64", "split");
    assert_contains(warnings_get(&fixture->warnings, 1), "needs 40.0 GiB");

    fixture->values[1] = 5 * gibibyte; /* each fits in the host's 64 GiB, but not both */
    assert_assigned("status 2", "split");
    assert_contains(fixture->error.message, "too large: use fewer beads");
    assert_string_equal(fixture->error.key, "beads");
    assert_assigned("status 2", "split", "cuda:7");
    assert_string_equal(fixture->error.key, "");
    fixture->values[1] = 3.01 * gibibyte;
    assert_assigned("cpu:0 f32, cpu:1 f64", "auto", "cpu");
}

static void a_card_named_twice_holds_both_roles(void **state)
{
    struct fixture *fixture = *state;
    assert_assigned("cuda:0 df64 f64, cuda:0 f64", "split", "cuda:0,cuda:0");
    assert_assigned("cuda:1 df64 f64, cuda:1 f64", "split", "cuda:1", NULL,
                    "roles.1.device=cuda:1");
    assert_assigned("cuda:0 f32, cuda:0 f32", "ensemble", "cuda:0,cuda:0");

    fixture->values[0] = fixture->values[1] = 1.6 * gibibyte; /* 12.8 GiB each, of 24 */
    assert_assigned("cuda:0 df64 f64, cpu f64", "redundant", "cuda:0");
    assert_assigned("status 2", "redundant", "cuda:0,cuda:0");
    assert_assigned("cuda:0 f32, cuda:0 f64", "auto", "cuda:0,cuda:0");
}

int main(void)
{
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        fixture_test(the_pair_gets_its_roles_in_either_order_without_timing),
        fixture_test(the_cpu_takes_what_no_gpu_can),
        fixture_test(the_real_kernel_decides_between_devices_and_tiers),
        fixture_test(a_disturbed_timing_does_not_cost_a_cpu_its_f32),
        fixture_test(a_near_tie_goes_to_the_same_tier_from_either_side),
        fixture_test(identical_cards_go_in_bus_order),
        fixture_test(options_and_named_devices_are_obeyed),
        fixture_test(bad_options_are_refused),
        fixture_test(a_failed_probe_costs_the_tier_and_then_the_role),
        fixture_test(roles_and_tiers_go_where_they_fit),
        fixture_test(a_card_named_twice_holds_both_roles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
