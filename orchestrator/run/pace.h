/* All that the clock decides of a run. None of it changes the bits. */
#ifndef ORCHESTRATOR_RUN_PACE_H
#define ORCHESTRATOR_RUN_PACE_H

#include "orchestrator/run/loop.h"

/* The step at which the next leg ends, unless the check brings that forward. */
int64_t pace_leg_end(const struct loop *loop);

bool pace_checkpoint_is_due(const struct loop *loop);

/* Reports the progress. True if the caller cancels, or the time is nearly up. */
bool pace_must_stop(const struct loop *loop);

#endif
