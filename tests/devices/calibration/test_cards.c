/* Measuring simulated cards, sound and faulty. */
#include <stdlib.h>

#include "tests/devices/calibration/scratch.h"

static const struct machine_device *measure(struct scratch *scratch, const char *faults,
                                            struct machine_request request)
{
    setenv("GPUSIM_FAULTS", faults, 1);
    request.devices = request.devices ? request.devices : "cuda:0";
    request.named_only = true;
    if (scratch_measure(scratch, request) != STATUS_OK)
        fail_msg("%s", scratch->error.message);
    return scratch->machine.devices;
}

static const struct machine_device *measure_first(struct scratch *scratch, const char *faults)
{
    return measure(scratch, faults, (struct machine_request){0});
}

static void assert_all_else_works(const struct machine_device *card, int broken_tier)
{
    assert_true(card->bandwidth_gbs > 0);
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
        const struct tier_figures *figures = &card->tiers[tier];
        if (figures->ok != (tier != broken_tier) || figures->transcendentals != figures->ok)
            fail_msg("tier %d: %s%s", tier, figures->reason, figures->transcendentals_reason);
    }
}

static void the_figures_are_those_of_the_profiles(void **state)
{
    struct scratch *scratch = *state;
    const struct machine_device *cards =
        measure(scratch, "", (struct machine_request){.devices = "cuda:1,cuda:0"});
    assert_int_equal(scratch->machine.count, 2);
    assert_int_equal(scratch->warnings.count, 0);
    const double ratios[] = {64, 2}, gflops[] = {35580, 14900}, bandwidths[] = {936, 653};
    for (int i = 0; i < 2; i++) {
        assert_all_else_works(&cards[i], ARITHMETIC_TIERS);
        assert_near(cards[i].throttle_ratio / ratios[i], 1, 0.1);
        assert_near(cards[i].tiers[TIER_F32].gflops / gflops[i], 1, 0.1);
        assert_near(cards[i].tiers[TIER_DF64].gflops * 29 / gflops[i], 1, 0.1);
        assert_near(cards[i].bandwidth_gbs / bandwidths[i], 1, 0.1);
        assert_near(cards[i].launch_us, 1, 0.1);
        assert_true(cards[i].driver_throttle_ratio > 0);
    }

    const struct machine_request after_a_loss = {.devices = "cuda:0,cuda:1",
                                                 .lost_devices = "cuda:0"};
    assert_string_equal(measure(scratch, "", after_a_loss)->id, "cuda:1");
    assert_true(scratch->machine.count == 1 && scratch->machine.devices->cached);
}

static void an_entry_serves_only_its_own_card_and_driver(void **state)
{
    assert_false(measure_first(*state, "")->cached);
    setenv("GPUSIM_CARDS", "h100", 1);
    assert_false(measure_first(*state, "")->cached);
    unsetenv("GPUSIM_CARDS");
    assert_true(measure_first(*state, "")->cached);
    setenv("GPUSIM_DRIVER", "13090", 1);
    assert_false(measure_first(*state, "")->cached);
    unsetenv("GPUSIM_DRIVER");
}

/* The tier that fails is probed again each time, and the others come from the cache. */
static void each_fault_costs_one_tier_until_it_is_gone(void **state)
{
    struct scratch *scratch = *state;
    static const char *const faults[][2] = {
        {"0:crash:kernel=arithmetic_f64/", "crashed"},
        {"0:poison:kernel=arithmetic_f64/", "CUDA error"},
        {"0:poison-load:kernel=arithmetic_f64/", "CUDA error"},
        {"0:watchdog:kernel=arithmetic_f64/", "CUDA error"},
        {"0:zeros:kernel=arithmetic_f64/", "a sum came out as 0"},
        {"0:zeros:kernel=_f64/probe_rate", "the timed kernel gave 0"},
        {"0:hang:kernel=arithmetic_f64/", "hung"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        setenv("ORCHESTRATE_DEADLINE", strstr(faults[i][0], "hang") ? "0.3" : "", 1);
        const struct machine_device *card = measure_first(scratch, faults[i][0]);
        assert_all_else_works(card, TIER_F64);
        assert_contains(card->tiers[TIER_F64].reason, faults[i][1]);
        assert_null(strstr(card->tiers[TIER_F64].reason, "is lost"));
        assert_true(isnan(card->throttle_ratio));
        assert_int_equal(scratch->warnings.count, 1);
    }
    unsetenv("ORCHESTRATE_DEADLINE");
    const struct machine_device *mended = measure_first(scratch, "");
    assert_all_else_works(mended, ARITHMETIC_TIERS);
    assert_string_equal(mended->tiers[TIER_F64].reason, "");
    assert_near(mended->throttle_ratio, 64, 6.4);
}

static void functions_and_memory_fail_apart_from_arithmetic(void **state)
{
    const struct machine_device *card = measure_first(
        *state, "0:poison:kernel=functions_df64,0:zeros:kernel=functions_f32,0:zeros:kernel=sweep");
    assert_true(isnan(card->bandwidth_gbs));
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
        assert_true(card->tiers[tier].ok);
        assert_int_equal(card->tiers[tier].transcendentals, tier >= TIER_F64);
    }
    assert_contains(card->tiers[TIER_F32].transcendentals_reason, "exp came out as 0");
}

static void a_card_that_the_build_cannot_serve_is_named(void **state)
{
    struct scratch *scratch = *state;
    setenv("GPUSIM_CARDS", "titanv:sm=60", 1);
    const struct machine_device *card = measure_first(scratch, "");
    unsetenv("GPUSIM_CARDS");
    assert_true(*card->unusable && !card->tiers[TIER_F32].ok);
    assert_contains(warnings_get(&scratch->warnings, 0), card->unusable);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_figures_are_those_of_the_profiles),
        scratch_test(an_entry_serves_only_its_own_card_and_driver),
        scratch_test(each_fault_costs_one_tier_until_it_is_gone),
        scratch_test(functions_and_memory_fail_apart_from_arithmetic),
        scratch_test(a_card_that_the_build_cannot_serve_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
