#include "support/config/scanner.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"
#include "support/encoding.h"
#include "support/numbers.h"
#include "support/spelling.h"

#define DIGITS "0123456789"

enum { LONGEST_NUMBER = 400 }; /* 1e308 in full */

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool at_comment(const struct scanner *scanner)
{
    const char *at = scanner->cursor;
    return starts_with(at, "#") || starts_with(at, "//") || starts_with(at, "/*");
}

char scan_peek(const struct scanner *scanner)
{
    int length;
    return plain_character(scanner->cursor, &length);
}

void scan_advance(struct scanner *scanner)
{
    int length;
    scanner->line += plain_character(scanner->cursor, &length) == '\n';
    scanner->cursor += length;
}

status scan_blanks(struct scanner *scanner)
{
    for (;;) {
        if (is_one_of(scan_peek(scanner), " \n")) {
            scan_advance(scanner);
        } else if (starts_with(scanner->cursor, "/*")) {
            const char *end = strstr(scanner->cursor + 2, "*/");
            if (!end)
                return SCAN_FAIL(scanner, "this comment is never closed. End it with */");
            for (; scanner->cursor < end + 2; scanner->cursor++)
                scanner->line += *scanner->cursor == '\n';
        } else if (at_comment(scanner)) {
            scanner->cursor += strcspn(scanner->cursor, "\n");
        } else {
            return STATUS_OK;
        }
    }
}

struct short_text scan_excerpt(const struct scanner *scanner)
{
    struct short_text out;
    const char *at = scanner->cursor;
    int length = (int)MIN(strcspn(at, "\n"), sizeof out.text - 3);
    while (length > 0 && (at[length] & 0xC0) == 0x80)
        length--;
    snprintf(out.text, sizeof out.text, *at ? "`%.*s`" : "the end%.*s", length, at);
    return out;
}

void scan_keep_line(struct scanner *scanner)
{
    for (; scanner->out_line < scanner->line; scanner->out_line++)
        text_add(scanner->out, "\n");
}

static bool is_key_character(char character, bool first)
{
    return (character >= 'a' && character <= 'z') || (!first && is_one_of(character, DIGITS "_-"));
}

status scan_key(struct scanner *scanner, char key[MAX_KEY_LENGTH + 1])
{
    const struct scanner start = *scanner;
    int length = 0;
    for (; is_key_character(lower_case(scan_peek(scanner)), length == 0); scan_advance(scanner)) {
        if (length == MAX_KEY_LENGTH)
            return SCAN_FAIL(scanner, "the key %s is longer than %d characters",
                             scan_excerpt(&start).text, MAX_KEY_LENGTH);
        key[length++] = lower_case(scan_peek(scanner));
    }
    key[length] = '\0';
    if (length > 0)
        return STATUS_OK;
    if (starts_with(scanner->cursor, "@"))
        return SCAN_FAIL(scanner,
                         "@include is not supported, since a file must hold all that a run "
                         "depends on. Paste the text in, or vary keys with --set.");
    return SCAN_FAIL(scanner,
                     "expected a key, but found %s. Settings look like key = value; with no units, "
                     "a list is in [ ], and a formula is in quotes.",
                     scan_excerpt(scanner).text);
}

void write_quoted(struct text *out, const char *string)
{
    text_add(out, "\"");
    while (*string) {
        const int length = utf8_length(string);
        if (length == 0 || (unsigned char)*string < ' ')
            text_add(out, "\\x%02X", (unsigned char)*string);
        else
            text_add(out, "%s%.*s", is_one_of(*string, "\"\\") ? "\\" : "", length, string);
        string += MAX(length, 1);
    }
    text_add(out, "\"");
}

void write_real(struct text *out, double value)
{
    const struct short_text exact = format_exact(value);
    text_add(out, "%s%s", exact.text, strpbrk(exact.text, ".e") ? "" : ".0");
}

/* Where the string ends on its line, or NULL. With `exact`, only at a straight quote. */
static const char *find_closing_quote(const char *at, char quote, bool exact)
{
    for (int length; *at && *at != '\n'; at += length) {
        if (plain_character(at, &length) == quote && (!exact || *at == quote))
            return at;
        if (at[0] == '\\' && is_one_of(at[1], "\"\\"))
            length = 2;
    }
    return NULL;
}

static status scan_string(struct scanner *scanner)
{
    const char quote = scan_peek(scanner);
    const bool straight = *scanner->cursor == quote;
    scan_advance(scanner);
    /* Between straight quotes a curly one is text, unless nothing else can close the string. */
    const char *end = find_closing_quote(scanner->cursor, quote, straight);
    if (!end)
        end = find_closing_quote(scanner->cursor, quote, false);
    if (!end)
        return SCAN_FAIL(scanner, "a string is never closed. End it with %c on the same line.",
                         quote);
    text_add(scanner->out, "\"");
    for (const char *at = scanner->cursor; at < end; at++) {
        if (starts_with(at, "\\x00") || starts_with(at, "\\X00"))
            return SCAN_FAIL(scanner, "a string cannot hold \\x00. For a backslash, write \\\\.");
        const bool escape = at[0] == '\\' && is_one_of(at[1], "\"\\");
        text_add(scanner->out, "%s%.*s", *at == '"' ? "\\" : "", 1 + escape, at);
        at += escape;
    }
    text_add(scanner->out, "\"");
    scanner->cursor = end;
    scan_advance(scanner);
    return STATUS_OK;
}

