/* What happens at boundaries, after the cells beside them have collided. */
#define DIALECT_SCALAR
#define DIMENSIONS 3
#define DIRECTIONS 27
#include "physics/flow/lbm/moments.h"

/* For each population that a link makes, the opposite one has left the fluid, and no collision will
 * load it. It lies where the link's own arrived in the step before. */
INLINE void deliver(const struct link_arguments *args, uint64_t link, real value,
                    struct word_sums *sums, struct place at)
{
    const int64_t cell = link_cell(link), rule = link_rule_index(link);
    if (args->guard.stored)
        sums->loaded += sum_of_packed(args->lattice, cell + args->earlier_rules[rule].to, at);
    sums->stored += store_packed_summed(args->lattice, cell + args->rules[rule].to, value, at);
}

/* Returns the mass that it adds beyond its push. */
INLINE real blend_link(const struct link_arguments *args, int blend, struct word_sums *sums,
                       struct place at)
{
    const uint64_t link = args->blends[blend];
    const struct link_rule *rule = &args->rules[link_rule_index(link)];
    const int64_t cell = link_cell(link), values = (int64_t)blend * BLEND_VALUES;
    real ramp = literal(1);
    EACH (face, RAMP_NONE)
        if (face == rule->ramp)
            ramp = uniform(args->ramps[face]);

    const real from = load_packed(args->lattice, cell + rule->from, at);
    const real other = load_packed(args->lattice, cell + rule->other, at);
    const real share = load(args->blend_values, values + BLEND_WEIGHT, at);
    const real push = mul(ramp, load(args->blend_values, values + BLEND_PUSH, at));
    const real gap = sub(other, from);
    const real leak = mul(share, link & LINK_PAST_HALFWAY ? sub(gap, push) : gap);
    deliver(args, link, add(from, add(leak, push)), sums, at);
    return leak;
}

/* The first of a cell's blends does them all, since they share its rest population. */
INLINE void blend_cell(const struct link_arguments *args, int blend, struct word_sums *sums,
                       struct place at)
{
    const int64_t cell = link_cell(args->blends[blend]);
    if (blend > 0 && link_cell(args->blends[blend - 1]) == cell)
        return;
    real leak = literal(0);
    for (; blend < args->blend_count && link_cell(args->blends[blend]) == cell; blend++)
        leak = add(leak, blend_link(args, blend, sums, at));
    const real rest = sub(load_packed(args->lattice, cell, at), leak);
    sums->loaded += sum_of_packed(args->lattice, cell, at);
    sums->stored += store_packed_summed(args->lattice, cell, rest, at);
}

enum { LINKS_AHEAD = 48 };

/* A place in a solid is in no cache, since no collision has touched it. */
INLINE void prefetch_link(const struct link_arguments *args, uint64_t link)
{
    const struct link_rule *rule = &args->rules[link_rule_index(link)];
    prefetch(args->lattice, link_cell(link) + rule->from);
    prefetch(args->lattice, link_cell(link) + rule->to);
}

/* No link reads what another changes. */
GUARDED_KERNEL(apply_links, struct link_arguments)
{
    if (at.x >= args->copy_count) {
        if (args->sealed)
            blend_cell(args, at.x - args->copy_count, sums, at);
        else
            blend_link(args, at.x - args->copy_count, sums, at);
        return;
    }
    if (args->far_apart && at.x + LINKS_AHEAD < args->copy_count)
        prefetch_link(args, args->copies[at.x + LINKS_AHEAD]);
    const uint64_t link = args->copies[at.x];
    const struct link_rule *rule = &args->rules[link_rule_index(link)];
    deliver(args, link, load_packed(args->lattice, link_cell(link) + rule->from, at), sums, at);
}

INLINE int64_t history_index(const struct outlet_history *history, struct place at)
{
    const int64_t *stride = history->stride;
    return (at.x * stride[0] + at.y * stride[1] + at.z * stride[2]) * HISTORY_VALUES;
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
    real leaving[DIRECTIONS], density = literal(0);
    EACH (direction, DIRECTIONS) {
        const void *populations = args->cells.populations[direction];
        leaving[direction] = populations ? load_packed(populations, index, at) : literal(0);
        density = add(density, leaving[direction]);
    }
    struct vector velocity = {{literal(0), literal(0), literal(0)}}, change;
    EACH (pair, PAIRS) {
        const real difference = sub(leaving[2 * pair + 1], leaving[2 * pair + 2]);
        EACH (axis, DIMENSIONS)
            velocity.along[axis] =
                add_signed(velocity.along[axis], lattice_velocity(2 * pair + 1, axis), difference);
    }
    const real wave = remember(args, velocity, &change, sums, at);
    const struct vector lacking = shortfall(args, velocity, change);
    const real gap = sub(mad(uniform(args->impedance), wave, uniform(args->density)), density);
    EACH (direction, DIRECTIONS)
        if (direction > 0 && args->beyond[direction]) {
            const int pair = (direction - 1) / 2;
            const real share = literal(direction % 2 ? -1.5 : 1.5);
            store_packed(args->beyond[direction], index,
                         mad(uniform(args->gain[lattice_length(pair)]),
                             mad(share, project(pair, lacking), gap), leaving[direction]),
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

KERNEL_TABLE(KERNEL_ENTRY(apply_links), KERNEL_ENTRY(feed_outlet), KERNEL_ENTRY(move_history))
