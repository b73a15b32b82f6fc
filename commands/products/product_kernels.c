/* Products in twice a word's precision, and a linear layer's bias and ReLU. */
#include "commands/products/arguments.h"
#include "numerics/dialect.h"

INLINE int64_t index_in_c(const struct linear_arguments *args, struct place at, int row)
{
    return ((int64_t)at.z * args->rows + row) * args->columns + at.x;
}

/* A NaN stays one. */
INLINE real rectified(const struct linear_arguments *args, real value)
{
    return args->relu ? choose(less(value, literal(0)), literal(0), value) : value;
}

#ifdef DIALECT_TIER_DF64

INLINE real broadcast(const void *array, int64_t index)
{
    const stored value = ((const stored *)array)[index];
    return pair_of(word_of(value.high), word_of(value.low));
}

INLINE void accumulate(real a, real b, real *sum, real *lost)
{
    (void)lost;
    *sum = mad(a, b, *sum);
}

#else

INLINE real broadcast(const void *array, int64_t index)
{
    return word_of(((const stored *)array)[index]);
}

/* What the product and the sum each round away is added up apart (Ogita, Rump and Oishi 2005). */
INLINE void accumulate(real a, real b, real *sum, real *lost)
{
    const real product = mul(a, b), total = add(*sum, product), part = sub(total, *sum);
    const real from_sum = add(sub(*sum, sub(total, part)), sub(product, part));
    *lost = add(*lost, add(mad(a, b, negate(product)), from_sum));
    *sum = total;
}

#endif

/* Rows past the last repeat it. */
KERNEL(multiply, struct linear_arguments)
{
    const int first = at.y * ROWS_OF_AN_ITEM;
    int64_t starts[ROWS_OF_AN_ITEM];
    real sums[ROWS_OF_AN_ITEM], lost[ROWS_OF_AN_ITEM];
    EACH (row, ROWS_OF_AN_ITEM) {
        const int own = first + row < args->rows ? first + row : args->rows - 1;
        starts[row] = at.z * args->a_batch_stride + (int64_t)own * args->depth;
        sums[row] = args->bias ? load(args->bias, at.x, at) : literal(0);
        lost[row] = literal(0);
    }
    int64_t in_b = at.z * args->b_batch_stride + at.x;
    for (int term = 0; term < args->depth; term++, in_b += args->columns) {
        const real b = load(args->b, in_b, at);
        EACH (row, ROWS_OF_AN_ITEM)
            accumulate(broadcast(args->a, starts[row] + term), b, &sums[row], &lost[row]);
    }
    EACH (row, ROWS_OF_AN_ITEM)
        if (first + row < args->rows)
            store(args->c, index_in_c(args, at, first + row),
                  rectified(args, add(sums[row], lost[row])), at);
}

KERNEL(activate, struct linear_arguments)
{
    const int64_t index = index_in_c(args, at, at.y);
    const real bias = args->bias ? load(args->bias, at.x, at) : literal(0);
    store(args->c, index, rectified(args, add(load(args->c, index, at), bias)), at);
}

KERNEL_TABLE(KERNEL_ENTRY(multiply), KERNEL_ENTRY(activate))
