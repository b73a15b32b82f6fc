#include "orchestrator/run/run.h"

#include <stdarg.h>
#include <stdio.h>

#include "orchestrator/lanes/output.h"
#include "orchestrator/run/snapshots.h"
#include "support/common.h"
#include "support/json.h"

static status open_lane(struct run *run, int index)
{
    struct plan *plan = &run->plan;
    const struct cast_lane *cast = plan_cast(plan, index);
    const struct problem *problem = &plan->flow_case.problem;
    struct worker *worker = &run->workers[plan->cast_of[index]];
    if (!worker->device)
        TRY(worker_open(worker, &cast->device, problem, run->error));

    struct lane *lane = &run->lanes[index];
    const bool mirrored = index == 1 && plan->mirror_axis != NO_AXIS;
    *lane = (struct lane){
        .index = index,
        .worker = worker,
        .warnings = &run->command->warnings,
        .problem = mirrored ? problem_reflect(problem, plan->mirror_axis) : *problem,
        .tier = cast->tiers.tiers[0],
        .slots = plan->moving == 1 && !worker->device->capabilities.is_host ? MOST_SLOTS : 1,
        .drill = plan->has_drill && plan->drill.lane == index ? &plan->drill : NULL,
        .noisy = plan->policy.mode == MODE_ENSEMBLE,
        .seed = run->command->options.seed,
    };
    problem->solver->describe_state(&lane->problem, &lane->layout);
    return STATUS_OK;
}

static status adopt_again(struct lane *lane, void *context, struct error *error)
{
    (void)context;
    return lane->worker->device->ops->adopt_thread(lane->worker->device, error);
}

status run_open(struct run *run)
{
    for (int index = 0; index < run->plan.lane_count; index++)
        TRY(open_lane(run, index));
    if (run->plan.policy.mode == MODE_SHARE)
        TRY(front_open(&run->front, &run->plan, &run->lanes[0], run->error));
    if (run->plan.lane_count > 1)
        TRY(link_open(run->lanes[0].worker->device, run->lanes[1].worker->device,
                      run->plan.transport, &run->command->warnings, &run->link, run->error));

    /* A CPU's team leaves a core to each card that has a thread, and only now have they all. */
    for (struct lane *lane = run->lanes; lane < run->lanes + run->plan.lane_count; lane++)
        if (lane->worker->device->capabilities.is_host)
            TRY(lane_call(lane, adopt_again, NULL, run->error));
    size_t ring_bytes = output_ring_bytes(&run->plan.flow_case, &plan_cast(&run->plan, 0)->device,
                                          run->lanes[0].tier);
    return lane_call(&run->lanes[0], lane_open_spool, &ring_bytes, run->error);
}

void run_close(struct run *run, status result)
{
    struct error ignored;
    link_close(run->link);
    if (run->mode_state)
        run->mode->end(run);
    for (int index = 0; index < run->plan.lane_count && run->lanes[index].worker; index++)
        lane_call(&run->lanes[index], lane_dismantle, NULL, &ignored);
    for (int index = 0; index < run->plan.casting.count; index++)
        worker_close(&run->workers[index]);
    front_close(&run->front, result);
    snapshots_free(run);
}

static status observe(struct lane *lane, void *context, struct error *error)
{
    const struct flow flow = lane_flow(lane);
    return recorder_observe(lane->recorder, lane->solver->step, &flow, *(enum occasion *)context,
                            error);
}

status run_observe(struct run *run, enum occasion occasion)
{
    return lanes_call(run->lanes, run->plan.moving, observe, &occasion, run->error);
}

status run_state_hash(struct run *run, uint64_t *hash)
{
    if (!run->saving.last)
        return lane_call(&run->lanes[0], lane_hash, hash, run->error);
    *hash = state_hash_value(&run->saving.hash);
    return STATUS_OK;
}

double run_mlups(const struct run *run, int lane)
{
    const bool alone = lane == 0 && run->plan.moving == 1;
    const double seconds =
        alone ? run->ledger.seconds - run->earlier_seconds : run->lanes[lane].seconds;
    return 1e-6 * run->lanes[lane].cell_steps / seconds;
}

struct short_text run_device_at(const struct run *run, int lane, const int cell[3])
{
    if (lane == 0 && run->plan.policy.mode == MODE_SHARE)
        return sharing_device_at(&run->plan.sharing,
                                 cell[grid_plane_axis(&run->plan.flow_case.problem.grid)]);
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%s", run->lanes[lane].worker->device->id);
    return name;
}

double run_speed_scale(const struct run *run)
{
    return MAX(recorder_summary(run->lanes[0].recorder).largest_speed,
               run->plan.flow_case.problem.discrete.force_step);
}

json_t *run_event(struct run *run, const char *kind, int64_t step, const int *cell,
                  const char *device, const char *format, ...)
{
    char message[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_t *event = json_pack("{s:s, s:I, s:o, s:s?, s:o}", "kind", kind, "step", (json_int_t)step,
                              "cell", cell ? json_integers(cell, 3) : json_null(), "device", device,
                              "message", json_text(message));
    return json_array_append_new(run->ledger.events, event) == 0 ? event : NULL;
}
