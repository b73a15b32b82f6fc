/* Bodies from STL files. */
#include <stdlib.h>

#include "physics/geometry/vector.h"
#include "support/common.h"
#include "tests/physics/geometry/scene.h"

static const double middle[] = {10.2, 9.9, 10.1};

static void mesh_scene(struct scene *scene, struct grid grid, struct stl *stl)
{
    struct scratch_file file = {0};
    const struct body body = mesh_body(&file, stl);
    scene_make(scene, grid, &body, 1);
}

static int64_t solid_cells(struct stl *stl)
{
    struct scene scene;
    mesh_scene(&scene, unit_grid(20, 20, 20, ""), stl);
    const int64_t cells = scene.survey.bodies[0].cells;
    scene_free(&scene);
    return cells;
}

/* Also that the mesh's own volume is that of its cells, and that nothing is warned of. */
static void assert_volume(struct stl *stl, int64_t cells)
{
    struct scene scene;
    mesh_scene(&scene, unit_grid(20, 20, 20, ""), stl);
    assert_int_equal(scene.survey.bodies[0].cells, cells);
    assert_near(scene.survey.bodies[0].exact_volume, (double)cells, 1e-9);
    assert_int_equal(scene.warnings.count, 0);
    scene_free(&scene);
}

static double exact_volume(struct grid grid, struct stl *stl)
{
    struct scene scene;
    mesh_scene(&scene, grid, stl);
    const double volume = scene.survey.bodies[0].exact_volume;
    scene_free(&scene);
    return volume;
}

static void add_cube(struct stl *stl, double lower, double upper)
{
    add_cuboid(stl, (double[]){lower, lower, lower}, (double[]){upper, upper, upper});
}

static void check_same_wall(const struct wall_link *link, void *context)
{
    const struct scene *exact = context;
    const struct wall_hit hit =
        geometry_hit(exact->geometry, &exact->grid, 0, link->start, link->step);
    assert_near(link->hit.fraction, hit.fraction, 1e-5);
}

static void a_cuboid_is_the_box_wherever_it_is(void **state)
{
    (void)state;
    /* Rows through the faces' diagonals; across periodic faces; cut off; and flush with the
     * ends. */
    static const double bounds[][2][3] = {{{2, 2, 2}, {8, 8, 8}},
                                          {{-2.2, 7.3, 1.7}, {3.4, 11.6, 4.1}},
                                          {{-30, -7, 2.3}, {30, 4.2, 6.9}},
                                          {{0, 0, 2.3}, {10, 7.7, 6.9}}};
    for (int i = 0; i < 2 * COUNT_OF(bounds); i++) {
        const double *lower = bounds[i / 2][0], *upper = bounds[i / 2][1];
        struct scratch_file file = {0};
        struct stl stl = {0};
        add_cuboid(&stl, lower, upper);
        struct body mesh = mesh_body(&file, &stl);
        struct body box = box_body(lower[0], lower[1], lower[2], upper[0], upper[1], upper[2]);
        mesh.invert = box.invert = i % 2;
        struct scene scene, exact;
        scene_make(&scene, unit_grid(10, 10, 10, "xy"), &mesh, 1);
        scene_make(&exact, scene.grid, &box, 1);
        assert_memory_equal(scene.cells, exact.cells, 1000);
        assert_true(scene_links(&scene, check_same_wall, &exact) > 500);
        scene_free(&scene);
        scene_free(&exact);
    }
}

static void rows_through_vertices_and_edges_count_once(void **state)
{
    (void)state;
    /* An octahedron whose vertices, and four of whose edges, lie on rows or across them. */
    struct stl stl = {0};
    add_ball(&stl, (double[]){10.25, 10.5, 10.5}, 7, 2);
    struct scene scene;
    mesh_scene(&scene, unit_grid(20, 20, 20, ""), &stl);
    for (int cell = 0; cell < 8000; cell++) {
        const int x = cell % 20, y = cell / 20 % 20, z = cell / 400;
        assert_int_equal(scene.cells[cell], fabs(x - 9.75) + abs(y - 10) + abs(z - 10) < 7);
    }
    scene_free(&scene);
}

