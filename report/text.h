/* What the terminal shows. */
#ifndef REPORT_TEXT_H
#define REPORT_TEXT_H

#include "report/verdict.h"

void plan_text(const struct outline *outline, const struct forecast *forecast, struct text *text);

/* The closing summary of a run. */
void summary_text(const struct outcome *outcome, const struct verdict *verdict, struct text *text);

#endif
