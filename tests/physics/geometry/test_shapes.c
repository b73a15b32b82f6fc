/* Spheres, cylinders, boxes and voxels. */
#include <stdlib.h>
#include <unistd.h>

#include "physics/geometry/vector.h"
#include "tests/physics/geometry/scene.h"

/* The arm has the radius, and the surface moves as a rigid body does. */
static void check_on_round_body(const struct wall_link *link, void *context)
{
    const struct body *body = (const struct body *)context + link->body;
    double velocity[3];
    vector_cross(body->spin, link->hit.arm, velocity);
    assert_near(vector_length(link->hit.arm), body->radius, 1e-11);
    for (int axis = 0; axis < 3; axis++)
        assert_near(link->hit.velocity[axis], velocity[axis], 1e-14);
}

static void a_sphere_has_true_walls_on_cells_that_are_not_cubes(void **state)
{
    (void)state;
    struct grid grid = unit_grid(24, 30, 20, "");
    memcpy(grid.spacing, (double[]){0.1, 0.08, 0.12}, sizeof grid.spacing);
    grid.origin[1] = -1;
    struct body body = sphere_body(1.21, 0.17, 1.1, 0.9);
    memcpy(body.spin, (double[]){1, -2, 2}, sizeof body.spin);
    struct scene scene;
    scene_make(&scene, grid, &body, 1);
    assert_near(scene.survey.bodies[0].exact_volume, 4 * M_PI / 3 * 0.729, 1e-12);
    assert_near(scene.survey.bodies[0].volume / scene.survey.bodies[0].exact_volume, 1, 0.01);
    assert_true(scene_links(&scene, check_on_round_body, &body) > 1000);
    assert_near(geometry_largest_speed(scene.geometry, &grid), 2.7, 1e-12);
    assert_int_equal(scene.warnings.count, 0);
    scene_free(&scene);
}

static void a_couette_cell_has_a_spinning_and_an_inverted_cylinder(void **state)
{
    (void)state;
    struct body bodies[] = {sphere_body(20, 20, 0, 6.3), sphere_body(20, 20, 0, 18.3)};
    bodies[0].shape = bodies[1].shape = SHAPE_CYLINDER;
    bodies[0].spin[2] = 0.01;
    bodies[1].invert = true;
    struct scene scene;
    scene_make(&scene, unit_grid(40, 40, 0, "xy"), bodies, 2);
    assert_near(scene.survey.porosity, M_PI * (18.3 * 18.3 - 6.3 * 6.3) / 1600, 0.01);
    assert_near(scene.survey.bodies[1].exact_volume, 1600 - M_PI * 18.3 * 18.3, 1e-9);
    assert_true(scene_links(&scene, check_on_round_body, bodies) > 400);

    double velocity[3], arm[3];
    geometry_motion(scene.geometry, &scene.grid, 0, (double[]){23, 20, 0.5}, velocity, arm);
    assert_near(velocity[1], 0.03, 1e-15);
    assert_near(arm[0], 3, 0);
    scene_free(&scene);
}

static void a_sphere_on_a_periodic_corner_wraps_round(void **state)
{
    (void)state;
    /* The second is wider than the period, as in an array of overlapping spheres. */
    const double radii[] = {5.2, 9.4};
    for (int i = 0; i < 2; i++) {
        struct body middle = sphere_body(8.25, 8, 8, radii[i]);
        struct body corner = sphere_body(0.25, 16, 0, radii[i]);
        struct scene expected, scene;
        scene_make(&expected, unit_grid(16, 16, 16, "xyz"), &middle, 1);
        scene_make(&scene, unit_grid(16, 16, 16, "xyz"), &corner, 1);
        for (int cell = 0; cell < 4096; cell++)
            assert_int_equal(scene.cells[cell],
                             scene_cell(&expected, cell % 16 + 8, cell / 16 + 8, cell / 256 + 8));
        assert_true(scene.survey.bodies[0].wraps[1] && scene.survey.faces_match[1]);
        assert_true(scene_links(&scene, check_on_round_body, &corner) > 1000);
        scene_free(&expected);
        scene_free(&scene);
    }
}

static void check_halfway(const struct wall_link *link, void *context)
{
    (void)context;
    assert_near(link->hit.fraction, 0.5, 0);
}

