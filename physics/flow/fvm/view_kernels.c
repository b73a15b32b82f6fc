/* The kernels behind the views of physics/flow/solver/solver.h. */
#define DIALECT_NO_SPILLS
#include <assert.h>

#include "numerics/dialect.h"
#include "physics/flow/fvm/momentum.h"
#include "physics/flow/sample/search_kernels.h"

GUARDED_KERNEL(copy_component, struct copy_arguments)
{
    real value =
        load(args->from, at.x + at.y * args->from_stride[1] + at.z * args->from_stride[2], at);
    if (args->drag) {
        const int64_t face = at.x + at.y * args->lattice_stride[1] + at.z * args->lattice_stride[2];
        value =
            choose(is_hidden(args->drag, face, at), load_or_zero(args->hidden, face, at), value);
    }
    update(args->to, at.x + at.y * args->to_stride[1] + at.z * args->to_stride[2], value,
           &args->guard, sums, at);
}

INLINE void put(const struct fvm_view_arguments *args, int field, real value, mask fluid,
                struct place at)
{
    const int64_t row = (int64_t)at.z * args->height + at.y;
    store(args->view, (row * args->field_count + field) * args->width + at.x,
          choose(fluid, value, literal(0)), at);
}

/* The sum of (du_a/dx_b + du_b/dx_a)^2 over the cell's four edges along the third axis. */
INLINE real shear_squares(const struct fvm_view_arguments *args, int a, int b, int64_t index,
                          struct place at)
{
    const struct lattice *lattice = &args->lattice;
    real sum = literal(0);
    for (int corner = 0; corner < 4; corner++) {
        const int64_t edge =
            index + (corner & 1) * lattice->stride[a] + (corner >> 1) * lattice->stride[b];
        const real shear = add(gradient(lattice, args->velocity[a], b, edge, at),
                               gradient(lattice, args->velocity[b], a, edge, at));
        sum = mad(shear, shear, sum);
    }
    return sum;
}

INLINE mask is_fluid(const struct lattice *lattice, int64_t index, struct place at)
{
    return lattice->kinds ? flags_equal(lattice->kinds, index, CELL_FLUID, at) : live(at);
}

/* The Courant number over its limit. */
INLINE real instability(const struct fvm_view_arguments *args, struct place at)
{
    const struct lattice *lattice = &args->lattice;
    const int64_t index = index_of(lattice, at);
    real courant = literal(0);
    for (int axis = 0; axis < lattice->dimensions; axis++) {
        const real lower = load(args->velocity[axis], index, at);
        const real upper = load(args->velocity[axis], index + lattice->stride[axis], at);
        const real mean_speed = mul(literal(0.5), add(magnitude(lower), magnitude(upper)));
        courant = mad(uniform(lattice->inverse_spacing[axis]), mean_speed, courant);
    }
    return choose(is_fluid(lattice, index, at), mul(uniform(args->inverse_limit), courant),
                  literal(0));
}

INLINE void put_diagnostics(const struct fvm_view_arguments *args, int64_t index, mask fluid,
                            struct place at)
{
    const struct lattice *lattice = &args->lattice;
    real squares = literal(0), stretches = literal(0), shears = literal(0);
    for (int axis = 0; axis < lattice->dimensions; axis++) {
        const real lower = load(args->velocity[axis], index, at);
        const real upper = load(args->velocity[axis], index + lattice->stride[axis], at);
        const real inverse_spacing = uniform(lattice->inverse_spacing[axis]);
        const real stretch = mul(inverse_spacing, sub(upper, lower));
        squares = add(squares, mad(lower, lower, mul(upper, upper)));
        stretches = mad(stretch, stretch, stretches);
        for (int other = 0; other < axis; other++)
            shears = add(shears, shear_squares(args, axis, other, index, at));
    }
    const real strain = mad(literal(2), stretches, mul(literal(0.25), shears));
    put(args, FIELD_ENERGY, mul(literal(0.25), squares), fluid, at);
    put(args, FIELD_DISSIPATION, mul(uniform(args->viscosity), strain), fluid, at);
    put(args, FIELD_DIVERGENCE, divergence(lattice, args->velocity, index, at), fluid, at);
    put(args, FIELD_INSTABILITY, instability(args, at), fluid, at);
}

static_assert((int)LANES <= MEAN_COPIES, "every lane has a copy of the mean");

INLINE void put_end_face(const struct fvm_view_arguments *args, int axis, int64_t index,
                         struct place at)
{
    const int64_t face = index + args->end_side * args->lattice.stride[axis];
    const mask solid = less(load_or_zero(args->lattice.drag[axis], face, at), literal(0));
    put(args, axis, load(args->velocity[axis], face, at), mask_not(solid), at);
}

KERNEL(view_fields, struct fvm_view_arguments)
{
    const struct lattice *lattice = &args->lattice;
    const int64_t index = index_of(lattice, at);
    const mask fluid = is_fluid(lattice, index, at);
    EACH (axis, 3) {
        const real sum = add(load_or_zero(args->velocity[axis], index, at),
                             load_or_zero(args->velocity[axis], index + lattice->stride[axis], at));
        if (axis == args->end_axis)
            put_end_face(args, axis, index, at);
        else
            put(args, axis, mul(literal(0.5), sum), fluid, at);
    }
    put(args, FIELD_PRESSURE,
        sub(load(args->pressure, index, at), load_or_zero(args->mean_pressure, 0, at)), fluid, at);
    if (args->field_count == FIELD_COUNT)
        put_diagnostics(args, index, fluid, at);
}

SEARCH_KERNEL(find_least_stable, struct fvm_search_arguments, instability)

KERNEL_TABLE(KERNEL_ENTRY(copy_component), KERNEL_ENTRY(view_fields),
             KERNEL_ENTRY(find_least_stable))
