/* The arguments of the checksum kernel. */
#ifndef DEVICES_LINK_CHECKSUM_ARGUMENTS_H
#define DEVICES_LINK_CHECKSUM_ARGUMENTS_H

#include <stdint.h>

/* Extent {items, 1, 1}. */
struct checksum_arguments {
    const void *data; /* aligned to 4 bytes */
    int bytes, items;
    uint64_t *sums; /* one an item */
};

#endif
