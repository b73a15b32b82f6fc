/* The kernels of a Runge-Kutta stage: predict the velocity, then project it. */
#define DIALECT_LOOSE
#include "numerics/dialect.h"
#include "physics/flow/fvm/momentum.h"

/* A solid face moves with its body, and a face beside one is dragged along. */
INLINE real restrain(const struct lattice *lattice, int component, real span, real free,
                     int64_t index, struct place at)
{
    const real drag = load(lattice->drag[component], index, at);
    if (mask_all(equal(drag, literal(0))))
        return free;
    const real motion = load_or_zero(lattice->motion[component], index, at);
    const real dragged = add(motion, slip_after(span, drag, sub(free, motion)));
    return choose(less(drag, literal(0)), motion, choose(equal(drag, literal(0)), free, dragged));
}

INLINE void predict(const struct predict_arguments *args, int dimensions, struct word_sums *sums,
                    struct place at)
{
    const struct lattice *lattice = &args->lattice;
    const int64_t index = index_of(lattice, at);

    /* All the stencils come before the first branch or store, so that they share their loads. */
    struct momentum_rates rates[3];
    EACH (component, dimensions)
        rates[component] = rates_at(lattice, &args->momentum, dimensions, component, index, at);

    EACH (component, dimensions) {
        real rate = rates[component].advection;
        real force = net_force(lattice, &args->momentum, component, index, at);
        if (args->implicit)
            force = add(force, rates[component].diffusion);
        else
            rate = add(rate, rates[component].diffusion);

        real result = mad(uniform(args->now), rate, mul(uniform(args->span), force));
        if (args->reads_history) {
            const real earlier = load(args->history[component], index, at);
            sums->loaded += sum_of(earlier);
            result = mad(uniform(args->before), earlier, result);
        }
        if (args->writes_history)
            sums->stored += store_packed_summed(args->history[component], index, settle(rate), at);
        if (!args->implicit)
            result = add(load(args->momentum.velocity[component], index, at), result);
        if (lattice->kinds)
            result = restrain(lattice, component, uniform(args->span), result, index, at);
        update(args->predicted[component], index, settle(result), &args->guard, sums, at);
    }
}

GUARDED_KERNEL(predict_2d, struct predict_arguments)
{
    predict(args, 2, sums, at);
}

GUARDED_KERNEL(predict_3d, struct predict_arguments)
{
    predict(args, 3, sums, at);
}

GUARDED_KERNEL(accumulate, struct accumulate_arguments)
{
    const int64_t index = index_of(&args->lattice, at);
    EACH (axis, 3)
        if (axis < args->lattice.dimensions)
            update(args->to[axis], index,
                   settle(add(load(args->to[axis], index, at), load(args->from[axis], index, at))),
                   &args->guard, sums, at);
}

INLINE real unless_dry(const struct lattice *lattice, real value, int64_t index, struct place at)
{
    if (!lattice->kinds)
        return value;
    return choose(flags_equal(lattice->kinds, index, CELL_DRY, at), literal(0), value);
}

KERNEL(form_source, struct projection_arguments)
{
    const struct lattice *lattice = &args->lattice;
    const int64_t index = index_of(lattice, at);
    const real outflow = divergence(lattice, args->from, index, at);
    store(args->potential, index, settle(unless_dry(lattice, negate(outflow), index, at)), at);
}

GUARDED_KERNEL(correct, struct projection_arguments)
{
    const struct lattice *lattice = &args->lattice;
    const int64_t index = index_of(lattice, at);
    EACH (axis, 3) {
        if (axis >= lattice->dimensions)
            break;
        const real predicted = load(args->from[axis], index, at);
        real corrected = sub(predicted, gradient(lattice, args->potential, axis, index, at));
        if (lattice->kinds)
            corrected = choose(is_hidden(lattice->drag[axis], index, at), predicted, corrected);
        update(args->to[axis], index, settle(corrected), &args->guard, sums, at);
    }
}

GUARDED_KERNEL(update_pressure, struct pressure_arguments)
{
    const struct lattice *lattice = &args->lattice;
    const int64_t index = index_of(lattice, at);
    real pressure = mul(uniform(args->inverse_span), load(args->potential, index, at));
    EACH (axis, 3) {
        if (!args->implicit || axis >= lattice->dimensions)
            break;
        const real bend =
            sub(gradient(lattice, args->potential, axis, index + step_along(lattice, axis), at),
                gradient(lattice, args->potential, axis, index, at));
        const real laplacian = mul(uniform(lattice->inverse_spacing[axis]), bend);
        pressure = sub(pressure, mul(uniform(args->implicit_viscosity), laplacian));
    }
    if (args->adds)
        pressure = add(load(args->pressure, index, at), pressure);
    update(args->pressure, index, settle(unless_dry(lattice, pressure, index, at)), &args->guard,
           sums, at);
}

KERNEL_TABLE(KERNEL_ENTRY(predict_2d), KERNEL_ENTRY(predict_3d), KERNEL_ENTRY(accumulate),
             KERNEL_ENTRY(form_source), KERNEL_ENTRY(correct), KERNEL_ENTRY(update_pressure))
