/* The forces and torques on the bodies through a run. */
#ifndef PHYSICS_FLOW_RECORD_LOADS_H
#define PHYSICS_FLOW_RECORD_LOADS_H

#include "physics/flow/case/case.h"
#include "physics/flow/record/flow.h"
#include "support/history.h"
#include "support/text.h"

#define LOADS_HEADER "step,time,body,fx,fy,fz,tx,ty,tz,drag_coefficient,lift_coefficient"

struct loads {
    const struct flow_case *flow_case;
    int bodies;
    int64_t interval; /* steps between the samples that are added */
    int64_t step;     /* of the latest, which are NaN before the first step */
    struct body_load *latest;
    struct history history;

    /* The side forces of the latest stretch of the run, for their frequency. Each point is the sum
     * of `group` samples. NULL without a reference. */
    double *recent; /* [point % RECENT_POINTS][body][lift, side] */
    int64_t group, last_added;
};

bool loads_init(struct loads *loads, const struct flow_case *flow_case, int64_t interval);
void loads_free(struct loads *loads);
double loads_memory_bytes(const struct flow_case *flow_case);

void loads_take(struct loads *loads, int64_t step, const struct body_load *latest);

void loads_add_latest(struct loads *loads); /* to the statistics */
void loads_add_rows(const struct loads *loads, struct text *rows);
void loads_plot(const struct loads *loads, int body, orch_figures *figures);
void loads_code(struct loads *loads, struct coder *coder);

/* An entry of results.bodies, with statistics from a step on. */
void loads_add_results(const struct loads *loads, int body, int64_t cells, int64_t from_step,
                       orch_results *results);

#endif
