#include "physics/fvm/layers.h"

#include <assert.h>

#include "physics/fvm/modules.h"

struct layers layers_across(int axis, const int64_t stride[3], const struct region *region)
{
    const int inner = layer_inner_axis(axis), outer = layer_outer_axis(axis);
    return (struct layers){
        .arguments = {.inner_stride = stride[inner],
                      .outer_stride = stride[outer],
                      .width = region->size[inner]},
        .extent = {region->size[inner], region->size[outer], 1},
        .stride = stride[axis],
        .corner = region->lower[inner] * stride[inner] + region->lower[outer] * stride[outer],
    };
}

struct layer_rule *layers_add(struct layers *layers, void *array, int target, int sign, int source)
{
    assert(layers->arguments.count < MAX_LAYER_RULES);
    struct layer_rule *rule = &layers->arguments.rules[layers->arguments.count++];
    *rule = (struct layer_rule){.array = array,
                                .target = layers->corner + target * layers->stride,
                                .source = layers->corner + source * layers->stride,
                                .sign = sign};
    return rule;
}

struct layer_rule *layers_add_ghost(struct layers *layers, void *array, const struct line *line,
                                    int side)
{
    static const int signs[] = {
        [END_PERIODIC] = 1, [END_NEUMANN] = 1, [END_DIRICHLET] = -1, [END_DIRICHLET_POINT] = 0};
    const enum line_end end = line->ends[side];
    const bool from_upper = end == END_PERIODIC ? !side : side;
    return layers_add(layers, array, side ? line->size : -1, signs[end],
                      from_upper ? line->size - 1 : 0);
}

status layers_find_kernel(const struct queue *queue, const struct kernel **kernel,
                          struct error *error)
{
    return queue_find(queue, &fvm_edge_module, "set_layers", kernel, error);
}

status layers_set(const struct layers *layers, const struct queue *queue,
                  const struct kernel *kernel, struct error *error)
{
    const int count = layers->arguments.count;
    return count ? QUEUE_LAUNCH(queue, kernel, layers->extent, &layers->arguments, 4 * count, error)
                 : STATUS_OK;
}
