/* A run out of its checkpoint. */
#ifndef ORCHESTRATOR_RUN_RESUME_H
#define ORCHESTRATOR_RUN_RESUME_H

#include "orchestrator/run/trajectory.h"
#include "orchestrator/store/checkpoint.h"

/* Opens the folder's checkpoint, and leaves `lane_count` 0 if there is none. STATUS_BAD_INPUT if
 * the run cannot continue from it. Changes nothing. Close it in any case. */
status resume_open(const struct plan *plan, const char *folder, struct checkpoint *checkpoint,
                   orch_error *error);

/* Gives the lanes, the recorders, the ledger and the check what the checkpoint holds. */
status resume_load(struct trajectory *trajectory, struct checkpoint *checkpoint, orch_error *error);

#endif
