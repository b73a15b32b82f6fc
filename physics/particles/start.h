/* Where the particles start, and how fast. */
#ifndef PHYSICS_PARTICLES_START_H
#define PHYSICS_PARTICLES_START_H

#include "physics/particles/case.h"

/* A crystal is the smallest cube of unit cells that has room, with its vacancies evenly spread. */

/* Whichever of FCC and BCC keeps the particles further apart. */
enum crystal crystal_for(int count);

/* Between nearest neighbours, as a fraction of the box's edge. */
double crystal_gap(enum crystal crystal, int count);

/* Both fill three lines of `count` values. The first gives fractions of the box's edges. Velocities
 * that the file does not give are drawn for exactly the temperature, with no net momentum. */
void start_positions(const struct particle_case *particles, double *lines);
void start_velocities(const struct particle_case *particles, double *lines);

struct close_pair {
    int first, second;
    double distance;
};

/* Sets `pair` to the first that is under `least` apart, if there is one. */
status start_find_close_pair(const struct xyz_frame *frame, double least, struct close_pair *pair,
                             orch_error *error);

#endif
