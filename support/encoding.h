/* Text as editors save it and as word processors respell it. */
#ifndef SUPPORT_ENCODING_H
#define SUPPORT_ENCODING_H

#include <stddef.h>

#include "support/status.h"

/* Turns UTF-8, UTF-16 of either byte order or Windows-1252 into UTF-8 with no byte order mark and
 * with \n for each line end. The caller frees *text. What is not text is STATUS_BAD_INPUT, at
 * "name:line: "; a converter that the system lacks is STATUS_SYSTEM_FAILED. */
status decode_text(const char *name, const char *bytes, size_t size, char **text, orch_error *);

/* The bytes that the first character takes, or 0 if it is not valid UTF-8. `text` ends with NUL. */
int utf8_length(const char *text);

/* The first character as it was meant: a space for any Unicode space, - for a minus or a dash, and
 * a straight quote for a curly one. Anything else gives its first byte. Sets the bytes taken. */
char plain_character(const char *text, int *length);

#endif
