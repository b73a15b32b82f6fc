/* One number that is stepped, rightly or with a newcomer's mistake. No mistake ends in a pass. */
#include "tests/orchestrator/model/running.h"

enum mistake {
    NONE,
    HIDDEN_STATE,
    GLOBAL_STATE,
    ONE_STEP,
    STEP_READ_LATE,
    NO_IMPORT,
    NO_EXPORT,
    STALE_EXPORT,
    WIDE_EXPORT,
    OBSERVE_CHANGES,
    NO_NOISE,
    SILENT_FAILURE,
    MISTAKES
};

/* x becomes factor * x * (1 - crowding * x) + gain. */
static struct {
    double start, factor, crowding, gain;
    enum mistake mistake;
    int64_t last_step; /* that it can take */
} rule;

struct number {
    double x, hidden, stale; /* the first in the tier's type */
};

static orch_status configure(orch_settings *settings, orch_warnings *warnings, void **config,
                             orch_error *error)
{
    (void)settings, (void)warnings, (void)config, (void)error;
    return ORCH_OK;
}

static void describe(const void *config, orch_description *description)
{
    (void)config;
    orch_add_group(description, "x", 1);
}

static orch_status create(orch_instance *self, orch_error *error)
{
    self->content = calloc(1, sizeof(struct number));
    return self->content ? ORCH_OK : orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
}

static void destroy(orch_instance *self)
{
    free(self->content);
}

static orch_status initialise(orch_instance *self, orch_error *error)
{
    (void)error;
    orch_set(self->tier, self->content, 0, rule.start);
    return ORCH_OK;
}

static orch_status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    static double global;
    struct number *number = self->content;
    if (rule.last_step && self->step + steps > rule.last_step)
        return orch_fail(error, ORCH_BAD_INPUT, "past the end of the table");
    for (int64_t step = 0; step < (rule.mistake == ONE_STEP ? 1 : steps); step++) {
        const double x = orch_get(self->tier, number, 0);
        const double wrong = rule.mistake == HIDDEN_STATE     ? number->hidden++
                             : rule.mistake == GLOBAL_STATE   ? global++
                             : rule.mistake == STEP_READ_LATE ? (double)self->step
                                                              : 0;
        orch_set(self->tier, number, 0,
                 rule.factor * x * (1 - rule.crowding * x) + rule.gain + 1e-3 * wrong);
    }
    return rule.mistake == SILENT_FAILURE ? (orch_status)-1 : ORCH_OK;
}

static orch_status export_state(orch_instance *self, const orch_region *region, void *values,
                                orch_error *error)
{
    (void)error;
    struct number *number = self->content;
    if (rule.mistake == WIDE_EXPORT)
        *(double *)values = orch_get(self->tier, number, 0);
    else if (rule.mistake != NO_EXPORT)
        orch_export_array(self, rule.mistake == STALE_EXPORT ? &number->stale : &number->x, region,
                          values);
    return ORCH_OK;
}

static orch_status import_state(orch_instance *self, const orch_region *region, const void *values,
                                orch_error *error)
{
    (void)error;
    if (rule.mistake != NO_IMPORT)
        orch_import_array(self, self->content, region, values);
    return ORCH_OK;
}

static orch_status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    (void)error;
    orch_add_number(results, orch_get(self->tier, self->content, 0), "x");
    if (rule.mistake == OBSERVE_CHANGES)
        orch_set(self->tier, self->content, 0, -1);
    return ORCH_OK;
}

static orch_status perturb(orch_instance *self, uint64_t seed, orch_error *error)
{
    (void)error;
    if (rule.mistake != NO_NOISE)
        orch_perturb_array(self, self->content, seed);
    return ORCH_OK;
}

static void follow(double start, double factor, double crowding, double gain)
{
    memset(&rule, 0, sizeof rule);
    rule.start = start, rule.factor = factor, rule.crowding = crowding, rule.gain = gain;
}

static void each_mistake_is_named(void **state)
{
    (void)state;
    static const char *const named[MISTAKES] = {
        [HIDDEN_STATE] = "It has hidden state",
        [GLOBAL_STATE] = "two runs from the start differed",
        [ONE_STEP] = "It must take all its steps",
        [STEP_READ_LATE] = "stays that of the call's start",
        [NO_IMPORT] = "import_state did not undo",
        [NO_EXPORT] = "export_state did not write",
        [STALE_EXPORT] = "not repeatable",
        [WIDE_EXPORT] = "in the tier's type",
        [OBSERVE_CHANGES] = "observe changed the state",
        [NO_NOISE] = "perturb did not change",
        [SILENT_FAILURE] = "gave no message",
    };
    follow(1, 0.99, 0, 0.1);
    RUN(ORCH_OK, .policy = "ensemble", SET("solver=number"));
    while (++rule.mistake < MISTAKES) {
        const bool runs = rule.mistake <= GLOBAL_STATE || rule.mistake == STALE_EXPORT;
        const orch_status refusal =
            rule.mistake == SILENT_FAILURE ? ORCH_SYSTEM_FAILED : ORCH_BAD_INPUT;
        const orch_report *report =
            RUN(runs ? ORCH_OK : refusal, .policy = "ensemble", SET("solver=number"));
        assert_contains(orch_report_json(report), named[rule.mistake]);
        if (runs)
            assert_string_equal(orch_report_string(report, "verdict.headline"), "Unchecked");
    }
}

