/* What is known before a run: the time step, refusals and warnings, and the memory. */
#include "physics/flow/fvm/fvm.h"
#include "tests/physics/flow/fvm/cases.h"

static void assert_step(struct problem problem, double dt)
{
    discretise(&problem);
    assert_near(problem.discrete.dt / dt, 1, 1e-14);
}

static void the_time_step_follows_the_case(void **state)
{
    (void)state;
    assert_step(fvm_cavity(100, 1e-3), 0.005);
    struct problem viscous = fvm_cavity(100, 1);
    assert_step(viscous, 2.5e-5);
    viscous.fvm.implicit_diffusion = true;
    assert_step(viscous, 0.005);
    viscous.dt = 0.007;
    assert_step(viscous, 0.007);

    struct problem still = fvm_problem(10, 10, 0, 0.1, 0.01);
    still.reference.speed = 0;
    still.lbm.tau = 0.8;
    assert_step(still, 0.1);
}

/* Returns the number that follows `before` in the message, if any. */
static double assert_refused(struct problem problem, const char *key, const char *before)
{
    orch_error error;
    const char *blame = NULL;
    assert_int_equal(fvm_solver.discretise(&problem, &blame, NULL, &error), STATUS_BAD_INPUT);
    assert_string_equal(blame, key);
    const char *found = strstr(error.message, before);
    assert_non_null(found);
    return strtod(found + strlen(before), NULL);
}

static void the_largest_step_named_is_allowed_and_stable(void **state)
{
    (void)state;
    const double viscosities[] = {0.005, 0.0143, 1}; /* the second meets both limits at once */
    for (int index = 0; index < COUNT_OF(viscosities); index++) {
        struct problem problem = fvm_problem(16, 16, 0, 1.0 / 16, viscosities[index]);
        problem.initial.velocity = (struct field){{sqrt(0.5), sqrt(0.5)}};
        problem.initial.noise = 1e-3;
        problem.dt = 1;
        const double largest = assert_refused(problem, "time.dt", "largest time step allowed is ");
        problem.dt = 1.002 * largest;
        assert_refused(problem, "time.dt", "stability limit");

        problem.dt = largest;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F64);
        run_steps(&run, 300);
        assert_true(largest_of(&run, FIELD_INSTABILITY) < 1.001);
        run_free(&run);
    }
}

static void what_cannot_be_computed_is_refused(void **state)
{
    (void)state;
    struct problem problem = fvm_cavity(100, 1e-3);
    problem.fvm.cfl = 2;
    assert_near(assert_refused(problem, "fvm.cfl", "largest allowed is "), 1.224, 1e-12);
    problem.fvm.cfl = 0.5;
    problem.reference.speed = 0.25;
    assert_near(assert_refused(problem, "fvm.cfl", "a time step of "), 0.01732, 1e-12);

    problem = fvm_problem(10, 10, 0, 0.1, 0.01);
    problem.reference.speed = 0;
    assert_refused(problem, "reference.velocity", "time.dt");

    problem.reference.speed = 1;
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_INLET);
    problem.boundaries[0][0].velocity.constant[0] = 1;
    assert_refused(problem, "boundaries", "outlet");
    problem.boundaries[0][1].velocity.constant[0] = 1;
    assert_step(problem, 0.05);
    problem.boundaries[0][1].ramp = 1;
    assert_refused(problem, "boundaries", "at all times");
}

static void a_growing_cfl_number_shows_as_instability(void **state)
{
    (void)state;
    struct problem problem = fvm_problem(6, 5, 0, 1, 0.01);
    problem.force.constant[1] = 1;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F32);
    run_steps(&run, 7);
    assert_near(largest_of(&run, FIELD_INSTABILITY), 7 * 0.25 / sqrt(3), 1e-6);
    run_free(&run);

    char advice[512];
    fvm_solver.advise(&problem, advice, sizeof advice);
    assert_contains(advice, "Lower fvm.cfl");
}

/* NULL for none. */
static void assert_warning(struct problem problem, orch_tier tier, bool first_lane,
                           const char *part)
{
    orch_error error;
    const char *blame = NULL;
    orch_warnings warnings = WARNINGS_INIT;
    assert_ok(fvm_solver.discretise(&problem, &blame, &warnings, &error));
    struct run run = run_start(&problem, tier);
    struct solver_setup setup = run.solver->setup;
    setup.first_lane = first_lane;
    setup.warnings = &warnings;
    struct solver *solver = NULL;
    assert_ok(fvm_solver.create(&setup, &solver, &error));
    assert_int_equal(warnings.count, part != NULL);
    if (part)
        assert_contains(warnings_get(&warnings, 0), part);
    else
        assert_true(solver->portable_bits);
    fvm_solver.destroy(solver);
    run_free(&run);
    warnings_free(&warnings);
}

static void settings_that_do_not_apply_get_a_warning(void **state)
{
    (void)state;
    struct problem problem = fvm_cavity(8, 0.01);
    assert_warning(problem, TIER_F32, true, NULL);
    problem.fvm.tf32 = true;
    assert_warning(problem, TIER_F32, false, NULL);
    assert_warning(problem, TIER_DF64, true, "uses the dense transform");
    assert_warning(problem, TIER_F64, true, "no effect in f64");
    problem.lbm.smagorinsky = 0.1;
    assert_warning(problem, TIER_F32, false, "no turbulence model");

    problem = fvm_scene(2);
    problem.fvm.implicit_diffusion = true;
    assert_warning(problem, TIER_F32, true, "uses explicit diffusion");
    problem_free(&problem);
}

static void the_memory_stated_is_the_memory_taken(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++) {
        struct problem problem = fvm_scene(index);
        const orch_box box = grid_box(&problem.grid);
        for (orch_tier tier = TIER_F32; tier <= TIER_F64; tier++) {
            /* A CPU's figure includes the host's list of links; without cuFFT a card's is the
             * rest. */
            const struct capabilities device = {.is_host = !problem.geometry};
            if (!problem.geometry)
                problem.fvm.transform = (enum fvm_transform)((index + tier) % 3);
            assert_near(fvm_solver.memory_bytes(&problem, &box, tier, &device) /
                            bytes_allocated(&problem, tier),
                        1, 0.05);
        }
        problem_free(&problem);
    }
}

static void a_cell_takes_at_most_120_bytes(void **state)
{
    (void)state;
    for (int variant = 0; variant < 24; variant++) {
        const int edge = variant % 2 ? 128 : 10000;
        struct problem problem = fvm_problem(edge, edge, edge, 1, 0.01);
        problem.fvm.transform = (enum fvm_transform)(variant / 4 % 3);
        if (variant >= 12)
            set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        discretise(&problem);
        const orch_box box = grid_box(&problem.grid);
        const struct capabilities device = {.is_host = variant / 2 % 2 == 0};
        assert_near(fvm_solver.memory_bytes(&problem, &box, TIER_F64, &device) / pow(edge, 3), 104,
                    16);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_step_follows_the_case),
        cmocka_unit_test(the_largest_step_named_is_allowed_and_stable),
        cmocka_unit_test(what_cannot_be_computed_is_refused),
        cmocka_unit_test(a_growing_cfl_number_shows_as_instability),
        cmocka_unit_test(settings_that_do_not_apply_get_a_warning),
        cmocka_unit_test(the_memory_stated_is_the_memory_taken),
        cmocka_unit_test(a_cell_takes_at_most_120_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
