/* Mean velocity, pressure and Reynolds stresses along an axis, over time and each layer's fluid. */
#ifndef PHYSICS_FLOW_RECORD_PROFILE_H
#define PHYSICS_FLOW_RECORD_PROFILE_H

#include "physics/flow/record/flow.h"
#include "support/history.h"

struct profile_layer {
    double fluid;      /* cells */
    double static_sum; /* of the pressure in them, in the case's units */
};

struct profile {
    const struct problem *problem;
    int axis;               /* NO_AXIS: there is no profile, and these functions do nothing */
    struct history history; /* of `sums` */
    double *sums;           /* [layer][moment], at one step, with the whole pressure */
    struct profile_layer *layers;
};

bool profile_init(struct profile *profile, const struct problem *problem, int axis);
void profile_free(struct profile *profile);
double profile_memory_bytes(const struct grid *grid, int axis);

/* Puts a sample's profile into `sums`, and adds `sums` to the history. */
void profile_take(struct profile *profile, const struct sample_plan *plan, const double *sampled);
void profile_add(struct profile *profile, int64_t step);

/* Loading drops what was gathered along another axis. */
void profile_code(struct profile *profile, struct coder *coder);

/* Writes profile.csv from the samples since a step or, if there are none, from the one that was
 * taken last. */
status profile_write(struct profile *profile, const char *folder, int64_t from_step,
                     orch_error *error);

#endif
