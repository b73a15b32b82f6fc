#include "devices/ranks/mpi/plugin.h"

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct world {
    MPI_Comm communicator;
    int count;
};

struct message {
    MPI_Request request;
    bool cancellable;
    void *destination; /* the caller's, for the first `incoming` of the bytes */
    size_t incoming;
    struct message *next; /* among the abandoned */
    char bytes[];
};

/* MPI is one for the whole process, and so is this. Taking turns asks the least of it. */
static struct {
    pthread_mutex_t turn;
    bool broken;
    struct message *abandoned; /* kept for good: MPI or a peer may yet read or write them */
} process = {.turn = PTHREAD_MUTEX_INITIALIZER};

/* At exit, and not when a run ends: MPI cannot start twice, and a rank that waits here cannot make
 * the launcher end the first one before that has printed its report. */
static void shut_down(void)
{
    if (!process.broken)
        MPI_Finalize();
}

/* Open MPI learns of the others from a server, of its own launcher, of PMIx or of PMI-2. */
static bool can_start(void)
{
#ifdef OPEN_MPI
    int started = 0;
    MPI_Initialized(&started);
    return started || getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("PMI_RANK");
#else
    return true;
#endif
}

static struct world *join(int *rank, int *count)
{
    int started = 0, threads = MPI_THREAD_SINGLE;
    MPI_Initialized(&started);
    if (started)
        MPI_Query_thread(&threads);
    else if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threads) == MPI_SUCCESS)
        atexit(shut_down);

    struct world *world = threads >= MPI_THREAD_SERIALIZED ? malloc(sizeof *world) : NULL;
    if (!world || MPI_Comm_dup(MPI_COMM_WORLD, &world->communicator) != MPI_SUCCESS) {
        free(world);
        return NULL;
    }
    MPI_Comm_set_errhandler(world->communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(world->communicator, rank);
    MPI_Comm_size(world->communicator, count);
    world->count = *count;
    return world;
}

static void leave(struct world *world, bool broken)
{
    process.broken = process.broken || broken;
    if (!broken)
        MPI_Comm_free(&world->communicator);
    free(world);
}

static struct message *begin(void *destination, size_t incoming, const void *source,
                             size_t outgoing)
{
    struct message *message = malloc(sizeof *message + incoming + outgoing);
    if (!message)
        return NULL;
    *message = (struct message){.destination = destination, .incoming = incoming};
    if (outgoing > 0)
        memcpy(message->bytes + incoming, source, outgoing);
    pthread_mutex_lock(&process.turn);
    return message;
}

static struct message *begun(struct message *message, int code)
{
    pthread_mutex_unlock(&process.turn);
    if (code == MPI_SUCCESS)
        return message;
    free(message);
    return NULL;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are completed by `test`

static struct message *send_bytes(struct world *world, const void *bytes, int size, int to, int tag)
{
    struct message *message = begin(NULL, 0, bytes, (size_t)size);
    return message ? begun(message, MPI_Isend(message->bytes, size, MPI_BYTE, to, tag,
                                              world->communicator, &message->request))
                   : NULL;
}

static struct message *receive_bytes(struct world *world, void *bytes, int size, int from, int tag)
{
    struct message *message = begin(bytes, (size_t)size, NULL, 0);
    if (!message)
        return NULL;
    message->cancellable = true;
    return begun(message,
                 MPI_Irecv(message->bytes, size, MPI_BYTE, from == ANY_RANK ? MPI_ANY_SOURCE : from,
                           tag, world->communicator, &message->request));
}

static struct message *gather(struct world *world, const void *own, void *all, int size)
{
    struct message *message = begin(all, (size_t)size * (size_t)world->count, own, (size_t)size);
    return message ? begun(message, MPI_Iallgather(message->bytes + message->incoming, size,
                                                   MPI_BYTE, message->bytes, size, MPI_BYTE,
                                                   world->communicator, &message->request))
                   : NULL;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/* Even a receive cannot be cancelled once it has met its send. */
static void abandon(struct message *message)
{
    int done = message->request == MPI_REQUEST_NULL;
    pthread_mutex_lock(&process.turn);
    if (!done && message->cancellable)
        MPI_Cancel(&message->request);
    if (!done)
        MPI_Test(&message->request, &done, MPI_STATUS_IGNORE);
    if (done) {
        free(message);
    } else {
        message->next = process.abandoned;
        process.abandoned = message;
    }
    pthread_mutex_unlock(&process.turn);
}

static enum message_state test(struct message *message)
{
    int done = 0;
    pthread_mutex_lock(&process.turn);
    const int code = MPI_Test(&message->request, &done, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&process.turn);
    if (code != MPI_SUCCESS) {
        abandon(message);
        return MESSAGE_FAILED;
    }
    if (!done)
        return MESSAGE_PENDING;
    if (message->incoming > 0)
        memcpy(message->destination, message->bytes, message->incoming);
    free(message);
    return MESSAGE_DONE;
}

__attribute__((visibility("default"))) const struct mpi_plugin orch_mpi_plugin_2 = {
    can_start, join, leave, send_bytes, receive_bytes, gather, test, abandon};
