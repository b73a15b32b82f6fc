/* A case of molecular dynamics, in reduced units: every mass is 1. */
#ifndef PHYSICS_PARTICLES_CASE_H
#define PHYSICS_PARTICLES_CASE_H

#include "include/orchestrate/model.h"
#include "physics/particles/xyz.h"

enum potential { LENNARD_JONES, YUKAWA };
enum crystal { CRYSTAL_AUTO, CRYSTAL_FCC, CRYSTAL_BCC, CRYSTAL_SC };

struct particle_case {
    enum potential potential;
    double kappa, cutoff;

    struct xyz_frame start; /* without positions for a crystal, which is made as it is needed */
    uint64_t file_hash;
    enum crystal crystal;
    double
        temperature; /* of the first velocities, unless the file has them, and of the thermostat */
    int64_t seed;

    double dt;
    int64_t equilibrate; /* steps under the thermostat */

    /* These follow from the above. */
    double spacing; /* the edge of the volume that each particle has */
    double speed;   /* typical of the motion, or of what the forces would cause */

    /* A resumed run may change these. */
    int64_t average_step, trajectory_every;
};

extern const char *const particle_keys[];

status particle_case_read(orch_settings *settings, orch_warnings *warnings, void **config,
                          orch_error *error);
status particle_case_read_output(void *config, orch_settings *settings,
                                 const orch_schedule *schedule, orch_warnings *warnings,
                                 orch_error *error);
void particle_case_free(void *config);

/* Of a pair at that distance, whatever the cutoff. A positive force repels. */
double pair_energy(const struct particle_case *particles, double distance);
double pair_force(const struct particle_case *particles, double distance);

static inline double particle_density(const struct particle_case *particles)
{
    return particles->start.count / particles->start.box.volume;
}

#endif
