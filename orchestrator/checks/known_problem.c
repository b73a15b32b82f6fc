#include "orchestrator/checks/known_problem.h"

#include <stdlib.h>

#include "devices/link/checksum.h"
#include "orchestrator/boxes/mix.h"

enum { STEPS = 2 }; /* a model may have one kernel for even steps, and another for odd ones */

orch_region known_problem_core(const struct known_problem *problem, const struct system *system)
{
    const int margin = (STEPS + 1) * system->description.reach;
    orch_region core = problem->box.region;
    for (int axis = 0; axis < 3; axis++) {
        const int below = problem->box.faces[axis][0] == ORCH_FACE_STALE ? margin : 0;
        const int above = problem->box.faces[axis][1] == ORCH_FACE_STALE ? margin : 0;
        core.lower[axis] += below;
        core.size[axis] = MAX(core.size[axis] - below - above, 0);
    }
    return core;
}

struct noisy_start {
    const struct known_problem *problem;
    const struct system *system;
};

/* A value of exactly 0 gets noise too, unless its cell takes no part. */
static status fill_with_noise(void *context, const struct chunk *chunk, void *values,
                              orch_error *error)
{
    const struct noisy_start *noisy = context;
    const struct known_problem *problem = noisy->problem;
    const int length = chunk->region.size[0];
    uint8_t *inactive = malloc((size_t)region_cells(&chunk->region));
    const status masked = inactive ? system_mask(noisy->system, &chunk->region, inactive, error)
                                   : OUT_OF_MEMORY(error);
    for (int line = 0; masked == STATUS_OK && line < chunk->lines; line++) {
        const double noise =
            problem->noise[system_quantity(noisy->system, VIEW_STATE, line % chunk->components)];
        const uint8_t *row = inactive + (size_t)(line / chunk->components) * (size_t)length;
        for (int x = 0; x < length; x++) {
            const size_t index = (size_t)line * (size_t)length + (size_t)x;
            const size_t place = (size_t)chunk->first_value + index;
            const double offset = row[x] ? 0 : noise * (0x1p-63 * (double)mix_bits(place) - 1);
            tier_set(problem->imported_tier, values, index,
                     tier_get(problem->start->tier, problem->start->values, place) + offset);
        }
    }
    free(inactive);
    return masked;
}

/* Its neighbours send zeros. */
static status step_in_parts(struct lane *lane, void *halo, orch_error *error)
{
    orch_instance *instance = &lane->instance;
    struct worker *worker = lane->worker;
    const orch_box *box = &instance->box;
    const int axis = grid_plane_axis(&lane->system->grid);
    TRY(worker->device->ops->clear(worker->device, worker->stream, halo,
                                   lane->model->halo_bytes(instance), error));
    for (int step = 0; step < STEPS; step++, instance->step++) {
        TRY(lane->model->step_planes(instance, box->region.lower[axis], box->region.size[axis],
                                     error));
        for (int side = 0; side < 2; side++)
            if (box->faces[axis][side] == ORCH_FACE_NEIGHBOUR)
                TRY(lane->model->unpack_halo(instance, side, halo, error));
        TRY(lane->model->finish_step(instance, error));
    }
    return worker->device->ops->wait_stream(worker->device, worker->stream, error);
}

static status take_steps(struct lane *lane, orch_error *error)
{
    struct device *device = lane->worker->device;
    const orch_face *faces = lane->instance.box.faces[grid_plane_axis(&lane->system->grid)];
    if (faces[0] != ORCH_FACE_NEIGHBOUR && faces[1] != ORCH_FACE_NEIGHBOUR)
        return lane_advance(lane, &(int64_t){lane->instance.step + STEPS}, error);
    void *halo = NULL;
    TRY(device->ops->allocate(device, lane->model->halo_bytes(&lane->instance), &halo, error));
    const status result = step_in_parts(lane, halo, error);
    device->ops->release(device, halo);
    return result;
}

static status sum_known_bytes(struct worker *worker, struct checksum *checksum, size_t bytes,
                              orch_error *error)
{
    for (size_t index = 0; index < bytes / sizeof(uint64_t); index++)
        ((uint64_t *)worker->host)[index] = mix_bits(index);
    TRY(device_upload(worker->device, worker->stream, worker->view, worker->host, bytes, error));
    TRY(checksum_open(checksum, worker->device, error));
    TRY(checksum_queue(checksum, worker->stream, worker->view, bytes, error));
    return worker->device->ops->wait_stream(worker->device, worker->stream, error);
}

/* A card that gets this wrong makes a sound link look damaged. */
static status add_checksum(struct worker *worker, struct answer *answer, orch_error *error)
{
    struct checksum checksum = {0};
    const status result =
        sum_known_bytes(worker, &checksum, answer->problem->checksum_bytes, error);
    if (result == STATUS_OK)
        orch_add_number(&answer->measured, (double)checksum_value(&checksum), "checksum");
    checksum_close(&checksum);
    return result;
}

static status measure(struct lane *lane, struct answer *answer, orch_error *error)
{
    const orch_region core = known_problem_core(answer->problem, lane->system);
    const double cells = (double)region_cells(&core);
    orch_summary summary;
    double sums[ORCH_MAX_GROUPS] = {0};
    if (cells == 0)
        return STATUS_OK;
    if (lane->instance.recorded && lane->model->observe)
        TRY(lane->model->observe(&lane->instance, &answer->measured, error));
    TRY(lane_summarise(lane, &core, &summary, error));
    TRY(lane_sum_fields(lane, &core, sums, error));
    for (int group = 0; group < lane->system->group_count; group++)
        orch_add_number(&answer->measured, summary.largest[group], "largest.%d", group);
    for (int field = 0; field < lane->system->field_count; field++)
        orch_add_number(&answer->measured, sums[field] / cells, "means.%d", field)->scale =
            summary.largest[lane->system->fields[field].group];
    TRY(add_checksum(lane->worker, answer, error));
    return answer->measured.truncated ? OUT_OF_MEMORY(error) : STATUS_OK;
}

status known_problem_solve(struct lane *lane, void *context, orch_error *error)
{
    struct answer *answer = context;
    const struct known_problem *problem = answer->problem;
    results_free(&answer->measured);
    TRY(lane_prepare(lane, &problem->box, error));
    lane->instance.step = problem->start ? problem->step : 0;
    if (!problem->start) {
        TRY(lane->model->initialise(&lane->instance, error));
        return take_steps(lane, error);
    }
    TRY(lane_write(lane, &problem->box.region, problem->imported_tier, fill_with_noise,
                   &(struct noisy_start){problem, lane->system}, error));
    TRY(take_steps(lane, error));
    return measure(lane, answer, error);
}
