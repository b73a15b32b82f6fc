/* The processes that an MPI launcher started, and messages between them.
 *
 * A rank that fails raises the alarm. From then on every wait of every rank fails with that rank's
 * status and message, so that all end promptly and tell one story. Any thread may send and wait. */
#ifndef DEVICES_RANKS_RANKS_H
#define DEVICES_RANKS_RANKS_H

#include <pthread.h>
#include <stddef.h>

#include "devices/ranks/launcher.h"
#include "devices/ranks/mpi/plugin.h"
#include "support/status.h"

struct alarm {
    status status;
    orch_error error;
};

/* All zeros is a process on its own, which may do nothing but leave. */
struct ranks {
    int rank, count;
    const struct mpi_plugin *mpi;
    struct world *world;
    double deadline; /* seconds that one wait may take */

    pthread_mutex_t lock;
    struct message *listening;
    struct alarm incoming, alarm;
};

/* All ranks call it. STATUS_BAD_INPUT if this build has no MPI; STATUS_SYSTEM_FAILED if it cannot
 * start with this launcher. */
status ranks_join(struct ranks *ranks, orch_error *error);

/* After an alarm, the first rank is given a moment to report before the others return. */
void ranks_leave(struct ranks *ranks);

/* Tells every other rank, unless the alarm has been raised already. */
void ranks_raise_alarm(struct ranks *ranks, status failure, const orch_error *error);

/* Tags from FIRST_FREE_TAG on are the caller's. */
enum { FIRST_FREE_TAG = 1 };

/* The bytes to receive into must stay in place until the message has been waited for or abandoned.
 * MPI itself never sees the caller's bytes. */
status ranks_post_send(struct ranks *ranks, const void *bytes, size_t size, int to, int tag,
                       struct message **message, orch_error *error);
status ranks_post_receive(struct ranks *ranks, void *bytes, size_t size, int from, int tag,
                          struct message **message, orch_error *error);

/* Each takes a NULL message as done, and sets one that is over to NULL. MPI moves data only while
 * it is called, so poll between pieces of other work. */
status ranks_poll(struct ranks *ranks, struct message **message, orch_error *error);
status ranks_wait(struct ranks *ranks, struct message **message, orch_error *error);
void ranks_abandon(struct ranks *ranks, struct message **message);

/* These post and wait. All ranks gather, and each gets all ranks' bytes in order. */
status ranks_send(struct ranks *ranks, const void *bytes, size_t size, int to, int tag,
                  orch_error *error);
status ranks_receive(struct ranks *ranks, void *bytes, size_t size, int from, int tag,
                     orch_error *error);
status ranks_gather(struct ranks *ranks, const void *own, void *all, size_t size_of_each,
                    orch_error *error);

#endif
