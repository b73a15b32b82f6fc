/* The links, once the cells beside them have collided. Each function is compiled for both kinds of
 * storage. */
#ifndef PHYSICS_FLOW_LBM_LINK_KERNELS_H
#define PHYSICS_FLOW_LBM_LINK_KERNELS_H

#include "numerics/dialect.h"
#include "physics/flow/lbm/arguments.h"

INLINE real load_source(const struct link_arguments *args, bool sparse, uint64_t link, int which,
                        struct place at)
{
    const struct link_rule *rule = &args->rules[link_rule_index(link)];
    return load_packed(args->lattice,
                       link_source(&args->sparse, sparse, rule, link_cell(link), which), at);
}

/* For each population that a link makes, the opposite one has left the fluid, and no collision will
 * load it. It lies where the link's own arrived in the step before. */
INLINE void deliver(const struct link_arguments *args, bool sparse, uint64_t link, real value,
                    struct word_sums *sums, struct place at)
{
    const int64_t cell = link_cell(link), rule = link_rule_index(link);
    const int64_t to = link_target(&args->sparse, sparse, false, &args->rules[rule], cell);
    if (args->guard.stored)
        sums->loaded += sum_of_packed(
            args->lattice,
            link_target(&args->sparse, sparse, true, &args->earlier_rules[rule], cell), at);
    sums->stored += store_packed_summed(args->lattice, to, value, at);
}

/* Returns the mass that it adds beyond its push. */
INLINE real blend_link(const struct link_arguments *args, bool sparse, int blend,
                       struct word_sums *sums, struct place at)
{
    const uint64_t link = args->blends[blend];
    const int64_t values = (int64_t)blend * BLEND_VALUES;
    const int follows = args->rules[link_rule_index(link)].ramp;
    real ramp = literal(1);
    EACH (face, RAMP_NONE)
        if (face == follows)
            ramp = uniform(args->ramps[face]);

    const real from = load_source(args, sparse, link, FROM, at);
    const real other = load_source(args, sparse, link, OTHER, at);
    const real share = load(args->blend_values, values + BLEND_WEIGHT, at);
    real push = mul(ramp, load(args->blend_values, values + BLEND_PUSH, at));
    if (args->later_pushes && follows != RAMP_NONE)
        for (int term = 0; term < LATER_PUSHES; term++)
            push = mad(uniform(args->later_weights[follows][term]),
                       load(args->later_pushes, (int64_t)blend * LATER_PUSHES + term, at), push);
    const real gap = sub(other, from);
    const real leak = mul(share, link & LINK_PAST_HALFWAY ? sub(gap, push) : gap);
    deliver(args, sparse, link, add(from, add(leak, push)), sums, at);
    return leak;
}

/* The first of a cell's blends does them all, since they share its rest population. */
INLINE void blend_cell(const struct link_arguments *args, bool sparse, int blend,
                       struct word_sums *sums, struct place at)
{
    const int64_t cell = link_cell(args->blends[blend]);
    if (blend > 0 && link_cell(args->blends[blend - 1]) == cell)
        return;
    real leak = literal(0);
    for (; blend < args->blend_count && link_cell(args->blends[blend]) == cell; blend++)
        leak = add(leak, blend_link(args, sparse, blend, sums, at));
    const int64_t place = sparse ? sparse_slot(args->sparse.map, cell) : cell;
    const real rest = sub(load_packed(args->lattice, place, at), leak);
    sums->loaded += sum_of_packed(args->lattice, place, at);
    sums->stored += store_packed_summed(args->lattice, place, rest, at);
}

enum { LINKS_AHEAD = 48 };

/* A place in a solid is in no cache, since no collision has touched it. */
INLINE void prefetch_link(const struct link_arguments *args, uint64_t link)
{
    const struct link_rule *rule = &args->rules[link_rule_index(link)];
    prefetch(args->lattice, link_cell(link) + rule->places[FROM]);
    prefetch(args->lattice, link_cell(link) + rule->to);
}

/* No link reads what another changes. */
INLINE void apply_link(const struct link_arguments *args, bool sparse, struct word_sums *sums,
                       struct place at)
{
    if (at.x >= args->copy_count) {
        if (args->sealed)
            blend_cell(args, sparse, at.x - args->copy_count, sums, at);
        else
            blend_link(args, sparse, at.x - args->copy_count, sums, at);
        return;
    }
    if (!sparse && args->far_apart && at.x + LINKS_AHEAD < args->copy_count)
        prefetch_link(args, args->copies[at.x + LINKS_AHEAD]);
    const uint64_t link = args->copies[at.x];
    deliver(args, sparse, link, load_source(args, sparse, link, FROM, at), sums, at);
}

GUARDED_KERNEL(apply_links, struct link_arguments)
{
    apply_link(args, false, sums, at);
}

GUARDED_KERNEL(apply_sparse_links, struct link_arguments)
{
    apply_link(args, true, sums, at);
}

#endif
