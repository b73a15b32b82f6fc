/* Iterative refinement: the residual in df64, around solves in single precision. */
#define DIALECT_LOOSE
#include "numerics/dialect.h"
#include "physics/flow/fvm/elliptic_arguments.h"

INLINE int64_t index_of(const struct refine_arguments *args, struct place at)
{
    return at.x + at.y * args->stride[1] + at.z * args->stride[2];
}

/* On the first pass the solution is zero, and its array still holds the source. */
KERNEL(form_residual, struct refine_arguments)
{
    const int64_t index = index_of(args, at);
    const real here = load(args->solution, index, at);
    real residual = here;
    if (args->first_pass) {
        store(args->source, index, here, at);
    } else {
        residual = sub(load(args->source, index, at), mul(uniform(args->shift), here));
        EACH (axis, 3) {
            const int64_t stride = args->stride[axis];
            if (!args->used[axis])
                continue;
            const real rise = sub(load(args->solution, index + stride, at), here);
            const real fall = sub(load(args->solution, index - stride, at), here);
            residual = mad(uniform(args->weights[axis]), add(rise, fall), residual);
        }
        residual = settle(residual);
    }
    if (at.count >= LANES)
        word_store(args->correction + index, residual.high);
    else
        word_store_where(args->correction + index, residual.high, live(at));
}

KERNEL(add_correction, struct refine_arguments)
{
    const int64_t index = index_of(args, at);
    const real correction = pair_of(word_load(args->correction + index, at), word_of(0));
    store(args->solution, index,
          args->first_pass ? correction : settle(add(load(args->solution, index, at), correction)),
          at);
}

KERNEL_TABLE(KERNEL_ENTRY(form_residual), KERNEL_ENTRY(add_correction))
