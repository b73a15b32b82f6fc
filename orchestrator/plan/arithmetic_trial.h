/* Whether a model's tiers compute in the precision that they claim. Two tiers that share their
 * arithmetic agree to digits that are not real. */
#ifndef ORCHESTRATOR_PLAN_ARITHMETIC_TRIAL_H
#define ORCHESTRATOR_PLAN_ARITHMETIC_TRIAL_H

#include "orchestrator/plan/rehearsal.h"

enum { TRIAL_ARRAYS = 6 }; /* of the state in doubles, beside the two lanes' own */

/* A job, whose context is a rehearsal, for a model that has f64 and is repeatable. It sets the
 * lanes' tiers. */
job_function try_arithmetic;

#endif
