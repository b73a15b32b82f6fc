/* The parts of a direct solve that no vendor library does. For the IEEE tiers. */
#include "numerics/dialect.h"
#include "physics/flow/fvm/elliptic_arguments.h"

INLINE real broadcast(const void *array, int64_t index)
{
    return word_of(((const stored *)array)[index]);
}

/* Each sum runs in the order of its terms, so the bits owe nothing to the width of a vector. */
KERNEL(multiply_matrices, struct product_arguments)
{
    const int first = at.y * PRODUCT_ROWS;
    int64_t a_rows[PRODUCT_ROWS];
    real sums[PRODUCT_ROWS];
    EACH (row, PRODUCT_ROWS) {
        const int present = first + row < args->rows ? first + row : first;
        a_rows[row] = at.z * args->a.batch_stride + present * args->a.row_stride;
        sums[row] = literal(0);
    }

    int64_t b_index = at.z * args->b.batch_stride + at.x;
    for (int term = 0; term < args->depth; term++, b_index += args->b.row_stride) {
        const real b = load(args->b.values, b_index, at);
        EACH (row, PRODUCT_ROWS)
            sums[row] = mad(broadcast(args->a.values, a_rows[row] + term), b, sums[row]);
    }

    const int64_t c_index = at.z * args->c.batch_stride + first * args->c.row_stride + at.x;
    EACH (row, PRODUCT_ROWS)
        if (first + row < args->rows)
            store(args->c.values, c_index + row * args->c.row_stride, sums[row], at);
}

/* The wave whose eigenvalue is zero is pinned to zero. */
KERNEL(divide_waves, struct divide_arguments)
{
    const int64_t index = at.x + at.y * args->row_stride + at.z * args->plane_stride;
    const real across =
        add(broadcast(args->eigenvalues[1], at.y), broadcast(args->eigenvalues[2], at.z));
    const real eigenvalue =
        add(add(uniform(args->shift), across), load(args->eigenvalues[0], at.x, at));
    const real quotient =
        divide(mul(uniform(args->gain), load(args->waves, index, at)), eigenvalue);
    store(args->waves, index, choose(equal(eigenvalue, literal(0)), literal(0), quotient), at);
}

KERNEL_TABLE(KERNEL_ENTRY(multiply_matrices), KERNEL_ENTRY(divide_waves))
