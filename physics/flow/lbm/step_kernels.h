/* Collision and streaming in one pass, in place, for a lattice of DIMENSIONS.
 *
 * A cell writes each population that leaves it where the opposite one arrived, and the host's table
 * of places makes that streaming (the AA pattern). Every place belongs to one cell, so the lanes of
 * a vector that are not fluid may compute anything: links overwrite what of it would arrive.
 *
 * The equilibrium is He and Luo's, w (rho + 3 c.u + 9/2 (c.u)^2 - 3/2 u^2), and the force Guo's. */
#ifndef PHYSICS_FLOW_LBM_STEP_KERNELS_H
#define PHYSICS_FLOW_LBM_STEP_KERNELS_H

#include "physics/flow/lbm/listed_kernels.h"

/* As in struct collision. */
struct relaxation_rates {
    real even, odd_kept, odd_gain[LINK_LENGTHS];
};

INLINE struct relaxation_rates uniform_rates(const struct collision *collision)
{
    const struct relaxation_rates rates = {
        uniform(collision->even_rate),
        uniform(collision->odd_kept),
        {uniform(collision->odd_gain[AXIAL]), uniform(collision->odd_gain[DIAGONAL])}};
    return rates;
}

INLINE struct relaxation_rates eddy_rates(const struct collision *collision,
                                          const struct moments *cell)
{
    const struct tensor stress = viscous_stress(cell);
    const real half = literal(0.5), tau = eddy_tau(collision, &stress);
    struct relaxation_rates rates;
    rates.even = divide(literal(1), tau);
    real odd = rates.even;
    if (collision->magic.high != 0) {
        const real excess = sub(tau, half);
        odd = divide(excess, mad(half, excess, uniform(collision->magic)));
    }
    rates.odd_kept = mad(literal(-0.5), odd, half);
    EACH (length, LINK_LENGTHS)
        rates.odd_gain[length] = mul(odd, literal(3 * lattice_length_weight(DIRECTIONS, length)));
    return rates;
}

/* Where the collided populations go, and half the mass that has gone there so far. */
struct outflow {
    const struct cells *cells;
    int64_t index, ahead;
    struct place at;
    real half_mass;
    mask fluid;
    struct word_sums sums;
    const struct guard_slots *guard;
};

/* The guard sums what a cell loads. A GPU has that in its registers from the start, but a CPU has
 * too few, and reads each place again just before it is overwritten. */
#ifdef __CUDACC__
enum { SUMS_WHEN_SENDING = false };
#else
enum { SUMS_WHEN_SENDING = true };
#endif

/* A 3-D lattice has more streams than a CPU follows by itself. Asking for each as it is written
 * spreads the requests out in time. */
INLINE void send(struct outflow *out, int direction, real value)
{
    void *place = out->cells->populations[lattice_opposite(direction)];
    if (SUMS_WHEN_SENDING)
        sum_add(&out->sums.loaded, sum_of_packed(place, out->index, out->at));
    sum_add(&out->sums.stored, store_packed_summed(place, out->index, settle(value), out->at));
    if (DIMENSIONS == 3)
        prefetch(place, out->index + out->ahead);
}

/* Sends a pair from its even and odd halves. */
INLINE void send_pair(struct outflow *out, int pair, real even, real odd)
{
    send(out, 2 * pair + 1, add(even, odd));
    send(out, 2 * pair + 2, sub(even, odd));
    out->half_mass = pair == 0 ? even : add(out->half_mass, even);
}

/* The rest population takes what is left, since rounded weights would leak mass at every step. */
INLINE void send_rest(struct outflow *out, real density)
{
    send(out, 0, mad(literal(-2), out->half_mass, density));
}

/* Relaxes even and odd parts at their own rates. BGK is the case of equal rates. */
INLINE void relax(const struct moments *cell, struct relaxation_rates rates, bool forced,
                  struct outflow *out)
{
    const struct vector u = cell->velocity;
    const real even_kept = mad(literal(-0.5), rates.even, literal(0.5));
    const real isotropic = mad(literal(-1.5), dot(u, u), cell->density);
    real level[LINK_LENGTHS], curve[LINK_LENGTHS], even_push[LINK_LENGTHS], odd_push[LINK_LENGTHS];
    EACH (length, LINK_LENGTHS) {
        const double w = lattice_length_weight(DIRECTIONS, length);
        const real gain = mul(rates.even, weight(length));
        curve[length] = mul(literal(4.5), gain);
        level[length] = mul(gain, isotropic);
        even_push[length] = sub(literal(9 * w), curve[length]);
        odd_push[length] = mad(literal(-0.5), rates.odd_gain[length], literal(3 * w));
        if (forced)
            level[length] =
                mad(mul(literal(-1.0 / 3), even_push[length]), dot(u, cell->force), level[length]);
    }
    EACH (pair, PAIRS) {
        const int length = lattice_length(pair);
        const real cu = project(pair, u);
        real slope = mul(curve[length], cu), odd = mul(rates.odd_gain[length], cu);
        if (forced) {
            const real cf = project(pair, cell->force);
            slope = mad(even_push[length], cf, slope);
            odd = mad(odd_push[length], cf, odd);
        }
        send_pair(out, pair, mad(even_kept, cell->sum[pair], mad(slope, cu, level[length])),
                  mad(rates.odd_kept, cell->difference[pair], odd));
    }
    send_rest(out, cell->density);
}

