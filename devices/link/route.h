/* A route is a transport set up between two devices. It has a stream of its own on each, and
 * carries chunks either way. */
#ifndef DEVICES_LINK_ROUTE_H
#define DEVICES_LINK_ROUTE_H

#include "devices/link/link.h"

struct route_end {
    struct device *device;
    struct stream *stream;
};

struct link_route {
    enum link_transport transport;
    const struct transport_ops *ops;
    struct route_end ends[2];
    double deadline;
    void *state; /* the transport's */
    bool cut;
};

struct parcel {
    int sender; /* an index of the route's ends */
    const void *source;
    void *destination;
    void *relay; /* pinned host memory, for a transport that asks for it */
    size_t bytes;
    struct event *handed; /* the sender's, for route_hand_over */
};

/* Only `send` must be there. */
struct transport_ops {
    bool needs_relay;
    bool (*is_installed)(orch_error *reason);
    status (*connect)(struct link_route *, orch_error *);

    /* Queues the move after the work on the sender's stream, so that later work on the receiver's
     * stream finds it done. A CPU's side of the move is the relay itself. */
    status (*send)(struct link_route *, const struct parcel *, orch_error *);

    /* Reports a failure that no stream would show. */
    status (*check)(struct link_route *, orch_error *);

    /* Stops what is under way, if it can. Also follows a `connect` that failed. */
    void (*disconnect)(struct link_route *);
};

extern const struct transport_ops host_transport, peer_transport, nccl_transport;

/* The transport must be installed and join such devices. */
status route_open(enum link_transport transport, struct device *first, struct device *second,
                  struct link_route **route, orch_error *error);

/* Disconnects and gives the streams up, even if their work never ends. Closing does so too. */
void route_cut(struct link_route *route);
void route_close(struct link_route *route);

/* Holds the receiver's stream back until the work now on the sender's is done. */
status route_hand_over(const struct link_route *route, const struct parcel *parcel,
                       orch_error *error);

#endif
