#include "orchestrator/run/trajectory.h"

#include <string.h>

#include "orchestrator/lanes/guarding.h"
#include "orchestrator/lanes/recording.h"

status trajectory_put_at_start(struct trajectory *trajectory, orch_error *error)
{
    TRY(lanes_call(trajectory->lanes, trajectory->plan->moving, lane_initialise, NULL, error));
    TRY(trajectory_restore_totals(trajectory, NULL, error));
    return lanes_record(trajectory->lanes, trajectory->plan->moving, ORCH_RECORD_DUE, error);
}

status trajectory_read_guards(const struct trajectory *trajectory, orch_error *error)
{
    return lanes_call(trajectory->lanes, trajectory->plan->moving, lane_guard, NULL, error);
}

status trajectory_note_stretch(struct trajectory *trajectory, orch_error *error)
{
    struct stretch stretch = {trajectory->step, trajectory->lanes->tier,
                              .checked = trajectory->check};
    memcpy(stretch.policy, trajectory->plan->policy.name, sizeof stretch.policy);
    return stretches_go_on(&trajectory->ledger.stretches, &stretch, error);
}
