/* The moments of a cell's populations, in the kernel dialect, for a lattice of DIMENSIONS and
 * DIRECTIONS. */
#ifndef PHYSICS_FLOW_LBM_MOMENTS_H
#define PHYSICS_FLOW_LBM_MOMENTS_H

#include "numerics/dialect.h"
#include "physics/flow/lbm/arguments.h"

enum { PAIRS = DIRECTIONS / 2, LAST_AXIS = DIMENSIONS - 1 };

struct vector {
    real along[DIMENSIONS];
};

/* Symmetric: only entries [a][b] with a <= b are used. */
struct tensor {
    real entry[DIMENSIONS][DIMENSIONS];
};

/* Opposite populations are added and subtracted first, so that a tiny velocity is not lost. */
struct moments {
    real sum[PAIRS], difference[PAIRS];
    real density; /* minus the reference density, 1 */
    struct vector velocity, force;
};

INLINE int64_t cell_index(const struct cells *cells, struct place at)
{
    return at.x + at.y * cells->row + at.z * cells->plane;
}

INLINE real weight(int length)
{
    return literal(lattice_length_weight(DIRECTIONS, length));
}

INLINE real add_signed(real a, int sign, real b)
{
    return sign > 0 ? add(a, b) : sign < 0 ? sub(a, b) : a;
}

INLINE real dot(struct vector a, struct vector b)
{
    real sum = mul(a.along[0], b.along[0]);
    EACH (axis, DIMENSIONS - 1)
        sum = mad(a.along[axis + 1], b.along[axis + 1], sum);
    return sum;
}

/* c . v, for the forward direction c of an axial or diagonal pair. */
INLINE real project(int pair, struct vector v)
{
    const struct lattice_pair c = lattice_pair(pair);
    const real in_plane = add_signed(v.along[c.first], c.sign, v.along[c.second]);
    return add_signed(in_plane, c.third, v.along[DIMENSIONS - 1]);
}

INLINE real trace(const struct tensor *tensor)
{
    real sum = tensor->entry[0][0];
    EACH (axis, DIMENSIONS - 1)
        sum = add(sum, tensor->entry[axis + 1][axis + 1]);
    return sum;
}

/* A loose sum of squares whose terms have all but cancelled can come out a little below zero. */
INLINE real settle_squares(real sum)
{
    return magnitude(settle(sum));
}

/* T : T */
INLINE real tensor_square(const struct tensor *tensor)
{
    real sum = literal(0);
    EACH (a, DIMENSIONS)
        EACH (b, DIMENSIONS)
            if (a <= b) {
                const real entry = tensor->entry[a][b];
                sum = mad(a == b ? entry : add(entry, entry), entry, sum);
            }
    return settle_squares(sum);
}

/* A long sum is made in several chains, so that its additions need not wait for one another. */
enum { MASS_CHAINS = 3 };

INLINE void gather_mass(real chains[MASS_CHAINS], int term, real value)
{
    chains[term % MASS_CHAINS] =
        term < MASS_CHAINS ? value : add(chains[term % MASS_CHAINS], value);
}

INLINE real total_mass(const real chains[MASS_CHAINS])
{
    return add(add(chains[1], chains[2]), chains[0]);
}

/* The velocity is the bare momentum until `apply_half_force`. */
INLINE struct moments load_moments(const struct cells *cells, int64_t index, struct place at)
{
    struct moments cell;
    real *momentum = cell.velocity.along;
    real mass[MASS_CHAINS] = {load_packed(cells->populations[0], index, at)};
    EACH (pair, PAIRS) {
        const real forward = load_packed(cells->populations[2 * pair + 1], index, at);
        const real backward = load_packed(cells->populations[2 * pair + 2], index, at);
        const real difference = sub(forward, backward);
        cell.sum[pair] = add(forward, backward);
        cell.difference[pair] = difference;
        gather_mass(mass, pair + 1, cell.sum[pair]);

        const struct lattice_pair c = lattice_pair(pair);
        momentum[c.first] = c.sign == 0 ? difference : add(momentum[c.first], difference);
        momentum[c.second] = add_signed(momentum[c.second], c.sign, difference);
        if (c.third)
            momentum[LAST_AXIS] = add_signed(momentum[LAST_AXIS], c.third, difference);
    }
    cell.density = total_mass(mass);
    EACH (axis, DIMENSIONS)
        cell.force.along[axis] = literal(0);
    return cell;
}

INLINE real force_along(const struct collision *collision, int axis, int64_t index, struct place at)
{
    const void *field = collision->force_field[axis];
    return field ? load(field, index, at) : uniform(collision->force[axis]);
}

INLINE void apply_half_force(struct moments *cell, const struct collision *collision, int64_t index,
                             struct place at)
{
    EACH (axis, DIMENSIONS) {
        const real force = force_along(collision, axis, index, at);
        cell->force.along[axis] = force;
        cell->velocity.along[axis] = mad(literal(0.5), force, cell->velocity.along[axis]);
        if (collision->velocity[0])
            store(collision->velocity[axis], index, settle(cell->velocity.along[axis]), at);
    }
}

/* u u + share * (u F + F u) */
INLINE struct tensor momentum_flux(const struct moments *cell, double share)
{
    const real *u = cell->velocity.along;
    struct vector push;
    EACH (axis, DIMENSIONS)
        push.along[axis] = mul(literal(share), cell->force.along[axis]);
    struct tensor flux = {0};
    EACH (a, DIMENSIONS)
        EACH (b, DIMENSIONS)
            if (a <= b)
                flux.entry[a][b] = mad(u[a], add(u[b], push.along[b]), mul(push.along[a], u[b]));
    return flux;
}

INLINE void remove_trace(struct tensor *tensor)
{
    const real mean = mul(trace(tensor), literal(1.0 / DIMENSIONS));
    EACH (axis, DIMENSIONS)
        tensor->entry[axis][axis] = sub(tensor->entry[axis][axis], mean);
}

/* The second moment less its equilibrium, without its trace: -2/3 tau times the rate of strain.
 * Corner pairs add only to the trace and the shear. */
INLINE struct tensor viscous_stress(const struct moments *cell)
{
    struct tensor stress = momentum_flux(cell, -0.5);
    EACH (a, DIMENSIONS)
        EACH (b, DIMENSIONS)
            if (a <= b)
                stress.entry[a][b] = negate(stress.entry[a][b]);
    EACH (pair, PAIRS) {
        const struct lattice_pair c = lattice_pair(pair);
        real *first = &stress.entry[c.first][c.first], *second = &stress.entry[c.second][c.second];
        real *shear = &stress.entry[c.first][c.second];
        *shear = add_signed(*shear, c.sign, cell->sum[pair]);
        if (c.third) {
            real *xz = &stress.entry[0][LAST_AXIS], *yz = &stress.entry[1][LAST_AXIS];
            *xz = add_signed(*xz, c.third, cell->sum[pair]);
            *yz = add_signed(*yz, c.sign * c.third, cell->sum[pair]);
        } else {
            *first = add(*first, cell->sum[pair]);
            *second = add_signed(*second, c.sign * c.sign, cell->sum[pair]);
        }
    }
    remove_trace(&stress);
    return stress;
}

/* The relaxation time with Smagorinsky's eddy viscosity, C^2 |S|, solved for from the stress. */
INLINE real eddy_tau(const struct collision *collision, const struct tensor *stress)
{
    const real tau = uniform(collision->tau);
    const real eddies = mul(uniform(collision->eddy_factor), square_root(tensor_square(stress)));
    return mul(literal(0.5), add(tau, square_root(mad(tau, tau, eddies))));
}

#endif
