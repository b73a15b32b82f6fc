#include "physics/flow/sample/load_order.h"

#include <stdlib.h>

#include "physics/geometry/geometry.h"

static status place(struct solver *solver, const void *contents, size_t bytes, void **memory,
                    orch_error *error)
{
    const struct solver_setup *setup = &solver->setup;
    TRY(setup->device->ops->allocate(setup->device, bytes, memory, error));
    TRY(device_upload(setup->device, setup->stream, *memory, contents, bytes, error));
    return guard_add_constant(&solver->guard, "loads", *memory, bytes, error);
}

status load_terms_place(struct solver *solver, const struct load_source *source, orch_error *error)
{
    struct load_terms *terms = &solver->load_terms;
    const size_t bytes = (size_t)source->count * source->item_bytes;
    if (bytes == 0)
        return STATUS_OK;
    int starts[MAX_BODIES + 1] = {0}, next[MAX_BODIES + 1];
    for (int term = 0; term < source->count; term++)
        starts[source->body_of(source->context, term) + 1]++;
    for (int body = 0; body < MAX_BODIES; body++)
        starts[body + 1] += starts[body];
    TRY(place(solver, starts, sizeof starts, &terms->starts, error));

    char *items = calloc(1, bytes);
    if (!items)
        return OUT_OF_MEMORY(error);
    memcpy(next, starts, sizeof next);
    for (int term = 0; term < source->count; term++) {
        const size_t index = (size_t)next[source->body_of(source->context, term)]++;
        source->describe(source->context, term, items + index * source->item_bytes);
    }
    const status result = place(solver, items, bytes, &terms->items, error);
    free(items);
    terms->count = source->count;
    return result;
}

void load_terms_release(struct solver *solver)
{
    struct device *device = solver->setup.device;
    device->ops->release(device, solver->load_terms.starts);
    device->ops->release(device, solver->load_terms.items);
}
