/* What a plan or a run says of its grid. */
#ifndef REPORT_RESOLUTION_H
#define REPORT_RESOLUTION_H

#include <jansson.h>

#include "report/verdict.h"

/* Adds `resolution` and `doubts` to the verdict's object. */
void doubts_add_json(const struct outcome *outcome, json_t *verdict);

/* What follows a verdict's headline wherever people read it; "" without a doubt. */
const char *phrase_if_doubtful(const struct outcome *outcome, const struct verdict *verdict);

/* "Doubt at cell 3:40: ... ." */
void phrase_doubt(const struct outcome *outcome, int index, struct text *text);

/* A new reference; null without a study. */
json_t *grid_study_json(const struct outline *outline);

/* These add nothing without a study. The first is a sentence on its grids, and the second a line
 * for each main result that has a grid error. */
void phrase_grid_study(const struct outline *outline, struct text *text);
void phrase_grid_errors(const orch_results *results, struct text *text);

#endif
