/* Files as people save and type them. */
#include "tests/testing.h"

#include <stdlib.h>

#include "support/common.h"
#include "support/config.h"
#include "support/text.h"

static char *reread(const char *bytes, size_t size)
{
    orch_error error;
    struct config *config;
    assert_ok(config_from_text("a.cfg", bytes, size, &config, &error));
    char *text = config_text(config);
    config_free(config);
    return text;
}

static void assert_reads_as(const char *bytes, size_t size, const char *expected)
{
    char *text = reread(bytes, size);
    char *again = reread(text, strlen(text));
    assert_string_equal(text, expected);
    assert_string_equal(again, expected);
    free(again);
    free(text);
}

static void assert_refused(const char *bytes, size_t size, const char *message)
{
    orch_error error;
    struct config *config;
    if (config_from_text("a.cfg", bytes, size, &config, &error) != STATUS_BAD_INPUT)
        fail_msg("accepted: %.200s", bytes);
    assert_null(config);
    assert_contains(error.message, message);
}

static void typed_forms_give_the_clean_result(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "name = \"x\";\nsize = [-1.5, 2.0];\n",
        "\xEF\xBB\xBFname = \"x\";\r\nsize = [-1.5, 2.0];\r\n",
        "name = \"x\"; # one\rsize = [-1.5, 2.0]; // two",
        "\tNAME\t:\t\"x\"\n/* a \" and\na # */Size=(-1.5,2.,)",
        "name\u00A0=\u202F\u201Cx\u201D;\u200Bsize = [\u22121.5,\u00A02.0];;\n\x1A",
        "name = \u201Ex\u201C, size = [\u20131.5, +20E\u22121]",
        "name = \x93x\x94;\xA0size = [\x96.15d1, 2d0]",
        "name = 'x'; size = [-.15e1, 0002.000]",
        "name = \u2018x\u2019; size = [\n-1.5, # left\n2.0,\n]",
        "name = \"x\u201D; size = [-1.5, 2.0]",
        "name = x; size = [-1.5, 2.0]",
        "name = \"\"\n  \"x\"; size = [-1.5, 2.0]",
    };
    for (int i = 0; i < COUNT_OF(forms); i++)
        assert_reads_as(forms[i], strlen(forms[i]), forms[0]);
}

static void utf16_is_read_in_both_byte_orders(void **state)
{
    (void)state;
    static const uint16_t units[] = {0xFEFF, 'a', '=', '"', 0xE9, 0xD83D, 0xDE00, '"', '\r', '\n'};
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        char bytes[sizeof units];
        for (int i = 0; i < COUNT_OF(units); i++) {
            bytes[2 * i + big_endian] = (char)(units[i] & 0xFF);
            bytes[2 * i + !big_endian] = (char)(units[i] >> 8);
        }
        assert_reads_as(bytes, sizeof bytes, "a = \"\u00E9\U0001F600\";\n");
        assert_reads_as(bytes + 2, sizeof bytes - 2, "a = \"\u00E9\U0001F600\";\n");
        assert_refused(bytes, 12, "a.cfg:1: this is not plain text");
    }
}

static void values_keep_their_meaning(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"", ""},
        {"a = 3000000000", "a = 3000000000L;\n"},
        {"a = -9223372036854775808", "a = -9223372036854775808L;\n"},
        {"a = 0xFFFFFFFF", "a = 4294967295L;\n"},
        {"a = [0.1, 0.30000000000000004, 1e-300, 1e22]",
         "a = [0.1, 0.30000000000000004, 1e-300, 1e+22];\n"},
        {"a = [1, 2.5, \"sin(y)\", TRUE]", "a = (1, 2.5, \"sin(y)\", true);\n"},
        {"a = [max(x, 1)*2, 1/3]", "a = [\"max(x, 1)*2\", \"1/3\"];\n"},
        {"a = \"l\u2019eau \u201Cx\u201D \u2212 # // /* @include\"",
         "a = \"l\u2019eau \u201Cx\u201D \u2212 # // /* @include\";\n"},
        {"a = \"q\\\"\\\\\\n\\xFF\"", "a = \"q\\\"\\\\\\x0A\\xFF\";\n"},
        {"a = 'say \"x\"'", "a = \"say \\\"x\\\"\";\n"},
        {"a = \"caf\xE9\"", "a = \"caf\u00E9\";\n"},
        {"a = \"\xC3\xA9 \xE9 \x80 \x81\"", "a = \"\xC3\xA9 \xC3\xA9 \xE2\x82\xAC \xC2\x81\";\n"},
        {"a = \"\xF4\xA9\xA9\xA9\"", "a = \"\u00F4\u00A9\u00A9\u00A9\";\n"},
        {"a = {b = [[1], []]; a = {}}", "a = {\n  b = (\n    [1],\n    []\n  );\n  a = {};\n};\n"},
    };
    for (int i = 0; i < COUNT_OF(pairs); i++)
        assert_reads_as(pairs[i][0], strlen(pairs[i][0]), pairs[i][1]);
}

