/* Sets layers of points across one axis, in one launch: ghost values and values on boundaries. */
#ifndef PHYSICS_FLOW_FVM_LAYERS_H
#define PHYSICS_FLOW_FVM_LAYERS_H

#include "devices/fft/basis.h"
#include "orchestrator/boxes/grid.h"
#include "physics/flow/fvm/arguments.h"
#include "physics/flow/fvm/queue.h"

struct layers {
    struct layer_arguments arguments;
    struct extent extent;
    int64_t stride, corner;
};

/* The axes within a layer across `axis`, the faster in memory first. */
static inline int layer_inner_axis(int axis)
{
    return axis == 0 ? 1 : 0;
}

static inline int layer_outer_axis(int axis)
{
    return axis == 2 ? 1 : 2;
}

/* No layers yet. They will cover the region on the other two axes. */
struct layers layers_across(int axis, const int64_t stride[3], const orch_region *region);

/* Adds layer `target` = sign * layer `source`, and returns the rule for the caller to add to. */
struct layer_rule *layers_add(struct layers *layers, void *array, int target, int sign, int source);

/* Adds the ghost layer beyond one end (0 lower, 1 upper) of a line that starts at point 0. */
struct layer_rule *layers_add_ghost(struct layers *layers, void *array, const struct line *line,
                                    int side);

struct layer_kernels {
    const struct kernel *set_layers, *set_ends;
};

status layers_find_kernels(const struct queue *queue, struct layer_kernels *kernels,
                           orch_error *error);
status layers_set(const struct layers *layers, const struct queue *queue,
                  const struct layer_kernels *kernels, orch_error *error);

/* Sets up to two layers across each of some axes, where no axis writes what another reads or
 * writes. That takes a GPU one launch. */
status layers_set_ends(const struct layers *layers, int axes, const struct queue *queue,
                       const struct layer_kernels *kernels, orch_error *error);

#endif
