#include "orchestrator/plan/rates.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "orchestrator/lanes/lane.h"
#include "support/common.h"

/* How a device is timed: in rounds of a few steps, after a warm-up. */
struct method {
    int64_t least_cells;
    double least_bytes;
    double round_seconds;
    int least_steps, most_steps; /* of a round */
    int most_rounds;
};

enum { CACHES_TO_OVERFLOW = 3, ROUNDS = 3 };
static const double typical_cache = 64 << 20; /* for a card that did not say */
static const double agreement = 1.01;         /* between the best two rounds */
static const double longest_timing = 0.05;    /* seconds, after which no round is begun */

static double bytes_past_cache(const struct machine_device *card)
{
    const double cache = (double)card->capabilities.cache_bytes;
    return CACHES_TO_OVERFLOW * (cache > 0 ? cache : typical_cache);
}

/* A card's own clock resolves half a microsecond, and its rounds have an even number of steps,
 * since odd and even ones may run different kernels. */
static struct method method_for(const struct machine_device *device)
{
    if (device->capabilities.is_host)
        return (struct method){(1 << 19) + 1, 0, 4e-3, 1, 1024, ROUNDS};
    return (struct method){1 << 17, bytes_past_cache(device), 2.5e-4, 2, 32, 16};
}

static double instance_bytes(const struct system *system, const struct machine_device *device,
                             orch_tier tier)
{
    const orch_box box = grid_box(&system->grid);
    return system_cost(system, &box, tier, device->capabilities.is_host).bytes;
}

/* By what a step streams through memory, which in f16s is less than the model holds. */
static bool is_too_small(const struct system *system, const struct grid *grid,
                         const struct machine_device *device, orch_tier tier)
{
    const struct method method = method_for(device);
    const double cell_bytes = system->components[VIEW_STATE] * (double)tier_packed_bytes(tier);
    return grid_cells(grid) < method.least_cells ||
           (double)grid_cells(grid) * cell_bytes < method.least_bytes;
}

bool rates_case_is_small(const struct system *system, const struct machine *machine)
{
    for (int index = 0; index < machine->count; index++)
        if (!machine->devices[index].capabilities.is_host &&
            is_too_small(system, &system->grid, &machine->devices[index], TIER_F32))
            return true;
    return false;
}

/* Halves the grid for as long as it stays large enough, and further if it must to fit. Free the
 * sample in any case. */
static status cut_down(const struct system *system, const struct machine_device *device,
                       orch_tier tier, struct system *sample, orch_error *error)
{
    struct grid grid = system->grid;
    for (;;) {
        TRY(system_resize(system, grid.cells, sample, error));
        int *longest = &grid.cells[2];
        for (int axis = 1; axis >= 0; axis--)
            longest = grid.cells[axis] > *longest ? &grid.cells[axis] : longest;
        if (*longest <= 8)
            return STATUS_OK;
        *longest /= 2;
        if (is_too_small(system, &grid, device, tier) &&
            instance_bytes(sample, device, tier) < device->memory_bytes / 2)
            return STATUS_OK;
        system_free(sample);
    }
}

struct step_timing {
    struct method method;
    int64_t last_step; /* past which the model need not work */
    struct event *start, *end;
    double step_seconds;
};

static status time_round(struct lane *lane, struct step_timing *timing, int steps,
                         double *step_seconds, orch_error *error)
{
    struct device *device = lane->worker->device;
    steps = (int)MIN(steps, timing->last_step);
    if (lane->instance.step + steps > timing->last_step)
        TRY(lane_initialise(lane, NULL, error));
    TRY(device->ops->record(device, lane->worker->stream, timing->start, error));
    TRY(lane_queue_steps(lane, lane->instance.step + steps, error));
    TRY(device->ops->record(device, lane->worker->stream, timing->end, error));
    TRY(device->ops->wait_event(device, timing->end, error));
    TRY(device->ops->elapsed(device, timing->start, timing->end, step_seconds, error));
    *step_seconds /= steps;
    return STATUS_OK;
}

