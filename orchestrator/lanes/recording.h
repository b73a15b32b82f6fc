/* What follows a moving lane: the model's own recorder, or else one that the library makes of the
 * model's `observe`. */
#ifndef ORCHESTRATOR_LANES_RECORDING_H
#define ORCHESTRATOR_LANES_RECORDING_H

#include "orchestrator/lanes/lane.h"
#include "support/bytes.h"
#include "support/results.h"

/* The library's own. Only its recorder's functions are set. */
extern const orch_model series_recording;

/* `folder` is NULL for one that writes no files. It takes the place of any earlier one. The
 * lane closes it. */
status lane_open_recorder(struct lane *lane, const orch_schedule *schedule, const char *folder,
                          orch_error *error);

/* The first step after `step` at which the recorder needs the lane to stop; at most the last. */
int64_t lane_next_stop(const struct lane *lane, int64_t step);

/* A job: steps to the int64_t step in `context`, recording what is due on the way, and waits. The
 * run's last step is left unrecorded, since the checks must settle it first. It reads
 * the guard if the leg ends with a sample, or if that was last done long ago. */
job_function lane_advance_recording;

/* Runs a job on each lane. STATUS_UNSTABLE if a state has blown up. */
status lanes_record(struct lane *lanes, int count, orch_occasion occasion, orch_error *error);

/* Adds the results as they were last recorded. Touches no device. */
void lane_results(const struct lane *lane, orch_results *results);

/* Saving replaces the contents of `saved`. Restoring also removes what later steps wrote. */
status lane_save_records(struct lane *lane, struct bytes *saved, orch_error *error);
status lane_restore_records(struct lane *lane, const struct bytes *saved, orch_error *error);

#endif
