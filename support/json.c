#include "support/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_figures(const double *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_figure(values[i]));
    return array;
}

json_t *json_integers(const int *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

json_t *json_text(const char *string)
{
    json_t *valid = string ? json_string(string) : json_null();
    char *ascii = valid || !string ? NULL : strdup(string);
    if (!ascii)
        return valid;
    for (char *character = ascii; *character; character++)
        if ((unsigned char)*character >= 0x80)
            *character = '?';
    valid = json_string(ascii);
    free(ascii);
    return valid;
}

static json_t *child_at(const json_t *parent, const char *key, size_t length)
{
    if (json_is_array(parent) && length > 0 && strspn(key, "0123456789") == length)
        return json_array_get(parent, strtoul(key, NULL, 10));
    return json_object_getn(parent, key, length);
}

/* A key may hold dots itself, so a longer one is tried where the shorter leads nowhere. */
json_t *json_at(const json_t *root, const char *path)
{
    for (size_t length = strcspn(path, "."); root; length += 1 + strcspn(path + length + 1, ".")) {
        json_t *child = child_at(root, path, length);
        if (!path[length])
            return child;
        if ((child = json_at(child, path + length + 1)))
            return child;
    }
    return NULL;
}

double json_figure_at(const json_t *root, const char *path)
{
    const json_t *value = json_at(root, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_text_at(const json_t *root, const char *path)
{
    const char *string = json_string_value(json_at(root, path));
    return string ? string : "";
}

bool json_read_figures(const json_t *list, double *values, int count)
{
    bool whole = json_array_size(list) == (size_t)count;
    for (int i = 0; whole && i < count; i++) {
        whole = json_is_number(json_array_get(list, (size_t)i));
        values[i] = json_number_value(json_array_get(list, (size_t)i));
    }
    return whole;
}

bool json_read_integers(const json_t *list, int *values, int count)
{
    bool whole = json_array_size(list) == (size_t)count;
    for (int i = 0; whole && i < count; i++) {
        whole = json_is_integer(json_array_get(list, (size_t)i));
        values[i] = (int)json_integer_value(json_array_get(list, (size_t)i));
    }
    return whole;
}
