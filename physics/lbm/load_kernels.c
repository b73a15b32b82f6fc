/* The momentum that links hand to bodies, summed in double precision whatever the tier. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "physics/lbm/arguments.h"

INLINE real population(const struct load_arguments *args, int64_t place, struct place at)
{
    if (args->halves)
        return (real)(float_of_half(((const half_bits *)args->lattice)[place]) * (1 / HALF_SCALE));
    return load_widened(args->lattice, args->storage, place, at);
}

KERNEL(sum_loads, struct load_arguments)
{
    const struct link_run run = args->runs[at.x];
    const uint64_t *links = (run.blended ? args->blends : args->copies) + run.first;
    real sums[RUN_SUMS] = {0, 0, 0, 0, 0, 0};
    for (int link = 0; link < run.count; link++) {
        const struct link_rule *rule = &args->rules[link_rule_index(links[link])];
        if (!rule->load[0] && !rule->load[1] && !rule->load[2])
            continue;
        const int64_t cell = link_cell(links[link]);
        const real x = (real)(int)(cell - link_cell(links[0]));
        const real returned = population(args, cell + rule->to, at);
        const real sent = args->collided ? population(args, cell + rule->from, at) : returned;
        EACH (axis, 3) {
            const real momentum = mul((real)rule->load[axis], add(sent, returned));
            sums[RUN_MOMENTUM + axis] = add(sums[RUN_MOMENTUM + axis], momentum);
            sums[RUN_MOMENT + axis] = mad(x, momentum, sums[RUN_MOMENT + axis]);
        }
    }
    EACH (sum, RUN_SUMS)
        store(args->sums, (int64_t)at.x * RUN_SUMS + sum, sums[sum], at);
}

KERNEL_TABLE(KERNEL_ENTRY(sum_loads))
