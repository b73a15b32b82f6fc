#include "orchestrator/lanes/recording.h"

#include <stdlib.h>
#include <string.h>

#include "orchestrator/lanes/guarding.h"
#include "support/common.h"

/* Reading the guard costs up to two steps, and damage stays in its sums until they are read. */
enum { STEPS_WORTH_A_GUARD = 100 };

status lane_open_recorder(struct lane *lane, const orch_schedule *schedule, const char *folder,
                          orch_error *error)
{
    const struct system *system = lane->system;
    if (lane->recording)
        lane->recording->close_recorder(&lane->recorder);
    lane->recording = system->model->record ? system->model : &series_recording;
    lane->recorder = (orch_recorder){
        .stable_step = -1,
        .unstable_step = -1,
        .config = system->config,
        .description = &system->description,
        .schedule = schedule,
        .folder = folder,
        .warnings = folder ? lane->warnings : NULL,
    };
    return lane->recording->open_recorder(&lane->recorder, error);
}

static int64_t next_due(const struct lane *lane, int64_t step, bool stop)
{
    const int64_t next = stop && lane->passing
                             ? lane->recording->next_stop(&lane->recorder, step)
                             : lane->recording->next_record(&lane->recorder, step);
    /* A run may be resumed with an end that it has passed, and its shadow still catches up. */
    return MAX(MIN(next, lane->recorder.schedule->steps), step + 1);
}

int64_t lane_next_stop(const struct lane *lane, int64_t step)
{
    return next_due(lane, step, true);
}

/* With no occasion, it only catches up. While steps are queued, the host's time goes to waiting for
 * them, and the samples have taken only what the device's clock says. */
static status record(struct lane *lane, void *context, orch_error *error)
{
    const orch_occasion *occasion = context;
    orch_instance *instance = &lane->instance;
    orch_recorder *recorder = &lane->recorder;
    const bool busy = instance->busy, over = instance->step >= recorder->schedule->steps;
    const double start = wall_seconds() - recorder->output_seconds;
    instance->measuring_seconds = 0;
    const status result =
        occasion
            ? lane->recording->record(recorder, instance, over ? ORCH_RECORD_END : *occasion, error)
            : lane->recording->catch_up(recorder, instance, error);
    const double seconds = wall_seconds() - recorder->output_seconds - start;
    const double sampling = busy ? instance->measuring_seconds : seconds;
    lane->sampling_seconds += sampling;
    lane->seconds += seconds - sampling;
    return result;
}

static status advance_recording(struct lane *lane, int64_t until, orch_error *error)
{
    for (int64_t due; (due = next_due(lane, lane->instance.step, false)) < until;) {
        TRY(lane_queue_steps(lane, due, error));
        TRY(record(lane, &(orch_occasion){ORCH_RECORD_IN_PASSING}, error));
    }
    TRY(lane_queue_steps(lane, until, error));
    const bool at_samples = !lane->guard_is_costly;
    const bool guard_is_due = lane->passing ||
                              (at_samples && until % lane->recorder.schedule->every == 0) ||
                              llabs(until - lane->intact_step) >= STEPS_WORTH_A_GUARD;
    if (guard_is_due) /* ahead of the sample, whose wait then serves both */
        TRY(lane_queue_guard(lane, error));
    if (until < lane->recorder.schedule->steps)
        TRY(record(lane, &(orch_occasion){ORCH_RECORD_DUE}, error));
    else if (lane->passing)
        TRY(record(lane, NULL, error));
    TRY(lane_finish_steps(lane, error));
    if (guard_is_due)
        return lane_read_guard(lane, error);
    const bool has_sampled = lane->recorder.stable_step == until;
    return at_samples && has_sampled ? lane_guard(lane, NULL, error) : STATUS_OK;
}

status lane_advance_recording(struct lane *lane, void *context, orch_error *error)
{
    const status result = advance_recording(lane, *(const int64_t *)context, error);
    if (result == STATUS_UNSTABLE)
        TRY(lane_guard(lane, NULL, error));
    return result;
}

status lanes_record(struct lane *lanes, int count, orch_occasion occasion, orch_error *error)
{
    return lanes_call(lanes, count, record, &occasion, error);
}

void lane_results(const struct lane *lane, orch_results *results)
{
    lane->recording->recorded_results(&lane->recorder, results);
}

status lane_save_records(struct lane *lane, struct bytes *saved, orch_error *error)
{
    const void *data = NULL;
    size_t size = 0;
    TRY(lane->recording->save_recorder(&lane->recorder, &data, &size, error));
    if (!bytes_resize(saved, size))
        return OUT_OF_MEMORY(error);
    if (size > 0)
        memcpy(saved->data, data, size);
    return STATUS_OK;
}

status lane_restore_records(struct lane *lane, const struct bytes *saved, orch_error *error)
{
    return lane->recording->restore_recorder(&lane->recorder, saved->data, saved->size, error);
}
