#include "devices/link/channel.h"

#include <stdlib.h>
#include <string.h>

#include "devices/deadline.h"
#include "support/common.h"
#include "support/text.h"

static bool is_card(struct route_end end)
{
    return !end.device->capabilities.is_host;
}

/* Between CPUs nothing moves: a chunk is made where it is wanted. */
static bool is_direct(const struct link *link)
{
    return !is_card(link->from) && !is_card(link->to);
}

static struct device *relay_owner(const struct link *link)
{
    return is_card(link->from) ? link->from.device : link->to.device;
}

static void *source_of(const struct link *link, const struct slot *slot)
{
    if (is_direct(link))
        return slot->destination;
    return is_card(link->from) ? slot->staging : slot->relay;
}

static status open_slot(const struct link *link, struct slot *slot, orch_error *error)
{
    struct device *from = link->from.device, *to = link->to.device, *owner = relay_owner(link);
    if (is_card(link->from))
        TRY(from->ops->allocate(from, link->chunk_bytes, &slot->staging, error));
    if (link->route->ops->needs_relay)
        TRY(owner->ops->allocate_pinned(owner, link->chunk_bytes, &slot->relay, error));
    TRY(from->ops->create_event(from, &slot->filled, error));
    TRY(from->ops->create_event(from, &slot->summed, error));
    TRY(from->ops->create_event(from, &slot->handed, error));
    TRY(from->ops->create_event(from, &slot->sent, error));
    TRY(to->ops->create_event(to, &slot->landed, error));
    TRY(to->ops->create_event(to, &slot->arrived, error));
    TRY(checksum_open(&slot->departure, from, error));
    return checksum_open(&slot->arrival, to, error);
}

static void close_slot(const struct link *link, struct slot *slot)
{
    struct device *from = link->from.device, *to = link->to.device, *owner = relay_owner(link);
    checksum_close(&slot->arrival);
    checksum_close(&slot->departure);
    to->ops->destroy_event(to, slot->arrived);
    to->ops->destroy_event(to, slot->landed);
    from->ops->destroy_event(from, slot->sent);
    from->ops->destroy_event(from, slot->handed);
    from->ops->destroy_event(from, slot->summed);
    from->ops->destroy_event(from, slot->filled);
    owner->ops->release_pinned(owner, slot->relay);
    from->ops->release(from, slot->staging);
}

status channel_open(struct link_route *route, int sender, size_t chunk_bytes, struct link **link,
                    orch_error *error)
{
    *link = malloc(sizeof **link);
    if (!*link)
        return OUT_OF_MEMORY(error);
    **link = (struct link){.route = route,
                           .sender = sender,
                           .from = route->ends[sender],
                           .to = route->ends[!sender],
                           .chunk_bytes = chunk_bytes,
                           .statistics.transport = route->transport};
    status result = STATUS_OK;
    for (int slot = 0; slot < CHANNEL_SLOTS && result == STATUS_OK && !is_direct(*link); slot++)
        result = open_slot(*link, &(*link)->slots[slot], error);
    if (result != STATUS_OK) {
        channel_close(*link);
        *link = NULL;
    }
    return result;
}

/* Of a chunk that is late: waits for what is a card's own work, so that a card that hangs in it is
 * lost, and not the link blamed. Each card's copy to or from a relay is its own too. */
static status blame_delay(const struct link *link, const struct slot *slot, orch_error *error)
{
    struct device *from = link->from.device, *to = link->to.device;
    bool landed = link->route->ops->needs_relay;
    TRY(from->ops->wait_event(from, landed ? slot->sent : slot->summed, error));
    if (!landed)
        TRY(to->ops->event_has_passed(to, slot->landed, &landed, error));
    if (landed)
        TRY(to->ops->wait_event(to, slot->arrived, error));
    return FAIL(error, STATUS_SYSTEM_FAILED, "a chunk of %s did not arrive within %s",
                format_bytes((double)slot->bytes).text,
                format_duration(link->route->deadline).text);
}

/* Until the chunk is filled, a delay is the sender's own. */
static status await_arrival(const struct link *link, const struct slot *slot, orch_error *error)
{
    struct link_route *route = link->route;
    struct device *from = link->from.device, *to = link->to.device;
    TRY(from->ops->wait_event(from, slot->filled, error));
    struct deadline deadline = deadline_start(route->deadline);
    do {
        bool sent = false, arrived = false;
        TRY(from->ops->event_has_passed(from, slot->sent, &sent, error));
        TRY(to->ops->event_has_passed(to, slot->arrived, &arrived, error));
        if (sent && arrived)
            return STATUS_OK;
        if (route->ops->check)
            TRY(route->ops->check(route, error));
    } while (deadline_pause(&deadline));
    return blame_delay(link, slot, error);
}

void channel_close(struct link *link)
{
    if (!link)
        return;
    orch_error ignored;
    for (int age = 0; age < CHANNEL_SLOTS; age++) {
        const struct slot *slot = &link->slots[(link->next + age) % CHANNEL_SLOTS];
        if (!link->route->cut && slot->on_its_way &&
            await_arrival(link, slot, &ignored) != STATUS_OK)
            route_cut(link->route);
    }
    for (int slot = 0; slot < CHANNEL_SLOTS; slot++)
        close_slot(link, &link->slots[slot]);
    free(link);
}

