#include "support/text.h"
#include "tests/physics/flow/case/reading.h"

struct mistake {
    const char *right, *wrong;
    int line; /* 0 for none */
    const char *message;
};

static void assert_refused(const char *text, const char *const *overrides, const char *place,
                           const char *message)
{
    orch_error error;
    struct read_case flow_case;
    if (try_case(text, overrides, &flow_case, NULL, &error) != STATUS_BAD_INPUT)
        fail_msg("not refused with \"%s\"", message);
    assert_contains(error.message, message);
    if (strncmp(error.message, place, strlen(place)) != 0)
        fail_msg("\"%s\" is not at \"%s\"", error.message, place);
    assert_null(flow_case.run.settings.given);
}

static void assert_mistakes(const char *sample, const struct mistake *mistakes, int count)
{
    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        assert_contains(sample, mistake->right);
        const char *at = strstr(sample, mistake->right);
        struct text text = {0};
        text_add(&text, "%.*s%s%s", (int)(at - sample), sample, mistake->wrong,
                 at + strlen(mistake->right));
        char place[32] = "a.cfg: ";
        if (mistake->line)
            snprintf(place, sizeof place, "a.cfg:%d: ", mistake->line);
        assert_refused(text_string(&text), NULL, place, mistake->message);
        text_free(&text);
    }
}

static void mistakes_in_a_cavity(void **state)
{
    (void)state;
    static const struct mistake mistakes[] = {
        {"viscosity", "viscocity", 3, "did you mean \"viscosity\"?"},
        {"boundaries", "boundary", 4, "did you mean \"boundaries\"?"},
        {"y_min", "ymin", 6, "did you mean \"y_min\"?"},
        {"solver = \"lbm\"", "viscosity = 1", 1, "did you mean \"fluid.viscosity\"?"},
        {"\"lbm\"", "\"lmb\"", 1, "did you mean \"lbm\"?"},
        {"x = \"wall\"", "x = \"wal\"", 5, "did you mean \"wall\"?"},
        {"x = \"wall\"", "x = 1", 5, "must be \"periodic\", \"wall\""},
        {"{ viscosity = 0.01; }", "0.01", 3, "fluid must be a group"},
        {"fluid = { viscosity = 0.01; };", "", 0, "fluid.viscosity is missing"},
        {"0.01", "\"thick\"", 3, "fluid.viscosity must be a number"},
        {"0.01", "nan", 3, "fluid.viscosity must be a number"},
        {"0.01", "true", 3, "must be a number, not true"},
        {"0.01", "0", 3, "must be above 0"},
        {"0.01", "0,01", 3, "decimal comma"},
        {"0.01;", "1; force = [\"0,5*x\", 0];", 3, "decimal comma"},
        {"0.01;", "1; force = [0,\n\"sqrt(x-0.5)\"];", 4, "not finite at x = 0.015625"},
        {"0.01;", "1; force = \"x\";", 3, "a list of 2 in brackets"},
        {"[32, 32]", "[32]", 2, "at least 2"},
        {"[32, 32]", "[32, 0]", 2, "at least 1"},
        {"[32, 32]", "[32, 32.5]", 2, "whole number"},
        {"[32, 32]", "[32, 4294967328]", 2, "at most 1048576"},
        {"[32, 32]", "[1e6, 1e6, 1e6]", 2, "no machine's memory"},
        {"[32, 32]", "[32, 32, 32]", 2, "makes the case 3-D"},
        {"[32, 32]", "[32, 16]", 2, "cells"},
        {"[1.0, 1.0]", "[1,0, 1,0]", 2, "decimal comma"},
        {"[1.0, 1.0]", "[1.0, -1.0]", 2, "above 0"},
        {"[1.0, 1.0]", "[1e300, 1e300]", 2, "other units"},
        {"cells", "origin = [1e20, 0]; cells", 2, "nearer to 0"},
        {"y_min = \"wall\";", "", 7, "y_min is periodic by default, but the other end is a wall"},
        {"y_min = \"wall\"", "y_min = \"periodic\"", 6, "Both ends are periodic or neither"},
        {"y_min", "z_max = \"wall\"; y_min", 6, "a 2-D case has no z"},
        {"[2.0, 0.0]", "[2.0, 0.1]", 7, "points through the wall"},
        {"[2.0, 0.0]", "[2.0, \"x\"]", 7, "points through the wall"},
        {"[2.0, 0.0]", "[\"1/x\", 0]", 7, "not finite at x = 0, y = 1"},
        {"[2.0, 0.0]", "[2.0, 0.0, 0.0]", 7, "makes the case 2-D"},
        {"[2.0, 0.0]", "[0.0, 0.0]", 0, "reference.velocity"},
        {"type = \"wall\";", "", 7, "y_max.type is missing"},
        {"type = \"wall\"", "type = \"slip\"", 7, "velocity does not apply to a slip wall"},
        {"y_min = \"wall\"", "y_min = \"inlet\"", 6, "y_min.velocity is missing"},
        {"end = 10.0;", "", 9, "the run has no end"},
        {"end = 10.0;", "end = 1; steps = 1;", 9, "both end the run"},
        {"end = 10.0;", "steps = 0;", 9, "at least 1"},
        {"end = 10.0;", "end = 1e300;", 9, "Check the units"},
        {"10.0; };", "1; dt = 0.001; };\nlbm = { tau = 0.6; };", 10, "time.dt and lbm.tau both"},
        {"10.0; };", "1; };\nlbm = { tau = 0.5; };", 10, "above 0.5"},
        {"[1.0, 0.0])", "\n[1.001, 0.0])", 11, "output.probes.1 lies outside the domain"},
        {"probes", "profile = \"z\"; probes", 10, "the case is 2-D"},
        {"probes", "every = 0; probes", 10, "at least 1"},
    };
    assert_mistakes(cavity, mistakes, COUNT_OF(mistakes));
}

