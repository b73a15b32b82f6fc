/* A result's grid error, from its values on two or three grids: Richardson's extrapolation, and
 * Roache's grid convergence index. docs/digits.md has the formulas. */
#ifndef ORCHESTRATOR_CHECKS_EXTRAPOLATION_H
#define ORCHESTRATOR_CHECKS_EXTRAPOLATION_H

#include "support/results.h"

struct grid_values {
    int count;
    double spacing[3], value[3]; /* from the finest, whose spacing is 1 */
    double noise;                /* differences up to this say nothing of the grid */
    bool irregular;              /* as in orch_description: an observed order may then be chance */
};

/* Sets the `grid`, `extrapolated`, `order` and `trend` of the finest value's uncertainty. */
void extrapolate(const struct grid_values *grids, struct uncertainty *uncertainty);

#endif
