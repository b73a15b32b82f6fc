/* write_fields FOLDER NX NY NZ TIER: one field file of a known flow, for read_with_vtk.py. */
#include <stdlib.h>

#include "physics/flow/record/field_writer.h"
#include "tests/physics/flow/record/scripted.h"

static void position_itself(const struct scripted *run, const double point[3], double *values)
{
    (void)run;
    memcpy(values, point, 3 * sizeof *point);
    values[FIELD_PRESSURE] = point[0] - 2 * point[1];
}

int main(int count, char **arguments)
{
    assert_int_equal(count, 6);
    int cells[3];
    for (int axis = 0; axis < 3; axis++)
        cells[axis] = (int)strtol(arguments[2 + axis], NULL, 10);
    struct scripted *run = scripted_create(cells[0], cells[1], cells[2]);
    run->fields = position_itself;
    assert_true(tier_from_name(arguments[5], &run->flow.tier));
    scripted_add_body(
        run,
        (struct body){.name = "bar", .shape = SHAPE_BOX, .min = {2, 3, -1}, .max = {3, 4, 999}});
    struct field_writer *writer;
    orch_error error;
    assert_ok(field_writer_create(arguments[1], &run->flow_case.problem, run->flow.spool, &writer,
                                  &error));
    assert_ok(field_writer_add(writer, 250, &run->flow, &error));
    assert_ok(field_writer_wait(writer, &error));
    field_writer_destroy(writer);
    scripted_free(run);
    return 0;
}
