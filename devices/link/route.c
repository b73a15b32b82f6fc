#include "devices/link/route.h"

#include <stdlib.h>
#include <string.h>

#include "support/common.h"

/* A transport without operations was left out of this build. */
static const struct {
    const char *name;
    const struct transport_ops *ops;
} transports[LINK_TRANSPORT_COUNT] = {
    [LINK_AUTO] = {"auto", &host_transport},
    [LINK_HOST] = {"host", &host_transport},
#if HAVE_CUDA
    [LINK_PEER] = {"peer", &peer_transport},
#else
    [LINK_PEER] = {"peer"},
#endif
#if HAVE_NCCL
    [LINK_NCCL] = {"nccl", &nccl_transport},
#else
    [LINK_NCCL] = {"nccl"},
#endif
};

const char *link_transport_name(enum link_transport transport)
{
    return transports[transport].name;
}

bool link_transport_from_name(const char *name, enum link_transport *transport)
{
    for (int candidate = 0; candidate < LINK_TRANSPORT_COUNT; candidate++)
        if (strcmp(name, transports[candidate].name) == 0) {
            *transport = (enum link_transport)candidate;
            return true;
        }
    return false;
}

bool link_can_join(enum link_transport transport, const struct capabilities *from,
                   const struct capabilities *to)
{
    if (transport == LINK_PEER)
        return from->peer_copies && to->peer_copies;
    return transport != LINK_NCCL || (from->nccl && to->nccl);
}

bool link_transport_is_installed(enum link_transport transport, orch_error *reason)
{
    const struct transport_ops *ops = transports[transport].ops;
    if (!ops)
        error_set(reason, "this build was made without %s: install it and build again",
                  transport == LINK_NCCL ? "NCCL's header, nccl.h" : "the CUDA toolkit");
    return ops && (!ops->is_installed || ops->is_installed(reason));
}

/* A lane's kernel keeps a card full for a whole step. A checksum must not wait behind it. */
static status open_end(struct route_end *end, orch_error *error)
{
    const struct device_ops *ops = end->device->ops;
    return ops->create_urgent_stream ? ops->create_urgent_stream(end->device, &end->stream, error)
                                     : ops->create_stream(end->device, &end->stream, error);
}

static void abandon_end(const struct route_end *end)
{
    const struct device_ops *ops = end->device->ops;
    if (ops->abandon_stream)
        ops->abandon_stream(end->device, end->stream);
    else
        ops->destroy_stream(end->device, end->stream);
}

static status connect_ends(struct link_route *route, orch_error *error)
{
    TRY(open_end(&route->ends[0], error));
    TRY(open_end(&route->ends[1], error));
    return route->ops->connect ? route->ops->connect(route, error) : STATUS_OK;
}

status route_open(enum link_transport transport, struct device *first, struct device *second,
                  struct link_route **route, orch_error *error)
{
    *route = malloc(sizeof **route);
    if (!*route)
        return OUT_OF_MEMORY(error);
    **route = (struct link_route){.transport = transport,
                                  .ops = transports[transport].ops,
                                  .ends = {{first}, {second}},
                                  .deadline = MIN(first->deadline, second->deadline)};
    const status result = connect_ends(*route, error);
    if (result != STATUS_OK) {
        route_close(*route);
        *route = NULL;
    }
    return result;
}

void route_cut(struct link_route *route)
{
    if (route->cut)
        return;
    route->cut = true;
    if (route->ops->disconnect)
        route->ops->disconnect(route);
    abandon_end(&route->ends[0]);
    abandon_end(&route->ends[1]);
}

void route_close(struct link_route *route)
{
    if (route)
        route_cut(route);
    free(route);
}

status route_hand_over(const struct link_route *route, const struct parcel *parcel,
                       orch_error *error)
{
    const struct route_end *from = &route->ends[parcel->sender],
                           *to = &route->ends[!parcel->sender];
    TRY(from->device->ops->record(from->device, from->stream, parcel->handed, error));

    /* An event means nothing to another back end, so there the host waits. */
    if (from->device->ops != to->device->ops && !to->device->capabilities.is_host)
        return from->device->ops->wait_event(from->device, parcel->handed, error);
    return to->device->ops->order_after(to->device, to->stream, parcel->handed, error);
}
