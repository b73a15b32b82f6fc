/* The trial of a model that has no tests of its own, and what follows from it for the plan. */
#ifndef ORCHESTRATOR_PLAN_MODEL_TRIAL_H
#define ORCHESTRATOR_PLAN_MODEL_TRIAL_H

#include "orchestrator/plan/plan.h"

/* Whether the host has the memory for it. */
bool model_trial_fits(const struct plan *plan);

/* Before roles are assigned. Fills plan->trial. A tier whose type cannot hold the initial state is
 * taken out of the description. A model that cannot be checked is left with one lane. */
status model_trial(struct plan *plan, struct request *request, orch_error *error);

#endif
