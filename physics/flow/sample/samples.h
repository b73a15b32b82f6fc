/* What is measured of a flow, and the block of bytes in which the measurements come back. Neither a
 * plan nor a block holds a pointer, so both can go to another process. */
#ifndef PHYSICS_FLOW_SAMPLE_SAMPLES_H
#define PHYSICS_FLOW_SAMPLE_SAMPLES_H

#include "physics/flow/sample/arguments.h"
#include "physics/flow/solver/solver.h"

/* A sample is any set of these. */
enum sample_part {
    SAMPLE_TOTALS = 1,
    SAMPLE_LOADS = 2,

    /* With the loads, in place of the totals. At the first sample of a block whose loads are not
     * finite, the totals get their largest instability and their least stable cell. */
    SAMPLE_SEARCH = 4,

    /* A block has room for these once, so only its last sample may have them. */
    SAMPLE_POINTS = 8,
    SAMPLE_SKETCH = 16,
    SAMPLE_PROFILE = 32,
    SAMPLE_OPENINGS = 64,
    SAMPLE_SCALAR = 128,
    SAMPLE_DETAILS =
        SAMPLE_SCALAR | SAMPLE_POINTS | SAMPLE_SKETCH | SAMPLE_PROFILE | SAMPLE_OPENINGS,
};

struct sample_plan {
    int bodies;
    int profile_axis, layers; /* NO_AXIS and 0 without a profile */
    int point_count;
    int scalar_figures; /* 0 without a scalar */
    int points[][3];    /* cells of the grid */
};

/* With its points still to be filled in. The caller frees it. NULL if memory runs out. */
struct sample_plan *sample_plan_create(const struct problem *problem, int profile_axis,
                                       int point_count);
size_t sample_plan_bytes(const struct sample_plan *plan);

/* A block holds the details, and then each sample's totals and loads, in slots counted from 0. */
size_t samples_bytes(const struct sample_plan *plan, int slots);

/* One slot's places in a block, which may be on a device. All but the loads on fixed bodies are in
 * the solver's units. */
struct sample {
    struct flow_totals *totals;
    struct body_load *loads;
    double *points; /* [point][FLOW_FIELD_COUNT] */
    double *sketch;
    double *profile; /* see profile_index */
    double *scalar;  /* see physics/flow/coupled/couplings.h */
    double *ends;    /* see end_index */
};

struct sample sample_in(const struct sample_plan *plan, void *block, int slot);

static inline int profile_index(const struct sample_plan *plan, int layer, int moment)
{
    return plan->profile_axis == 0 ? moment * plan->layers + layer : layer * MOMENTS + moment;
}

/* At an opening, the moments of so many layers of cells are summed. A face is 2 * axis + side. */
enum { END_LAYERS = 2, END_VALUES = 6 * END_LAYERS * MOMENTS };

static inline int end_index(int face, int depth)
{
    return (face * END_LAYERS + depth) * MOMENTS;
}

/* Empty if the domain is not that deep. */
orch_region end_layer(const struct grid *grid, int face, int depth);

bool loads_are_finite(const struct body_load *loads, int bodies);

#endif
