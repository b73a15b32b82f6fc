#include "numerics/dialect.h"
#include "tests/kernels/visit.h"

KERNEL(visit, struct visit_arguments)
{
    const int64_t index = ((int64_t)at.z * args->extent.y + at.y) * args->extent.x + at.x;
    store(args->counts, index, add(load(args->counts, index, at), uniform(args->amount)), at);
}

KERNEL_TABLE(KERNEL_ENTRY(visit))
