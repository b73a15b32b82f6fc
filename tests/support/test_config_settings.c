/* Getters, unknown keys and overrides. */
#include "tests/testing.h"

#include <stdlib.h>

#include "support/common.h"
#include "support/config.h"

#define assert_bad(call, part)                                                                     \
    do {                                                                                           \
        assert_int_equal((call), STATUS_BAD_INPUT);                                                \
        assert_contains(error.message, (part));                                                    \
    } while (0)

static const char sample[] = "mode = \"SPLIT\";\n"
                             "time = { steps = 1e5; end = 2; half = 2.5; huge = 1e30; };\n"
                             "roles = (\n"
                             "  { name = \"first\"; tiers = [\"f32\",\n"
                             "                               \"f65\"\n"
                             "  ]; check = yes; }\n"
                             ");\n";

static int read_sample(void **state)
{
    orch_error error;
    return (int)config_from_text("a.cfg", sample, strlen(sample), (struct config **)state, &error);
}

static int free_sample(void **state)
{
    config_free(*state);
    return 0;
}

static void getters_convert_what_is_exact(void **state)
{
    const struct setting *root = config_root(*state);
    orch_error error;
    int64_t whole = 7;
    double real = 7;
    int index = 7;
    bool flag = false;
    assert_ok(setting_integer(root, "time.absent", 0, 1, &whole, &error));
    assert_ok(setting_number(NULL, "time.end", POSITIVE, &real, &error));
    assert_true(whole == 7 && real == 7);
    assert_ok(setting_integer(root, "time.steps", 0, 100000, &whole, &error));
    assert_ok(setting_number(root, "time.end", POSITIVE, &real, &error));
    assert_ok(setting_choice(root, "mode", (const char *[]){"one", "split", NULL}, &index, &error));
    assert_ok(setting_boolean(root, "roles.0.check", &flag, &error));
    assert_true(whole == 100000 && real == 2 && index == 1 && flag);
    assert_true(setting_is_word(setting_find(root, "mode"), "split"));
}

static void getters_name_the_line_and_what_they_expect(void **state)
{
    static const char *const tiers[] = {"f32", "df64", "f64", NULL};
    const struct setting *root = config_root(*state), *list;
    orch_error error;
    int64_t whole;
    double real;
    int index;
    const char *string;
    assert_bad(setting_integer(root, "time.half", 0, 9, &whole, &error),
               "a.cfg:2: time.half must be a whole number, not 2.5");
    assert_bad(setting_integer(root, "time.huge", 0, INT64_MAX, &whole, &error), "at most 92233");
    assert_bad(setting_integer(root, "time.end", 3, 9, &whole, &error), "at least 3, not 2");
    assert_bad(setting_number(root, "time.end", (struct range){2, 3, true}, &real, &error),
               "above 2, not 2");
    assert_bad(setting_number(root, "mode", ANY_NUMBER, &real, &error),
               "a.cfg:1: mode must be a number, not \"SPLIT\"");
    assert_bad(setting_string(root, "time", &string, &error), "not a group");
    assert_bad(
        setting_choice(root, "roles.0.tiers.1", tiers, &index, &error),
        "a.cfg:5: roles.0.tiers.1 must be \"f32\", \"df64\" or \"f64\", not \"f65\"; did you "
        "mean \"f64\"?");
    assert_bad(setting_list(root, "roles", 2, 8, &list, &error), "at least 2, not a list of 1");
    assert_bad(setting_require(setting_find(root, "roles.0"), "prefer", "x", &error),
               "a.cfg:4: roles.0.prefer is missing");
}

static void unknown_keys_get_a_suggestion(void **state)
{
    const struct setting *root = config_root(*state);
    orch_error error;
#define KNOWN(...) ((const char *[]){__VA_ARGS__, NULL})
    assert_ok(setting_check_keys(root, KNOWN("mode", "mode.type", "time", "roles"), &error));
    assert_bad(
        setting_check_keys(root, KNOWN("mode", "time", "roles.*.name", "roles.*.tires"), &error),
        "a.cfg:4: unknown key \"roles.0.tiers\"; did you mean \"tires\"?");
    assert_bad(setting_check_keys(root, KNOWN("time", "roles.*.mode"), &error),
               "did you mean \"roles.0.mode\"? The keys here are time, roles.");
    assert_bad(setting_check_keys(root, KNOWN("mode.type"), &error), "mode must be a group");
    assert_bad(setting_check_keys(root, KNOWN("mode", "time.*.end"), &error),
               "time must be a list");
}

static void overrides_replace_in_place_and_make_groups(void **state)
{
    static const char *const overrides[] = {
        "MODE=a b/\u00E9,c.stl", "time={end=\u22121}",        "roles.0.tiers.0 = df64;",
        "roles[0].tiers[2]=1e3", "roles.0.name=[1, sin(y),]", "new.0.on=True",
    };
    orch_error error;
    for (int i = 0; i < COUNT_OF(overrides); i++)
        assert_ok(config_override(*state, overrides[i], &error));
    config_remove(*state, "roles.0.check");
    char *text = config_text(*state);
    assert_string_equal(text, "mode = \"a b/\u00E9,c.stl\";\ntime = {\n  end = -1;\n};\n"
                              "roles = (\n  {\n    name = (1, \"sin(y)\");\n"
                              "    tiers = (\"df64\", \"f65\", 1000.0);\n  }\n);\n"
                              "new = (\n  {\n    on = true;\n  }\n);\n");
    free(text);
    double real;
    assert_bad(setting_number(config_root(*state), "time.end", POSITIVE, &real, &error),
               "--set time={end=\u22121}: time.end must be above 0");
    assert_int_equal(setting_override_number(setting_find(config_root(*state), "time.end")), 2);
}

static void bad_overrides_are_named(void **state)
{
    static const char *const pairs[][2] = {
        {"time.steps", "--set time.steps: expected KEY=VALUE"},
        {"=1", "not a key"},
        {"time..end=1", "not a key"},
        {"time.end=", "expected a value"},
        {"time.end=0,5", "decimal comma"},
        {"time.end=[1", "never closed"},
        {"time.end=(1+2)*3", "needs quotes"},
        {"time.end=1e999", "too large"},
        {"time.0=1", "expected a key"},
        {"mode.type=x", "mode is one value"},
        {"roles.2.name=x", "roles is a list of 1, so it has no entry 2"},
        {"roles.name=x", "as in roles.0"},
        {"a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a=1", "nested deeper"},
    };
    orch_error error;
    for (int i = 0; i < COUNT_OF(pairs); i++)
        assert_bad(config_override(*state, pairs[i][0], &error), pairs[i][1]);
}

#define WITH_SAMPLE(test) cmocka_unit_test_setup_teardown(test, read_sample, free_sample)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(getters_convert_what_is_exact),
        WITH_SAMPLE(getters_name_the_line_and_what_they_expect),
        WITH_SAMPLE(unknown_keys_get_a_suggestion),
        WITH_SAMPLE(overrides_replace_in_place_and_make_groups),
        WITH_SAMPLE(bad_overrides_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
