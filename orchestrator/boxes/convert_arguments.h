/* The arguments of the kernels that work on any values. */
#ifndef ORCHESTRATOR_BOXES_CONVERT_ARGUMENTS_H
#define ORCHESTRATOR_BOXES_CONVERT_ARGUMENTS_H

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
    int components, axis;
    uint64_t odd; /* a bit for each component that changes its sign */
};

#endif
