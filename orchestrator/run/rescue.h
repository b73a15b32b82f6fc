/* When the output folder is removed during a run, the run stops, with its state in a new one. */
#ifndef ORCHESTRATOR_RUN_RESCUE_H
#define ORCHESTRATOR_RUN_RESCUE_H

#include "orchestrator/run/saving.h"

/* Between legs: whether the run must stop for that reason. The new folder is then in place. */
bool rescue_is_needed(struct saving *saving, struct trajectory *trajectory);

/* After the loop, which ended in `so_far`. If the folder was removed, it saves the latest state
 * that can be trusted, says where, and turns a success into STATUS_SYSTEM_FAILED. */
status rescue_finish(struct saving *saving, const struct snapshot *trusted,
                     struct trajectory *trajectory, status so_far, orch_error *error);

#endif
