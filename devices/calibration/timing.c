#include "devices/calibration/timing.h"

#include <math.h>
#include <stdlib.h>

#include "support/common.h"

enum { IDLE_BATCH = 16, IDLE_REPEATS = 3 };

struct stopwatch {
    struct device *device;
    struct stream *stream;
    struct event *start, *end;
};

static int ascending(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static status time_batch(const struct stopwatch *watch, const struct launch *launch, int batch,
                         double *seconds, orch_error *error)
{
    struct device *device = watch->device;
    TRY(device->ops->record(device, watch->stream, watch->start, error));
    for (int i = 0; i < batch; i++)
        TRY(device->ops->launch(device, watch->stream, launch, error));
    TRY(device->ops->record(device, watch->stream, watch->end, error));
    TRY(device->ops->wait_event(device, watch->end, error));
    return device->ops->elapsed(device, watch->start, watch->end, seconds, error);
}

static status time_repeats(const struct stopwatch *watch, const struct launch *launch, int batch,
                           int repeats, struct timing *timing, orch_error *error)
{
    double seconds[MAX_REPEATS] = {0};
    TRY(time_batch(watch, launch, 1, &seconds[0], error));
    timing->wall_seconds = INFINITY;
    for (int i = 0; i < repeats; i++) {
        const double began = wall_seconds();
        TRY(time_batch(watch, launch, batch, &seconds[i], error));
        timing->wall_seconds = fmin(timing->wall_seconds, wall_seconds() - began);
    }
    qsort(seconds, (size_t)repeats, sizeof *seconds, ascending);
    const double median = (seconds[(repeats - 1) / 2] + seconds[repeats / 2]) / 2;
    timing->seconds = median / batch;
    timing->spread = (seconds[repeats - 1 - repeats / 4] - seconds[repeats / 4]) / median;
    return STATUS_OK;
}

static status time_both(struct stopwatch *watch, const struct launch *work,
                        const struct launch *idle, int repeats, struct timing *timing,
                        orch_error *error)
{
    TRY(watch->device->ops->create_event(watch->device, &watch->start, error));
    TRY(watch->device->ops->create_event(watch->device, &watch->end, error));
    struct timing launching;
    TRY(time_repeats(watch, idle, IDLE_BATCH, IDLE_REPEATS, &launching, error));
    TRY(time_repeats(watch, work, 1, repeats, timing, error));
    timing->launch_seconds = launching.seconds;

    /* A cost that is itself unsteady, as a team's is on a busy host, would only add noise. */
    if (launching.spread < 0.01 && launching.seconds < timing->seconds)
        timing->seconds -= launching.seconds;
    return STATUS_OK;
}

status timing_measure(struct device *device, struct stream *stream, const struct launch *work,
                      const struct launch *idle, int repeats, struct timing *timing,
                      orch_error *error)
{
    struct stopwatch watch = {device, stream};
    const status result = time_both(&watch, work, idle, repeats, timing, error);
    device->ops->destroy_event(device, watch.start);
    device->ops->destroy_event(device, watch.end);
    return result;
}
