/* Does the difference between two lanes grow like rounding, or like chaos? */
#ifndef ORCHESTRATOR_CHECKS_GROWTH_H
#define ORCHESTRATOR_CHECKS_GROWTH_H

#include "orchestrator/outcome/findings.h"

/* Errors under `roundoff` count as that. The trace is read as far as it is not saturated. */
struct growth growth_fit(const struct trace *trace, double roundoff);

#endif
