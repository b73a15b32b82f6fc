/* A lane that stands for the rounding of its own tier. Every so many steps, each value grows by
 * what that many steps could have rounded it by, if their errors all had one sign. */
#ifndef ORCHESTRATOR_LANES_NUDGE_H
#define ORCHESTRATOR_LANES_NUDGE_H

#include "orchestrator/lanes/worker.h"

struct nudging {
    int64_t every;                  /* 0 for never */
    int64_t last_step;              /* of the run, after which there is one too */
    double errors[ORCH_MAX_GROUPS]; /* of a step, relative to each value */
};

static inline bool nudge_is_due(const struct nudging *nudging, int64_t step)
{
    return nudging->every > 0 && (step % nudging->every == 0 || step == nudging->last_step);
}

/* The next step at which one may be due, or else `until`. */
static inline int64_t nudge_next_stop(const struct nudging *nudging, int64_t step, int64_t until)
{
    return nudging->every > 0 ? MIN(until, step - step % nudging->every + nudging->every) : until;
}

/* Within a job of the instance's worker. */
status nudge(const struct nudging *nudging, orch_instance *instance, struct worker *worker,
             orch_error *error);

#endif
