/* The arguments of the kernel that adds noise. */
#ifndef PHYSICS_FLOW_SOLVER_JITTER_ARGUMENTS_H
#define PHYSICS_FLOW_SOLVER_JITTER_ARGUMENTS_H

#include "numerics/launch.h"

/* Each run of values reads its noise from a random place in a table, so that it is vectorised. */
enum { JITTER_RUN = 256, JITTER_PLACES = 1 << 16 };

enum { MOST_RAW_ARRAYS = 32 };

/* The device memory that holds a solver's state. Its values are packed, and their arrangement
 * depends on nothing but the box, the tier and the step. */
struct raw_state {
    void *values;
    int64_t count;

    /* NULL if the guard's sums hold them all. Or else they are arrays of `length`, a multiple of
     * WIDEST_VECTOR, and the sums hold value i of array a where flags[i + to_flag[a]] is 0; i
     * counts from the first array. The flags have that length too, and begin and end with a vector
     * of 1. */
    const uint8_t *flags;
    int64_t length, to_flag[MOST_RAW_ARRAYS];
};

/* Extent {JITTER_RUN, runs, 1}. */
struct jitter_arguments {
    struct raw_state state;
    const void *noise; /* JITTER_PLACES + JITTER_RUN relative changes */
    uint64_t key;
    struct guard_slots guard;
};

#endif
