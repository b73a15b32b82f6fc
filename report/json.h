/* Plans and runs as JSON. docs/results.md has the keys. Each `_json` returns a new reference. */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include <jansson.h>

#include "report/verdict.h"

/* Both add to an object. */
void plan_add_json(const struct outline *outline, const struct forecast *forecast, json_t *object);
void outcome_add_json(const struct outcome *outcome, const struct verdict *verdict, json_t *object);

/* The results as the tree that their paths spell, and the same tree with their bounds. */
json_t *results_json(const orch_results *results);
json_t *uncertainty_json(const orch_results *results);

/* Null if no two lanes were compared. */
json_t *noise_json(const struct outcome *outcome);

#endif
