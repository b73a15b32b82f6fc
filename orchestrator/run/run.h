/* A case from its file to its outcome: plan, set up, loop, conclude. */
#ifndef ORCHESTRATOR_RUN_RUN_H
#define ORCHESTRATOR_RUN_RUN_H

#include "orchestrator/outcome/outcome.h"
#include "orchestrator/plan/request.h"

/* Is called while the run still holds its folder, if the run came far enough to have an outcome,
 * and again after a grid study. May turn the outcome into a failure, by returning one. */
typedef status outcome_function(void *context, struct outcome *outcome, orch_error *error);

/* After STATUS_DEVICE_LOST, *continuation may be set: see orch_report_continuation. The caller
 * frees it. */
status run_case(struct request *request, outcome_function *tell, void *context, char **continuation,
                orch_error *error);

#endif
