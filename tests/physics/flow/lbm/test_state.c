/* The canonical state: restarts, tiles, slabs and mirror images all give the whole run's result. */
#include "tests/physics/flow/lbm/scenes.h"

static const struct device_options one_thread = {.threads = 1};

/* The tiers take turns, since none of this depends on the arithmetic. */
static void for_each_scene(void (*check)(const struct problem *, orch_tier))
{
    for (int index = 0; index < SCENES; index++) {
        struct problem problem = scene(index);
        check(&problem, (orch_tier)(index % TIER_COUNT));
        problem_free(&problem);
    }
}

static void check_restart(const struct problem *problem, orch_tier tier)
{
    struct run whole = run_start(problem, tier), restarted = run_start(problem, tier);
    for (int round = 0; round < 3; round++) { /* at odd and even steps */
        run_steps(&whole, 2);
        struct view_copy state = run_export_all(&whole, SOLVER_STATE);
        run_import(&restarted, &state, whole.solver->step);
        free(state.values);
        run_steps(&whole, 3);
        run_steps(&restarted, 3);
        state = run_export_all(&whole, SOLVER_STATE);
        assert_same_bits(&state, run_export_all(&restarted, SOLVER_STATE));
        free(state.values);
    }
    run_free(&whole);
    run_free(&restarted);
}

static void an_imported_state_continues_bit_for_bit(void **state)
{
    (void)state;
    for_each_scene(check_restart);
}

/* Part of a whole state, wrapping where the region leaves the grid. */
static struct view_copy cut_out(const struct grid *grid, const struct view_copy *whole,
                                orch_region region)
{
    const size_t bytes = tier_bytes(whole->tier);
    struct view_copy part = *whole;
    part.region = region;
    part.bytes = (size_t)region_cells(&region) * part.components * bytes;
    part.values = malloc(part.bytes);
    char *next = part.values;
    for (int z = region.lower[2]; z < region.lower[2] + region.size[2]; z++)
        for (int y = region.lower[1]; y < region.lower[1] + region.size[1]; y++)
            for (int component = 0; component < part.components; component++)
                for (int x = region.lower[0]; x < region.lower[0] + region.size[0]; x++) {
                    const size_t index =
                        view_copy_index(whole, component, grid_wrap(grid, 0, x),
                                        grid_wrap(grid, 1, y), grid_wrap(grid, 2, z));
                    next = mempcpy(next, (char *)whole->values + index * bytes, bytes);
                }
    return part;
}

static orch_box with_margin(const struct grid *grid, const orch_region *tile, int margin)
{
    orch_box box = {.region = *tile};
    for (int axis = 0; axis < grid->dimensions; axis++) {
        int lower = tile->lower[axis] - margin, upper = lower + tile->size[axis] + 2 * margin;
        if (!grid->periodic[axis]) {
            lower = MAX(lower, 0);
            upper = MIN(upper, grid->cells[axis]);
        }
        box.region.lower[axis] = lower;
        box.region.size[axis] = upper - lower;
        const bool periodic = grid->periodic[axis];
        box.faces[axis][0] = periodic || lower > 0 ? ORCH_FACE_STALE : ORCH_FACE_PHYSICAL;
        box.faces[axis][1] =
            periodic || upper < grid->cells[axis] ? ORCH_FACE_STALE : ORCH_FACE_PHYSICAL;
    }
    return box;
}

/* Tiles at every corner, along every edge, on every face and in the middle. */
static void check_tiles(const struct problem *problem, orch_tier tier)
{
    enum { START = 3, WINDOW = 3, EDGE = 4 };
    const struct grid *grid = &problem->grid;
    struct run whole = run_start(problem, tier);
    run_steps(&whole, START);
    const struct view_copy before = run_export_all(&whole, SOLVER_STATE);
    run_steps(&whole, WINDOW);
    for (int place = 0; place < (grid->dimensions == 2 ? 9 : 27); place++) {
        orch_region tile = grid_region(grid);
        for (int axis = 0, rest = place; axis < grid->dimensions; axis++, rest /= 3) {
            tile.lower[axis] = rest % 3 * (grid->cells[axis] - EDGE) / 2;
            tile.size[axis] = EDGE;
        }
        const orch_box box = with_margin(grid, &tile, lbm_solver.reach(problem) * WINDOW + 1);
        struct run replay = run_create(problem, box, tier, "cpu", one_thread);
        const struct view_copy start = cut_out(grid, &before, box.region);
        run_import(&replay, &start, START);
        run_steps(&replay, WINDOW);
        const struct view_copy expected = run_export(&whole, SOLVER_STATE, tile);
        assert_same_bits(&expected, run_export(&replay, SOLVER_STATE, tile));
        free(start.values);
        free(expected.values);
        run_free(&replay);
    }
    free(before.values);
    run_free(&whole);
}

