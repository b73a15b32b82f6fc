/* A plan as JSON and as text. A run's report begins with the same keys. */
#ifndef ORCHESTRATOR_PLAN_DESCRIBE_H
#define ORCHESTRATOR_PLAN_DESCRIBE_H

#include "orchestrator/plan/plan.h"

/* Adds the case, its discretisation, the lanes and the geometry to the object. */
void plan_add_json(const struct plan *plan, json_t *object);

/* What the policy asks of split mode: window, every, tile and limits. A new reference. */
json_t *plan_validation_json(const struct plan *plan);

#endif
