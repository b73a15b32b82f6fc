/* The extended XYZ format, as ASE, OVITO and LAMMPS write it. */
#ifndef PHYSICS_PARTICLES_XYZ_H
#define PHYSICS_PARTICLES_XYZ_H

#include <stdio.h>

#include "physics/particles/box.h"
#include "support/status.h"

enum { MOST_PARTICLES = 20 * 1000 * 1000, XYZ_MOST_COLUMNS = 256, XYZ_MOST_BYTES = 1 << 30 };

/* All zeros is an empty one. */
struct xyz_frame {
    int count;
    double (*positions)[3], (*velocities)[3]; /* the second may be NULL */
    bool has_box;
    struct periodic_box box;
    char species[16]; /* of the first particle */

    /* What the reader found besides. */
    int frames, first_line; /* in the file; of this frame's first particle */
    bool mixed_species, other_masses;
    bool momenta_without_masses; /* which were taken for velocities */
};

/* The last frame of any text, with \n for its line ends. STATUS_BAD_INPUT says "name:line: " and
 * what is wrong. Free the frame even then. */
status xyz_parse(const char *name, const char *text, struct xyz_frame *frame, orch_error *error);
void xyz_free(struct xyz_frame *frame);

/* For a frame with a box and velocities. Numbers keep all their digits. See ferror for a failure.
 */
void xyz_print(FILE *file, const struct xyz_frame *frame, int64_t step, double time);

/* How a file that xyz_print began begins, as a pattern for fnmatch. */
#define START_OF_XYZ "*Program=orchestrate *"

#endif
