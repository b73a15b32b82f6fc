/* Holds a plan to what its model can do. */
#ifndef ORCHESTRATOR_PLAN_ABILITIES_H
#define ORCHESTRATOR_PLAN_ABILITIES_H

#include "orchestrator/plan/plan.h"

/* STATUS_BAD_INPUT, naming the function, if the policy or the options need one that it lacks. */
status abilities_check(const struct plan *plan, const orch_options *options, orch_error *error);

/* Leaves in the plan's machine only the devices that it can run on. */
void abilities_narrow_machine(struct plan *plan, const char *named);

#endif
