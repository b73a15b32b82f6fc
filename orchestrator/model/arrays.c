/* For a model that keeps its state in one array. */
#include "orchestrator/model/arrays.h"

#include <stdlib.h>
#include <string.h>

#include "devices/device.h"
#include "orchestrator/boxes/mix.h"

size_t orch_tier_bytes(orch_tier tier)
{
    return tier_bytes(tier);
}

double orch_get(orch_tier tier, const void *values, size_t index)
{
    return tier_get(tier, values, index);
}

void orch_set(orch_tier tier, void *values, size_t index, double value)
{
    tier_set(tier, values, index, value);
}

static int components_of(const orch_instance *self)
{
    return system_of(self->description)->components[VIEW_STATE];
}

static size_t count_values(const orch_instance *self)
{
    return (size_t)region_cells(&self->box.region) * (size_t)components_of(self);
}

/* Values that lie together both in the box's array and in a region's. */
struct run_of_values {
    size_t in_box, in_region, count;
};

/* Moves on from a run of all zeros, to the region's first, and from each to the next. */
static bool next_run(const orch_instance *self, const orch_region *region,
                     struct run_of_values *run)
{
    const orch_region *box = &self->box.region;
    const int components = components_of(self);
    const size_t width = (size_t)region->size[0], row = width * (size_t)components;
    const size_t plane = row * (size_t)region->size[1], all = plane * (size_t)region->size[2];
    run->in_region += run->count;
    if (run->in_region == all)
        return false;
    const int cell[3] = {region->lower[0], region->lower[1] + (int)(run->in_region % plane / row),
                         region->lower[2] + (int)(run->in_region / plane)};
    run->in_box = (size_t)region_index(box, components, cell, (int)(run->in_region % row / width));
    run->count = region->size[0] != box->size[0]   ? width
                 : region->size[1] != box->size[1] ? plane
                                                   : all;
    return true;
}

void orch_export_array(const orch_instance *self, const void *array, const orch_region *region,
                       void *values)
{
    const size_t bytes = tier_bytes(self->tier);
    for (struct run_of_values run = {0}; next_run(self, region, &run);)
        memcpy((char *)values + bytes * run.in_region, (const char *)array + bytes * run.in_box,
               bytes * run.count);
}

void orch_import_array(const orch_instance *self, void *array, const orch_region *region,
                       const void *values)
{
    const size_t bytes = tier_bytes(self->tier);
    for (struct run_of_values run = {0}; next_run(self, region, &run);)
        memcpy((char *)array + bytes * run.in_box, (const char *)values + bytes * run.in_region,
               bytes * run.count);
}

/* Each value is multiplied by 1 + r, with r uniform within twice the tier's roundoff. */
void orch_perturb_array(const orch_instance *self, void *array, uint64_t seed)
{
    const struct system *system = system_of(self->description);
    const size_t count = count_values(self), width = (size_t)self->box.region.size[0];
    const uint64_t member = mix_bits(mix_bits(seed) + (uint64_t)self->lane);
    const uint64_t key = mix_bits(member + (uint64_t)self->step);
    const double size = 2 * tier_traits(self->tier).roundoff;
    for (size_t line = 0; line < count / width; line++) {
        const int component = (int)(line % (size_t)components_of(self));
        if (system->groups[system_quantity(system, VIEW_STATE, component)].whole)
            continue;
        for (size_t index = line * width; index < (line + 1) * width; index++) {
            const double uniform = (double)(mix_bits(key + index) >> 11) * 0x1p-52 - 1;
            const double value = tier_get(self->tier, array, index);
            tier_set(self->tier, array, index, value + value * (size * uniform));
        }
    }
}

static status copy_state(orch_instance *self, const orch_region *region, char *values,
                         bool exporting, orch_error *error)
{
    struct device *device = self->device;
    const size_t bytes = tier_bytes(self->tier);
    if (!self->state)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the model \"%s\" has no export_state, so its `create` must set self->state",
                    self->model->name);
    for (struct run_of_values run = {0}; next_run(self, region, &run);) {
        char *own = (char *)self->state + bytes * run.in_box,
             *given = values + bytes * run.in_region;
        TRY(device->ops->copy(device, self->stream, COPY_ON_DEVICE, exporting ? given : own,
                              exporting ? own : given, bytes * run.count, error));
    }
    return STATUS_OK;
}

static status export_state(orch_instance *self, const orch_region *region, void *values,
                           orch_error *error)
{
    return copy_state(self, region, values, true, error);
}

static status import_state(orch_instance *self, const orch_region *region, const void *values,
                           orch_error *error)
{
    return copy_state(self, region, (char *)values, false, error);
}

static status perturb_by_way_of(void *copy, size_t bytes, orch_instance *self, uint64_t seed,
                                orch_error *error)
{
    TRY(device_download(self->device, self->stream, copy, self->state, bytes, error));
    orch_perturb_array(self, copy, seed);
    return device_upload(self->device, self->stream, self->state, copy, bytes, error);
}

static status perturb(orch_instance *self, uint64_t seed, orch_error *error)
{
    if (((const struct device *)self->device)->capabilities.is_host) {
        orch_perturb_array(self, self->state, seed);
        return STATUS_OK;
    }
    const size_t bytes = count_values(self) * tier_bytes(self->tier);
    void *copy = malloc(bytes);
    const status result =
        copy ? perturb_by_way_of(copy, bytes, self, seed, error) : OUT_OF_MEMORY(error);
    free(copy);
    return result;
}

static status read_nothing(orch_settings *settings, orch_warnings *warnings, void **config,
                           orch_error *error)
{
    (void)settings, (void)warnings, (void)config, (void)error;
    return STATUS_OK;
}

static void free_nothing(orch_instance *self)
{
    (void)self;
}

void model_add_defaults(orch_model *model)
{
    model->configure = model->configure ? model->configure : read_nothing;
    model->release = model->release ? model->release : free;
    model->destroy = model->destroy ? model->destroy : free_nothing;
    if (model->export_state || model->import_state)
        return;
    model->export_state = export_state;
    model->import_state = import_state;
    model->perturb = model->perturb ? model->perturb : perturb;
}
