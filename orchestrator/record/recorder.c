#include "orchestrator/record/recorder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "orchestrator/record/scan.h"
#include "orchestrator/record/state.h"
#include "support/common.h"

enum {
    STATE_FORMAT = 1,

    /* The recorder's own clock ticks when the flow has moved about one cell. Loads are sampled at
     * every tick. */
    LONGEST_TICK = 10, /* steps */
    TICKS_PER_SKETCH = 5,
    TICKS_PER_CHECK = 20,
};

static int64_t steps_per_tick(const struct problem *problem)
{
    double cell = INFINITY;
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        cell = fmin(cell, problem->grid.spacing[axis]);
    const double steps = cell / (problem->reference.speed * problem->discrete.dt);
    return (int64_t)fmax(fmin(round(steps), LONGEST_TICK), 1);
}

static status set_up(struct recorder *recorder, const char *folder, struct error *error)
{
    const struct flow_case *flow_case = recorder->flow_case;
    const struct problem *problem = &flow_case->problem;
    const int64_t tick = steps_per_tick(problem);
    const double from = flow_case->output.average_from / problem->discrete.dt;
    recorder->check_interval = TICKS_PER_CHECK * tick;
    recorder->average_from = (int64_t)fmin(ceil(from * (1 - 1e-12)), 0x1p62);
    recorder->observed_step = recorder->sampled_step = recorder->totals_step = -1;
    recorder->unstable_step = -1;
    recorder->written_step = recorder->probes_step = -1;
    steady_init(&recorder->steady, flow_case, TICKS_PER_SKETCH * tick);
    if ((folder && !(recorder->folder = strdup(folder))) ||
        !history_init(&recorder->box, BOX_SIGNALS, MAX_BLOCKS) ||
        !loads_init(&recorder->loads, flow_case, tick) ||
        !profile_init(&recorder->profile, problem,
                      folder ? flow_case->output.profile_axis : NO_AXIS))
        return OUT_OF_MEMORY(error);
    return probes_init(&recorder->probes, flow_case, recorder->warnings, error);
}

status recorder_create(const struct flow_case *flow_case, const char *folder,
                       struct warnings *warnings, struct recorder **created, struct error *error)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    *created = NULL;
    if (!recorder)
        return OUT_OF_MEMORY(error);
    recorder->flow_case = flow_case;
    recorder->warnings = warnings;
    const status result = set_up(recorder, folder, error);
    if (result == STATUS_OK)
        *created = recorder;
    else
        recorder_destroy(recorder);
    return result;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    files_close(recorder);
    probes_free(&recorder->probes);
    profile_free(&recorder->profile);
    loads_free(&recorder->loads);
    history_free(&recorder->box);
    free(recorder->folder);
    free(recorder);
}

double recorder_memory_bytes(const struct flow_case *flow_case, bool with_folder)
{
    const struct grid *grid = &flow_case->problem.grid;
    const struct output_request *output = &flow_case->output;
    const int axis = with_folder ? output->profile_axis : NO_AXIS;
    double bytes = sizeof(struct recorder) + history_memory_bytes(BOX_SIGNALS, MAX_BLOCKS) +
                   loads_memory_bytes(flow_case) + profile_memory_bytes(grid, axis);
    if (flow_case->steady > 0 || axis != NO_AXIS)
        bytes += scan_memory_bytes(grid);
    if (with_folder && output->fields != 0)
        bytes += field_writer_memory_bytes(grid, output->fields > 0);
    return bytes;
}

/* An interval that is not positive never comes round. */
static int64_t next_multiple(int64_t step, int64_t interval)
{
    return interval > 0 ? step - step % interval + interval : INT64_MAX;
}

static bool is_multiple(int64_t step, int64_t interval)
{
    return interval > 0 && step % interval == 0;
}

static int64_t load_interval(const struct recorder *recorder)
{
    return recorder->loads.bodies > 0 ? recorder->loads.interval : 0;
}

int64_t recorder_next_step(const struct recorder *recorder, int64_t step)
{
    const struct flow_case *flow_case = recorder->flow_case;
    const int64_t intervals[] = {flow_case->output.every, recorder->check_interval,
                                 load_interval(recorder),
                                 recorder->folder ? flow_case->output.fields : 0};
    int64_t next = MIN(flow_case->steps, steady_next_step(&recorder->steady, step));
    for (int i = 0; i < COUNT_OF(intervals); i++)
        next = MIN(next, next_multiple(step, intervals[i]));
    return next;
}

