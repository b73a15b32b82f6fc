/* When the run ends, and what it records on the way. A resumed run may change all of this. */
#include <stdlib.h>

#include "orchestrator/case/reader.h"
#include "support/common.h"

enum { DEFAULT_SAMPLES = 200 };

/* What rounding may add to a quotient or a sum that is meant to be exact. */
#define SLACK 1e-12

static status read_end(struct reader *reader)
{
    double end = 0;
    TRY(read_number(reader, "time.end", POSITIVE, &end));
    const double dt = reader->problem->discrete.dt, quotient = end / dt;
    const double steps = ceil(quotient - MIN(SLACK * quotient, 1e-3));
    if (!(steps <= (double)MAX_STEPS))
        return REFUSE_KEY(reader, "time.end",
                          "time.end is %.3g steps of %.3g, and the limit is %.0e. Check the units.",
                          quotient, dt, (double)MAX_STEPS);
    reader->flow_case->steps = (int64_t)MAX(steps, 1);
    return STATUS_OK;
}

status read_duration(struct reader *reader)
{
    const struct setting *end = setting_find(reader->root, "time.end");
    const struct setting *steps = setting_find(reader->root, "time.steps");
    const int lead = setting_override_number(steps) - setting_override_number(end);
    if (!end && !steps)
        return REFUSE_KEY(reader, "time",
                          "the run has no end. Give time.end or time.steps, as in time = { end = "
                          "10.0; };");
    if (end && steps && lead == 0)
        return REFUSE_KEY(reader, "time.steps",
                          "time.end and time.steps both end the run. Keep one of them.");
    if (!end || (steps && lead > 0))
        TRY(read_integer(reader, "time.steps", 1, MAX_STEPS, &reader->flow_case->steps));
    else
        TRY(read_end(reader));
    return read_number(reader, "time.steady", (struct range){0, 1}, &reader->flow_case->steady);
}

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

static status read_interval(struct reader *reader, const char *key, int64_t *steps)
{
    *steps = BY_DEFAULT;
    return is_given(reader, key) ? read_integer(reader, key, 0, MAX_STEPS, steps) : STATUS_OK;
}

status read_output(struct reader *reader)
{
    struct output_request *output = &reader->flow_case->output;
    const int64_t steps = reader->flow_case->steps;
    const double end = (double)steps * reader->problem->discrete.dt;
    output->every = MAX((steps + DEFAULT_SAMPLES / 2) / DEFAULT_SAMPLES, 1);
    TRY(read_integer(reader, "output.every", 1, MAX_STEPS, &output->every));
    output->average_from = end / 2;
    TRY(read_optional_number(reader, "output.average_from", NOT_NEGATIVE, &output->average_from));
    if (output->average_from > end)
        warn(reader->warnings,
             "output.average_from is %g, but the run ends at %g, so it gathers no statistics.",
             output->average_from, end);
    output->profile_axis = NO_AXIS;
    TRY(read_optional_axis(reader, "output.profile", &output->profile_axis));
    TRY(read_interval(reader, "output.fields", &output->fields));
    TRY(read_interval(reader, "output.checkpoint", &output->checkpoint));
    return read_probes(reader);
}
