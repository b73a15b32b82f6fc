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

status read_output(struct reader *reader)
{
    struct output_request *output = &reader->flow_case->output;
    TRY(read_number(reader, "time.steady", (struct range){0, 1}, &reader->flow_case->steady));
    output->profile_axis = NO_AXIS;
    TRY(read_optional_axis(reader, "output.profile", &output->profile_axis));
    output->fields = BY_DEFAULT;
    if (is_given(reader, "output.fields"))
        TRY(read_integer(reader, "output.fields", 0, MAX_STEPS, &output->fields));
    return read_probes(reader);
}
