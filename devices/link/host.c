/* The transport through pinned host memory. It works between any two devices, and a link's two
 * relays let one card read a chunk while the other writes the next. */
#include "devices/link/route.h"

static status host_send(struct link_route *route, const struct parcel *parcel, orch_error *error)
{
    const struct route_end *from = &route->ends[parcel->sender],
                           *to = &route->ends[!parcel->sender];
    if (!from->device->capabilities.is_host) {
        TRY(from->device->ops->copy(from->device, from->stream, COPY_TO_HOST, parcel->relay,
                                    parcel->source, parcel->bytes, error));
        TRY(route_hand_over(route, parcel, error));
    }
    if (!to->device->capabilities.is_host)
        TRY(to->device->ops->copy(to->device, to->stream, COPY_TO_DEVICE, parcel->destination,
                                  parcel->relay, parcel->bytes, error));
    return STATUS_OK;
}

const struct transport_ops host_transport = {.needs_relay = true, .send = host_send};
