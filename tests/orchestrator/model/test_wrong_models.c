/* A model that lacks something, or says something wrong, is told what. */
#include "tests/orchestrator/model/running.h"

#define assert_refused(part, ...)                                                                  \
    assert_contains(orch_report_error(RUN(ORCH_BAD_INPUT, __VA_ARGS__)), part)

static orch_model named(const char *name)
{
    orch_model model = alloy_model;
    model.name = name;
    return model;
}

static void assert_not_registered(orch_model model, const char *part)
{
    const char *message = "";
    assert_int_equal(orch_register_model(&model, &message), ORCH_BAD_INPUT);
    assert_contains(message, part);
}

static void registration_names_the_flaw(void **state)
{
    (void)state;
    assert_not_registered(named("lbm"), "already");
    assert_not_registered(named("My Model"), "lower-case");
    orch_model model = named("flawed");
    model.import_state = NULL;
    assert_not_registered(model, "lacks the function import_state");
    model = named("flawed");
    model.size += 8;
    assert_not_registered(model, "size");
}

/* What lies past its size is not read. */
static void a_policy_names_the_function_that_it_needs(void **state)
{
    (void)state;
    orch_model model = named("bare");
    model.size = offsetof(orch_model, perturb);
    assert_int_equal(orch_register_model(&model, NULL), ORCH_OK);
    RUN(ORCH_OK, SET("solver=bare"));
    assert_refused("\"bare\" lacks the function perturb", .policy = "ensemble", SET("solver=bare"));
    assert_refused("lacks the function step_planes", .policy = "share", SET("solver=bare"));
    assert_refused("lacks the function reflect", .policy = "redundant", .vary = "mirror-x",
                   SET("solver=bare"));
    assert_refused("no tier df64. Give --tiers from f32, f64", .tiers = "df64");
    assert_refused("no tier df64", .policy = "share", .tiers = "df64");
    assert_refused("only on the CPU", .devices = "cuda:0");
}

static void its_keys_are_checked(void **state)
{
    (void)state;
    assert_refused("did you mean \"rate\"", SET("sheet.rat=0.1"));
    assert_refused("sheet.nx must be", SET("sheet.nx=2"));
    assert_refused("fluid", SET("fluid.viscosity=1"));
    assert_refused("alloy", SET("solver=aloy"));
}

static int flaw;

static void describe_wrongly(const void *config, orch_description *description)
{
    if (flaw > 0)
        alloy_model.describe(config, description);
    if (flaw == 1)
        orch_add_group(description, "heat", 1);
    if (flaw == 2)
        description->dt = 0;
    for (int index = 0; flaw == 3 && index < 100; index++)
        orch_add_group(description, "more", 1)->scale = 1;
    if (flaw == 4)
        orch_add_field(description, "glow", 1);
}

static orch_status observe_wrongly(orch_instance *self, orch_results *results, orch_error *error)
{
    orch_add_number(results, 1, flaw == 5 && self->step > 2 ? "other" : "energy");
    if (flaw == 6)
        orch_add_number(results, 2, "energy.kinetic");
    return flaw == 7 && self->step > 10 ? orch_fail(error, ORCH_UNSTABLE, "it melted") : ORCH_OK;
}

static void what_it_says_is_checked(void **state)
{
    (void)state;
    static const char *const causes[] = {
        "orch_add_group",     "two groups have one name", "dt",
        "32 groups",          "no export_fields",         "other results at step 4",
        "need the same place"};
    orch_model model = named("wrong");
    model.describe = describe_wrongly;
    model.observe = observe_wrongly;
    assert_int_equal(orch_register_model(&model, NULL), ORCH_OK);
    for (flaw = 0; flaw < 7; flaw++)
        assert_refused(causes[flaw], SET("solver=wrong"));
    const orch_report *report = RUN(ORCH_UNSTABLE, SET("solver=wrong"));
    assert_string_equal(orch_report_error(report), "it melted");
    assert_near(orch_report_number(report, "instability.step"), 12, 0);
}

/* Its results change at step 4. */
static void a_refusal_in_mid_run_leaves_nothing_but_a_checkpoint(void **state)
{
    (void)state;
    flaw = 5;
    assert_refused("step 4", .out = "new", SET("solver=wrong"));
    assert_false(file_exists(".", "new"));
    assert_refused("step 4", .out = "new", SET("solver=wrong", "output.checkpoint=2"));
    assert_true(file_exists("new", "checkpoint.h5"));
    assert_contains(text_of("new/report.json"), "\"status\": \"failed\"");
}

int main(void)
{
    if (orch_register_model(&alloy_model, NULL) != ORCH_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registration_names_the_flaw),
        cmocka_unit_test(a_policy_names_the_function_that_it_needs),
        cmocka_unit_test(its_keys_are_checked),
        cmocka_unit_test(what_it_says_is_checked),
        cmocka_unit_test(a_refusal_in_mid_run_leaves_nothing_but_a_checkpoint),
    };
    return cmocka_run_group_tests(tests, enter_scratch, scratch_tear_down);
}
