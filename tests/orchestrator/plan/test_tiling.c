/* Tiles cover the domain once, and each has all that its core can depend on. */
#include "orchestrator/plan/tiling.h"
#include "tests/testing.h"

enum { X = 37, Y = 19, Z = 23 };

static struct system made_up_system(int reach, int periodic_axes)
{
    struct system system = {.description.reach = reach,
                            .grid = {.dimensions = 3, .cells = {X, Y, Z}}};
    for (int axis = 0; axis < 3; axis++)
        system.grid.periodic[axis] = periodic_axes >> axis & 1;
    return system;
}

static void check_axis(const struct tiling *tiling, const struct tile *tile, int axis, int window)
{
    const orch_region *box = &tile->box.region, *core = &tile->core;
    const int cells = tiling->grid.cells[axis], upper = box->lower[axis] + box->size[axis];
    const int margins[] = {core->lower[axis] - box->lower[axis],
                           upper - core->lower[axis] - core->size[axis]};
    const bool at_end[] = {box->lower[axis] == 0, upper == cells};
    for (int side = 0; side < 2; side++)
        if (tile->box.faces[axis][side] == ORCH_FACE_STALE)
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
                const struct system system = made_up_system(1, periodic_axes);
                const struct tiling tiling = tiling_make(&system, edge, window);
                check_round(&tiling, window);
            }
}

static int64_t count_of(int reach, int64_t edge, int64_t window)
{
    const struct system system = made_up_system(reach, 0);
    const struct tiling tiling = tiling_make(&system, edge, window);
    return tiling_count(&tiling);
}

static void there_is_one_tile_where_cutting_gains_nothing(void **state)
{
    (void)state;
    assert_int_equal(count_of(1, 10, 2), 4 * 2 * 3);
    assert_int_equal(count_of(1, 0, 2), 1);
    assert_int_equal(count_of(1, INT64_MAX, 2), 1);
    assert_int_equal(count_of(1, 10, INT64_MAX), 1);
    assert_int_equal(count_of(ORCH_REACH_EVERYWHERE, 10, 2), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_covers_each_cell_once),
        cmocka_unit_test(there_is_one_tile_where_cutting_gains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
