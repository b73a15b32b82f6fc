#include "orchestrator/run/snapshots.h"

#include "orchestrator/plan/memory.h"
#include "orchestrator/plan/windows.h"
#include "support/common.h"

/* Until one has been timed: a copy into pages that were never touched, and waking the lanes. */
#define FIRST_COPY_BYTES_PER_SECOND 1e9
#define FIRST_COPY_SECONDS 2e-4

status snapshot_take(struct run *run)
{
    if (!plan_keeps_snapshots(&run->plan))
        return STATUS_OK;
    const double start = wall_seconds();
    struct snapshot *spare = &run->snapshots[run->trusted == run->snapshots];
    TRY(run_observe(run, OBSERVE_CHECKED));
    if (run->step > 0)
        TRY(states_save(&run->store, run->lanes, run->plan.moving, spare->states, run->error));
    for (int lane = 0; lane < run->plan.moving; lane++)
        TRY(recorder_save(run->lanes[lane].recorder, &spare->records[lane], run->error));
    json_decref(spare->mode);
    spare->mode = run->mode->save ? run->mode->save(run) : NULL;
    spare->step = run->step;
    run->trusted = spare;

    const double now = wall_seconds();
    const double cost = run->step > 0 ? now - start
                                      : FIRST_COPY_SECONDS + snapshot_bytes(&run->plan) /
                                                                 FIRST_COPY_BYTES_PER_SECOND;
    run->snapshot_due = now + cost / SNAPSHOT_TIME_SHARE;
    return STATUS_OK;
}

status snapshot_take_if_due(struct run *run)
{
    if (wall_seconds() < run->snapshot_due || (run->mode->vouches && !run->mode->vouches(run)))
        return STATUS_OK;
    return snapshot_take(run);
}

status snapshot_restore_records(struct run *run)
{
    run->step = run->trusted->step;
    for (int lane = 0; lane < run->plan.moving; lane++)
        TRY(recorder_restore(run->lanes[lane].recorder, &run->trusted->records[lane], run->error));
    return run->mode->restore ? run->mode->restore(run, run->trusted->mode) : STATUS_OK;
}

status snapshot_restore(struct run *run)
{
    TRY(states_restore(run->lanes, run->plan.moving, run->trusted->states, run->error));
    return snapshot_restore_records(run);
}

void snapshots_free(struct run *run)
{
    for (struct snapshot *snapshot = run->snapshots; snapshot < run->snapshots + 2; snapshot++) {
        states_free(&run->store, snapshot->states, run->plan.moving);
        for (int lane = 0; lane < run->plan.moving; lane++)
            bytes_free(&snapshot->records[lane]);
        json_decref(snapshot->mode);
        snapshot->mode = NULL;
    }
    run->trusted = NULL;
}
