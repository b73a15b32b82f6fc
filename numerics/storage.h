/* How a tier's values lie in memory. Compiles as C and as CUDA. */
#ifndef NUMERICS_STORAGE_H
#define NUMERICS_STORAGE_H

enum storage {
    STORAGE_FLOAT,
    STORAGE_FLOAT_PAIR, /* the high word, then the low */
    STORAGE_DOUBLE,
};

#endif
