/* Two lanes that differ do not show which is wrong. So before a card is named, it works a known
 * problem, and its answer is compared with the host's. A lasting fault is still there when asked
 * for, so a card that answers rightly has had none so far. */
#ifndef ORCHESTRATOR_CHECKS_THIRD_OPINION_H
#define ORCHESTRATOR_CHECKS_THIRD_OPINION_H

#include "orchestrator/checks/check.h"

/* Between two legs: asks every card of this process, and leaves its lane and `error` as they were.
 * One that is wrong twice fails as in device_is_wrong, and the run then removes it. */
status third_opinion(struct check *check, orch_error *error);

/* The same without the validator, on which neither the state nor the results depend. */
status third_opinion_of_moving_lanes(struct check *check, orch_error *error);

#endif
