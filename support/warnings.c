#include "support/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/files.h"

static void add_once(orch_warnings *warnings, const char *message)
{
    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->messages[i], message) == 0)
            return;
    char **grown = realloc(warnings->messages, (size_t)(warnings->count + 1) * sizeof *grown);
    if (!grown)
        return;
    warnings->messages = grown;
    grown[warnings->count] = strdup(message);
    if (grown[warnings->count])
        warnings->count++;
}

void orch_warn(orch_warnings *warnings, const char *format, ...)
{
    if (!warnings)
        return;
    char message[2 * sizeof(orch_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (warnings->folder_path)
        path_substitute(message, sizeof message, warnings->folder_path, warnings->folder_name);
    pthread_mutex_lock(&warnings->lock);
    add_once(warnings, message);
    pthread_mutex_unlock(&warnings->lock);
}

static void add_doubt_once(orch_warnings *warnings, const char *kind, const int *cell,
                           const char *message)
{
    for (int i = 0; i < warnings->doubt_count; i++)
        if (strcmp(warnings->doubts[i].message, message) == 0)
            return;
    struct doubt *grown =
        realloc(warnings->doubts, (size_t)(warnings->doubt_count + 1) * sizeof *grown);
    if (!grown)
        return;
    warnings->doubts = grown;
    struct doubt *doubt = &grown[warnings->doubt_count];
    *doubt = (struct doubt){kind ? kind : "", strdup(message), cell != NULL};
    if (cell)
        memcpy(doubt->cell, cell, sizeof doubt->cell);
    warnings->doubt_count += doubt->message != NULL;
}

void orch_doubt(orch_warnings *warnings, const char *kind, const int *cell, const char *format, ...)
{
    if (!warnings)
        return;
    char message[2 * sizeof(orch_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&warnings->lock);
    if (warnings->keeps_doubts)
        add_doubt_once(warnings, kind, cell, message);
    else
        add_once(warnings, message);
    pthread_mutex_unlock(&warnings->lock);
}

bool warnings_have_doubt(orch_warnings *warnings, const char *kind)
{
    bool found = false;
    pthread_mutex_lock(&warnings->lock);
    for (int i = 0; i < warnings->doubt_count; i++)
        found |= strcmp(warnings->doubts[i].kind, kind) == 0;
    pthread_mutex_unlock(&warnings->lock);
    return found;
}

const char *warnings_get(orch_warnings *warnings, int index)
{
    pthread_mutex_lock(&warnings->lock);
    const char *message = index < warnings->count ? warnings->messages[index] : NULL;
    pthread_mutex_unlock(&warnings->lock);
    return message;
}

void warnings_free(orch_warnings *warnings)
{
    for (int i = 0; i < warnings->count; i++)
        free(warnings->messages[i]);
    free(warnings->messages);
    warnings->messages = NULL;
    warnings->count = 0;
    for (int i = 0; i < warnings->doubt_count; i++)
        free(warnings->doubts[i].message);
    free(warnings->doubts);
    warnings->doubts = NULL;
    warnings->doubt_count = 0;
}