struct agenda {
    bool sample, check, loads, steady, fields;
};

static struct agenda due_at(const struct recorder *recorder, int64_t step)
{
    const struct output_request *output = &recorder->flow_case->output;
    if (step <= recorder->observed_step)
        return (struct agenda){0};
    return (struct agenda){
        .sample = is_multiple(step, output->every),
        .check = is_multiple(step, recorder->check_interval),
        .loads = step > 0 && is_multiple(step, load_interval(recorder)),
        .steady = steady_next_step(&recorder->steady, step - 1) == step,
        .fields = is_multiple(step, output->fields),
    };
}

static status report_unstable(struct recorder *recorder, int64_t step, const int cell[3],
                              struct error *error)
{
    const struct problem *problem = &recorder->flow_case->problem;
    recorder->unstable_step = step;
    memcpy(recorder->unstable_cell, cell, sizeof recorder->unstable_cell);
    char advice[640] = "";
    problem->solver->advise(problem, advice, sizeof advice);
    return FAIL(error, STATUS_UNSTABLE,
                "the flow went unstable by step %" PRId64 " (time %g), at cell %d:%d:%d. %s", step,
                (double)step * problem->discrete.dt, cell[0], cell[1], cell[2], advice);
}

static status read_totals(struct recorder *recorder, int64_t step, const struct flow *flow,
                          struct error *error)
{
    if (step == recorder->totals_step)
        return STATUS_OK;
    struct flow_totals totals = {0};
    TRY(flow->totals(flow->context, &totals, error));
    bool stable = totals.largest[FIELD_INSTABILITY] <= 1;
    for (int field = 0; field < FIELD_COUNT; field++)
        stable &= isfinite(totals.largest[field]);
    if (!stable)
        return report_unstable(recorder, step, totals.least_stable_cell, error);
    if (recorder->totals_step < 0)
        recorder->first_pressure_sum = totals.sum[FIELD_PRESSURE];
    recorder->totals = totals;
    recorder->totals_step = step;
    return STATUS_OK;
}

/* Reads what the step needs, and stops an unstable flow before anything of it is kept. */
static status measure(struct recorder *recorder, int64_t step, const struct flow *flow,
                      struct agenda due, bool asked, struct error *error)
{
    const bool due_totals = due.sample || due.check || due.steady || due.fields;
    if (due_totals || asked)
        TRY(read_totals(recorder, step, flow, error));
    if (due.sample || due.check)
        recorder->largest_speed =
            fmax(recorder->largest_speed, totals_largest_speed(&recorder->totals));
    if ((due.loads || due.sample || asked) && step > 0) {
        TRY(loads_read(&recorder->loads, step, flow, error));
        if (!loads_are_finite(&recorder->loads))
            TRY(read_totals(recorder, step, flow, error));
    }
    return STATUS_OK;
}

static status write_sample(struct recorder *recorder, int64_t step, const struct flow *flow,
                           struct error *error)
{
    if (step != recorder->probes_step)
        TRY(probes_read(&recorder->probes, flow, error));
    recorder->probes_step = step;
    if (step == recorder->written_step)
        return STATUS_OK;
    recorder->written_step = step;
    return files_add_sample(recorder, error);
}

static status accumulate(struct recorder *recorder, int64_t step, const struct flow *flow,
                         struct agenda due, struct error *error)
{
    if (due.loads)
        loads_add_latest(&recorder->loads);
    if (due.check) {
        const struct box_means means = recorder_means(recorder);
        const double signals[BOX_SIGNALS] = {
            [SIGNAL_ENERGY] = means.energy, [SIGNAL_DISSIPATION] = means.dissipation};
        history_add(&recorder->box, step, signals);
    }
    if (due.steady)
        TRY(steady_look(&recorder->steady, step, flow, recorder->warnings, error));
    if (due.sample) {
        TRY(write_sample(recorder, step, flow, error));
        recorder->sampled_step = step;
    }
    if (due.sample && step >= recorder->average_from)
        TRY(profile_add(&recorder->profile, step, flow, error));
    if (due.fields)
        return files_add_fields(recorder, step, flow, error);
    return recorder->field_writer ? field_writer_check(recorder->field_writer, error) : STATUS_OK;
}

