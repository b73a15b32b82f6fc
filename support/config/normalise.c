#include "support/config/normalise.h"

#include <stdlib.h>
#include <string.h>

#include "support/config.h"
#include "support/config/scanner.h"

struct open_key {
    char name[MAX_KEY_LENGTH + 1];
    int line;
};

struct walk {
    struct scanner scanner;
    int depth, key_total, value_total;
    int key_count;
    struct open_key keys[CONFIG_MAX_KEYS]; /* of the groups that are still open */
};

static status walk_value(struct walk *walk);

static bool next_is(const struct scanner *scanner, const char *characters)
{
    const char next = scan_peek(scanner);
    return next && strchr(characters, next);
}

static status never_closed(struct scanner *scanner, int opening_line, char closer)
{
    const struct short_text found = scan_excerpt(scanner);
    if (*scanner->cursor)
        return SCAN_FAIL(scanner, "expected %c to close the %s from line %d, but found %s", closer,
                         closer == '}' ? "group" : "list", opening_line, found.text);
    scanner->line = opening_line;
    return SCAN_FAIL(scanner, "a %s that opens here is never closed. End it with %c",
                     closer == '}' ? "group" : "list", closer);
}

static status add_key(struct walk *walk, int first_of_group)
{
    struct scanner *scanner = &walk->scanner;
    if (++walk->key_total > CONFIG_MAX_KEYS)
        return SCAN_FAIL(scanner, "there are more keys than the limit of %d", CONFIG_MAX_KEYS);
    struct open_key *key = &walk->keys[walk->key_count];
    TRY(scan_key(scanner, key->name));
    key->line = scanner->line;
    for (int i = first_of_group; i < walk->key_count; i++)
        if (strcmp(walk->keys[i].name, key->name) == 0)
            return SCAN_FAIL(scanner, "the key %s is repeated from line %d. Keep one of the two.",
                             key->name, walk->keys[i].line);
    walk->key_count++;
    return STATUS_OK;
}

static status skip_assignment(struct scanner *scanner, const struct open_key *key)
{
    if (next_is(scanner, "."))
        return SCAN_FAIL(scanner,
                         "a key with a dot is for --set. In a file, write a group: %s = { ... };",
                         key->name);
    TRY(scan_blanks(scanner));
    if (!next_is(scanner, "=:")) {
        scanner->line = key->line;
        return SCAN_FAIL(scanner,
                         "expected = after \"%s\", but found %s. Settings look like key = value; "
                         "with no units, and a comment begins with #.",
                         key->name, scan_excerpt(scanner).text);
    }
    scan_advance(scanner);
    return scan_blanks(scanner);
}

static status skip_terminator(struct scanner *scanner, const struct open_key *key)
{
    const char *at = scanner->cursor;
    if (at[0] == ',' && at[1] >= '0' && at[1] <= '9')
        return SCAN_FAIL(scanner,
                         "the value of %s has a decimal comma or a thousands separator. Write "
                         "numbers as 0.5 or 1000, and a list as [1, 2].",
                         key->name);
    TRY(scan_blanks(scanner));
    if (next_is(scanner, "=")) {
        scanner->line = key->line;
        return SCAN_FAIL(scanner, "%s has no value, or one with a stray =", key->name);
    }
    while (next_is(scanner, ";,")) {
        scan_advance(scanner);
        TRY(scan_blanks(scanner));
    }
    return STATUS_OK;
}

/* Up to a closing bracket of any kind, or the end. */
static status walk_settings(struct walk *walk)
{
    struct scanner *scanner = &walk->scanner;
    const int first = walk->key_count;
    TRY(scan_blanks(scanner));
    while (*scanner->cursor && !next_is(scanner, "})]")) {
        TRY(add_key(walk, first));
        const struct open_key *key = &walk->keys[walk->key_count - 1];
        if (strcmp(key->name, "true") == 0 || strcmp(key->name, "false") == 0)
            return SCAN_FAIL(scanner, "expected a key, but found %s", key->name);
        scan_keep_line(scanner);
        text_add(scanner->out, "%s=", key->name);
        TRY(skip_assignment(scanner, key));
        TRY(walk_value(walk));
        text_add(scanner->out, ";");
        TRY(skip_terminator(scanner, key));
    }
    walk->key_count = first;
    return STATUS_OK;
}

