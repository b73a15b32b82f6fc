/* One slab of a shared domain: a lane that trades halos with its neighbours at every step. */
#ifndef ORCHESTRATOR_DISTRIBUTE_SLAB_H
#define ORCHESTRATOR_DISTRIBUTE_SLAB_H

#include <stdatomic.h>

#include "devices/ranks/ranks.h"
#include "orchestrator/lanes/views.h"

enum { ORDER_TAG = FIRST_FREE_TAG, REPLY_TAG, HALO_TAG /* + the side that it leaves by */ };

/* Halos arrive in two inboxes by turns, so that a neighbour may be one step ahead. */
struct side {
    bool open;              /* there is a neighbour */
    struct slab *neighbour; /* at the far end of `link`; NULL if it is on another rank */
    struct link *link;
    int rank;

    void *outbox, *inboxes[2]; /* on the device */
    _Atomic int64_t delivered; /* halos that a neighbour in this process has put into the inboxes */

    void *leaving, *arriving[2]; /* pinned: a halo and its checksum, to and from another rank */
    struct message *sending, *receiving;
};

struct slab {
    struct worker worker;
    struct lane *lane;
    orch_box box;
    struct side sides[2];
    struct ranks *ranks;
    atomic_bool *abandoned; /* by a slab of this process that has failed */

    struct event *packed;
    size_t halo_bytes;
    int64_t exchanges;
};

/* Jobs, each with the slab as its context. The first gives it an instance and buffers for its
 * lane's tier; the second frees them. */
job_function slab_equip, slab_dismantle;

/* Within a job: steps to that step, in step with the neighbours, and waits. */
status slab_advance(struct slab *slab, int64_t until, orch_error *error);

#endif
