/* Saved state as a string of little-endian 64-bit words.
 *
 * One function both saves a struct and loads it, by handing each member to a `struct coder`, so the
 * two cannot disagree. */
#ifndef SUPPORT_BYTES_H
#define SUPPORT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is empty. */
struct bytes {
    unsigned char *data;
    size_t size, capacity;
};

/* Keeps the contents that fit. False if memory runs out. */
bool bytes_resize(struct bytes *bytes, size_t size);
void bytes_free(struct bytes *bytes);

/* Set either `saved`, to overwrite it, or `loaded`. After a failure nothing more is changed. */
struct coder {
    struct bytes *saved;
    const struct bytes *loaded;
    size_t position;
    bool failed; /* memory ran out in saving; in loading, the bytes ran out or made no sense */
};

void code_integer(struct coder *coder, int64_t *value);
void code_reals(struct coder *coder, double *values, size_t count);

/* Loading fails on a value outside the bounds. */
void code_bounded(struct coder *coder, int *value, int least, int most);

#endif
