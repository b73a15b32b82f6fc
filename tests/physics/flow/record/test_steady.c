#include <stdlib.h>

#include "support/json.h"
#include "tests/physics/flow/record/scripted.h"

enum { DECAY_TIME, FREQUENCY, SLOW_SHARE, NOISE };
enum { END = 1000000 };

static const double tolerance = 1e-6;

/* How far the flow is from its limit, at most: a mode that may swing, and one ten times slower. */
static double envelope(const struct scripted *run)
{
    const double age = scripted_time(run) / run->parameters[DECAY_TIME];
    return exp(-age) + run->parameters[SLOW_SHARE] * exp(-age / 10);
}

static void settling(const struct scripted *run, const double point[3], double *values)
{
    const double time = scripted_time(run), age = time / run->parameters[DECAY_TIME];
    values[FIELD_UX] = 1 - exp(-age) * cos(run->parameters[FREQUENCY] * time);
    values[FIELD_UY] = run->parameters[SLOW_SHARE] * exp(-age / 10) +
                       run->parameters[NOISE] * sin(1e3 * time * time * point[0] * point[1]);
}

static struct scripted *watched(double decay_time)
{
    struct scripted *run = scripted_create(5, 3, 1);
    run->fields = settling;
    run->parameters[DECAY_TIME] = decay_time;
    run->flow_case.steady = tolerance;
    run->flow_case.steps = run->flow_case.output.every = END;
    return run;
}

static bool converged(const struct scripted *run)
{
    assert_true(json_is_boolean(json_at(run->results, "converged")));
    return json_is_true(json_at(run->results, "converged"));
}

static void stops_soon_after_the_tolerance_is_met(void **state)
{
    (void)state;
    for (int decay_time = 1; decay_time < 500; decay_time *= 3) {
        struct scripted *run = watched(decay_time);
        scripted_run(run);
        assert_true(converged(run));
        assert_near(envelope(run), 0.7 * tolerance, 0.35 * tolerance);
        assert_near(json_figure_at(run->results, "remaining_change") / envelope(run), 1, 0.01);
        assert_null(warnings_get(&run->warnings, 0));
        scripted_free(run);
    }
}

static void is_not_fooled_by_swings(void **state)
{
    (void)state;
    for (int i = 0; i < 40; i++) {
        struct scripted *run = watched(20);
        run->parameters[FREQUENCY] = 0.01 * pow(1.2, i);
        scripted_run(run);
        assert_true(converged(run));
        assert_near(envelope(run), 0, 2 * tolerance);
        assert_true(scripted_time(run) < 1.5 * 20 * -log(tolerance));
        scripted_free(run);
    }
}

static void sees_a_slow_mode_under_a_fast_one(void **state)
{
    (void)state;
    for (int power = 1; power <= 4; power++) {
        struct scripted *run = watched(10);
        run->parameters[SLOW_SHARE] = pow(0.1, power);
        scripted_run(run);
        assert_true(converged(run));
        assert_near(envelope(run), 0, 2 * tolerance);
        scripted_free(run);
    }
}

static void a_lasting_oscillation_is_not_converged(void **state)
{
    (void)state;
    struct scripted *run = watched(INFINITY);
    run->parameters[FREQUENCY] = 0.7;
    scripted_run(run);
    assert_false(converged(run));
    assert_int_equal(run->step, END);
    assert_true(scripted_warned(run, "not converged"));
    scripted_free(run);
}

static void waits_for_an_inlet_to_ramp(void **state)
{
    (void)state;
    struct scripted *run = watched(1);
    run->flow_case.problem.boundaries[0][0] =
        (struct boundary){.type = BOUNDARY_INLET, .ramp = 500};
    scripted_run(run);
    assert_true(converged(run));
    assert_near(scripted_time(run), 505, 5);
    scripted_free(run);
}

static void dying(const struct scripted *run, const double point[3], double *values)
{
    values[FIELD_UX] = sin(point[1]) * envelope(run);
}

static void rest_is_steady(void **state)
{
    (void)state;
    struct scripted *run = watched(10);
    run->fields = dying;
    scripted_run(run);
    assert_true(converged(run));
    assert_near(envelope(run), 0.6 * tolerance, 0.4 * tolerance);
    run->fields = NULL;
    scripted_run(run);
    assert_true(converged(run));
    assert_in_range(run->step, 1, 1000);
    scripted_free(run);
}

static void says_where_rounding_hides_the_answer(void **state)
{
    (void)state;
    struct scripted *run = watched(10);
    run->flow.tier = TIER_F32;
    run->parameters[NOISE] = 3e-6;
    scripted_run(run);
    assert_false(converged(run));
    assert_true(scripted_warned(run, "rounding in f32 hides"));

    run->parameters[NOISE] = 0;
    assert_false(scripted_warned(run, "can hide"));
    scripted_run(run);
    assert_true(converged(run));
    assert_true(scripted_warned(run, "can hide"));

    run->flow_case.steady = 1e-10;
    scripted_run(run);
    assert_false(converged(run));
    scripted_free(run);
}

static void a_tighter_tolerance_continues_a_converged_run(void **state)
{
    (void)state;
    struct scripted *run = watched(10);
    struct bytes saved = {0};
    orch_error error;
    scripted_run(run);
    assert_ok(recorder_save(run->recorder, &saved, &error));
    scripted_restart(run, true);
    assert_ok(recorder_restore(run->recorder, &saved, &error));
    assert_true(recorder_summary(run->recorder).steady);

    run->flow_case.steady = 1e-9;
    scripted_restart(run, true);
    assert_ok(recorder_restore(run->recorder, &saved, &error));
    assert_ok(scripted_run_to(run, END, ORCH_RECORD_END, &error));
    const int64_t resumed_end = run->step;
    scripted_run(run);
    assert_int_equal(resumed_end, run->step);
    bytes_free(&saved);
    scripted_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stops_soon_after_the_tolerance_is_met),
        cmocka_unit_test(is_not_fooled_by_swings),
        cmocka_unit_test(sees_a_slow_mode_under_a_fast_one),
        cmocka_unit_test(a_lasting_oscillation_is_not_converged),
        cmocka_unit_test(waits_for_an_inlet_to_ramp),
        cmocka_unit_test(rest_is_steady),
        cmocka_unit_test(says_where_rounding_hides_the_answer),
        cmocka_unit_test(a_tighter_tolerance_continues_a_converged_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
