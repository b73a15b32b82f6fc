/* Gathers the outcome of a run that has ended. */
#ifndef ORCHESTRATOR_RUN_CONCLUSION_H
#define ORCHESTRATOR_RUN_CONCLUSION_H

#include "orchestrator/run/lane_set.h"
#include "orchestrator/run/loop.h"

/* Returns `result`, with which the run ended, or else a failure to read its lanes. The outcome's
 * outline has no lanes if memory ran out. Free it in any case. */
status conclude_run(const struct loop *loop, struct lane_set *set, status result,
                    struct outcome *outcome, orch_error *error);

#endif
