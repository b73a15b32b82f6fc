/* The cumulant collision of Geier, Schoenherr, Pasquali and Krafczyk (2015), for D2Q9 and D3Q27.
 *
 * The shear cumulants relax at the rate 1 / tau, and all others at once. So what leaves a cell has
 * the moments of a Gaussian, whose mean is the velocity and whose covariance is 1/3 plus the
 * relaxed stress. Its Hermite moments, those of products of 1, c and c^2 - 1/3, are the plain
 * moments of a Gaussian that has the stress alone for its covariance. They are as small as the
 * populations less their weights, so no digit is lost against a weight.
 *
 * As in He and Luo's equilibrium, the density is 1 in every moment but the mass. */
#ifndef PHYSICS_FLOW_LBM_CUMULANT_KERNELS_H
#define PHYSICS_FLOW_LBM_CUMULANT_KERNELS_H

#include "physics/flow/lbm/step_kernels.h"

/* A cell has 3 values along each axis. The digits of an index in base 3, x last, are the orders of
 * a moment, or 1 plus the components of a population's direction. */
INLINE int digit_unit(int axis)
{
    return axis == 0 ? 1 : axis == 1 ? 3 : 9;
}

INLINE int digit(int index, int axis)
{
    return index / digit_unit(axis) % 3;
}

/* Half the mean and a quarter of the covariance, so that each moment is halved for each order. */
struct gaussian {
    struct vector mean;
    struct tensor covariance;
};

/* A force moves the mean, and changes no other cumulant. */
INLINE struct gaussian relax_cumulants(const struct moments *cell,
                                       const struct collision *collision, const struct outflow *out)
{
    const real *u = cell->velocity.along;
    struct tensor flux = {0};
    EACH (b, DIMENSIONS)
        EACH (a, b + 1)
            flux.entry[a][b] = mul(u[a], u[b]);
    const struct tensor stress = stress_beyond(cell, flux);
    const real rate = collision->eddies ? divide(literal(1), eddy_tau(collision, &stress))
                                        : uniform(collision->even_rate);
    const real kept = mad(literal(-0.25), rate, literal(0.25));
    struct gaussian relaxed = {0};
    EACH (b, DIMENSIONS) {
        const real force = force_along(collision, b, out->index, out->at);
        relaxed.mean.along[b] = mul(literal(0.5), add(u[b], force));
        EACH (a, b + 1)
            relaxed.covariance.entry[a][b] = mul(kept, stress.entry[a][b]);
    }
    return relaxed;
}

/* A factor times a moment. That of order 0 is 1. */
INLINE real times_moment(real factor, const real moments[DIRECTIONS], int index)
{
    return index == 0 ? factor : mul(factor, moments[index]);
}

/* From lower ones, by Stein's lemma: E[c_b f] = mean_b E[f] + sum of covariance_ab E[df / dc_a]. */
INLINE real gaussian_moment(const struct gaussian *gaussian, const real moments[DIRECTIONS],
                            int index)
{
    const int b = index < 3 ? 0 : index < 9 ? 1 : LAST_AXIS, lower = index - digit_unit(b);
    real moment = times_moment(gaussian->mean.along[b], moments, lower);
    EACH (a, DIMENSIONS)
        if (digit(lower, a) > 0) {
            const real entry = gaussian->covariance.entry[a][b];
            const real factor = digit(lower, a) == 2 ? add(entry, entry) : entry;
            const int rest = lower - digit_unit(a);
            moment = rest == 0 ? add(factor, moment) : mad(factor, moments[rest], moment);
        }
    return moment;
}

/* From three halved Hermite moments to three populations, along one axis. The middle one takes
 * what is left, since a rounded weight would leak mass and momentum at every step. */
INLINE void spread(real *first, int stride)
{
    real *second = first + stride, *third = second + stride;
    const real mass = *first, odd = *second, half_even = mad(literal(1.0 / 12), mass, *third);
    const real even = add(half_even, half_even);
    *first = sub(even, odd);
    *second = mad(literal(-2), even, mass);
    *third = add(even, odd);
}

/* Spreads the three values from `first` along x, which are then populations, and sends them. */
INLINE void send_line(struct outflow *out, real values[DIRECTIONS], int first)
{
    const int y = digit(first, 1) - 1, z = DIMENSIONS == 3 ? digit(first, 2) - 1 : 0;
    spread(&values[first], 1);
    EACH (x, 3)
        send(out, lattice_direction(x - 1, y, z), values[first + x]);
}

GUARDED_PADDED_KERNEL(step_cumulant, struct step_arguments)
{
    struct outflow out;
    if (!begin_step(args, at, &out))
        return;
    const struct moments cell = load_moments(&args->cells, out.index, at);
    const struct gaussian relaxed = relax_cumulants(&cell, &args->collision, &out);
    real values[DIRECTIONS] = {cell.density};
    EACH (index, DIRECTIONS - 1)
        values[index + 1] = gaussian_moment(&relaxed, values, index + 1);
    EACH (index, 9 * (DIMENSIONS - 2))
        spread(&values[index], 9);
    EACH (plane, DIRECTIONS / 9) {
        EACH (x, 3)
            spread(&values[9 * plane + x], 3);
        EACH (y, 3)
            send_line(&out, values, 9 * plane + 3 * y);
    }
    end_step(&out, sums);
}

#endif