static void oversize_slabs_are_cut_and_small_boxes_wrap(void **state)
{
    (void)state;
    const struct body slabs[] = {box_body(-50, -6, -50, 50, 2, 50),
                                 box_body(-50, 7, -50, 50, 99, 50)};
    struct scene scene;
    scene_make(&scene, unit_grid(4, 10, 3, "xyz"), slabs, 2);
    assert_near(scene.survey.porosity, 0.5, 0);
    assert_int_equal(scene_links(&scene, check_halfway, NULL), 2 * 12 * 9);
    scene_free(&scene);

    const struct body box = box_body(-1, 2, 0, 2, 5, 0);
    scene_make(&scene, unit_grid(8, 8, 0, "xy"), &box, 1);
    assert_int_equal(scene.survey.bodies[0].cells, 9);
    assert_int_equal(scene_cell(&scene, 7, 3, 0), 1);
    scene_free(&scene);
}

static void an_inverted_box_as_long_as_the_domain_is_an_open_duct(void **state)
{
    (void)state;
    for (int periodic = 0; periodic < 2; periodic++) {
        struct grid grid = unit_grid(10, 10, 0, periodic ? "x" : "");
        grid.spacing[0] = grid.spacing[1] = 0.01;
        struct body duct = box_body(0, 0.03, 0, 0.1, 0.07, 0);
        duct.invert = true;
        struct scene scene;
        orch_error error;
        scene_make(&scene, grid, &duct, 1);
        scene_links(&scene, check_halfway, NULL);

        uint8_t faces[13];
        assert_ok(geometry_classify(scene.geometry, &grid, &(orch_region){{-1, 5, 0}, {13, 1, 1}},
                                    0, faces, &error));
        assert_memory_equal(faces, (uint8_t[13]){0}, 13);
        /* 0.07 / 0.01 is not 7, yet both walls hold the faces that lie on them. */
        assert_ok(geometry_classify(scene.geometry, &grid, &(orch_region){{0, 3, 0}, {1, 5, 1}}, 1,
                                    faces, &error));
        assert_memory_equal(faces, ((uint8_t[]){1, 0, 0, 0, 1}), 5);
        scene_free(&scene);
    }
}

static void where_bodies_overlap_the_first_owns_the_cell_and_the_nearest_is_the_wall(void **state)
{
    (void)state;
    struct body bodies[] = {box_body(4.4, 2, 0, 7, 9, 0), sphere_body(6.5, 5.5, 0, 2.75)};
    bodies[1].spin[2] = 1;
    struct scene scene;
    scene_make(&scene, unit_grid(12, 12, 0, ""), bodies, 2);
    assert_int_equal(scene_cell(&scene, 4, 5, 0), 1);
    assert_true(scene.survey.bodies[1].volume > (double)scene.survey.bodies[1].cells);
    const struct wall_hit hit =
        geometry_hit(scene.geometry, &scene.grid, 0, (double[]){3.5, 5.5, 0.5}, (int[]){1, 0, 0});
    assert_near(hit.fraction, 0.25, 1e-11);
    assert_near(hit.velocity[1], -2.75, 1e-11);
    assert_near(hit.arm[0], 3.75 - 5.7, 1e-11);
    scene_free(&scene);
}

static void impossible_bodies_are_refused_by_key(void **state)
{
    (void)state;
    const struct grid grid = unit_grid(8, 8, 8, "");
    struct body bodies[] = {sphere_body(4, 4, 4, 2), sphere_body(4, 4, 4, -1)};
    assert_refused(grid, bodies, 2, "radius", "body \"b\": the radius is -1");
    bodies[1].name = "a";
    assert_refused(grid, bodies, 2, "name", "another body");
    bodies[0].shape = SHAPE_CYLINDER;
    bodies[0].spin[0] = 1;
    assert_refused(grid, bodies, 1, "spin", "a cylinder along z is not round about x");
    assert_refused(unit_grid(8, 8, 0, ""), bodies, 1, "spin", "only about z");
    bodies[0] = box_body(1, 5, 1, 4, 2, 4);
    assert_refused(grid, bodies, 1, "max", "along y");
    bodies[0].spin[2] = 1;
    assert_refused(grid, bodies, 1, "spin", "a box cannot spin");
}

static void voxels_fill_their_cells_and_both_faces(void **state)
{
    (void)state;
    struct scratch_file file = {0};
    struct body body = file_body(SHAPE_VOXELS, scratch_write(&file,
                                                             "#...."
                                                             ".#..."
                                                             ".....",
                                                             15));
    body.solid = '#';
    struct scene scene;
    orch_error error;
    scene_make(&scene, unit_grid(5, 3, 0, "x"), &body, 1);
    assert_int_equal(scene_links(&scene, check_halfway, NULL), 4 + 7);

    uint8_t faces[7];
    const orch_region below = {{-1, -2, 0}, {7, 1, 1}};
    assert_ok(geometry_classify(scene.geometry, &scene.grid, &below, 0, faces, &error));
    assert_memory_equal(faces, ((uint8_t[]){0, 1, 1, 0, 0, 0, 1}), 7);
    const double face[] = {3, 1.5, 0.5};
    assert_near(geometry_hit(scene.geometry, &scene.grid, 0, face, (int[]){-1, 0, 0}).fraction, 1,
                0);

    assert_int_equal(ftruncate(file.descriptor, 2), 0);
    assert_int_equal(geometry_classify(scene.geometry, &scene.grid, &below, 0, faces, &error),
                     STATUS_SYSTEM_FAILED);
    assert_contains(error.message, "shrunk");
    scene_free(&scene);
}

