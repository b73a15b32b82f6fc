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

INLINE int direction_at(int index)
{
    return lattice_direction(digit(index, 0) - 1, digit(index, 1) - 1,
                             DIMENSIONS == 3 ? digit(index, 2) - 1 : 0);
}

/* From three populations to their moments of order 0, 1 and 2, along one axis. */
INLINE void gather(real *first, int stride)
{
    real *second = first + stride, *third = second + stride;
    const real even = add(*third, *first), odd = sub(*third, *first);
    *first = add(even, *second);
    *second = odd;
    *third = even;
}

/* The compiler leaves out those of higher orders than 2, which nothing reads. */
INLINE void load_raw_moments(const struct outflow *out, real values[DIRECTIONS])
{
    EACH (line, DIRECTIONS / 3) {
        EACH (x, 3)
            values[3 * line + x] = load_packed(out->cells->populations[direction_at(3 * line + x)],
                                               out->index, out->at);
        gather(&values[3 * line], 1);
        if (line % 3 == 2)
            EACH (x, 3)
                gather(&values[3 * (line - 2) + x], 3);
    }
    EACH (index, 9 * (DIMENSIONS - 2))
        gather(&values[index], 9);
}

struct gaussian {
    struct vector mean;
    struct tensor covariance;
};

/* Where fluid is squeezed from one cell to the next, as in the corner under a lid, a low viscosity
 * lets that feed on itself. So tau grows with the square of the stress's trace, which is -2/3 of
 * the velocity's divergence, and all but 0 wherever the flow is resolved. */
INLINE real cumulant_rate(const struct collision *collision, const struct tensor *stress,
                          real squeeze)
{
    const real tau = collision->eddies ? eddy_tau(collision, stress) : uniform(collision->tau);
    return divide(literal(1), mad(mul(uniform(collision->limiter), squeeze), squeeze, tau));
}

/* A force moves the mean, and changes no other cumulant. */
INLINE struct gaussian relax_cumulants(const real moments[DIRECTIONS],
                                       const struct collision *collision, const struct outflow *out)
{
    struct gaussian relaxed = {0};
    struct tensor stress = {0};
    EACH (b, DIMENSIONS) {
        const real velocity = moments[digit_unit(b)];
        relaxed.mean.along[b] = add(velocity, force_along(collision, b, out->index, out->at));
        EACH (a, DIMENSIONS)
            if (a <= b)
                stress.entry[a][b] = mad(negate(velocity), moments[digit_unit(a)],
                                         moments[digit_unit(a) + digit_unit(b)]);
    }
    const real squeeze = mad(literal(-DIMENSIONS / 3.0), moments[0], trace(&stress));
    remove_trace(&stress);
    const real rate = cumulant_rate(collision, &stress, squeeze);
    EACH (b, DIMENSIONS)
        EACH (a, DIMENSIONS)
            if (a <= b)
                relaxed.covariance.entry[a][b] = mul(sub(literal(1), rate), stress.entry[a][b]);
    return relaxed;
}

INLINE real times(double power_of_two, real value)
{
    return power_of_two == 1 ? value : mul(literal(power_of_two), value);
}

/* From lower ones, by Stein's lemma: E[c_b f] = mean_b E[f] + sum of covariance_ab E[df / dc_a].
 * Each moment is halved once for every axis along which its order is not 0, as `spread` needs. */
INLINE real halved_moment(const struct gaussian *gaussian, const real moments[DIRECTIONS],
                          int index)
{
    const int b = index < 3 ? 0 : index < 9 ? 1 : LAST_AXIS, lower = index - digit_unit(b);
    const double share = digit(lower, b) == 0 ? 0.5 : 1;
    const real mean = times(share, gaussian->mean.along[b]);
    real moment = lower == 0 ? mean : mul(mean, moments[lower]);
    EACH (a, DIMENSIONS)
        if (digit(lower, a) > 0) {
            const real factor =
                times(share * (digit(lower, a) == 2 ? 2 : 0.5), gaussian->covariance.entry[a][b]);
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
    const real mass = *first, odd = *second, even = mad(literal(1.0 / 6), mass, *third);
    *first = sub(even, odd);
    *second = mad(literal(-2), even, mass);
    *third = add(even, odd);
}

INLINE void send_moments(struct outflow *out, real values[DIRECTIONS])
{
    EACH (index, 9 * (DIMENSIONS - 2))
        spread(&values[index], 9);
    EACH (line, DIRECTIONS / 3) {
        if (line % 3 == 0)
            EACH (x, 3)
                spread(&values[3 * line + x], 3);
        spread(&values[3 * line], 1);
        EACH (x, 3)
            send(out, direction_at(3 * line + x), values[3 * line + x]);
    }
}

GUARDED_PADDED_KERNEL(step_cumulant, struct step_arguments)
{
    struct outflow out;
    if (!begin_step(args, at, &out))
        return;
    real values[DIRECTIONS];
    load_raw_moments(&out, values);
    const struct gaussian relaxed = relax_cumulants(values, &args->collision, &out);
    EACH (index, DIRECTIONS - 1)
        values[index + 1] = halved_moment(&relaxed, values, index + 1);
    send_moments(&out, values);
    end_step(&out, sums);
}

LISTED_KERNEL(step_cumulant)

#endif
