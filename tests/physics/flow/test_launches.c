/* How many launches the solvers ask of a simulated card. With the argument "plain", the card lacks
 * or refuses graphs. */
#include <dlfcn.h>

#include "tests/physics/flow/fvm/cases.h"
#include "tests/physics/flow/lbm/scenes.h"

static bool has_graphs;

static long counted(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(driver);
    long (*count)(const char *);
    *(void **)&count = dlsym(driver, "gpusim_count");
    assert_non_null(count);
    return count(name);
}

static struct run started(const struct problem *problem, orch_tier tier, const char *device)
{
    orch_error error;
    const struct run run = run_create(problem, grid_box(&problem->grid), tier, device,
                                      (struct device_options){.threads = 1});
    assert_ok(run.solver->ops->initialise(run.solver, &error));
    return run;
}

static void settle(const struct run *run)
{
    orch_error error;
    assert_ok(run->device->ops->wait_stream(run->device, run->stream, &error));
}

/* A graph counts once. */
static long launches_by_host(const struct run *run)
{
    settle(run);
    return counted("launches") - counted("graph_nodes") + counted("graph_launches");
}

enum ends { WALLS, PERIODIC, OPEN, OPEN_WITH_BODY, IMPLICIT };

static struct problem small_flow(int dimensions, enum ends ends)
{
    struct problem problem = fvm_problem(6, 5, dimensions == 3 ? 4 : 0, 0.1, 0.01);
    problem.fvm.transform = FVM_FFT;
    problem.fvm.implicit_diffusion = ends == IMPLICIT;
    problem.initial.noise = 0.1;
    for (int axis = 0; axis < dimensions && ends != PERIODIC; axis++)
        set_ends(&problem, axis, BOUNDARY_WALL, BOUNDARY_WALL);
    if (ends == OPEN || ends == OPEN_WITH_BODY) {
        set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
        problem.boundaries[0][0].velocity.constant[0] = 0.3;
    }
    const struct body block = {"block", SHAPE_BOX, .min = {0.2, 0.2, -1}, .max = {0.4, 0.3, 1}};
    if (ends == OPEN_WITH_BODY)
        set_bodies(&problem, &block, 1);
    discretise(&problem);
    return problem;
}

static void an_fvm_step_keeps_to_its_launches(void **state)
{
    (void)state;
    static const struct {
        int dimensions;
        enum ends ends;
        orch_tier tier;
        long kernels, transforms;
    } budgets[] = {
        {3, WALLS, TIER_F32, 52, 18},          {3, WALLS, TIER_F64, 52, 18},
        {3, OPEN, TIER_F32, 52, 18},           {3, OPEN_WITH_BODY, TIER_F64, 54, 18},
        {3, PERIODIC, TIER_F32, 28, 6},        {2, WALLS, TIER_F32, 43, 12},
        {2, OPEN_WITH_BODY, TIER_F64, 45, 12}, {2, PERIODIC, TIER_F64, 25, 6},
        {3, WALLS, TIER_DF64, 130, 54},        {3, PERIODIC, TIER_DF64, 58, 18},
        {2, WALLS, TIER_DF64, 109, 36},        {3, IMPLICIT, TIER_F32, 144, 72},
    };
    for (int index = 0; index < COUNT_OF(budgets); index++) {
        struct problem problem = small_flow(budgets[index].dimensions, budgets[index].ends);
        struct run run = started(&problem, budgets[index].tier, "cuda:0");
        const long before = launches_by_host(&run), transforms_before = counted("cufft/transform");
        run_steps(&run, 1);
        const long all = launches_by_host(&run) - before;
        const long transforms = counted("cufft/transform") - transforms_before;
        assert_int_equal(transforms, budgets[index].transforms);
        assert_int_equal(all - transforms, budgets[index].kernels);
        run_free(&run);
        problem_free(&problem);
    }
}

/* Legs that start on odd and even steps, across the end of a ramp, then back into the ramp. */
static void wander(const struct run *run, const int *legs)
{
    run_steps(run, 3);
    const struct view_copy early = run_export_all(run, SOLVER_STATE);
    for (const int *leg = legs; *leg; leg++) {
        run_steps(run, *leg);
        free(run_export_all(run, SOLVER_DIAGNOSTICS).values);
    }
    const struct view_copy late = run_export_all(run, SOLVER_STATE);
    run_import(run, &early, 3);
    run_import(run, &late, 10);
    run_steps(run, 9);
    free(early.values);
    free(late.values);
}

/* Frees the problem. A leg of 10 steps then takes the host at most that many launches. */
static void compare_with_plain(struct problem *problem, orch_tier tier, const int *legs, long most)
{
    problem->boundaries[0][0].ramp = 14.5 * problem->discrete.dt;
    struct run plain = started(problem, tier, "cuda:0"), run = started(problem, tier, "cuda:0");
    plain.device->capabilities.graphs = false;
    wander(&plain, legs);
    wander(&run, legs);
    run_steps(&plain, 1);
    run_steps(&run, 1);
    assert_int_equal(run.solver->step, 20);
    settle(&run);

    const long start = launches_by_host(&plain);
    run_steps(&plain, 10);
    const long middle = launches_by_host(&plain);
    run_steps(&run, 10);
    const long taken = launches_by_host(&run) - middle;
    assert_true(middle - start >= 30);
    assert_int_equal(taken, has_graphs ? most : middle - start);
    assert_same_run(&plain, run);
    run_free(&plain);
    problem_free(problem);
}

static void lbm_replays_to_the_same_bits(void **state)
{
    (void)state;
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        struct problem problem = lattice_problem(9, 7, dimensions == 3 ? 3 : 0, 0.7);
        set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
        problem.boundaries[0][0].velocity.constant[0] = 0.03;
        problem.initial.noise = 0.01;
        const struct body block = {"block", SHAPE_BOX, .min = {3, 2.2, -9}, .max = {5.3, 4, 9}};
        set_bodies(&problem, &block, 1);
        discretise(&problem);
        compare_with_plain(&problem, dimensions == 3 ? TIER_F32 : TIER_DF64,
                           (const int[]){10, 11, 10, 1, 40, 35, 33, 0}, 2);
    }
}

static void fvm_replays_to_the_same_bits(void **state)
{
    (void)state;
    for (int portable = 0; portable < 2; portable++) {
        struct problem problem = small_flow(2, OPEN_WITH_BODY);
        problem.fvm.transform = portable ? FVM_PORTABLE : FVM_FFT;
        compare_with_plain(&problem, portable ? TIER_F64 : TIER_F32, (const int[]){10, 3, 1, 0},
                           10);
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    has_graphs = count == 1;
    const struct CMUnitTest counts[] = {cmocka_unit_test(an_fvm_step_keeps_to_its_launches)};
    const struct CMUnitTest replays[] = {cmocka_unit_test(lbm_replays_to_the_same_bits),
                                         cmocka_unit_test(fvm_replays_to_the_same_bits)};
    return (has_graphs ? cmocka_run_group_tests(counts, NULL, NULL) : 0) +
           cmocka_run_group_tests(replays, NULL, NULL);
}
