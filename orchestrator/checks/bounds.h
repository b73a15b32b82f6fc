/* From the gaps between a run and its shadow to a bound on each result's rounding error, and to the
 * digits that the main results keep. docs/checks.md has the formulas. */
#ifndef ORCHESTRATOR_CHECKS_BOUNDS_H
#define ORCHESTRATOR_CHECKS_BOUNDS_H

#include "orchestrator/checks/marks.h"
#include "orchestrator/outcome/findings.h"

/* Sets the rounding of marks->own, which are the results after `steps` steps in tier `own`. It
 * needs a mark. `findings` comes with the shadow's tier and steps, and with `chaotic` if
 * the lanes had parted in an earlier process. It gets the rest. */
void bounds_set(struct marks *marks, const struct system *system, int64_t steps, orch_tier own,
                struct shadow_findings *findings);

/* Whether a field's gap has grown exponentially since a step, and left it no digits. */
bool bounds_lanes_have_parted(const struct marks *marks, const struct system *system, int64_t from,
                              orch_tier own);

#endif
