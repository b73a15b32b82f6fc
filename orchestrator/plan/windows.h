/* The size of split mode's tiles and the steps between its windows. They can decide a run's tier,
 * so they follow from sizes, and never from a timing. */
#ifndef ORCHESTRATOR_PLAN_WINDOWS_H
#define ORCHESTRATOR_PLAN_WINDOWS_H

#include "orchestrator/plan/plan.h"

/* The least that the policy lets a validator work with. */
struct tiling windows_smallest_tiling(const struct plan *plan);

/* Whether it is one CPU that has to keep up with a card, or with several ranks. */
bool windows_validator_is_slow(const struct plan *plan);

/* Sets plan->tiling and plan->window_gap, once the roles are assigned. */
void windows_plan(struct plan *plan);

#endif
