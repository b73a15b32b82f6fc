#include "support/results.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNMEASURED_DIGITS = 6 };

static bool make_room(orch_results *results)
{
    if (results->count < results->capacity)
        return true;
    const int capacity = 2 * results->capacity + 16;
    struct result *entries = realloc(results->entries, (size_t)capacity * sizeof *entries);
    if (entries) {
        results->entries = entries;
        results->capacity = capacity;
    }
    return entries != NULL;
}

/* Takes over the entry's strings. */
static orch_result *append(orch_results *results, struct result entry)
{
    if (!entry.path || (entry.kind == RESULT_TEXT && !entry.text) || !make_room(results)) {
        free(entry.path);
        free(entry.text);
        results->truncated = true;
        return &results->nowhere;
    }
    results->entries[results->count] = entry;
    return &results->entries[results->count++].traits;
}

static orch_result *add(orch_results *results, struct result entry, const char *path,
                        va_list arguments)
{
    entry.traits = (orch_result){
        .show = entry.kind == RESULT_LIST ? ORCH_SHOW_NOWHERE : ORCH_SHOW_MAIN,
        .digits = UNMEASURED_DIGITS,
        .compared = entry.kind == RESULT_NUMBER,
        .mean = NAN,
        .standard_error = NAN,
    };
    entry.real_digits = NAN;
    entry.uncertainty = (struct uncertainty){NAN, NAN, NAN, NAN, NAN, NAN};
    if (vasprintf(&entry.path, path, arguments) < 0)
        entry.path = NULL;
    return append(results, entry);
}

#define ADD(...)                                                                                   \
    va_list arguments;                                                                             \
    va_start(arguments, path);                                                                     \
    orch_result *added = add(results, (struct result){__VA_ARGS__}, path, arguments);              \
    va_end(arguments)

orch_result *orch_add_number(orch_results *results, double value, const char *path, ...)
{
    ADD(.kind = RESULT_NUMBER, .number = value);
    return added;
}

orch_result *orch_add_integer(orch_results *results, int64_t value, const char *path, ...)
{
    ADD(.kind = RESULT_INTEGER, .number = (double)value, .integer = value);
    return added;
}

orch_result *orch_add_flag(orch_results *results, bool value, const char *path, ...)
{
    ADD(.kind = RESULT_FLAG, .number = value, .integer = value);
    return added;
}

orch_result *orch_add_text(orch_results *results, const char *value, const char *path, ...)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): append takes over the copy */
    ADD(.kind = RESULT_TEXT, .number = NAN, .text = strdup(value ? value : ""));
    return added;
}

void orch_add_list(orch_results *results, const char *path, ...)
{
    ADD(.kind = RESULT_LIST, .number = NAN);
    (void)added;
}

void orch_add_note(orch_results *results, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = NULL;
    if (vasprintf(&note, format, arguments) >= 0) {
        text_add(&results->notes, "%s", note);
        free(note);
    }
    va_end(arguments);
}

void results_free(orch_results *results)
{
    for (int index = 0; index < results->count; index++) {
        free(results->entries[index].path);
        free(results->entries[index].text);
    }
    free(results->entries);
    text_free(&results->notes);
    *results = (orch_results){0};
}

void results_append(orch_results *results, const orch_results *from)
{
    for (int index = 0; index < from->count; index++) {
        struct result copy = from->entries[index];
        copy.path = strdup(copy.path);
        copy.text = copy.text ? strdup(copy.text) : NULL;
        append(results, copy);
    }
}

struct result *results_find(const orch_results *results, const char *path, int hint)
{
    for (int tried = 0; tried < results->count; tried++) {
        struct result *entry = &results->entries[(hint + tried) % results->count];
        if (strcmp(entry->path, path) == 0)
            return entry;
    }
    return NULL;
}

/* Whether `entry` stands where `other` needs an object or a list, or in the same place. */
static bool clashes(const struct result *entry, const struct result *other)
{
    const size_t length = strlen(entry->path);
    return entry->kind != RESULT_LIST && strncmp(entry->path, other->path, length) == 0 &&
           (other->path[length] == '.' || other->path[length] == '\0');
}

status results_check(const orch_results *results, const char *model, orch_error *error)
{
    if (results->truncated)
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < results->count; index++) {
        const struct result *entry = &results->entries[index];
        const char *path = entry->path;
        if (!*path || *path == '.' || path[strlen(path) - 1] == '.' || strstr(path, ".."))
            return FAIL(error, STATUS_BAD_INPUT,
                        "the model \"%s\" has a result \"%s\", whose path has an empty part", model,
                        path);
        for (const struct result *other = results->entries; other < entry; other++)
            if (clashes(entry, other) || clashes(other, entry))
                return FAIL(error, STATUS_BAD_INPUT,
                            "the model \"%s\" has the results \"%s\" and \"%s\", which need the "
                            "same place in the report or in series.csv; rename one",
                            model, other->path, path);
    }
    return STATUS_OK;
}
