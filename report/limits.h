/* What a user's model has kept a run from checking. */
#ifndef REPORT_LIMITS_H
#define REPORT_LIMITS_H

#include <jansson.h>

#include "orchestrator/outcome/outcome.h"

/* Sentences on what the model's trial found, each after a space. */
void limits_add_findings(const struct outline *outline, struct text *text);

/* Likewise, on the checks that a run which was checked went without. */
void limits_add_missing_checks(const struct outcome *outcome, struct text *text);

/* The report's "model": how it did in its trial, and the checks that it cannot have. */
json_t *limits_json(const struct outline *outline);

#endif
