/* Uses everything that a target of the dialect supplies. */
#include "devices/cpu/check_arguments.h"
#include "numerics/dialect.h"
#if WORD_BITS == 64
#include "numerics/widen.h"
#endif

KERNEL(check_dialect, struct check_arguments)
{
    const real a = load(args->a, at.x, at), b = load(args->b, at.x, at);
    const mask flagged = flags_equal(args->flags, at.x, 1, at);
    const real root = square_root(magnitude(mad(a, b, literal(-1.0 / 3))));
    store(args->results, at.x, divide(sub(root, a), b), at);

    const mask chosen = mask_or(mask_and(less(a, b), mask_not(flagged)), equal(a, b));
    store(args->results, CHECK_ITEMS + at.x, choose(chosen, root, negate(a)), at);

    if (mask_all(flagged))
        store(args->results, 2 * CHECK_ITEMS + at.x, root, at);
    else if (mask_any(flagged))
        store_where(args->results, 2 * CHECK_ITEMS + at.x, root, flagged);

#ifdef DIALECT_TIER_F16S
    void *halves = (stored *)args->results + 3 * CHECK_ITEMS;
    store_packed(halves, at.x, a, at);
    store_packed_where(halves, at.x, mul(literal(1e-8), b), flagged);
    store(args->results, 4 * CHECK_ITEMS + at.x, load_packed(halves, at.x, at), at);
#elif WORD_BITS == 64
    store(args->results, 3 * CHECK_ITEMS + at.x,
          load_widened(args->floats, STORAGE_FLOAT, at.x, at), at);
    real high, low;
    load_parts(args->floats, STORAGE_FLOAT_PAIR, at.x, at, &high, &low);
    store(args->results, 4 * CHECK_ITEMS + at.x, sub(high, low), at);
#endif
}

KERNEL_TABLE(KERNEL_ENTRY(check_dialect))
