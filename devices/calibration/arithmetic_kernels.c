/* Kernels that show how right and how fast a tier's arithmetic is. */
#include "devices/calibration/arguments.h"
#include "numerics/dialect.h"

/* Unrolling hides the loop's own cost, which beside a DF64 step is nothing. */
#ifdef DIALECT_TIER_DF64
#define UNROLL_STEPS
#else
#define UNROLL_STEPS UNROLL
#endif

KERNEL(probe_rate, struct rate_arguments)
{
    const real factor = uniform(args->factor), term = uniform(args->term);
    real chains[RATE_CHAINS];
    chains[0] = load(args->seeds, at.x, at);
    UNROLL
    for (int chain = 1; chain < RATE_CHAINS; chain++)
        chains[chain] = add(chains[chain - 1], term);

    for (int round = 0; round < args->rounds; round++) {
        UNROLL_STEPS
        for (int step = 0; step < RATE_STEPS; step++) {
            UNROLL
            for (int chain = 0; chain < RATE_CHAINS; chain++)
                chains[chain] = mad(chains[chain], factor, term);
        }
    }

    UNROLL
    for (int chain = 1; chain < RATE_CHAINS; chain++)
        chains[0] = add(chains[0], chains[chain]);
    store(args->sums, (int64_t)at.y * PROBE_ROW + at.x, chains[0], at);
}

/* `a`, if a word that is scaled out of the normal range is not flushed to 0. It is under 2^6. */
INLINE real through_subnormal(real a)
{
#if WORD_BITS == 32
    const real scale = literal(0x1p-67);
#else
    const real scale = literal(0x1p-515);
#endif
    return choose(less(literal(0), mul(mul(a, scale), scale)), a, literal(0));
}

KERNEL(probe_arithmetic, struct operation_arguments)
{
    const int item = at.y * PROBE_ROW + at.x;
    const real a = load(args->a, item, at), b = load(args->b, item, at);
    store(args->results, OPERATION_ADD * args->items + item, add(a, b), at);
    store(args->results, OPERATION_MULTIPLY * args->items + item, mul(a, b), at);
    store(args->results, OPERATION_MULTIPLY_ADD * args->items + item, mad(a, b, a), at);
    store(args->results, OPERATION_DIVIDE * args->items + item, divide(a, b), at);
    store(args->results, OPERATION_THIRD * args->items + item, mul(a, literal(1.0 / 3)), at);
    store(args->results, OPERATION_SUBNORMAL * args->items + item, through_subnormal(a), at);
    store(args->results, OPERATION_ROOT * args->items + item, square_root(a), at);
}

KERNEL_TABLE(KERNEL_ENTRY(probe_rate), KERNEL_ENTRY(probe_arithmetic))
