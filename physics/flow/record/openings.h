/* The flow through each inlet and outlet, and the pressure on it. */
#ifndef PHYSICS_FLOW_RECORD_OPENINGS_H
#define PHYSICS_FLOW_RECORD_OPENINGS_H

#include "physics/flow/record/flow.h"
#include "support/results.h"

struct openings {
    const struct problem *problem;
    int64_t step; /* of the measurements; -1 before the first */
    struct opening_record {
        double fluid[END_LAYERS]; /* cells */
        double static_mean;       /* of the pressure on the face */
        double flow_rate, pressure;
    } faces[6];
};

status openings_init(struct openings *openings, const struct problem *problem, orch_error *error);
bool openings_exist(const struct openings *openings);

/* From a sample's `ends`. */
void openings_take(struct openings *openings, int64_t step, const double *ends);

/* The net flow, as a share of what comes in or goes out. */
double openings_imbalance(const struct openings *openings);

/* Of an outlet's mean pressure from what it is to be. */
double openings_largest_miss(const struct openings *openings, int *face);

/* Adds the list "openings", whose measurements are null unless they are of that step. */
void openings_add_results(const struct openings *openings, int64_t step, orch_results *results);

#endif
