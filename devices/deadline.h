/* Waiting with a deadline, for things that can be polled and for calls that cannot. */
#ifndef DEVICES_DEADLINE_H
#define DEVICES_DEADLINE_H

#include <stdbool.h>
#include <stddef.h>

#include "support/status.h"

/* ORCHESTRATE_DEADLINE, or else 30 seconds. */
status device_default_deadline(double *deadline, orch_error *error);

/* The state of one polling loop. Time that the process spends suspended does not count. */
struct deadline {
    double limit, waited; /* seconds */
    double last_poll;
};

struct deadline deadline_start(double seconds);

/* Pauses between two polls, or returns false if time is up. A short wait spins; a long one sleeps,
 * and then ends at most a sixteenth, or a millisecond, late. */
bool deadline_pause(struct deadline *deadline);

/* Runs `call` on a thread of its own, on a copy of `data`, and copies that back. Returns false if
 * it takes too long, and leaves the thread behind; so `data` must point to nothing that may die. */
bool call_with_deadline(void (*call)(void *data), void *data, size_t bytes, double seconds);

/* The same for two calls at once, each of which may wait for the other. */
bool call_both_with_deadline(void (*call)(void *data), void *first, void *second, size_t bytes,
                             double seconds);

/* What starting a driver, or a context, is given. Each takes seconds on a sound machine, however
 * short the deadline of a wait. */
static inline double deadline_for_starting(double wait_seconds)
{
    return wait_seconds > 20 ? wait_seconds : 20;
}

#endif
