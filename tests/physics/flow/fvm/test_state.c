/* The canonical state: restarts, parts of it, and its mirror image. */
#include "physics/flow/solver/reflect.h"
#include "tests/physics/flow/fvm/cases.h"

/* One of the eight parts into which cuts near the middle divide the grid. */
static orch_region octant(const struct grid *grid, int number)
{
    orch_region region;
    for (int axis = 0; axis < 3; axis++) {
        const int cut = grid->cells[axis] * 2 / 5, upper = number >> axis & 1;
        region.lower[axis] = upper ? cut : 0;
        region.size[axis] = upper ? grid->cells[axis] - cut : cut;
    }
    return region;
}

/* As after a blow-up, so that an import must leave nothing of the old state that matters. */
static void ruin(const struct run *run)
{
    const struct view_copy state = run_export_all(run, SOLVER_STATE);
    memset(state.values, 0xff, state.bytes);
    run_import(run, &state, 0);
    run_steps(run, 1);
    free(state.values);
}

static void a_state_moved_in_parts_continues_bit_for_bit(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index);
        for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
            problem.fvm.transform = (enum fvm_transform)((index + tier) % 3);
            struct run whole = run_start(&problem, tier);
            struct run resumed = run_create(&problem, grid_box(&problem.grid), tier, "cpu",
                                            (struct device_options){.threads = 1});
            if (tier % 2)
                ruin(&resumed);
            run_steps(&whole, 3);
            for (int number = 0; number < 8; number++) {
                const orch_region region = octant(&problem.grid, number);
                if (region_cells(&region) == 0)
                    continue;
                const struct view_copy part = run_export(&whole, SOLVER_STATE, region);
                run_import(&resumed, &part, 3);
                free(part.values);
            }
            for (int round = 0; round < 2; round++) {
                const struct view_copy expected =
                    run_export_all(&whole, round ? SOLVER_STATE : SOLVER_DIAGNOSTICS);
                assert_same_bits(
                    &expected, run_export_all(&resumed, round ? SOLVER_STATE : SOLVER_DIAGNOSTICS));
                free(expected.values);
                run_steps(&whole, 3);
                run_steps(&resumed, 3);
            }
            run_free(&whole);
            run_free(&resumed);
        }
        problem_free(&problem);
    }
}

static void a_part_of_a_view_is_that_part_of_the_whole(void **state)
{
    (void)state;
    struct problem problem = fvm_scene(4);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 2);
    const orch_region region = octant(&problem.grid, 7);
    const struct view_copy whole = run_export_all(&run, SOLVER_DIAGNOSTICS);
    const struct view_copy part = run_export(&run, SOLVER_FIELDS, region);
    for (int z = region.lower[2]; z < problem.grid.cells[2]; z++)
        for (int y = region.lower[1]; y < problem.grid.cells[1]; y++)
            for (int x = region.lower[0]; x < problem.grid.cells[0]; x++)
                for (int field = 0; field < FLOW_FIELD_COUNT; field++)
                    assert_near(view_copy_at(&part, field, x, y, z),
                                view_copy_at(&whole, field, x, y, z), 0);
    free(whole.values);
    free(part.values);
    run_free(&run);
    problem_free(&problem);
}

static void the_inside_of_a_spinning_body_is_zero(void **state)
{
    (void)state;
    struct problem problem = fvm_scene(2);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 2);
    for (enum solver_view view = SOLVER_STATE; view <= SOLVER_DIAGNOSTICS; view++) {
        const struct view_copy picture = run_export_all(&run, view);
        for (int component = 0; component < picture.components; component++)
            assert_near(view_copy_at(&picture, component, 11, 7, 0), 0, 0);
        assert_true(view_copy_at(&picture, 0, 20, 7, 0) != 0);
        free(picture.values);
    }
    run_free(&run);
    problem_free(&problem);
}

static void assert_mirrored(const struct run *run, const struct run *image, int axis)
{
    const struct problem *problem = run->solver->setup.problem;
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    const struct view_copy original = run_export_all(run, SOLVER_STATE);
    struct view_copy reflected = run_export_all(image, SOLVER_STATE);
    void *back = malloc(reflected.bytes);
    assert_non_null(back);
    state_reflect(&(struct host_state){&problem->grid, &layout, reflected.tier, reflected.values},
                  axis, &reflected.region, back);
    free(reflected.values);
    reflected.values = back;
    assert_near(relative_gap(&original, reflected), 0, 1e-12);
    free(original.values);

    const struct body_loads loads = run_loads(run), mirrored = run_loads(image);
    for (int body = 0; body < MOST_BODIES; body++)
        for (int entry = 0; entry < 3; entry++) {
            const double sign = entry == axis ? -1 : 1;
            assert_near(sign * mirrored.of[body].force[entry], loads.of[body].force[entry], 1e-10);
            assert_near(-sign * mirrored.of[body].torque[entry], loads.of[body].torque[entry],
                        1e-10);
        }
}

static void the_mirror_image_differs_only_by_rounding(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 10);
        for (int axis = 0; axis < problem.grid.dimensions; axis++) {
            const struct problem reflection = problem_reflect(&problem, axis);
            struct run image = run_start(&reflection, TIER_F64);
            run_steps(&image, 10);
            assert_mirrored(&run, &image, axis);
            run_free(&image);
        }
        run_free(&run);
        problem_free(&problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_state_moved_in_parts_continues_bit_for_bit),
        cmocka_unit_test(a_part_of_a_view_is_that_part_of_the_whole),
        cmocka_unit_test(the_inside_of_a_spinning_body_is_zero),
        cmocka_unit_test(the_mirror_image_differs_only_by_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
