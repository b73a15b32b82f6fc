/* A one-sided boundary bug is the same in every tier and on every device. Only a mirror sees it.
 *
 * This program has a solver table of its own, which the linker takes in place of the product's. */
#include <stdlib.h>

#include "include/orchestrate.h"
#include "physics/flow/fvm/fvm.h"
#include "physics/flow/lbm/lbm.h"
#include "support/common.h"
#include "tests/devices/calibration/scratch.h"

#define LOSS 1e-7

enum { EDGE = 24, NEVER = 1000 };

static const struct solver_ops *const sound[] = {&lbm_solver, &fvm_solver};
static struct solver_ops flawed[COUNT_OF(sound)];
const struct solver_ops *const solvers[] = {&flawed[0], &flawed[1], NULL};

static int64_t first_flawed_step;

/* On the CPU, whose device memory is the host's. */
static status drain_the_lower_wall(struct solver *solver, orch_error *error)
{
    const orch_region column = {.size = {1, EDGE, 1}};
    const orch_tier tier = solver->setup.tier;
    struct device *device = solver->setup.device;
    struct state_layout layout;
    solver->ops->describe_state(solver->setup.problem, &layout);

    double values[EDGE * MAX_COMPONENTS];
    TRY(solver->ops->export_view(solver, SOLVER_STATE, &column, values, error));
    TRY(device->ops->wait_stream(device, solver->setup.stream, error));
    for (size_t index = 0; index < (size_t)EDGE * (size_t)layout.count; index++)
        tier_set(tier, values, index, (1 - LOSS) * tier_get(tier, values, index));
    TRY(solver->ops->import_state(solver, &column, values, error));
    return device->ops->wait_stream(device, solver->setup.stream, error);
}

static status flawed_advance(struct solver *solver, int64_t steps, orch_error *error)
{
    for (int64_t step = 0; step < steps; step++) {
        TRY(sound[solver->ops - flawed]->advance(solver, 1, error));
        if (solver->step >= first_flawed_step)
            TRY(drain_the_lower_wall(solver, error));
    }
    return STATUS_OK;
}

static status flawed_create(const struct solver_setup *setup, struct solver **solver,
                            orch_error *error)
{
    TRY(sound[setup->problem->solver - flawed]->create(setup, solver, error));
    (*solver)->ops = setup->problem->solver;
    return STATUS_OK;
}

static orch_report *run(const char *solver, const char *vary, const char *verdict)
{
    const char *overrides[] = {solver,
                               "domain.cells=[24,24]",
                               "time.steps=100",
                               "output.every=50",
                               "output.fields=0",
                               "output.checkpoint=0"};
    orch_options options = ORCH_OPTIONS_INIT;
    options.policy = "redundant";
    options.devices = "cpu:0,cpu:1";
    options.vary = vary;
    options.overrides = overrides;
    options.override_count = COUNT_OF(overrides);
    orch_report *report = NULL;
    const orch_status result = orch_run(&options, SOURCE_ROOT "/examples/cavity.cfg", &report);
    if (result != (strcmp(verdict, "fault") == 0 ? ORCH_CHECK_FAILED : ORCH_OK))
        fail_msg("%s%s", orch_report_text(report), orch_report_error(report));
    assert_string_equal(orch_report_string(report, "noise.verdict"), verdict);
    return report;
}

static void check(const char *solver)
{
    first_flawed_step = NEVER;
    orch_report_free(run(solver, "mirror-x", "rounding"));

    static const int64_t onsets[] = {1, 73};
    for (int index = 0; index < COUNT_OF(onsets); index++) {
        first_flawed_step = onsets[index];
        orch_report_free(run(solver, NULL, "rounding"));
        orch_report *report = run(solver, "mirror-x", "fault");
        assert_contains(orch_report_error(report), "every time");
        assert_near(orch_report_number(report, "noise.first_fault.step"), (double)onsets[index], 0);
        const double x = orch_report_number(report, "noise.first_fault.cell.0");
        assert_true(x == 0 || x == EDGE - 1);
        orch_report_free(report);
    }
}

static void in_the_lattice(void **state)
{
    (void)state;
    check("solver=lbm");
}

static void in_finite_volumes(void **state)
{
    (void)state;
    check("solver=fvm");
}

int main(void)
{
    for (int index = 0; index < COUNT_OF(sound); index++) {
        flawed[index] = *sound[index];
        flawed[index].create = flawed_create;
        flawed[index].advance = flawed_advance;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_the_lattice),
        cmocka_unit_test(in_finite_volumes),
    };
    return cmocka_run_group_tests(tests, scratch_set_up, scratch_tear_down);
}
