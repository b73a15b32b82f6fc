/* What the survey refuses, warns of and reports. */
#include "report/json.h"
#include "support/json.h"
#include "tests/physics/geometry/scene.h"

static void a_body_without_cells_is_refused_with_the_likely_cause(void **state)
{
    (void)state;
    const struct grid grid = unit_grid(10, 10, 10, "xyz");
    struct body bodies[] = {sphere_body(5, 5, 5, 3), sphere_body(25, 5, 5, 2)};
    assert_refused(grid, bodies, 2, "",
                   "body \"b\" has no solid cell. It spans x = 23 to 27 (the domain: 0 to 10)");
    bodies[1] = sphere_body(5, 5, 5, 2);
    assert_refused(grid, bodies, 2, "", "within earlier bodies");
    bodies[1] = box_body(1, 1, 1.1, 9, 9, 1.4);
    assert_refused(grid, bodies, 2, "", "thinner than a cell");
    bodies[1] = sphere_body(5, 5, 5, 3000);
    assert_refused(grid, bodies, 2, "", "leaves no fluid");
    assert_refused(grid, bodies, 2, "", "millimetres");
}

static void a_scan_whose_faces_differ_is_told_to_use_a_mirror(void **state)
{
    (void)state;
    uint8_t wedge[16 * 8];
    for (int cell = 0; cell < (int)sizeof wedge; cell++)
        wedge[cell] = cell / 16 >= 1 && cell / 16 <= cell % 16 / 3;
    struct scratch_file file = {0};
    struct body body = file_body(SHAPE_VOXELS, scratch_write(&file, wedge, sizeof wedge));
    struct scene scene;
    scene_make(&scene, unit_grid(16, 8, 0, "xy"), &body, 1);
    assert_near(scene.survey.face_mismatch[0], 5 / 8.0, 0);
    assert_true(scene.survey.faces_match[1]);
    assert_true(scene_warns(&scene, "mirror = \"x\""));
    scene_free(&scene);

    body.mirror = 0;
    scene_make(&scene, unit_grid(32, 8, 0, "xy"), &body, 1);
    assert_int_equal(scene.warnings.count, 0);
    scene_free(&scene);
}

static void the_report_has_the_figures_as_json_and_as_text(void **state)
{
    (void)state;
    /* Two walls along x, of which the second closes a pocket against the domain's corner. */
    const struct body bodies[] = {box_body(-5, 6, 0, 15, 7, 0), box_body(-1, 7, 0, 1, 12, 0)};
    struct scene scene;
    scene_make(&scene, unit_grid(10, 10, 0, "x"), bodies, 2);
    orch_results facts = {0};
    survey_add_facts(&scene.survey, &facts);
    json_t *tree = results_json(&facts), *json = json_at(tree, "geometry");
    assert_near(json_figure_at(json, "porosity"), 0.84, 1e-15);
    assert_near(json_figure_at(json, "connected_share"), 60 / 84.0, 1e-15);
    assert_near(json_figure_at(json, "bodies.1.exact_volume"), 6, 1e-15);
    assert_string_equal(json_text_at(json, "flow_axis"), "x");
    assert_true(json_is_true(json_at(json, "bodies.1.wraps.0")));
    assert_true(json_is_null(json_at(json, "face_mismatch.1")));
    json_decref(tree);
    assert_string_equal(
        text_string(&facts.notes),
        "  a (box): 10 cells, area 10 (+0.00% against the exact shape)\n"
        "  b (box): 6 cells, area 6 (+0.00% against the exact shape); wraps round x\n"
        "  porosity 0.84; 71.43% of the fluid connects along x\n"
        "  periodic faces: x match\n");
    results_free(&facts);
    scene_free(&scene);
}

static void without_bodies_all_is_fluid(void **state)
{
    (void)state;
    struct scene scene;
    scene_make(&scene, unit_grid(3, 4, 5, "y"), NULL, 0);
    assert_null(scene.geometry);
    assert_int_equal(scene.survey.fluid_cells, 60);
    assert_memory_equal(scene.cells, (uint8_t[60]){0}, 60);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_without_cells_is_refused_with_the_likely_cause),
        cmocka_unit_test(a_scan_whose_faces_differ_is_told_to_use_a_mirror),
        cmocka_unit_test(the_report_has_the_figures_as_json_and_as_text),
        cmocka_unit_test(without_bodies_all_is_fluid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
