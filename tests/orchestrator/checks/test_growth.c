/* Rounding or chaos, on made-up traces. */
#include "orchestrator/checks/growth.h"
#include "tests/testing.h"

#define ROUNDOFF 1e-16

enum { SAMPLES = 200, EVERY = 100 };

/* The law's errors, with a ripple of a factor of two either way. */
static struct growth fit(double (*law)(double step))
{
    struct trace trace = {0};
    for (int64_t step = 0; step <= (int64_t)SAMPLES * EVERY; step += EVERY)
        trace_add(&trace, step, law((double)step) * exp2(sin(0.017 * (double)step)));
    return growth_fit(&trace, ROUNDOFF);
}

static double none(double step)
{
    return 0 * step;
}

static double random_walk(double step)
{
    return ROUNDOFF * sqrt(step);
}

static double sheared(double step)
{
    return ROUNDOFF * step * step;
}

static double agreeing_now_and_then(double step)
{
    return fmod(step, 7 * EVERY) == 0 ? 0 : 1e3 * ROUNDOFF * step;
}

static void powers_of_time_are_rounding(void **state)
{
    (void)state;
    assert_false(fit(none).exponential);
    assert_false(fit(random_walk).exponential);
    assert_false(fit(sheared).exponential);
    assert_false(fit(agreeing_now_and_then).exponential);
    assert_true(isnan(fit(sheared).rate));
}

static double saturating(double step)
{
    return fmin(1e-14 * exp(3e-3 * step), 0.4);
}

static void the_rate_is_fitted_before_saturation(void **state)
{
    (void)state;
    const struct growth growth = fit(saturating);
    assert_true(growth.exponential);
    assert_near(growth.rate, 3e-3, 3e-5);
    assert_near(log10(growth.initial), -14, 0.1);
    assert_in_range(growth.last_step, 8800, 9600);
}

static double late_onset(double step)
{
    return 1e-14 * exp(2e-3 * fmax(step - 12000, 0));
}

static void a_calm_start_does_not_dilute_the_rate(void **state)
{
    (void)state;
    const struct growth growth = fit(late_onset);
    assert_near(growth.rate, 2e-3, 1e-4);
    assert_in_range(growth.first_step, 11500, 12500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(powers_of_time_are_rounding),
        cmocka_unit_test(the_rate_is_fitted_before_saturation),
        cmocka_unit_test(a_calm_start_does_not_dilute_the_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