/* In f32 each step's gain is lost, which no window's tolerance shows. */
static void a_stall_is_seen_wherever_the_windows_lie(void **state)
{
    (void)state;
    static const char *const schedules[] = {"validate.every=auto", "validate.every=1000000"};
    follow(40000, 1, 0, 1e-3);
    for (int index = 0; index < 2; index++) {
        const orch_report *report = RUN(ORCH_OK, SET("solver=number", "time.steps=200000",
                                                     "output.every=1000", schedules[index]));
        assert_string_equal(orch_report_string(report, "lanes.0.tier"), "f64");
        assert_near(orch_report_number(report, "results.x"), 40200, 1e-6);
    }
}

static void the_clock_changes_nothing(void **state)
{
    (void)state;
    follow(40000, 1, 0, 1e-3);
    double first[2] = {0};
    for (int run = 0; run < 4; run++) {
        const orch_report *report =
            RUN(ORCH_OK, SET("solver=number", "time.steps=200000", "output.every=1000"));
        const double figures[] = {orch_report_number(report, "results.x"),
                                  orch_report_number(report, "validation.windows")};
        if (run == 0)
            memcpy(first, figures, sizeof first);
        assert_memory_equal(figures, first, sizeof first);
    }
}

static void a_state_beyond_floats_runs_in_doubles(void **state)
{
    (void)state;
    static const double sizes[] = {1e-50, 1e40};
    for (int index = 0; index < 2; index++) {
        follow(sizes[index], 1, 0, 0);
        const orch_report *report = RUN(ORCH_OK, SET("solver=number"));
        assert_near(orch_report_number(report, "results.x"), sizes[index], 0);
        assert_contains(orch_report_json(report), "floats cannot hold");
    }
}

static void an_underflow_gets_no_digits(void **state)
{
    (void)state;
    follow(1, 0.9, 0, 0);
    const orch_report *report =
        RUN(ORCH_OK, .policy = "ensemble", SET("solver=number", "time.steps=2000"));
    assert_near(orch_report_number(report, "noise.result_digits.x"), 0, 0);
    assert_near(orch_report_number(report, "noise.digits.x"), 0, 0);
    assert_contains(orch_report_json(report), "below the range of f32");
}

static void lanes_with_no_digit_in_common_are_not_rounding(void **state)
{
    (void)state;
    follow(0.3, 3.99, 1, 0);
    const orch_report *report = RUN(ORCH_OK, .policy = "redundant", .tiers = "f32,f64",
                                    SET("solver=number", "output.every=1"));
    assert_string_equal(orch_report_string(report, "verdict.headline"), "Chaotic");
    for (int steps = 0; steps < 5; steps++) {
        char length[32];
        snprintf(length, sizeof length, "time.steps=%d", 5000 + steps);
        report = RUN(ORCH_OK, .policy = "redundant", .tiers = "f32,f64",
                     SET("solver=number", length, "output.every=500"));
        assert_string_equal(orch_report_string(report, "verdict.headline"), "Chaotic");
    }
}

static void no_step_is_taken_past_the_end(void **state)
{
    (void)state;
    follow(1, 0.99, 0, 0.1);
    rule.last_step = 60;
    assert_near(orch_report_number(RUN(ORCH_OK, SET("solver=number")), "results.x"),
                10 - 9 * pow(0.99, 60), 1e-5);
}

int main(void)
{
    const orch_model model = {sizeof model, "number",     NULL,    configure,  free,
                              describe,     create,       destroy, initialise, advance,
                              export_state, import_state, observe, perturb};
    if (orch_register_model(&model, NULL) != ORCH_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_is_named),
        cmocka_unit_test(a_stall_is_seen_wherever_the_windows_lie),
        cmocka_unit_test(the_clock_changes_nothing),
        cmocka_unit_test(a_state_beyond_floats_runs_in_doubles),
        cmocka_unit_test(an_underflow_gets_no_digits),
        cmocka_unit_test(lanes_with_no_digit_in_common_are_not_rounding),
        cmocka_unit_test(no_step_is_taken_past_the_end),
    };
    return cmocka_run_group_tests(tests, enter_scratch, scratch_tear_down);
}
