#include "orchestrator/run/lane_set.h"

#include "orchestrator/plan/memory.h"

static status open_lane(struct lane_set *set, struct plan *plan, int index, struct request *request,
                        orch_error *error)
{
    const struct assigned_lane *assigned = plan_lane(plan, index);
    const struct system *system = &plan->run_case.system;
    struct worker *worker = &set->workers[plan->assigned_to[index]];
    if (!worker->device)
        TRY(worker_open(worker, &assigned->device, system, error));
    if (index == 1 && plan->mirror_axis != NO_AXIS) {
        TRY(system_reflect(system, plan->mirror_axis, &set->mirror_image, error));
        system = &set->mirror_image;
    }

    struct lane *lane = &set->lanes[index];
    *lane = lane_make(worker, system, assigned->tiers.tiers[0], &request->warnings);
    lane->index = index;
    lane->recorded = index < plan->moving;
    /* Lanes that are compared do not record in passing, since each must stop at the step where
     * another goes unstable. */
    lane->passing = index == 0 && plan->moving == 1 && system->model->next_stop &&
                    !worker->device->capabilities.is_host;
    lane->injection = plan->injection.count > 0 ? &plan->injection : NULL;
    lane->guarded = plan->policy.validate.guard;
    /* Reading the guard of a grid beyond a CPU's cache takes another pass over memory. */
    lane->guard_is_costly = plan->policy.mode == MODE_SPLIT &&
                            worker->device->capabilities.is_host &&
                            grid_cells(&system->grid) >= 1 << 18;
    lane->perturbed = plan->policy.mode == MODE_ENSEMBLE;
    lane->seed = request->options.seed;
    return STATUS_OK;
}

static status adopt_again(struct lane *lane, void *context, orch_error *error)
{
    (void)context;
    return lane->worker->device->ops->adopt_thread(lane->worker->device, error);
}

static status open_spool(struct lane *lane, void *context, orch_error *error)
{
    struct worker *worker = lane->worker;
    return spool_open(worker->device, worker->stream, *(const size_t *)context,
                      &worker->workspace.spool, error);
}

status lane_set_open(struct lane_set *set, struct plan *plan, struct request *request,
                     orch_error *error)
{
    struct lane *lanes = set->lanes;
    for (int index = 0; index < plan->lane_count; index++)
        TRY(open_lane(set, plan, index, request, error));
    if (plan->policy.mode == MODE_SHARE)
        TRY(distributed_open(&set->distributed, &plan->sharing, plan->transport, lanes, error));
    if (plan->lane_count > 1)
        TRY(link_open(lanes[0].worker->device, lanes[1].worker->device, plan->transport,
                      &request->warnings, &set->link, error));

    /* A CPU's team leaves a core to each card that has a thread, and only now have they all. */
    for (struct lane *lane = lanes; lane < lanes + plan->lane_count; lane++)
        if (lane->worker->device->capabilities.is_host)
            TRY(lane_call(lane, adopt_again, NULL, error));
    struct device *first = lanes->worker->device;
    if (plan->lane_count > 1 && plan->policy.mode != MODE_SHARE && first->ops->pair_with)
        first->ops->pair_with(first, lanes[1].worker->device);
    size_t ring_bytes = output_ring_bytes(plan, &plan_lane(plan, 0)->device, lanes->tier);
    return lane_call(lanes, open_spool, &ring_bytes, error);
}

void lane_set_close(struct lane_set *set, status result)
{
    orch_error ignored;
    for (int index = 0; index < MAX_MEMBERS && set->lanes[index].worker; index++)
        lane_call(&set->lanes[index], lane_dismantle, NULL, &ignored);
    for (int index = 0; index < MAX_LANES; index++)
        worker_close(&set->workers[index]);
    distributed_close(&set->distributed, result);
    system_free(&set->mirror_image);
}
