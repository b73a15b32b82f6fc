/* The size of split mode's tiles, from the devices' memory and rates. */
#ifndef ORCHESTRATOR_PLAN_WINDOWS_H
#define ORCHESTRATOR_PLAN_WINDOWS_H

#include "orchestrator/plan/plan.h"

/* Of the throughput lane's time, the shares that `every = "auto"` gives to sending windows, and
 * that any run gives to snapshots. Together they stay under 2%. */
#define WINDOW_TIME_SHARE 0.01
#define SNAPSHOT_TIME_SHARE 0.005

/* The least that the policy lets a validator work with. */
struct tiling windows_smallest_tiling(const struct plan *plan);

/* Sets plan->tiling, once the roles are assigned. */
status windows_choose_tiling(struct plan *plan, orch_error *error);

#endif
