#include "commands/bench/solver_rounds.h"

#include <math.h>
#include <pthread.h>

#include "devices/calibration/bandwidth.h"
#include "devices/fft/yardstick.h"
#include "devices/registry/discovery.h"
#include "support/common.h"
#include "support/numbers.h"

static const double run_seconds = 0.2;

struct session {
    const struct rounds_request *request;
    struct device *device;
    struct stream *stream;
    struct event *start, *end;
    struct fft_yardstick *yardstick;
    struct solver *solvers[TIER_COUNT];
    int steps[TIER_COUNT]; /* in a run; even, since in-place steps come in two kinds */
    double sweep_bytes;
};

double rounds_solver_bytes(const struct problem *problem, orch_tier tier,
                           const struct capabilities *capabilities)
{
    const orch_box box = grid_box(&problem->grid);
    return problem->solver->memory_bytes(problem, &box, tier, capabilities);
}

double rounds_sweep_bytes(double solver_bytes)
{
    return MIN(solver_bytes, 0x1p30);
}

/* By the device's clock. */
static status time_steps(struct session *session, orch_tier tier, double *step_seconds,
                         orch_error *error)
{
    struct device *device = session->device;
    struct solver *solver = session->solvers[tier];
    TRY(device->ops->record(device, session->stream, session->start, error));
    TRY(solver->ops->advance(solver, session->steps[tier], error));
    TRY(device->ops->record(device, session->stream, session->end, error));
    TRY(device->ops->wait_event(device, session->end, error));
    TRY(device->ops->elapsed(device, session->start, session->end, step_seconds, error));
    *step_seconds /= session->steps[tier];
    return STATUS_OK;
}

/* Warms the solver up, with runs that grow until they are long enough to time. */
static status prepare_tier(struct session *session, orch_tier tier, orch_error *error)
{
    const struct problem *problem = session->request->problem;
    const struct solver_setup setup = {.problem = problem,
                                       .box = grid_box(&problem->grid),
                                       .device = session->device,
                                       .stream = session->stream,
                                       .tier = tier,
                                       .first_lane = true,
                                       .warnings = session->request->warnings};
    TRY(problem->solver->create(&setup, &session->solvers[tier], error));
    TRY(problem->solver->initialise(session->solvers[tier], error));
    const double bytes = rounds_solver_bytes(problem, tier, &session->device->capabilities);
    session->sweep_bytes = MAX(session->sweep_bytes, rounds_sweep_bytes(bytes));
    for (session->steps[tier] = 2;; session->steps[tier] *= 2) {
        const double begun = wall_seconds();
        TRY(time_steps(session, tier, &(double){0}, error));
        const bool enough_for_passes = session->steps[tier] >= 16; /* of several steps each */
        if (wall_seconds() - begun > (enough_for_passes ? run_seconds / 2 : 5 * run_seconds))
            return STATUS_OK;
    }
}

static status prepare(struct session *session, orch_error *error)
{
    struct device *device = session->device;
    const struct problem *problem = session->request->problem;
    TRY(device->ops->adopt_thread(device, error));
    TRY(device->ops->create_stream(device, &session->stream, error));
    TRY(device->ops->create_event(device, &session->start, error));
    TRY(device->ops->create_event(device, &session->end, error));
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++)
        if (session->request->tiers[tier])
            TRY(prepare_tier(session, tier, error));

    /* Last, so that the solvers' own plans gain nothing from what FFTW learns here. */
    if (device->capabilities.is_host && problem->solver->reach(problem) == REACH_EVERYWHERE)
        TRY(fft_yardstick_create(problem->grid.cells, device->threads, &session->yardstick, error));
    return STATUS_OK;
}

static double poisson_seconds(struct fft_yardstick *yardstick)
{
    if (!yardstick)
        return NAN;
    fft_yardstick_seconds(yardstick);
    double seconds = 0;
    int solves = 0;
    for (; seconds < run_seconds / 2; solves++)
        seconds += fft_yardstick_seconds(yardstick);
    return seconds / solves;
}

static status measure(struct session *session, struct tier_rounds rounds[TIER_COUNT],
                      orch_error *error)
{
    TRY(prepare(session, error));
    for (int round = 0; round < ROUNDS; round++) {
        struct bandwidth bandwidth;
        TRY(bandwidth_measure(session->device, session->stream, (size_t)session->sweep_bytes, 3,
                              &bandwidth, error));
        const double poisson = poisson_seconds(session->yardstick);
        for (orch_tier tier = 0; tier < TIER_COUNT; tier++) {
            if (!session->solvers[tier])
                continue;
            TRY(time_steps(session, tier, &rounds[tier].step_seconds[round], error));
            rounds[tier].bandwidth_gbs[round] = bandwidth.gbs;
            rounds[tier].poisson_seconds[round] = poisson;
        }
    }
    return STATUS_OK;
}

static status open_and_measure(const struct rounds_request *request,
                               struct tier_rounds rounds[TIER_COUNT], orch_error *error)
{
    struct session session = {.request = request};
    TRY(device_open(request->device, &(struct device_options){.threads = request->threads},
                    &session.device, error));
    const status result = measure(&session, rounds, error);

    struct device *device = session.device;
    if (session.yardstick)
        fft_yardstick_destroy(session.yardstick);
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++)
        if (session.solvers[tier])
            request->problem->solver->destroy(session.solvers[tier]);
    device->ops->destroy_event(device, session.start);
    device->ops->destroy_event(device, session.end);
    device->ops->destroy_stream(device, session.stream);
    device_close(device);
    return result;
}

struct rounds_job {
    const struct rounds_request *request;
    struct tier_rounds *rounds;
    orch_error *error;
    status result;
};

static void *run_rounds_job(void *argument)
{
    struct rounds_job *job = argument;
    const locale_t previous = c_locale_enter();
    job->result = open_and_measure(job->request, job->rounds, job->error);
    c_locale_leave(previous);
    return NULL;
}

/* On a thread of its own, because the device binds it and its OpenMP helpers to cores. */
status solver_rounds(const struct rounds_request *request, struct tier_rounds rounds[TIER_COUNT],
                     orch_error *error)
{
    struct rounds_job job = {request, rounds, error};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_rounds_job, &job) != 0)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot start a thread for %s", request->device);
    pthread_join(thread, NULL);
    return job.result;
}
