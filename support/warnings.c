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
}
