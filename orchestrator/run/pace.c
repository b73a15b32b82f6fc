#include "orchestrator/run/pace.h"

#include <math.h>

#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/memory.h"
#include "support/common.h"

#define LEG_SECONDS 0.1        /* short enough for progress, signals and deadlines */
#define QUEUED_LEG_SECONDS 1.0 /* on a card, whose queue runs dry at the end of a leg */
#define STEPS_WANTED 24.5      /* in a leg, since a model may take several in one pass */
#define CHECKPOINT_SECONDS 3600.0
#define SLOW_DISK_BYTES_PER_SECOND 100e6 /* assumed until a checkpoint has been timed */

static double leg_seconds(const struct loop *loop)
{
    const double limit = loop->request->options.max_seconds;
    const double longest = limit > 0 ? MIN(limit / 100, QUEUED_LEG_SECONDS) : QUEUED_LEG_SECONDS;
    const double wanted =
        loop->trajectory->lanes->passing ? longest : STEPS_WANTED * loop->step_seconds;
    return MAX(MIN(wanted, longest), LEG_SECONDS);
}

int64_t pace_leg_end(const struct loop *loop)
{
    const struct trajectory *trajectory = loop->trajectory;
    const int64_t step = trajectory->step, every = loop_case(loop)->checkpoint_every;
    const double steps = loop->step_seconds > 0 ? leg_seconds(loop) / loop->step_seconds : 1;
    int64_t until = step + (int64_t)MAX(MIN(steps, 1e6), 1);
    for (int lane = 0; lane < trajectory->plan->moving; lane++) {
        const int64_t due = lane_next_stop(&trajectory->lanes[lane], step);
        until = MIN(until, due);
    }
    if (loop->run_on_to)
        return MIN(until, loop->run_on_to);
    return every > 0 ? MIN(until, step - step % every + every) : until;
}

bool pace_checkpoint_is_due(const struct loop *loop)
{
    const int64_t every = loop_case(loop)->checkpoint_every;
    if (every == CHECKPOINT_BY_DEFAULT)
        return wall_seconds() - loop->checkpoint_time >= CHECKPOINT_SECONDS;
    return every > 0 && loop->trajectory->step % every == 0;
}

/* For one that is under way, and another. */
static double checkpoint_seconds(const struct loop *loop)
{
    const double timed = loop->saving->seconds;
    const double each =
        timed > 0 ? timed : snapshot_bytes(loop->trajectory->plan) / SLOW_DISK_BYTES_PER_SECOND;
    return loop->saving->under_way ? 2 * each : each;
}

/* Leaves time for another leg, for the check to settle, and for the checkpoint and the reports. */
static bool is_out_of_time(const struct loop *loop)
{
    const struct check *check = loop->trajectory->check;
    const double limit = loop->request->options.max_seconds;
    const double settling = MAX(2 * loop->longest_pause, check ? check->settling_seconds : 0);
    const double needed = 2 * MAX(leg_seconds(loop), loop->step_seconds) + settling +
                          1.5 * checkpoint_seconds(loop) + MIN(0.3 + 0.02 * limit, 30);
    return limit > 0 && wall_seconds() - loop->timing->started + needed > limit;
}

static bool is_told_to_stop(const struct loop *loop)
{
    const struct trajectory *trajectory = loop->trajectory;
    const orch_options *options = &loop->request->options;
    const int64_t steps = loop_case(loop)->schedule.steps;
    const double mlups = trajectory_mlups(trajectory, 0);
    request_deliver_warnings(loop->request);
    const orch_progress progress = {
        .step = trajectory->step,
        .steps = steps,
        .mlups = mlups,
        .seconds_left = (double)(steps - trajectory->step) *
                        (double)grid_cells(&loop_case(loop)->system.grid) / (1e6 * mlups),
        .error = trajectory->check ? trajectory->check->latest_error : NAN,
    };
    return options->on_progress && !options->on_progress(&progress, options->context);
}

bool pace_must_stop(const struct loop *loop)
{
    return is_told_to_stop(loop) || is_out_of_time(loop);
}
