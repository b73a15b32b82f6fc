/* The terms of the momentum equation at a face, for kernels. Include it after the dialect. */
#ifndef PHYSICS_FLOW_FVM_MOMENTUM_H
#define PHYSICS_FLOW_FVM_MOMENTUM_H

#include "physics/flow/fvm/arguments.h"

/* The guard's sums hold every value of the two velocities and of the pressure, ghosts included, so
 * each store to those arrays is made by this. */
INLINE void update(void *array, int64_t index, real value, const struct guard_slots *guard,
                   struct word_sums *sums, struct place at)
{
    if (guard->stored) {
        sums->loaded += sum_of(load(array, index, at));
        sums->stored += sum_where(live(at), sum_of(value));
    }
    store(array, index, value, at);
}

/* Spelt out along x, so that the compiler sees neighbours there as constant offsets. */
INLINE int64_t step_along(const struct lattice *lattice, int axis)
{
    return axis == 0 ? 1 : lattice->stride[axis];
}

INLINE int64_t index_of(const struct lattice *lattice, struct place at)
{
    return at.x + at.y * lattice->stride[1] + at.z * lattice->stride[2];
}

INLINE real load_or_zero(const void *array, int64_t index, struct place at)
{
    return array ? load(array, index, at) : literal(0);
}

/* Along an axis, halfway between a value and the one before it. */
INLINE real gradient(const struct lattice *lattice, const void *values, int axis, int64_t index,
                     struct place at)
{
    const real rise =
        sub(load(values, index, at), load(values, index - step_along(lattice, axis), at));
    return mul(uniform(lattice->inverse_spacing[axis]), rise);
}

INLINE real divergence(const struct lattice *lattice, void *const *velocity, int64_t index,
                       struct place at)
{
    real sum = gradient(lattice, velocity[0], 0, index + 1, at);
    UNROLL
    for (int axis = 1; axis < 3; axis++)
        if (axis < lattice->dimensions)
            sum = add(sum,
                      gradient(lattice, velocity[axis], axis, index + lattice->stride[axis], at));
    return sum;
}

INLINE mask is_hidden(const void *drag, int64_t index, struct place at)
{
    return equal(load(drag, index, at), literal(FACE_HIDDEN));
}

/* Four times the flux of a component through the lower side, across `axis`, of its face's control
 * volume. Carrying the plain mean with the plain mean is what conserves kinetic energy. */
INLINE real advective_flux(const struct lattice *lattice, const struct momentum *momentum,
                           int component, int axis, int64_t index, struct place at)
{
    const void *carried = momentum->velocity[component], *carrier = momentum->velocity[axis];
    return mul(
        add(load(carrier, index, at), load(carrier, index - step_along(lattice, component), at)),
        add(load(carried, index, at), load(carried, index - step_along(lattice, axis), at)));
}

struct momentum_rates {
    real advection, diffusion;
};

INLINE struct momentum_rates rates_at(const struct lattice *lattice,
                                      const struct momentum *momentum, int dimensions,
                                      int component, int64_t index, struct place at)
{
    const void *velocity = momentum->velocity[component];
    const real here = load(velocity, index, at);
    struct momentum_rates rates;
    EACH (axis, 3) {
        if (axis > 0 && axis >= dimensions)
            break;
        const int64_t step = step_along(lattice, axis);
        const real outflow =
            sub(advective_flux(lattice, momentum, component, axis, index + step, at),
                advective_flux(lattice, momentum, component, axis, index, at));
        const real curvature = add(sub(load(velocity, index + step, at), here),
                                   sub(load(velocity, index - step, at), here));
        const real advection = uniform(momentum->advection[axis]);
        const real diffusion = uniform(momentum->diffusion[axis]);
        rates.advection = axis ? mad(advection, outflow, rates.advection) : mul(advection, outflow);
        rates.diffusion =
            axis ? mad(diffusion, curvature, rates.diffusion) : mul(diffusion, curvature);
    }
    return rates;
}

/* The body force less the gradient of the pressure that is known already. */
INLINE real net_force(const struct lattice *lattice, const struct momentum *momentum, int component,
                      int64_t index, struct place at)
{
    const real force = momentum->force[component] ? load(momentum->force[component], index, at)
                                                  : uniform(momentum->uniform_force[component]);
    if (!momentum->pressure)
        return force;
    return sub(force, gradient(lattice, momentum->pressure, component, index, at));
}

/* What is left of a face's speed relative to the walls beside it after their drag has acted,
 * implicitly, for `span`. */
INLINE real slip_after(real span, real drag, real relative_speed)
{
    return divide(relative_speed, mad(span, drag, literal(1)));
}

#endif
