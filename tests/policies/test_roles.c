/* Casting, on machines made from the data-sheet file: an RTX 3090, a Titan V and a CPU. */
#include <stdio.h>

#include "policies/roles.h"
#include "support/text.h"
#include "tests/testing.h"

static const double gibibyte = 1 << 30;

struct stage {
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
    struct stage *stage = test_calloc(1, sizeof *stage);
    memcpy(stage->devices, file.devices, sizeof stage->devices);
    machine_free(&file);
    stage->machine = (struct machine){stage->devices, 3};
    stage->warnings = (orch_warnings)WARNINGS_INIT;
    *state = stage;
    return 0;
}

static int tear_down(void **state)
{
    warnings_free(&((struct stage *)*state)->warnings);
    test_free(*state);
    return 0;
}

static double memory_bytes(void *context, int role, const struct machine_device *device,
                           orch_tier tier)
{
    (void)device;
    return ((struct stage *)context)->values[role] * (double)tier_bytes(tier);
}

/* Of D3Q19 BGK. */
static status rate(void *context, const struct machine_device *device, orch_tier tier,
                   double *result, orch_error *error)
{
    (void)error;
    struct stage *stage = context;
    stage->timings++;
    *result =
        stage->forced[tier] ? stage->forced[tier] : machine_estimate_rate(device, tier, 38, 148);
    return STATUS_OK;
}

struct order {
    const char *policy, *devices, *tiers, *override;
};

/* "cuda:0 df64 f64, cuda:1 f64", or "status 2". */
static const char *assigned(struct stage *stage, struct order order)
{
    orch_error error;
    struct policy policy;
    const struct policy_source source = {order.policy, &order.override, order.override != NULL};
    assert_ok(policy_read(&source, &policy, &error));
    const struct assignment_request request = {.devices = order.devices,
                                               .tiers = order.tiers,
                                               .memory_bytes = memory_bytes,
                                               .rate = rate,
                                               .context = stage,
                                               .size_key = "beads"};
    stage->timings = 0;
    const status result = roles_assign(&policy, &stage->machine, &request, &stage->assignment,
                                       &stage->warnings, &stage->error);
    struct text text = {0};
    if (result != STATUS_OK)
        text_add(&text, "status %d", result);
    for (int i = 0; i < stage->assignment.count; i++) {
        const struct assigned_lane *lane = &stage->assignment.lanes[i];
        text_add(&text, "%s%s", i ? ", " : "", lane->device.id);
        for (int t = 0; t < lane->tiers.count; t++)
            text_add(&text, " %s", tier_name(lane->tiers.tiers[t]));
    }
    snprintf(stage->summary, sizeof stage->summary, "%s", text_string(&text));
    text_free(&text);
    return stage->summary;
}

#define assert_cast(expected, ...)                                                                 \
    assert_string_equal(assigned(stage, (struct order){__VA_ARGS__}), expected)

static void the_pair_gets_its_roles_in_either_order_without_timing(void **state)
{
    struct stage *stage = *state;
    assert_cast("cuda:0 df64 f64, cuda:1 f64", "split");
    assert_contains(stage->assignment.lanes[0].reason, "64.0 times");
    assert_true(stage->assignment.tolerance == 1e-10);
    assert_near(stage->assignment.max_drift, 1e-8, 1e-20);
    assert_int_equal(stage->timings + stage->warnings.count, 0);

    const struct machine_device first = stage->devices[0];
    stage->devices[0] = stage->devices[1];
    stage->devices[1] = first;
    stage->devices[0].id[5] = '0';
    stage->devices[1].id[5] = '1';
    assert_cast("cuda:1 df64 f64, cuda:0 f64", "redundant");
}

static void the_cpu_takes_what_no_gpu_can(void **state)
{
    struct stage *stage = *state;
    stage->machine = (struct machine){stage->devices + 1, 2};
    assert_cast("cuda:1 df64 f64, cpu f64", "split");
    stage->machine = (struct machine){stage->devices + 2, 1};
    assert_cast("cpu:0 df64 f64, cpu:1 f64", "split");
    assert_int_equal(stage->assignment.lanes[1].device.threads, 4);
    assert_cast("cpu:0 f32 f64, cpu:1 f64", "auto");
    assert_cast("cpu f64", "single");
    assert_cast("cpu f32", "ensemble");
    stage->machine = (struct machine){stage->devices, 1};
    assert_cast("status 2", "split");
}

static void the_real_kernel_decides_between_devices_and_tiers(void **state)
{
    struct stage *stage = *state;
    assert_cast("cuda:0 f32 df64 f64, cuda:1 f64", "auto");
    assert_int_equal(stage->timings, 6);
    assert_true(stage->assignment.tolerance == 1e-5);
    assert_cast("cuda:0 df64 f64, cuda:1 f64", "auto", .override = "validate.tolerance=1e-9");
    assert_cast("cuda:1 f64", "single");

    stage->devices[0].tiers[TIER_F64].gflops = 1290; /* an RTX 4090's, which memory limits */
    stage->devices[0].tiers[TIER_DF64].gflops = 2848;
    assert_cast("cuda:0 f32 f64, cuda:1 f64", "auto");
    assert_contains(stage->assignment.lanes[0].reason, "df64 is skipped");
}

static void a_disturbed_timing_does_not_cost_a_cpu_its_f32(void **state)
{
    struct stage *stage = *state;
    stage->devices[2].tiers[TIER_F32].gflops = 1;
    assert_cast("cpu:0 f32 f64, cpu:1 f64", "auto", "cpu");
}

