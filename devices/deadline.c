#include "devices/deadline.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"

/* The shortest sleep takes about 60 microseconds. */
static const double spin_seconds = 300e-6, longest_sleep = 1e-3, longest_counted_gap = 0.1;

struct deadline deadline_start(double seconds)
{
    return (struct deadline){.limit = seconds, .last_poll = wall_seconds()};
}

bool deadline_pause(struct deadline *deadline)
{
    const double now = wall_seconds();
    if (deadline->waited > deadline->limit)
        return false;
    deadline->waited += MIN(now - deadline->last_poll, longest_counted_gap);
    deadline->last_poll = now;
    if (deadline->waited < spin_seconds) {
        sched_yield();
    } else {
        const double seconds = MIN(deadline->waited / 16, longest_sleep);
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
    }
    return true;
}

/* Whichever side is the second to set `parted` frees the errand. */
struct errand {
    void (*call)(void *data);
    atomic_bool parted;
    alignas(max_align_t) char data[];
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->call(errand->data);
    if (atomic_exchange(&errand->parted, true))
        free(errand);
    return NULL;
}

bool call_with_deadline(void (*call)(void *data), void *data, size_t bytes, double seconds)
{
    struct errand *errand = malloc(sizeof *errand + bytes);
    if (errand) {
        errand->call = call;
        atomic_init(&errand->parted, false);
        memcpy(errand->data, data, bytes);
    }
    pthread_t thread;
    if (!errand || pthread_create(&thread, NULL, run_errand, errand) != 0) {
        free(errand);
        call(data); /* better without a deadline than not at all */
        return true;
    }

    struct deadline deadline = deadline_start(seconds);
    while (!atomic_load(&errand->parted) && deadline_pause(&deadline))
        continue;
    if (!atomic_exchange(&errand->parted, true)) {
        pthread_detach(thread);
        return false;
    }
    pthread_join(thread, NULL);
    memcpy(data, errand->data, bytes);
    free(errand);
    return true;
}
