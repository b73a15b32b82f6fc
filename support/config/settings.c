/* Finding settings, and saying where they came from. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"
#include "support/config/tree.h"
#include "support/spelling.h"

const struct setting *config_root(const struct config *config)
{
    return config ? setting_of(config_root_setting(&config->tree)) : NULL;
}

enum setting_kind setting_kind(const struct setting *setting)
{
    switch (setting ? config_setting_type(node_of(setting)) : CONFIG_TYPE_NONE) {
    case CONFIG_TYPE_NONE:
        return SETTING_ABSENT;
    case CONFIG_TYPE_GROUP:
        return SETTING_GROUP;
    case CONFIG_TYPE_LIST:
        return SETTING_LIST;
    case CONFIG_TYPE_STRING:
        return SETTING_STRING;
    case CONFIG_TYPE_BOOL:
        return SETTING_BOOLEAN;
    default:
        return SETTING_NUMBER;
    }
}

int setting_count(const struct setting *setting)
{
    return setting ? config_setting_length(node_of(setting)) : 0;
}

const struct setting *setting_entry(const struct setting *setting, int index)
{
    if (index < 0 || index >= setting_count(setting))
        return NULL;
    return setting_of(config_setting_get_elem(node_of(setting), (unsigned)index));
}

const char *setting_key(const struct setting *setting)
{
    return setting && node_of(setting)->name ? node_of(setting)->name : "";
}

int step_index(const char *step)
{
    const size_t digits = strspn(step, "0123456789");
    if (digits == 0 || digits != strcspn(step, "."))
        return -1;
    const long long index = strtoll(step, NULL, 10);
    return (int)MIN(index, INT_MAX);
}

static const struct setting *take_step(const struct setting *from, const char *step)
{
    if (setting_kind(from) == SETTING_LIST)
        return setting_entry(from, step_index(step));
    const size_t length = strcspn(step, ".");
    for (int i = 0; i < setting_count(from); i++) {
        const char *key = setting_key(setting_entry(from, i));
        if (strncmp(key, step, length) == 0 && !key[length])
            return setting_entry(from, i);
    }
    return NULL;
}

/* The last setting on the path that exists. Leaves *path at the steps not taken. */
static const struct setting *follow(const struct setting *from, const char **path)
{
    for (const struct setting *next; **path && (next = take_step(from, *path)); from = next) {
        *path += strcspn(*path, ".");
        *path += **path == '.';
    }
    return from;
}

const struct setting *setting_find(const struct setting *from, const char *path)
{
    const struct setting *last = follow(from, &path);
    return *path ? NULL : last;
}

int setting_override_number(const struct setting *setting)
{
    const struct override *origin = setting ? config_setting_get_hook(node_of(setting)) : NULL;
    return origin ? origin->number : 0;
}

bool setting_is_word(const struct setting *setting, const char *word)
{
    return setting_kind(setting) == SETTING_STRING &&
           same_word(config_setting_get_string(node_of(setting)), word);
}

struct setting_path setting_path(const struct setting *setting)
{
    const config_setting_t *node = node_of(setting);
    if (!node || !node->parent)
        return (struct setting_path){""};
    struct setting_path path = setting_path(setting_of(node->parent));
    const size_t length = strlen(path.text);
    char index[16];
    snprintf(index, sizeof index, "%d", config_setting_index(node));
    snprintf(path.text + length, sizeof path.text - length, "%s%s", length ? "." : "",
             node->name ? node->name : index);
    return path;
}

/* What is wrong with a list of plain values is most likely the entry that was last overridden. */
static const config_setting_t *latest_change(const struct setting *setting)
{
    const struct setting *latest = setting;
    for (int i = 0; setting_kind(setting) == SETTING_LIST && i < setting_count(setting); i++)
        if (setting_override_number(setting_entry(setting, i)) > setting_override_number(latest))
            latest = setting_entry(setting, i);
    return node_of(latest);
}

void setting_blame(const struct setting *from, const char *path, orch_error *error)
{
    if (!from)
        return;
    const config_setting_t *node = latest_change(follow(from, &path));
    while (node->parent && !node->hook && !node->line)
        node = node->parent;
    const struct override *origin = config_setting_get_hook(node);
    if (origin)
        error_prefix(error, "--set %.200s: ", origin->text);
    else if (node->line)
        error_prefix(error, "%s:%u: ", config_of(from)->name, node->line);
    else
        error_prefix(error, "%s: ", config_of(from)->name);
}
