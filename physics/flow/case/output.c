/* What the run records on the way. A resumed run may change all of this. */
#include <stdlib.h>

#include "physics/flow/case/reader.h"
#include "support/common.h"

/* What rounding may add to a sum that is meant to be exact. */
#define SLACK 1e-12

static status read_probe(struct reader *reader, const char *key, double point[3])
{
    const struct grid *grid = &reader->problem->grid;
    TRY(read_numbers(reader, key, grid->dimensions, ANY_NUMBER, point));
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const double lower = grid->origin[axis];
        const double upper = lower + grid->cells[axis] * grid->spacing[axis];
        const double slack = SLACK * MAX(fabs(lower), fabs(upper));
        if (point[axis] < lower - slack || point[axis] > upper + slack)
            return REFUSE_KEY(reader, key,
                              "%s lies outside the domain: its %s is %.12g. Keep it from %.12g to "
                              "%.12g.",
                              key, axis_names[axis], point[axis], lower, upper);
    }
    return STATUS_OK;
}

static status read_probes(struct reader *reader)
{
    struct output_request *output = &reader->flow_case->output;
    const struct setting *probes = NULL;
    TRY(setting_list(reader->root, "output.probes", 0, MAX_PROBES, &probes, reader->error));
    if (setting_count(probes) == 0)
        return STATUS_OK;
    const bool lone_point = setting_kind(setting_entry(probes, 0)) != SETTING_LIST;
    output->probe_count = lone_point ? 1 : setting_count(probes);
    output->probes = calloc((size_t)output->probe_count, sizeof *output->probes);
    if (!output->probes)
        return OUT_OF_MEMORY(reader->error);
    if (lone_point)
        return read_probe(reader, "output.probes", output->probes[0]);
    for (int i = 0; i < output->probe_count; i++)
        TRY(read_probe(reader, key_entry("output.probes", i).text, output->probes[i]));
    return STATUS_OK;
}

static status read_line(struct reader *reader, const char *key)
{
    struct output_request *output = &reader->flow_case->output;
    const struct grid *grid = &reader->problem->grid;
    const int first = output->line_starts[output->line_count];
    double ends[2][3] = {0}, cells = 1;
    for (int end = 0; end < 2; end++) {
        const struct setting_path point = key_below(key, end ? "to" : "from");
        TRY(require_key(reader, point.text, "{ from = [0.5, 0]; to = [0.5, 1]; }"));
        TRY(read_probe(reader, point.text, ends[end]));
    }
    for (int axis = 0; axis < grid->dimensions; axis++)
        cells = fmax(cells, rint(fabs(ends[1][axis] - ends[0][axis]) / grid->spacing[axis]));
    int64_t points = (int64_t)fmin(cells + 1, 1001);
    TRY(read_integer(reader, key_below(key, "points").text, 2, MAX_PROBES, &points));
    if (first + points > 2 * MAX_PROBES)
        return REFUSE_KEY(reader, key, "the lines may have %d points in all.", 2 * MAX_PROBES);
    for (int point = 0; point < points; point++)
        for (int axis = 0; axis < 3; axis++)
            output->line_points[first + point][axis] =
                ends[0][axis] + (ends[1][axis] - ends[0][axis]) * point / (double)(points - 1);
    output->line_starts[++output->line_count] = first + (int)points;
    return STATUS_OK;
}

static status read_lines(struct reader *reader)
{
    struct output_request *output = &reader->flow_case->output;
    const struct setting *lines = NULL;
    TRY(setting_list(reader->root, "output.lines", 0, MAX_LINES, &lines, reader->error));
    if (setting_count(lines) > 0 &&
        !(output->line_points = calloc(2 * MAX_PROBES, sizeof *output->line_points)))
        return OUT_OF_MEMORY(reader->error);
    for (int line = 0; line < setting_count(lines); line++)
        TRY(read_line(reader, key_entry("output.lines", line).text));
    return STATUS_OK;
}

status read_output(struct reader *reader)
{
    struct output_request *output = &reader->flow_case->output;
    TRY(read_number(reader, "time.steady", (struct range){0, 1}, &reader->flow_case->steady));
    output->profile_axis = NO_AXIS;
    TRY(read_optional_axis(reader, "output.profile", &output->profile_axis));
    output->fields = BY_DEFAULT;
    if (is_given(reader, "output.fields"))
        TRY(read_integer(reader, "output.fields", 0, MAX_STEPS, &output->fields));
    TRY(setting_boolean(reader->root, "output.mean_fields", &output->mean_fields, reader->error));
    if (output->mean_fields)
        TRY(config_put_boolean(reader->settings->resolved, "output.mean_fields", true,
                               reader->error));
    if (reader->flow_case->steady > 0 && reader->problem->pulse_rate > 0)
        return REFUSE_KEY(reader, "time.steady",
                          "what drives this flow never stops changing, so it "
                          "cannot be steady. Remove time.steady.");
    TRY(read_lines(reader));
    return read_probes(reader);
}
