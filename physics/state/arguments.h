/* The arguments of the kernels that work on any solver's values. */
#ifndef PHYSICS_STATE_ARGUMENTS_H
#define PHYSICS_STATE_ARGUMENTS_H

#include <stdint.h>

/* Extent {values, 1, 1}. */
struct convert_arguments {
    const void *from;
    void *to;
    int from_storage, to_storage; /* enum storage */
};

/* Extent: the region's size. `to` holds doubles. */
struct reflect_arguments {
    const void *from;
    void *to;
    int from_storage;
    int size_x, size_y, size_z;
    int fields, axis;
};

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
