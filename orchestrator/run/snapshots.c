#include "orchestrator/run/snapshots.h"

#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/memory.h"
#include "support/common.h"

#define SNAPSHOT_TIME_SHARE 0.005

/* Until one has been timed: a copy into pages that were never touched, and waking the lanes. */
#define FIRST_COPY_BYTES_PER_SECOND 1e9
#define FIRST_COPY_SECONDS 2e-4

status snapshot_take_anyway(struct snapshots *snapshots, struct trajectory *trajectory,
                            orch_error *error)
{
    const struct plan *plan = trajectory->plan;
    struct lane *lanes = trajectory->lanes;
    const double start = wall_seconds();
    struct snapshot *spare = &snapshots->both[snapshots->trusted == snapshots->both];
    TRY(lanes_record(lanes, plan->moving, ORCH_RECORD_CHECKED, error));
    if (trajectory->step > 0)
        TRY(states_save(&snapshots->store, lanes, plan->moving, spare->states, error));
    for (int lane = 0; lane < plan->moving; lane++)
        TRY(lane_save_records(&lanes[lane], &spare->records[lane], error));
    json_decref(spare->totals);
    spare->totals = trajectory_totals(trajectory);
    spare->step = trajectory->step;
    snapshots->trusted = spare;

    const double now = wall_seconds();
    const double cost = trajectory->step > 0 ? now - start
                                             : FIRST_COPY_SECONDS + snapshot_bytes(plan) /
                                                                        FIRST_COPY_BYTES_PER_SECOND;
    snapshots->due = now + cost / SNAPSHOT_TIME_SHARE;
    return STATUS_OK;
}

status snapshot_take(struct snapshots *snapshots, struct trajectory *trajectory, orch_error *error)
{
    return plan_keeps_snapshots(trajectory->plan)
               ? snapshot_take_anyway(snapshots, trajectory, error)
               : STATUS_OK;
}

status snapshot_take_if_due(struct snapshots *snapshots, struct trajectory *trajectory,
                            orch_error *error)
{
    const struct check *check = trajectory->check;
    const bool allowed =
        !check || !check->ops->can_snapshot || check->ops->can_snapshot(check, trajectory->step);
    /* Where nothing guards the steps, a state between two windows is not one to trust. */
    const struct system *system = &trajectory->plan->run_case.system;
    const bool first_only = plan_has_validator(trajectory->plan) &&
                            !(system->description.uses_devices && system->model->guard);
    const bool due = !first_only && wall_seconds() >= snapshots->due;
    return allowed && due ? snapshot_take(snapshots, trajectory, error) : STATUS_OK;
}

status snapshot_restore_records(const struct snapshot *snapshot, struct trajectory *trajectory,
                                orch_error *error)
{
    trajectory->step = snapshot->step;
    for (int lane = 0; lane < trajectory->plan->moving; lane++)
        TRY(lane_restore_records(&trajectory->lanes[lane], &snapshot->records[lane], error));
    return trajectory_restore_totals(trajectory, snapshot->totals, error);
}

status snapshot_restore(struct snapshot *snapshot, struct trajectory *trajectory, orch_error *error)
{
    TRY(states_restore(trajectory->lanes, trajectory->plan->moving, snapshot->states, error));
    return snapshot_restore_records(snapshot, trajectory, error);
}

void snapshots_free(struct snapshots *snapshots)
{
    for (struct snapshot *snapshot = snapshots->both; snapshot < snapshots->both + 2; snapshot++) {
        states_free(&snapshots->store, snapshot->states, MAX_MEMBERS);
        for (int lane = 0; lane < MAX_MEMBERS; lane++)
            bytes_free(&snapshot->records[lane]);
        json_decref(snapshot->totals);
    }
}
