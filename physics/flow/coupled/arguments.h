/* The arguments of the couplings' kernels, in cells and steps. */
#ifndef PHYSICS_FLOW_COUPLED_ARGUMENTS_H
#define PHYSICS_FLOW_COUPLED_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"

enum { CELL_CLOSED, CELL_OPEN };
enum { SCALAR_LAYERS = 2, FORCE_MODES = 5, VALUE_TERMS = 4 };

/* The couplings' own arrays, each from the box's first cell, with SCALAR_LAYERS around. A cell that
 * is not open holds zeros. */
struct scalar_arrays {
    const uint8_t *cells;
    void *value, *rate, *potential;
    int64_t stride[3];
};

/* One component: force = uniform + the modes times their weights + buoyancy * value. */
struct force_arguments {
    struct scalar_arrays scalar; /* with no value if there is no buoyancy */
    void *force;
    int64_t stride[3]; /* of that */
    int64_t behind;    /* on a face, from a cell to the one across it; or else 0 */
    const void *modes[FORCE_MODES];
    struct constant weights[FORCE_MODES], uniform, buoyancy;
};

struct carrying {
    const void *velocity[3], *cover;
    int64_t stride[3];
    int dimensions, staggered;
    struct constant inverse_spacing[3];
};

/* A part of a step. Extent: the box, or for its edges their links. */
struct transport_arguments {
    struct scalar_arrays from;
    void *next_value, *next_potential;
    struct carrying by;
    struct constant diffusion[3], now, before, relaxation; /* all but the last times the part */
    struct guard_slots guard;
};

/* From an open cell to a fixed value or through an opening. A cell's links are together. */
struct edge_link {
    int64_t cell, carried; /* in the couplings' arrays, and in the carrier's */
    int slot, slots;       /* its place among the fluxes, and from there to its next kind */
    int8_t face;           /* whose weights its value takes; 6 for a body */
    int8_t axis, outward;  /* the latter 0 unless it is an opening */
    int8_t fixed;          /* whether what flows in has its value */
};

enum { LINK_CONDUCTANCE = VALUE_TERMS, LINK_NUMBERS };

/* A link's value is its face's level, plus its terms times that face's weights. */
struct edge_arguments {
    struct transport_arguments part;
    const struct edge_link *links;
    const void *numbers; /* [link][LINK_NUMBERS] */
    int count;
    struct constant share; /* of a step, that the part is */
    struct constant levels[6], weights[6][VALUE_TERMS];
    void *fluxes;
    struct guard_slots guard;
};

/* Fills the layers around the two ends of a periodic axis. Extent: the other two axes, then the
 * layers at each end. */
struct wrap_arguments {
    void *arrays[3];   /* up to a NULL */
    int64_t stride[3]; /* along the extent's first two, then along the axis */
    int size, layers;
};

enum scalar_errand { EXPORT_SCALAR, IMPORT_SCALAR, ADD_AS_STORED, ADD_AS_LOADED, ADD_NOISE };

/* Extent: a block, at which the arrays begin. */
struct errand_arguments {
    struct scalar_arrays scalar;
    int errand, count; /* of the arrays that it concerns */
    void *view;        /* at the first of their components; or the noise */
    int64_t component, row, plane;
    uint64_t key;
    struct guard_slots guard;
};

/* Extent {rows along y, planes, 1}. */
struct row_arguments {
    struct scalar_arrays scalar;
    void *figures; /* [SCALAR_SUM to SCALAR_BELOW][row] */
    int length, height, rows;
    struct constant shift;
};

#endif
