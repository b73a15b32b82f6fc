/* Drift, from made-up windows that all err the same way. */
#include "orchestrator/checks/tally.h"
#include "tests/testing.h"

#define BIAS 1e-9 /* of the speed, in each cell and step */

enum { EDGE = 10, WINDOW = 20 };

enum { MOMENTUM, ENERGY };

#define SYSTEM(is_conserved)                                                                       \
    {                                                                                              \
        .description.relaxation_steps = INFINITY, .group_count = 1, .groups = {{"state", 3}},      \
        .components = {3}, .total_count = 2,                                                       \
        .totals = {{"momentum", 0, 1, is_conserved}, {"energy", 0, 2}},                            \
    }
static const struct system open_box = SYSTEM(true), channel = SYSTEM(false);

static struct tally tally_of(int total, int64_t steps, int64_t every, double damping)
{
    struct tally tally = {0};
    struct replay replay = {.tile.core.size = {EDGE, EDGE, 1}};
    replay.findings.received.totals[total] = BIAS * WINDOW * EDGE * EDGE;
    for (int64_t end = every; end <= steps; end += every) {
        replay.window = (struct window){end - WINDOW, end};
        tally_add(&tally, &channel, &replay, BIAS * WINDOW,
                  &(orch_summary){.rms = {1}, .damping = damping});
    }
    return tally;
}

/* The small group's bias is the smaller by far, and the larger on its own scale. */
static void without_totals_each_component_drifts_on_its_own_scale(void **state)
{
    (void)state;
    const struct system system = {.description.relaxation_steps = 100,
                                  .group_count = 2,
                                  .groups = {{"large", 1, 1e3}, {"small", 2, 1e-6}},
                                  .components = {3}};
    struct tally tally = {0};
    struct replay replay = {.tile.core.size = {1, 1, 1}, .window = {99999, 100000}};
    replay.findings.component_sums[0] = 1e-9;
    replay.findings.component_sums[1] = 3e-15;
    replay.findings.component_sums[2] = -4e-15;
    tally_add(&tally, &system, &replay, 0, &(orch_summary){0});
    assert_near(tally_drift(&tally, &system), 5e-15 * 100 / 1e-6, 1e-18);
}

static void drift_does_not_depend_on_the_coverage(void **state)
{
    (void)state;
    for (int64_t every = WINDOW; every <= 2000; every *= 10) {
        const struct tally tally = tally_of(MOMENTUM, 2000, every, 1e-3);
        assert_near(tally_drift(&tally, &channel), BIAS * 1000 * (1 - exp(-2)), 1e-15);
    }
}

static void a_steady_bias_levels_off_where_it_is_damped(void **state)
{
    (void)state;
    const struct tally momentum = tally_of(MOMENTUM, 1000000, 1000, 1e-3);
    assert_near(tally_drift(&momentum, &channel), BIAS * 1000, 1e-15);
    assert_near(tally_drift(&momentum, &open_box), BIAS * 1000000, 1e-12);
    const struct tally energy = tally_of(ENERGY, 1000000, 1000, 1e-3);
    assert_near(tally_drift(&energy, &open_box), BIAS * 1000, 1e-15);
    const struct tally undamped = tally_of(MOMENTUM, 1000000, 1000, 0);
    assert_near(tally_drift(&undamped, &channel), BIAS * 1000000, 1e-12);
}

static void drift_survives_a_checkpoint_and_not_a_new_tier(void **state)
{
    (void)state;
    const struct tally tally = tally_of(MOMENTUM, 2000, 100, 1e-3);
    json_t *saved = tally_save(&tally, &channel);
    struct tally restored = {0};
    assert_true(tally_restore(&restored, &channel, saved));
    json_decref(saved);
    assert_true(tally_drift(&restored, &channel) == tally_drift(&tally, &channel));
    tally_restart_drift(&restored, 2000);
    assert_true(tally_drift(&restored, &channel) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_does_not_depend_on_the_coverage),
        cmocka_unit_test(a_steady_bias_levels_off_where_it_is_damped),
        cmocka_unit_test(without_totals_each_component_drifts_on_its_own_scale),
        cmocka_unit_test(drift_survives_a_checkpoint_and_not_a_new_tier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
