/* What the process has asked of its cards. Callers hold the machine's lock. */
#ifndef TESTS_GPUSIM_DRIVER_COUNTS_H
#define TESTS_GPUSIM_DRIVER_COUNTS_H

#include "tests/gpusim/driver/machine.h"

enum counter {
    COUNT_LAUNCHES,
    COUNT_GRAPH_LAUNCHES,
    COUNT_GRAPH_NODES,
    COUNT_SKIPPED,
    COUNT_KERNEL_NANOSECONDS,
    COUNT_WAITS,
    COUNT_PACED_WAITS,
    COUNT_BYTES_TO_DEVICE,
    COUNT_BYTES_TO_HOST,
    COUNT_BYTES_BETWEEN_CARDS,
    COUNT_PAGEABLE_COPIES,
    COUNT_ALLOCATIONS,
    COUNT_FREES,
    COUNT_FREES_DURING_TRANSFERS,
    COUNT_FREES_BETWEEN_TRANSFERS,
    COUNT_CONTEXTS_CREATED,
    COUNT_CONTEXTS_DESTROYED,
    COUNT_FAILED_POINTER_QUERIES,
    COUNTER_LIMIT,
};

/* Opens the files that GPUSIM_COUNTS and GPUSIM_LOG name, or complains and returns false. */
bool start_counting(void);

void tally(const struct card *card, enum counter counter, size_t amount);

/* Says whether this is the card's first launch of that name. */
bool tally_launch(const struct card *card, const char *name);

/* On the virtual clock, without the launch. */
void tally_kernel_time(const struct card *card, const char *name, double seconds);

/* For tests. The name is a counter's or a kernel's; any other has the count 0. Takes the lock. */
long gpusim_count(const char *name);

#endif
