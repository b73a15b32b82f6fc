/* Chooses the grids of a grid study. */
#ifndef ORCHESTRATOR_PLAN_COARSE_GRIDS_H
#define ORCHESTRATOR_PLAN_COARSE_GRIDS_H

#include "orchestrator/model/case.h"
#include "orchestrator/outcome/grid_study.h"
#include "orchestrator/plan/request.h"

/* Does nothing unless the request asks for a study. A grid that cannot be made gets a warning. */
void coarse_grids_choose(const struct run_case *run_case, struct request *request,
                         struct grid_study *study);

#endif