static status retire(const struct link *link, struct slot *slot, orch_error *error)
{
    if (!slot->on_its_way)
        return STATUS_OK;
    TRY(await_arrival(link, slot, error));
    slot->on_its_way = false;
    if (!is_card(link->to)) {
        memcpy(slot->destination, slot->relay, slot->bytes);
        TRY(checksum_queue(&slot->arrival, link->to.stream, slot->destination, slot->bytes, error));
    }
    if (checksum_value(&slot->departure) != checksum_value(&slot->arrival))
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "a chunk of %s arrived damaged: its checksum is not the one that it left with",
                    format_bytes((double)slot->bytes).text);
    return STATUS_OK;
}

static status dispatch(const struct link *link, struct slot *slot, struct stream *stream,
                       orch_error *error)
{
    const struct route_end from = link->from, to = link->to;
    const struct parcel parcel = {link->sender, source_of(link, slot), slot->destination,
                                  slot->relay,  slot->bytes,           slot->handed};
    TRY(from.device->ops->record(from.device, stream, slot->filled, error));
    TRY(from.device->ops->order_after(from.device, from.stream, slot->filled, error));
    TRY(checksum_queue(&slot->departure, from.stream, parcel.source, slot->bytes, error));
    TRY(from.device->ops->record(from.device, from.stream, slot->summed, error));
    TRY(link->route->ops->send(link->route, &parcel, error));
    TRY(from.device->ops->record(from.device, from.stream, slot->sent, error));
    TRY(to.device->ops->record(to.device, to.stream, slot->landed, error));
    if (is_card(to))
        TRY(checksum_queue(&slot->arrival, to.stream, slot->destination, slot->bytes, error));
    TRY(to.device->ops->record(to.device, to.stream, slot->arrived, error));
    slot->on_its_way = true;
    return STATUS_OK;
}

/* Whether a device still does new work, and does not just hide a sticky error or a hang. */
static status check_health(struct device *device, void *scratch, orch_error *error)
{
    struct stream *stream = NULL;
    TRY(device->ops->create_stream(device, &stream, error));
    status result = device->ops->clear(device, stream, scratch, sizeof(uint64_t), error);
    if (result == STATUS_OK)
        result = device->ops->wait_stream(device, stream, error);
    device->ops->destroy_stream(device, stream);
    return result;
}

/* A failure ends the link. A dead card looks like a dead link, so both cards are then asked. */
static status conclude(struct link *link, status result, orch_error *error)
{
    if (result == STATUS_OK)
        return STATUS_OK;
    route_cut(link->route);
    const struct checksum *ends[] = {&link->slots[0].departure, &link->slots[0].arrival};
    for (int end = 0; end < COUNT_OF(ends) && result != STATUS_DEVICE_LOST; end++) {
        orch_error loss;
        if (check_health(ends[end]->device, ends[end]->sums, &loss) == STATUS_DEVICE_LOST) {
            *error = loss;
            result = STATUS_DEVICE_LOST;
        }
    }
    if (result != STATUS_DEVICE_LOST)
        error_prefix(error, "the %s link from %s to %s failed: ",
                     link_transport_name(link->route->transport), link->from.device->id,
                     link->to.device->id);
    link->failure = result;
    link->reason = *error;
    return result;
}

static status still_sound(const struct link *link, orch_error *error)
{
    if (link->failure != STATUS_OK)
        *error = link->reason;
    return link->failure;
}

status link_reserve(struct link *link, void *destination, size_t bytes, void **source,
                    orch_error *error)
{
    TRY(still_sound(link, error));
    if (bytes > link->chunk_bytes || (uintptr_t)destination % 4 != 0)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "a link's chunk must be aligned to 4 bytes and hold at most %zu, not %zu",
                    link->chunk_bytes, bytes);
    struct slot *slot = &link->slots[link->next];
    TRY(conclude(link, retire(link, slot, error), error));
    slot->destination = destination;
    slot->bytes = bytes;
    link->reserved = true;
    *source = source_of(link, slot);
    return STATUS_OK;
}

status link_commit(struct link *link, struct stream *stream, orch_error *error)
{
    TRY(still_sound(link, error));
    if (!link->reserved)
        return FAIL(error, STATUS_SYSTEM_FAILED, "a link has no reserved chunk to send");
    link->reserved = false;
    struct slot *slot = &link->slots[link->next];
    link->statistics.bytes += slot->bytes;
    if (is_direct(link) || slot->bytes == 0)
        return STATUS_OK;
    link->next = (link->next + 1) % CHANNEL_SLOTS;
    return conclude(link, dispatch(link, slot, stream, error), error);
}

status link_send(struct link *link, struct stream *stream, void *destination, const void *source,
                 size_t bytes, orch_error *error)
{
    struct device *from = link->from.device;
    for (size_t done = 0; done < bytes; done += link->chunk_bytes) {
        const size_t part = MIN(bytes - done, link->chunk_bytes);
        void *place = NULL;
        TRY(link_reserve(link, (char *)destination + done, part, &place, error));
        TRY(from->ops->copy(from, stream, COPY_ON_DEVICE, place, (const char *)source + done, part,
                            error));
        TRY(link_commit(link, stream, error));
    }
    return STATUS_OK;
}

status link_flush(struct link *link, orch_error *error)
{
    TRY(still_sound(link, error));
    for (int age = 0; age < CHANNEL_SLOTS; age++) {
        struct slot *slot = &link->slots[(link->next + age) % CHANNEL_SLOTS];
        TRY(conclude(link, retire(link, slot, error), error));
    }
    return STATUS_OK;
}

struct link_statistics link_statistics(const struct link *link)
{
    return link->statistics;
}
