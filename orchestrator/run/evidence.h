/* Shows a model how its run ended, and asks for its doubts and its figures. */
#ifndef ORCHESTRATOR_RUN_EVIDENCE_H
#define ORCHESTRATOR_RUN_EVIDENCE_H

#include "orchestrator/lanes/lane.h"
#include "orchestrator/outcome/outcome.h"

/* For a lane whose last step has been recorded. The doubts go to the outcome's warnings. */
status evidence_present(struct lane *lane, struct outcome *outcome, orch_error *error);

#endif
