#include <stdlib.h>

#include "support/common.h"
#include "support/history.h"
#include "support/json.h"
#include "tests/physics/flow/record/scripted.h"

#define assert_result(path, expected, tolerance)                                                   \
    assert_near(json_figure_at(run->results, path), expected, tolerance)
#define assert_null_result(path) assert_true(json_is_null(json_at(run->results, path)))

static const struct body block = {
    .name = "=1+\"a\",\nb", .shape = SHAPE_BOX, .min = {1, 2, -1}, .max = {2, 3, 1}};

static void uniform(const struct scripted *run, const double point[3], double *values)
{
    (void)point;
    values[FIELD_UX] = 3;
    values[FIELD_UY] = -4;
    values[FIELD_PRESSURE] = 8 * scripted_time(run);
}

static void figures_are_in_the_case_units(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(4, 4, 1);
    run->fields = uniform;
    run->flow_case.problem.force.constant[0] = 6;
    scripted_add_body(run, block);
    scripted_run(run);
    assert_result("porosity", 0.75, 0);
    assert_result("bodies.0.cells", 4, 0);
    assert_result("kinetic_energy", 0.75 * 12.5, 1e-14);
    assert_result("dissipation", 3 * 0.75 * 12.5, 1e-14);
    assert_result("mean_velocity.1", -3, 1e-15);
    assert_result("max_mach", 5.0 / 64 / 0.5, 1e-15);
    assert_result("mass_drift", 4 * 8.0 / 1024, 1e-15);
    assert_result("permeability", 0.25 * 2.25 / 6, 1e-15);
    assert_null_result("max_divergence");
    assert_null_result("converged");
    assert_null_result("bodies.0.drag_coefficient");
    assert_null_result("bodies.0.strouhal");
    scripted_free(run);
}

static void incompressible_flow_between_outlets(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(4, 4, 1);
    struct problem *problem = &run->flow_case.problem;
    run->fields = uniform;
    problem->discrete.sound_speed = NAN;
    problem->discrete.density_per_pressure = 0;
    scripted_run(run);
    assert_null_result("permeability");
    assert_null_result("max_mach");
    assert_result("max_divergence", 1e-9 * 3 / 5, 1e-24);
    problem->boundaries[0][0] = (struct boundary){.type = BOUNDARY_OUTLET, .pressure = 21};
    problem->boundaries[0][1] = (struct boundary){.type = BOUNDARY_OUTLET, .pressure = 1};
    scripted_run(run);
    assert_null_result("permeability"); /* nothing resists */
    problem->boundaries[1][0] = (struct boundary){BOUNDARY_WALL, .velocity.constant = {1}};
    scripted_run(run);
    assert_null_result("permeability");
    problem->boundaries[1][0].velocity.constant[0] = 0;
    problem->force.constant[1] = -9.81;
    problem->grid.periodic[1] = false;
    scripted_run(run);
    assert_result("permeability", 0.25 * 2 * 3 / (20 / 2.0), 1e-15);
    scripted_free(run);
}

static void a_blow_up_is_seen_between_rare_samples(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(4, 4, 1);
    orch_error error;
    run->flow_case.steps = run->flow_case.output.every = 1000000;
    run->unstable_from = 1234;
    scripted_restart(run, true);
    assert_int_equal(scripted_run_to(run, 1000000, ORCH_RECORD_END, &error), STATUS_UNSTABLE);
    assert_contains(error.message, "step 1400");
    assert_contains(error.message, "cell 3:1:0. Use more cells.");
    const struct recorder_summary summary = recorder_summary(run->recorder);
    assert_int_equal(summary.unstable_step, 1400);
    assert_int_equal(summary.unstable_cell[0], 3);
    assert_int_equal(summary.step, 1200);
    assert_int_equal(run->collections, 2); /* step 0, and then a full queue of checks */

    run->step = 0;
    scripted_restart(run, true);
    assert_int_equal(scripted_run_to(run, 1235, ORCH_RECORD_CHECKED, &error), STATUS_UNSTABLE);
    scripted_free(run);
}

/* Parameters: the lift's frequency, and its rate of decay. */
static struct body_load shedding(const struct scripted *run)
{
    const double time = scripted_time(run), phase = 2 * M_PI * run->parameters[0] * time;
    const double lift = exp(-run->parameters[1] * time) * (sin(phase) + 0.3 * sin(3 * phase + 1));
    return (struct body_load){.force = {200 + 10 * cos(2 * phase), 100 * (0.1 + lift)},
                              .torque = {0, 0, 7}};
}

static struct scripted *shedding_case(int64_t steps)
{
    struct scripted *run = scripted_create(4, 4, 1);
    struct flow_case *flow_case = &run->flow_case;
    run->load = shedding;
    run->parameters[0] = 0.3018 * 5 / 4;
    flow_case->steps = flow_case->output.every = steps;
    flow_case->output.average_from = 0.005 * (double)steps;
    flow_case->reference_given = true;
    flow_case->problem.reference.velocity = 5;
    flow_case->problem.reference.length = 4;
    scripted_add_body(run, block);
    return run;
}

