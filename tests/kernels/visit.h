/* A kernel that shows which items a launch reached, and how often. */
#ifndef TESTS_KERNELS_VISIT_H
#define TESTS_KERNELS_VISIT_H

#include "numerics/launch.h"

/* Adds `amount` to the float of each item, x fastest. */
struct visit_arguments {
    void *counts;
    struct extent extent;
    struct constant amount;
};

#endif
