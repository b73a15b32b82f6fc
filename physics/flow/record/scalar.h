/* The scalar through a run: its mean and extremes, and what crosses each face and body. */
#ifndef PHYSICS_FLOW_RECORD_SCALAR_H
#define PHYSICS_FLOW_RECORD_SCALAR_H

#include "physics/flow/case/case.h"
#include "support/history.h"
#include "support/text.h"

/* In the case's units. Fluxes go into the fluid, and faces are numbered as in the case itself. */
enum {
    SCALAR_MEAN,
    SCALAR_LEAST,
    SCALAR_MOST,
    SCALAR_SPREAD,                           /* its root mean square about the reference */
    SCALAR_FACE_FLUX,                        /* by diffusion, for a unit of open area */
    SCALAR_FACE_RATE = SCALAR_FACE_FLUX + 6, /* all of it, by advection too */
    SCALAR_BODY_RATE = SCALAR_FACE_RATE + 6,
    MOST_SCALAR_SIGNALS = SCALAR_BODY_RATE + MAX_BODIES,
};

struct scalar_record {
    const struct flow_case *flow_case;
    int signals; /* 0 without a scalar */
    double areas[6];

    int64_t step; /* of the latest; -1 before the first */
    double latest[MOST_SCALAR_SIGNALS];
    struct history history;

    /* For time.steady: two earlier looks, and how far it has moved since the older, as a share. */
    int64_t looked_step;
    double older[MOST_SCALAR_SIGNALS], newer[MOST_SCALAR_SIGNALS], change;
};

/* Free it after a failure too. */
status scalar_record_init(struct scalar_record *record, const struct flow_case *flow_case,
                          orch_error *error);
void scalar_record_free(struct scalar_record *record);
double scalar_record_bytes(const struct problem *problem);
void scalar_record_code(struct scalar_record *record, struct coder *coder);

/* From a sample's `scalar`. False if the scalar has blown up. */
bool scalar_record_take(struct scalar_record *record, int64_t step, const double *figures);
void scalar_record_look(struct scalar_record *record);

#define SCALAR_HEADER                                                                              \
    "step,time,mean,min,max,flux_x_min,flux_x_max,flux_y_min,flux_y_max,flux_z_min,flux_z_max"
void scalar_record_add_row(const struct scalar_record *record, struct text *rows);

/* Adds "scalar", and a body's "scalar_rate". They are null unless the latest are of that step. */
void scalar_record_add_results(const struct scalar_record *record, int64_t step, int64_t from_step,
                               orch_results *results);
void scalar_record_add_body(const struct scalar_record *record, int body, int64_t step,
                            int64_t from_step, orch_results *results);
void scalar_record_plot(const struct scalar_record *record, orch_figures *figures);

#endif
