/* A checked run goes on without a card that has given a wrong answer. */
#ifndef ORCHESTRATOR_RUN_REMOVAL_H
#define ORCHESTRATOR_RUN_REMOVAL_H

#include "orchestrator/run/continuation.h"
#include "orchestrator/run/saving.h"

/* The last thing that a checked run asks of its cards, however it has ended. Gives `result`, unless
 * a card turns out to be wrong. */
status removal_ask_cards(struct check *check, const struct saving *saving, status result,
                         orch_error *error);

/* Whether that failure is a wrong answer of a card that the run may do without. If so, adds it to
 * the continuation, and leaves in the folder a checkpoint that is known good, or none. */
bool removal_prepare(struct continuation *continuation, const struct trajectory *trajectory,
                     const char *folder, int64_t checkpoint_step, status result,
                     const orch_error *error);

#endif
