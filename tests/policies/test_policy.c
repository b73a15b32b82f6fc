/* Reading policy files, and writing them back. */
#include <stdlib.h>

#include "policies/policy.h"
#include "policies/shipped.h"
#include "support/common.h"
#include "support/config.h"
#include "tests/devices/calibration/scratch.h"

static status read_text(struct scratch *scratch, const char *text, struct policy *policy)
{
    const struct policy_source source = {scratch_write(scratch, "mine.cfg", text)};
    return policy_read(&source, policy, &scratch->error);
}

static void the_default_is_auto(void **state)
{
    (void)state;
    orch_error error;
    struct policy policy;
    assert_ok(policy_read(&(struct policy_source){0}, &policy, &error));
    assert_string_equal(policy.name, "auto");
    assert_int_equal(policy.mode, MODE_SPLIT);
    assert_int_equal(policy.roles[0].order, ORDER_FASTEST);
    assert_int_equal(policy.roles[0].tiers.count, 3);
    assert_int_equal(policy.roles[1].prefer, PREFER_UNTHROTTLED);
    assert_true(policy.validate.window == 20 && policy.validate.every == POLICY_AUTO);
    assert_string_equal(policy.transport, "auto");
    assert_string_equal(policy.workloads[1].name, "fvm");
}

static void every_shipped_policy_survives_being_written_back(void **state)
{
    const char *const overrides[] = {"validate.tolerance=1.25e-7", "validate.every=5e10",
                                     "roles.0.device=cuda:1", "link.transport=host"};
    for (int i = 0; shipped_policy_names[i]; i++) {
        orch_error error;
        struct policy policy, again;
        const struct policy_source source = {shipped_policy_names[i], overrides, 4};
        assert_ok(policy_read(&source, &policy, &error));
        char *text = policy_resolved_text(&policy);
        assert_int_equal(read_text(*state, text, &again), STATUS_OK);
        char *second_text = policy_resolved_text(&again);
        assert_string_equal(text, second_text);
        assert_int_equal(again.mode, policy.mode);
        assert_true(again.validate.tolerance == 1.25e-7 && again.validate.every == 50000000000);
        assert_string_equal(again.roles[0].device, "cuda:1");
        assert_string_equal(again.transport, "host");
        free(text);
        free(second_text);
    }
}

static void a_mode_alone_brings_its_roles(void **state)
{
    struct policy policy;
    assert_int_equal(read_text(*state, "Mode = \"Redundant\"; order = \"fastest\"", &policy), 0);
    assert_string_equal(policy.name, "mine");
    assert_int_equal(policy.roles[0].tiers.tiers[0], TIER_DF64);
    assert_int_equal(policy.roles[0].order, ORDER_FASTEST);
}

static status read_with_case(const char *text, struct policy *policy, orch_error *error)
{
    struct policy_source source = {"split", (const char *[]){"validate.tile=32"}, 1};
    TRY(config_from_text("case.cfg", text, strlen(text), &source.case_config, error));
    const status result = policy_read(&source, policy, error);
    config_free(source.case_config);
    return result;
}

static void the_case_overrides_validate_key_by_key(void **state)
{
    (void)state;
    orch_error error;
    struct policy policy = {0};
    assert_ok(read_with_case("validate = {window = 5; on_failure = \"stop\";};", &policy, &error));
    assert_true(policy.validate.window == 5 && policy.validate.tile == 32);
    assert_int_equal(policy.validate.on_failure, ON_FAILURE_STOP);
    assert_int_equal(read_with_case("\nvalidate = {windw = 5;};", &policy, &error), 2);
    assert_contains(error.message, "case.cfg:2: ");
    assert_contains(error.message, "window");
    assert_int_equal(read_with_case("\nvalidate = {every = 5;};", &policy, &error), 2);
    assert_contains(error.message, "case.cfg:2: windows of 20 steps");
}

static void a_bad_file_is_refused_with_its_line(void **state)
{
    struct scratch *scratch = *state;
    static const char *const files[][2] = {
        {"\nmod = \"split\";", "\"mode\""},
        {"\nmode = \"shared\";", "redundant"},
        {"\nthrottle_threshold = 0;", "throttle_threshold"},
        {"\nroles = ({tiers = [\"f64\"];});", "split mode has two roles"},
        {"mode = \"single\";\nroles = ({name = \"a\";});", "tiers"},
        {"mode = \"single\";\nroles = ({tiers = [\"f64\", \"f64\"];});", "twice"},
        {"mode = \"single\";\nroles = ({tiers = [\"fp64\"];});", "f64"},
        {"\nvalidate = {every = \"often\";};", "a number or \"auto\""},
        {"\nvalidate = {window = 0;};", "window"},
        {"\nvalidate = {tolerance = -1;};", "tolerance"},
        {"\nlink = {transport = \"pigeon\";};", "nccl"},
        {"\nworkloads = ({digits = 3;});", "name"},
        {"\nworkloads = ({name = \"a\\\"\";});", "without quotes"},
        {"\nworkloads = ({name = \"a\";}, {name = \"A\";});", "two workloads"},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        struct policy policy;
        assert_int_equal(read_text(scratch, files[i][0], &policy), STATUS_BAD_INPUT);
        assert_contains(scratch->error.message, "mine.cfg:2: ");
        assert_contains(scratch->error.message, files[i][1]);
    }
}

static void an_empty_file_is_not_taken_for_the_default(void **state)
{
    struct scratch *scratch = *state;
    struct policy policy;
    assert_int_equal(read_text(scratch, "# nothing\n", &policy), STATUS_BAD_INPUT);
    assert_contains(scratch->error.message, "mode = ");
}

static void an_unknown_name_gets_a_suggestion(void **state)
{
    (void)state;
    orch_error error;
    struct policy policy;
    assert_int_equal(policy_read(&(struct policy_source){"splt"}, &policy, &error), 2);
    assert_contains(error.message, "did you mean \"split\"");
    assert_int_equal(policy_read(&(struct policy_source){"absent.cfg"}, &policy, &error), 2);
    assert_contains(error.message, "absent.cfg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_auto),
        scratch_test(every_shipped_policy_survives_being_written_back),
        scratch_test(a_mode_alone_brings_its_roles),
        cmocka_unit_test(the_case_overrides_validate_key_by_key),
        scratch_test(a_bad_file_is_refused_with_its_line),
        scratch_test(an_empty_file_is_not_taken_for_the_default),
        cmocka_unit_test(an_unknown_name_gets_a_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
