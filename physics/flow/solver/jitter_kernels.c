#include "numerics/dialect.h"
#include "orchestrator/boxes/mix.h"
#include "physics/flow/solver/jitter_arguments.h"

KERNEL(jitter, struct jitter_arguments)
{
    const int64_t index = (int64_t)at.y * JITTER_RUN + at.x;
    if (args->count - index < at.count)
        at.count = (int)(args->count - index);
    const int64_t place = (int64_t)(mix_bits(args->key + (uint64_t)at.y) % JITTER_PLACES);
    const real value = load_packed(args->values, index, at);
    store_packed(args->values, index, mad(value, load(args->noise, place + at.x, at), value), at);
}

KERNEL_TABLE(KERNEL_ENTRY(jitter))
