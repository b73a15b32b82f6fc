/* The arguments of the LBM kernels, in lattice units. Populations are stored minus their
 * weights. */
#ifndef PHYSICS_FLOW_LBM_ARGUMENTS_H
#define PHYSICS_FLOW_LBM_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"
#include "physics/flow/lbm/sparse.h"
#include "physics/flow/sample/arguments.h"

enum { FLAG_FLUID = 0, FLAG_NOT_FLUID = 1 };

/* A block of cells. In each array, item (x, y, z) of a launch is at x + y * row + z * plane. */
struct cells {
    void *populations[MAX_DIRECTIONS]; /* arriving in each direction, at the present parity */
    const uint8_t *flags;
    int64_t row, plane;
};

struct collision {
    struct constant even_rate; /* 1 / tau */

    /* (1 - odd rate) / 2, and 3 w times the odd rate, so rounded that they conserve momentum. */
    struct constant odd_kept, odd_gain[LINK_LENGTHS];

    struct constant force[3];
    const void *force_field[3]; /* in place of `force`, unless NULL; laid out as the cells */

    void *velocity[3]; /* NULL, or where to note it, likewise */

    int eddies; /* whether Smagorinsky's model sets the rates in each cell, from these: */
    struct constant tau, eddy_factor; /* the factor is 18 sqrt(2) C^2 */
    struct constant magic;            /* 0 for BGK */

    struct constant limiter; /* see cumulant_rate */
};

/* Extent: the block. Rows are padded to whole vectors. */
struct step_arguments {
    struct cells cells;
    struct collision collision;
    int64_t ahead; /* how many places ahead a CPU asks for populations */
    struct guard_slots guard;

    /* Only for listed_kernels.h: the list of sparse.h from the first cell on, or NULL. */
    const uint32_t *list;
    int64_t list_length;
};

/* Extent: the block, whose view has `components` values a cell. */
struct view_arguments {
    struct cells cells;
    struct collision collision;
    void *view;
    int components, fields; /* of the latter, how many to fill */
    struct extent size;
    struct guard_slots guard; /* for an import, and for the sum of the state */
    int as_stored;            /* that sum */
};

struct lbm_search_arguments {
    struct view_arguments view; /* of the whole box, with nowhere to write */
    struct search search;
};

/* A link makes one population that streaming does not deliver, from one or two that have collided.
 * It is a word: the index of its cell, above its marks, above the index of its rule. */
enum { RULE_BITS = 12, CELL_SHIFT = 16 };
enum {
    LINK_LOADS_X = 1 << RULE_BITS, /* and likewise y and z: that momentum goes to a body */
    LINK_PAST_HALFWAY = LINK_LOADS_X << 3,
};

LATTICE_INLINE int64_t link_cell(uint64_t link)
{
    return (int64_t)(link >> CELL_SHIFT);
}

LATTICE_INLINE int link_rule_index(uint64_t link)
{
    return (int)(link & ((1U << RULE_BITS) - 1));
}

/* A link's push follows the weight of the wall or inlet on face 2 * axis + side, or none. */
enum { RAMP_NONE = 6 };

/* A velocity that changes its shape in time has further pushes, each with a weight. */
enum { LATER_PUSHES = 3 };

/* The population that left the cell at `step` from a link's, for the one at `ahead`. */
struct rule_source {
    int64_t step, ahead, direction;
};

enum { FROM, OTHER, SOURCES };

struct link_rule {
    int64_t to, places[SOURCES]; /* added to the cell's index, these give places in dense storage */
    int ramp;
    int toward[3]; /* the direction from the cell to what the link meets */

    /* For sparse storage. A copy may be folded. */
    int direction, folds;
    struct rule_source sources[SOURCES];
};

/* The place of the population that a link makes, at this parity or the one before. */
LATTICE_INLINE int64_t link_target(const struct sparse_lattice *sparse, int is_sparse, int earlier,
                                   const struct link_rule *rule, int64_t cell)
{
    return is_sparse ? sparse_arriving(sparse, sparse->parity != earlier,
                                       sparse_slot(sparse->map, cell), rule->direction)
                     : cell + rule->to;
}

