/* Cutting views into chunks, and regions at periodic ends. */
#include "orchestrator/boxes/chunks.h"
#include "tests/testing.h"

enum { COMPONENTS = 3 };

static const orch_region whole = {{-2, 4, 1}, {7, 5, 6}};

static void check_chunks(struct chunk_limit limit)
{
    int64_t line = 0;
    for (struct chunk chunk = chunk_first(&whole, COMPONENTS, limit); chunk.rows;
         chunk_next(&chunk)) {
        assert_true(chunk.rows == 1 ||
                    (chunk.values <= limit.values && chunk.lines <= limit.lines));
        assert_int_equal(chunk.values, COMPONENTS * region_cells(&chunk.region));
        assert_int_equal(chunk.first_value, line * whole.size[0]);
        for (int within = 0; within < chunk.lines; within++, line++) {
            const int row = (int)(line / COMPONENTS);
            const int expected[3] = {-2, 4 + row % 5, 1 + row / 5};
            int cell[3];
            chunk_line_start(&chunk, within, cell);
            assert_memory_equal(cell, expected, sizeof cell);
        }
    }
    assert_int_equal(line, COMPONENTS * region_rows(&whole));
}

static void chunks_give_every_line_once_and_in_order(void **state)
{
    (void)state;
    for (int values = 1; values < 700; values += 10)
        for (int lines = 1; lines < 100; lines += 7)
            check_chunks((struct chunk_limit){values, lines});
}

static void check_parts(const struct grid *grid, orch_region region, int count)
{
    const struct region_parts parts = region_unwrap(grid, &region);
    assert_int_equal(parts.count, count);
    int64_t cells = 0;
    for (int part = 0; part < count; part++) {
        const orch_region *in_box = &parts.in_box[part], *in_grid = &parts.in_grid[part];
        cells += region_cells(in_box);
        for (int axis = 0; axis < 3; axis++) {
            assert_int_equal(in_grid->lower[axis], grid_wrap(grid, axis, in_box->lower[axis]));
            assert_int_equal(in_grid->size[axis], in_box->size[axis]);
            assert_in_range(in_grid->lower[axis], 0, grid->cells[axis] - in_grid->size[axis]);
            assert_in_range(in_box->lower[axis] - region.lower[axis], 0,
                            region.size[axis] - in_box->size[axis]);
        }
    }
    assert_int_equal(cells, region_cells(&region));
}

static void a_region_unwraps_at_each_end_that_it_crosses(void **state)
{
    (void)state;
    const struct grid grid = {3, {10, 9, 8}, .periodic = {true, true, true}};
    check_parts(&grid, grid_region(&grid), 1);
    check_parts(&grid, (orch_region){{-3, 2, 2}, {5, 3, 3}}, 2);
    check_parts(&grid, (orch_region){{8, -1, 5}, {5, 9, 3}}, 4);
    check_parts(&grid, (orch_region){{-1, 7, 7}, {2, 4, 8}}, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_give_every_line_once_and_in_order),
        cmocka_unit_test(a_region_unwraps_at_each_end_that_it_crosses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
