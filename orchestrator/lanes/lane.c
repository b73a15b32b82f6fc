#include "orchestrator/lanes/lane.h"

#include <string.h>

#include "orchestrator/lanes/guarding.h"
#include "orchestrator/model/kernels.h"
#include "support/common.h"

struct lane lane_make(struct worker *worker, const struct system *system, orch_tier tier,
                      orch_warnings *warnings)
{
    return (struct lane){.name = worker->name,
                         .worker = worker,
                         .warnings = warnings,
                         .system = system,
                         .model = system->model,
                         .tier = tier};
}

void lane_post(struct lane *lane, job_function *function, void *context)
{
    lane->job.function = function;
    lane->job.lane = lane;
    lane->job.context = context;
    *lane->job.error.message = '\0';
    worker_post(lane->worker, &lane->job);
}

status lane_await(struct lane *lane, orch_error *error)
{
    return model_result(lane->model, worker_await(lane->worker, &lane->job, error), error);
}

status lane_call(struct lane *lane, job_function *function, void *context, orch_error *error)
{
    lane_post(lane, function, context);
    return lane_await(lane, error);
}

status lanes_await(struct lane *lanes, int count, orch_error *error)
{
    status gravest = STATUS_OK;
    for (int index = 0; index < count; index++) {
        orch_error own;
        const status result = lane_await(&lanes[index], &own);
        if (result > gravest) {
            gravest = result;
            *error = own;
        }
    }
    return gravest;
}

status lanes_call(struct lane *lanes, int count, job_function *function, void *context,
                  orch_error *error)
{
    for (int index = 0; index < count; index++)
        lane_post(&lanes[index], function, context);
    return lanes_await(lanes, count, error);
}

void lane_drop_instance(struct lane *lane)
{
    if (lane->instance.model)
        lane->model->destroy(&lane->instance);
    instance_release(&lane->instance);
    lane->instance.model = NULL;
}

status lane_prepare(struct lane *lane, const orch_box *box, orch_error *error)
{
    orch_instance *instance = &lane->instance;
    if (instance->model && instance->tier == lane->tier &&
        memcmp(&instance->box, box, sizeof *box) == 0)
        return STATUS_OK;
    lane_drop_instance(lane);
    if (lane->guarded && lane->model->guard)
        TRY(worker_prepare_guard(lane->worker, error));
    *instance = (orch_instance){
        .model = lane->model,
        .config = lane->system->config,
        .description = &lane->system->description,
        .box = *box,
        .tier = lane->tier,
        .lane = lane->index,
        .threads = MAX(MAX(lane->worker->device->threads, lane->worker->models_threads), 1),
        .warnings = lane->warnings,
        .recorded = lane->recorded,
        .passing = lane->passing,
        .device = lane->worker->device,
        .stream = lane->worker->stream,
        .workspace = &lane->worker->workspace,
        .guarded = lane->guarded && lane->model->guard,
        .device_name = lane->worker->runtime_name,
        .trial = lane->trial,
    };
    status result = instance_load_kernels(instance, error);
    if (result == STATUS_OK)
        result = lane->model->create(instance, error);
    if (result != STATUS_OK && !instance->content)
        instance->model = NULL;
    if (result != STATUS_OK)
        lane_drop_instance(lane);
    return result;
}

status lane_initialise(struct lane *lane, void *context, orch_error *error)
{
    (void)context;
    const orch_box domain = grid_box(&lane->system->grid);
    TRY(lane_prepare(lane, &domain, error));
    lane->instance.step = 0;
    return lane->model->initialise(&lane->instance, error);
}

status lane_queue_steps(struct lane *lane, int64_t until, orch_error *error)
{
    orch_instance *instance = &lane->instance;
    const double start = wall_seconds();
    while (instance->step < until) {
        if (instance->step == 0 && nudge_is_due(&lane->nudging, 0))
            TRY(nudge(&lane->nudging, instance, lane->worker, error));
        const int64_t stop = nudge_next_stop(&lane->nudging, instance->step,
                                             injection_next_stop(lane->injection, instance, until));
        const int64_t steps = lane->perturbed ? 1 : stop - instance->step;
        TRY(lane->model->advance(instance, steps, error));
        instance->step += steps;
        lane->cell_steps += (double)steps * (double)region_cells(&instance->box.region);
        if (lane->perturbed)
            TRY(lane->model->perturb(instance, lane->seed, error));
        if (nudge_is_due(&lane->nudging, instance->step))
            TRY(nudge(&lane->nudging, instance, lane->worker, error));
        bool in_constant = false;
        TRY(injection_fire_if_due(lane->injection, instance, lane->worker, &in_constant, error));
        if (in_constant) /* a step with a damaged index might end the process */
            TRY(lane_guard(lane, NULL, error));
    }
    instance->busy = !lane->worker->device->capabilities.is_host;
    lane->seconds += wall_seconds() - start;
    return STATUS_OK;
}

status lane_finish_steps(struct lane *lane, orch_error *error)
{
    struct device *device = lane->worker->device;
    const double start = wall_seconds();
    if (lane->instance.busy)
        TRY(device->ops->wait_stream(device, lane->worker->stream, error));
    lane->instance.busy = false;
    lane->seconds += wall_seconds() - start;
    return STATUS_OK;
}

status lane_advance(struct lane *lane, void *context, orch_error *error)
{
    TRY(lane_queue_steps(lane, *(const int64_t *)context, error));
    return lane_finish_steps(lane, error);
}

status lane_dismantle(struct lane *lane, void *context, orch_error *error)
{
    (void)context;
    (void)error;
    lane_drop_instance(lane);
    if (lane->recording)
        lane->recording->close_recorder(&lane->recorder);
    lane->recording = NULL;
    return STATUS_OK;
}
