/* Kernels for the edges of the fluid: the layers at the domain's ends, and the links to bodies. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "physics/flow/fvm/momentum.h"

INLINE void apply_rule(const struct layer_rule *rule, int64_t point, int64_t in_profile,
                       const struct guard_slots *guard, struct word_sums *sums, struct place at)
{
    real value = uniform(rule->amount);
    if (rule->profile)
        value = mul(value, load(rule->profile, in_profile, at));
    if (rule->sign != 0) {
        const real source = load(rule->array, rule->source + point, at);
        value = add(value, rule->sign > 0 ? source : negate(source));
    }
    update(rule->array, rule->target + point, value, guard, sums, at);
}

KERNEL(blend_profiles, struct profile_arguments)
{
    real sum = literal(0);
    EACH (term, PROFILE_TERMS)
        if (args->terms[term])
            sum = mad(uniform(args->weights[term]), load(args->terms[term], at.x, at), sum);
    store(args->to, at.x, sum, at);
}

GUARDED_KERNEL(set_layers, struct layer_arguments)
{
    const int64_t point = at.x * args->inner_stride + at.y * args->outer_stride;
    EACH (number, MAX_LAYER_RULES) {
        if (number >= args->count)
            break;
        apply_rule(&args->rules[number], point, at.x + (int64_t)at.y * args->width, &args->guard,
                   sums, at);
    }
}

GUARDED_KERNEL(set_ends, struct end_arguments)
{
    EACH (axis, 3) {
        const struct end_layers *ends = &args->axes[axis];
        if (axis != at.y || at.x >= ends->points)
            continue;
        const int64_t point =
            at.x % ends->width * ends->inner_stride + at.x / ends->width * ends->outer_stride;
        EACH (number, 2)
            if (number < ends->count)
                apply_rule(&ends->rules[number], point, at.x, &args->guard, sums, at);
    }
}

/* Advection and diffusion then cancel on the face. */
GUARDED_KERNEL(straighten_inflow, struct intake_arguments)
{
    EACH (side, 2) {
        if (side != at.z || args->ends[side].inward == 0)
            continue;
        const int64_t line = at.y * args->stride[1], point = line + at.x * args->stride[0];
        const int64_t faces = args->ends[side].face + line;
        const int before = at.x - (at.x > args->first_cell),
                  after = at.x - (at.x > args->last_cell);
        const real sum = add(load(args->across, faces + before * args->stride[0], at),
                             load(args->across, faces + after * args->stride[0], at));
        const real inflow = args->ends[side].inward > 0 ? sum : negate(sum);
        const real viscous = uniform(args->viscous_speed);
        const real inner = load(args->along, args->ends[side].inner + point, at);
        const real ghost = mul(inner, divide(sub(viscous, inflow), add(viscous, inflow)));
        update(args->along, args->ends[side].ghost + point,
               choose(less(literal(0), inflow), ghost, inner), &args->guard, sums, at);
    }
}

KERNEL(sum_lines, struct line_sum_arguments)
{
    const int64_t first = at.x * args->spread[0] + at.y * args->spread[1];
    real sum = literal(0);
    for (int64_t i = 0, index = first; i < args->count; i++, index += args->stride)
        if (!args->kinds || args->kinds[index] == CELL_FLUID)
            sum = add(sum, load(args->from, index, at));
    store(args->to, at.x + at.y * args->spread[1], mul(uniform(args->factor), sum), at);
}

/* The slip that the walls' drag would act on in a step from here. The present slip would not do:
 * the projection has disturbed it a little, and the drag of a wall that is very near is huge. */
INLINE real coming_slip(const struct fvm_load_arguments *args, int component, int64_t index,
                        struct place at)
{
    const struct lattice *lattice = &args->lattice;
    const struct momentum *momentum = &args->momentum;
    const struct momentum_rates rates =
        rates_at(lattice, momentum, lattice->dimensions, component, index, at);
    const real change = add(add(rates.advection, rates.diffusion),
                            net_force(lattice, momentum, component, index, at));
    const real slip = sub(load(momentum->velocity[component], index, at),
                          load_or_zero(lattice->motion[component], index, at));
    return slip_after(literal(1), load(lattice->drag[component], index, at), add(slip, change));
}

KERNEL(measure_links, struct fvm_load_arguments)
{
    const struct lattice *lattice = &args->lattice;
    const struct momentum *momentum = &args->momentum;
    const struct wall_link link = args->links[at.x];
    const int64_t step = lattice->stride[link.axis], solid = link.index + link.sign * step;
    const int64_t upper = link.sign > 0 ? solid : link.index;

    real upward = mul(negate(uniform(momentum->advection[link.axis])),
                      advective_flux(lattice, momentum, link.component, link.axis, upper, at));
    if (link.axis == link.component)
        upward = mad(uniform(lattice->inverse_spacing[link.axis]),
                     sub(load(momentum->pressure, upper - step, at),
                         load_or_zero(args->mean_pressure, 0, at)),
                     upward);

    const void *velocity = momentum->velocity[link.component];
    const real shear = mul(uniform(momentum->diffusion[link.axis]),
                           sub(load(velocity, link.index, at), load(velocity, solid, at)));
    const real friction = link.imposed
                              ? shear
                              : mad(load(args->drags, at.x, at),
                                    coming_slip(args, link.component, link.index, at), shear);
    store(args->fluxes, at.x, add(friction, link.sign > 0 ? upward : negate(upward)), at);
}

KERNEL_TABLE(KERNEL_ENTRY(blend_profiles), KERNEL_ENTRY(set_layers), KERNEL_ENTRY(set_ends),
             KERNEL_ENTRY(straighten_inflow), KERNEL_ENTRY(sum_lines), KERNEL_ENTRY(measure_links))
