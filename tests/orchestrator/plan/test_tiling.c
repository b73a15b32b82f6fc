/* Tiles cover the domain once, and each has all that its core can depend on. */
#include "orchestrator/plan/tiling.h"
#include "physics/fvm/fvm.h"
#include "physics/lbm/lbm.h"
#include "tests/testing.h"

enum { X = 37, Y = 19, Z = 23 };

static struct problem problem_of(const struct solver_ops *solver, int periodic_axes)
{
    struct problem problem = {.solver = solver, .grid = {.dimensions = 3, .cells = {X, Y, Z}}};
    for (int axis = 0; axis < 3; axis++)
        problem.grid.periodic[axis] = periodic_axes >> axis & 1;
    return problem;
}

static void check_axis(const struct tiling *tiling, const struct tile *tile, int axis, int window)
{
    const struct region *box = &tile->box.region, *core = &tile->core;
    const int cells = tiling->grid.cells[axis], upper = box->lower[axis] + box->size[axis];
    const int margins[] = {core->lower[axis] - box->lower[axis],
                           upper - core->lower[axis] - core->size[axis]};
    const bool at_end[] = {box->lower[axis] == 0, upper == cells};
    for (int side = 0; side < 2; side++)
        if (tile->box.faces[axis][side] == FACE_STALE)
            assert_true(margins[side] > window);
        else
            assert_true(at_end[side] && (!tiling->grid.periodic[axis] || at_end[!side]));

    const struct tile largest = tiling_largest(tiling);
    assert_true(box->size[axis] <= largest.box.region.size[axis]);
    assert_true(core->size[axis] <= largest.core.size[axis]);
    assert_true(largest.box.region.size[axis] <= cells);
}

static void check_round(const struct tiling *tiling, int window)
{
    unsigned char visits[Z][Y][X] = {0};
    for (int64_t turn = 0; turn < tiling_count(tiling); turn++) {
        const struct tile tile = tiling_tile(tiling, tiling_visit(tiling, turn + 5));
        for (int axis = 0; axis < 3; axis++)
            check_axis(tiling, &tile, axis, window);
        const int *lower = tile.core.lower, *size = tile.core.size;
        for (int z = lower[2]; z < lower[2] + size[2]; z++)
            for (int y = lower[1]; y < lower[1] + size[1]; y++)
                for (int x = lower[0]; x < lower[0] + size[0]; x++)
                    visits[z][y][x]++;
    }
    unsigned char once[Z][Y][X];
    memset(once, 1, sizeof once);
    assert_memory_equal(visits, once, sizeof once);
}

static void a_round_covers_each_cell_once(void **state)
{
    (void)state;
    for (int periodic_axes = 0; periodic_axes < 8; periodic_axes++)
        for (int edge = 3; edge < 45; edge += 4)
            for (int window = 1; window < 50; window *= 3) {
                const struct problem problem = problem_of(&lbm_solver, periodic_axes);
                const struct tiling tiling = tiling_make(&problem, edge, window);
                check_round(&tiling, window);
            }
}

static int64_t count_of(const struct solver_ops *solver, int64_t edge, int64_t window)
{
    const struct problem problem = problem_of(solver, 0);
    const struct tiling tiling = tiling_make(&problem, edge, window);
    return tiling_count(&tiling);
}

static void there_is_one_tile_where_cutting_gains_nothing(void **state)
{
    (void)state;
    assert_int_equal(count_of(&lbm_solver, 10, 2), 4 * 2 * 3);
    assert_int_equal(count_of(&lbm_solver, 0, 2), 1);
    assert_int_equal(count_of(&lbm_solver, INT64_MAX, 2), 1);
    assert_int_equal(count_of(&lbm_solver, 10, INT64_MAX), 1);
    assert_int_equal(count_of(&fvm_solver, 10, 2), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_covers_each_cell_once),
        cmocka_unit_test(there_is_one_tile_where_cutting_gains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
