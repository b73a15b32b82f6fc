/* A plan as it is told to the user. */
#ifndef ORCHESTRATOR_PLAN_DESCRIBE_H
#define ORCHESTRATOR_PLAN_DESCRIBE_H

#include "orchestrator/outcome/outline.h"
#include "orchestrator/plan/plan.h"

/* Expected, or achieved. */
struct lane_figures {
    orch_tier tier;
    double mlups;
};

/* With figures for each of the plan's lanes. Free the outline in any case. */
status plan_outline(const struct plan *plan, const struct lane_figures *figures,
                    struct outline *outline, orch_error *error);

/* Times each lane, for its figures, and adds up the memory. */
status plan_forecast(struct plan *plan, struct lane_figures *figures, struct forecast *forecast,
                     orch_error *error);

#endif
