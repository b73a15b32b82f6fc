/* The arguments of the particles' kernels.
 *
 * Positions are fractions of the box's edges, so that the nearest image is found exactly. The state
 * is in the order of the particles. The pair kernels work in *slots*, which are the particles in
 * the order of their cells, so that neighbours lie close in memory. */
#ifndef PHYSICS_PARTICLES_ARGUMENTS_H
#define PHYSICS_PARTICLES_ARGUMENTS_H

#include "numerics/launch.h"

/* The first of three lines, each of `stride` values. */
enum {
    LINES_POSITION = 0, /* not wrapped into the box */
    LINES_VELOCITY = 3,
    LINES_REST = 6,   /* what f32 has rounded off the position */
    LINES_ANCHOR = 9, /* the wrapped position, when the neighbours were last listed */
    STATE_LINES = 12,
    LINES_FORCE = STATE_LINES,
    PARTICLE_LINES = STATE_LINES + 3,
};

/* The lines that are added up in a measurement. The pairs' follow the others, once for each part.
 */
enum { TERM_VELOCITY = 0, TERM_SPEED_SQUARED = 3, MOTION_TERMS };
enum { TERM_ENERGY, TERM_VIRIAL, TERM_NEIGHBOURS, PAIR_TERMS };

/* A slot's wrapped position, as the pair kernels gather it: three values, and one to align them. */
enum { POINT_VALUES = 4 };

/* Steps are queued ahead, and a kernel that needs the host says so here. Later ones do nothing. */
struct signals {
    int halt;       /* the `turn` of that kernel, or 0 */
    int runaway;    /* 0, or 1 + a particle that is out of all bounds */
    int list_depth; /* 0, or one that a particle needs, and that the lists do not have */
};

/* result[i] = sum over j of entries[i][j] vector[j] */
struct linear_map {
    struct constant entries[3][3];
    int skewed; /* or else it is diagonal */
};

/* A slot's neighbours are dealt out to its `parts` in turn, so that a small system has enough items
 * for a GPU. Each block of WIDEST_VECTOR slots has lists of one length, padded with the slot
 * itself, which lie as [part][block][depth][slot in the block]. With a block_stride of 0, all share
 * one. */
struct neighbour_lists {
    int *entries;
    int *lengths; /* of each block, over all parts */
    int64_t block_stride, part_stride;
    int part_bits, depth;
};

struct particle_arrays {
    void *particles; /* PARTICLE_LINES */
    void *points;    /* of limit + 1 slots */
    void *shares;    /* of the force, as [part][axis][slot], with room for limit + 1 in the last */
    int *slots;      /* of each particle */
    struct signals *signals;
    int64_t stride;
    unsigned limit;
    int count, parts;
};

/* Extent {count, 1, 1}. */
struct motion_arguments {
    struct particle_arrays arrays;
    struct guard_slots guard;
    int turn;
    struct linear_map box,
        drift;            /* from fractions to lengths; from velocities to a step's fractions */
    struct constant kick; /* half a step, or 0 to leave the velocities alone */
    struct constant stale_squared, runaway_squared; /* a distance from the anchor, and a speed */
};

/* velocity = factor velocity + offset. Extent {count, 3, 1}. */
struct rescale_arguments {
    struct particle_arrays arrays;
    struct guard_slots guard;
    struct constant factor, offset[3];
};

/* Extent {count, 3, 1}. */
struct stir_arguments {
    struct particle_arrays arrays;
    struct guard_slots guard;
    uint64_t key;
    float size;
};

/* Extent {count, parts, 1}; {count, 1, 1} for the motion's terms. */
struct pair_arguments {
    struct particle_arrays arrays;
    struct guard_slots guard;
    int turn, yukawa;
    struct neighbour_lists lists;
    struct linear_map box;
    struct constant cutoff_squared, kappa;
    void *terms;
};

enum { MOST_IN_A_CELL = 1 << 15, DISTANCE_BINS = 200 };

/* The cells hold the anchors. Their arithmetic is in floats, whatever the tier. */
struct cell_arguments {
    struct particle_arrays arrays;
    struct neighbour_lists lists;
    int cells[3], reach[3]; /* along each edge; the second is how many a search goes each way */
    int *starts;            /* the first slot of each cell, and the count after the last */
    float *spots;           /* the anchors, as [axis][slot] */
    struct linear_map box;
    float range_squared;

    int *populations, *row_totals;   /* of each cell, and each row of them along x */
    int *homes, *arrivals, *members; /* each particle's cell, and its place there; the reverse */
    int *found;                      /* each slot's neighbours */

    int first_centre, centre_stride; /* slots, from which distances are counted */
    float bins_per_length;
    int *bins;
};

#endif
