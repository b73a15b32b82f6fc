"""Molecular dynamics in NumPy, as plainly as it can be written, and files to start it from."""

import numpy as np


def pair_terms(positions, edges, cutoff, kappa=None):
    """The forces, and the energy and the virial for a particle. `edges` has one in each row."""
    fractions = (positions[:, None] - positions[None]) @ np.linalg.inv(edges)
    apart = (fractions - np.round(fractions)) @ edges
    r = np.linalg.norm(apart, axis=-1) + np.diag(np.full(len(positions), 2.0 * cutoff))
    if kappa is None:
        energy, force = 4 * (r**-12 - r**-6), 48 * r**-13 - 24 * r**-7
    else:
        energy = np.exp(-kappa * r) / r
        force = energy * (kappa + 1 / r)
    energy, force = energy * (r < cutoff), force * (r < cutoff)
    pairs = 2 * len(positions)
    return ((force / r)[..., None] * apart).sum(1), energy.sum() / pairs, (force * r).sum() / pairs


def verlet(positions, velocities, steps, dt, *potential):
    forces = pair_terms(positions, *potential)[0]
    for _ in range(steps):
        velocities = velocities + dt / 2 * forces
        positions = positions + dt * velocities
        forces = pair_terms(positions, *potential)[0]
        velocities = velocities + dt / 2 * forces
    return positions, velocities


def shaken_crystal(cells, edges, speed=1.0):
    """Positions in a random order, some of them boxes away, and velocities with no momentum."""
    random = np.random.default_rng(1)
    sites = np.indices(cells).reshape(3, -1).T / cells
    sites = random.permutation(sites) + random.integers(-2, 3, sites.shape)
    velocities = speed * random.normal(size=sites.shape)
    return sites @ edges + random.uniform(-0.07, 0.07, sites.shape), velocities - velocities.mean(0)


def xyz(positions, velocities, edges):
    lattice = " ".join(map(repr, np.ravel(edges).tolist()))
    rows = [" ".join(map(repr, row)) for row in np.hstack([positions, velocities]).tolist()]
    comment = f'Lattice="{lattice}" Properties=species:S:1:pos:R:3:vel:R:3'
    return "\n".join([str(len(rows)), comment, *("X " + row for row in rows), ""])


def last_state(outcome):
    columns = np.loadtxt(outcome.folder / "final.xyz", skiprows=2, usecols=(1, 2, 3, 5, 6, 7))
    return columns[:, :3], columns[:, 3:]
