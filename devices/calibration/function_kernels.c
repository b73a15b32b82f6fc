/* exp and log, in a module of their own: a driver that fails on them must not cost the arithmetic.
 * The IEEE tiers use the platform's functions, as a user's kernel would. */
#define DIALECT_SCALAR
#include "devices/calibration/arguments.h"
#include "numerics/dialect.h"

#ifdef DIALECT_TIER_DF64
#include "numerics/df64/df64_math.h"
#define FUNCTION(name) orch_df64_##name
#else
#define FUNCTION WORD_FUNCTION
#endif

KERNEL(probe_functions, struct operation_arguments)
{
    const int item = at.y * PROBE_ROW + at.x;
    const real a = load(args->a, item, at);
    store(args->results, OPERATION_EXP * args->items + item, FUNCTION(exp)(a), at);
    store(args->results, OPERATION_LOG * args->items + item, FUNCTION(log)(a), at);
}

KERNEL_TABLE(KERNEL_ENTRY(probe_functions))