static void check_near_radius(const struct wall_link *link, void *radius)
{
    assert_near(vector_length(link->hit.arm), *(double *)radius, 0.01);
}

static void a_ball_has_true_walls_and_spins_about_its_centroid(void **state)
{
    (void)state;
    struct scratch_file file = {0};
    struct stl stl = {0};
    add_ball(&stl, (double[]){1, 9.9, 19.5}, 7, 48);
    struct body body = mesh_body(&file, &stl);
    memcpy(body.spin, (double[]){2, 1, 2}, sizeof body.spin);
    struct scene scene;
    scene_make(&scene, unit_grid(20, 20, 20, "xz"), &body, 1);
    assert_near(scene.survey.bodies[0].exact_volume / (4 * M_PI / 3 * 343), 1, 0.002);
    assert_near(scene.survey.bodies[0].volume / scene.survey.bodies[0].exact_volume, 1, 0.01);
    assert_true(scene_links(&scene, check_near_radius, &(double){7}) > 5000);
    assert_near(geometry_largest_speed(scene.geometry, &scene.grid), 21, 0.01);
    assert_int_equal(scene.warnings.count, 0);
    scene_free(&scene);
}

static void a_mesh_spins_only_about_an_axis_that_it_is_round_about(void **state)
{
    (void)state;
    const struct grid grid = unit_grid(20, 20, 20, "");
    struct scratch_file file = {0};
    struct stl stl = {0};
    add_tube(&stl, 6, -4, 4, 24);
    struct body body = mesh_body(&file, &stl);
    memcpy(body.translate, middle, sizeof middle);
    body.spin[2] = 1;
    struct scene scene;
    scene_make(&scene, grid, &body, 1);
    scene_free(&scene);

    body.rotate[0] = 90;
    assert_refused(grid, &body, 1, "spin", "not round");
    body.rotate[0] = 0;
    body.has_center = true;
    memcpy(body.center, (double[]){11.5, 9.9, 10}, sizeof body.center);
    assert_refused(grid, &body, 1, "spin", "not round");
}

static void scale_comes_before_rotation_and_that_before_translation(void **state)
{
    (void)state;
    struct scratch_file file = {0};
    struct stl stl = {0};
    add_cuboid(&stl, (double[]){0, 0, 0}, (double[]){1000, 2000, 4000});
    struct body body = mesh_body(&file, &stl);
    body.scale = 0.001;
    memcpy(body.rotate, (double[]){90, 0, 90}, sizeof body.rotate);
    memcpy(body.translate, (double[]){3, 5, 1}, sizeof body.translate);
    const struct body box = box_body(3, 5, 1, 7, 6, 3);
    struct scene scene, exact;
    scene_make(&scene, unit_grid(10, 10, 10, ""), &body, 1);
    scene_make(&exact, scene.grid, &box, 1);
    assert_memory_equal(scene.cells, exact.cells, 1000);
    scene_free(&scene);
    scene_free(&exact);
}

static void holes_are_counted_and_closed(void **state)
{
    (void)state;
    struct stl stl = {0};
    add_cube(&stl, 4, 14);
    remove_triangle(&stl, 7);
    remove_triangle(&stl, 6);
    struct scene scene;
    mesh_scene(&scene, unit_grid(20, 20, 20, ""), &stl);
    assert_int_equal(scene.survey.bodies[0].cells, 1000);
    assert_int_equal(scene.survey.bodies[0].open_edges, 4);
    assert_true(scene_warns(&scene, "the mesh has 4 open edges"));
    scene_free(&scene);

    add_ball(&stl, middle, 8, 20);
    const int64_t whole = solid_cells(&stl);
    add_ball(&stl, middle, 8, 20);
    for (int triangle = 1500; triangle > 0; triangle -= 37)
        remove_triangle(&stl, triangle);
    assert_int_equal(solid_cells(&stl), whole);
}

