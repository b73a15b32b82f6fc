/* The fields, averaged over the samples from output.average_from on. The sums are on the host. */
#ifndef PHYSICS_FLOW_RECORD_MEANS_H
#define PHYSICS_FLOW_RECORD_MEANS_H

#include "physics/flow/case/case.h"
#include "physics/flow/record/flow.h"
#include "support/bytes.h"

/* Starts as zeros. */
struct mean_fields {
    int64_t samples, first_step;
    double *sums; /* as SOLVER_SHOWN of the whole grid; NULL before the first sample */
};

double means_memory_bytes(const struct problem *problem);
status means_add(struct mean_fields *means, const struct problem *problem, int64_t step,
                 const struct flow *flow, orch_error *error);
status means_write(const struct mean_fields *means, const struct problem *problem, int64_t step,
                   const char *folder, orch_error *error);
void means_code(struct mean_fields *means, const struct problem *problem, struct coder *coder);

#endif
