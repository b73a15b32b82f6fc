/* What both solvers share: the openings, and the static pressure. */
#include "physics/flow/solver/statics.h"

#include "physics/flow/solver/openings.h"
#include "tests/physics/flow/fvm/cases.h"

static status measure(struct problem *problem)
{
    const char *blame;
    return problem_measure_openings(problem, &blame, &(orch_error){0});
}

static void a_body_leaves_its_true_opening_on_any_face(void **state)
{
    (void)state;
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, side = face % 2;
        struct problem problem = fvm_problem(10, 10, 10, 0.1, 1);
        set_ends(&problem, axis, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
        struct boundary *inlet = &problem.boundaries[axis][side];
        *inlet = (struct boundary){BOUNDARY_INLET};
        inlet->velocity.constant[axis] = side ? -2 : 2;
        const struct body pipe = {"pipe",
                                  SHAPE_CYLINDER,
                                  .invert = true,
                                  .has_center = true,
                                  .center = {0.5, 0.5, 0.5},
                                  .radius = 0.43,
                                  .axis = axis};
        set_bodies(&problem, &pipe, 1);
        assert_int_equal(measure(&problem), STATUS_OK);
        assert_near(inlet->opening.area, M_PI * 0.43 * 0.43, 2e-4);
        assert_near(inlet->opening.flow[FLOW_IN], 2 * M_PI * 0.43 * 0.43, 4e-4);
        assert_near(inlet->opening.flow[FLOW_OUT], 0, 0);
        assert_near(inlet_correction(&problem, inlet, FLOW_IN, 1.16), 1.00152, 4e-4);
        problem_free(&problem);
    }
}

static void inlets_without_an_outlet_must_cancel(void **state)
{
    (void)state;
    static const struct {
        const char *leaving;
        status result;
    } trials[] = {{"6*y*(1-y)", STATUS_OK},
                  {"y < 0.37 ? 1/0.37 : 0", STATUS_OK},
                  {"1.571*sin(pi*y)", STATUS_OK},
                  {"5.97*y*(1-y)", STATUS_BAD_INPUT},
                  {"0*y", STATUS_BAD_INPUT}};
    for (int trial = 0; trial < 2 * COUNT_OF(trials); trial++) {
        struct problem problem = fvm_problem(8, 8, trial % 2 * 8, 0.125, 1);
        set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_INLET);
        struct boundary *ends = problem.boundaries[0];
        ends[0].velocity.constant[0] = 1;
        set_formula(&ends[1].velocity, 0, trials[trial / 2].leaving);
        assert_int_equal(measure(&problem), trials[trial / 2].result);
        if (trials[trial / 2].result == STATUS_OK)
            assert_near(ends[1].opening.flow[FLOW_OUT], ends[0].opening.flow[FLOW_IN], 1e-15);
        problem_free(&problem);
    }
}

/* A vortex's pressure under water, with and without the water's weight. */
static void only_differences_of_pressure_are_left_for_the_state(void **state)
{
    (void)state;
    static const char *const formulas[] = {"cos(2*pi*x)", "101325 + cos(2*pi*x)",
                                           "5 - 9810*y + cos(2*pi*x)"};
    for (int trial = 0; trial < 2 * COUNT_OF(formulas); trial++) {
        struct problem problem = fvm_problem(8, 8, 0, 0.125, 1);
        problem.density = 1000;
        problem.force.constant[1] = -9.81;
        set_ends(&problem, 1, BOUNDARY_WALL, trial % 2 ? BOUNDARY_OUTLET : BOUNDARY_SLIP);
        problem.boundaries[1][1].pressure = trial % 2 * 7;
        set_formula(&problem.initial.pressure, 0, formulas[trial / 2]);
        discretise(&problem);
        const double levels[] = {0, 101325, 5 - 4905};
        assert_near(problem.statics.level, trial % 2 ? 7 : levels[trial / 2], 1e-9);
        assert_near(static_pressure(&problem, (double[]){3, 8, 0.5}), trial % 2 ? 0 : -4905, 1e-9);
        assert_near(problem.statics.force[1], 0, 0);
        double value = 0;
        problem_sample_initial_pressure(&problem, (double[]){4, 1.5, 0.5}, 1, &value);
        assert_near(value, -1, 1e-9);
        problem_free(&problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_leaves_its_true_opening_on_any_face),
        cmocka_unit_test(inlets_without_an_outlet_must_cancel),
        cmocka_unit_test(only_differences_of_pressure_are_left_for_the_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
