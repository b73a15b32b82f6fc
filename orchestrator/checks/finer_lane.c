#include "orchestrator/checks/finer_lane.h"

#include "orchestrator/checks/referee.h"
#include "orchestrator/lanes/recording.h"

enum { CATCHING_UP = 3, STEPS_BETWEEN_LOOKS = 64 }; /* at the clock */

static status start(struct finer_lane *finer, const struct check *check, orch_error *error)
{
    struct worker *worker = check->lanes[1].worker;
    const orch_box domain = grid_box(&check_system(check)->grid);
    if (worker->device->capabilities.is_host && !host_has_room(check->plan, &domain, TIER_F64))
        return FAIL(error, STATUS_BAD_INPUT, "the host has too little memory");
    finer_lane_close(finer);
    finer->lane = lane_make(worker, check_system(check), TIER_F64, NULL);
    finer->lane.index = check->plan->lane_count;
    finer->lane.recorded = true;
    TRY(lane_open_recorder(&finer->lane, &check->plan->run_case.schedule, NULL, error));
    TRY(lane_call(&finer->lane, lane_initialise, NULL, error));
    return lanes_record(&finer->lane, 1, ORCH_RECORD_DUE, error);
}

/* The run itself does not need this lane. */
static status forgive(struct finer_lane *finer, const struct check *check, status result,
                      const orch_error *failure, orch_error *error)
{
    if (result == STATUS_BAD_INPUT || result == STATUS_UNSTABLE) {
        orch_warn(check->warnings, "the bias of %s is not measured, since a lane in f64 failed: %s",
                  tier_name(check->lanes->tier), failure->message);
        finer_lane_close(finer);
        finer->dropped = true;
        return STATUS_OK;
    }
    if (result != STATUS_OK)
        *error = *failure;
    return result;
}

static status advance(struct finer_lane *finer, const struct check *check, int64_t step,
                      int64_t most, orch_error *error)
{
    const orch_instance *instance = &finer->lane.instance;
    if (!instance->model || instance->step > step)
        TRY(start(finer, check, error));
    int64_t until = MIN(step, instance->step + most);
    return until > instance->step ? lane_call(&finer->lane, lane_advance_recording, &until, error)
                                  : STATUS_OK;
}

status finer_lane_follow(struct finer_lane *finer, const struct check *check, int64_t step,
                         orch_error *error)
{
    const int64_t leg = step - finer->followed;
    finer->followed = step;
    if (finer->dropped || leg <= 0 || finer->lane.instance.step > step) /* the run has gone back */
        return STATUS_OK;
    orch_error failure;
    return forgive(finer, check, advance(finer, check, step, CATCHING_UP * leg, &failure), &failure,
                   error);
}

static status finish(struct finer_lane *finer, const struct check *check, int64_t step,
                     orch_error *error)
{
    while (!finer_lane_at(finer, step) && check_may_go_on(check, step))
        TRY(advance(finer, check, step, STEPS_BETWEEN_LOOKS, error));
    return finer_lane_at(finer, step)
               ? lanes_record(&finer->lane, 1, ORCH_RECORD_INTERRUPTED, error)
               : STATUS_OK;
}

status finer_lane_conclude(struct finer_lane *finer, const struct check *check, int64_t step,
                           orch_error *error)
{
    orch_error failure;
    return finer->dropped
               ? STATUS_OK
               : forgive(finer, check, finish(finer, check, step, &failure), &failure, error);
}

struct lane *finer_lane_at(struct finer_lane *finer, int64_t step)
{
    return finer->lane.instance.model && finer->lane.instance.step == step ? &finer->lane : NULL;
}

void finer_lane_close(struct finer_lane *finer)
{
    if (finer->lane.worker)
        lane_call(&finer->lane, lane_dismantle, NULL, &(orch_error){0});
}
