/* The arguments of the kernel that checks a CPU's vector code. */
#ifndef DEVICES_CPU_CHECK_ARGUMENTS_H
#define DEVICES_CPU_CHECK_ARGUMENTS_H

#include <stdint.h>

enum { CHECK_ITEMS = 40, CHECK_RESULTS = 5 };

/* Extent {at most CHECK_ITEMS, 1, 1}. */
struct check_arguments {
    const void *a, *b;
    const float *floats; /* two for each item */
    const uint8_t *flags;
    void *results; /* [CHECK_RESULTS][CHECK_ITEMS] */
};

#endif
