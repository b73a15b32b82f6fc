/* What is known before a run: the time step, refusals and warnings, and the memory. */
#include "tests/physics/flow/lbm/scenes.h"

/* A metre in 100 cells, at 2 m/s and Re 200. */
static struct problem metre_problem(void)
{
    struct problem problem = lattice_problem(100, 100, 0, 0);
    problem.grid.spacing[0] = problem.grid.spacing[1] = 0.01;
    problem.viscosity = 0.01;
    problem.reference.speed = 2;
    problem.dt = 0;
    return problem;
}

static void each_key_can_set_the_time_step(void **state)
{
    (void)state;
    struct problem problems[4] = {metre_problem(), metre_problem(), metre_problem(),
                                  metre_problem()};
    problems[1].lbm.velocity = 0.05;
    problems[2].lbm.tau = 0.53;
    problems[3].dt = 2e-4;
    const double dt[] = {5e-4, 2.5e-4, 1e-4, 2e-4};
    for (int index = 0; index < COUNT_OF(problems); index++) {
        discretise(&problems[index]);
        const struct discretisation *discrete = &problems[index].discrete;
        assert_near(discrete->dt, dt[index], 1e-18);
        assert_near(discrete->tau, 0.5 + 300 * dt[index], 1e-15);
        assert_near(discrete->mach, 200 * dt[index] * sqrt(3), 1e-14);
    }
}

static void assert_refused(struct problem problem, const char *key, const char *remedy)
{
    orch_error error;
    const char *blame = NULL;
    assert_int_equal(lbm_solver.discretise(&problem, &blame, NULL, &error), STATUS_BAD_INPUT);
    assert_string_equal(blame, key);
    assert_contains(error.message, remedy);
}

static void what_cannot_be_computed_is_refused(void **state)
{
    (void)state;
    struct problem problem = metre_problem();
    problem.grid.spacing[1] = 0.02;
    assert_refused(problem, "domain.cells", "200 along y");
    problem = metre_problem();
    problem.reference.speed = 0;
    assert_refused(problem, "lbm.velocity", "reference.velocity");
    problem.lbm.tau = 0.5;
    assert_refused(problem, "lbm.tau", "above 0.5");
    problem = metre_problem();
    problem.lbm.tau = 2;
    assert_refused(problem, "lbm.tau", "Mach");
}

static void assert_warning(struct problem problem, const char *part)
{
    orch_error error;
    const char *blame;
    orch_warnings warnings = WARNINGS_INIT;
    assert_ok(lbm_solver.discretise(&problem, &blame, &warnings, &error));
    assert_int_equal(warnings.count, part != NULL);
    if (part)
        assert_contains(warnings_get(&warnings, 0), part);
    warnings_free(&warnings);
}

static void warnings_say_what_to_change(void **state)
{
    (void)state;
    struct problem problem = metre_problem();
    assert_warning(problem, NULL);
    problem.lbm.velocity = 0.25;
    assert_warning(problem, "Lower lbm.velocity");
    problem = metre_problem();
    problem.viscosity = 5e-4;
    assert_warning(problem, "Set lbm.collision = \"cumulant\"");
    problem.lbm.collision = LBM_REGULARIZED;
    assert_warning(problem, NULL);
    problem.viscosity = 5e-5;
    problem.lbm.smagorinsky = 0.1;
    assert_warning(problem, "cumulant");
    problem.lbm.collision = LBM_AUTO;
    assert_warning(problem, NULL);
}

static enum lbm_collision chosen(struct problem problem, double cell_reynolds)
{
    problem.lbm.collision = LBM_AUTO;
    problem.viscosity = 2 * problem.grid.spacing[0] / cell_reynolds;
    discretise(&problem);
    return problem.lbm.collision;
}

static void assert_limit(struct problem problem, double cell_reynolds)
{
    assert_int_equal(chosen(problem, cell_reynolds), LBM_TRT);
    assert_int_equal(chosen(problem, 1.01 * cell_reynolds), LBM_CUMULANT);
}

static void auto_is_trt_wherever_that_is_safe(void **state)
{
    (void)state;
    struct problem problem = metre_problem();
    assert_limit(problem, 12);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    assert_limit(problem, 16);
    problem.lbm.velocity = 0.04; /* where tau reaches 0.512 */
    assert_limit(problem, 10);
    problem.lbm.velocity = 0;
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
    assert_limit(problem, 8);
    problem.reference.fastest = 4;
    assert_limit(problem, 4);
    set_ends(&problem, 0, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    assert_limit(problem, 3);
    problem.first_defaults = true;
    assert_int_equal(chosen(problem, 1e4), LBM_TRT);
}

static void the_memory_stated_is_the_memory_taken(void **state)
{
    (void)state;
    for (int index = 0; index < SCENES; index++) {
        struct problem problem = scene(index);
        const orch_box box = grid_box(&problem.grid);
        for (orch_tier tier = TIER_F32; tier <= TIER_DF64; tier++)
            assert_near(lbm_solver.memory_bytes(&problem, &box, tier,
                                                &(struct capabilities){.is_host = true}) /
                            bytes_allocated(&problem, tier),
                        1, 0.04);
        problem_free(&problem);
    }
}

static void a_large_box_takes_one_lattice_and_little_more(void **state)
{
    (void)state;
    const int edges[] = {192, 1000, 2000000000};
    for (int index = 0; index < COUNT_OF(edges); index++) {
        const struct problem problem = lattice_problem(edges[index], edges[index], edges[index], 1);
        const orch_box box = grid_box(&problem.grid);
        const double bytes =
            lbm_solver.memory_bytes(&problem, &box, TIER_F32, &(struct capabilities){0});
        assert_near(bytes / pow(edges[index], 3), 76 + 4.5, 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_key_can_set_the_time_step),
        cmocka_unit_test(what_cannot_be_computed_is_refused),
        cmocka_unit_test(warnings_say_what_to_change),
        cmocka_unit_test(auto_is_trt_wherever_that_is_safe),
        cmocka_unit_test(the_memory_stated_is_the_memory_taken),
        cmocka_unit_test(a_large_box_takes_one_lattice_and_little_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
