#include "support/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *error, const char *format, ...)
{
    struct error fresh; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error joined;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(joined.message, sizeof joined.message, format, arguments);
    va_end(arguments);
    strncat(joined.message, error->message, sizeof joined.message - strlen(joined.message) - 1);
    *error = joined;
}
