/* Two tanks that exchange water, and a fault between windows that spills some. */
#include "tests/orchestrator/model/running.h"

enum { FAULTY_STEP = 333 };

static struct {
    int strikes; /* that are left */
    bool varies; /* or else each spills as much as the last */
} fault;

static orch_status configure(orch_settings *settings, orch_warnings *warnings, void **config,
                             orch_error *error)
{
    (void)settings, (void)warnings, (void)config, (void)error;
    return ORCH_OK;
}

static void describe(const void *config, orch_description *description)
{
    (void)config;
    description->tiers = 1 << ORCH_F64;
    orch_add_group(description, "levels", 2);
    orch_add_total(description, "water", 0);
}

static orch_status create(orch_instance *self, orch_error *error)
{
    self->content = calloc(2, sizeof(double));
    return self->content ? ORCH_OK : orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
}

static void destroy(orch_instance *self)
{
    free(self->content);
}

static orch_status initialise(orch_instance *self, orch_error *error)
{
    (void)error;
    memcpy(self->content, (double[]){1, 0}, sizeof(double[2]));
    return ORCH_OK;
}

static orch_status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    (void)error;
    double *levels = self->content;
    for (int64_t step = self->step; step < self->step + steps; step++) {
        const double moved = 1e-3 * (levels[0] - levels[1]);
        levels[0] -= moved;
        levels[1] += moved;
        if (step == FAULTY_STEP && self->lane == 0 && fault.strikes-- > 0)
            levels[0] *= fault.varies ? 1 / (2.0 + fault.strikes) : 0.5;
    }
    return ORCH_OK;
}

static orch_status export_state(orch_instance *self, const orch_region *region, void *values,
                                orch_error *error)
{
    (void)error;
    orch_export_array(self, self->content, region, values);
    return ORCH_OK;
}

static orch_status import_state(orch_instance *self, const orch_region *region, const void *values,
                                orch_error *error)
{
    (void)error;
    orch_import_array(self, self->content, region, values);
    return ORCH_OK;
}

static orch_status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    (void)error;
    orch_add_number(results, *(const double *)self->content, "level");
    return ORCH_OK;
}

static orch_status summarise(orch_instance *self, const orch_region *region, orch_summary *summary,
                             orch_error *error)
{
    (void)region, (void)error;
    const double *levels = self->content;
    summary->largest[0] = summary->rms[0] = summary->totals[0] = levels[0] + levels[1];
    return ORCH_OK;
}

static double invariants(const void *config, const orch_summary *before, const orch_summary *after,
                         int64_t steps, orch_tier tier, const char **worst)
{
    (void)config, (void)tier;
    *worst = "the water";
    return fabs(after->totals[0] - before->totals[0]) / (1e-15 * (double)steps);
}

static const orch_report *run_with(int strikes, bool varies, orch_status expected)
{
    fault.strikes = strikes;
    fault.varies = varies;
    return RUN(expected, .policy = "split",
               SET("solver=tanks", "time.steps=800", "validate.every=700"));
}

static void a_burst_between_windows_is_healed(void **state)
{
    (void)state;
    const double right = orch_report_number(run_with(0, false, ORCH_OK), "results.level");
    for (int strikes = 1; strikes <= 5; strikes++) { /* the second strikes the replay */
        const orch_report *report = run_with(strikes, true, ORCH_OK);
        assert_near(orch_report_number(report, "results.level"), right, 0);
        assert_string_equal(orch_report_string(report, "validation.events.0.kind"), "transient");
        assert_contains(orch_report_text(report), "the water");
    }
}

static void a_burst_that_never_ends_is_a_failure(void **state)
{
    (void)state;
    assert_contains(orch_report_error(run_with(1000, true, ORCH_CHECK_FAILED)), "the water");
}

static void what_repeats_itself_raises_no_alarm(void **state)
{
    (void)state;
    assert_string_equal(orch_report_string(run_with(1000, false, ORCH_OK), "status"), "ok");
}

int main(void)
{
    const orch_model tanks = {
        .size = sizeof tanks,
        .name = "tanks",
        .configure = configure,
        .release = free,
        .describe = describe,
        .create = create,
        .destroy = destroy,
        .initialise = initialise,
        .advance = advance,
        .export_state = export_state,
        .import_state = import_state,
        .observe = observe,
        .summarise = summarise,
        .invariants = invariants,
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_between_windows_is_healed),
        cmocka_unit_test(a_burst_that_never_ends_is_a_failure),
        cmocka_unit_test(what_repeats_itself_raises_no_alarm),
    };
    if (orch_register_model(&tanks, NULL) != ORCH_OK)
        return 1;
    return cmocka_run_group_tests(tests, enter_scratch, scratch_tear_down);
}
