#include "orchestrator/lanes/nudge.h"

#include "orchestrator/boxes/mix.h"

/* Each value's share is random about 1, which stirs every mode, and not only the smoothest. */
static void nudge_chunk(const struct nudging *nudging, const orch_instance *instance,
                        const struct chunk *chunk, void *values)
{
    const struct system *system = system_of(instance->description);
    const uint64_t key = mix_bits((uint64_t)instance->step) + (uint64_t)chunk->first_value;
    const size_t width = (size_t)chunk->region.size[0];
    for (size_t line = 0; line < (size_t)chunk->lines; line++) {
        const int group = system_quantity(system, VIEW_STATE, (int)line % chunk->components);
        const double size = (double)(nudging->every + 2) * nudging->errors[group];
        for (size_t index = line * width; index < (line + 1) * width; index++) {
            const double value = tier_get(instance->tier, values, index);
            const double share = 0x1p-63 * (double)mix_bits(key + index);
            if (!system->groups[group].whole)
                tier_set(instance->tier, values, index, value + value * (size * share));
        }
    }
}

status nudge(const struct nudging *nudging, orch_instance *instance, struct worker *worker,
             orch_error *error)
{
    const int components = system_of(instance->description)->components[VIEW_STATE];
    for (struct chunk chunk = chunk_first(&instance->box.region, components, worker->limit);
         chunk.rows; chunk_next(&chunk)) {
        const size_t bytes = (size_t)chunk.values * tier_bytes(instance->tier);
        TRY(instance->model->export_state(instance, &chunk.region, worker->view, error));
        TRY(device_download(worker->device, worker->stream, worker->host, worker->view, bytes,
                            error));
        nudge_chunk(nudging, instance, &chunk, worker->host);
        TRY(device_upload(worker->device, worker->stream, worker->view, worker->host, bytes,
                          error));
        TRY(instance->model->import_state(instance, &chunk.region, worker->view, error));
    }
    return STATUS_OK;
}
