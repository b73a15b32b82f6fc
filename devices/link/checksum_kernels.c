/* A chunk's checksum is the sum of (word k + 1) times (2k + 1), modulo 2^64, over its 32-bit words
 * and then its last bytes. That catches any one damaged word, any two flipped bits and any two
 * swapped words, and is the same however a device deals the words out. */
#define DIALECT_SCALAR
#include "devices/link/checksum_arguments.h"
#include "numerics/dialect.h"

typedef uint32_t __attribute__((may_alias)) any_word;

INLINE uint64_t weighted(uint32_t value, int64_t position)
{
    return ((uint64_t)value + 1) * (uint64_t)(2 * position + 1);
}

KERNEL(checksum, struct checksum_arguments)
{
    const int64_t words = args->bytes / 4;
    uint64_t sum = 0;
    for (int64_t index = at.x; index < words; index += args->items)
        sum += weighted(((const any_word *)args->data)[index], index);
    for (int64_t index = 4 * words + at.x; index < args->bytes; index += args->items)
        sum += weighted(((const uint8_t *)args->data)[index], index);
    args->sums[at.x] = sum;
}

KERNEL_TABLE(KERNEL_ENTRY(checksum))
