/* The arguments of the kernel that adds noise. */
#ifndef PHYSICS_FLOW_SOLVER_JITTER_ARGUMENTS_H
#define PHYSICS_FLOW_SOLVER_JITTER_ARGUMENTS_H

#include <stdint.h>

/* Each run of values reads its noise from a random place in a table, so that it is vectorised. */
enum { JITTER_RUN = 256, JITTER_PLACES = 1 << 16 };

/* Extent {JITTER_RUN, runs, 1}. */
struct jitter_arguments {
    void *values;
    int64_t count;
    const void *noise; /* JITTER_PLACES + JITTER_RUN relative changes */
    uint64_t key;
};

#endif
