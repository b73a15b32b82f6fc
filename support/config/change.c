/* Overrides, and the other changes to a config that has been read. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/config/normalise.h"
#include "support/config/scanner.h"
#include "support/config/tree.h"
#include "support/numbers.h"

struct steps {
    int count;
    char names[CONFIG_MAX_DEPTH][MAX_KEY_LENGTH + 1]; /* each a key or an index */
};

static bool skip(struct scanner *scanner, const char *text)
{
    const bool there = strncmp(scanner->cursor, text, strlen(text)) == 0;
    scanner->cursor += there ? strlen(text) : 0;
    return there;
}

static void skip_spaces(struct scanner *scanner)
{
    while (scan_peek(scanner) == ' ')
        scan_advance(scanner);
}

/* Reads "bodies.0.radius", or "bodies[0].radius", and the blanks after it. */
static status scan_steps(struct scanner *scanner, struct steps *steps)
{
    *steps = (struct steps){0};
    skip_spaces(scanner);
    do {
        if (steps->count == CONFIG_MAX_DEPTH)
            return SCAN_FAIL(scanner, "the key is nested deeper than the limit of %d",
                             CONFIG_MAX_DEPTH);
        char *name = steps->names[steps->count++];
        const size_t digits = strspn(scanner->cursor, "0123456789");
        if (digits > 0 && digits <= MAX_KEY_LENGTH) {
            memcpy(name, scanner->cursor, digits);
            scanner->cursor += digits;
            skip(scanner, "]");
        } else if (scan_key(scanner, name) != STATUS_OK || strcmp(name, "true") == 0 ||
                   strcmp(name, "false") == 0) {
            return SCAN_FAIL(scanner, "that is not a key. Write KEY=VALUE, as in time.steps=100.");
        }
    } while (skip(scanner, ".[") || skip(scanner, ".") || skip(scanner, "["));
    skip_spaces(scanner);
    return STATUS_OK;
}

/* libconfig only appends, so a replacement is then moved to the place of what it replaces. */
static config_setting_t *add_child(config_setting_t *parent, const char *name, int type,
                                   const config_setting_t *replaced, struct override *origin)
{
    const int place = replaced ? config_setting_index(replaced) : config_setting_length(parent);
    if (replaced)
        config_setting_remove_elem(parent, (unsigned)place);
    config_setting_t *child =
        config_setting_add(parent, config_setting_is_group(parent) ? name : NULL, type);
    if (!child)
        return NULL;
    config_setting_set_hook(child, origin);
    config_setting_t **children = parent->value.list->elements;
    for (int i = config_setting_length(parent) - 1; i > place; i--)
        children[i] = children[i - 1];
    children[place] = child;
    return child;
}

/* `copy` has the type of `original` already. */
static bool copy_value(config_setting_t *copy, const config_setting_t *original)
{
    if (!copy)
        return false;
    if (config_setting_type(original) == CONFIG_TYPE_STRING)
        return config_setting_set_string(copy, config_setting_get_string(original));
    if (config_setting_is_scalar(original))
        copy->value = original->value;
    for (int i = 0; i < config_setting_length(original); i++) {
        const config_setting_t *child = config_setting_get_elem(original, (unsigned)i);
        if (!copy_value(add_child(copy, child->name, child->type, NULL, copy->hook), child))
            return false;
    }
    return true;
}

static status check_step(const struct setting *parent, const char *name, orch_error *error)
{
    const enum setting_kind kind = setting_kind(parent);
    const int index = step_index(name);
    const struct setting_path path = setting_path(parent);
    if (kind == SETTING_GROUP && index >= 0)
        return FAIL(error, STATUS_BAD_INPUT, "expected a key, not the index %s", name);
    if (kind == SETTING_LIST && (index < 0 || index > setting_count(parent)))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s is a list of %d, so it has no entry %s. Entries count from 0, as in %s.0",
                    path.text, setting_count(parent), name, path.text);
    if (kind != SETTING_GROUP && kind != SETTING_LIST)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s is one value, with no %s in it. Set %s as a whole.", path.text, name,
                    path.text);
    return STATUS_OK;
}

