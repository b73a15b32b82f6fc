/* A check looks at the lanes between two legs of a run, and decides how the run goes on. It may
 * replay steps, but leaves the lanes at the step where it found them: only the loop acts.
 *
 * Every function is called from the loop's thread, while the moving lanes stand still. */
#ifndef ORCHESTRATOR_CHECKS_CHECK_H
#define ORCHESTRATOR_CHECKS_CHECK_H

#include <jansson.h>

#include "orchestrator/lanes/lane.h"
#include "orchestrator/lanes/saved_state.h"
#include "orchestrator/outcome/events.h"
#include "orchestrator/outcome/findings.h"
#include "orchestrator/outcome/stretches.h"
#include "orchestrator/plan/plan.h"

/* Each check's own struct begins with this. All that it points to outlives the check. */
struct check {
    const struct check_ops *ops;
    const struct plan *plan;
    struct lane *lanes;
    struct link *link; /* from the first lane to the second */
    struct state_store *store;
    const char *folder;
    struct event_log *log;
    const struct stretches *stretches;
    orch_warnings *warnings;
    double deadline; /* the wall time by which the process is to end; may be infinite */

    /* For the loop to read. */
    struct lane *own_lane;   /* NULL, or one besides the plan's, whose alarms count too */
    double latest_error;     /* of the last comparison; NaN before the first */
    double settling_seconds; /* that it expects to need to settle, if it knows */
};

/* Where the run stands. */
struct moment {
    int64_t step;
    bool settle;    /* finish every check that has begun */
    double seconds; /* that this process has spent on legs and checks */
    /* The snapshot that the run can go back to: a state for each moving lane, or NULL. */
    struct saved_state *trusted;
    int64_t trusted_step;
    int64_t escalation_step; /* from which a finer tier would take over */
};

/* How the run is about to end. */
struct ending {
    int64_t step;     /* of its results. The lanes are beyond it, if they have run on */
    bool interrupted; /* or else it is at its last step, or its recorder is finished */
    bool has_run_on;
};

/* All zeros is to go on. The reason for a failure is in the error. */
struct decision {
    enum {
        DECIDE_GO_ON,
        DECIDE_GO_BACK,  /* to the snapshot */
        DECIDE_ESCALATE, /* to the escalation step, with the first lane in `tier` */
        DECIDE_FAIL,
        DECIDE_FAIL_AT_SNAPSHOT, /* and leave that as the checkpoint */
        DECIDE_RUN_ON,           /* to `step` before the end. A finished run then comes back */
    } action;
    orch_tier tier;
    int64_t step;
};

/* A status other than STATUS_OK means that the check itself could not be done, or, if it is
 * STATUS_UNSTABLE, that all the lanes have blown up. */
struct check_ops {
    size_t bytes; /* of the check's own struct, which starts as zeros */

    /* Once the lanes exist, before they have a state; and before they go, even if that failed. */
    status (*begin)(struct check *, orch_error *);
    void (*end)(struct check *);

    /* Optional. May bring forward the step at which the leg ends. */
    status (*before_leg)(struct check *, const struct moment *, int64_t *until, orch_error *);
    /* Also called at step 0. */
    status (*after_leg)(struct check *, const struct moment *, struct decision *, orch_error *);
    /* Optional. A lane has gone unstable. To go on is to let that stand, and ends the run. */
    status (*on_unstable)(struct check *, const struct moment *, struct decision *, orch_error *);
    /* Optional. The guard has an alarm: drop whatever is under way, and leave every lane idle. */
    void (*abandon)(struct check *);
    /* Optional. Once the last leg has been settled; and again if it has the run go on. */
    status (*before_end)(struct check *, const struct moment *, const struct ending *,
                         struct decision *, orch_error *);
    /* Optional. Whether the present state is one to go back to: nothing is open, or in doubt. */
    bool (*can_snapshot)(const struct check *, int64_t step);

    /* Its totals, as a checkpoint holds them. `restore` takes NULL to start afresh, and makes the
     * check's file end at the step. */
    json_t *(*save)(const struct check *);
    status (*restore)(struct check *, int64_t step, const json_t *saved, orch_error *);

    /* Fills in its findings, and the real digits of the first lane's `results`. `complete`: the
     * lanes can still be read. */
    status (*conclude)(struct check *, int64_t step, bool complete, orch_results *results,
                       struct findings *, orch_error *);
};

extern const struct check_ops split_check, redundant_check, ensemble_check;

static inline const struct system *check_system(const struct check *check)
{
    return &check->plan->run_case.system;
}

/* Whether `conclude` may take further steps: the run is over, and there is time left. */
static inline bool check_may_go_on(const struct check *check, int64_t step)
{
    return (step >= check->plan->run_case.schedule.steps || check->lanes->recorder.finished) &&
           wall_seconds() + 1 < check->deadline;
}

#endif
