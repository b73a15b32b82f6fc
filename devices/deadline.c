#include "devices/deadline.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"

/* The shortest sleep takes about 60 microseconds. The spin does not yield: beside a busy thread
 * that would cost a whole time slice, whereas a thread that wakes from sleep is soon run. */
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
    if (deadline->waited >= spin_seconds) {
        const double seconds = MIN(deadline->waited / 16, longest_sleep);
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
    }
    return true;
}

/* Whichever side is the second to set `parted` frees the errand. */
struct errand {
    void (*call)(void *data);
    pthread_t thread;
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

/* Without a thread, it is better to call without a deadline than not at all. */
static struct errand *start_errand(void (*call)(void *data), void *data, size_t bytes)
{
    struct errand *errand = malloc(sizeof *errand + bytes);
    if (errand) {
        errand->call = call;
        atomic_init(&errand->parted, false);
        memcpy(errand->data, data, bytes);
        if (pthread_create(&errand->thread, NULL, run_errand, errand) == 0)
            return errand;
    }
    free(errand);
    call(data);
    return NULL;
}

static bool finish_errand(struct errand *errand, struct deadline *deadline, void *data,
                          size_t bytes)
{
    const pthread_t thread = errand->thread;
    while (!atomic_load(&errand->parted) && deadline_pause(deadline))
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

bool call_with_deadline(void (*call)(void *data), void *data, size_t bytes, double seconds)
{
    struct errand *errand = start_errand(call, data, bytes);
    struct deadline deadline = deadline_start(seconds);
    return !errand || finish_errand(errand, &deadline, data, bytes);
}

bool call_both_with_deadline(void (*call)(void *data), void *first, void *second, size_t bytes,
                             double seconds)
{
    struct errand *errands[] = {start_errand(call, first, bytes),
                                start_errand(call, second, bytes)};
    struct deadline deadline = deadline_start(seconds);
    const bool ended = !errands[0] || finish_errand(errands[0], &deadline, first, bytes);
    return (!errands[1] || finish_errand(errands[1], &deadline, second, bytes)) && ended;
}