static void corners_that_nearly_meet_are_welded_and_cracks_stitched(void **state)
{
    (void)state;
    for (int cracked = 0; cracked < 2; cracked++) {
        struct stl stl = {0};
        add_cube(&stl, 4, 14);
        uint64_t seed = 7;
        for (int i = 0; i < 9 * stl.count; i++)
            stl.corners[i / 3][i % 3] += random_between(&seed, -1, 1) * (cracked ? 2e-3 : 2e-6);
        struct scene scene;
        mesh_scene(&scene, unit_grid(20, 20, 20, ""), &stl);
        assert_int_equal(scene.survey.bodies[0].open_edges, cracked ? 36 : 0);
        assert_int_equal(scene.survey.bodies[0].cells, 1000);
        scene_free(&scene);
    }
}

static void wrong_winding_and_repeats_change_nothing(void **state)
{
    (void)state;
    struct stl stl = {0};
    for (int turned = 0; turned <= 12; turned++) {
        add_cube(&stl, 4, 14);
        turn_triangles(&stl, 0, turned);
        assert_int_equal(solid_cells(&stl), 1000);
    }
    add_cube(&stl, 4, 14);
    add_cube(&stl, 4, 14);
    remove_triangle(&stl, 0);
    assert_int_equal(solid_cells(&stl), 1000);
}

static void shells_unite_unless_one_is_a_cavity(void **state)
{
    (void)state;
    struct stl stl = {0};
    for (int turned = 0; turned < 4; turned++) {
        add_cube(&stl, 2, 12);
        add_cube(&stl, 8, 16);
        turn_triangles(&stl, turned & 1 ? 0 : 12, turned & 2 ? 24 : 12);
        assert_volume(&stl, 1000 + 512 - 64);

        add_cube(&stl, 2, 12);
        add_cube(&stl, 5, 9);
        turn_triangles(&stl, turned & 1 ? 0 : 12, turned & 2 ? 24 : 12);
        assert_volume(&stl, turned == 1 || turned == 2 ? 1000 - 64 : 1000);
    }
}

static void solids_that_touch_unite_whichever_is_inside_out(void **state)
{
    (void)state;
    /* At a corner, an edge, a face, part of a face; and overlapping, with one edge in common. */
    static const struct {
        double lower[3], upper[3];
        int cells;
    } others[] = {{{8, 8, 8}, {14, 14, 14}, 432},
                  {{8, 8, 2}, {14, 14, 8}, 432},
                  {{8, 2, 2}, {14, 8, 8}, 432},
                  {{8, 3, 3}, {12, 6, 6}, 252},
                  {{2, 2, 2}, {14, 5, 8}, 324}};
    for (int i = 0; i < 4 * COUNT_OF(others); i++) {
        struct stl stl = {0};
        add_cube(&stl, 2, 8);
        add_cuboid(&stl, others[i / 4].lower, others[i / 4].upper);
        turn_triangles(&stl, i & 1 ? 0 : 12, i & 2 ? 24 : 12);
        assert_volume(&stl, others[i / 4].cells);
    }
}

/* Each pair of triangles from `first` on is a quadrilateral a, b, c, d. Its back is d, c, b, a. */
static void add_backs(struct stl *stl, int first, int end, bool other_diagonal)
{
    for (int triangle = first; triangle < end; triangle += 2) {
        double at[6][3];
        memcpy(at, stl->corners[3 * triangle], sizeof at);
        add_triangle(stl, at[other_diagonal ? 5 : 0], at[2], at[1]);
        add_triangle(stl, at[5], at[other_diagonal ? 1 : 2], at[0]);
    }
}