status scan_strings(struct scanner *scanner)
{
    for (;;) {
        TRY(scan_string(scanner));
        struct scanner ahead = *scanner;
        if (scan_blanks(&ahead) != STATUS_OK || !is_one_of(scan_peek(&ahead), "\"'"))
            return STATUS_OK;
        *scanner = ahead;
    }
}

/* Returns what follows a real number at the start of `word`, or `word` if there is none. */
static const char *skip_real(const char *word)
{
    const char *at = word + is_one_of(*word, "+-");
    size_t digits = strspn(at, DIGITS);
    at += digits;
    if (*at == '.') {
        digits += strspn(at + 1, DIGITS);
        at += 1 + strspn(at + 1, DIGITS);
    }
    if (digits == 0)
        return word;
    const char *exponent = is_one_of(*at, "ed") ? at + 1 + is_one_of(at[1], "+-") : "";
    return is_one_of(*exponent, DIGITS) ? exponent + strspn(exponent, DIGITS) : at;
}

/* Returns the base in which the word is a whole number, or 0. */
static int integer_base(const char *word)
{
    const bool hexadecimal = starts_with(word, "0x");
    const char *digits = word + (hexadecimal ? 2 : is_one_of(*word, "+-"));
    const char *end = digits + strspn(digits, hexadecimal ? DIGITS "abcdef" : DIGITS);
    if (end == digits || (*end && strcmp(end, "l") != 0 && strcmp(end, "ll") != 0))
        return 0;
    return hexadecimal ? 16 : 10;
}

static status convert_integer(struct scanner *scanner, const char *word)
{
    const char *digits = word + is_one_of(*word, "+-");
    if (digits[0] == '0' && is_one_of(digits[1], DIGITS))
        return SCAN_FAIL(
            scanner,
            "%s has a leading zero, so it may be octal, or follow a decimal comma or a "
            "thousands separator. Write numbers as 10, 0.05 or 1000.",
            word);
    errno = 0;
    const long long value = strtoll(word, NULL, integer_base(word));
    if (errno == ERANGE)
        return SCAN_FAIL(scanner,
                         "the integer %s is too large. For a real number, write it as 1e20.", word);
    text_add(scanner->out, "%lldL", value);
    return STATUS_OK;
}

static status convert_real(struct scanner *scanner, char *word)
{
    char *fortran_exponent = strchr(word, 'd');
    if (fortran_exponent)
        *fortran_exponent = 'e';
    errno = 0;
    const double value = parse_real(word, NULL);
    if (isinf(value) || (value == 0 && errno == ERANGE))
        return SCAN_FAIL(scanner, "%s is too %s for a double. Use other units.", word,
                         value == 0 ? "small" : "large");
    write_real(scanner->out, value);
    return STATUS_OK;
}

static status convert_unquoted(struct scanner *scanner, const char *start)
{
    char *string = strndup(start, (size_t)(scanner->cursor - start));
    if (!string)
        return OUT_OF_MEMORY(scanner->error);
    write_quoted(scanner->out, string);
    free(string);
    return STATUS_OK;
}

/* Brackets that open within a value belong to it: a shell strips the quotes from "sin(y)". */
static bool ends_bare_value(const struct scanner *scanner, int *open_brackets)
{
    const char next = scan_peek(scanner);
    *open_brackets += (next == '(') - (next == ')');
    if (*open_brackets > 0)
        return is_one_of(next, "\n;");
    return *open_brackets < 0 || is_one_of(next, " \n;,=:[]{}\"'") || at_comment(scanner);
}

status scan_bare_value(struct scanner *scanner, bool whole)
{
    const char *start = scanner->cursor;
    char word[LONGEST_NUMBER + 2] = "";
    int length = 0, open_brackets = 0;
    for (; *scanner->cursor && (whole || !ends_bare_value(scanner, &open_brackets));
         scan_advance(scanner))
        if (length <= LONGEST_NUMBER)
            word[length++] = lower_case(scan_peek(scanner));
    if (length == 0)
        return SCAN_FAIL(scanner, "expected a value, but found %s", scan_excerpt(scanner).text);
    const char *after = skip_real(word);
    if (after > word && length > LONGEST_NUMBER && !*after)
        return SCAN_FAIL(scanner, "a number has more than %d digits", LONGEST_NUMBER);
    if (after > word && after[0] == ',' && is_one_of(after[1], DIGITS))
        return SCAN_FAIL(
            scanner, "%s may have a decimal comma. Write a number as 0.5, and a list as [1, 2].",
            word);
    if (integer_base(word))
        return convert_integer(scanner, word);
    if (!*after)
        return convert_real(scanner, word);
    if (strcmp(word, "true") != 0 && strcmp(word, "false") != 0)
        return convert_unquoted(scanner, start);
    text_add(scanner->out, "%s", word);
    return STATUS_OK;
}
