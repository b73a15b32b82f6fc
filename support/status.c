#include "support/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/common.h"

void error_set(orch_error *error, const char *format, ...)
{
    orch_error fresh = {0}; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_prefix(orch_error *error, const char *format, ...)
{
    orch_error joined = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(joined.message, sizeof joined.message, format, arguments);
    va_end(arguments);
    if (*joined.device)
        joined.cause =
            MIN(joined.cause + (int)strlen(joined.message), (int)sizeof joined.message - 1);
    strncat(joined.message, error->message, sizeof joined.message - strlen(joined.message) - 1);
    *error = joined;
}

void error_blame_key(orch_error *error, const char *key)
{
    snprintf(error->key, sizeof error->key, "%s", key);
}

void error_blame_device(orch_error *error, const char *id, const char *name, const char *state)
{
    snprintf(error->device, sizeof error->device, "%s", id);
    error->cause = 0;
    error_prefix(error, "%s (%s) %s: ", id, name, state);
}

status orch_fail(orch_error *error, status failure, const char *format, ...)
{
    orch_error fresh = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return failure;
}