static void two_sided_faces_bound_the_same_solid(void **state)
{
    (void)state;
    struct stl stl = {0};
    for (int other_diagonal = 0; other_diagonal < 2; other_diagonal++) {
        add_cube(&stl, 2, 8);
        add_cube(&stl, 10, 14);
        add_backs(&stl, 0, 12, other_diagonal);
        assert_volume(&stl, 216 + 64);
        for (int end = 2; end < 12; end += 2) {
            add_cube(&stl, 2, 8);
            add_backs(&stl, 0, end, other_diagonal);
            assert_near(exact_volume(unit_grid(20, 20, 20, ""), &stl), 216, 1e-9);
        }
    }
    add_ball(&stl, middle, 8, 12);
    const double ball = exact_volume(unit_grid(20, 20, 20, ""), &stl);
    add_ball(&stl, middle, 8, 12);
    add_ball(&stl, middle, 8, 12);
    turn_triangles(&stl, 0, stl.count / 2);
    assert_near(exact_volume(unit_grid(20, 20, 20, ""), &stl), ball, 1e-9);
}

static void overlapping_boxes_have_the_volume_of_their_union_however_turned(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int trial = 0; trial < 40; trial++) {
        struct stl stl = {0};
        for (int box = 0; box < 4; box++) {
            double lower[3], upper[3];
            for (int axis = 0; axis < 3; axis++) {
                lower[axis] = floor(random_between(&seed, 1, 5));
                upper[axis] = lower[axis] + floor(random_between(&seed, 2, 6));
            }
            add_cuboid(&stl, lower, upper);
        }
        struct scratch_file file = {0};
        struct body body = mesh_body(&file, &stl);
        struct scene straight, turned;
        scene_make(&straight, unit_grid(10, 10, 10, ""), &body, 1);
        memcpy(body.rotate, (double[]){17, 31, 5 * trial}, sizeof body.rotate);
        struct grid wide = unit_grid(36, 36, 36, "");
        wide.origin[0] = wide.origin[1] = wide.origin[2] = -18;
        scene_make(&turned, wide, &body, 1);
        const double cells = (double)straight.survey.bodies[0].cells;
        assert_near(straight.survey.bodies[0].exact_volume, cells, 1e-9);
        assert_near(turned.survey.bodies[0].exact_volume, cells, 1e-2);
        scene_free(&straight);
        scene_free(&turned);
    }
}

static void overlapping_balls_lose_their_lens_and_discs_too(void **state)
{
    (void)state;
    for (int flat = 0; flat < 2; flat++) {
        struct stl stl = {0};
        add_ball(&stl, (double[]){7.1, 9.9, flat ? 0 : 10}, 5, 48);
        add_ball(&stl, (double[]){10.1, 13.9, flat ? 0 : 10}, 5, 48);
        const double both = flat ? 25 * (4 * M_PI / 3 + sqrt(3) / 2) : 125 * M_PI * 9 / 4;
        assert_near(exact_volume(unit_grid(20, 20, flat ? 0 : 20, ""), &stl) / both, 1, 0.002);
    }
}

static void a_mesh_of_many_slivers_has_its_volume(void **state)
{
    (void)state;
    struct grid grid = unit_grid(16, 16, 16, "");
    grid.origin[0] = grid.origin[1] = -8;
    struct stl stl = {0};
    add_tube(&stl, 6, 2, 12, 1000);
    assert_near(exact_volume(grid, &stl), 360 * M_PI, 0.01);
}

static void leaving_one_of_two_overlapping_shells_is_no_wall(void **state)
{
    (void)state;
    struct scratch_file file = {0};
    struct stl stl = {0};
    add_cuboid(&stl, (double[]){1, 1, 1}, (double[]){5.7, 7, 7});
    add_cuboid(&stl, (double[]){3, 2, 2}, (double[]){6.25, 6, 6});
    struct body body = mesh_body(&file, &stl);
    body.invert = true;
    struct scene scene;
    scene_make(&scene, unit_grid(8, 8, 8, ""), &body, 1);
    const double start[] = {5.5, 4.5, 4.5};
    assert_near(geometry_hit(scene.geometry, &scene.grid, 0, start, (int[]){1, 0, 0}).fraction,
                0.75, 1e-6);
    scene_free(&scene);
}

