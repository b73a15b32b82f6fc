/* A libFuzzer harness for reading, welding and repairing STL. */
#include "tests/physics/geometry/fuzz_stl.h"

#include <stdlib.h>

#include "physics/geometry/tree.h"

static void add_crossing(void *sum, double x, int sign)
{
    if (isnan(x))
        abort();
    *(int *)sum += sign;
}

/* A line leaves a closed surface as often as it enters. Those through vertices are the hardest. */
static void check_closed(const struct tree *tree)
{
    const struct mesh *mesh = tree->mesh;
    for (int triangle = 0; triangle < mesh->triangle_count && triangle < 64; triangle++) {
        const double *a = mesh_corner(mesh, triangle, 0), *b = mesh_corner(mesh, triangle, 1);
        int sum = 0;
        tree_cross_line(tree, a[1], a[2], INFINITY, add_crossing, &sum);
        tree_cross_line(tree, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2, INFINITY, add_crossing, &sum);
        if (sum != 0)
            abort();
    }
}

bool exercise_stl(const uint8_t *bytes, size_t size)
{
    orch_error error;
    struct stl stl;
    if (stl_parse(bytes, size, &stl, &error) != STATUS_OK)
        return false;
    struct mesh mesh;
    struct mesh_faults faults;
    struct tree tree = {0};
    if (mesh_weld(&stl, &mesh, &error) == STATUS_OK &&
        mesh_repair(&mesh, &faults, &error) == STATUS_OK && mesh.triangle_count > 0 &&
        tree_build(&mesh, &tree, &error) == STATUS_OK)
        check_closed(&tree);
    tree_free(&tree);
    mesh_free(&mesh);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    exercise_stl(bytes, size);
    return 0;
}