static void shedding_is_resolved_whatever_the_sampling(void **state)
{
    (void)state;
    static const int64_t lengths[] = {2500, 400000};
    for (int i = 0; i < 2; i++) {
        struct scripted *run = shedding_case(lengths[i]);
        scripted_run(run);
        assert_result("bodies.0.strouhal", 0.3018, i ? 1e-6 : 1e-3);
        assert_result("bodies.0.statistics.drag_coefficient.max", 2.1, 1e-3);
        assert_result("bodies.0.statistics.drag_coefficient.min", 1.9, 1e-3);
        assert_result("bodies.0.statistics.drag_coefficient.mean", 2, i ? 1e-4 : 4e-3);
        assert_result("bodies.0.statistics.torque.2.mean", 7, 0);
        assert_result("bodies.0.lift_coefficient", shedding(run).force[1] / 100, 1e-15);
        scripted_free(run);
    }
}

static void no_strouhal_number_without_lasting_oscillation(void **state)
{
    (void)state;
    static const double scripts[][2] = {
        {0, 0}, {0.4, 0.1}, {0.02, 0}, {0.4, 0.01}}; /* steady, dying, too slow, dying slowly */
    for (int i = 0; i < COUNT_OF(scripts); i++) {
        struct scripted *run = shedding_case(10000);
        memcpy(run->parameters, scripts[i], sizeof scripts[i]);
        scripted_run(run);
        assert_null_result("bodies.0.strouhal");
        scripted_free(run);
    }
}

static void names_stay_text(void **state)
{
    (void)state;
    struct scripted *run = shedding_case(100);
    scripted_run(run);
    char *rows = scripted_read(run, "bodies.csv");
    assert_contains(rows, "lift_coefficient\n100,1,\"'=1+\"\"a\"\", b\",");
    assert_string_equal(json_text_at(run->results, "bodies.0.name"), block.name);
    free(rows);
    scripted_free(run);
}

/* Noise with a memory of 200 samples, where the naive standard error is 20 times too small. */
static void standard_errors_cover_the_true_mean(void **state)
{
    (void)state;
    enum { TRIALS = 200, SAMPLES = 20000 };
    unsigned short seed[3] = {1, 2, 3};
    int covered = 0;
    double claimed = 0, actual = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct history history;
        assert_true(history_init(&history, 1, MAX_BLOCKS));
        double value = 0;
        for (int step = 0; step < SAMPLES; step++) {
            value = 0.995 * value + erand48(seed) - 0.5;
            history_add(&history, step, &value);
        }
        const struct statistics found =
            history_statistics(&history, history_span(&history, SAMPLES / 2), 0);
        covered += fabs(found.mean) < 2 * found.standard_error;
        claimed += found.standard_error * found.standard_error;
        actual += found.mean * found.mean;
        history_free(&history);
    }
    print_message("%d of %d within two standard errors; claimed over actual %.2f\n", covered,
                  TRIALS, sqrt(claimed / actual));
    assert_in_range(covered, 0.9 * TRIALS, TRIALS);
    assert_near(sqrt(claimed / actual), 1, 0.25);
}

static void sheared_and_pulsing(const struct scripted *run, const double point[3], double *values)
{
    const double sign = run->step / 10 % 2 ? 1 : -1;
    values[FIELD_UX] = point[1] + 2 * sign + (run->step < 50 ? 1000 : 0);
    values[FIELD_UY] = -0.5 * sign;
    values[FIELD_PRESSURE] = 9;
}

static void profile_averages_over_time_and_fluid(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(4, 3, 1);
    run->fields = sheared_and_pulsing;
    run->flow_case.output.profile_axis = 1;
    scripted_add_body(run, block);
    scripted_run(run);
    char *rows = scripted_read(run, "profile.csv");
    assert_string_equal(rows, "y,ux,uy,uz,p,uu,vv,ww,uv,uw,vw,fluid_fraction\n"
                              "2.25,2.25,0,0,9,4,0.25,0,-1,0,0,0.5\n"
                              "2.75,2.75,0,0,9,4,0.25,0,-1,0,0,0.5\n"
                              "3.25,3.25,0,0,9,4,0.25,0,-1,0,0,1\n");
    free(rows);
    scripted_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_are_in_the_case_units),
        cmocka_unit_test(incompressible_flow_between_outlets),
        cmocka_unit_test(a_blow_up_is_seen_between_rare_samples),
        cmocka_unit_test(shedding_is_resolved_whatever_the_sampling),
        cmocka_unit_test(no_strouhal_number_without_lasting_oscillation),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(standard_errors_cover_the_true_mean),
        cmocka_unit_test(profile_averages_over_time_and_fluid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
