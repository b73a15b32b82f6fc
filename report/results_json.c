#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/json.h"
#include "support/json.h"

static json_t *value_json(const struct result *entry)
{
    switch (entry->kind) {
    case RESULT_INTEGER:
        return json_integer(entry->integer);
    case RESULT_FLAG:
        return json_boolean(entry->integer);
    case RESULT_TEXT:
        return json_text(entry->text);
    case RESULT_LIST:
        return json_array();
    case RESULT_NUMBER:
        break;
    }
    return json_figure(entry->number);
}

/* An object in place of each number that has a value. */
static json_t *bounds_json(const struct result *entry)
{
    static const char *const trends[] = {"unmeasured",   "unchanged",      "converging",
                                         "not-monotone", "not-converging", "two-grids"};
    const struct uncertainty *bounds = &entry->uncertainty;
    if (entry->kind == RESULT_LIST)
        return json_array();
    if (entry->kind > RESULT_INTEGER || !isfinite(entry->number))
        return json_null();
    json_t *json = json_pack("{s:o, s:o, s:o, s:o}", "rounding", json_figure(bounds->rounding),
                             "sampling", json_figure(bounds->sampling), "convergence",
                             json_figure(bounds->convergence), "grid", json_figure(bounds->grid));
    if (!isnan(bounds->grid)) {
        json_object_set_new(json, "extrapolated", json_figure(bounds->extrapolated));
        json_object_set_new(json, "order", json_figure(bounds->order));
        json_object_set_new(json, "trend", json_string(trends[bounds->trend]));
    }
    return json;
}

typedef json_t *leaf_function(const struct result *entry);

/* Every step of a path is an object's key at first. */
static void place(json_t *parent, const struct result *entry, leaf_function *leaf)
{
    json_t *valid = json_text(entry->path);
    const char *path = valid ? json_string_value(valid) : "";
    for (size_t length; path[length = strcspn(path, ".")]; path += length + 1) {
        if (!json_is_object(json_object_getn(parent, path, length)))
            json_object_setn_new(parent, path, length, json_object());
        parent = json_object_getn(parent, path, length);
    }
    if (entry->kind != RESULT_LIST || !json_object_get(parent, path))
        json_object_set_new(parent, path, leaf(entry));
    json_decref(valid);
}

/* Turns each object below this one whose keys are 0, 1, 2, ... into a list. */
static void make_lists(json_t *object)
{
    const char *key;
    json_t *child;
    json_object_foreach(object, key, child)
    {
        make_lists(child);
        json_t *list = json_array(), *entry;
        for (char index[24] = "0"; (entry = json_object_get(child, index));) {
            json_array_append(list, entry);
            snprintf(index, sizeof index, "%zu", json_array_size(list));
        }
        if (json_is_object(child) && json_array_size(list) == json_object_size(child))
            json_object_set(object, key, list);
        json_decref(list);
    }
}

static json_t *tree_json(const orch_results *results, leaf_function *leaf)
{
    json_t *tree = json_object();
    for (int index = 0; index < results->count; index++)
        place(tree, &results->entries[index], leaf);
    make_lists(tree);
    return tree;
}

json_t *results_json(const orch_results *results)
{
    return tree_json(results, value_json);
}

json_t *uncertainty_json(const orch_results *results)
{
    return tree_json(results, bounds_json);
}
