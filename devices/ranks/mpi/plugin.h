/* All that is asked of MPI. It lives in a module of its own, loaded only under a launcher, so that
 * a plain run needs no MPI library. Any thread may call these; none blocks, except `join`. */
#ifndef DEVICES_RANKS_MPI_PLUGIN_H
#define DEVICES_RANKS_MPI_PLUGIN_H

#include <stdbool.h>

#define MPI_PLUGIN_FILE "orchestrate-mpi.so"
#define MPI_PLUGIN_SYMBOL "orch_mpi_plugin_2"

enum { ANY_RANK = -1 };
enum message_state { MESSAGE_PENDING, MESSAGE_DONE, MESSAGE_FAILED };

struct world;   /* a communicator of the run's own */
struct message; /* on its way */

struct mpi_plugin {
    /* False if MPI is sure not to start. It would then end the process. */
    bool (*can_start)(void);

    /* Starts MPI unless the host program has; NULL if it cannot. */
    struct world *(*join)(int *rank, int *count);

    /* After a `broken` run some rank may never answer, so MPI is then not shut down at exit. */
    void (*leave)(struct world *, bool broken);

    /* NULL if it cannot even begin. A message holds a copy of the bytes, since MPI cannot be made
     * to let go of them. What is received reaches the caller's in `test`. */
    struct message *(*send)(struct world *, const void *bytes, int size, int to, int tag);
    struct message *(*receive)(struct world *, void *bytes, int size, int from, int tag);
    struct message *(*gather)(struct world *, const void *own, void *all, int size_of_each);

    /* Frees a message that is no longer pending. */
    enum message_state (*test)(struct message *);
    void (*abandon)(struct message *);
};

#endif
