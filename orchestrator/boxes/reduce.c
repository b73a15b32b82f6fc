#include "orchestrator/boxes/reduce.h"

extern const struct module reduce_lanes_module, reduce_combine_module;

static size_t figure_bytes(int lines)
{
    return (size_t)lines * COMPARISON_FIGURES * sizeof(double);
}

size_t reducer_bytes(int lines)
{
    return (REDUCTION_LANES + 1) * figure_bytes(lines);
}

status reducer_open(struct reducer *reducer, struct device *device, struct stream *stream,
                    int lines, orch_error *error)
{
    const struct device_ops *ops = device->ops;
    *reducer = (struct reducer){.device = device, .stream = stream};
    TRY(ops->find_kernel(device, &reduce_lanes_module, TIER_F64, "summarise_lanes",
                         &reducer->summarise, error));
    TRY(ops->find_kernel(device, &reduce_lanes_module, TIER_F64, "compare_lanes", &reducer->compare,
                         error));
    TRY(ops->find_kernel(device, &reduce_combine_module, TIER_F64, "combine_lanes",
                         &reducer->combine, error));
    TRY(ops->allocate(device, REDUCTION_LANES * figure_bytes(lines), &reducer->lanes, error));
    TRY(ops->allocate(device, figure_bytes(lines), &reducer->lines, error));
    void *figures = NULL;
    TRY(ops->allocate_pinned(device, figure_bytes(lines), &figures, error));
    reducer->figures = figures;
    return STATUS_OK;
}

void reducer_close(struct reducer *reducer)
{
    struct device *device = reducer->device;
    if (!device)
        return;
    device->ops->release(device, reducer->lanes);
    device->ops->release(device, reducer->lines);
    device->ops->release_pinned(device, reducer->figures);
    *reducer = (struct reducer){0};
}

static status combine(struct reducer *reducer, int lines, int figures, orch_error *error)
{
    const struct combine_arguments to_lines = {reducer->lanes, figures, reducer->lines};
    const struct extent each_figure = {lines * figures, 1, 1};
    return DEVICE_LAUNCH(reducer->device, reducer->stream, reducer->combine, each_figure, &to_lines,
                         REDUCTION_LANES, error);
}

static status reduce(struct reducer *reducer, const struct kernel *kernel, int figures,
                     struct values a, struct values b, int lines, int length, orch_error *error)
{
    struct device *device = reducer->device;
    const struct lanes_arguments to_lanes = {
        .a = a.memory,
        .b = b.memory,
        .a_storage = (int)tier_traits(a.tier).storage,
        .b_storage = (int)tier_traits(b.tier).storage,
        .length = length,
        .lanes = reducer->lanes,
    };
    const struct extent each_lane = {REDUCTION_LANES, lines, 1};
    TRY(DEVICE_LAUNCH(device, reducer->stream, kernel, each_lane, &to_lanes,
                      1 + length / REDUCTION_LANES, error));
    return combine(reducer, lines, figures, error);
}

static status fetch(struct reducer *reducer, int lines, int figures, orch_error *error)
{
    return device_download(reducer->device, reducer->stream, reducer->figures, reducer->lines,
                           (size_t)lines * (size_t)figures * sizeof(double), error);
}

status reducer_queue_summary(struct reducer *reducer, struct values a, int lines, int length,
                             orch_error *error)
{
    return reduce(reducer, reducer->summarise, SUMMARY_FIGURES, a, a, lines, length, error);
}

status reducer_queue_sums(struct reducer *reducer, int lines, orch_error *error)
{
    return combine(reducer, lines, LINE_SUM + 1, error);
}

status reducer_summarise(struct reducer *reducer, struct values a, int lines, int length,
                         orch_error *error)
{
    TRY(reducer_queue_summary(reducer, a, lines, length, error));
    return fetch(reducer, lines, SUMMARY_FIGURES, error);
}

status reducer_compare(struct reducer *reducer, struct values a, struct values b, int lines,
                       int length, orch_error *error)
{
    TRY(reduce(reducer, reducer->compare, COMPARISON_FIGURES, a, b, lines, length, error));
    return fetch(reducer, lines, COMPARISON_FIGURES, error);
}
