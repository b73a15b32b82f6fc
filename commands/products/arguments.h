/* The arguments of the kernels that public products need beside a vendor's library. */
#ifndef COMMANDS_PRODUCTS_ARGUMENTS_H
#define COMMANDS_PRODUCTS_ARGUMENTS_H

#include <stdint.h>

enum { ROWS_OF_AN_ITEM = 4 };

/* All matrices are packed, and none is transposed. `multiply` has the extent {columns, rows /
 * ROWS_OF_AN_ITEM rounded up, batch}, and `activate`, which takes no factors, {columns, rows,
 * batch}. */
struct linear_arguments {
    const void *a, *b, *bias; /* the last may be NULL */
    void *c;
    int64_t a_batch_stride, b_batch_stride;
    int rows, columns, depth, relu;
};

#endif
