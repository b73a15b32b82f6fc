#include "orchestrator/lanes/lane.h"

#include "support/common.h"

void lane_post(struct lane *lane, job_function *function, void *context)
{
    lane->job.function = function;
    lane->job.lane = lane;
    lane->job.context = context;
    worker_post(lane->worker, &lane->job);
}

status lane_await(struct lane *lane, struct error *error)
{
    return worker_await(lane->worker, &lane->job, error);
}

status lane_call(struct lane *lane, job_function *function, void *context, struct error *error)
{
    lane_post(lane, function, context);
    return lane_await(lane, error);
}

status lanes_await(struct lane *lanes, int count, struct error *error)
{
    status gravest = STATUS_OK;
    for (int index = 0; index < count; index++) {
        struct error own;
        const status result = lane_await(&lanes[index], &own);
        if (result > gravest) {
            gravest = result;
            *error = own;
        }
    }
    return gravest;
}

status lanes_call(struct lane *lanes, int count, job_function *function, void *context,
                  struct error *error)
{
    for (int index = 0; index < count; index++)
        lane_post(&lanes[index], function, context);
    return lanes_await(lanes, count, error);
}

static void drop_solver(struct lane *lane)
{
    jitter_close(&lane->jitter);
    if (lane->solver)
        lane->solver->ops->destroy(lane->solver);
    lane->solver = NULL;
}

status lane_prepare(struct lane *lane, const struct box *box, struct error *error)
{
    if (lane->solver && lane->solver->setup.tier == lane->tier &&
        memcmp(&lane->solver->setup.box, box, sizeof *box) == 0)
        return STATUS_OK;
    drop_solver(lane);
    const struct solver_setup setup = {
        .problem = &lane->problem,
        .box = *box,
        .device = lane->worker->device,
        .stream = lane->worker->stream,
        .tier = lane->tier,
        .first_lane = lane->index == 0,
        .warnings = lane->warnings,
    };
    if (lane->delegate)
        return lane->delegate->create(lane->delegate, &setup, &lane->solver, error);
    TRY(lane->problem.solver->create(&setup, &lane->solver, error));
    if (lane->noisy)
        TRY(jitter_open(&lane->jitter, lane->solver, lane->seed, lane->index, error));
    return STATUS_OK;
}

status lane_initialise(struct lane *lane, void *context, struct error *error)
{
    (void)context;
    const struct box domain = grid_box(&lane->problem.grid);
    TRY(lane_prepare(lane, &domain, error));
    lane->solver->step = 0;
    return lane->solver->ops->initialise(lane->solver, error);
}

status lane_queue_steps(struct lane *lane, int64_t until, struct error *error)
{
    struct solver *solver = lane->solver;
    const double start = wall_seconds();
    const int64_t steps = until - solver->step;

    while (solver->step < until) {
        const bool drill_ahead = lane->drill && lane->drill->step > solver->step;
        const int64_t stop = drill_ahead ? MIN(until, lane->drill->step) : until;
        if (lane->delegate)
            TRY(lane->delegate->advance(lane->delegate, stop, error));
        else
            TRY(solver->ops->advance(solver, lane->noisy ? 1 : stop - solver->step, error));
        if (lane->noisy)
            TRY(jitter_apply(&lane->jitter, error));
        if (lane->drill)
            TRY(drill_fire_if_due(lane->drill, solver, lane->worker, error));
    }
    lane->busy = !lane->worker->device->capabilities.is_host;
    lane->cell_steps += (double)steps * (double)region_cells(&solver->setup.box.region);
    lane->seconds += wall_seconds() - start;
    return STATUS_OK;
}

status lane_finish_steps(struct lane *lane, struct error *error)
{
    struct device *device = lane->worker->device;
    const double start = wall_seconds();
    if (lane->busy)
        TRY(device->ops->wait_stream(device, lane->worker->stream, error));
    lane->busy = false;
    lane->seconds += wall_seconds() - start;
    return STATUS_OK;
}

status lane_advance(struct lane *lane, void *context, struct error *error)
{
    TRY(lane_queue_steps(lane, *(const int64_t *)context, error));
    return lane_finish_steps(lane, error);
}

status lane_dismantle(struct lane *lane, void *context, struct error *error)
{
    (void)context;
    (void)error;
    drop_solver(lane);
    sampler_close(lane->sampler);
    lane->sampler = NULL;
    recorder_destroy(lane->recorder);
    lane->recorder = NULL;
    spool_close(lane->spool);
    lane->spool = NULL;
    return STATUS_OK;
}
