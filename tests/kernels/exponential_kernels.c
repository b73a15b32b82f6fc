#include "numerics/dialect.h"
#include "numerics/functions.h"
#include "tests/kernels/exponential.h"

KERNEL(exponentiate, struct exponential_arguments)
{
    store(args->values, at.x, exponential(load(args->values, at.x, at)), at);
}

KERNEL_TABLE(KERNEL_ENTRY(exponentiate))
