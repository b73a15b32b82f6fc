#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/common.h"

static bool make_room(struct text *text, size_t more)
{
    const size_t needed = text->length + more + 1;
    if (needed <= text->capacity)
        return true;
    char *grown = realloc(text->characters, 2 * needed);
    if (!grown)
        return false;
    text->characters = grown;
    text->capacity = 2 * needed;
    return true;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !make_room(text, (size_t)length)) {
        text->truncated = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(text->characters + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

const char *text_string(const struct text *text)
{
    return text->characters ? text->characters : "";
}

void text_free(struct text *text)
{
    free(text->characters);
    *text = (struct text){0};
}

struct short_text format_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    const int decimals = unit == 0 || bytes >= 100 ? 0 : bytes >= 10 ? 1 : 2;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, bytes, units[unit]);
    return out;
}

struct short_text format_duration(double seconds)
{
    struct short_text out;
    const long long whole = (long long)MIN(seconds + 0.5, 1e15);
    if (seconds < 0.9995)
        snprintf(out.text, sizeof out.text, "%.3g ms", 1e3 * seconds);
    else if (seconds < 59.5)
        snprintf(out.text, sizeof out.text, "%.2g s", seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%lld min %02lld s", whole / 60, whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%lld h %02lld min", whole / 3600, whole / 60 % 60);
    return out;
}
