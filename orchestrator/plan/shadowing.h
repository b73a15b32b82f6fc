/* Where and for how long a checked run is shadowed: run a second time, in a finer tier, to see how
 * far rounding has moved its results. It all follows from sizes, and nothing from a timing. */
#ifndef ORCHESTRATOR_PLAN_SHADOWING_H
#define ORCHESTRATOR_PLAN_SHADOWING_H

#include "orchestrator/lanes/nudge.h"
#include "orchestrator/plan/plan.h"

/* Sets plan->shadow, once the roles are assigned and before the tiles are sized. */
void shadowing_place(struct plan *plan);

/* The shadow's tier beside a lane in `own`: a finer one, one that rounds otherwise, or else its
 * own. False if there is no shadow. */
bool shadowing_tier(const struct plan *plan, orch_tier own, orch_tier *tier);

/* For a shadow in the run's own tier, as a model without another as fine has. */
struct nudging shadowing_nudging(const struct plan *plan, orch_tier tier);

/* Whether so many steps take only seconds, so that all of them can be shadowed. */
bool shadowing_is_quick(const struct plan *plan, int64_t steps);

/* How many of the last steps are shadowed, in a run of that many. */
int64_t shadowing_steps(const struct plan *plan, int64_t steps);

#endif
