/* The state that a run can go back to. There are two, so that a device that dies while one is being
 * taken leaves the other whole. */
#ifndef ORCHESTRATOR_RUN_SNAPSHOTS_H
#define ORCHESTRATOR_RUN_SNAPSHOTS_H

#include "orchestrator/run/run.h"

/* Makes the present state the trusted one, if the plan keeps snapshots and the flow is stable. At
 * step 0 that copies nothing. */
status snapshot_take(struct run *run);

/* Likewise, if the mode vouches for the state and the run can spare the time. */
status snapshot_take_if_due(struct run *run);

/* Returns the recorders, the files and the mode's totals to the trusted snapshot; the second also
 * the lanes, in their present tiers. */
status snapshot_restore_records(struct run *run);
status snapshot_restore(struct run *run);

void snapshots_free(struct run *run);

#endif
