/* The runs of a grid study. */
#ifndef ORCHESTRATOR_RUN_COARSE_RUNS_H
#define ORCHESTRATOR_RUN_COARSE_RUNS_H

#include "orchestrator/outcome/outcome.h"
#include "orchestrator/plan/request.h"

/* Runs the coarse grids of a finished run's study, in this process alone and under the same policy,
 * and gives each of the outcome's results its grid error. A grid that fails is left out, with a
 * warning. If they are interrupted, so is the outcome, and their checkpoints stay in its folder. */
void coarse_runs_perform(struct request *request, struct outcome *outcome);

#endif
