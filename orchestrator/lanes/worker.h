/* A worker is an open device with a host thread of its own and the buffers that views pass through.
 * All work on the device is a job on that thread, so that it runs on the device's cores. */
#ifndef ORCHESTRATOR_LANES_WORKER_H
#define ORCHESTRATOR_LANES_WORKER_H

#include <pthread.h>

#include "devices/calibration/machine.h"
#include "orchestrator/boxes/guard_sums.h"
#include "orchestrator/boxes/workspace.h"
#include "orchestrator/model/system.h"

struct lane;
typedef status job_function(struct lane *lane, void *context, orch_error *error);

/* All zeros is one that is done. */
struct job {
    job_function *function;
    struct lane *lane;
    void *context;
    bool pending;
    status result;
    orch_error error;
    struct job *next;
};

struct worker {
    /* For a model that drives cards by itself, these name its card, and the device is the CPU. */
    char name[16], runtime_name[16];
    struct device *device;
    int models_threads; /* for a model without kernels to use; the device then has one */
    struct stream *stream;
    struct reducer reducer;

    /* Each buffer holds a chunk of doubles. */
    struct chunk_limit limit;
    void *view, *spare; /* on the device */
    void *host;
    struct spool *reading; /* a card's, so that the host takes one chunk while the next is copied */
    struct workspace workspace; /* those of them that a model may use */

    /* Once it has had a guarded lane: ORCH_GUARD_SUMS on the device and on the host. */
    uint64_t *sums, *host_sums;
    struct guard_sums guard; /* a card's, for transfers */

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job *queue;
    bool running, closing;
};

/* The device memory that a worker takes. */
double worker_bytes(const struct system *system, const struct machine_device *device);
size_t worker_chunk_bytes(const struct system *system, const struct machine_device *device);

/* Close it whether or not this succeeds. */
status worker_open(struct worker *worker, const struct machine_device *device,
                   const struct system *system, orch_error *error);

/* Likewise, but with only a stream, and no buffers. */
status worker_start(struct worker *worker, const char *id, int threads, orch_error *error);

/* Within a job. Does nothing the second time. */
status worker_prepare_guard(struct worker *worker, orch_error *error);

/* Runs the jobs that are queued first. */
void worker_close(struct worker *worker);

/* Jobs run in the order posted. A job must not be posted again before it is done. */
void worker_post(struct worker *worker, struct job *job);
bool worker_has_done(struct worker *worker, const struct job *job);

/* Gives the job's status once. Needs no deadline: each wait on a device has its own. */
status worker_await(struct worker *worker, struct job *job, orch_error *error);

#endif