/* Rebuilds the populations from density, momentum and the relaxed, traceless stress alone. */
INLINE void regularize(const struct moments *cell, const struct collision *collision,
                       struct outflow *out)
{
    const struct tensor stress = viscous_stress(cell);
    const real rate = collision->eddies ? divide(literal(1), eddy_tau(collision, &stress))
                                        : uniform(collision->even_rate);
    const real kept = sub(literal(1), rate);
    struct tensor flux = momentum_flux(cell, 0.5);
    struct vector momentum;
    EACH (a, DIMENSIONS) {
        momentum.along[a] = mad(literal(0.5), cell->force.along[a], cell->velocity.along[a]);
        EACH (b, DIMENSIONS)
            if (a <= b)
                flux.entry[a][b] = mad(kept, stress.entry[a][b], flux.entry[a][b]);
    }
    const real isotropic = mad(literal(-1.5), trace(&flux), cell->density);
    EACH (pair, PAIRS) {
        const struct lattice_pair c = lattice_pair(pair);
        const int length = lattice_length(pair);
        real along = flux.entry[c.first][c.first];
        if (length == DIAGONAL)
            along = mad(literal(2 * c.sign), flux.entry[c.first][c.second],
                        add(along, flux.entry[c.second][c.second]));
        send_pair(out, pair, mul(weight(length), mad(literal(4.5), along, isotropic)),
                  mul(uniform(collision->odd_gain[length]), project(pair, momentum)));
    }
    send_rest(out, cell->density);
}

/* Returns whether any lane is fluid. If so, send each population once, and call end_step. */
INLINE bool begin_step(const struct step_arguments *args, struct place at, struct outflow *out)
{
    const struct cells *cells = out->cells = &args->cells;
    out->ahead = args->ahead;
    out->index = cell_index(cells, at);
    out->at = at;
    out->guard = &args->guard;
    out->fluid = flags_equal(cells->flags, out->index, FLAG_FLUID, at);
    if (!mask_any(out->fluid))
        return false;
    const struct word_sums none = {0};
    out->sums = none;
    EACH (direction, SUMS_WHEN_SENDING ? 0 : DIRECTIONS)
        sum_add(&out->sums.loaded, sum_of_packed(cells->populations[direction], out->index, at));
    return true;
}

INLINE void end_step(const struct outflow *out, struct word_sums *sums)
{
    sums->loaded += sum_where(out->fluid, out->sums.loaded);
    sums->stored += sum_where(out->fluid, out->sums.stored);
#ifdef __CUDACC__
    deposit(out->guard, sums, out->at); /* here it takes fewer instructions than at the exit */
#endif
}

#if DIRECTIONS != 27
/* BGK or TRT, with neither force nor eddies. */
GUARDED_PADDED_KERNEL(step_bare, struct step_arguments)
{
    struct outflow out;
    if (!begin_step(args, at, &out))
        return;
    const struct moments cell = load_moments(&args->cells, out.index, at);
    relax(&cell, uniform_rates(&args->collision), false, &out);
    end_step(&out, sums);
}

GUARDED_PADDED_KERNEL(step_general, struct step_arguments)
{
    const struct collision *collision = &args->collision;
    struct outflow out;
    if (!begin_step(args, at, &out))
        return;
    struct moments cell = load_moments(&args->cells, out.index, at);
    apply_half_force(&cell, collision, out.index, at);
    relax(&cell, collision->eddies ? eddy_rates(collision, &cell) : uniform_rates(collision), true,
          &out);
    end_step(&out, sums);
}

GUARDED_PADDED_KERNEL(step_regularized, struct step_arguments)
{
    struct outflow out;
    if (!begin_step(args, at, &out))
        return;
    struct moments cell = load_moments(&args->cells, out.index, at);
    apply_half_force(&cell, &args->collision, out.index, at);
    regularize(&cell, &args->collision, &out);
    end_step(&out, sums);
}

LISTED_KERNEL(step_bare)
LISTED_KERNEL(step_general)
LISTED_KERNEL(step_regularized)
#endif

#endif
