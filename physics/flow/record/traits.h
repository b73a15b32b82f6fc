/* How the flow's results are shown and compared. */
#ifndef PHYSICS_FLOW_RECORD_TRAITS_H
#define PHYSICS_FLOW_RECORD_TRAITS_H

#include <math.h>

#include "support/history.h"

/* Adds a vector's three components as OWNER KEY.0 to .2. An `axial` one, such as a torque, keeps
 * its sign along a mirror's axis and changes it across. Only what 2-D can have is shown in 2-D. */
static inline void add_vector(orch_results *results, const char *owner, const char *key,
                              const double vector[3], int dimensions, bool axial,
                              const struct statistics statistics[3])
{
    for (int axis = 0; axis < 3; axis++) {
        orch_result *result = orch_add_number(results, vector[axis], "%s%s.%d", owner, key, axis);
        result->odd_axes = axial ? 7 & ~(1U << axis) : 1U << axis;
        result->show = dimensions == 3 || (axis == 2) == axial ? ORCH_SHOW_MAIN : ORCH_SHOW_NOWHERE;
        result->mean = statistics ? statistics[axis].mean : NAN;
        result->standard_error = statistics ? statistics[axis].standard_error : NAN;
    }
}

/* Adds a number that has statistics over time. */
static inline orch_result *add_averaged(orch_results *results, const char *owner, const char *key,
                                        double value, struct statistics statistics)
{
    orch_result *result = orch_add_number(results, value, "%s%s", owner, key);
    result->mean = statistics.mean;
    result->standard_error = statistics.standard_error;
    return result;
}

#endif
