/* The inside of a link: one direction of a route, with two chunks on their way at a time. */
#ifndef DEVICES_LINK_CHANNEL_H
#define DEVICES_LINK_CHANNEL_H

#include "devices/link/checksum.h"
#include "devices/link/route.h"

enum { CHANNEL_SLOTS = 2 };

struct slot {
    void *staging; /* on a sending card */
    void *relay;
    struct event *filled, *summed, *handed, *sent; /* the sender's */
    struct event *landed, *arrived;                /* the receiver's, before and after its sum */
    struct checksum departure, arrival;

    void *destination;
    size_t bytes;
    bool on_its_way;
};

struct link {
    struct link_route *route;
    int sender; /* an index of the route's ends */
    struct route_end from, to;
    size_t chunk_bytes;

    struct slot slots[CHANNEL_SLOTS];
    int next; /* the slot to fill, which is also the one that left first */
    bool reserved;
    struct link_statistics statistics;

    status failure;
    orch_error reason;
};

/* The route stays the caller's, and outlives the channel. A failure cuts it. */
status channel_open(struct link_route *route, int sender, size_t chunk_bytes, struct link **link,
                    orch_error *error);
void channel_close(struct link *link);

#endif
