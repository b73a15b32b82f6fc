#include "devices/ranks/mpi/plugin.h"

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

struct world {
    MPI_Comm communicator;
};

struct message {
    MPI_Request request;
    bool cancellable;
};

/* MPI is one for the whole process, and so is this. Taking turns asks the least of it. */
static struct {
    pthread_mutex_t turn;
    bool broken;
} process = {.turn = PTHREAD_MUTEX_INITIALIZER};

/* At exit, and not when a run ends: MPI cannot start twice, and a rank that waits here cannot make
 * the launcher end the first one before that has printed its report. */
static void shut_down(void)
{
    if (!process.broken)
        MPI_Finalize();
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
    return world;
}

static void leave(struct world *world, bool broken)
{
    process.broken = process.broken || broken;
    if (!broken)
        MPI_Comm_free(&world->communicator);
    free(world);
}

static struct message *begin(bool cancellable)
{
    struct message *message = malloc(sizeof *message);
    if (message) {
        message->cancellable = cancellable;
        pthread_mutex_lock(&process.turn);
    }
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
    struct message *message = begin(false);
    return message ? begun(message, MPI_Isend(bytes, size, MPI_BYTE, to, tag, world->communicator,
                                              &message->request))
                   : NULL;
}

static struct message *receive_bytes(struct world *world, void *bytes, int size, int from, int tag)
{
    const int source = from == ANY_RANK ? MPI_ANY_SOURCE : from;
    struct message *message = begin(true);
    return message ? begun(message, MPI_Irecv(bytes, size, MPI_BYTE, source, tag,
                                              world->communicator, &message->request))
                   : NULL;
}

static struct message *gather(struct world *world, const void *own, void *all, int size)
{
    struct message *message = begin(false);
    return message ? begun(message, MPI_Iallgather(own, size, MPI_BYTE, all, size, MPI_BYTE,
                                                   world->communicator, &message->request))
                   : NULL;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static enum message_state test(struct message *message)
{
    int done = 0;
    pthread_mutex_lock(&process.turn);
    const int code = MPI_Test(&message->request, &done, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&process.turn);
    if (code == MPI_SUCCESS && !done)
        return MESSAGE_PENDING;
    free(message);
    return code == MPI_SUCCESS ? MESSAGE_DONE : MESSAGE_FAILED;
}

static void abandon(struct message *message)
{
    pthread_mutex_lock(&process.turn);
    if (message->cancellable) {
        MPI_Cancel(&message->request);
        MPI_Request_free(&message->request);
    }
    pthread_mutex_unlock(&process.turn);
    free(message);
}

__attribute__((visibility("default"))) const struct mpi_plugin orch_mpi_plugin_1 = {
    join, leave, send_bytes, receive_bytes, gather, test, abandon};
