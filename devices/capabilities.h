/* What a device can do. Code that plans or computes asks this, and never which back end it is. */
#ifndef DEVICES_CAPABILITIES_H
#define DEVICES_CAPABILITIES_H

#include <stdbool.h>
#include <stddef.h>

/* Which of a module's forms a card runs. */
enum card_code { CODE_FATBIN, CODE_OPENCL };

/* Plain data, so that it can be copied between processes. */
struct capabilities {
    bool is_host;          /* its memory is the host's, and queued work is done on return */
    size_t cache_bytes;    /* of its last level of cache; 0 if not known */
    double launch_seconds; /* the typical cost of a launch; calibration measures the real one */
    bool graphs;           /* device_record_graph may give a graph */
    enum card_code code;
    bool named_only; /* it is the CPU under another name, and gets a role only if it is named */

    /* Transports that join two devices if both have them. Any two can be joined through the host.
     */
    bool peer_copies, nccl;
};

#endif