static status walk_entries(struct walk *walk, char closer)
{
    struct scanner *scanner = &walk->scanner;
    TRY(scan_blanks(scanner));
    for (int count = 0; *scanner->cursor && !next_is(scanner, "})]"); count++) {
        text_add(scanner->out, "%s", count ? "," : "");
        TRY(walk_value(walk));
        TRY(scan_blanks(scanner));
        if (next_is(scanner, ","))
            scan_advance(scanner);
        else if (*scanner->cursor && !next_is(scanner, "})]"))
            return SCAN_FAIL(scanner,
                             "expected a comma or %c in a list, but found %s. Commas part the "
                             "entries, decimals take a point, and a formula is in quotes.",
                             closer, scan_excerpt(scanner).text);
        TRY(scan_blanks(scanner));
    }
    return STATUS_OK;
}

static status walk_bracketed(struct walk *walk)
{
    struct scanner *scanner = &walk->scanner;
    const char opener = scan_peek(scanner);
    const char closer = (char)(opener == '{' ? '}' : opener == '[' ? ']' : ')');
    const int opening_line = scanner->line;
    if (++walk->depth > CONFIG_MAX_DEPTH)
        return SCAN_FAIL(scanner, "groups and lists are nested deeper than the limit of %d",
                         CONFIG_MAX_DEPTH);
    scan_advance(scanner);
    text_add(scanner->out, opener == '{' ? "{" : "(");
    TRY(opener == '{' ? walk_settings(walk) : walk_entries(walk, closer));
    if (scan_peek(scanner) != closer)
        return never_closed(scanner, opening_line, closer);
    scan_advance(scanner);
    text_add(scanner->out, opener == '{' ? "}" : ")");
    walk->depth--;
    return STATUS_OK;
}

static status walk_value(struct walk *walk)
{
    struct scanner *scanner = &walk->scanner;
    if (++walk->value_total > CONFIG_MAX_VALUES)
        return SCAN_FAIL(scanner, "there are more values than the limit of %d", CONFIG_MAX_VALUES);
    scan_keep_line(scanner);
    if (next_is(scanner, "{[("))
        return walk_bracketed(walk);
    return next_is(scanner, "\"'") ? scan_strings(scanner) : scan_bare_value(scanner, false);
}

static status walk_file(struct walk *walk)
{
    TRY(walk_settings(walk));
    if (*walk->scanner.cursor)
        return SCAN_FAIL(&walk->scanner, "this %c closes nothing. Remove it.",
                         *walk->scanner.cursor);
    return STATUS_OK;
}

static status walk_override(struct walk *walk)
{
    struct scanner *scanner = &walk->scanner;
    if (!next_is(scanner, "{[(\"'"))
        return scan_bare_value(scanner, true);
    TRY(walk_value(walk));
    TRY(scan_blanks(scanner));
    if (*scanner->cursor)
        return SCAN_FAIL(scanner,
                         "found %s after the value. A formula that begins with ( needs quotes.",
                         scan_excerpt(scanner).text);
    return STATUS_OK;
}

static status normalise(status (*top)(struct walk *), const char *name, const char *text, int depth,
                        struct text *out, orch_error *error)
{
    struct walk *walk = malloc(sizeof *walk); /* its keys are many, and few are touched */
    if (!walk)
        return OUT_OF_MEMORY(error);
    walk->depth = depth;
    walk->key_total = walk->value_total = walk->key_count = 0;
    walk->scanner =
        (struct scanner){.cursor = text, .line = 1, .out = out, .out_line = 1, .error = error};
    const status result = top(walk);
    if (result == STATUS_BAD_INPUT && name)
        error_prefix(error, "%s:%d: ", name, walk->scanner.line);
    free(walk);
    return result == STATUS_OK && out->truncated ? OUT_OF_MEMORY(error) : result;
}

status normalise_file(const char *name, const char *text, struct text *out, orch_error *error)
{
    return normalise(walk_file, name, text, 0, out, error);
}

status normalise_value(const char *text, int depth, struct text *out, orch_error *error)
{
    return normalise(walk_override, NULL, text, depth, out, error);
}
