#include "orchestrator/outcome/trace.h"

#include <math.h>

#include "support/json.h"

static struct trace_point larger(struct trace_point a, struct trace_point b)
{
    return a.error > b.error ? a : b;
}

void trace_add(struct trace *trace, int64_t step, double error)
{
    if (trace->added >> trace->merges == TRACE_POINTS) {
        trace->count = TRACE_POINTS / 2;
        for (int index = 0; index < trace->count; index++)
            trace->points[index] = larger(trace->points[2 * index], trace->points[2 * index + 1]);
        trace->merges++;
    }
    const struct trace_point point = {step, error};
    const int index = (int)(trace->added++ >> trace->merges);
    trace->points[index] = index < trace->count ? larger(trace->points[index], point) : point;
    trace->count = index + 1;
}

json_t *trace_points_json(const struct trace *trace)
{
    json_t *points = json_array();
    for (const struct trace_point *point = trace->points; point < trace->points + trace->count;
         point++)
        json_array_append_new(
            points, json_pack("[I, o]", (json_int_t)point->step, json_figure(point->error)));
    return points;
}

json_t *trace_save(const struct trace *trace)
{
    return json_pack("{s:I, s:I, s:o}", "added", (json_int_t)trace->added, "merges",
                     (json_int_t)trace->merges, "points", trace_points_json(trace));
}

bool trace_restore(struct trace *trace, const json_t *saved)
{
    const json_t *points = json_at(saved, "points");
    trace->added = json_integer_value(json_at(saved, "added"));
    trace->merges = json_integer_value(json_at(saved, "merges"));
    if (trace->added < 0 || trace->merges < 0 || trace->merges > 50 ||
        json_array_size(points) > TRACE_POINTS ||
        (int64_t)json_array_size(points) != ((trace->added - 1) >> trace->merges) + 1)
        return false;
    trace->count = (int)json_array_size(points);
    for (int index = 0; index < trace->count; index++) {
        const json_t *point = json_array_get(points, (size_t)index);
        const double error = json_figure_at(point, "1");
        trace->points[index] = (struct trace_point){json_integer_value(json_at(point, "0")),
                                                    isnan(error) ? INFINITY : error};
    }
    return true;
}
