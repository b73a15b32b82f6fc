/* A body that moves. The lattice goes on through it, and a force draws the fluid to the body's own
 * velocity. That drag grows smoothly as the surface nears a cell, so no cell is ever uncovered.
 *
 * A cell at a distance d from a flat wall has the velocity of a steady shear if its drag is
 * viscosity * (1 / d - 1), and a little more for what gets into the body. The lattice itself
 * weakens a drag s to s / (1 + lag * s / viscosity) (Ginzburg, Silva and Talon 2015), which is
 * undone. But that drag ends in a step, which would jolt each cell that the wall passes. So it is
 * kept under one that rises over ONSET_CELLS. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "numerics/functions.h"
#include "physics/flow/lbm/cover_arguments.h"

/* In cells: no drag acts further out. */
#define REACH 1.125
#define ONSET_CELLS 1.75

/* Of the difference in velocity, in a step. More would leave it ringing. */
#define STRONGEST_DRAG 4

struct triple {
    real along[3];
};

INLINE real real_of(int whole)
{
    return real_of_word((scalar_word)whole);
}

INLINE real within(real value, real least, real most)
{
    return choose(less(value, least), least, choose(less(most, value), most, value));
}

INLINE struct triple uniform_triple(const struct constant *given)
{
    const struct triple triple = {{uniform(given[0]), uniform(given[1]), uniform(given[2])}};
    return triple;
}

/* start + a x b */
INLINE struct triple add_cross(struct triple start, struct triple a, struct triple b)
{
    EACH (axis, 3)
        start.along[axis] =
            add(start.along[axis], sub(mul(a.along[(axis + 1) % 3], b.along[(axis + 2) % 3]),
                                       mul(a.along[(axis + 2) % 3], b.along[(axis + 1) % 3])));
    return start;
}

/* By straight lines between the table's entries, unless the first says that the wall is far. */
INLINE real distance_at(const struct cover_arguments *args, struct triple way, struct place at)
{
    real shares[3];
    int64_t index = 0, strides[3], stride = 1;
    EACH (axis, 3) {
        real place = uniform(args->table_center[axis]);
        EACH (along, 3)
            place = mad(uniform(args->to_table[axis][along]), way.along[along], place);
        place = within(place, literal(0), real_of(args->last[axis]));
        const int low = (int)leading_word(place);
        shares[axis] = sub(place, real_of(low));
        strides[axis] = low < args->last[axis] ? stride : 0;
        index += low * stride;
        stride *= args->last[axis] + 1;
    }
    real corners[8] = {load(args->table, index, at)};
    if (!less(magnitude(corners[0]), literal(2)))
        return corners[0];
    EACH (corner, 7) {
        const int bits = corner + 1;
        corners[bits] = load(args->table,
                             index + (bits & 1) * strides[0] + (bits >> 1 & 1) * strides[1] +
                                 (bits >> 2) * strides[2],
                             at);
    }
    EACH (axis, 3)
        EACH (pair, 4)
            if (pair < 4 >> axis)
                corners[pair] = mad(shares[axis], sub(corners[2 * pair + 1], corners[2 * pair]),
                                    corners[2 * pair]);
    return corners[0];
}

INLINE real drag_at(const struct cover_arguments *args, real distance)
{
    const real nearness = mad(literal(-1 / REACH), distance, literal(1));
    const real wanted = mul(uniform(args->viscosity), nearness);
    const real left = sub(distance, mul(uniform(args->lag), nearness));
    const real depth =
        within(mul(sub(literal(0.5), distance), literal(1 / ONSET_CELLS)), literal(0), literal(1));
    const real rising = mad(mul(mul(depth, depth), mul(depth, depth)), literal(STRONGEST_DRAG),
                            mul(literal(1.25), uniform(args->viscosity)));
    const real most = within(rising, literal(0), literal(STRONGEST_DRAG));
    return less(literal(0), distance) && less(wanted, mul(most, left)) ? divide(wanted, left)
                                                                       : most;
}

