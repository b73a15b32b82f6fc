/* A buffer on each of two devices, for testing and timing the links between them. */
#ifndef DEVICES_LINK_EXCHANGE_H
#define DEVICES_LINK_EXCHANGE_H

#include "devices/link/link.h"

/* Way 0 leads from the first device to the second, and way 1 back. */
struct exchange {
    struct device *devices[2];
    struct stream *streams[2];
    void *buffers[2];
    struct event *starts[2], *ends[2];
    uint32_t patterns_sent;
};

/* Close it after a failure too, and after the links. */
status exchange_open(struct exchange *exchange, struct device *first, struct device *second,
                     size_t bytes, orch_error *error);
void exchange_close(struct exchange *exchange);

/* Sends a fresh pattern over a link that leads that way, and compares each byte on the host. */
status exchange_verify(struct exchange *exchange, struct link *link, int way, size_t bytes,
                       orch_error *error);

struct trip {
    int way;   /* of the first leg */
    int legs;  /* 2 for a round trip */
    int sends; /* in a leg, before its flush */
    size_t bytes;
};

/* By the clock of the card where the trip ends, or else of the other device. `links` is indexed by
 * way. */
status exchange_time(struct exchange *exchange, struct link *const links[2], struct trip trip,
                     double *seconds, orch_error *error);

#endif
