#include "devices/deadline.h"

#include <math.h>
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

/* Whichever side is the second to set `released` frees it. */
struct timed_call {
    void (*call)(void *data);
    pthread_t thread;
    atomic_bool released;
    alignas(max_align_t) char data[];
};

static void *run_timed_call(void *argument)
{
    struct timed_call *timed = argument;
    timed->call(timed->data);
    if (atomic_exchange(&timed->released, true))
        free(timed);
    return NULL;
}

/* Without a thread, it is better to call without a deadline than not at all. */
static struct timed_call *start_timed_call(void (*call)(void *data), void *data, size_t bytes)
{
    struct timed_call *timed = malloc(sizeof *timed + bytes);
    if (timed) {
        timed->call = call;
        atomic_init(&timed->released, false);
        memcpy(timed->data, data, bytes);
        if (pthread_create(&timed->thread, NULL, run_timed_call, timed) == 0)
            return timed;
    }
    free(timed);
    call(data);
    return NULL;
}

static bool finish_timed_call(struct timed_call *timed, struct deadline *deadline, void *data,
                              size_t bytes)
{
    const pthread_t thread = timed->thread;
    while (!atomic_load(&timed->released) && deadline_pause(deadline))
        continue;
    if (!atomic_exchange(&timed->released, true)) {
        pthread_detach(thread);
        return false;
    }
    pthread_join(thread, NULL);
    memcpy(data, timed->data, bytes);
    free(timed);
    return true;
}

bool call_with_deadline(void (*call)(void *data), void *data, size_t bytes, double seconds)
{
    struct timed_call *timed = start_timed_call(call, data, bytes);
    struct deadline deadline = deadline_start(seconds);
    return !timed || finish_timed_call(timed, &deadline, data, bytes);
}

bool call_both_with_deadline(void (*call)(void *data), void *first, void *second, size_t bytes,
                             double seconds)
{
    struct timed_call *errands[] = {start_timed_call(call, first, bytes),
                                    start_timed_call(call, second, bytes)};
    struct deadline deadline = deadline_start(seconds);
    const bool ended = !errands[0] || finish_timed_call(errands[0], &deadline, first, bytes);
    return (!errands[1] || finish_timed_call(errands[1], &deadline, second, bytes)) && ended;
}

static const double default_deadline = 30;

status device_default_deadline(double *deadline, orch_error *error)
{
    const char *setting = getenv("ORCHESTRATE_DEADLINE");
    *deadline = default_deadline;
    if (!setting || !*setting)
        return STATUS_OK;
    char *end = NULL;
    *deadline = strtod(setting, &end);
    if (*end || !isfinite(*deadline) || *deadline <= 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "ORCHESTRATE_DEADLINE is \"%s\", but must be a positive number of seconds",
                    setting);
    return STATUS_OK;
}
