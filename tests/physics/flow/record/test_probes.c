#include "physics/flow/record/probes.h"
#include "tests/physics/flow/record/scripted.h"

static void linear(const struct scripted *run, const double point[3], double *values)
{
    (void)run;
    values[FIELD_UX] = 1 + 2 * point[0] - 3 * point[1] + 5 * point[2];
    values[FIELD_PRESSURE] = 7 - point[0] + point[1];
}

static struct scripted *walled_box(int nx, int ny, int nz)
{
    struct scripted *run = scripted_create(nx, ny, nz);
    run->fields = linear;
    for (int axis = 0; axis < run->flow_case.problem.grid.dimensions; axis++)
        run->flow_case.problem.grid.periodic[axis] = false;
    return run;
}

enum { MOST_POINTS = 400 };

static void read_probes(const struct scripted *run, struct probes *probes)
{
    int points[MOST_POINTS][3];
    double values[MOST_POINTS * FLOW_FIELD_COUNT];
    assert_in_range(probes->term_count, 0, MOST_POINTS);
    probes_list_points(probes, points);
    scripted_points(run, points, probes->term_count, values);
    probes_take(probes, values);
}

static double probe(struct scripted *run, int field, double x, double y, double z)
{
    struct probes probes;
    orch_error error;
    struct flow_case flow_case = run->flow_case;
    flow_case.output.probe_count = 1;
    flow_case.output.probes = (double[][3]){{x, y, z}};
    assert_ok(probes_init(&probes, &flow_case, &run->warnings, &error));
    read_probes(run, &probes);
    const double value = probes.values[0][field];
    probes_free(&probes);
    return value;
}

static void assert_exact_at(struct scripted *run, double x, double y, double z)
{
    double expected[FLOW_FIELD_COUNT];
    linear(run, (double[]){x, y, z}, expected);
    assert_near(probe(run, FIELD_UX, x, y, z), expected[FIELD_UX], 1e-12);
    assert_near(probe(run, FIELD_PRESSURE, x, y, z), expected[FIELD_PRESSURE], 1e-12);
}

static void linear_fields_are_exact_up_to_walls_and_corners(void **state)
{
    (void)state;
    struct scripted *run = walled_box(6, 5, 4);
    assert_exact_at(run, 2.3, 3.1, 4.05);
    assert_exact_at(run, 1.25, 2.25, 3.25);
    assert_exact_at(run, 1.1, 4.4, 3.9);
    assert_exact_at(run, 1, 2, 3);
    assert_exact_at(run, 4, 4.5, 5);
    scripted_free(run);
}

static void periodic_faces_join(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(100, 80, 1);
    run->fields = linear;
    assert_near(probe(run, FIELD_PRESSURE, 1, 2, 0), 7 - 26 + 22, 1e-12);
    assert_near(probe(run, FIELD_PRESSURE, 51, 3, 0), 7 - 26 + 3, 1e-12);
    assert_near(probe(run, FIELD_PRESSURE, 1.125, 3, 0), 10 - (0.75 * 1.25 + 0.25 * 50.75), 1e-12);
    scripted_free(run);
}

static void linear_fields_are_exact_on_a_surface(void **state)
{
    (void)state;
    for (int depth = 1; depth <= 16; depth += 15) {
        struct scripted *run = walled_box(16, 16, depth);
        const double z = depth > 1 ? 7.1 : 0, radius = 2.2;
        scripted_add_body(run, (struct body){.name = "ball",
                                             .shape = depth > 1 ? SHAPE_SPHERE : SHAPE_CYLINDER,
                                             .axis = 2,
                                             .has_center = true,
                                             .center = {5, 6.1, z},
                                             .radius = radius});
        for (int i = 0; i < 100; i++) {
            const double turn = 0.37 * i, tilt = depth > 1 ? 0.11 * i : 0;
            assert_exact_at(run, 5 + radius * cos(turn) * cos(tilt),
                            6.1 + radius * sin(turn) * cos(tilt), z + radius * sin(tilt));
        }
        assert_false(scripted_warned(run, "inside a solid"));
        assert_near(probe(run, FIELD_UX, 5, 6, z), 0, 0);
        assert_true(scripted_warned(run, "inside a solid"));
        scripted_free(run);
    }
}

static void stepped(const struct scripted *run, const double point[3], double *values)
{
    linear(run, point, values);
    values[FIELD_PRESSURE] += point[0] > 3.25 ? 1000 : 0;
}

static void a_thin_wall_keeps_its_sides_apart(void **state)
{
    (void)state;
    struct scripted *run = walled_box(8, 8, 1);
    run->fields = stepped;
    scripted_add_body(
        run,
        (struct body){.name = "wall", .shape = SHAPE_BOX, .min = {3, 0, -1}, .max = {3.5, 9, 1}});
    assert_exact_at(run, 3, 4.1, 0);
    assert_near(probe(run, FIELD_PRESSURE, 3.5, 4, 0), 1007.5, 1e-10);
    scripted_free(run);
}

static void a_slit_of_one_cell_has_no_slope_across(void **state)
{
    (void)state;
    struct scripted *run = walled_box(8, 8, 1);
    scripted_add_body(run, (struct body){.name = "slit",
                                         .shape = SHAPE_BOX,
                                         .invert = true,
                                         .min = {3, 0, -1},
                                         .max = {3.5, 9, 1}});
    assert_near(probe(run, FIELD_PRESSURE, 3.1, 4.1, 0), 7 - 3.25 + 4.1, 1e-12);
    scripted_free(run);
}

static void each_of_a_line_of_probes_has_its_own_value(void **state)
{
    (void)state;
    struct scripted *run = walled_box(128, 128, 1);
    double points[100][3] = {{0}};
    for (int i = 0; i < 100; i++) {
        points[i][0] = 33;
        points[i][1] = 2 + 0.64 * i;
    }
    run->flow_case.output.probes = points;
    run->flow_case.output.probe_count = 100;
    struct probes probes;
    orch_error error;
    assert_ok(probes_init(&probes, &run->flow_case, NULL, &error));
    read_probes(run, &probes);
    for (int i = 0; i < 100; i++)
        assert_near(probes.values[i][FIELD_PRESSURE], 7 - 33 + points[i][1], 1e-12);
    probes_free(&probes);
    scripted_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_fields_are_exact_up_to_walls_and_corners),
        cmocka_unit_test(periodic_faces_join),
        cmocka_unit_test(linear_fields_are_exact_on_a_surface),
        cmocka_unit_test(a_thin_wall_keeps_its_sides_apart),
        cmocka_unit_test(a_slit_of_one_cell_has_no_slope_across),
        cmocka_unit_test(each_of_a_line_of_probes_has_its_own_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
