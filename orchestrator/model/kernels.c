#include "orchestrator/model/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "devices/device.h"
#include "include/orchestrate/kernels.h"

enum { STAGED_VALUES = 1 << 18, VALUES_READ_BY_AN_ITEM = 4 };

/* A kernel by its name, or else memory. */
struct resource {
    struct resource *next;
    const char *name;
    const struct kernel *kernel;
    void *memory;
};

void orch_use_kernels(orch_description *description, const orch_kernels *kernels)
{
    struct system *system = (struct system *)description;
    system->kernels = (struct module){.name = system->model->name};
    description->uses_devices = true;
    description->tiers = 0;
    for (; kernels->target; kernels++)
        if ((unsigned)kernels->tier < ARITHMETIC_TIERS &&
            module_add_code(&system->kernels.tiers[kernels->tier], kernels->target, kernels->code))
            description->tiers |= 1U << kernels->tier;
}

static struct resource *add_resource(orch_instance *self)
{
    struct resource *resource = calloc(1, sizeof *resource);
    if (resource) {
        resource->next = self->resources;
        self->resources = resource;
    }
    return resource;
}

status instance_load_kernels(orch_instance *self, orch_error *error)
{
    struct device *device = self->device;
    const struct module *module = &system_of(self->description)->kernels;
    for (const struct cpu_kernel *entry = module->tiers[self->tier].cpu[CPU_SCALAR];
         entry && entry->name; entry++) {
        struct resource *resource = add_resource(self);
        if (!resource)
            return OUT_OF_MEMORY(error);
        resource->name = entry->name;
        TRY(device->ops->find_kernel(device, module, self->tier, entry->name, &resource->kernel,
                                     error));
    }
    return STATUS_OK;
}

/* Queued work may still use the memory. If the wait fails, none will ever run. */
void instance_release(orch_instance *self)
{
    struct device *device = self->device;
    if (self->resources)
        (void)device->ops->wait_stream(device, self->stream, &(orch_error){0});
    for (struct resource *resource; (resource = self->resources);) {
        self->resources = resource->next;
        device->ops->release(device, resource->memory);
        free(resource);
    }
}

orch_status orch_allocate(orch_instance *self, size_t count, void **memory, orch_error *error)
{
    struct device *device = self->device;
    const size_t bytes = MIN(count, SIZE_MAX / 16) * tier_bytes(self->tier);
    struct resource *resource = add_resource(self);
    if (!resource)
        return OUT_OF_MEMORY(error);
    TRY(device->ops->allocate(device, bytes, &resource->memory, error));
    *memory = resource->memory;
    return device->ops->clear(device, self->stream, *memory, bytes, error);
}

/* One of `from` and `to` is NULL. */
static status convert_by_way_of(void *staged, orch_instance *self, char *memory, const double *from,
                                double *to, size_t count, orch_error *error)
{
    const size_t bytes = tier_bytes(self->tier);
    for (size_t done = 0; done < count; done += STAGED_VALUES) {
        const size_t part = MIN(count - done, STAGED_VALUES);
        for (size_t index = 0; from && index < part; index++)
            tier_set(self->tier, staged, index, from[done + index]);
        TRY(from ? device_upload(self->device, self->stream, memory + done * bytes, staged,
                                 part * bytes, error)
                 : device_download(self->device, self->stream, staged, memory + done * bytes,
                                   part * bytes, error));
        for (size_t index = 0; to && index < part; index++)
            to[done + index] = tier_get(self->tier, staged, index);
    }
    return STATUS_OK;
}

static status convert(orch_instance *self, void *memory, const double *from, double *to,
                      size_t count, orch_error *error)
{
    void *staged = malloc(MIN(count + 1, STAGED_VALUES) * tier_bytes(self->tier));
    const status result = staged ? convert_by_way_of(staged, self, memory, from, to, count, error)
                                 : OUT_OF_MEMORY(error);
    free(staged);
    return result;
}

orch_status orch_upload(orch_instance *self, void *memory, const double *values, size_t count,
                        orch_error *error)
{
    return convert(self, memory, values, NULL, count, error);
}

orch_status orch_download(orch_instance *self, const void *memory, double *values, size_t count,
                          orch_error *error)
{
    return convert(self, (void *)memory, NULL, values, count, error);
}

orch_status orch_launch(orch_instance *self, const char *name, const int extent[3],
                        const void *arguments, size_t size, orch_error *error)
{
    struct device *device = self->device;
    const struct resource *found = self->resources;
    while (found && !(found->name && strcmp(found->name, name) == 0))
        found = found->next;
    if (!found)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the model \"%s\" has no kernel \"%s\". It must be in the KERNEL_TABLE of the "
                    "file that `describe` gives to orch_use_kernels",
                    self->model->name, name);
    const struct launch launch = {
        found->kernel, {extent[0], extent[1], extent[2]}, arguments, size, VALUES_READ_BY_AN_ITEM};
    return device->ops->launch(device, self->stream, &launch, error);
}
