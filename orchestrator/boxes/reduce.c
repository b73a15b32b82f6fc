#include "orchestrator/boxes/reduce.h"

#include <math.h>
#include <string.h>

#include "devices/failures.h"

extern const struct module reduce_lanes_module, reduce_combine_module;

/* A known line is a window on a table of whole numbers, whose sums are exact in any order. It fills
 * some lanes three times and the others twice. Its reference is the window one place further on. */
enum { KNOWN_LENGTH = 2 * REDUCTION_LANES + 5, TURNS = 27, KNOWN_VALUES = KNOWN_LENGTH + TURNS };

static double known_value(int index)
{
    return (index % 3 ? 1.0 : -1.0) * (40503.0 + 977 * index * index);
}

/* With the known line. */
static size_t figure_bytes(int lines)
{
    return (size_t)(1 + lines) * COMPARISON_FIGURES * sizeof(double);
}

size_t reducer_bytes(int lines)
{
    return (REDUCTION_LANES + 1) * figure_bytes(lines) + sizeof(double[KNOWN_VALUES]);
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
    void *fetched = NULL;
    TRY(ops->allocate_pinned(device, figure_bytes(lines), &fetched, error));
    reducer->fetched = fetched;

    double known[KNOWN_VALUES];
    for (int index = 0; index < KNOWN_VALUES; index++)
        known[index] = known_value(index);
    TRY(ops->allocate(device, sizeof known, &reducer->known, error));
    return device_upload(device, stream, reducer->known, known, sizeof known, error);
}

void reducer_close(struct reducer *reducer)
{
    struct device *device = reducer->device;
    if (!device)
        return;
    device->ops->release(device, reducer->lanes);
    device->ops->release(device, reducer->lines);
    device->ops->release(device, reducer->known);
    device->ops->release_pinned(device, reducer->fetched);
    *reducer = (struct reducer){0};
}

static status combine(struct reducer *reducer, int lines, int figures, orch_error *error)
{
    const struct combine_arguments to_lines = {reducer->lanes, figures, reducer->lines};
    const struct extent each_figure = {lines * figures, 1, 1};
    return DEVICE_LAUNCH(reducer->device, reducer->stream, reducer->combine, each_figure, &to_lines,
                         REDUCTION_LANES, error);
}

static struct line_source source_of(struct values a, struct values b, int length)
{
    return (struct line_source){a.memory, b.memory, (int)tier_traits(a.tier).storage,
                                (int)tier_traits(b.tier).storage, length};
}

static status reduce(struct reducer *reducer, int figures, struct line_source given, int lines,
                     int known_lines, orch_error *error)
{
    const struct values known =
        values_from((struct values){reducer->known, TIER_F64}, reducer->turn);
    const struct lanes_arguments to_lanes = {source_of(known, values_from(known, 1), KNOWN_LENGTH),
                                             given, known_lines, reducer->lanes};
    const struct extent each_lane = {REDUCTION_LANES, known_lines + lines, 1};
    TRY(DEVICE_LAUNCH(reducer->device, reducer->stream,
                      figures == SUMMARY_FIGURES ? reducer->summarise : reducer->compare, each_lane,
                      &to_lanes, 1 + given.length / REDUCTION_LANES, error));
    return combine(reducer, known_lines + lines, figures, error);
}

static bool known_line_is_right(const struct reducer *reducer, int figures)
{
    double right[COMPARISON_FIGURES] = {0};
    for (int x = reducer->turn; x < reducer->turn + KNOWN_LENGTH; x++) {
        const double b = figures == SUMMARY_FIGURES ? 0 : known_value(x + 1);
        const double gap = known_value(x) - b;
        right[LINE_SUM] += gap;
        right[LINE_LARGEST] = fmax(right[LINE_LARGEST], fabs(gap));
        right[LINE_SQUARES] += gap * gap;
        right[LINE_REFERENCE_SUM] += b;
        right[LINE_REFERENCE_SQUARES] += b * b;
        right[LINE_REFERENCE_LARGEST] = fmax(right[LINE_REFERENCE_LARGEST], fabs(b));
    }
    return memcmp(reducer->fetched, right, (size_t)figures * sizeof *right) == 0;
}

static status reduce_and_fetch(struct reducer *reducer, int figures, struct line_source given,
                               int lines, orch_error *error)
{
    reducer->turn = (reducer->turn + 1) % TURNS;
    reducer->figures = reducer->fetched + figures;
    TRY(reduce(reducer, figures, given, lines, 1, error));
    TRY(device_download(reducer->device, reducer->stream, reducer->fetched, reducer->lines,
                        (size_t)(1 + lines) * (size_t)figures * sizeof(double), error));
    return known_line_is_right(reducer, figures)
               ? STATUS_OK
               : device_is_wrong(reducer->device, "the sums of known numbers", error);
}

status reducer_queue_summary(struct reducer *reducer, struct values a, int lines, int length,
                             orch_error *error)
{
    return reduce(reducer, SUMMARY_FIGURES, source_of(a, a, length), lines, 0, error);
}

status reducer_queue_sums(struct reducer *reducer, int lines, orch_error *error)
{
    return combine(reducer, lines, LINE_SUM + 1, error);
}

status reducer_summarise(struct reducer *reducer, struct values a, int lines, int length,
                         orch_error *error)
{
    return reduce_and_fetch(reducer, SUMMARY_FIGURES, source_of(a, a, length), lines, error);
}

status reducer_compare(struct reducer *reducer, struct values a, struct values b, int lines,
                       int length, orch_error *error)
{
    return reduce_and_fetch(reducer, COMPARISON_FIGURES, source_of(a, b, length), lines, error);
}
