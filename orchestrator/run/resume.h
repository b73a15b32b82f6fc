/* A run into its checkpoint, and out of it. */
#ifndef ORCHESTRATOR_RUN_RESUME_H
#define ORCHESTRATOR_RUN_RESUME_H

#include "orchestrator/run/run.h"
#include "orchestrator/store/checkpoint.h"

/* The present state, which the mode has settled. Nothing is replaced if it is unstable. */
status resume_save(struct run *run);

/* The same as a run ends, with the state's hash from the same pass. */
status resume_save_last(struct run *run);

/* The same, but the disk may still be at it on return. Before the run is closed, finish: that waits
 * for all output, and gives `so_far` if it is a failure, or else any failure to write. */
status resume_save_behind(struct run *run);
status resume_finish(struct run *run, status so_far);

/* The trusted snapshot, without touching a device. Nothing, if that is the initial state. */
status resume_save_snapshot(struct run *run);

/* Opens the folder's checkpoint, and leaves `lane_count` 0 if there is none. STATUS_BAD_INPUT if
 * the run cannot continue from it. Changes nothing. Close it in any case. */
status resume_open(const struct run *run, struct checkpoint *checkpoint);

/* Gives the lanes, the recorders, the ledger and the mode what the checkpoint holds. */
status resume_load(struct run *run, struct checkpoint *checkpoint);

#endif
