/* The state that a run can go back to. There are two, so that a device that dies while one is being
 * taken leaves the other whole. */
#ifndef ORCHESTRATOR_RUN_SNAPSHOTS_H
#define ORCHESTRATOR_RUN_SNAPSHOTS_H

#include "orchestrator/run/trajectory.h"
#include "support/bytes.h"

struct snapshot {
    int64_t step;
    struct saved_state states[MAX_MEMBERS];
    struct bytes records[MAX_MEMBERS];
    json_t *totals; /* the check's */
};

/* Start from zeros, and give it a store. */
struct snapshots {
    struct state_store store;
    struct snapshot both[2], *trusted;
    double due; /* wall time */
};

/* Makes the present state the trusted one, if the plan keeps snapshots and the state is stable. At
 * step 0 that copies nothing. */
status snapshot_take(struct snapshots *snapshots, struct trajectory *trajectory, orch_error *error);

/* The same, whatever the plan. */
status snapshot_take_anyway(struct snapshots *snapshots, struct trajectory *trajectory,
                            orch_error *error);

/* Likewise, if the check allows it and the run can spare the time. */
status snapshot_take_if_due(struct snapshots *snapshots, struct trajectory *trajectory,
                            orch_error *error);

/* Returns the step, the recorders, the files and the check's totals to a snapshot; the second also
 * the lanes, in their present tiers. */
status snapshot_restore_records(const struct snapshot *snapshot, struct trajectory *trajectory,
                                orch_error *error);
status snapshot_restore(struct snapshot *snapshot, struct trajectory *trajectory,
                        orch_error *error);

void snapshots_free(struct snapshots *snapshots);

#endif