static void a_tile_equals_the_whole_run(void **state)
{
    (void)state;
    for_each_scene(check_tiles);
}

enum { SLABS = 3 };

/* The middle slab is a single plane. */
static orch_box slab_box(const struct grid *grid, int slab)
{
    const int axis = grid_plane_axis(grid), planes = grid->cells[axis];
    const int cuts[SLABS + 1] = {0, planes / 2, planes / 2 + 1, planes};
    orch_box box = grid_box(grid);
    box.region.lower[axis] = cuts[slab];
    box.region.size[axis] = cuts[slab + 1] - cuts[slab];
    box.faces[axis][0] =
        slab > 0 || grid->periodic[axis] ? ORCH_FACE_NEIGHBOUR : ORCH_FACE_PHYSICAL;
    box.faces[axis][1] =
        slab < SLABS - 1 || grid->periodic[axis] ? ORCH_FACE_NEIGHBOUR : ORCH_FACE_PHYSICAL;
    return box;
}

/* A CPU's device memory is any host memory. */
static void step_slabs(const struct run slabs[SLABS], int axis)
{
    orch_error error;
    const size_t bytes = lbm_solver.halo_bytes(slabs[0].solver);
    char *halos = malloc(bytes * 2 * SLABS);
    for (int slab = 0; slab < SLABS; slab++) {
        struct solver *solver = slabs[slab].solver;
        const int first = solver->setup.box.region.lower[axis];
        const int last = first + solver->setup.box.region.size[axis] - 1;
        assert_ok(lbm_solver.step_planes(solver, last, 1, &error));
        assert_ok(lbm_solver.pack_halo(solver, 1, halos + (2 * slab + 1) * bytes, &error));
        assert_ok(lbm_solver.step_planes(solver, first, last - first, &error));
        assert_ok(lbm_solver.pack_halo(solver, 0, halos + bytes * 2 * slab, &error));
    }
    for (int slab = 0; slab < SLABS; slab++) {
        struct solver *solver = slabs[slab].solver;
        for (int side = 0; side < 2; side++) {
            const int neighbour = (slab + (side ? 1 : SLABS - 1)) % SLABS;
            if (solver->setup.box.faces[axis][side] == ORCH_FACE_NEIGHBOUR)
                assert_ok(lbm_solver.unpack_halo(solver, side,
                                                 halos + (2 * neighbour + !side) * bytes, &error));
        }
        assert_ok(lbm_solver.finish_step(solver, &error));
    }
    free(halos);
}

static void check_slabs(const struct problem *problem, orch_tier tier)
{
    enum { STEPS = 7 };
    orch_error error;
    struct run whole = run_start(problem, tier), slabs[SLABS];
    for (int slab = 0; slab < SLABS; slab++) {
        slabs[slab] = run_create(problem, slab_box(&problem->grid, slab), tier, "cpu", one_thread);
        assert_ok(lbm_solver.initialise(slabs[slab].solver, &error));
    }
    run_steps(&whole, STEPS);
    for (int step = 0; step < STEPS; step++)
        step_slabs(slabs, grid_plane_axis(&problem->grid));

    struct body_loads loads = {0}, whole_loads = run_loads(&whole);
    for (int slab = 0; slab < SLABS; slab++) {
        const struct view_copy part = run_export_all(&slabs[slab], SOLVER_STATE);
        assert_same_bits(&part, run_export(&whole, SOLVER_STATE, part.region));
        run_add_loads(&slabs[slab], &loads);
        free(part.values);
        run_free(&slabs[slab]);
    }
    assert_memory_equal(&loads, &whole_loads, sizeof loads);
    run_free(&whole);
}

