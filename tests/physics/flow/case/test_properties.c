/* Seeded tests over many random spellings of a case, and many random kinds of damage. */
#include "support/text.h"
#include "tests/physics/flow/case/properties.h"

static int draw(unsigned short seed[3], int count)
{
    return (int)(nrand48(seed) % count);
}

#define ONE_OF(seed, ...)                                                                          \
    ((const char *[]){__VA_ARGS__})[draw((seed), COUNT_OF(((const char *[]){__VA_ARGS__})))]

/* Another way to type the first characters of `at`, or NULL. */
static const char *respell(unsigned short seed[3], const char **at, bool in_string)
{
    const char character = *(*at)++;
    if (character == '"')
        return in_string ? "\u201D" : ONE_OF(seed, "\u201C", "\u201E");
    if (character == '-')
        return ONE_OF(seed, "-", "\u2212", "\u2013");
    if (in_string)
        return NULL;
    if (character == '.' && (*at)[0] == '0' && strchr(",;]", (*at)[1])) {
        ++*at;
        return ONE_OF(seed, "", ".", ".000", "e0", ".0D+00");
    }
    switch (character) {
    case ' ':
        return ONE_OF(seed, " ", "\t", "\u00A0", " /* = \" */ ", "\n");
    case '\n':
        return ONE_OF(seed, "\n", "\r\n", "\r", " # it's {\n", " // \u00E9\r\n");
    case '=':
        return ONE_OF(seed, "=", ":");
    case ';':
        return ONE_OF(seed, ";", ",", "", " ;");
    case ']':
        return ONE_OF(seed, "]", ",]", ", ]");
    default:
        return NULL;
    }
}

static void retype(unsigned short seed[3], const char *at, struct text *out)
{
    text_add(out, "%s", ONE_OF(seed, "", "\uFEFF"));
    for (bool in_string = false; *at;) {
        const char character = *at;
        const char *other = respell(seed, &at, in_string);
        const bool capital = !in_string && character >= 'a' && character <= 'z' && draw(seed, 2);
        if (other)
            text_add(out, "%s", other);
        else
            text_add(out, "%c", capital ? character - 'a' + 'A' : character);
        in_string ^= character == '"';
    }
}

static void any_spelling_gives_the_clean_case(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    const char *const samples[] = {cavity, channel};
    for (int sample = 0; sample < COUNT_OF(samples); sample++) {
        char *expected = resolved_text(samples[sample], NULL);
        assert_resolves_to(expected, expected);
        for (int trial = 0; trial < 100; trial++) {
            struct text typed = {0};
            retype(seed, samples[sample], &typed);
            assert_resolves_to(text_string(&typed), expected);
            text_free(&typed);
        }
        free(expected);
    }
}

static void any_number_survives_resolving(void **state)
{
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    for (int trial = 0; trial < 100; trial++) {
        const double density = ldexp(1 + erand48(seed) / 3, draw(seed, 200) - 100);
        char override[64];
        snprintf(override, sizeof override, "fluid.density=%.16e", density);
        char *resolved = resolved_text(cavity, SET(override));
        struct read_case flow_case = good_case(resolved, NULL);
        assert_near(flow_case.problem.density, density, 0);
        case_free(&flow_case.run);
        free(resolved);
    }
}

static void damage(unsigned short seed[3], const char *sample, struct text *out)
{
    const int length = (int)strlen(sample), place = draw(seed, length);
    const int dropped = draw(seed, 4);
    text_add(out, "%.*s%s%s", place, sample,
             ONE_OF(seed, "", "0", "9", "-", ".", ",", ";", "\"", "'", "\\", "(", ")", "[", "]",
                    "{", "}", "=", "/*", "#", "\n", "e99", "e-300", "x", "\xE2", "\xFF", "@", "%s"),
             sample + MIN(place + dropped, length));
}

static void damage_is_refused_or_harmless(void **state)
{
    (void)state;
    unsigned short seed[3] = {7, 8, 9};
    int accepted[2] = {0};
    for (int trial = 0; trial < 1000; trial++) {
        struct text text = {0}, override = {0};
        damage(seed, trial % 2 ? cavity : channel, &text);
        damage(seed,
               ONE_OF(seed, "bodies.0.center=[0.25, 0.5, 0.5]", "initial.pressure=max(x, 0.5)^2",
                      "boundaries.y={type=\"wall\"; velocity=[1.5, 0, 0]}", "time.end=12.5"),
               &override);
        accepted[0] += assert_refused_or_stable(text.characters, text.length, NULL);
        accepted[1] += assert_refused_or_stable(channel, strlen(channel), text_string(&override));
        text_free(&override);
        text_free(&text);
    }
    assert_in_range(accepted[0], 10, 500);
    assert_in_range(accepted[1], 10, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_spelling_gives_the_clean_case),
        cmocka_unit_test(any_number_survives_resolving),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
