/* Asks a model whether its grid resolved the run. */
#ifndef ORCHESTRATOR_RUN_DOUBTING_H
#define ORCHESTRATOR_RUN_DOUBTING_H

#include "orchestrator/lanes/lane.h"
#include "orchestrator/outcome/outcome.h"

/* For a lane whose last step has been recorded. The doubts go to the outcome's warnings. */
status doubts_gather(struct lane *lane, struct outcome *outcome, orch_error *error);

#endif
