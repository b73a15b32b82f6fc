/* The scalar's kernels that pick their way by item. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "physics/flow/coupled/arguments.h"

KERNEL(wrap_layers, struct wrap_arguments)
{
    const int64_t line = at.x * args->stride[0] + at.y * args->stride[1];
    const int to = at.z < args->layers ? -1 - at.z : args->size + at.z - args->layers;
    const int from = (to + SCALAR_LAYERS * args->size) % args->size;
    EACH (array, 3)
        if (args->arrays[array])
            store(args->arrays[array], line + to * args->stride[2],
                  load(args->arrays[array], line + from * args->stride[2], at), at);
}

struct crossing {
    real given, conductance, inflow, carried;
};

/* The potential is 0 on an opening. */
INLINE struct crossing cross(const struct edge_arguments *args, int number, struct place at)
{
    const struct edge_link link = args->links[number];
    const struct carrying *by = &args->part.by;
    const int64_t first = (int64_t)number * LINK_NUMBERS;
    struct crossing found = {load(args->numbers, first, at),
                             load(args->numbers, first + LINK_CONDUCTANCE, at), literal(0),
                             literal(0)};
    EACH (face, 6)
        if (face == link.face) {
            found.given = uniform(args->levels[face]);
            EACH (term, VALUE_TERMS)
                found.given = mad(uniform(args->weights[face][term]),
                                  load(args->numbers, first + term, at), found.given);
        }
    EACH (axis, 3)
        if (link.outward && axis == link.axis) {
            const real inverse = uniform(by->inverse_spacing[axis]);
            const real velocity = load(by->velocity[axis], link.carried, at);
            const real potential = load(args->part.from.potential, link.cell, at);
            found.inflow = mul(inverse, sub(link.outward < 0 ? velocity : negate(velocity),
                                            mul(add(inverse, inverse), potential)));
        }
    const bool brings = link.fixed && less(literal(0), found.inflow);
    found.carried =
        mul(found.inflow, brings ? found.given : load(args->part.from.value, link.cell, at));
    return found;
}

/* After the cells' own part. A fixed value acts implicitly, since a wall may be very near. The
 * first of a cell's links does them all. */
GUARDED_KERNEL(cross_edges, struct edge_arguments)
{
    const struct transport_arguments *part = &args->part;
    const int64_t cell = args->links[at.x].cell;
    if (at.x > 0 && args->links[at.x - 1].cell == cell)
        return;
    real carried = literal(0), inflow = literal(0), conductance = literal(0), pull = literal(0);
    const real value = load(part->next_value, cell, at);
    for (int number = at.x; number < args->count && args->links[number].cell == cell; number++) {
        const struct crossing link = cross(args, number, at);
        carried = add(carried, link.carried);
        inflow = add(inflow, link.inflow);
        conductance = add(conductance, link.conductance);
        pull = mad(link.conductance, sub(link.given, value), pull);
    }
    const real share = uniform(args->share);
    const real gain = divide(mad(share, pull, mul(uniform(part->now), carried)),
                             mad(share, conductance, literal(1)));
    replace(part->next_value, cell, add(value, gain), sums, at);
    replace(part->from.rate, cell, add(load(part->from.rate, cell, at), carried), sums, at);
    replace(part->next_potential, cell,
            sub(load(part->next_potential, cell, at), mul(uniform(part->relaxation), inflow)), sums,
            at);
}

KERNEL(measure_edges, struct edge_arguments)
{
    const struct edge_link link = args->links[at.x];
    const struct crossing found = cross(args, at.x, at);
    const real value = load(args->part.from.value, link.cell, at);
    store(args->fluxes, link.slot, mul(found.conductance, sub(found.given, value)), at);
    store(args->fluxes, link.slot + link.slots, found.carried, at);
    store(args->fluxes, link.slot + 2 * (int64_t)link.slots, found.inflow, at);
}

INLINE real larger(real a, real b)
{
    return choose(less(a, b), b, a);
}

/* The sum keeps what each addition loses, so that it shows the scalar to be conserved. */
KERNEL(measure_rows, struct row_arguments)
{
    const struct scalar_arrays *scalar = &args->scalar;
    const int64_t first = at.x * scalar->stride[1] + at.y * scalar->stride[2];
    real figures[4] = {literal(0), literal(0), literal(0), literal(0)}, lost = literal(0);
    for (int64_t index = first; index < first + args->length; index++) {
        if (scalar->cells[index] != CELL_OPEN)
            continue;
        const real value = load(scalar->value, index, at), term = add(value, lost),
                   sum = add(figures[0], term);
        lost = sub(term, sub(sum, figures[0]));
        figures[0] = sum;
        figures[1] = mad(value, value, figures[1]);
        figures[2] = larger(figures[2], add(uniform(args->shift), value));
        figures[3] = larger(figures[3], sub(uniform(args->shift), value));
    }
    EACH (figure, 4)
        store(args->figures, (int64_t)figure * args->rows + (int64_t)at.y * args->height + at.x,
              figures[figure], at);
}

KERNEL_TABLE(KERNEL_ENTRY(wrap_layers), KERNEL_ENTRY(cross_edges), KERNEL_ENTRY(measure_edges),
             KERNEL_ENTRY(measure_rows))
