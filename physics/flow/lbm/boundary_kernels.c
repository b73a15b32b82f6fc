/* What happens at outlets. The links share this module. */
#define DIALECT_SCALAR
#define DIALECT_NO_SPILLS
#define DIMENSIONS 3
#define DIRECTIONS 27
#include "physics/flow/lbm/link_kernels.h"
#include "physics/flow/lbm/moments.h"

INLINE int64_t history_index(const struct outlet_history *history, struct place at)
{
    const int64_t *stride = history->stride;
    return (at.x * stride[0] + at.y * stride[1] + at.z * stride[2]) * HISTORY_VALUES;
}

/* The flow of an outlet's cell, whose lattice may have fewer directions. */
struct outlet_cell {
    real populations[DIRECTIONS], density;
    struct vector velocity;
};

INLINE struct outlet_cell load_outlet_cell(const struct cells *cells, int64_t index,
                                           struct place at)
{
    struct outlet_cell cell;
    cell.density = literal(0);
    EACH (direction, DIRECTIONS) {
        const void *array = cells->populations[direction];
        cell.populations[direction] = array ? load_packed(array, index, at) : literal(0);
        cell.density = add(cell.density, cell.populations[direction]);
    }
    EACH (axis, DIMENSIONS) {
        real *along = &cell.velocity.along[axis];
        *along = literal(0);
        EACH (pair, PAIRS)
            *along =
                add_signed(*along, lattice_velocity(2 * pair + 1, axis),
                           sub(cell.populations[2 * pair + 1], cell.populations[2 * pair + 2]));
    }
    return cell;
}

/* Where a flow turns at an outlet, the velocity across it goes on changing from cell to cell. A
 * plain copy would miss that, and put the face's pressure off. The correction passes through the
 * wave's memory, which keeps noise from feeding back. */
GUARDED_KERNEL(add_stretching, struct stretching_arguments)
{
    const int64_t index = cell_index(&args->cells, at), behind = index + args->inward;
    if (!flags_equal(args->cells.flags, index, FLAG_FLUID, at) ||
        !flags_equal(args->cells.flags, behind, FLAG_FLUID, at))
        return;
    const struct vector outer = load_outlet_cell(&args->cells, index, at).velocity;
    const struct vector inner = load_outlet_cell(&args->cells, behind, at).velocity;
    real gained = literal(0);
    EACH (axis, DIMENSIONS)
        if (axis == args->axis)
            gained = mul(uniform(args->gain), sub(outer.along[axis], inner.along[axis]));
    const int64_t wave = history_index(&args->history, at) + HISTORY_WAVE;
    replace(args->history.values, wave, add(load(args->history.values, wave, at), gained), sums,
            at);
}

/* Records the velocity and gives its change in this step. Returns the part along the outlet's axis
 * that has not lasted. Keeping that part itself, and not a running mean, lets it decay to nothing
 * in any precision. */
INLINE real remember(const struct outlet_arguments *args, struct vector velocity,
                     struct vector *change, struct word_sums *sums, struct place at)
{
    void *history = args->history.values;
    const int64_t index = history_index(&args->history, at);
    real wave = load(history, index + HISTORY_WAVE, at);
    EACH (axis, DIMENSIONS) {
        const int64_t last = index + HISTORY_VELOCITY + axis;
        change->along[axis] = sub(velocity.along[axis], load(history, last, at));
        replace(history, last, velocity.along[axis], sums, at);
        if (axis == args->axis)
            wave = mad(uniform(args->memory), wave, change->along[axis]);
    }
    replace(history, index + HISTORY_WAVE, wave, sums, at);
    return wave;
}

/* What the cell beyond lacks of the velocity along the face. It has the mean of the last two steps:
 * no collision damps a velocity that changes sign at every step and cell, and inflow would feed it
 * back until it grew. Inflow that is straightened has less still. */
INLINE struct vector shortfall(const struct outlet_arguments *args, struct vector velocity,
                               struct vector change)
{
    real half_peclet = literal(0);
    EACH (axis, DIMENSIONS)
        if (axis == args->axis)
            half_peclet = mul(uniform(args->intake), velocity.along[axis]);
    half_peclet = choose(less(literal(0), half_peclet), half_peclet, literal(0));
    const real lost = divide(add(half_peclet, half_peclet), add(literal(1), half_peclet));
    struct vector lacking;
    EACH (axis, DIMENSIONS) {
        const real lag = axis == args->axis ? literal(0) : mul(literal(0.5), change.along[axis]);
        lacking.along[axis] =
            args->straightened[axis] ? mad(lost, sub(velocity.along[axis], lag), lag) : lag;
    }
    return lacking;
}

/* The cell beyond an outlet repeats the one within, at the density that gives the face between
 * them its own: the outlet's, plus that of a sound wave which leaves without an echo. */
GUARDED_KERNEL(feed_outlet, struct outlet_arguments)
{
    const int64_t index = cell_index(&args->cells, at);
    if (!flags_equal(args->cells.flags, index, FLAG_FLUID, at))
        return;
    const struct outlet_cell cell = load_outlet_cell(&args->cells, index, at);
    struct vector change;
    const real wave = remember(args, cell.velocity, &change, sums, at);
    const struct vector lacking = shortfall(args, cell.velocity, change);
    const real gap = sub(mad(uniform(args->impedance), wave, uniform(args->density)), cell.density);
    EACH (direction, DIRECTIONS)
        if (direction > 0 && args->beyond[direction]) {
            const int pair = (direction - 1) / 2;
            const real share = literal(direction % 2 ? -1.5 : 1.5);
            store_packed(args->beyond[direction], index,
                         mad(uniform(args->gain[lattice_length(pair)]),
                             mad(share, project(pair, lacking), gap), cell.populations[direction]),
                         at);
        }
}

GUARDED_KERNEL(move_history, struct history_arguments)
{
    if (!flags_equal(args->cells.flags, cell_index(&args->cells, at), FLAG_FLUID, at))
        return;
    const int64_t kept = history_index(&args->history, at);
    const int64_t shown = at.x + at.y * args->row + at.z * args->plane;
    for (int value = 0; value < args->values; value++) {
        const int64_t component = shown + value * args->component;
        if (args->importing)
            replace(args->history.values, kept + value, load(args->view, component, at), sums, at);
        else
            store(args->view, component, load(args->history.values, kept + value, at), at);
    }
}

KERNEL_TABLE(KERNEL_ENTRY(apply_links), KERNEL_ENTRY(apply_sparse_links),
             KERNEL_ENTRY(add_stretching), KERNEL_ENTRY(feed_outlet), KERNEL_ENTRY(move_history))
