#include "devices/link/exchange.h"

#include <stdlib.h>
#include <string.h>

#include "support/common.h"

enum { PAGE_BYTES = 1 << 20, PAGE_WORDS = PAGE_BYTES / 4 };

status exchange_open(struct exchange *exchange, struct device *first, struct device *second,
                     size_t bytes, orch_error *error)
{
    *exchange = (struct exchange){.devices = {first, second}};
    for (int side = 0; side < 2; side++) {
        struct device *device = exchange->devices[side];
        TRY(device->ops->create_stream(device, &exchange->streams[side], error));
        TRY(device->ops->allocate(device, bytes, &exchange->buffers[side], error));
        TRY(device->ops->clear(device, exchange->streams[side], exchange->buffers[side], bytes,
                               error));
        TRY(device->ops->wait_stream(device, exchange->streams[side], error));
        TRY(device->ops->create_event(device, &exchange->starts[side], error));
        TRY(device->ops->create_event(device, &exchange->ends[side], error));
    }
    return STATUS_OK;
}

void exchange_close(struct exchange *exchange)
{
    for (int side = 0; side < 2; side++) {
        struct device *device = exchange->devices[side];
        device->ops->destroy_event(device, exchange->starts[side]);
        device->ops->destroy_event(device, exchange->ends[side]);
        device->ops->destroy_stream(device, exchange->streams[side]);
        device->ops->release(device, exchange->buffers[side]);
    }
}

/* Each word differs from every other of its pattern, and from its namesake in other patterns. */
static void make_pattern(uint32_t *page, uint32_t pattern, size_t offset, size_t bytes)
{
    for (size_t word = 0; word < (bytes + 3) / 4; word++)
        page[word] = ((uint32_t)(offset / 4 + word) * 0x9e3779b1U) ^ (pattern * 0x85ebca6bU);
}

static status carry(const struct exchange *exchange, struct link *link, int way, int sends,
                    size_t bytes, orch_error *error)
{
    for (int send = 0; send < sends; send++)
        TRY(link_send(link, exchange->streams[way], exchange->buffers[!way], exchange->buffers[way],
                      bytes, error));
    return link_flush(link, error);
}

static status verify(struct exchange *exchange, struct link *link, int way, size_t bytes,
                     uint32_t *expected, uint32_t *found, orch_error *error)
{
    struct device *from = exchange->devices[way], *to = exchange->devices[!way];
    const uint32_t pattern = ++exchange->patterns_sent;
    for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES) {
        const size_t part = MIN(bytes - offset, PAGE_BYTES);
        make_pattern(expected, pattern, offset, part);
        TRY(device_upload(from, exchange->streams[way], (char *)exchange->buffers[way] + offset,
                          expected, part, error));
    }
    TRY(carry(exchange, link, way, 1, bytes, error));
    for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES) {
        const size_t part = MIN(bytes - offset, PAGE_BYTES);
        make_pattern(expected, pattern, offset, part);
        TRY(device_download(to, exchange->streams[!way], found,
                            (char *)exchange->buffers[!way] + offset, part, error));
        if (memcmp(found, expected, part) != 0)
            return FAIL(error, STATUS_SYSTEM_FAILED,
                        "the %s link from %s to %s failed: a test pattern arrived damaged",
                        link_transport_name(link_statistics(link).transport), from->id, to->id);
    }
    return STATUS_OK;
}

status exchange_verify(struct exchange *exchange, struct link *link, int way, size_t bytes,
                       orch_error *error)
{
    uint32_t *pages = malloc((size_t)2 * PAGE_BYTES);
    if (!pages)
        return OUT_OF_MEMORY(error);
    const status result = verify(exchange, link, way, bytes, pages, pages + PAGE_WORDS, error);
    free(pages);
    return result;
}

static status read_clock(const struct exchange *exchange, int side, struct event *event,
                         orch_error *error)
{
    struct device *device = exchange->devices[side];
    TRY(device->ops->record(device, exchange->streams[side], event, error));
    return device->ops->wait_stream(device, exchange->streams[side], error);
}

status exchange_time(struct exchange *exchange, struct link *const links[2], struct trip trip,
                     double *seconds, orch_error *error)
{
    const int goal = (trip.way + trip.legs) % 2;
    const int side = exchange->devices[goal]->capabilities.is_host ? !goal : goal;
    TRY(read_clock(exchange, side, exchange->starts[side], error));
    for (int leg = 0; leg < trip.legs; leg++) {
        const int way = (trip.way + leg) % 2;
        TRY(carry(exchange, links[way], way, trip.sends, trip.bytes, error));
    }
    TRY(read_clock(exchange, side, exchange->ends[side], error));
    struct device *timer = exchange->devices[side];
    return timer->ops->elapsed(timer, exchange->starts[side], exchange->ends[side], seconds, error);
}
