/* The couplings' kernels that visit every cell. */
#include "numerics/dialect.h"
#include "orchestrator/boxes/mix.h"
#include "physics/flow/coupled/arguments.h"
#include "physics/flow/solver/jitter_arguments.h"

INLINE int64_t index_in(const int64_t *stride, struct place at)
{
    return at.x + at.y * stride[1] + at.z * stride[2];
}

INLINE real only(mask set, real value)
{
    return choose(set, value, literal(0));
}

KERNEL(set_force, struct force_arguments)
{
    const struct scalar_arrays *scalar = &args->scalar;
    const int64_t index = index_in(scalar->stride, at);
    real force = uniform(args->uniform);
    EACH (mode, FORCE_MODES)
        if (args->modes[mode])
            force = mad(uniform(args->weights[mode]), load(args->modes[mode], index, at), force);
    if (scalar->value) {
        real value = load(scalar->value, index, at);
        if (args->behind) {
            const mask both =
                mask_and(flags_equal(scalar->cells, index, CELL_OPEN, at),
                         flags_equal(scalar->cells, index - args->behind, CELL_OPEN, at));
            value = add(value, load(scalar->value, index - args->behind, at));
            value = choose(both, mul(literal(0.5), value), value);
        }
        force = mad(uniform(args->buoyancy), value, force);
    }
    store(args->force, index_in(args->stride, at), force, at);
}

/* From the upwind cell's value to the face's, by the rise behind that cell and the rise across the
 * face. It is of third order where they are alike, and makes no new extreme. */
INLINE real limited_rise(real behind, real across)
{
    const real smooth = mul(literal(1.0 / 6), add(behind, add(across, across)));
    const real least = choose(less(magnitude(behind), magnitude(across)), behind, across);
    const mask rising = less(literal(0), across);
    const mask agree = mask_or(mask_and(rising, less(literal(0), behind)),
                               mask_and(mask_not(rising), less(behind, literal(0))));
    return only(agree, choose(less(magnitude(least), magnitude(smooth)), least, smooth));
}

struct cell_change {
    real advection, diffusion, outflow;
};

/* Both cells at a face work out the same bits for it. */
INLINE void cross_faces(const struct transport_arguments *args, int axis,
                        struct cell_change *change, struct place at)
{
    const struct scalar_arrays *from = &args->from;
    const struct carrying *by = &args->by;
    const int64_t index = index_in(from->stride, at), step = axis ? from->stride[axis] : 1;
    const int64_t carried = index_in(by->stride, at), stride = axis ? by->stride[axis] : 1;
    const real inverse = uniform(by->inverse_spacing[axis]);
    real values[5], rises[4];
    mask open[5];
    EACH (cell, 5) {
        values[cell] = load(from->value, index + (cell - 2) * step, at);
        open[cell] = flags_equal(from->cells, index + (cell - 2) * step, CELL_OPEN, at);
    }
    EACH (face, 4)
        rises[face] =
            only(mask_and(open[face], open[face + 1]), sub(values[face + 1], values[face]));

    real flows[2], fluxes[2], spreads[2];
    EACH (side, 2) {
        const int64_t upper = index + side * step, face = carried + side * stride;
        real velocity = load(by->velocity[axis], face, at);
        if (!by->staggered)
            velocity =
                mul(literal(0.5), add(velocity, load(by->velocity[axis], face - stride, at)));
        const real fall =
            sub(load(from->potential, upper - step, at), load(from->potential, upper, at));
        flows[side] = only(open[1 + 2 * side], mad(inverse, fall, velocity));

        const mask upward = less(literal(0), flows[side]);
        const real rise =
            limited_rise(choose(upward, rises[side], rises[side + 2]), rises[side + 1]);
        fluxes[side] = mul(
            flows[side], choose(upward, add(values[side + 1], rise), sub(values[side + 2], rise)));
        spreads[side] = rises[side + 1];
        if (by->cover) {
            const real below = load(by->cover, face - stride, at),
                       above = load(by->cover, face, at);
            spreads[side] =
                mul(spreads[side], sub(literal(1), choose(less(below, above), above, below)));
        }
    }
    change->advection = mad(inverse, sub(fluxes[0], fluxes[1]), change->advection);
    change->outflow = mad(inverse, sub(flows[1], flows[0]), change->outflow);
    change->diffusion =
        mad(uniform(args->diffusion[axis]), sub(spreads[1], spreads[0]), change->diffusion);
}

INLINE void renew(void *to, int64_t index, real old, real value, struct word_sums *sums,
                  struct place at)
{
    sums->loaded += sum_of(old);
    sums->stored += sum_where(live(at), sum_of(value));
    store(to, index, value, at);
}

GUARDED_KERNEL(transport, struct transport_arguments)
{
    const struct scalar_arrays *from = &args->from;
    const int64_t index = index_in(from->stride, at);
    const mask open = flags_equal(from->cells, index, CELL_OPEN, at);
    struct cell_change change = {literal(0), literal(0), literal(0)};
    if (mask_any(open)) {
        EACH (axis, 3)
            if (axis < args->by.dimensions)
                cross_faces(args, axis, &change, at);
    }
    const real value = load(from->value, index, at), rate = load(from->rate, index, at),
               potential = load(from->potential, index, at);
    const real gain = mad(uniform(args->now), change.advection,
                          mad(uniform(args->before), rate, change.diffusion));
    renew(args->next_value, index, value, only(open, add(value, gain)), sums, at);
    renew(from->rate, index, rate, only(open, change.advection), sums, at);
    renew(args->next_potential, index, potential,
          only(open, mad(uniform(args->relaxation), change.outflow, potential)), sums, at);
}

GUARDED_KERNEL(scalar_errand, struct errand_arguments)
{
    const struct scalar_arrays *scalar = &args->scalar;
    const int64_t index = index_in(scalar->stride, at);
    EACH (part, 3) {
        if (part >= args->count)
            break;
        void *array = part == 0 ? scalar->value : part == 1 ? scalar->rate : scalar->potential;
        const int64_t shown = at.x + at.y * args->row + at.z * args->plane + part * args->component;
        const real value = load(array, index, at);
        if (args->errand == EXPORT_SCALAR) {
            store(args->view, shown, value, at);
        } else if (args->errand == IMPORT_SCALAR) {
            const mask open = flags_equal(scalar->cells, index, CELL_OPEN, at);
            renew(array, index, value, only(open, load(args->view, shown, at)), sums, at);
        } else if (args->errand == ADD_NOISE) {
            const uint64_t run = (uint64_t)(index - at.x % JITTER_RUN);
            const int64_t place = (int64_t)(mix_bits(args->key + run) % JITTER_PLACES);
            const real noise = load(args->view, place + at.x % JITTER_RUN, at);
            renew(array, index, value, mad(value, noise, value), sums, at);
        } else if (args->errand == ADD_AS_STORED) {
            sums->stored += sum_of(value);
        } else {
            sums->loaded += sum_of(value);
        }
    }
}

KERNEL_TABLE(KERNEL_ENTRY(set_force), KERNEL_ENTRY(transport), KERNEL_ENTRY(scalar_errand))
