#include "orchestrator/checks/window.h"

#include <string.h>

#include "orchestrator/lanes/guarding.h"
#include "support/common.h"

enum { STEPS_BETWEEN_LOOKS = 32 }; /* at whether the window has closed early */

static size_t state_bytes(const struct replay *replay, const orch_region *region)
{
    return (size_t)region_cells(region) * (size_t)replay->runner->system->components[VIEW_STATE] *
           tier_bytes(replay->runner->tier);
}

static void release_parcels(struct replay *replay)
{
    struct device *device = replay->validator->worker->device;
    device->ops->release(device, (void *)replay->opening.memory);
    device->ops->release(device, (void *)replay->closing.memory);
    replay->opening = replay->closing = (struct values){0};
}

/* Cleared, so that on a CPU the validator takes the page faults, and not the runner. */
static status allocate_parcel(struct replay *replay, const orch_region *region,
                              struct values *parcel, orch_error *error)
{
    const struct worker *worker = replay->validator->worker;
    void *memory = NULL;
    TRY(worker->device->ops->allocate(worker->device, state_bytes(replay, region), &memory, error));
    *parcel = (struct values){memory, replay->runner->tier};
    return worker->device->ops->clear(worker->device, worker->stream, memory,
                                      state_bytes(replay, region), error);
}

static status allocate_parcels(struct lane *validator, void *context, orch_error *error)
{
    struct replay *replay = context;
    const struct tile largest = tiling_largest(replay->tiling);
    release_parcels(replay);
    TRY(allocate_parcel(replay, &largest.box.region, &replay->opening, error));
    TRY(allocate_parcel(replay, &largest.core, &replay->closing, error));
    return validator->worker->device->ops->wait_stream(validator->worker->device,
                                                       validator->worker->stream, error);
}

/* For tiles that have more boundary than the largest. No plan counts it, so it is under 1% of the
 * card. What still does not fit is allocated apart. */
static size_t spare_bytes(const struct device *device, double instance_bytes)
{
    return MIN(MAX((size_t)instance_bytes / 8, (size_t)1 << 20), device->memory_free_bytes / 128);
}

/* Each tile gets an instance of its own, and freeing the last one would wait for the whole card,
 * and for the transfers on it. So their memory is set aside, and their code is loaded, beforehand.
 */
static status prepare_validator(struct lane *validator, void *context, orch_error *error)
{
    const struct replay *replay = context;
    struct device *device = validator->worker->device;
    if (!device->ops->reserve)
        return STATUS_OK;
    const struct system *system = validator->system;
    const orch_box largest = tiling_largest(replay->tiling).box;
    if (tiling_count(replay->tiling) > 1) {
        const double bytes = system_cost(system, &largest, validator->tier, false).bytes;
        TRY(device->ops->reserve(device, (size_t)bytes + spare_bytes(device, bytes), error));
    }
    return lane_prepare(validator, &largest, error);
}

status replay_equip(struct replay *replay, orch_error *error)
{
    if (replay->closing.memory && replay->closing.tier == replay->runner->tier)
        return STATUS_OK;
    const bool first_time = !replay->closing.memory;
    TRY(lane_call(replay->validator, allocate_parcels, replay, error));
    return first_time ? lane_call(replay->validator, prepare_validator, replay, error) : STATUS_OK;
}

void replay_abandon(struct replay *replay)
{
    orch_error ignored;
    atomic_store(&replay->replay_until, -1);
    worker_await(replay->validator->worker, &replay->stepping, &ignored);
    worker_await(replay->validator->worker, &replay->comparing, &ignored);
    replay->phase = WINDOW_NONE;
}

void replay_free(struct replay *replay)
{
    replay_abandon(replay);
    release_parcels(replay);
}

