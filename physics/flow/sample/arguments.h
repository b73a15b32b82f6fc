/* What passes between the sampler and its kernels. Compiles as C and as CUDA. */
#ifndef PHYSICS_FLOW_SAMPLE_ARGUMENTS_H
#define PHYSICS_FLOW_SAMPLE_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"
#include "physics/flow/solver/fields.h"

/* In the solver's units and the one order of reductions: a row's lanes, then rows in order. */
struct flow_totals {
    double sum[FIELD_COUNT];
    double largest[FIELD_COUNT]; /* magnitude; infinite if any value is not finite */
    int least_stable_cell[3];    /* set where largest[FIELD_INSTABILITY] is over 1 */
};

/* A layer's moments are the sums of the flow's fields, and then of uu, vv, ww, uv, uw and vw. */
enum { STRESSES = 6, MOMENTS = FLOW_FIELD_COUNT + STRESSES };

#define STRESS_FIRST_AXIS(stress) ((stress) < 3 ? (stress) : (stress) == 5)
#define STRESS_SECOND_AXIS(stress) ((stress) < 3 ? (stress) : (stress) == 3 ? 1 : 2)

/* A sketch is a set of fixed random sums. Each component of each cell's velocity is added to one of
 * them, or taken from it. */
enum { SKETCH_SIZE = 128 };

/* A term of a body's load is its force, then its torque. */
enum { LOAD_VALUES = 6 };

/* Some rows of a view, on the device. */
struct view_rows {
    const void *values;
    int storage; /* enum storage */
    int fields, length, count;
    int64_t first; /* among the rows of the grid */
};

/* Extent {FIELD_COUNT, 1, 1}. */
struct totals_arguments {
    struct view_rows rows; /* without their values, no cell is looked for */
    const double *lines;   /* [row][field][enum line_figure] */
    int lower[3], height;  /* of the rows' region */
    struct flow_totals *totals;
};

/* Adds each group's terms, in order, to that group's sums. Extent {width, groups, 1}. */
struct fold_arguments {
    const double *terms;
    double *sums; /* [group][width] */
    int width, count;
    int64_t stride, group_stride; /* from one term to the next, and from one group to the next */

    /* NULL if every group has `count` terms. Otherwise they divide a list, of which `terms` are
     * `count` from `first` on, and group g's begin at starts[g]. */
    const int *starts;
    int first;
};

/* Cell x of a row is added to lane x mod `lanes`. Extent {lanes, rows, 1}. */
struct moments_arguments {
    struct view_rows rows;
    int lanes;
    double *moments; /* [row][moment][lane] */
};

/* Extent {rows, 1, 1}. */
struct sketch_arguments {
    struct view_rows rows;
    int dimensions;
    double *sketches; /* one for each row */
};

struct sample_point {
    int64_t row;
    int x, index;
};

/* Extent {points, 1, 1}. */
struct points_arguments {
    struct view_rows rows;
    const struct sample_point *points; /* within the rows */
    double *values;                    /* [index][FLOW_FIELD_COUNT] */
};

/* Open for the first sample whose loads are not finite, and for no other. */
struct search_gate {
    int open, has_opened;
};

/* Extent {1, 1, 1}. */
struct gate_arguments {
    const double *loads;
    int bodies;
    struct search_gate *gate;
};

/* A search for the least stable cell of a box, which does nothing unless the gate is open. Each
 * item looks through every SEARCH_LANES-th cell of its group of rows. Extent {SEARCH_LANES, groups,
 * 1}. */
enum { SEARCH_LANES = 16 };

enum finding {
    FOUND_SIZE, /* the largest instability, or -1 at the first that is not finite */
    FOUND_ROW,  /* within the group */
    FOUND_TURN, /* x over SEARCH_LANES */
    FINDINGS,
};

struct search {
    const struct search_gate *gate;
    struct extent size; /* of the box */
    int group_rows;
    void *findings; /* [group][enum finding][lane], in the solver's tier */
};

#endif