LATTICE_INLINE int64_t link_source(const struct sparse_lattice *sparse, int is_sparse,
                                   const struct link_rule *rule, int64_t cell, int which)
{
    const struct rule_source *source = &rule->sources[which];
    return is_sparse ? sparse_leaving(sparse, cell + source->step, cell + source->ahead,
                                      (int)source->direction)
                     : cell + rule->places[which];
}

/* to = from + ramp * push + leak, where leak = weight * (other - from), less weight * push if the
 * wall is past halfway. */
enum { BLEND_WEIGHT, BLEND_PUSH, BLEND_VALUES };

/* Extent {copy_count + blend_count, 1, 1}. */
struct link_arguments {
    void *lattice;
    struct sparse_lattice sparse;
    const struct link_rule *rules, *earlier_rules; /* of this step, and of the one before */
    const uint64_t *copies, *blends;
    const void *blend_values; /* [blend][BLEND_VALUES] */
    int copy_count, blend_count;
    int sealed;    /* whether each cell's rest population makes up for its links' leak */
    int far_apart; /* whether a CPU should ask ahead for the copies' places */
    struct constant ramps[RAMP_NONE];
    const void *later_pushes; /* NULL, or [blend][LATER_PUSHES] */
    struct constant later_weights[RAMP_NONE][LATER_PUSHES];
    struct guard_slots guard;
};

/* What an outlet remembers of each cell: the part of the velocity along its axis which is a passing
 * wave, with what add_stretching adds to it, and each component of the last velocity. */
enum { HISTORY_WAVE, HISTORY_VELOCITY, HISTORY_VALUES = HISTORY_VELOCITY + 3 };

/* A block of an outlet's cells. Item (x, y, z) has HISTORY_VALUES at the index given by
 * `stride`. */
struct outlet_history {
    void *values;
    int64_t stride[3];
};

/* Extent: a block of an outlet's cells, before they or those behind them collide. */
struct stretching_arguments {
    struct cells cells; /* NULL past the lattice's last direction */
    struct outlet_history history;
    int axis;
    int64_t inward;       /* from a cell's index to that of the one behind it */
    struct constant gain; /* of the wave, for the difference of their velocities */
    struct guard_slots guard;
};

/* Extent: a block of an outlet's cells, just collided. */
struct outlet_arguments {
    struct cells cells; /* here the populations leaving, or NULL past the lattice's last */
    void *beyond[MAX_DIRECTIONS]; /* the same of the cells outside; NULL unless they point inward */
    struct outlet_history history;
    int axis;
    int straightened[3];                /* along each axis, as in physics/flow/solver/openings.h */
    struct constant intake;             /* the inward normal, over twice the viscosity */
    struct constant gain[LINK_LENGTHS]; /* twice the weights */
    struct constant density;            /* that the face holds in a steady flow */
    struct constant impedance;          /* density over velocity in a wave that leaves */
    struct constant memory;             /* the share of a wave that is left after a step */
    struct guard_slots guard;           /* for the history */
};

/* Extent: the outlet's cells within a view. */
struct history_arguments {
    struct cells cells;
    struct outlet_history history;
    void *view; /* at the first of these cells, and the first of their components */
    int64_t component, row, plane;
    int values, importing;
    struct guard_slots guard;
};

/* Links of one list that meet one body, from cells of one row, with others among them. */
struct link_run {
    int64_t first;
    int count, blended;
    double gap_gain[3]; /* unless zero, the run stands for a gap; see physics/flow/lbm/gaps.h */
};

/* A term of a body's load. */
struct load_run {
    struct link_run links;
    double arm[3];               /* from the body's centre to the cell of the first link */
    double at_rest[LOAD_VALUES]; /* the static pressure's share, in the case's units */
};

/* Extent {runs, 1, 1}. */
struct load_arguments {
    const void *lattice;
    struct sparse_lattice sparse;
    int storage;  /* enum storage */
    int halves;   /* whether it is packed, as in f16s */
    int collided; /* whether the lattice still holds what left the cells in the last step */
    const struct link_rule *rules;
    const uint64_t *copies, *blends;
    const struct load_run *runs;
    double force_unit, spacing; /* the case's units */
    int dimensions;
    double *terms; /* [run][LOAD_VALUES] */
};

#endif