static void a_near_tie_goes_to_the_same_tier_from_either_side(void **state)
{
    struct stage *stage = *state;
    for (int percent = 93; percent <= 107; percent++) {
        stage->forced[TIER_F32] = stage->forced[TIER_DF64] = 100;
        stage->forced[TIER_F64] = percent;
        assert_cast("cuda:0 f32 f64, cuda:1 f64", "auto", "cuda:0,cuda:1");
    }
}

static void like_cards_go_in_bus_order(void **state)
{
    struct stage *stage = *state;
    stage->devices[1] = stage->devices[0];
    stage->devices[1].id[5] = '1';
    stage->devices[1].bandwidth_gbs *= 1.01;
    assert_cast("cuda:0 f32 df64 f64, cuda:1 f64", "auto");
}

static void options_and_pins_are_obeyed(void **state)
{
    struct stage *stage = *state;
    assert_cast("cuda:1 f32, cuda:0 f64-precise", "split", "cuda:1, cuda:0", "F32,f64-precise");
    assert_true(stage->assignment.tolerance == 1e-5);
    assert_cast("cuda:1 f64, cpu f64", "auto", "cuda:1", "f64");
    assert_true(stage->assignment.tolerance == 1e-10);
    assert_cast("cpu:0 df64 f64, cpu:1 f64", "split", "cpu");
    assert_cast("cpu:1 df64 f64, cpu:0 f64", "split", "cpu:1");
    assert_cast("cuda:1 df64 f64, cuda:0 f64", "split", .override = "roles.1.device=cuda:0");
    assert_cast("cuda:0 f32, cuda:1 f32, cpu f32", "ensemble");
    assert_cast("cpu:1 f64, cuda:0 f64", "ensemble", "cpu:1,cuda:0", "f64");
    assert_cast("cuda:0 f64, cuda:1 f64", "split", .override = "roles.0.tiers=[\"f64\",\"f32\"]");
}

static void bad_options_are_refused(void **state)
{
    struct stage *stage = *state;
    assert_cast("status 2", "split", "cpu:0,cpu:0");
    assert_cast("status 2", "split", "cpu,cpu:1");
    assert_contains(stage->error.message, "a device of its own");
    assert_cast("status 2", "split", "cuda:7");
    assert_cast("status 2", "split", "cuda:0,");
    assert_cast("status 2", "single", "cuda:0,cuda:1");
    assert_cast("status 2", "single", .tiers = "f32,f64");
    assert_contains(stage->error.message, "one role");
    assert_cast("status 2", "split", .tiers = "f128");
}

static void a_failed_probe_costs_the_tier_and_then_the_role(void **state)
{
    struct stage *stage = *state;
    stage->devices[0].tiers[TIER_DF64] = (struct tier_figures){.reason = "it crashed"};
    assert_cast("cuda:0 f64, cuda:1 f64", "split");
    assert_contains(stage->assignment.lanes[0].reason, "it crashed");
    assert_cast("status 4", "split", "cuda:0", "df64");
    assert_int_equal(stage->warnings.count, 0);
    assert_cast("cuda:1 df64, cuda:0 f64", "split", .tiers = "df64");
    assert_contains(warnings_get(&stage->warnings, 0), "passed over for the throughput role");
}

static void roles_and_tiers_go_where_they_fit(void **state)
{
    struct stage *stage = *state;
    stage->values[0] = 5 * gibibyte;
    assert_cast("cuda:0 f32, cuda:1 f64", "auto");
    assert_cast("cpu df64 f64, cuda:1 f64", "split");
    assert_contains(warnings_get(&stage->warnings, 1), "needs 40.0 GiB");

    stage->values[1] = 5 * gibibyte; /* each fits in the host's 64 GiB, but not both */
    assert_cast("status 2", "split");
    assert_contains(stage->error.message, "too large: use fewer beads");
    assert_string_equal(stage->error.key, "beads");
    assert_cast("status 2", "split", "cuda:7");
    assert_string_equal(stage->error.key, "");
    stage->values[1] = 3.01 * gibibyte;
    assert_cast("cpu:0 f32, cpu:1 f64", "auto", "cpu");
}

static void a_card_named_twice_holds_both_roles(void **state)
{
    struct stage *stage = *state;
    assert_cast("cuda:0 df64 f64, cuda:0 f64", "split", "cuda:0,cuda:0");
    assert_cast("cuda:1 df64 f64, cuda:1 f64", "split", "cuda:1", NULL, "roles.1.device=cuda:1");
    assert_cast("cuda:0 f32, cuda:0 f32", "ensemble", "cuda:0,cuda:0");

    stage->values[0] = stage->values[1] = 1.6 * gibibyte; /* 12.8 GiB each, of 24 */
    assert_cast("cuda:0 df64 f64, cpu f64", "redundant", "cuda:0");
    assert_cast("status 2", "redundant", "cuda:0,cuda:0");
    assert_cast("cuda:0 f32, cuda:0 f64", "auto", "cuda:0,cuda:0");
}

int main(void)
{
#define stage_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        stage_test(the_pair_gets_its_roles_in_either_order_without_timing),
        stage_test(the_cpu_takes_what_no_gpu_can),
        stage_test(the_real_kernel_decides_between_devices_and_tiers),
        stage_test(a_disturbed_timing_does_not_cost_a_cpu_its_f32),
        stage_test(a_near_tie_goes_to_the_same_tier_from_either_side),
        stage_test(like_cards_go_in_bus_order),
        stage_test(options_and_pins_are_obeyed),
        stage_test(bad_options_are_refused),
        stage_test(a_failed_probe_costs_the_tier_and_then_the_role),
        stage_test(roles_and_tiers_go_where_they_fit),
        stage_test(a_card_named_twice_holds_both_roles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
