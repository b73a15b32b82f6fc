/* The public helpers for a model that keeps its values in host memory. */
#include <string.h>

#include "orchestrator/boxes/mix.h"
#include "orchestrator/model/system.h"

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

/* Copies the cells of `region` between two arrays, each of which is laid out for its own cells. */
static void copy_region(const orch_instance *self, const orch_region *region, char *to,
                        const orch_region *to_cells, const char *from,
                        const orch_region *from_cells)
{
    const int components = system_of(self->description)->components[VIEW_STATE];
    const size_t bytes = tier_bytes(self->tier);
    for (int z = region->lower[2]; z < region->lower[2] + region->size[2]; z++)
        for (int y = region->lower[1]; y < region->lower[1] + region->size[1]; y++)
            for (int component = 0; component < components; component++) {
                const int cell[3] = {region->lower[0], y, z};
                memcpy(to + bytes * region_index(to_cells, components, cell, component),
                       from + bytes * region_index(from_cells, components, cell, component),
                       bytes * (size_t)region->size[0]);
            }
}

void orch_export_array(const orch_instance *self, const void *array, const orch_region *region,
                       void *values)
{
    copy_region(self, region, values, region, array, &self->box.region);
}

void orch_import_array(const orch_instance *self, void *array, const orch_region *region,
                       const void *values)
{
    copy_region(self, region, array, &self->box.region, values, region);
}

/* Each value is multiplied by 1 + r, with r uniform within twice the tier's roundoff. */
void orch_perturb_array(const orch_instance *self, void *array, uint64_t seed)
{
    const size_t count = (size_t)region_cells(&self->box.region) *
                         (size_t)system_of(self->description)->components[VIEW_STATE];
    const uint64_t member = mix_bits(mix_bits(seed) + (uint64_t)self->lane);
    const uint64_t key = mix_bits(member + (uint64_t)self->step);
    const double size = 2 * tier_traits(self->tier).roundoff;
    for (size_t index = 0; index < count; index++) {
        const double uniform = (double)(mix_bits(key + index) >> 11) * 0x1p-52 - 1;
        const double value = tier_get(self->tier, array, index);
        tier_set(self->tier, array, index, value + value * (size * uniform));
    }
}