static void a_flat_case_cuts_the_mesh_at_zero_even_on_its_end(void **state)
{
    (void)state;
    static const double ends[][2] = {{-1, 1}, {0, 3}, {-3, 0}, {2, 3}};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        struct scratch_file file = {0};
        struct stl stl = {0};
        add_tube(&stl, 7, ends[i][0], ends[i][1], 96);
        struct body body = mesh_body(&file, &stl);
        memcpy(body.translate, middle, 2 * sizeof *middle);
        body.spin[2] = 1;
        if (ends[i][0] > 0) {
            assert_refused(unit_grid(20, 20, 0, ""), &body, 1, "", "a 2-D case cuts it at 0");
            continue;
        }
        struct scene scene;
        scene_make(&scene, unit_grid(20, 20, 0, ""), &body, 1);
        assert_near(scene.survey.bodies[0].exact_volume, 48 * 49 * sin(M_PI / 48), 1e-3);
        assert_true(scene_links(&scene, check_near_radius, &(double){7}) > 100);
        scene_free(&scene);
    }
}

static void a_fin_thinner_than_a_cell_is_reported(void **state)
{
    (void)state;
    struct stl stl = {0};
    add_cube(&stl, 2, 8);
    add_cuboid(&stl, (double[]){10, 2, 2.1}, (double[]){19, 14, 2.4});
    struct scene scene;
    mesh_scene(&scene, unit_grid(20, 20, 20, ""), &stl);
    assert_near(scene.survey.bodies[0].thin_share, 216 / 444.6, 0.01);
    assert_true(scene_warns(&scene, "thinner than a cell"));
    assert_true(scene_warns(&scene, "13% less volume"));
    scene_free(&scene);
}

static void millimetres_read_as_metres_are_recognised(void **state)
{
    (void)state;
    const struct grid grid = unit_grid(10, 10, 10, "xyz");
    struct scratch_file file = {0};
    struct stl stl = {0};
    add_cube(&stl, -3000, 3000);
    struct body body = mesh_body(&file, &stl);
    assert_refused(grid, &body, 1, "", "leaves no fluid in the domain. It spans x = -3000 to 3000");
    assert_refused(grid, &body, 1, "", "in millimetres and the case in metres, set scale = 0.001");
    body.translate[0] = 5000;
    assert_refused(grid, &body, 1, "", "has no solid cell");
    body.scale = 1e300;
    assert_refused(grid, &body, 1, "file", "absurdly far");
    body.scale = 0;
    assert_refused(grid, &body, 1, "scale", "above 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cuboid_is_the_box_wherever_it_is),
        cmocka_unit_test(rows_through_vertices_and_edges_count_once),
        cmocka_unit_test(a_ball_has_true_walls_and_spins_about_its_centroid),
        cmocka_unit_test(a_mesh_spins_only_about_an_axis_that_it_is_round_about),
        cmocka_unit_test(scale_comes_before_rotation_and_that_before_translation),
        cmocka_unit_test(holes_are_counted_and_closed),
        cmocka_unit_test(corners_that_nearly_meet_are_welded_and_cracks_stitched),
        cmocka_unit_test(wrong_winding_and_repeats_change_nothing),
        cmocka_unit_test(shells_unite_unless_one_is_a_cavity),
        cmocka_unit_test(solids_that_touch_unite_whichever_is_inside_out),
        cmocka_unit_test(two_sided_faces_bound_the_same_solid),
        cmocka_unit_test(overlapping_boxes_have_the_volume_of_their_union_however_turned),
        cmocka_unit_test(overlapping_balls_lose_their_lens_and_discs_too),
        cmocka_unit_test(a_mesh_of_many_slivers_has_its_volume),
        cmocka_unit_test(leaving_one_of_two_overlapping_shells_is_no_wall),
        cmocka_unit_test(a_flat_case_cuts_the_mesh_at_zero_even_on_its_end),
        cmocka_unit_test(a_fin_thinner_than_a_cell_is_reported),
        cmocka_unit_test(millimetres_read_as_metres_are_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
