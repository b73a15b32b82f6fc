/* The transport by the driver's copy from card to card, or within one. */
#include "devices/cuda/cuda_device.h"
#include "devices/link/route.h"

static status peer_connect(struct link_route *route, orch_error *error)
{
    TRY(cuda_enable_peer(route->ends[0].device, route->ends[1].device, error));
    return cuda_enable_peer(route->ends[1].device, route->ends[0].device, error);
}

static status peer_send(struct link_route *route, const struct parcel *parcel, orch_error *error)
{
    const struct route_end *from = &route->ends[parcel->sender],
                           *to = &route->ends[!parcel->sender];
    if (cuda_same_card(from->device, to->device))
        TRY(from->device->ops->copy(from->device, from->stream, COPY_ON_DEVICE, parcel->destination,
                                    parcel->source, parcel->bytes, error));
    else
        TRY(cuda_copy_to_peer(from->device, from->stream, to->device, parcel->destination,
                              parcel->source, parcel->bytes, error));
    return route_hand_over(route, parcel, error);
}

const struct transport_ops peer_transport = {.connect = peer_connect, .send = peer_send};