static void a_mirrored_scan_is_symmetric_along_any_axis(void **state)
{
    (void)state;
    enum { LONG = 1100 };
    uint8_t scan[LONG * 3 * 2];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof scan; i++)
        scan[i] = (uint8_t)random_between(&seed, 0, 3);
    struct scratch_file file = {0};
    struct body body = file_body(SHAPE_VOXELS, scratch_write(&file, scan, sizeof scan));
    for (body.mirror = 0; body.mirror < 3; body.mirror++) {
        struct grid grid = unit_grid(LONG, 3, 2, "xyz");
        grid.cells[body.mirror] *= 2;
        body.invert = body.mirror == 1;
        struct scene scene;
        scene_make(&scene, grid, &body, 1);
        for (int i = 0; i < (int)sizeof scan; i++) {
            int at[3] = {i % LONG, i / LONG % 3, i / LONG / 3};
            assert_int_equal(scene_cell(&scene, at[0], at[1], at[2]),
                             (scan[i] == 1) != body.invert);
            at[body.mirror] = -1 - at[body.mirror];
            assert_int_equal(scene_cell(&scene, at[0], at[1], at[2]),
                             (scan[i] == 1) != body.invert);
        }
        assert_near(scene.survey.face_mismatch[body.mirror], 0, 0);
        scene_free(&scene);
    }
}

static uint64_t hash_of_voxels(const char *bytes)
{
    struct scratch_file file = {0};
    const struct body body = file_body(SHAPE_VOXELS, scratch_write(&file, bytes, 4));
    struct scene scene;
    scene_make(&scene, unit_grid(2, 2, 0, ""), &body, 1);
    const uint64_t hash = geometry_files_hash(scene.geometry);
    scene_free(&scene);
    return hash;
}

static void the_hash_follows_the_contents_and_not_the_path(void **state)
{
    (void)state;
    assert_true(hash_of_voxels("\1\0\0\0") == hash_of_voxels("\1\0\0\0"));
    assert_true(hash_of_voxels("\1\0\0\0") != hash_of_voxels("\1\0\0\1"));
}

static void wrong_voxel_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    struct scratch_file file = {0};
    struct body body = file_body(SHAPE_VOXELS, scratch_write(&file, "\0\0\377\0\0\0", 6));
    assert_refused(unit_grid(5, 2, 0, ""), &body, 1, "file", "has 6 bytes, but 5 x 2 x 1 voxels");
    assert_refused(unit_grid(6, 2, 0, ""), &body, 1, "file", "set `mirror`");
    assert_refused(unit_grid(3, 2, 0, ""), &body, 1, "solid", "It holds 0, 255;");
    body.mirror = 0;
    assert_refused(unit_grid(3, 2, 0, ""), &body, 1, "mirror", "even number of cells along x");
    body.file = "/";
    assert_refused(unit_grid(6, 2, 0, ""), &body, 1, "file", "not a regular file");
    body.file = SOURCE_ROOT "/absent.raw";
    assert_refused(unit_grid(6, 2, 0, ""), &body, 1, "file", "No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sphere_has_true_walls_on_cells_that_are_not_cubes),
        cmocka_unit_test(a_couette_cell_has_a_spinning_and_an_inverted_cylinder),
        cmocka_unit_test(a_sphere_on_a_periodic_corner_wraps_round),
        cmocka_unit_test(oversize_slabs_are_cut_and_small_boxes_wrap),
        cmocka_unit_test(an_inverted_box_as_long_as_the_domain_is_an_open_duct),
        cmocka_unit_test(where_bodies_overlap_the_first_owns_the_cell_and_the_nearest_is_the_wall),
        cmocka_unit_test(impossible_bodies_are_refused_by_key),
        cmocka_unit_test(voxels_fill_their_cells_and_both_faces),
        cmocka_unit_test(a_mirrored_scan_is_symmetric_along_any_axis),
        cmocka_unit_test(the_hash_follows_the_contents_and_not_the_path),
        cmocka_unit_test(wrong_voxel_files_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
