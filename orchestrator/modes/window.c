#include "orchestrator/modes/window.h"

#include "support/common.h"

enum { STEPS_BETWEEN_LOOKS = 32 }; /* at whether the window has closed early */

static size_t state_bytes(const struct audit *audit, const struct region *region)
{
    return (size_t)region_cells(region) * (size_t)audit->runner->layout.count *
           tier_bytes(audit->runner->tier);
}

static void release_parcels(struct audit *audit)
{
    struct device *device = audit->validator->worker->device;
    device->ops->release(device, (void *)audit->opening.memory);
    device->ops->release(device, (void *)audit->closing.memory);
    audit->opening = audit->closing = (struct values){0};
}

/* Cleared, so that on a CPU the validator takes the page faults, and not the runner. */
static status allocate_parcel(struct audit *audit, const struct region *region,
                              struct values *parcel, struct error *error)
{
    const struct worker *worker = audit->validator->worker;
    void *memory = NULL;
    TRY(worker->device->ops->allocate(worker->device, state_bytes(audit, region), &memory, error));
    *parcel = (struct values){memory, audit->runner->tier};
    return worker->device->ops->clear(worker->device, worker->stream, memory,
                                      state_bytes(audit, region), error);
}

static status allocate_parcels(struct lane *validator, void *context, struct error *error)
{
    struct audit *audit = context;
    const struct tile largest = tiling_largest(audit->tiling);
    release_parcels(audit);
    TRY(allocate_parcel(audit, &largest.box.region, &audit->opening, error));
    TRY(allocate_parcel(audit, &largest.core, &audit->closing, error));
    return validator->worker->device->ops->wait_stream(validator->worker->device,
                                                       validator->worker->stream, error);
}

/* For tiles that have more boundary than the largest. No plan counts it, so it is under 1% of the
 * card. What still does not fit is allocated apart. */
static size_t spare_bytes(const struct device *device, double solver_bytes)
{
    return MIN(MAX((size_t)solver_bytes / 8, (size_t)1 << 20), device->memory_free_bytes / 128);
}

/* Each tile gets a solver of its own, and freeing the last one would wait for the whole card, and
 * for the transfers on it. So their memory is set aside, and their code is loaded, beforehand. */
static status prepare_validator(struct lane *validator, void *context, struct error *error)
{
    const struct audit *audit = context;
    struct device *device = validator->worker->device;
    if (!device->ops->reserve)
        return STATUS_OK;
    const struct problem *problem = &validator->problem;
    const struct box largest = tiling_largest(audit->tiling).box;
    if (tiling_count(audit->tiling) > 1) {
        const double bytes = problem->solver->memory_bytes(problem, &largest, validator->tier,
                                                           &device->capabilities);
        TRY(device->ops->reserve(device, (size_t)bytes + spare_bytes(device, bytes), error));
    }
    return lane_prepare(validator, &largest, error);
}

status audit_equip(struct audit *audit, struct error *error)
{
    if (audit->closing.memory && audit->closing.tier == audit->runner->tier)
        return STATUS_OK;
    const bool first_time = !audit->closing.memory;
    TRY(lane_call(audit->validator, allocate_parcels, audit, error));
    return first_time ? lane_call(audit->validator, prepare_validator, audit, error) : STATUS_OK;
}

void audit_free(struct audit *audit)
{
    struct error ignored;
    atomic_store(&audit->replay_until, -1);
    worker_await(audit->validator->worker, &audit->replay, &ignored);
    worker_await(audit->validator->worker, &audit->compare, &ignored);
    release_parcels(audit);
}

static status send_opening(struct lane *runner, void *context, struct error *error)
{
    const struct audit *audit = context;
    const struct region_parts parts = region_unwrap(&runner->problem.grid, &audit->tile.box.region);
    char *destination = (char *)audit->opening.memory;
    for (int part = 0; part < parts.count; part++) {
        TRY(lane_send(runner, audit->link, VIEW_STATE, &parts.in_grid[part], destination, error));
        destination += state_bytes(audit, &parts.in_grid[part]);
    }
    return link_flush(audit->link, error);
}

static status send_closing(struct lane *runner, void *context, struct error *error)
{
    const struct audit *audit = context;
    TRY(lane_send(runner, audit->link, VIEW_STATE, &audit->tile.core, (void *)audit->closing.memory,
                  error));
    return link_flush(audit->link, error);
}

static status replay(struct lane *validator, void *context, struct error *error)
{
    struct audit *audit = context;
    TRY(lane_prepare(validator, &audit->tile.box, error));
    struct solver *solver = validator->solver;
    solver->step = audit->window.start;
    const struct region_parts parts =
        region_unwrap(&validator->problem.grid, &audit->tile.box.region);
    struct values state = audit->opening;
    for (int part = 0; part < parts.count; part++) {
        TRY(lane_import(validator, &parts.in_box[part], state, error));
        state = values_from(state, region_cells(&parts.in_box[part]) * validator->layout.count);
    }

    for (int64_t until; solver->step < (until = atomic_load(&audit->replay_until));) {
        until = MIN(until, solver->step + STEPS_BETWEEN_LOOKS);
        TRY(lane_advance(validator, &until, error));
    }
    audit->replayed = true;
    return STATUS_OK;
}

/* Importing the runner's result lets the same arithmetic judge both, so that the difference of
 * their totals is the runner's alone. */
static status compare(struct lane *validator, void *context, struct error *error)
{
    struct audit *audit = context;
    if (!audit->replayed || atomic_load(&audit->replay_until) < 0)
        return STATUS_OK; /* the replay's failure is the one to report */
    if (validator->solver->step != audit->window.end)
        TRY(replay(validator, audit, error));

    const struct region *core = &audit->tile.core;
    struct findings *findings = &audit->findings;
    *findings = (struct findings){0};
    TRY(lane_compare(validator, VIEW_STATE, core, audit->closing, &findings->difference, error));
    TRY(lane_totals(validator, core, &findings->replayed, error));
    TRY(lane_import(validator, core, audit->closing, error));
    return lane_totals(validator, core, &findings->received, error);
}

static void post(struct audit *audit, struct job *job, job_function *function)
{
    *job = (struct job){.function = function, .lane = audit->validator, .context = audit};
    worker_post(audit->validator->worker, job);
}

status audit_open(struct audit *audit, struct window window, struct error *error)
{
    audit->window = window;
    audit->tile = tiling_tile(audit->tiling, window.tile);
    audit->replayed = false;
    atomic_store(&audit->replay_until, window.end);
    TRY(lane_call(audit->runner, send_opening, audit, error));
    post(audit, &audit->replay, replay);
    audit->phase = AUDIT_OPEN;
    return STATUS_OK;
}

status audit_close(struct audit *audit, struct error *error)
{
    audit->window.end = audit->runner->solver->step;
    atomic_store(&audit->replay_until, audit->window.end);
    TRY(lane_call(audit->runner, send_closing, audit, error));
    post(audit, &audit->compare, compare);
    audit->phase = AUDIT_CLOSED;
    return STATUS_OK;
}

bool audit_is_ready(struct audit *audit)
{
    return worker_has_done(audit->validator->worker, &audit->compare);
}

status audit_collect(struct audit *audit, struct error *error)
{
    const status compared = worker_await(audit->validator->worker, &audit->compare, error);
    audit->phase = AUDIT_IDLE;
    TRY(worker_await(audit->validator->worker, &audit->replay, error));
    return compared;
}