static void ambiguous_forms_are_refused_with_line_and_cause(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"\na = 0,5;", "a.cfg:2: the value of a has a decimal comma"},
        {"a = 1,000;", "thousands separator"},
        {"a = [0,05];", "05 has a leading zero"},
        {"a = [1,5; 2,5];", "decimals take a point"},
        {"a = 010;", "octal"},
        {"a = 1;\n/* b = 2;\nc = 3;", "a.cfg:2: this comment is never closed"},
        {"a = \"x;\nb = \"y\";", "a.cfg:1: a string is never closed"},
        {"a = 1;\n\" b = 2;", "a.cfg:2: expected a key"},
        {"a = 99999999999999999999L;", "too large"},
        {"a = 1e999;", "too large"},
        {"a = 1e-999;", "too small"},
        {"a = 1;\r\nb = {a = 1;};\r\nA = 2;", "a.cfg:3: the key a is repeated from line 1"},
        {"\n @include \"/\"", "a.cfg:2: @include is not supported"},
        {"a = {\nb = 1;\n", "a.cfg:1: a group that opens here is never closed"},
        {"a = [1,\n2);", "a.cfg:2: expected ] to close the list from line 1"},
        {"a = 1;\n};", "a.cfg:2: this } closes nothing"},
        {"a = [1 2];", "expected a comma"},
        {"a = [1,,2];", "expected a value"},
        {"a = ;", "expected a value"},
        {"a =\nb = 1;", "a.cfg:1: a has no value"},
        {"a = 1.0 m;", "no units"},
        {"fluid.viscosity = 1;", "write a group: fluid = { ... };"},
        {"true = 1;", "expected a key"},
        {"a = \"\\x00\";", "cannot hold"},
        {"a = 1;\n\x01", "a.cfg:2: this is not plain text"},
    };
    for (int i = 0; i < COUNT_OF(pairs); i++)
        assert_refused(pairs[i][0], strlen(pairs[i][0]), pairs[i][1]);
    assert_refused("a = 1;\0b = 2;", 13, "not plain text");
}

static void assert_limit(const char *start, const char *format, int allowed, const char *end,
                         const char *message)
{
    for (int count = allowed; count <= allowed + 1; count++) {
        struct text text = {0};
        text_add(&text, "%s", start);
        for (int i = 0; i < count; i++)
            text_add(&text, format, i);
        for (int i = 0; i < (strcmp(format, "(") == 0 ? count : 1); i++)
            text_add(&text, "%s", end);
        if (count == allowed)
            free(reread(text.characters, text.length));
        else
            assert_refused(text.characters, text.length, message);
        text_free(&text);
    }
}

static void limits_are_exact(void **state)
{
    (void)state;
    assert_limit("a=", "(", CONFIG_MAX_DEPTH, ")", "nested deeper than the limit of 16");
    assert_limit("", "k%d=1;", CONFIG_MAX_KEYS, "", "more keys than the limit of 5000");
    assert_limit("a=[", "1,", CONFIG_MAX_VALUES - 1, "]", "more values than the limit of 100000");
    assert_limit("", "        ", CONFIG_MAX_BYTES / 8, "", "larger than the limit of 1.00 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_forms_give_the_clean_result),
        cmocka_unit_test(utf16_is_read_in_both_byte_orders),
        cmocka_unit_test(values_keep_their_meaning),
        cmocka_unit_test(ambiguous_forms_are_refused_with_line_and_cause),
        cmocka_unit_test(limits_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
