/* One source for every tier and device. */
#define DIALECT_SCALAR /* one item at a time, so that it may branch */
#include "heat.h"
#include "numerics/dialect.h"

KERNEL(diffuse, struct heat_arguments)
{
    const real centre = load(args->now, at.x, at);
    const real left = at.x > 0 ? load(args->now, at.x - 1, at) : literal(0);
    const real right = at.x + 1 < args->cells ? load(args->now, at.x + 1, at) : literal(0);
    const real curvature = add(sub(left, centre), sub(right, centre));
    store(args->next, at.x, mad(uniform(args->rate), curvature, centre), at);
}

KERNEL_TABLE(KERNEL_ENTRY(diffuse))
