/* How far a run has come: all that a snapshot or a checkpoint holds. */
#ifndef ORCHESTRATOR_RUN_TRAJECTORY_H
#define ORCHESTRATOR_RUN_TRAJECTORY_H

#include "orchestrator/checks/check.h"

/* What stays true when the run goes back, and goes on across checkpoints. */
struct ledger {
    struct event_log log;
    struct stretches stretches;
    double seconds;          /* of the legs and the checks between them */
    double checking_seconds; /* of those, standing still for a check or a snapshot */
    double earlier_seconds;  /* of those, in earlier processes */
};

struct trajectory {
    const struct plan *plan;
    struct lane *lanes;  /* the moving ones come first, each with its recorder */
    struct check *check; /* NULL in an unchecked run */
    int64_t step;
    struct ledger ledger;
};

/* Puts the lanes in their initial state, and records that. */
status trajectory_put_at_start(struct trajectory *trajectory, orch_error *error);

/* Of all the moving lanes. */
status trajectory_read_guards(const struct trajectory *trajectory, orch_error *error);

/* Enters in the history how the next steps are taken. */
status trajectory_note_stretch(struct trajectory *trajectory, orch_error *error);

static inline json_t *trajectory_totals(const struct trajectory *trajectory)
{
    return trajectory->check ? trajectory->check->ops->save(trajectory->check) : NULL;
}

static inline status trajectory_restore_totals(struct trajectory *trajectory, const json_t *totals,
                                               orch_error *error)
{
    struct check *check = trajectory->check;
    return check ? check->ops->restore(check, trajectory->step, totals, error) : STATUS_OK;
}

/* A lane's cell steps a microsecond. One that runs alone is charged with all that holds it up. */
static inline double trajectory_mlups(const struct trajectory *trajectory, int lane)
{
    const struct ledger *ledger = &trajectory->ledger;
    const bool alone = lane == 0 && trajectory->plan->moving == 1;
    return 1e-6 * trajectory->lanes[lane].cell_steps /
           (alone ? ledger->seconds - ledger->earlier_seconds : trajectory->lanes[lane].seconds);
}

#endif