static status graft(struct config *config, const struct steps *steps, const config_setting_t *value,
                    struct override *origin, orch_error *error)
{
    config_setting_t *parent = config_root_setting(&config->tree);
    for (int i = 0; i < steps->count; i++) {
        const char *name = steps->names[i];
        TRY(check_step(setting_of(parent), name, error));
        config_setting_t *child = (config_setting_t *)setting_find(setting_of(parent), name);
        if (i + 1 == steps->count) {
            child = add_child(parent, name, value->type, child, origin);
        } else if (!child) {
            const bool indexed = step_index(steps->names[i + 1]) >= 0;
            child = add_child(parent, name, indexed ? CONFIG_TYPE_LIST : CONFIG_TYPE_GROUP, NULL,
                              origin);
        }
        if (!child)
            return OUT_OF_MEMORY(error);
        parent = child;
    }
    return copy_value(parent, value) ? STATUS_OK : OUT_OF_MEMORY(error);
}

static status assign(struct config *config, const char *assignment, struct override *origin,
                     orch_error *error)
{
    struct scanner scanner = {.cursor = assignment, .error = error};
    struct steps steps;
    TRY(scan_steps(&scanner, &steps));
    if (*scanner.cursor != '=')
        return SCAN_FAIL(&scanner, "expected KEY=VALUE, as in time.steps=100");
    scanner.cursor++;
    skip_spaces(&scanner);

    struct text normalised = {0};
    config_t parsed;
    config_init(&parsed);
    text_add(&normalised, "value=");
    status result = normalise_value(scanner.cursor, steps.count - 1, &normalised, error);
    if (result == STATUS_OK)
        result = tree_parse(&parsed, text_string(&normalised), error);
    if (result == STATUS_OK)
        result = graft(config, &steps, config_lookup(&parsed, "value"), origin, error);
    config_destroy(&parsed);
    text_free(&normalised);
    return result;
}

status config_override(struct config *config, const char *override, orch_error *error)
{
    /* People end a value as they would in a file. */
    size_t length = strlen(override);
    while (length > 0 && strchr(" \t\r\n;", override[length - 1]))
        length--;
    struct override *origin = calloc(1, sizeof *origin + length + 1);
    if (!origin)
        return OUT_OF_MEMORY(error);
    origin->previous = config->latest;
    origin->number = config->latest ? config->latest->number + 1 : 1;
    snprintf(origin->text, length + 1, "%s", override);
    config->latest = origin;
    const status result = assign(config, origin->text, origin, error);
    if (result == STATUS_BAD_INPUT)
        error_prefix(error, "--set %.200s: ", origin->text);
    return result;
}

static status assign_and_free(struct config *config, struct text *assignment, orch_error *error)
{
    const status result = assignment->truncated
                              ? OUT_OF_MEMORY(error)
                              : assign(config, text_string(assignment), NULL, error);
    text_free(assignment);
    return result;
}

status config_put_numbers(struct config *config, const char *path, const double *values, int count,
                          orch_error *error)
{
    struct text assignment = {0};
    text_add(&assignment, "%s=%s%s", path, count ? "[" : "", format_exact(values[0]).text);
    for (int i = 1; i < count; i++)
        text_add(&assignment, ",%s", format_exact(values[i]).text);
    text_add(&assignment, "%s", count ? "]" : "");
    return assign_and_free(config, &assignment, error);
}

status config_put_integer(struct config *config, const char *path, int64_t value, orch_error *error)
{
    struct text assignment = {0};
    text_add(&assignment, "%s=%" PRId64, path, value);
    return assign_and_free(config, &assignment, error);
}

status config_put_string(struct config *config, const char *path, const char *value,
                         orch_error *error)
{
    struct text assignment = {0};
    text_add(&assignment, "%s=", path);
    write_quoted(&assignment, value);
    return assign_and_free(config, &assignment, error);
}

status config_put_boolean(struct config *config, const char *path, bool value, orch_error *error)
{
    struct text assignment = {0};
    text_add(&assignment, "%s=%s", path, value ? "true" : "false");
    return assign_and_free(config, &assignment, error);
}

status config_put_setting(struct config *config, const char *path, const struct setting *value,
                          orch_error *error)
{
    if (!value)
        return STATUS_OK;
    struct text assignment = {0};
    text_add(&assignment, "%s=", path);
    write_value(&assignment, value, 0);
    return assign_and_free(config, &assignment, error);
}

void config_remove(struct config *config, const char *path)
{
    const config_setting_t *node = node_of(setting_find(config_root(config), path));
    if (node && node->parent)
        config_setting_remove_elem(node->parent, (unsigned)config_setting_index(node));
}