static int steps_of_a_round(const struct method *method, double step_seconds)
{
    const double steps = MIN(method->round_seconds / MAX(step_seconds, 1e-9), method->most_steps);
    return method->least_steps * (int)ceil(steps / method->least_steps);
}

/* The best round counts, since other work on the machine only ever adds time. Rounds go on until a
 * second one confirms it, or are cut short where single steps are slow. */
static status time_rounds(struct lane *lane, struct step_timing *timing, orch_error *error)
{
    const struct method *method = &timing->method;
    double best = INFINITY, second = INFINITY, seconds = 0, spent = 0;
    TRY(time_round(lane, timing, method->least_steps, &seconds, error)); /* the warm-up */
    for (int round = 0; round < method->most_rounds && spent < longest_timing; round++) {
        if (round >= ROUNDS && second <= agreement * best)
            break;
        const int steps = steps_of_a_round(method, MIN(best, seconds));
        TRY(time_round(lane, timing, steps, &seconds, error));
        second = MIN(second, MAX(best, seconds));
        best = MIN(best, seconds);
        spent += steps * seconds;
    }
    timing->step_seconds = best;
    return STATUS_OK;
}

static status time_model(struct lane *lane, void *context, orch_error *error)
{
    struct step_timing *timing = context;
    struct device *device = lane->worker->device;
    TRY(device->ops->create_event(device, &timing->start, error));
    TRY(device->ops->create_event(device, &timing->end, error));
    TRY(lane_initialise(lane, NULL, error));
    return time_rounds(lane, timing, error);
}

static status time_system(const struct system *system, int64_t steps,
                          const struct machine_device *device, orch_tier tier, double *rate,
                          orch_error *error)
{
    struct worker worker;
    struct step_timing timing = {method_for(device),
                                 system->description.tested ? INT64_MAX : steps};
    status result = worker_open(&worker, device, system, error);
    if (result == STATUS_OK) {
        struct lane lane = lane_make(&worker, system, tier, NULL);
        lane.trial = true;
        result = lane_call(&lane, time_model, &timing, error);
        lane_call(&lane, lane_dismantle, NULL, error);
        worker.device->ops->destroy_event(worker.device, timing.start);
        worker.device->ops->destroy_event(worker.device, timing.end);
    }
    worker_close(&worker);
    *rate = (double)grid_cells(&system->grid) / MAX(timing.step_seconds, 1e-9);
    return result;
}

/* A model that cannot be resized is timed whole. */
static status measure(const struct system *system, int64_t steps,
                      const struct machine_device *device, orch_tier tier, double *rate,
                      orch_error *error)
{
    if (!system->model->resize)
        return time_system(system, steps, device, tier, rate, error);
    struct system sample;
    status result = cut_down(system, device, tier, &sample, error);
    if (result == STATUS_OK)
        result = time_system(&sample, steps, device, tier, rate, error);
    system_free(&sample);
    return result;
}

double rates_estimate(const struct system *system, const struct machine_device *device,
                      orch_tier tier)
{
    const orch_box domain = grid_box(&system->grid);
    const orch_cost work = system_cost(system, &domain, tier, device->capabilities.is_host);
    return machine_estimate_rate(device, tier, work.values_moved, work.operations);
}

status rates_get(struct rates *rates, const struct machine_device *device, orch_tier tier,
                 double *rate, orch_error *error)
{
    if (rates->estimate) {
        *rate = rates_estimate(rates->system, device, tier);
        return STATUS_OK;
    }
    for (int index = 0; index < rates->count; index++)
        if (rates->known[index].tier == tier &&
            strcmp(rates->known[index].device, device->id) == 0) {
            *rate = rates->known[index].rate;
            return STATUS_OK;
        }

    const status result = measure(rates->system, rates->steps, device, tier, rate, error);
    if (result == STATUS_DEVICE_LOST)
        rates->lost = *device;
    if (result == STATUS_OK && rates->count < COUNT_OF(rates->known)) {
        snprintf(rates->known[rates->count].device, sizeof rates->known->device, "%s", device->id);
        rates->known[rates->count].tier = tier;
        rates->known[rates->count++].rate = *rate;
    }
    return result;
}
