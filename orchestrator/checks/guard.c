#include "orchestrator/checks/guard.h"

#include <math.h>
#include <stdio.h>

#include "orchestrator/lanes/guarding.h"
#include "support/common.h"

enum { MOST_ALARMS_IN_A_STREAK = 8 };

/* NULL after the last. */
static struct lane *lane_at(const struct guard_watch *watch, int index)
{
    if (index < watch->plan->lane_count)
        return &watch->lanes[index];
    return index == watch->plan->lane_count && watch->check ? watch->check->own_lane : NULL;
}

bool guard_has_alarm(const struct guard_watch *watch)
{
    const struct lane *lane;
    for (int index = 0; (lane = lane_at(watch, index)); index++)
        if (lane->guarded && lane->alarm)
            return true;
    return false;
}

static struct short_text device_of(const struct guard_watch *watch, const struct lane *lane)
{
    const struct sharing *sharing = &watch->plan->sharing;
    if (lane == watch->lanes && watch->plan->policy.mode == MODE_SHARE)
        return sharing_device_at(sharing, sharing_slab(sharing, lane->damaged_part)->first_plane);
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%s", lane->name);
    return name;
}

/* NULL if the run can go back; or else the end of the sentence that it fails with. */
static const char *obstacle(const struct guard_watch *watch, const struct moment *now)
{
    if (watch->plan->policy.validate.on_failure == ON_FAILURE_STOP || !now->trusted)
        return "";
    return watch->streak > MOST_ALARMS_IN_A_STREAK
               ? ", as in every retry. The device is unreliable; `orchestrate selftest` may show "
                 "why"
               : NULL;
}

static status log_alarm(const struct guard_watch *watch, const struct lane *lane,
                        const struct moment *now, const char *failure, orch_error *error)
{
    const struct short_text device = device_of(watch, lane);
    const long long step = lane->instance.step;
    error_set(error, "the guard found a damaged value on %s by step %lld%s", device.text, step,
              failure ? failure : "");
    const struct run_event event =
        failure ? event_make(EVENT_FAILED, step, NULL, device.text, NAN, "The run ended: %s.",
                             error->message)
                : event_make(EVENT_TRANSIENT, step, NULL, device.text, NAN,
                             "A fault on %s: the guard found a damaged value by step %lld, and the "
                             "run went back to step %lld.",
                             device.text, step, (long long)now->trusted_step);
    watch->log->alarms++;
    return event_log_add(watch->log, &event, error);
}

status guard_answer(struct guard_watch *watch, const struct moment *now, struct decision *decision,
                    orch_error *error)
{
    if (watch->check && watch->check->ops->abandon)
        watch->check->ops->abandon(watch->check);
    const bool got_further =
        watch->lanes->intact_step >= watch->furthest_step && now->step > watch->furthest_step;
    watch->streak = got_further ? 1 : watch->streak + 1;
    watch->furthest_step = MAX(watch->furthest_step, now->step);

    const char *failure = obstacle(watch, now);
    decision->action = failure ? DECIDE_FAIL : DECIDE_GO_BACK;
    struct lane *lane;
    for (int index = 0; (lane = lane_at(watch, index)); index++) {
        if (lane->alarm)
            TRY(log_alarm(watch, lane, now, failure, error));
        if (failure)
            lane->guarded = false;
        else /* a constant array may be what was damaged */
            TRY(lane_call(lane, lane_renew, NULL, error));
    }
    if (!failure)
        watch->lanes->intact_step = now->trusted_step;
    return STATUS_OK;
}

struct guard_findings guard_findings_of(const struct lane *first, const struct event_log *log,
                                        int64_t step)
{
    const int64_t steps = MIN(step, first->intact_step) - log->unguarded_steps;
    return (struct guard_findings){MIN(MAX(steps, log->guarded_at_resume), step), log->alarms};
}
