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

json_t *json_at(const json_t *root, const char *path)
{
    for (;;) {
        const size_t length = strcspn(path, ".");
        json_t *child = json_object_getn(root, path, length);
        if (json_is_array(root) && length > 0 && strspn(path, "0123456789") == length)
            child = json_array_get(root, strtoul(path, NULL, 10));
        if (!child || !path[length])
            return child;
        root = child;
        path += length + 1;
    }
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
