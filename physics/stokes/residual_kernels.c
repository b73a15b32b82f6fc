/* The residual, in the run's tier. Its matrix is never stored: each entry is made where it is used.
 */
#define DIALECT_LOOSE
#define DIALECT_NO_SPILLS
#include "numerics/dialect.h"
#include "physics/stokes/stokeslet.h"

/* Extent {count, SUM_PARTS, lines / ITEM_LINES}. */
KERNEL(induce_velocities, struct stokeslet_arguments)
{
    const int count = args->count, share = (count + SUM_PARTS - 1) / SUM_PARTS;
    const int end = (at.y + 1) * share < count ? (at.y + 1) * share : count;
    const int64_t first_line = (int64_t)at.z * ITEM_LINES;
    real own[POINT_LINES], velocity[ITEM_LINES];
    load_point(args->points, count, own, at);
    EACH (line, ITEM_LINES)
        velocity[line] = literal(0);

    for (int other = at.y * share; other < end; other++) {
        const struct stokeslet stokeslet = stokeslet_between(own, args->points, count, other);
        EACH (motion, MOTIONS_AT_ONCE) {
            real force[3];
            EACH (axis, 3)
                force[axis] =
                    load_one(args->forces, (first_line + 3 * motion + axis) * count + other);
            const real *apart = stokeslet.apart;
            const real along =
                mul(stokeslet.along_line,
                    mad(force[2], apart[2], mad(force[1], apart[1], mul(force[0], apart[0]))));
            EACH (axis, 3) {
                real *sum = &velocity[3 * motion + axis];
                *sum = mad(along, apart[axis], mad(stokeslet.along_force, force[axis], *sum));
            }
        }
    }
    EACH (line, ITEM_LINES)
        store(args->induced, ((int64_t)at.y * args->lines + first_line + line) * count + at.x,
              settle(velocity[line]), at);
}

/* Extent {count, lines, 1}, as for the next. */
KERNEL(subtract_induced, struct stokeslet_arguments)
{
    const int64_t index = (int64_t)at.y * args->count + at.x;
    const real blob = load(args->points, (int64_t)BLOB_LINE * args->count + at.x, at);
    const real shift = divide(literal(2 * DIAGONAL_SHIFT), square_root(add(blob, blob)));
    real residual = sub(load(args->wanted, index, at), mul(shift, load(args->forces, index, at)));
    for (int part = 0; part < SUM_PARTS; part++)
        residual = sub(residual,
                       load(args->induced, (int64_t)part * args->lines * args->count + index, at));
    store(args->change, index, settle(residual), at);
}

GUARDED_KERNEL(correct_forces, struct stokeslet_arguments)
{
    const int64_t index = (int64_t)at.y * args->count + at.x;
    replace(args->forces, index,
            settle(add(load(args->forces, index, at), load(args->change, index, at))), sums, at);
}

KERNEL_TABLE(KERNEL_ENTRY(induce_velocities), KERNEL_ENTRY(subtract_induced),
             KERNEL_ENTRY(correct_forces))
