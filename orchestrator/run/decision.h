/* Does what a check or the guard has decided. */
#ifndef ORCHESTRATOR_RUN_DECISION_H
#define ORCHESTRATOR_RUN_DECISION_H

#include "orchestrator/run/loop.h"

/* What they decide on. */
struct moment decision_moment(const struct loop *loop, bool settle);

/* The reason for a failure is in `error` already. */
status decision_act(struct loop *loop, struct decision decision, orch_error *error);

/* Answers any alarm, and returns what is then left of `result`. */
status decision_hear_guard(struct loop *loop, status result, orch_error *error);

/* Whether snapshots may be taken between checkpoints. */
bool decision_allows_snapshots(const struct loop *loop);

#endif
