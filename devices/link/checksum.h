/* The checksum of a chunk, computed on the device where the chunk lies. */
#ifndef DEVICES_LINK_CHECKSUM_H
#define DEVICES_LINK_CHECKSUM_H

#include <stdint.h>

#include "devices/device.h"

enum { CHECKSUM_MOST_ITEMS = 8192, CHECKSUM_DEVICE_BYTES = CHECKSUM_MOST_ITEMS * sizeof(uint64_t) };

/* All zeros is closed. */
struct checksum {
    struct device *device;
    const struct kernel *kernel;
    void *sums, *host_sums;
    int items;
};

/* Close it after a failure too. */
status checksum_open(struct checksum *checksum, struct device *device, orch_error *error);
void checksum_close(struct checksum *checksum);

/* Never takes a CPU's team, which may be at work for another thread. */
status checksum_queue(struct checksum *checksum, struct stream *stream, const void *data,
                      size_t bytes, orch_error *error);

/* Once the queued work is known to have run. */
uint64_t checksum_value(const struct checksum *checksum);

#endif
