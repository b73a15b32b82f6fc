/* What a report comes to, in plain words. */
#ifndef ORCHESTRATOR_REPORT_VERDICT_H
#define ORCHESTRATOR_REPORT_VERDICT_H

#include <jansson.h>

/* {"headline": a few words, "evidence": ..., "caveat": what it does not prove}. A new reference. */
json_t *verdict_json(const json_t *report);

#endif
