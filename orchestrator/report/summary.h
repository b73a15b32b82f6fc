/* The closing summary of a run, made from its report. */
#ifndef ORCHESTRATOR_REPORT_SUMMARY_H
#define ORCHESTRATOR_REPORT_SUMMARY_H

#include <jansson.h>

#include "support/text.h"

void summary_write(const json_t *report, struct text *text);

#endif