static status conclude(struct recorder *recorder, int64_t step, const struct flow *flow, bool over,
                       struct error *error)
{
    const struct flow_case *flow_case = recorder->flow_case;
    const bool steady = steady_reached(&recorder->steady);
    TRY(write_sample(recorder, step, flow, error));
    TRY(profile_write(&recorder->profile, recorder->folder,
                      steady ? INT64_MAX : recorder->average_from, flow, error));
    TRY(recorder_sync(recorder, error));
    if (!over)
        return STATUS_OK;
    if (flow_case->steady > 0 && !steady)
        warn(recorder->warnings,
             "not converged: the run reached its end, step %" PRId64 ", before the velocity's "
             "remaining change fell below time.steady = %g",
             step, flow_case->steady);
    if (flow_case->output.fields != 0)
        TRY(files_add_fields(recorder, step, flow, error));
    return recorder->field_writer ? field_writer_wait(recorder->field_writer, error) : STATUS_OK;
}

status recorder_observe(struct recorder *recorder, int64_t step, const struct flow *flow,
                        enum occasion occasion, struct error *error)
{
    if (step >= recorder->flow_case->steps)
        occasion = OBSERVE_END;
    const bool first = recorder->observed_step < 0;
    const bool goes_on =
        step > recorder->written_step && recorder->written_step > recorder->sampled_step;
    if (first || goes_on) {
        TRY(files_rewind(recorder, error));
        recorder->written_step = recorder->sampled_step;
    }
    const struct agenda due = due_at(recorder, step);
    recorder->unstable_step = -1;
    TRY(measure(recorder, step, flow, due, occasion >= OBSERVE_CHECKED, error));
    recorder->observed_step = MAX(recorder->observed_step, step);
    TRY(accumulate(recorder, step, flow, due, error));
    if (occasion < OBSERVE_INTERRUPTED)
        return STATUS_OK;
    return conclude(recorder, step, flow, occasion == OBSERVE_END, error);
}

struct recorder_summary recorder_summary(const struct recorder *recorder)
{
    struct recorder_summary summary = {
        .step = recorder->totals_step,
        .totals = recorder->totals,
        .largest_speed = fmax(recorder->largest_speed, totals_largest_speed(&recorder->totals)),
        .steady = steady_reached(&recorder->steady),
        .unstable_step = recorder->unstable_step,
    };
    memcpy(summary.unstable_cell, recorder->unstable_cell, sizeof summary.unstable_cell);
    return summary;
}

static void code_state(struct recorder *recorder, struct coder *coder)
{
    code_bounded(coder, &(int){STATE_FORMAT}, STATE_FORMAT, STATE_FORMAT);
    code_integer(coder, &recorder->observed_step);
    code_integer(coder, &recorder->sampled_step);
    code_integer(coder, &recorder->totals_step);
    code_reals(coder, recorder->totals.sum, FIELD_COUNT);
    code_reals(coder, recorder->totals.largest, FIELD_COUNT);
    code_reals(coder, &recorder->first_pressure_sum, 1);
    code_reals(coder, &recorder->largest_speed, 1);
    history_code(&recorder->box, coder);
    loads_code(&recorder->loads, coder);
    profile_code(&recorder->profile, coder);
    steady_code(&recorder->steady, coder);
}

status recorder_save(const struct recorder *recorder, struct bytes *state, struct error *error)
{
    struct coder coder = {.saved = state};
    code_state((struct recorder *)recorder, &coder); /* which only reads it */
    return coder.failed ? OUT_OF_MEMORY(error) : STATUS_OK;
}

status recorder_restore(struct recorder *recorder, const struct bytes *state, struct error *error)
{
    struct coder coder = {.loaded = state};
    code_state(recorder, &coder);
    if (coder.failed || coder.position != state->size)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the saved statistics are of another case, or of another version");
    recorder->written_step = recorder->sampled_step;
    recorder->unstable_step = recorder->probes_step = -1;
    return files_rewind(recorder, error);
}
