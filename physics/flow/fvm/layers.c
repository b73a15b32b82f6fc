#include "physics/flow/fvm/layers.h"

#include <assert.h>

#include "physics/flow/fvm/modules.h"
#include "support/common.h"

struct layers layers_across(int axis, const int64_t stride[3], const orch_region *region)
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

status layers_find_kernels(const struct queue *queue, struct layer_kernels *kernels,
                           orch_error *error)
{
    TRY(queue_find(queue, &fvm_edge_module, "set_layers", &kernels->set_layers, error));
    return queue_find(queue, &fvm_edge_module, "set_ends", &kernels->set_ends, error);
}

status layers_set(const struct layers *layers, const struct queue *queue,
                  const struct layer_kernels *kernels, orch_error *error)
{
    const int count = layers->arguments.count;
    return count ? QUEUE_LAUNCH(queue, kernels->set_layers, layers->extent, &layers->arguments,
                                4 * count, error)
                 : STATUS_OK;
}

static status set_ends_together(const struct layers *layers, int axes, const struct queue *queue,
                                const struct kernel *kernel, orch_error *error)
{
    struct end_arguments arguments = {.guard = layers->arguments.guard};
    struct extent extent = {0, axes, 1};
    for (int axis = 0; axis < axes; axis++) {
        const struct layer_arguments *own = &layers[axis].arguments;
        assert(own->count <= 2);
        arguments.axes[axis] = (struct end_layers){
            .rules = {own->rules[0], own->rules[1]},
            .count = own->count,
            .width = own->width,
            .points = own->count ? layers[axis].extent.x * layers[axis].extent.y : 0,
            .inner_stride = own->inner_stride,
            .outer_stride = own->outer_stride,
        };
        extent.x = MAX(extent.x, arguments.axes[axis].points);
    }
    return QUEUE_LAUNCH(queue, kernel, extent, &arguments, 8, error);
}

/* The joint launch divides to find each point. On the host, a launch costs a few dozen of those. */
status layers_set_ends(const struct layers *layers, int axes, const struct queue *queue,
                       const struct layer_kernels *kernels, orch_error *error)
{
    enum { FEW_POINTS = 32 };
    int points = 0;
    for (int axis = 0; axis < axes; axis++)
        points += layers[axis].arguments.count ? layers[axis].extent.x * layers[axis].extent.y : 0;
    if (!queue->device->capabilities.is_host || points <= FEW_POINTS)
        return set_ends_together(layers, axes, queue, kernels->set_ends, error);
    for (int axis = 0; axis < axes; axis++)
        TRY(layers_set(&layers[axis], queue, kernels, error));
    return STATUS_OK;
}
