#include "orchestrator/plan/rates.h"

#include <math.h>
#include <stdio.h>

#include "orchestrator/lanes/lane.h"
#include "support/common.h"

/* Enough cells to overflow a CPU's caches or to fill a GPU, and time enough for each one's
 * clock. */
static const struct {
    int64_t cells;
    double seconds;
} samples[] = {[DEVICE_CPU] = {1 << 20, 4e-3}, [DEVICE_CUDA] = {1 << 19, 5e-5}};

enum { TIMINGS = 3, MOST_STEPS = 1024 };

static struct problem cut_down(const struct problem *problem, const struct machine_device *device,
                               enum tier tier)
{
    struct problem sample = *problem;
    sample.geometry = NULL;
    sample.fvm.tf32 = false; /* emulating it is slow, and a tier would be skipped for that */
    for (;;) {
        const struct box box = grid_box(&sample.grid);
        int *longest = &sample.grid.cells[2];
        for (int axis = 1; axis >= 0; axis--)
            longest = sample.grid.cells[axis] > *longest ? &sample.grid.cells[axis] : longest;
        const bool fits = problem->solver->memory_bytes(&sample, &box, tier, device->kind) <
                          device->memory_bytes / 2;
        if ((fits && grid_cells(&sample.grid) <= samples[device->kind].cells) || *longest <= 8)
            return sample;
        *longest /= 2;
    }
}

struct timing {
    struct event *start, *end;
    double step_seconds;
};

static status time_steps(struct lane *lane, struct timing *timing, int steps, double *seconds,
                         struct error *error)
{
    struct device *device = lane->worker->device;
    TRY(device->ops->record(device, lane->worker->stream, timing->start, error));
    for (int step = 0; step < steps; step++)
        TRY(lane->solver->ops->step(lane->solver, error));
    TRY(device->ops->record(device, lane->worker->stream, timing->end, error));
    TRY(device->ops->wait_event(device, timing->end, error));
    return device->ops->elapsed(device, timing->start, timing->end, seconds, error);
}

/* The best of a few, since other work on the machine only ever adds time. */
static status time_solver(struct lane *lane, void *context, struct error *error)
{
    struct timing *timing = context;
    struct device *device = lane->worker->device;
    TRY(device->ops->create_event(device, &timing->start, error));
    TRY(device->ops->create_event(device, &timing->end, error));
    TRY(lane_initialise(lane, NULL, error));

    double seconds = 0;
    TRY(time_steps(lane, timing, 1, &seconds, error));
    timing->step_seconds = seconds;
    const double wanted = samples[device->kind].seconds;
    const int steps = (int)MIN(ceil(wanted / MAX(seconds, 1e-9)), MOST_STEPS);
    const int timings = device->kind == DEVICE_CPU && seconds < 10 * wanted ? TIMINGS : 1;
    for (int round = 0; round < timings; round++) {
        TRY(time_steps(lane, timing, steps, &seconds, error));
        timing->step_seconds = MIN(timing->step_seconds, seconds / steps);
    }
    return STATUS_OK;
}

static status measure(const struct problem *problem, const struct machine_device *device,
                      enum tier tier, double *rate, struct error *error)
{
    struct worker worker;
    struct lane lane = {
        .worker = &worker, .problem = cut_down(problem, device, tier), .tier = tier};
    struct timing timing = {0};
    status result = worker_open(&worker, device, &lane.problem, error);
    if (result == STATUS_OK) {
        result = lane_call(&lane, time_solver, &timing, error);
        lane_call(&lane, lane_dismantle, NULL, error);
        worker.device->ops->destroy_event(worker.device, timing.start);
        worker.device->ops->destroy_event(worker.device, timing.end);
    }
    worker_close(&worker);
    *rate = (double)grid_cells(&lane.problem.grid) / MAX(timing.step_seconds, 1e-9);
    return result;
}

status rates_get(struct rates *rates, const struct machine_device *device, enum tier tier,
                 double *rate, struct error *error)
{
    if (rates->estimate) {
        const struct step_work work = rates->problem->solver->step_work(rates->problem, tier);
        *rate = machine_estimate_rate(device, tier, work.values_moved, work.operations);
        return STATUS_OK;
    }
    for (int index = 0; index < rates->count; index++)
        if (rates->known[index].tier == tier &&
            strcmp(rates->known[index].device, device->id) == 0) {
            *rate = rates->known[index].rate;
            return STATUS_OK;
        }

    const status result = measure(rates->problem, device, tier, rate, error);
    if (result == STATUS_DEVICE_LOST)
        rates->lost = *device;
    if (result == STATUS_OK && rates->count < COUNT_OF(rates->known)) {
        snprintf(rates->known[rates->count].device, sizeof rates->known->device, "%s", device->id);
        rates->known[rates->count].tier = tier;
        rates->known[rates->count++].rate = *rate;
    }
    return result;
}
