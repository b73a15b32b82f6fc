/* Each solver's rate, against what the device's measured bandwidth and arithmetic allow. */
#include <math.h>
#include <stdio.h>

#include "commands/models.h"
#include "commands/selftest/selftest.h"
#include "physics/flow/solver/solver.h"
#include "support/common.h"

/* A small flow is bound by launches, so the box grows: to the last edge, or until a step takes a
 * wall time in which only a device that is full could still be busy. */
static const int edges[] = {8, 12, 16, 24, 32, 48, 64, 96, 128, 192};
static const double long_step = 0.02;

/* Shares of the limit. A CPU may be shared with other work, so only a card can fail. */
static const double slow_share = 0.4, failing_share = 0.1;

enum { TIMED_STEPS = 4 };

static const char box[] = "domain = { size = [1.0, 1.0, 1.0]; }; fluid = { viscosity = 0.01; };"
                          "initial = { velocity = [0.6, 0.8, 0.0]; }; time = { steps = 9; };";

struct rate_timing {
    double cells, seconds, wall_seconds; /* of a step */
    double limit;                        /* cells a second */
    double bytes;                        /* moved for a cell */
};

static status time_steps(struct solver *solver, struct event *events[2], struct rate_timing *timing,
                         orch_error *error)
{
    struct device *device = solver->setup.device;
    struct stream *stream = solver->setup.stream;
    TRY(device->ops->create_event(device, &events[0], error));
    TRY(device->ops->create_event(device, &events[1], error));
    TRY(solver->ops->initialise(solver, error));
    TRY(device->ops->wait_stream(device, stream, error));
    timing->seconds = timing->wall_seconds = INFINITY;
    for (int step = 0; step < TIMED_STEPS; step++) {
        const double began = wall_seconds();
        double seconds = 0;
        TRY(device->ops->record(device, stream, events[0], error));
        TRY(solver->ops->advance(solver, 1, error));
        TRY(device->ops->record(device, stream, events[1], error));
        TRY(device->ops->wait_event(device, events[1], error));
        TRY(device->ops->elapsed(device, events[0], events[1], &seconds, error));
        timing->seconds = fmin(timing->seconds, seconds);
        timing->wall_seconds = fmin(timing->wall_seconds, wall_seconds() - began);
    }
    return STATUS_OK;
}

static status time_problem(const struct tested_device *tested, const struct problem *problem,
                           orch_tier tier, struct rate_timing *timing, orch_error *error)
{
    const struct step_work work = problem->solver->step_work(problem, tier);
    timing->cells = (double)grid_cells(&problem->grid);
    timing->bytes = work.values_moved * (double)tier_packed_bytes(tier);
    timing->limit =
        machine_estimate_rate(tested->figures, tier, work.values_moved, work.operations);

    struct device *device = tested->device;
    const struct solver_setup setup = {problem, grid_box(&problem->grid), device, tested->stream,
                                       tier};
    struct solver *solver = NULL;
    TRY(problem->solver->create(&setup, &solver, error));
    struct event *events[2] = {0};
    const status result = time_steps(solver, events, timing, error);
    device->ops->destroy_event(device, events[0]);
    device->ops->destroy_event(device, events[1]);
    solver->ops->destroy(solver);
    return result;
}

static status time_box(const struct tested_device *tested, const char *solver, orch_tier tier,
                       int edge, struct rate_timing *timing, orch_error *error)
{
    char which[32], cells[64];
    snprintf(which, sizeof which, "solver=%s", solver);
    snprintf(cells, sizeof cells, "domain.cells=[%d,%d,%d]", edge, edge, edge);
    struct run_case run_case;
    const struct flow_case *flow_case;
    TRY(read_flow_case((struct case_source){"selftest", box, (const char *[]){which, cells}, 2},
                       &run_case, &flow_case, NULL, error));
    const status result = time_problem(tested, &flow_case->problem, tier, timing, error);
    case_free(&run_case);
    return result;
}

static status find_share(const struct tested_device *tested, const char *solver, orch_tier tier,
                         double *share, orch_error *detail)
{
    struct rate_timing smaller = {0}, larger = {0};
    int edge = 0;
    for (int i = 0; i < COUNT_OF(edges) && (i < 2 || larger.wall_seconds < long_step); i++) {
        struct rate_timing timing = {0};
        const status result = time_box(tested, solver, tier, edges[i], &timing, detail);
        if (result == STATUS_BAD_INPUT && i > 0) /* the device's memory ends here */
            break;
        TRY(result);
        smaller = larger;
        larger = timing;
        edge = edges[i];
    }
    /* The last two boxes have the same launches, so their difference has none. */
    double rate = larger.cells / larger.seconds;
    if (!tested->device->capabilities.is_host && edge < edges[COUNT_OF(edges) - 1])
        rate = fmax(rate, (larger.cells - smaller.cells) / (larger.seconds - smaller.seconds));
    *share = rate / larger.limit;
    error_set(detail, "%.1f MLUPS at %d^3: %.0f%% of the bandwidth, %.0f%% of the estimated limit",
              1e-6 * rate, edge, 1e-7 * rate * larger.bytes / tested->figures->bandwidth_gbs,
              100 * *share);
    return STATUS_OK;
}

static status check_rate(const struct tested_device *tested, const char *solver, orch_tier tier)
{
    const char *id = tested->device->id;
    char name[64];
    snprintf(name, sizeof name, "rate %s %s", solver, tier_name(tier));
    if (!tested->figures->tiers[tier].ok || isnan(tested->figures->bandwidth_gbs)) {
        checklist_add(tested->checklist, id, name, CHECK_SKIPPED, "a probe that it needs failed");
        return STATUS_OK;
    }
    orch_error detail;
    double share = 0;
    const status result = find_share(tested, solver, tier, &share, &detail);
    if (result != STATUS_OK)
        return checklist_settle(tested->checklist, id, name, result, &detail);
    const bool failed = share < failing_share && !tested->device->capabilities.is_host;
    checklist_add(tested->checklist, id, name,
                  failed               ? CHECK_FAILED
                  : share < slow_share ? CHECK_SLOW
                                       : CHECK_PASSED,
                  detail.message);
    return STATUS_OK;
}

status selftest_rates(const struct tested_device *tested)
{
    for (const struct solver_ops *const *solver = solvers; *solver; solver++) {
        TRY(check_rate(tested, (*solver)->name, TIER_F32));
        TRY(check_rate(tested, (*solver)->name, TIER_F64));
    }
    return STATUS_OK;
}
