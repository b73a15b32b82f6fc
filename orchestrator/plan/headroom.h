/* How much of each card's memory a run may plan on. */
#ifndef ORCHESTRATOR_PLAN_HEADROOM_H
#define ORCHESTRATOR_PLAN_HEADROOM_H

#include "orchestrator/plan/plan.h"

/* Lowers `memory_bytes` of each card in the plan's machine to its free memory, less what the driver
 * and the libraries that this run loads will take. Where a machine file gives no free memory, that
 * is taken to be all but a context's. `named` is as --devices, or NULL. */
void headroom_set_aside(struct plan *plan, const char *named);

#endif
