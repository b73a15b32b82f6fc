/* The one loop of every mode: a leg of steps on the moving lanes, then the mode's checks, then a
 * snapshot or checkpoint if one is due. */
#include "orchestrator/plan/memory.h"
#include "orchestrator/run/resume.h"
#include "orchestrator/run/snapshots.h"
#include "support/common.h"

#define LEG_SECONDS 0.1        /* short enough for progress, signals and deadlines */
#define QUEUED_LEG_SECONDS 1.0 /* on a card, whose queue runs dry at the end of a leg */
#define CHECKPOINT_SECONDS 3600.0
#define SLOW_DISK_BYTES_PER_SECOND 100e6 /* assumed until a checkpoint has been timed */

struct loop {
    struct run *run;
    double step_seconds;    /* lately; 0 until known */
    double longest_pause;   /* between two legs, checkpoints aside */
    double checkpoint_time; /* wall time of the last */
    bool stopping, over;
};

static bool is_finished(const struct run *run)
{
    return run->step >= run->plan.flow_case.steps ||
           recorder_summary(run->lanes[0].recorder).steady;
}

/* Whether a leg goes on past what the recorder can leave in the queue. Lanes that are compared do
 * not, since each must stop at the step where another goes unstable. */
static bool legs_are_queued(const struct run *run)
{
    return run->lanes[0].slots > 1;
}

static double leg_seconds(const struct run *run)
{
    const double limit = run->command->options.max_seconds;
    if (!legs_are_queued(run))
        return LEG_SECONDS;
    return limit > 0 ? MAX(MIN(limit / 100, QUEUED_LEG_SECONDS), LEG_SECONDS) : QUEUED_LEG_SECONDS;
}

static int64_t leg_end(const struct loop *loop)
{
    const struct run *run = loop->run;
    const double steps = loop->step_seconds > 0 ? leg_seconds(run) / loop->step_seconds : 1;
    int64_t until = run->step + (int64_t)MAX(MIN(steps, 1e6), 1);
    for (int lane = 0; lane < run->plan.moving; lane++) {
        const struct recorder *recorder = run->lanes[lane].recorder;
        const int64_t due = legs_are_queued(run) ? recorder_next_stop(recorder, run->step)
                                                 : recorder_next_step(recorder, run->step);
        until = MIN(until, due);
    }
    const int64_t every = run->plan.flow_case.output.checkpoint;
    return every > 0 ? MIN(until, run->step - run->step % every + every) : until;
}

/* The last step is observed only once the mode has settled it. */
static status advance_and_observe(struct lane *lane, void *context, struct error *error)
{
    const struct run *run = context;
    const struct flow flow = lane_flow(lane);
    for (int64_t due; (due = recorder_next_step(lane->recorder, lane->solver->step)) < run->step;) {
        TRY(lane_queue_steps(lane, due, error));
        TRY(recorder_observe(lane->recorder, due, &flow, OBSERVE_IN_PASSING, error));
    }
    TRY(lane_queue_steps(lane, run->step, error));
    TRY(run->step < run->plan.flow_case.steps
            ? recorder_observe(lane->recorder, run->step, &flow, OBSERVE_DUE, error)
            : recorder_catch_up(lane->recorder, &flow, error));
    return lane_finish_steps(lane, error);
}

static bool checkpoint_is_due(const struct loop *loop)
{
    const int64_t every = loop->run->plan.flow_case.output.checkpoint;
    if (every == BY_DEFAULT)
        return wall_seconds() - loop->checkpoint_time >= CHECKPOINT_SECONDS;
    return every > 0 && loop->run->step % every == 0;
}

/* For one that is under way, and another. */
static double checkpoint_seconds(const struct run *run)
{
    const double timed = run->saving.seconds;
    const double each = timed > 0 ? timed : snapshot_bytes(&run->plan) / SLOW_DISK_BYTES_PER_SECOND;
    return run->saving.under_way ? 2 * each : each;
}

/* Leaves time for another leg, for the mode to settle, and for the checkpoint and the reports. */
static bool is_out_of_time(const struct loop *loop)
{
    const struct run *run = loop->run;
    const double limit = run->command->options.max_seconds;
    const double settling = MAX(2 * loop->longest_pause, run->settling_seconds);
    const double needed = 2 * MAX(leg_seconds(run), loop->step_seconds) + settling +
                          1.5 * checkpoint_seconds(run) + MIN(0.3 + 0.02 * limit, 30);
    return limit > 0 && wall_seconds() - run->started + needed > limit;
}

