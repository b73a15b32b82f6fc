/* Opening a link: trying transports, and choosing among them. */
#include "devices/link/link.h"

#include <string.h>

#include "devices/link/channel.h"
#include "devices/link/exchange.h"
#include "support/common.h"

enum { TRIAL_BYTES = 1 << 20, TRIAL_SENDS = 4, TRIAL_TIMINGS = 2 };

/* The host bears the pinned relays. */
size_t link_sender_memory(const struct capabilities *from, const struct capabilities *to)
{
    if (from->is_host && to->is_host)
        return TRIAL_BYTES;
    return (size_t)CHANNEL_SLOTS * (LINK_CHUNK_BYTES + CHECKSUM_DEVICE_BYTES);
}

/* A receiving card needs most during the trial, when it has a buffer and sends too. */
size_t link_receiver_memory(const struct capabilities *from, const struct capabilities *to)
{
    if (to->is_host)
        return link_sender_memory(to, from);
    return TRIAL_BYTES + (size_t)CHANNEL_SLOTS * (TRIAL_BYTES + 2 * CHECKSUM_DEVICE_BYTES);
}

struct route_candidate {
    struct link_route *route;
    double bytes_per_second;
};

static status run_trial(struct route_candidate *candidate, struct exchange *exchange,
                        struct link *links[2], orch_error *error)
{
    struct link_route *route = candidate->route;
    TRY(exchange_open(exchange, route->ends[0].device, route->ends[1].device, TRIAL_BYTES, error));
    for (int way = 0; way < 2; way++) {
        TRY(channel_open(route, way, TRIAL_BYTES, &links[way], error));
        TRY(exchange_verify(exchange, links[way], way, TRIAL_BYTES, error));
    }
    const struct trip trip = {.legs = 1, .sends = TRIAL_SENDS, .bytes = TRIAL_BYTES};
    for (int timing = 0; timing < TRIAL_TIMINGS; timing++) {
        double seconds = 0;
        TRY(exchange_time(exchange, links, trip, &seconds, error));
        const double rate = (double)TRIAL_SENDS * TRIAL_BYTES / MAX(seconds, 1e-9);
        candidate->bytes_per_second = MAX(candidate->bytes_per_second, rate);
    }
    return STATUS_OK;
}

static status try_transport(enum link_transport transport, struct device *from, struct device *to,
                            struct route_candidate *candidate, orch_error *error)
{
    status result = link_transport_is_installed(transport, error)
                        ? route_open(transport, from, to, &candidate->route, error)
                        : STATUS_SYSTEM_FAILED;
    if (result == STATUS_SYSTEM_FAILED)
        error_prefix(error,
                     "the %s link from %s to %s cannot start: ", link_transport_name(transport),
                     from->id, to->id);
    TRY(result);

    struct exchange exchange;
    struct link *links[2] = {NULL, NULL};
    result = run_trial(candidate, &exchange, links, error);
    channel_close(links[0]);
    channel_close(links[1]);
    exchange_close(&exchange);
    if (result != STATUS_OK) {
        route_close(candidate->route);
        candidate->route = NULL;
    }
    return result;
}

/* The most dependable comes first, and a later one must be clearly faster to replace it. */
static status choose_transport(struct device *from, struct device *to, orch_warnings *warnings,
                               struct route_candidate *best, orch_error *error)
{
    static const enum link_transport order[] = {LINK_HOST, LINK_PEER, LINK_NCCL};
    static const double margin = 1.05;
    status result = STATUS_OK;
    for (int index = 0; index < COUNT_OF(order); index++) {
        orch_error absence;
        if (!link_can_join(order[index], &from->capabilities, &to->capabilities) ||
            !link_transport_is_installed(order[index], &absence))
            continue;
        struct route_candidate candidate = {0};
        result = try_transport(order[index], from, to, &candidate, error);
        if (result == STATUS_DEVICE_LOST)
            return result;
        if (result != STATUS_OK && !from->capabilities.is_host && !to->capabilities.is_host)
            orch_warn(warnings, "%s; it is not used, and setting link.transport skips this trial",
                      error->message);
        if (result == STATUS_OK && candidate.bytes_per_second > margin * best->bytes_per_second) {
            route_close(best->route);
            *best = candidate;
        } else {
            route_close(candidate.route);
        }
    }
    return best->route ? STATUS_OK : result;
}

/* Two lanes on one card. NCCL gives a card one rank, and no transport beats a copy on the card. */
static bool share_a_card(const struct device *from, const struct device *to)
{
    return from != to && from->capabilities.peer_copies && strcmp(from->id, to->id) == 0;
}

status link_open(struct device *from, struct device *to, enum link_transport transport,
                 orch_warnings *warnings, struct link **link, orch_error *error)
{
    *link = NULL;
    if (!link_can_join(transport, &from->capabilities, &to->capabilities)) {
        orch_warn(warnings,
                  "the %s transport joins only cards, so %s and %s are linked through the host",
                  link_transport_name(transport), from->id, to->id);
        transport = LINK_HOST;
    }
    if (share_a_card(from, to) && transport != LINK_HOST) {
        if (transport == LINK_NCCL)
            orch_warn(warnings,
                      "NCCL cannot join two lanes on %s, so they are linked by a copy on the card",
                      from->id);
        transport = LINK_PEER;
    }
    struct route_candidate chosen = {0};
    status result = transport == LINK_AUTO ? choose_transport(from, to, warnings, &chosen, error)
                                           : try_transport(transport, from, to, &chosen, error);
    if (result == STATUS_OK)
        result = channel_open(chosen.route, 0, LINK_CHUNK_BYTES, link, error);
    if (result == STATUS_OK)
        (*link)->statistics.bytes_per_second = chosen.bytes_per_second;
    else
        route_close(chosen.route);
    return result;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    struct link_route *route = link->route;
    channel_close(link);
    route_close(route);
}
