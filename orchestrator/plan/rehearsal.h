/* Tries a model for a few steps, since every check rests on rules that nothing else tests: that its
 * exported state is all that a step depends on, and that the same steps give the same bits. */
#ifndef ORCHESTRATOR_PLAN_REHEARSAL_H
#define ORCHESTRATOR_PLAN_REHEARSAL_H

#include "orchestrator/lanes/lane.h"
#include "orchestrator/outcome/trial.h"

/* For two lanes of one worker, in one tier. */
struct rehearsal {
    struct lane *lanes;
    int64_t run_steps; /* past which the model need not work */
    bool perturbed;    /* `perturb` is tried too */
    struct trial_findings *found;
};

/* A job, whose context is a rehearsal. STATUS_BAD_INPUT names a function that is plainly wrong. */
job_function rehearse;

#endif
