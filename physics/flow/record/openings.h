/* The flow through each inlet and outlet, and the pressure on it. */
#ifndef PHYSICS_FLOW_RECORD_OPENINGS_H
#define PHYSICS_FLOW_RECORD_OPENINGS_H

#include "physics/flow/record/flow.h"
#include "support/history.h"
#include "support/results.h"
#include "support/text.h"

#define OPENINGS_HEADER "step,time,face,flow_rate,pressure"

struct openings {
    const struct problem *problem;
    int64_t step; /* of the measurements; -1 before the first */
    struct opening_record {
        double fluid[END_LAYERS]; /* cells */
        double static_mean;       /* of the pressure on the face */
        double flow_rate, pressure;
    } faces[6];
    struct history history; /* at the samples */
};

status openings_init(struct openings *openings, const struct problem *problem, orch_error *error);
void openings_free(struct openings *openings);
bool openings_exist(const struct openings *openings);

/* From a sample's `ends`. */
void openings_take(struct openings *openings, int64_t step, const double *ends);

void openings_add_latest(struct openings *openings); /* to the history */
void openings_add_rows(const struct openings *openings, struct text *rows);
void openings_plot(const struct openings *openings, orch_figures *figures);

/* The net flow, as a share of what comes in or goes out: the latest, or if an opening pulses, the
 * mean of its magnitude from a step on. */
double openings_imbalance(const struct openings *openings, int64_t from_step);

/* Of an outlet's mean pressure from what it is to be. */
double openings_largest_miss(const struct openings *openings, int *face);

/* Adds the list "openings", whose measurements are null unless they are of that step. */
void openings_add_results(const struct openings *openings, int64_t step, int64_t from_step,
                          orch_results *results);

#endif
