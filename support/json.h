/* What Jansson lacks. */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include <jansson.h>
#include <stdbool.h>

/* A number, or null for one that is not finite, which JSON cannot hold. */
json_t *json_figure(double value);
json_t *json_figures(const double *values, int count);
json_t *json_integers(const int *values, int count);

/* A string, with each byte that is not UTF-8 replaced: file names can hold any. NULL gives null. */
json_t *json_text(const char *string);

/* The value at a path such as "lanes.0.tier", borrowed, or NULL. */
json_t *json_at(const json_t *root, const char *path);

/* The number at a path, or NaN; the string at a path, or "". */
double json_figure_at(const json_t *root, const char *path);
const char *json_text_at(const json_t *root, const char *path);

/* These read a list of exactly `count` numbers, and are false for anything else. */
bool json_read_figures(const json_t *list, double *values, int count);
bool json_read_integers(const json_t *list, int *values, int count);

#endif
