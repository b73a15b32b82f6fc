/* The momentum that links hand to bodies, summed in double precision whatever the tier. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "physics/flow/lbm/arguments.h"

INLINE real population(const struct load_arguments *args, int64_t place, struct place at)
{
    if (args->halves)
        return (real)(float_of_half(((const half_bits *)args->lattice)[place]) * (1 / HALF_SCALE));
    return load_widened(args->lattice, args->storage, place, at);
}

/* For a run: the momentum that it hands over, and the same weighted by x from its first link. */
enum { RUN_MOMENTUM = 0, RUN_MOMENT = 3, RUN_SUMS = 6 };

/* A link's momentum acts along the link, so the arm to its cell serves as well as that to the
 * wall. */
INLINE void store_term(const struct load_arguments *args, const real sums[RUN_SUMS],
                       struct place at)
{
    const double *arm = args->runs[at.x].arm, *at_rest = args->runs[at.x].at_rest;
    double *term = args->terms + (int64_t)at.x * LOAD_VALUES;
    real force[3], moment[3];
    EACH (axis, 3) {
        force[axis] = mul(args->force_unit, sums[RUN_MOMENTUM + axis]);
        moment[axis] = mul(mul(args->force_unit, sums[RUN_MOMENT + axis]), args->spacing);
    }
    const real along_row[3] = {0, negate(moment[2]), moment[1]};
    EACH (axis, 3) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        const real torque = sub(mul(arm[next], force[last]), mul(arm[last], force[next]));
        term[axis] = add(force[axis], at_rest[axis]);
        term[3 + axis] = axis == 2 || args->dimensions == 3
                             ? add(add(torque, along_row[axis]), at_rest[3 + axis])
                             : 0;
    }
}

KERNEL(sum_loads, struct load_arguments)
{
    const struct link_run run = args->runs[at.x].links;
    const uint64_t *links = (run.blended ? args->blends : args->copies) + run.first;
    const bool is_gap = run.gap_gain[0] != 0 || run.gap_gain[1] != 0 || run.gap_gain[2] != 0;
    real sums[RUN_SUMS] = {0, 0, 0, 0, 0, 0};
    for (int link = 0; link < run.count; link++) {
        const struct link_rule *rule = &args->rules[link_rule_index(links[link])];
        if (!(links[link] & 7 * LINK_LOADS_X))
            continue;
        const int64_t cell = link_cell(links[link]);
        const real x = (real)(int)(cell - link_cell(links[0]));
        const struct sparse_lattice *sparse = &args->sparse;
        const bool is_sparse = sparse->map;
        const real returned =
            population(args, link_target(sparse, is_sparse, false, rule, cell), at);
        const bool in_place = is_sparse && rule->folds && !run.blended;
        const real sent =
            args->collided && !in_place
                ? population(args, link_source(sparse, is_sparse, rule, cell, FROM), at)
                : returned;
        EACH (axis, 3) {
            const int toward = links[link] & LINK_LOADS_X << axis ? rule->toward[axis] : 0;
            const real momentum =
                mul(is_gap ? run.gap_gain[axis] : (real)toward, add(sent, returned));
            sums[RUN_MOMENTUM + axis] = add(sums[RUN_MOMENTUM + axis], momentum);
            sums[RUN_MOMENT + axis] = mad(x, momentum, sums[RUN_MOMENT + axis]);
        }
    }
    store_term(args, sums, at);
}

KERNEL_TABLE(KERNEL_ENTRY(sum_loads))
