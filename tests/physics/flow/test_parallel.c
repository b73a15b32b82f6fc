/* Set-up gives the same results on any number of threads, and gets every core. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/geometry/survey.h"
#include "report/json.h"
#include "tests/physics/flow/fvm/cases.h"
#include "tests/physics/flow/lbm/scenes.h"

enum { ITEMS = 1000, THREADS = 3 };

static int stop_forcing(void **state)
{
    (void)state;
    parallel_force_threads(0);
    parallel_limit_threads(0);
    return 0;
}

static status visit(void *context, int64_t first, int64_t end, orch_error *error)
{
    atomic_int *visits = context;
    for (int64_t item = first; item < end; item++)
        if (visits[item]++ < 0)
            return FAIL(error, STATUS_BAD_INPUT, "item %d", (int)item);
    return STATUS_OK;
}

static void each_item_runs_once_and_the_lowest_failure_is_told(void **state)
{
    (void)state;
    static atomic_int visits[ITEMS];
    orch_error error;
    parallel_force_threads(THREADS);
    assert_ok(parallel_for(ITEMS, 1, visit, visits, &error));
    for (int item = 0; item < ITEMS; item++) {
        assert_int_equal(visits[item], 1);
        visits[item] = item >= 419 ? -1 : 0;
    }
    assert_int_equal(parallel_for(ITEMS, 1, visit, visits, &error), STATUS_BAD_INPUT);
    assert_string_equal(error.message, "item 419");
}

static void little_work_or_a_limit_keeps_to_one_thread(void **state)
{
    (void)state;
    assert_int_equal(parallel_threads(ITEMS, 100), 1);
    parallel_limit_threads(1);
    assert_int_equal(parallel_threads(ITEMS, 1e9), 1);
}

struct meeting {
    pthread_barrier_t both;
    atomic_int cores; /* that the two threads may use, summed */
};

static status meet(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)first, (void)end, (void)error;
    struct meeting *meeting = context;
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        meeting->cores += CPU_COUNT(&mask);
    pthread_barrier_wait(&meeting->both);
    return STATUS_OK;
}

static void a_pinned_caller_gets_every_core(void **state)
{
    (void)state;
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    const int threads = parallel_threads(ITEMS, 1e9);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(parallel_threads(ITEMS, 1e9), threads);

    struct meeting meeting = {0};
    orch_error error;
    pthread_barrier_init(&meeting.both, NULL, 2);
    parallel_force_threads(2);
    assert_ok(parallel_for(2, 1, meet, &meeting, &error));
    pthread_barrier_destroy(&meeting.both);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_int_equal(meeting.cores, 1 + CPU_COUNT(&all));
}

static struct run stepped(const struct problem *problem, orch_tier tier, int threads)
{
    parallel_force_threads(threads);
    const struct run run = run_start(problem, tier);
    run_steps(&run, 3);
    return run;
}

static json_t *surveyed(const struct problem *problem, int threads)
{
    static struct survey survey;
    struct body_blame blame;
    orch_error error;
    parallel_force_threads(threads);
    assert_ok(
        survey_geometry(problem->geometry, &problem->grid, NO_AXIS, &survey, &blame, NULL, &error));
    orch_results facts = {0};
    survey_add_facts(&survey, &facts);
    json_t *json = results_json(&facts);
    results_free(&facts);
    return json;
}

static void compare_thread_counts(struct problem problem, orch_tier tier)
{
    struct run alone = stepped(&problem, tier, 1);
    assert_same_run(&alone, stepped(&problem, tier, THREADS));
    run_free(&alone);

    json_t *one = surveyed(&problem, 1), *several = surveyed(&problem, THREADS);
    assert_true(json_equal(one, several));
    json_decref(one);
    json_decref(several);
    problem_free(&problem);
}

static void threads_change_no_bit_of_any_scene(void **state)
{
    (void)state;
    for (int index = 0; index < SCENES; index++)
        compare_thread_counts(scene(index), (orch_tier)(index % TIER_COUNT));
    for (int index = 0; index < FVM_SCENES; index++)
        compare_thread_counts(fvm_scene(index), (orch_tier)(index % ARITHMETIC_TIERS));
}

/* One thread fills these in several blocks, and more threads in one. */
static void nor_do_the_blocks_of_the_initial_state(void **state)
{
    (void)state;
    for (int flat = 0; flat < 2; flat++) {
        struct problem problem =
            flat ? lattice_problem(260, 130, 4, 0.7) : lattice_problem(60, 50, 41, 0.7);
        set_ends(&problem, 2, BOUNDARY_WALL, BOUNDARY_WALL);
        problem.initial.noise = 0.01;
        discretise(&problem);
        compare_thread_counts(problem, TIER_F32);
    }
}

static void nor_where_a_formula_is_first_not_finite(void **state)
{
    (void)state;
    struct problem problem = fvm_problem(300, 20, 20, 1, 0.1);
    const struct point_set centres = grid_centres(&problem.grid);
    set_formula(&problem.force, 1, "sqrt(290 - x + 0*y) + sqrt(12 - z)");
    set_formula(&problem.initial.velocity, 2, "x - y*z");
    parallel_force_threads(THREADS);
    const struct field_range range = problem_field_range(&problem, &problem.force, &centres);
    assert_false(range.finite);
    assert_int_equal(range.bad_entry, 1);
    assert_memory_equal(range.bad_position, ((double[3]){0.5, 0.5, 12.5}), sizeof(double[3]));
    assert_near(problem_largest(&problem, &problem.initial.velocity), 19.5 * 19.5 - 0.5, 0);
    problem_free(&problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_item_runs_once_and_the_lowest_failure_is_told, stop_forcing),
        cmocka_unit_test_teardown(little_work_or_a_limit_keeps_to_one_thread, stop_forcing),
        cmocka_unit_test_teardown(a_pinned_caller_gets_every_core, stop_forcing),
        cmocka_unit_test_teardown(threads_change_no_bit_of_any_scene, stop_forcing),
        cmocka_unit_test_teardown(nor_do_the_blocks_of_the_initial_state, stop_forcing),
        cmocka_unit_test_teardown(nor_where_a_formula_is_first_not_finite, stop_forcing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