static void slabs_with_halos_equal_the_whole(void **state)
{
    (void)state;
    for_each_scene(check_slabs);
}

/* A CPU takes a box this large a few planes at a time, and its slabs at other places. */
static void slabs_equal_a_whole_that_is_stepped_in_parts(void **state)
{
    (void)state;
    struct problem problem = lattice_problem(64, 50, 21, 0.6);
    problem.initial.noise = 0.01;
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
    discretise(&problem);
    check_slabs(&problem, TIER_F64);
}

static struct view_copy reflect(const struct problem *problem, struct view_copy state, int axis)
{
    struct state_layout layout;
    lbm_solver.describe_state(problem, &layout);
    const int *size = state.region.size;
    struct view_copy image = state;
    image.values = malloc(state.bytes);
    for (int cell = 0; cell < region_cells(&state.region); cell++) {
        const int at[3] = {cell % size[0], cell / size[0] % size[1], cell / size[0] / size[1]};
        int to[3] = {at[0], at[1], at[2]};
        to[axis] = size[axis] - 1 - at[axis];
        for (int index = 0; index < layout.count; index++) {
            const struct component *component = &layout.components[index];
            tier_set(state.tier, image.values,
                     view_copy_index(&image, component->mirror[axis].partner, to[0], to[1], to[2]),
                     component->mirror[axis].sign *
                         view_copy_at(&state, index, at[0], at[1], at[2]));
        }
    }
    free(state.values);
    return image;
}

static void check_mirrors(const struct problem *problem, orch_tier tier)
{
    enum { STEPS = 12 };
    (void)tier;
    struct run run = run_start(problem, TIER_F64);
    run_steps(&run, STEPS);
    const struct view_copy expected = run_export_all(&run, SOLVER_STATE);
    const struct body_load load = run_loads(&run).of[0];
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const struct problem reflection = problem_reflect(problem, axis);
        struct run mirrored = run_start(&reflection, TIER_F64);
        run_steps(&mirrored, STEPS);
        const struct view_copy image =
            reflect(problem, run_export_all(&mirrored, SOLVER_STATE), axis);
        assert_near(relative_gap(&expected, image), 0, 1e-13);
        const struct body_load found = run_loads(&mirrored).of[0];
        for (int part = 0; part < 3; part++) {
            const int sign = part == axis ? -1 : 1;
            assert_near(found.force[part], sign * load.force[part], 1e-12);
            assert_near(found.torque[part], -sign * load.torque[part], 1e-12);
        }
        run_free(&mirrored);
    }
    free(expected.values);
    run_free(&run);
}

static void a_reflected_problem_gives_the_mirror_image(void **state)
{
    (void)state;
    for_each_scene(check_mirrors);
}

static void solid_cells_are_zero_in_every_view(void **state)
{
    (void)state;
    struct problem problem = scene(1);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 5);
    for (enum solver_view view = SOLVER_STATE; view <= SOLVER_DIAGNOSTICS; view++) {
        const struct view_copy picture = run_export_all(&run, view);
        assert_true(view_copy_at(&picture, 0, 20, 10, 0) != 0);
        for (int component = 0; component < picture.components; component++) {
            assert_true(view_copy_at(&picture, component, 12, 4, 0) == 0);
            assert_true(view_copy_at(&picture, component, 32, 19, 0) == 0); /* at the outlet */
        }
        free(picture.values);
    }
    run_free(&run);
    problem_free(&problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_imported_state_continues_bit_for_bit),
        cmocka_unit_test(a_tile_equals_the_whole_run),
        cmocka_unit_test(slabs_with_halos_equal_the_whole),
        cmocka_unit_test(slabs_equal_a_whole_that_is_stepped_in_parts),
        cmocka_unit_test(a_reflected_problem_gives_the_mirror_image),
        cmocka_unit_test(solid_cells_are_zero_in_every_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
