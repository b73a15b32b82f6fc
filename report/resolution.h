/* What a plan or a run says of its grid. */
#ifndef REPORT_RESOLUTION_H
#define REPORT_RESOLUTION_H

#include <jansson.h>

#include "orchestrator/outcome/outcome.h"

/* A new reference; null without a study. */
json_t *grid_study_json(const struct outline *outline);

/* These add nothing without a study. The first is a sentence on its grids, and the second a line
 * for each main result that has a grid error. */
void phrase_grid_study(const struct outline *outline, struct text *text);
void phrase_grid_errors(const orch_results *results, struct text *text);

#endif
