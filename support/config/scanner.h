/* The words of a file as people type them. Each is written out in the one spelling that every
 * version of libconfig reads correctly, or is refused. */
#ifndef SUPPORT_CONFIG_SCANNER_H
#define SUPPORT_CONFIG_SCANNER_H

#include "support/text.h"

enum { MAX_KEY_LENGTH = 63 };

/* A failure leaves `line` at the fault. */
struct scanner {
    const char *cursor; /* into UTF-8 text */
    int line;
    struct text *out;
    int out_line;
    orch_error *error;
};

#define SCAN_FAIL(scanner, ...) FAIL((scanner)->error, STATUS_BAD_INPUT, __VA_ARGS__)

char scan_peek(const struct scanner *); /* as plain_character gives it; NUL at the end */
void scan_advance(struct scanner *);
status scan_blanks(struct scanner *); /* and comments */

/* The start of what is left on the line, to quote in a message. */
struct short_text scan_excerpt(const struct scanner *);

/* Adds line ends to the output, so that the next word keeps its line number. */
void scan_keep_line(struct scanner *);

status scan_key(struct scanner *, char key[MAX_KEY_LENGTH + 1]); /* in lower case; not written */
status scan_strings(struct scanner *);                           /* adjacent ones are joined */

/* A number, a boolean or else a string without its quotes. It ends at a blank or a delimiter, or
 * with `whole` only where the text does. */
status scan_bare_value(struct scanner *, bool whole);

/* As libconfig reads them: a string in quotes, and a real that cannot be taken for an integer. */
void write_quoted(struct text *out, const char *string);
void write_real(struct text *out, double value);

#endif
