#include "support/output/seal.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/common.h"

enum { WORD = sizeof(uint64_t), PAIR = 2 * WORD };

/* The trailer is the pairs, their count, and the checksum. */

static uint64_t length_of(const struct disk_file *file)
{
    const off_t length = lseek(file->descriptor, 0, SEEK_END);
    return length > 0 ? (uint64_t)length : 0;
}

static uint64_t add_range(struct disk_file *file, uint64_t from, uint64_t to, uint64_t checksum)
{
    unsigned char piece[4096];
    for (; from < to && !file->failure; from += sizeof piece) {
        const size_t size = MIN(to - from, sizeof piece);
        disk_file_read(file, from, piece, size);
        checksum = XXH3_64bits_withSeed(piece, size, checksum);
    }
    return checksum;
}

/* Of the bytes before `end`, where the count of pairs ends. False if the pairs make no sense. */
static bool compute(struct disk_file *file, uint64_t end, uint64_t *checksum)
{
    uint64_t count, position = 0;
    disk_file_read(file, end - WORD, &count, WORD);
    if (count > (end - WORD) / PAIR)
        return false;
    const uint64_t pairs = end - WORD - count * PAIR;
    *checksum = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t pair[2];
        disk_file_read(file, pairs + i * PAIR, pair, PAIR);
        if (pair[0] < position || pair[0] > pairs || pair[1] == 0 || pair[1] > pairs - pair[0])
            return false;
        *checksum = add_range(file, position, pair[0], *checksum);
        position = pair[0] + pair[1];
    }
    *checksum = add_range(file, position, end, *checksum);
    return true;
}

void seal_add(struct disk_file *file, const struct bytes *left_out)
{
    const uint64_t start = length_of(file), end = start + left_out->size + WORD;
    uint64_t checksum = 0;
    disk_file_write(file, start, left_out->data, left_out->size);
    disk_file_write(file, end - WORD, &(uint64_t){left_out->size / PAIR}, WORD);
    if (!compute(file, end, &checksum) && !file->failure)
        file->failure = EIO;
    disk_file_write(file, end, &checksum, WORD);
}

bool seal_is_intact(struct disk_file *file)
{
    const uint64_t length = length_of(file);
    uint64_t stored, computed;
    if (length < PAIR)
        return false;
    disk_file_read(file, length - WORD, &stored, WORD);
    return compute(file, length - WORD, &computed) && computed == stored && !file->failure;
}