struct covering {
    struct triple way, other, force; /* `other` is what acts without this body */
    real filled;
};

/* False if the body does not reach the cell. */
INLINE bool find_covering(const struct cover_arguments *args, int64_t index, struct covering *found,
                          struct place at)
{
    EACH (axis, 3) {
        const int cell = axis == 0 ? at.x : axis == 1 ? at.y : at.z;
        found->way.along[axis] =
            add(real_of(args->first[axis] + cell), uniform(args->offset[axis]));
    }
    const real distance = distance_at(args, found->way, at);
    const real from_the_drag = add(distance, uniform(args->retreat));
    if (!less(from_the_drag, literal(REACH)) || args->cells.flags[index] != FLAG_FLUID)
        return false;
    found->filled = within(sub(literal(0.5), distance), literal(0), literal(1));

    struct triple slip =
        add_cross(uniform_triple(args->velocity), uniform_triple(args->spin), found->way);
    EACH (pair, MAX_DIRECTIONS / 2)
        if (args->cells.populations[2 * pair + 1]) {
            const real flux = sub(load_packed(args->cells.populations[2 * pair + 1], index, at),
                                  load_packed(args->cells.populations[2 * pair + 2], index, at));
            EACH (axis, 3)
                if (lattice_velocity(2 * pair + 1, axis))
                    slip.along[axis] =
                        sub(slip.along[axis],
                            lattice_velocity(2 * pair + 1, axis) > 0 ? flux : negate(flux));
        }
    const real drag = drag_at(args, from_the_drag),
               share = divide(drag, mad(literal(0.5), drag, literal(1)));
    EACH (axis, 3) {
        found->other.along[axis] =
            args->force[axis] ? load(args->force[axis], index, at) : literal(0);
        found->force.along[axis] =
            mul(share, mad(literal(-0.5), found->other.along[axis], slip.along[axis]));
    }
    return true;
}

INLINE void apply(const struct cover_arguments *args, int64_t index, const struct covering *found,
                  struct place at)
{
    EACH (axis, 3)
        if (args->force[axis])
            store(args->force[axis], index, add(found->other.along[axis], found->force.along[axis]),
                  at);
}

KERNEL(cover_cells, struct cover_arguments)
{
    const int64_t index = at.x + at.y * args->cells.row + at.z * args->cells.plane;
    struct covering found;
    if (!find_covering(args, index, &found, at))
        return;
    apply(args, index, &found, at);
    if (args->out && less(load(args->out, index, at), found.filled))
        store(args->out, index, found.filled, at);
}

/* The fluid outside gives the body what the force takes, less what moves the fluid within. */
KERNEL(measure_cover, struct cover_arguments)
{
    const struct triple none = {{literal(0), literal(0), literal(0)}},
                        spin = uniform_triple(args->spin);
    struct triple force = none, torque = none;
    for (struct place cell = {0, at.x, at.y, 1}; cell.x < args->length; cell.x++) {
        struct covering found;
        if (!find_covering(args, cell.x + cell.y * args->cells.row + cell.z * args->cells.plane,
                           &found, cell))
            continue;
        struct triple own = add_cross(uniform_triple(args->acceleration),
                                      uniform_triple(args->spin_change), found.way);
        own = add_cross(own, spin, add_cross(none, spin, found.way));
        EACH (axis, 3) {
            own.along[axis] = sub(mul(found.filled, sub(own.along[axis], found.other.along[axis])),
                                  found.force.along[axis]);
            force.along[axis] = add(force.along[axis], own.along[axis]);
        }
        torque = add_cross(torque, found.way, own);
    }
    EACH (value, LOAD_VALUES) {
        const int64_t place = (int64_t)value * args->rows + (int64_t)at.y * args->height + at.x;
        store(args->out, place,
              add(load(args->out, place, at),
                  value < 3 ? force.along[value % 3] : torque.along[value % 3]),
              at);
    }
}

KERNEL_TABLE(KERNEL_ENTRY(cover_cells), KERNEL_ENTRY(measure_cover))
