#include "devices/link/checksum.h"

#include "devices/link/checksum_arguments.h"
#include "support/common.h"

enum { BYTES_AN_ITEM = 256 };

extern const struct module link_checksum_module;

status checksum_open(struct checksum *checksum, struct device *device, orch_error *error)
{
    *checksum = (struct checksum){.device = device};
    TRY(device->ops->find_kernel(device, &link_checksum_module, TIER_F32, "checksum",
                                 &checksum->kernel, error));
    TRY(device->ops->allocate(device, CHECKSUM_DEVICE_BYTES, &checksum->sums, error));
    return device->ops->allocate_pinned(device, CHECKSUM_DEVICE_BYTES, &checksum->host_sums, error);
}

void checksum_close(struct checksum *checksum)
{
    struct device *device = checksum->device;
    if (!device)
        return;
    device->ops->release(device, checksum->sums);
    device->ops->release_pinned(device, checksum->host_sums);
}

status checksum_queue(struct checksum *checksum, struct stream *stream, const void *data,
                      size_t bytes, orch_error *error)
{
    /* A CPU reads fastest as one item, straight through. */
    struct device *device = checksum->device;
    checksum->items =
        device->capabilities.is_host ? 1 : MIN((int)bytes / BYTES_AN_ITEM + 1, CHECKSUM_MOST_ITEMS);
    const struct checksum_arguments arguments = {data, (int)bytes, checksum->items, checksum->sums};
    const struct extent extent = {checksum->items, 1, 1};
    TRY(DEVICE_LAUNCH(device, stream, checksum->kernel, extent, &arguments, 0, error));
    return device->ops->copy(device, stream, COPY_TO_HOST, checksum->host_sums, checksum->sums,
                             (size_t)checksum->items * sizeof(uint64_t), error);
}

uint64_t checksum_value(const struct checksum *checksum)
{
    const uint64_t *sums = checksum->host_sums;
    uint64_t value = 0;
    for (int item = 0; item < checksum->items; item++)
        value += sums[item];
    return value;
}
