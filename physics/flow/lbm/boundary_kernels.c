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

INLINE void blend_link(const struct link_arguments *args, int blend, struct word_sums *sums,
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
    deliver(args, link, add(from, mad(share, sub(other, from), push)), sums, at);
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

/* Records the velocity, and returns the part of it that has not lasted. Keeping that part itself,
 * and not a running mean, lets it decay to nothing in any precision. */
INLINE real remember(const struct outlet_arguments *args, real velocity, struct word_sums *sums,
                     struct place at)
{
    void *history = args->history.values;
    const int64_t index = history_index(&args->history, at);
    const real change = sub(velocity, load(history, index + HISTORY_VELOCITY, at));
    const real wave = mad(uniform(args->memory), load(history, index + HISTORY_WAVE, at), change);
    replace(history, index + HISTORY_VELOCITY, velocity, sums, at);
    replace(history, index + HISTORY_WAVE, wave, sums, at);
    return wave;
}

/* The cell beyond an outlet repeats the one within, at the density that gives the face between
 * them its own: the outlet's, plus that of a sound wave which leaves without an echo. */
GUARDED_KERNEL(feed_outlet, struct outlet_arguments)
{
    const int64_t index = cell_index(&args->cells, at);
    if (!flags_equal(args->cells.flags, index, FLAG_FLUID, at))
        return;
    real leaving[DIRECTIONS], density = literal(0), velocity = literal(0);
    EACH (direction, DIRECTIONS) {
        const void *populations = args->cells.populations[direction];
        leaving[direction] = populations ? load_packed(populations, index, at) : literal(0);
        density = add(density, leaving[direction]);
    }
    EACH (pair, PAIRS) {
        const real difference = sub(leaving[2 * pair + 1], leaving[2 * pair + 2]);
        velocity = add_signed(velocity, lattice_velocity(2 * pair + 1, args->axis), difference);
    }
    const real wave = remember(args, velocity, sums, at);
    const real gap = sub(mad(uniform(args->impedance), wave, uniform(args->density)), density);
    EACH (direction, DIRECTIONS)
        if (direction > 0 && args->beyond[direction]) {
            const real gain = uniform(args->gain[lattice_length((direction - 1) / 2)]);
            store_packed(args->beyond[direction], index, mad(gain, gap, leaving[direction]), at);
        }
}

GUARDED_KERNEL(move_history, struct history_arguments)
{
    if (!flags_equal(args->cells.flags, cell_index(&args->cells, at), FLAG_FLUID, at))
        return;
    const int64_t kept = history_index(&args->history, at);
    const int64_t shown = at.x + at.y * args->row + at.z * args->plane;
    EACH (value, HISTORY_VALUES) {
        const int64_t component = shown + value * args->component;
        if (args->importing)
            replace(args->history.values, kept + value, load(args->view, component, at), sums, at);
        else
            store(args->view, component, load(args->history.values, kept + value, at), at);
    }
}

KERNEL_TABLE(KERNEL_ENTRY(apply_links), KERNEL_ENTRY(feed_outlet), KERNEL_ENTRY(move_history))
