/* Unknown keys, and what they may have been meant to be. */
#include <stdio.h>
#include <string.h>

#include "support/config/scanner.h"
#include "support/config/tree.h"
#include "support/spelling.h"

enum { MAX_CHILDREN = 64 };

/* What the known paths say of one place. */
struct expectation {
    bool value_allowed;
    int count;
    char storage[MAX_CHILDREN][MAX_KEY_LENGTH + 1];
    const char *children[MAX_CHILDREN + 1];
};

static void expect(const char *const known[], const char *place, struct expectation *expected)
{
    const size_t length = strlen(place);
    expected->value_allowed = false;
    expected->count = 0;
    expected->children[0] = NULL;
    for (int i = 0; known[i] && expected->count < MAX_CHILDREN; i++) {
        expected->value_allowed |= strcmp(known[i], place) == 0;
        if (length > 0 && (strncmp(known[i], place, length) != 0 || known[i][length] != '.'))
            continue;
        const char *step = known[i] + length + (length > 0);
        char *child = expected->storage[expected->count];
        snprintf(child, sizeof expected->storage[0], "%.*s", (int)strcspn(step, "."), step);
        if (find_word(child, expected->children) < 0) {
            expected->children[expected->count++] = child;
            expected->children[expected->count] = NULL;
        }
    }
}

/* A known path with this key as one of its steps, cut after that step; or "". */
static struct setting_path known_elsewhere(const char *const known[], const char *key)
{
    struct setting_path path = {""};
    const size_t length = strlen(key);
    for (int i = 0; known[i]; i++)
        for (const char *step = known[i]; *step; step += *step == '.') {
            const char *end = step + strcspn(step, ".");
            if (end == step + length && strncmp(step, key, length) == 0) {
                snprintf(path.text, sizeof path.text, "%.*s", (int)(end - known[i]), known[i]);
                return path;
            }
            step = end;
        }
    return path;
}

static status refuse_key(const struct setting *setting, const char *const known[],
                         const struct expectation *expected, orch_error *error)
{
    const int nearest = nearest_word(setting_key(setting), expected->children);
    struct setting_path elsewhere = known_elsewhere(known, setting_key(setting));
    for (char *any; (any = strchr(elsewhere.text, '*'));)
        *any = '0';
    struct text advice = {0};
    if (nearest >= 0) {
        text_add(&advice, "; did you mean \"%s\"?", expected->children[nearest]);
    } else {
        if (elsewhere.text[0])
            text_add(&advice, "; did you mean \"%s\"?", elsewhere.text);
        text_add(&advice, "%s The keys here are", elsewhere.text[0] ? "" : ".");
        for (int i = 0; i < expected->count; i++)
            text_add(&advice, " %s%s", expected->children[i], i + 1 < expected->count ? "," : ".");
    }
    const status result = REFUSE(setting, "", error, "unknown key \"%s\"%s",
                                 setting_path(setting).text, text_string(&advice));
    text_free(&advice);
    return result;
}

static status check_place(const struct setting *setting, const char *const known[],
                          const char *place, orch_error *error)
{
    struct expectation expected;
    expect(known, place, &expected);
    if (expected.count == 0)
        return STATUS_OK;
    const bool list = strcmp(expected.children[0], "*") == 0;
    if (setting_kind(setting) != (list ? SETTING_LIST : SETTING_GROUP)) {
        if (expected.value_allowed)
            return STATUS_OK;
        return list ? refuse_value(setting, error, "a list, as in ( { ... }, { ... } )")
                    : refuse_value(setting, error, "a group, as in { %s = ...; }",
                                   expected.children[0]);
    }
    for (int i = 0; i < setting_count(setting); i++) {
        const struct setting *child = setting_entry(setting, i);
        const char *step = list ? "*" : setting_key(child);
        if (find_word(step, expected.children) < 0)
            return refuse_key(child, known, &expected, error);
        struct setting_path below;
        snprintf(below.text, sizeof below.text, "%s%s%s", place, place[0] ? "." : "", step);
        TRY(check_place(child, known, below.text, error));
    }
    return STATUS_OK;
}

status setting_check_keys(const struct setting *from, const char *const known[], orch_error *error)
{
    return from ? check_place(from, known, "", error) : STATUS_OK;
}
