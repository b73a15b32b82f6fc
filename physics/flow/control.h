/* A control sample: a test of the kernels that measure a flow on a card, which no audit of the
 * state passes through. They measure a tiny fixed flow, with a body, a probe and a profile, and
 * must give the bits that the CPU gives. */
#ifndef PHYSICS_FLOW_CONTROL_H
#define PHYSICS_FLOW_CONTROL_H

#include "include/orchestrate/results.h"
#include "physics/flow/sample/sampler.h"

struct control;

/* For the kernels that a solver of that setup uses. Close it whether or not this succeeds. Closing
 * takes NULL. */
status control_open(const struct solver_setup *like, struct control **opened, orch_error *error);
void control_close(struct control *control);

orch_tier control_tier(const struct control *control);

/* Waits, and allocates nothing. Other bits are STATUS_SYSTEM_FAILED. */
status control_check(struct control *control, orch_error *error);

/* For a third opinion, which covers the case's own size: adds every figure that the sampler can
 * measure, each on the scale of the largest of its kind. Drops what was queued, and waits. */
status control_measure_all(struct sampler *sampler, struct solver *solver,
                           const struct sample_plan *plan, orch_results *results,
                           orch_error *error);

#endif
