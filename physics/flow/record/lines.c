#include "physics/flow/record/lines.h"

#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/record/file_names.h"
#include "physics/geometry/vector.h"
#include "support/files.h"
#include "support/output/csv.h"

enum { MOST_PLOTTED_LINES = 3 };

static double distance_along(const struct output_request *output, int line, int point)
{
    double way[3];
    vector_subtract(output->line_points[point], output->line_points[output->line_starts[line]],
                    way);
    return vector_length(way);
}

status lines_write(struct probes *lines, const struct flow_case *flow_case, const struct flow *flow,
                   const char *folder, orch_error *error)
{
    const struct output_request *output = &flow_case->output;
    const struct problem *problem = &flow_case->problem;
    if (!folder || output->line_count == 0)
        return STATUS_OK;
    if (!lines->problem)
        TRY(probes_place(lines, problem, output->line_points,
                         output->line_starts[output->line_count], error));
    TRY(probes_read(lines, flow, 0, NAN, error));

    struct text rows = {0};
    text_add(&rows, "line,distance,x,y,z,ux,uy,uz,p%s\n", has_scalar(problem) ? ",scalar" : "");
    for (int line = 0; line < output->line_count; line++)
        for (int point = output->line_starts[line]; point < output->line_starts[line + 1];
             point++) {
            csv_integer(&rows, line);
            csv_reals(&rows, &(double){distance_along(output, line, point)}, 1);
            csv_reals(&rows, output->line_points[point], 3);
            csv_reals(&rows, lines->values[point], shown_fields(problem));
            csv_end_row(&rows);
        }
    const status result = rows.truncated ? OUT_OF_MEMORY(error)
                                         : file_replace(path_in(folder, FILE_LINES).text,
                                                        rows.characters, rows.length, error);
    text_free(&rows);
    return result;
}

status lines_plot(const struct probes *lines, const struct output_request *output,
                  orch_figures *figures, orch_error *error)
{
    static const char *const names[MOST_SHOWN_FIELDS] = {"x", "y", "z", "", ""};
    static const char *const titles[MOST_SHOWN_FIELDS] = {"Velocity", NULL, NULL, "Pressure",
                                                          "Scalar"};
    if (!lines->problem)
        return STATUS_OK;
    double *across = malloc(2 * (size_t)lines->count * sizeof *across);
    if (!across)
        return OUT_OF_MEMORY(error);
    double *values = across + lines->count;
    for (int line = 0; line < output->line_count && line < MOST_PLOTTED_LINES; line++)
        for (int field = 0; field < shown_fields(lines->problem); field++) {
            const int first = output->line_starts[line],
                      count = output->line_starts[line + 1] - first;
            char title[64];
            if (titles[field]) {
                snprintf(title, sizeof title, "%s along line %d", titles[field], line);
                orch_add_plot(figures, title, "distance");
            }
            for (int point = 0; point < count; point++) {
                across[point] = distance_along(output, line, first + point);
                values[point] = lines->values[first + point][field];
            }
            if (field != FIELD_UZ || lines->problem->grid.dimensions == 3)
                orch_add_curve(figures, names[field], across, values, count);
        }
    free(across);
    return STATUS_OK;
}
