/* Routing, on the data-sheet machine. */
#include "policies/routes.h"
#include "tests/devices/calibration/scratch.h"

static struct machine_device *read_cards(struct scratch *scratch)
{
    orch_error error;
    assert_ok(machine_read(SOURCE_ROOT "/examples/machines/rtx3090-titanv.json", &scratch->machine,
                           &error));
    return scratch->machine.devices;
}

static const char *tier_of(struct workload workload, const struct machine_device *device)
{
    const struct route route = route_workload(&workload, device, 0);
    assert_true(*route.reason);
    return route.exists ? tier_name(route.tier) : "none";
}

static void the_seven_workloads_find_their_tiers(void **state)
{
    const struct machine_device *cards = read_cards(*state);
    orch_error error;
    struct policy policy;
    const struct policy_source source = {SOURCE_ROOT "/examples/policies/workloads.cfg"};
    assert_ok(policy_read(&source, &policy, &error));
    assert_int_equal(policy.workload_count, 7);
    for (int i = 0; i < policy.workload_count; i++) {
        const char *native = i < 2 ? "f64-precise" : "f64";
        assert_string_equal(tier_of(policy.workloads[i], &cards[0]), i < 4 ? native : "df64");
        assert_string_equal(tier_of(policy.workloads[i], &cards[1]), native);
    }
}

static void df64_is_not_chosen_where_memory_is_the_limit(void **state)
{
    struct machine_device *card = read_cards(*state);
    orch_error error;
    struct policy policy;
    assert_ok(policy_read(&(struct policy_source){0}, &policy, &error));
    assert_string_equal(tier_of(policy.workloads[0], card), "df64");
    card->tiers[TIER_F64].gflops = 1290; /* an RTX 4090's, throttled just as much */
    card->tiers[TIER_DF64].gflops = 2848;
    assert_string_equal(tier_of(policy.workloads[0], card), "f64");
}

static void a_disturbed_timing_does_not_choose_unfused_arithmetic(void **state)
{
    struct machine_device *card = &read_cards(*state)[1];
    card->tiers[TIER_F64_PRECISE].gflops = 2 * card->tiers[TIER_F64].gflops;
    const struct workload workload = {.digits = 12, .throughput_bound = true, .intensity = 1e6};
    assert_string_equal(tier_of(workload, card), "f64");
}

static void a_lost_capability_moves_only_what_needs_it(void **state)
{
    struct machine_device *card = read_cards(*state);
    struct workload workload = {.digits = 12, .throughput_bound = true, .intensity = INFINITY};
    card->tiers[TIER_DF64].transcendentals = false;
    assert_string_equal(tier_of(workload, card), "df64");
    workload.transcendentals = true;
    assert_string_equal(tier_of(workload, card), "f64");
    const struct route route = route_workload(&workload, card, 0);
    assert_contains(route.reason, "df64 has no working exp and log");
    card->tiers[TIER_F64].ok = card->tiers[TIER_F64_PRECISE].ok = false;
    assert_string_equal(tier_of(workload, card), "none");
    workload.digits = 6;
    assert_string_equal(tier_of(workload, card), "f32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_seven_workloads_find_their_tiers),
        scratch_test(df64_is_not_chosen_where_memory_is_the_limit),
        scratch_test(a_disturbed_timing_does_not_choose_unfused_arithmetic),
        scratch_test(a_lost_capability_moves_only_what_needs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