static status send_opening(struct lane *runner, void *context, orch_error *error)
{
    const struct replay *replay = context;
    const struct region_parts parts =
        region_unwrap(&runner->system->grid, &replay->tile.box.region);
    char *destination = (char *)replay->opening.memory;
    for (int part = 0; part < parts.count; part++) {
        TRY(lane_send(runner, replay->link, VIEW_STATE, &parts.in_grid[part], destination, error));
        destination += state_bytes(replay, &parts.in_grid[part]);
    }
    return link_flush(replay->link, error);
}

static status send_closing(struct lane *runner, void *context, orch_error *error)
{
    const struct replay *replay = context;
    TRY(lane_send(runner, replay->link, VIEW_STATE, &replay->tile.core,
                  (void *)replay->closing.memory, error));
    TRY(link_flush(replay->link, error));
    return lane_guard(runner, NULL, error);
}

static status step_through(struct lane *validator, void *context, orch_error *error)
{
    struct replay *replay = context;
    TRY(lane_prepare(validator, &replay->tile.box, error));
    validator->instance.step = replay->window.start;
    const struct region_parts parts =
        region_unwrap(&validator->system->grid, &replay->tile.box.region);
    struct values state = replay->opening;
    for (int part = 0; part < parts.count; part++) {
        TRY(lane_import(validator, &parts.in_box[part], state, error));
        state = values_from(state, region_cells(&parts.in_box[part]) *
                                       validator->system->components[VIEW_STATE]);
    }

    for (int64_t until; validator->instance.step < (until = atomic_load(&replay->replay_until));) {
        until = MIN(until, validator->instance.step + STEPS_BETWEEN_LOOKS);
        TRY(lane_advance(validator, &until, error));
    }
    replay->replayed = true;
    return STATUS_OK;
}

/* Importing the runner's result lets the same arithmetic judge both, so that the difference of
 * their totals is the runner's alone. */
static status compare(struct lane *validator, void *context, orch_error *error)
{
    struct replay *replay = context;
    if (!replay->replayed || atomic_load(&replay->replay_until) < 0)
        return STATUS_OK; /* the replay's failure is the one to report */
    if (validator->instance.step != replay->window.end)
        TRY(step_through(validator, replay, error));

    const orch_region *core = &replay->tile.core;
    struct replay_findings *findings = &replay->findings;
    memset(findings, 0, sizeof *findings);
    findings->difference.component_sums = findings->component_sums;
    TRY(lane_compare(validator, VIEW_STATE, core, replay->closing, &findings->difference, error));
    TRY(lane_summarise(validator, core, &findings->replayed, error));
    TRY(lane_import(validator, core, replay->closing, error));
    TRY(lane_summarise(validator, core, &findings->received, error));
    return lane_guard(validator, NULL, error);
}

static void post(struct replay *replay, struct job *job, job_function *function)
{
    *job = (struct job){.function = function, .lane = replay->validator, .context = replay};
    worker_post(replay->validator->worker, job);
}

status replay_open(struct replay *replay, struct window window, orch_error *error)
{
    replay->window = window;
    replay->tile = tiling_tile(replay->tiling, window.tile);
    replay->replayed = false;
    atomic_store(&replay->replay_until, window.end);
    TRY(lane_call(replay->runner, send_opening, replay, error));
    post(replay, &replay->stepping, step_through);
    replay->phase = WINDOW_OPEN;
    return STATUS_OK;
}

status replay_close(struct replay *replay, orch_error *error)
{
    replay->window.end = replay->runner->instance.step;
    atomic_store(&replay->replay_until, replay->window.end);
    TRY(lane_call(replay->runner, send_closing, replay, error));
    post(replay, &replay->comparing, compare);
    replay->phase = WINDOW_CLOSED;
    return STATUS_OK;
}

bool replay_is_ready(struct replay *replay)
{
    return worker_has_done(replay->validator->worker, &replay->comparing);
}

status replay_collect(struct replay *replay, orch_error *error)
{
    const status compared = worker_await(replay->validator->worker, &replay->comparing, error);
    replay->phase = WINDOW_NONE;
    TRY(worker_await(replay->validator->worker, &replay->stepping, error));
    return compared;
}
