#include "orchestrator/boxes/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "devices/cpu/host_limits.h"
#include "devices/topology.h"
#include "support/common.h"

enum { MOST_THREADS = 256, PIECES_A_THREAD = 16 };

/* Nanoseconds: some twenty times what it costs to start one. */
static const double least_for_a_thread = 5e5;

static atomic_int forced_threads, most_threads;
static _Thread_local bool inside_loop;

static double cpu_quota;

static void read_quota(void)
{
    cpu_quota = host_limits_read("").cores;
}

static int core_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    cpu_set_t mask;
    topology_process_cpus(&mask);
    const int limit = atomic_load(&most_threads),
              cores = (int)fmin(CPU_COUNT(&mask), ceil(cpu_quota));
    return limit > 0 ? MIN(limit, cores) : cores;
}

void parallel_limit_threads(int threads)
{
    atomic_store(&most_threads, threads);
}

void parallel_force_threads(int threads)
{
    atomic_store(&forced_threads, threads);
}

int parallel_threads(int64_t count, double cost)
{
    const int forced = atomic_load(&forced_threads);
    const double worth = forced ? forced : (double)count * cost / least_for_a_thread;
    const int wanted = (int)fmin(worth, (double)MIN(count, MOST_THREADS));
    if (wanted < 2 || inside_loop)
        return 1;
    const int available = core_count();
    return forced ? wanted : MAX(1, MIN(wanted, available));
}

struct parallel_loop {
    parallel_work *work;
    void *context;
    int64_t count, piece;
    _Atomic int64_t next;

    pthread_mutex_t lock; /* guards the rest */
    int64_t failed_at;
    status result;
    orch_error *error;
};

/* Pieces are taken in order and always finished, so the lowest failure is met. */
static void note_failure(struct parallel_loop *loop, int64_t first, status result,
                         const orch_error *error)
{
    atomic_store(&loop->next, loop->count);
    pthread_mutex_lock(&loop->lock);
    if (loop->result == STATUS_OK || first < loop->failed_at) {
        loop->failed_at = first;
        loop->result = result;
        *loop->error = *error;
    }
    pthread_mutex_unlock(&loop->lock);
}

static void *take_pieces(void *argument)
{
    struct parallel_loop *loop = argument;
    inside_loop = true;
    for (int64_t first; (first = atomic_fetch_add(&loop->next, loop->piece)) < loop->count;) {
        orch_error error;
        const status result =
            loop->work(loop->context, first, MIN(first + loop->piece, loop->count), &error);
        if (result != STATUS_OK)
            note_failure(loop, first, result, &error);
    }
    inside_loop = false;
    return NULL;
}

/* Returns how many started. If the system refuses some, the others do their work. */
static int start_threads(struct parallel_loop *loop, int wanted, pthread_t *threads)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    cpu_set_t mask;
    topology_process_cpus(&mask);
    if (CPU_COUNT(&mask) > 0)
        pthread_attr_setaffinity_np(&attributes, sizeof mask, &mask);
    int started = 0;
    while (started < wanted &&
           pthread_create(&threads[started], &attributes, take_pieces, loop) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    return started;
}

status parallel_for(int64_t count, double cost, parallel_work *work, void *context,
                    orch_error *error)
{
    const int members = parallel_threads(count, cost);
    if (members == 1)
        return count > 0 ? work(context, 0, count, error) : STATUS_OK;

    struct parallel_loop loop = {.work = work,
                                 .context = context,
                                 .count = count,
                                 .piece = MAX(1, count / members / PIECES_A_THREAD),
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .error = error};
    pthread_t threads[MOST_THREADS];
    const int started = start_threads(&loop, members - 1, threads);
    take_pieces(&loop);
    for (int index = 0; index < started; index++)
        pthread_join(threads[index], NULL);
    pthread_mutex_destroy(&loop.lock);
    return loop.result;
}

struct row_loop {
    const orch_region *region;
    parallel_row_work *work;
    void *context;
};

static status take_rows(void *context, int64_t first, int64_t end, orch_error *error)
{
    const struct row_loop *loop = context;
    const int *lower = loop->region->lower, height = loop->region->size[1];
    for (int64_t row = first; row < end; row++) {
        const int cell[3] = {lower[0], lower[1] + (int)(row % height),
                             lower[2] + (int)(row / height)};
        TRY(loop->work(loop->context, row, cell, error));
    }
    return STATUS_OK;
}

status parallel_rows(const orch_region *region, double cell_cost, parallel_row_work *work,
                     void *context, orch_error *error)
{
    struct row_loop loop = {region, work, context};
    return parallel_for(region->size[0] > 0 ? region_rows(region) : 0, cell_cost * region->size[0],
                        take_rows, &loop, error);
}
