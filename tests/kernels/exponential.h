#ifndef TESTS_KERNELS_EXPONENTIAL_H
#define TESTS_KERNELS_EXPONENTIAL_H

struct exponential_arguments {
    void *values; /* each is replaced with its exponential */
};

#endif
