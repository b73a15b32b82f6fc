/* Drift, from made-up windows that all err the same way. */
#include "orchestrator/modes/tally.h"
#include "tests/testing.h"

#define BIAS 1e-9 /* of the speed, in each cell and step */

enum { EDGE = 10, WINDOW = 20 };

static const struct problem open_box = {.grid.periodic = {true, true, true}};
static const struct problem channel = {
    .grid.periodic = {true, false, true},
    .boundaries[1] = {{.type = BOUNDARY_WALL}, {.type = BOUNDARY_WALL}},
};

static struct tally tally_of(enum flow_field field, int64_t steps, int64_t every, double damping)
{
    struct tally tally = {0};
    struct audit audit = {.tile.core.size = {EDGE, EDGE, 1}};
    audit.findings.received.sum[field] = BIAS * WINDOW * EDGE * EDGE;
    for (int64_t end = every; end <= steps; end += every) {
        audit.window = (struct window){end - WINDOW, end};
        tally_add(&tally, &audit, BIAS * WINDOW, (struct flow_pace){1, damping});
    }
    return tally;
}

static void drift_does_not_depend_on_the_coverage(void **state)
{
    (void)state;
    for (int64_t every = WINDOW; every <= 2000; every *= 10) {
        const struct tally tally = tally_of(FIELD_UX, 2000, every, 1e-3);
        assert_near(tally_drift(&tally, &channel), BIAS * 1000 * (1 - exp(-2)), 1e-15);
    }
}

static void a_steady_bias_levels_off_where_viscosity_works_on_it(void **state)
{
    (void)state;
    const struct tally momentum = tally_of(FIELD_UX, 1000000, 1000, 1e-3);
    assert_near(tally_drift(&momentum, &channel), BIAS * 1000, 1e-15);
    assert_near(tally_drift(&momentum, &open_box), BIAS * 1000000, 1e-12);
    const struct tally energy = tally_of(FIELD_ENERGY, 1000000, 1000, 1e-3);
    assert_near(tally_drift(&energy, &open_box), BIAS * 1000, 1e-15);
    const struct tally undamped = tally_of(FIELD_UX, 1000000, 1000, 0);
    assert_near(tally_drift(&undamped, &channel), BIAS * 1000000, 1e-12);
}

static void drift_survives_a_checkpoint_and_not_a_new_tier(void **state)
{
    (void)state;
    const struct tally tally = tally_of(FIELD_UX, 2000, 100, 1e-3);
    json_t *saved = tally_save(&tally);
    struct tally restored = {0};
    assert_true(tally_restore(&restored, saved));
    json_decref(saved);
    assert_true(tally_drift(&restored, &channel) == tally_drift(&tally, &channel));
    tally_restart_drift(&restored, 2000);
    assert_true(tally_drift(&restored, &channel) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_does_not_depend_on_the_coverage),
        cmocka_unit_test(a_steady_bias_levels_off_where_viscosity_works_on_it),
        cmocka_unit_test(drift_survives_a_checkpoint_and_not_a_new_tier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
