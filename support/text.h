/* A growing string, and the short forms in which people read sizes and durations. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "support/status.h"

/* All zeros is an empty text. Running out of memory sets `truncated` and keeps what was there. */
struct text {
    char *characters;
    size_t length, capacity;
    bool truncated;
};

void text_add(struct text *text, const char *format, ...) ORCH_PRINTF(2);
const char *text_string(const struct text *text); /* never NULL */
void text_free(struct text *text);

/* Returned by value, so that `format_bytes(n).text` can stand in an argument list. */
struct short_text {
    char text[32];
};

struct short_text format_bytes(double bytes);      /* "1.50 GiB" */
struct short_text format_duration(double seconds); /* "250 ms", "12 s", "3 h 05 min" */

#endif
