/* Public test models of numpy-stl, trimesh and assimp, where ../shared/data/stl has them. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "physics/geometry/mesh.h"
#include "support/common.h"
#include "support/files.h"
#include "tests/physics/geometry/scene.h"

/* 128 cells along the longest side, and two to spare at each end. */
static struct grid grid_round(const char *path)
{
    orch_error error;
    struct stl stl;
    char *bytes = NULL;
    size_t size = 0;
    assert_ok(file_read(path, SIZE_MAX / 2, &bytes, &size, &error));
    assert_ok(stl_parse((uint8_t *)bytes, size, &stl, &error));
    struct bounding_box bounds = EMPTY_BOUNDS;
    for (int corner = 0; corner < 3 * stl.count; corner++)
        bounds_include(&bounds, stl.corners[corner]);
    free(bytes);
    free(stl.corners);

    const int longest = bounds_longest_axis(&bounds);
    struct grid grid = unit_grid(1, 1, 1, "");
    for (int axis = 0; axis < 3; axis++) {
        grid.spacing[axis] = (bounds.upper[longest] - bounds.lower[longest]) / 128;
        grid.origin[axis] = bounds.lower[axis] - 2 * grid.spacing[axis];
        grid.cells[axis] =
            4 + (int)ceil((bounds.upper[axis] - bounds.lower[axis]) / grid.spacing[axis]);
    }
    return grid;
}

static void models_keep_their_volume(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double volume, tolerance;
        int open_edges;
    } models[] = {
        {"numpystl_cube_ascii_crlf", 8, 0},
        {"numpystl_cube_binary", 8, 0},
        {"numpystl_halfdonut_binary_solid_extra_byte", 2.343149, 0.02},
        {"numpystl_moon_ascii_utf8_name", 0.8887226, 0.02},
        {"trimesh_sphere_binary", 4.152741, 0.02},
        /* Some of its triangles are wound wrongly, so their signed sum, 0.0037, is no volume.
         * Counting crossings from random points gives this one to 0.1%. */
        {"trimesh_two_solids_crlf", 0.007423, 0.02},
        {"trimesh_angle_block_cad", 1.145523, 0.02},
        {"assimp_sphere_with_hole_ascii", NAN, 0.02, 9},
    };
    for (int i = 0; i < COUNT_OF(models); i++) {
        char path[4096];
        snprintf(path, sizeof path, SOURCE_ROOT "/../shared/data/stl/%s.stl", models[i].name);
        if (access(path, R_OK) != 0) {
            print_message("skipped: there is no %s\n", path);
            skip();
        }
        const struct body body = file_body(SHAPE_STL, path);
        struct scene scene;
        scene_make(&scene, grid_round(path), &body, 1);
        const struct body_survey *found = &scene.survey.bodies[0];
        const double volume = isnan(models[i].volume) ? found->exact_volume : models[i].volume;
        print_message("%-44s %+.3f%%, %d warnings\n", models[i].name,
                      100 * (found->volume / volume - 1), scene.warnings.count);
        assert_near(found->exact_volume / volume, 1, 1e-4);
        assert_near(found->volume / volume, 1, models[i].tolerance);
        assert_int_equal(found->open_edges, models[i].open_edges);
        scene_free(&scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_keep_their_volume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
