/* Velocity Verlet: `drift`, then the pair forces, then `kick`. */
#define DIALECT_NO_SPILLS
#include "numerics/dialect.h"
#include "physics/particles/points.h"

/* In edges of the box. Beyond it, f32 would soon have no digits left for a place within one. */
#define FARTHEST 0x1p21

INLINE void load_vector(const struct particle_arrays *arrays, int lines, real vector[3],
                        struct place at)
{
    EACH (axis, 3)
        vector[axis] = load(arrays->particles, (lines + axis) * arrays->stride + at.x, at);
}

INLINE void replace_vector(const struct particle_arrays *arrays, int lines, const real vector[3],
                           struct word_sums *sums, struct place at)
{
    EACH (axis, 3)
        replace(arrays->particles, (lines + axis) * arrays->stride + at.x, vector[axis], sums, at);
}

INLINE struct lane_indices slots_at(const struct particle_arrays *arrays, struct place at)
{
    return (struct lane_indices){arrays->slots + at.x, arrays->limit};
}

/* Halts unless every live lane is `sound`, which NaN is not. */
INLINE void watch_for_runaway(const struct motion_arguments *args, mask sound, struct place at)
{
    if (!mask_any(mask_and(live(at), mask_not(sound))))
        return;
    args->arrays.signals->runaway = 1 + at.x;
    args->arrays.signals->halt = args->turn;
}

INLINE void scatter_point(const struct particle_arrays *arrays, const struct wrapped_point *point,
                          struct word_sums *sums, struct place at)
{
    const struct lane_indices slots = slots_at(arrays, at);
    const struct wrapped_point old = gather_point(arrays->points, slots);
    EACH (axis, 3) {
        sums->loaded += sum_where(live(at), sum_of(old.along[axis]));
        sums->stored += sum_where(live(at), sum_of(point->along[axis]));
        scatter(arrays->points, POINT_VALUES, axis, slots, point->along[axis], at);
    }
}

/* Hands the positions to the pair kernels, and halts if a list may now lack a neighbour. */
INLINE void publish(const struct motion_arguments *args, struct word_sums *sums, struct place at)
{
    real position[3], rest[3], anchor[3], shift[3], moved[3];
    struct wrapped_point point;
    load_vector(&args->arrays, LINES_POSITION, position, at);
    load_vector(&args->arrays, LINES_REST, rest, at);
    load_vector(&args->arrays, LINES_ANCHOR, anchor, at);
    EACH (axis, 3) {
        point.along[axis] = wrapped_coordinate(position[axis], rest[axis]);
        shift[axis] = wrap(add(sub(wrap(position[axis]), anchor[axis]), rest[axis]));
    }
    scatter_point(&args->arrays, &point, sums, at);

    map_vector(&args->box, 1, shift, moved);
    const mask fresh = mask_and(less(squared_length(moved), uniform(args->stale_squared)),
                                less(squared_length(anchor), literal(4)));
    if (mask_any(mask_and(live(at), mask_not(fresh))))
        args->arrays.signals->halt = args->turn;
    watch_for_runaway(args, less(squared_length(position), literal(FARTHEST * FARTHEST)), at);
}

GUARDED_KERNEL(drift, struct motion_arguments)
{
    const struct particle_arrays *arrays = &args->arrays;
    if (is_halted(arrays->signals, args->turn))
        return;
    real position[3], rest[3], velocity[3], force[3], move[3];
    load_vector(arrays, LINES_POSITION, position, at);
    load_vector(arrays, LINES_REST, rest, at);
    load_vector(arrays, LINES_VELOCITY, velocity, at);
    load_vector(arrays, LINES_FORCE, force, at);
    EACH (axis, 3)
        velocity[axis] = mad(uniform(args->kick), force[axis], velocity[axis]);
    map_vector(&args->drift, 1, velocity, move);
    EACH (axis, 3) {
        const real start = position[axis], change = add(move[axis], rest[axis]);
        position[axis] = add(start, change);
        rest[axis] = literal(0);
        if (IN_FIXED_POINT) {
            const real taken = sub(position[axis], start);
            rest[axis] = add(sub(start, sub(position[axis], taken)), sub(change, taken));
        }
    }
    replace_vector(arrays, LINES_POSITION, position, sums, at);
    replace_vector(arrays, LINES_REST, rest, sums, at);
    replace_vector(arrays, LINES_VELOCITY, velocity, sums, at);
    publish(args, sums, at);
}

GUARDED_KERNEL(kick, struct motion_arguments)
{
    const struct particle_arrays *arrays = &args->arrays;
    if (is_halted(arrays->signals, args->turn))
        return;
    real velocity[3], force[3];
    load_vector(arrays, LINES_VELOCITY, velocity, at);
    EACH (axis, 3)
        force[axis] = literal(0);
    for (int part = 0; part < arrays->parts; part++)
        EACH (axis, 3)
            force[axis] =
                add(force[axis], gather(arrays->shares, 1, (3 * part + axis) * arrays->stride,
                                        slots_at(arrays, at)));
    replace_vector(arrays, LINES_FORCE, force, sums, at);
    if (args->kick.high != 0) {
        EACH (axis, 3)
            velocity[axis] = mad(uniform(args->kick), force[axis], velocity[axis]);
        replace_vector(arrays, LINES_VELOCITY, velocity, sums, at);
    }
    watch_for_runaway(args, less(squared_length(velocity), uniform(args->runaway_squared)), at);
}

GUARDED_KERNEL(publish_points, struct motion_arguments)
{
    publish(args, sums, at);
}

GUARDED_KERNEL(drop_anchors, struct motion_arguments)
{
    real anchor[3], rest[3];
    load_vector(&args->arrays, LINES_POSITION, anchor, at);
    load_vector(&args->arrays, LINES_REST, rest, at);
    EACH (axis, 3)
        anchor[axis] = add(wrap(anchor[axis]), rest[axis]);
    replace_vector(&args->arrays, LINES_ANCHOR, anchor, sums, at);
}

GUARDED_KERNEL(rescale, struct rescale_arguments)
{
    const int64_t index = (LINES_VELOCITY + at.y) * args->arrays.stride + at.x;
    const real offset = uniform(at.y == 0   ? args->offset[0]
                                : at.y == 1 ? args->offset[1]
                                            : args->offset[2]);
    replace(args->arrays.particles, index,
            mad(uniform(args->factor), load(args->arrays.particles, index, at), offset), sums, at);
}

KERNEL(measure_motion, struct pair_arguments)
{
    const int64_t stride = args->arrays.stride;
    real velocity[3];
    load_vector(&args->arrays, LINES_VELOCITY, velocity, at);
    EACH (axis, 3)
        store(args->terms, (TERM_VELOCITY + axis) * stride + at.x, velocity[axis], at);
    store(args->terms, TERM_SPEED_SQUARED * stride + at.x, squared_length(velocity), at);
}

KERNEL_TABLE(KERNEL_ENTRY(drift), KERNEL_ENTRY(kick), KERNEL_ENTRY(publish_points),
             KERNEL_ENTRY(drop_anchors), KERNEL_ENTRY(rescale), KERNEL_ENTRY(measure_motion))
