/* The one loop of every mode: a leg of steps on the moving lanes, then the check, then a snapshot
 * or a checkpoint if one is due. It alone acts on what a check decides. */
#ifndef ORCHESTRATOR_RUN_LOOP_H
#define ORCHESTRATOR_RUN_LOOP_H

#include "orchestrator/checks/guard.h"
#include "orchestrator/checks/invariants.h"
#include "orchestrator/run/saving.h"
#include "orchestrator/run/timing.h"

/* Set the first five; the rest starts as zeros. */
struct loop {
    struct request *request;
    struct trajectory *trajectory;
    struct snapshots *snapshots;
    struct saving *saving;
    struct timing_sheet *timing;

    double step_seconds;    /* lately; 0 until known */
    double longest_pause;   /* between two legs, checkpoints aside */
    double checkpoint_time; /* wall time of the last */
    struct guard_watch guard;
    struct invariant_watch invariants;
    bool stopping, over;
    /* The step up to which the check has the run go on before it ends, or 0; and the step at which
     * it had finished, and to which it then comes back, or 0. */
    int64_t run_on_to, finished_at;
    bool interrupted; /* it stopped on request, before the end */
};

static inline const struct run_case *loop_case(const struct loop *loop)
{
    return &loop->trajectory->plan->run_case;
}

static inline bool loop_is_finished(const struct loop *loop)
{
    return loop->trajectory->step >= loop_case(loop)->schedule.steps ||
           loop->trajectory->lanes->recorder.finished;
}

/* Puts the lanes in their initial state, and records and checks that. */
status loop_start_afresh(struct loop *loop, orch_error *error);

/* Steps to the end, until the recorder is finished, or until it is told to stop. */
status loop_run(struct loop *loop, orch_error *error);

#endif
