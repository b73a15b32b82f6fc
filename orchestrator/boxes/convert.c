#include "orchestrator/boxes/convert.h"

#include "orchestrator/boxes/convert_arguments.h"

extern const struct module state_widen_module, state_rearrange_module;

status values_convert(struct device *device, struct stream *stream, struct values from, int count,
                      orch_tier tier, void *to, orch_error *error)
{
    const struct convert_arguments arguments = {
        .from = from.memory,
        .to = to,
        .from_storage = (int)tier_traits(from.tier).storage,
        .to_storage = (int)tier_traits(tier).storage,
    };
    const bool widen = arguments.to_storage == STORAGE_DOUBLE;
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, widen ? &state_widen_module : &state_rearrange_module,
                                 TIER_F64, widen ? "widen" : "narrow", &kernel, error));
    const struct extent extent = {count, 1, 1};
    return DEVICE_LAUNCH(device, stream, kernel, extent, &arguments, 1, error);
}

status values_reflect(struct device *device, struct stream *stream, struct values from,
                      const orch_region *region, int axis, int components, uint64_t odd, void *to,
                      orch_error *error)
{
    const struct extent extent = {region->size[0], region->size[1], region->size[2]};
    const struct reflect_arguments arguments = {
        .from = from.memory,
        .to = to,
        .from_storage = (int)tier_traits(from.tier).storage,
        .size_x = extent.x,
        .size_y = extent.y,
        .size_z = extent.z,
        .components = components,
        .odd = odd,
        .axis = axis,
    };
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, &state_rearrange_module, TIER_F64, "reflect_values",
                                 &kernel, error));
    return DEVICE_LAUNCH(device, stream, kernel, extent, &arguments, components, error);
}
