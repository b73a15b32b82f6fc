#include "devices/ranks/ranks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "devices/companion.h"
#include "devices/deadline.h"
#include "devices/ranks/built_plugin.h"
#include "devices/registry/discovery.h"
#include "devices/topology.h"
#include "support/common.h"
#include "support/float_mode.h"

enum { ALARM_TAG = 0, ALARM_SECONDS = 2, REPORTING_SECONDS = 3 };

/* A rank also waits while the first one surveys a geometry or fills a slow disk. */
enum { DEVICE_DEADLINES = 20 };

/* Never unloaded: it shuts MPI down at exit. */
static status load_plugin(struct ranks *ranks, orch_error *error)
{
    char path[PATH_MAX];
    if (!companion_find(MPI_PLUGIN_FILE, BUILT_PLUGIN, path))
        return FAIL(
            error, STATUS_BAD_INPUT,
            "a launcher started several ranks, but this build has no MPI. Install it (in Debian, "
            "libopenmpi-dev), and configure again with -Dmpi=enabled");
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    ranks->mpi = library ? dlsym(library, MPI_PLUGIN_SYMBOL) : NULL;
    return ranks->mpi ? STATUS_OK
                      : FAIL(error, STATUS_SYSTEM_FAILED, "cannot load MPI: %s", dlerror());
}

status ranks_join(struct ranks *ranks, orch_error *error)
{
    *ranks = (struct ranks){.lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(device_default_deadline(&ranks->deadline, error));
    ranks->deadline *= DEVICE_DEADLINES;
    TRY(load_plugin(ranks, error));
    if (!ranks->mpi->can_start())
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "MPI cannot start, because the launcher offers it no way to find the other "
                    "ranks. With srun, add --mpi=pmix; to run alone, unset SLURM_STEP_NUM_TASKS");
    ranks->world = ranks->mpi->join(&ranks->rank, &ranks->count);
    float_mode_reset(); /* MPI has loaded many libraries */
    if (!ranks->world)
        return FAIL(error, STATUS_SYSTEM_FAILED, "MPI cannot start with support for threads");
    if (ranks->count != launcher_query().count)
        return FAIL(
            error, STATUS_BAD_INPUT,
            "the launcher started %d ranks, but MPI sees %d. Use the launcher of the MPI that "
            "this was built with; with srun, add --mpi=pmix",
            launcher_query().count, ranks->count);
    return ranks_post_receive(ranks, &ranks->incoming, sizeof ranks->incoming, ANY_RANK, ALARM_TAG,
                              &ranks->listening, error);
}

void ranks_leave(struct ranks *ranks)
{
    if (!ranks->world)
        return;
    const bool broken = ranks->alarm.status != STATUS_OK;
    ranks_abandon(ranks, &ranks->listening);
    ranks->mpi->leave(ranks->world, broken);
    ranks->world = NULL;
    topology_keep_all();
    if (broken && ranks->rank > 0)
        sleep(REPORTING_SECONDS); /* the launcher ends all ranks when the first of them exits */
}

void ranks_raise_alarm(struct ranks *ranks, status failure, const orch_error *error)
{
    if (!ranks->world)
        return;
    pthread_mutex_lock(&ranks->lock);
    const bool first = ranks->alarm.status == STATUS_OK;
    if (first) {
        ranks->alarm =
            (struct alarm){failure == STATUS_DEVICE_LOST ? STATUS_SYSTEM_FAILED : failure, *error};
        error_prefix(&ranks->alarm.error, "rank %d: ", ranks->rank);
    }
    pthread_mutex_unlock(&ranks->lock);

    struct deadline deadline = deadline_start(ALARM_SECONDS);
    for (int rank = 0; first && rank < ranks->count; rank++) {
        struct message *message = rank == ranks->rank
                                      ? NULL
                                      : ranks->mpi->send(ranks->world, &ranks->alarm,
                                                         sizeof ranks->alarm, rank, ALARM_TAG);
        while (message && ranks->mpi->test(message) == MESSAGE_PENDING)
            if (!deadline_pause(&deadline))
                ranks_abandon(ranks, &message);
    }
}

static status hear_alarm(struct ranks *ranks, orch_error *error)
{
    pthread_mutex_lock(&ranks->lock);
    if (ranks->listening && ranks->mpi->test(ranks->listening) != MESSAGE_PENDING) {
        ranks->listening = NULL;
        if (ranks->alarm.status == STATUS_OK)
            ranks->alarm = ranks->incoming;
    }
    const status heard = ranks->alarm.status;
    if (heard != STATUS_OK)
        *error = ranks->alarm.error;
    pthread_mutex_unlock(&ranks->lock);
    return heard;
}

static status check_posted(const struct message *message, size_t size, orch_error *error)
{
    return message ? STATUS_OK
                   : FAIL(error, STATUS_SYSTEM_FAILED, "MPI refused a message of %zu bytes", size);
}

status ranks_post_send(struct ranks *ranks, const void *bytes, size_t size, int to, int tag,
                       struct message **message, orch_error *error)
{
    *message = size <= INT_MAX ? ranks->mpi->send(ranks->world, bytes, (int)size, to, tag) : NULL;
    return check_posted(*message, size, error);
}

status ranks_post_receive(struct ranks *ranks, void *bytes, size_t size, int from, int tag,
                          struct message **message, orch_error *error)
{
    *message =
        size <= INT_MAX ? ranks->mpi->receive(ranks->world, bytes, (int)size, from, tag) : NULL;
    return check_posted(*message, size, error);
}

status ranks_poll(struct ranks *ranks, struct message **message, orch_error *error)
{
    const enum message_state state = *message ? ranks->mpi->test(*message) : MESSAGE_DONE;
    if (state == MESSAGE_PENDING)
        return hear_alarm(ranks, error);
    *message = NULL;
    return state == MESSAGE_DONE ? STATUS_OK
                                 : FAIL(error, STATUS_SYSTEM_FAILED, "MPI lost a message");
}

status ranks_wait(struct ranks *ranks, struct message **message, orch_error *error)
{
    struct deadline deadline = deadline_start(ranks->deadline);
    status result;
    while ((result = ranks_poll(ranks, message, error)) == STATUS_OK && *message)
        if (!deadline_pause(&deadline)) {
            result = FAIL(error, STATUS_SYSTEM_FAILED, "another rank has not answered for %.0f s",
                          ranks->deadline);
            break;
        }
    ranks_abandon(ranks, message);
    return result;
}

void ranks_abandon(struct ranks *ranks, struct message **message)
{
    if (*message)
        ranks->mpi->abandon(*message);
    *message = NULL;
}

status ranks_send(struct ranks *ranks, const void *bytes, size_t size, int to, int tag,
                  orch_error *error)
{
    struct message *message;
    TRY(ranks_post_send(ranks, bytes, size, to, tag, &message, error));
    return ranks_wait(ranks, &message, error);
}

status ranks_receive(struct ranks *ranks, void *bytes, size_t size, int from, int tag,
                     orch_error *error)
{
    struct message *message;
    TRY(ranks_post_receive(ranks, bytes, size, from, tag, &message, error));
    return ranks_wait(ranks, &message, error);
}

status ranks_gather(struct ranks *ranks, const void *own, void *all, size_t size_of_each,
                    orch_error *error)
{
    struct message *message = ranks->mpi->gather(ranks->world, own, all, (int)size_of_each);
    TRY(check_posted(message, size_of_each, error));
    return ranks_wait(ranks, &message, error);
}