static bool is_told_to_stop(const struct loop *loop)
{
    struct run *run = loop->run;
    const orch_options *options = &run->command->options;
    command_deliver_warnings(run->command);
    const double mlups = run_mlups(run, 0);
    const orch_progress progress = {
        .step = run->step,
        .steps = run->plan.flow_case.steps,
        .mlups = mlups,
        .seconds_left = (double)(run->plan.flow_case.steps - run->step) *
                        (double)grid_cells(&run->plan.flow_case.problem.grid) / (1e6 * mlups),
        .error = run->latest_error,
    };
    return options->on_progress && !options->on_progress(&progress, options->context);
}

static status write_checkpoint(struct loop *loop)
{
    TRY(snapshot_take(loop->run)); /* the run must never go back past its checkpoint */
    timing_enter(loop->run, PHASE_OUTPUT);
    TRY(resume_save_behind(loop->run));
    loop->checkpoint_time = wall_seconds();
    return STATUS_OK;
}

/* The time until now was the run's own; with `checking`, the lanes spent it standing still. */
static void book(struct run *run, double *since, bool checking)
{
    const double now = wall_seconds();
    run->ledger.seconds += now - *since;
    run->ledger.checking_seconds += checking ? now - *since : 0;
    *since = now;
}

static status take_leg(struct loop *loop)
{
    struct run *run = loop->run;
    const struct mode_ops *mode = run->mode;
    const int64_t from = run->step;
    int64_t until = leg_end(loop);
    double since = wall_seconds();
    timing_enter(run, PHASE_CHECKING);
    if (mode->before_leg)
        TRY(mode->before_leg(run, &until));
    book(run, &since, true);

    const double leg_start = since;
    run->step = until;
    timing_enter(run, PHASE_STEPPING);
    const status stepped =
        lanes_call(run->lanes, run->plan.moving, advance_and_observe, run, run->error);
    book(run, &since, false);
    timing_enter(run, PHASE_CHECKING);
    if (stepped == STATUS_UNSTABLE) /* perhaps before the end of the leg */
        run->step = run->lanes[0].solver->step;
    TRY(stepped);
    loop->step_seconds = (since - leg_start) / (double)(until - from);

    loop->stopping = loop->stopping || is_told_to_stop(loop) || is_out_of_time(loop);
    const bool ending = loop->stopping || is_finished(run);
    const bool checkpoint = !ending && checkpoint_is_due(loop);
    since = wall_seconds();
    if (mode->after_leg)
        TRY(mode->after_leg(run, ending || checkpoint));
    loop->longest_pause = MAX(loop->longest_pause, wall_seconds() - since);
    if (run->step != until || ending) /* it went back, or there is nothing left to hold up */
        return STATUS_OK;
    if (!checkpoint)
        TRY(snapshot_take_if_due(run));
    book(run, &since, true);
    return checkpoint ? write_checkpoint(loop) : STATUS_OK;
}

static status conclude(struct loop *loop)
{
    struct run *run = loop->run;
    timing_enter(run, PHASE_OUTPUT);
    run->interrupted = !is_finished(run);
    TRY(run_observe(run, run->interrupted ? OBSERVE_INTERRUPTED : OBSERVE_END));
    loop->over = true;
    if (run->step == run->checkpoint_step ||
        (!run->interrupted && run->plan.flow_case.output.checkpoint == 0))
        return STATUS_OK;
    return resume_save_last(run);
}

status run_loop(struct run *run)
{
    struct loop loop = {
        .run = run,
        .checkpoint_time = wall_seconds(),
    };
    while (!loop.over) {
        status result = loop.stopping || is_finished(run) ? conclude(&loop) : take_leg(&loop);
        if (result == STATUS_UNSTABLE && run->mode->on_unstable)
            result = run->mode->on_unstable(run);
        const int64_t unstable_step = recorder_summary(run->lanes[0].recorder).unstable_step;
        if (result == STATUS_UNSTABLE && unstable_step >= 0) /* a card may have gone further */
            run->step = unstable_step;
        TRY(result);
    }
    return STATUS_OK;
}