static void mistakes_in_bodies(void **state)
{
    (void)state;
    static const char box[] = "\"box\"; min = [1.0, 0.0, 0.0]; max = [1.5, 0.25, 1.0];";
    static const struct mistake mistakes[] = {
        {"radius", "raduis", 10, "\"bodies.0.raduis\"; did you mean \"radius\"?"},
        {"radius = 0.25;", "", 10, "bodies.0.radius is missing"},
        {"center = [0.0, 0.5, 0.5];", "", 10, "bodies.0.center is missing"},
        {"shape = \"box\";", "", 11, "bodies.1.shape is missing"},
        {"min = [1.0", "radius = 1; min = [1.0", 11, "radius does not apply to a box"},
        {"radius", "spin = 1.0; radius", 10, "a list of 3"},
        {"radius", "invert = 2; radius", 10, "true or false"},
        {"\"step\"", "\"ball\"", 11, "ball"},
        {box, "\"stl\"; file = \"absent.stl\";", 11, "relative to the case file"},
        {box, "\"stl\"; file = \"C:\\new\\table.stl\";", 11, "Part folders with /"},
        {box, "\"voxels\";\nfile = \"short.raw\";", 12, "short.raw"},
        {box, "\"voxels\"; file = \"short.raw\"; solid = 256;", 11, "at most 255"},
    };
    write_file("short.raw", "1", 1);
    assert_mistakes(channel, mistakes, COUNT_OF(mistakes));
}

static void an_override_takes_its_own_blame(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"tiem.end=1", "did you mean \"time\"?"},
        {"steps=1", "did you mean \"time.steps\"?"},
        {"bodies.0.radius=-1", "above 0"},
        {"bodies.3.radius=1", "a list of 2"},
        {"domain.size.3=1", "a list of 3"},
        {"time.dt=0.001", "time.dt and lbm.velocity both"},
        {"boundaries.z_max=wall", "z_min is periodic by default"},
        {"initial.pressure=x=3", "assignment"},
    };
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        char place[64];
        snprintf(place, sizeof place, "--set %s: ", pairs[i][0]);
        assert_refused(channel, SET("time.steps=5", pairs[i][0]), place, pairs[i][1]);
    }
}

static void assert_too_many(const char *key, const char *entry, int limit)
{
    struct text list = {0};
    text_add(&list, "%s=(", key);
    for (int i = 0; i <= limit; i++)
        text_add(&list, "%s,", entry);
    text_add(&list, ")");
    char message[64];
    snprintf(message, sizeof message, "at most %d, not a list of %d", limit, limit + 1);
    assert_refused(cavity, SET(text_string(&list)), "--set", message);
    text_free(&list);
}

static void lists_have_limits(void **state)
{
    (void)state;
    assert_too_many("output.probes", "[0, 0]", MAX_PROBES);
    assert_too_many("bodies", "{}", 250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_in_a_cavity),
        cmocka_unit_test(mistakes_in_bodies),
        cmocka_unit_test(an_override_takes_its_own_blame),
        cmocka_unit_test(lists_have_limits),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
