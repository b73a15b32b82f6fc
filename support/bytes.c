#include "support/bytes.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "saved state is little-endian");

bool bytes_resize(struct bytes *bytes, size_t size)
{
    if (size > bytes->capacity) {
        const size_t capacity = size + bytes->capacity;
        unsigned char *grown = realloc(bytes->data, capacity);
        if (!grown)
            return false;
        bytes->data = grown;
        bytes->capacity = capacity;
    }
    bytes->size = size;
    return true;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}

static void code_words(struct coder *coder, void *words, size_t count)
{
    const size_t size = 8 * count, end = coder->position + size;
    if (coder->failed || count == 0)
        return;
    if (coder->saved && bytes_resize(coder->saved, end))
        memcpy(coder->saved->data + coder->position, words, size);
    else if (coder->loaded && end <= coder->loaded->size)
        memcpy(words, coder->loaded->data + coder->position, size);
    else
        coder->failed = true;
    coder->position = end;
}

void code_integer(struct coder *coder, int64_t *value)
{
    code_words(coder, value, 1);
}

void code_reals(struct coder *coder, double *values, size_t count)
{
    code_words(coder, values, count);
}

void code_bounded(struct coder *coder, int *value, int least, int most)
{
    int64_t wide = *value;
    code_integer(coder, &wide);
    if (wide < least || wide > most)
        coder->failed = true;
    else if (coder->loaded)
        *value = (int)wide;
}
