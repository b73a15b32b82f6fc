/* The arguments of the guard's own kernels. */
#ifndef ORCHESTRATOR_BOXES_GUARD_ARGUMENTS_H
#define ORCHESTRATOR_BOXES_GUARD_ARGUMENTS_H

#include "numerics/launch.h"

/* An item adds up SUM_DEPTH values, SUM_WIDTH apart. */
enum { SUM_WIDTH = 256, SUM_DEPTH = 16, MOST_SPANS = 16 };

struct value_span {
    const void *values; /* packed */
    int64_t count;
};

/* Extent {SUM_WIDTH, blocks of SUM_WIDTH * SUM_DEPTH values in the longest span, spans}. */
struct span_arguments {
    struct value_span spans[MOST_SPANS];
    struct guard_slots guard;
    int as_stored, portable;
};

enum { FOLDED_SLOTS = 64 };

/* to[x] += from[x] + from[x + FOLDED_SLOTS] + ... Extent {FOLDED_SLOTS, 1, 1}. */
struct slot_arguments {
    uint64_t *to;
    const uint64_t *from;
    int count;
};

#endif
