/* The slabs in a plan or a report. */
#ifndef ORCHESTRATOR_SHARE_DESCRIBE_H
#define ORCHESTRATOR_SHARE_DESCRIBE_H

#include "orchestrator/plan/plan.h"

/* Replaces the first of the object's lanes, which stands for the whole domain, by one for each
 * slab, with its share of the rate; and adds "share". */
void sharing_add_json(const struct plan *plan, json_t *object);

#endif
