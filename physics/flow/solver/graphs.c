#include "physics/flow/solver/graphs.h"

#include "physics/flow/solver/timing.h"

/* Beyond this the host queues kernels faster than any card runs them. */
enum { MOST_CELLS = 1 << 21 };

/* A recording costs a wait and several plain runs of its steps, so a solver makes one only when it
 * has lasted for this many steps and twice the recording's. Lazy loading is over by then, too. */
enum { STEPS_BEFORE_RECORDING = 8 };

/* A tile's solver lasts for one window. */
static bool is_worth_recording(const struct solver_setup *setup)
{
    const int64_t cells = region_cells(&setup->box.region);
    return setup->device->capabilities.graphs && cells <= MOST_CELLS &&
           cells == grid_cells(&setup->problem->grid) && !is_coupled(setup->problem) &&
           !problem_varies(setup->problem);
}

static bool ramps_are_over(const struct problem *problem, int64_t step)
{
    for (int face = 0; face < 6; face++)
        if ((double)step * problem->discrete.dt < problem->boundaries[face / 2][face % 2].ramp)
            return false;
    return true;
}

/* The longest recording that can come next, or -1. */
static int choose_recording(const struct step_graphs *graphs, const struct stepping *stepping,
                            const struct solver *solver, int64_t steps)
{
    if (graphs->disabled || !is_worth_recording(&solver->setup) ||
        solver->step % stepping->period != 0 ||
        !ramps_are_over(solver->setup.problem, solver->step))
        return -1;
    for (int index = 0; index < MAX_RECORDINGS; index++) {
        const int length = stepping->lengths[index];
        if (length > 0 && length <= steps &&
            graphs->steps_taken >= STEPS_BEFORE_RECORDING + 2 * length)
            return index;
    }
    return -1;
}

struct recorded_steps {
    const struct stepping *stepping;
    struct solver *solver;
    int count;
};

static status queue_steps(void *context, orch_error *error)
{
    const struct recorded_steps *steps = context;
    for (int step = 0; step < steps->count; step++)
        TRY(steps->stepping->step(steps->solver, error));
    return STATUS_OK;
}

static status record(struct step_graphs *graphs, const struct stepping *stepping,
                     struct solver *solver, int index, orch_error *error)
{
    struct recorded_steps steps = {stepping, solver, stepping->lengths[index]};
    const int64_t start = solver->step;
    const status result =
        device_record_graph(solver->setup.device, solver->setup.stream, queue_steps, &steps,
                            &graphs->recordings[index], error);
    solver->step = start;
    graphs->disabled = !graphs->recordings[index];
    return result;
}

status graphs_advance(struct step_graphs *graphs, const struct stepping *stepping,
                      struct solver *solver, int64_t steps, orch_error *error)
{
    for (const int64_t end = solver->step + steps; solver->step < end;) {
        const int64_t start = solver->step;
        const int index = choose_recording(graphs, stepping, solver, end - start);
        if (index < 0) {
            TRY(stepping->step(solver, error));
        } else if (!graphs->recordings[index]) {
            TRY(record(graphs, stepping, solver, index, error));
        } else {
            TRY(device_replay_graph(solver->setup.device, solver->setup.stream,
                                    graphs->recordings[index], error));
            solver->step += stepping->lengths[index];
        }
        graphs->steps_taken += solver->step - start;
    }
    return STATUS_OK;
}

void graphs_release(struct step_graphs *graphs, struct device *device)
{
    for (int index = 0; index < MAX_RECORDINGS; index++)
        device_destroy_graph(device, graphs->recordings[index]);
    *graphs = (struct step_graphs){0};
}
