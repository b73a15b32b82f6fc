#include "physics/flow/record/recorder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "physics/flow/coupled/couplings.h"
#include "physics/flow/record/state.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"

enum {
    STATE_FORMAT = 3,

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

static status plan_samples(struct recorder *recorder, orch_error *error)
{
    recorder->plan = sample_plan_create(&recorder->flow_case->problem, recorder->profile.axis,
                                        recorder->probes.term_count);
    if (!recorder->plan ||
        !(recorder->block = calloc(1, samples_bytes(recorder->plan, MOST_SLOTS))))
        return OUT_OF_MEMORY(error);
    probes_list_points(&recorder->probes, recorder->plan->points);
    return STATUS_OK;
}

static status set_up(struct recorder *recorder, const char *folder, orch_error *error)
{
    const struct flow_case *flow_case = recorder->flow_case;
    const struct problem *problem = &flow_case->problem;
    const int64_t tick = steps_per_tick(problem);

    recorder->check_interval = TICKS_PER_CHECK * tick;
    recorder->average_from = first_step_from(flow_case->output.average_from, problem->discrete.dt);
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
    TRY(probes_init(&recorder->probes, flow_case, recorder->warnings, error));
    TRY(openings_init(&recorder->openings, problem, error));
    TRY(scalar_record_init(&recorder->scalar, flow_case, error));
    return plan_samples(recorder, error);
}

status recorder_create(const struct flow_case *flow_case, const char *folder,
                       orch_warnings *warnings, struct recorder **created, orch_error *error)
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
    probes_free(&recorder->lines);
    openings_free(&recorder->openings);
    scalar_record_free(&recorder->scalar);
    free(recorder->means.sums);
    profile_free(&recorder->profile);
    loads_free(&recorder->loads);
    history_free(&recorder->box);
    free(recorder->block);
    free(recorder->plan);
    free(recorder->folder);
    free(recorder);
}

const struct sample_plan *recorder_plan(const struct recorder *recorder)
{
    return recorder->plan;
}

void recorder_largest_plan(const struct flow_case *flow_case, struct sample_plan *plan)
{
    const int axis = flow_case->output.profile_axis;
    *plan = (struct sample_plan){geometry_body_count(flow_case->problem.geometry), axis,
                                 axis == NO_AXIS ? 0 : flow_case->problem.grid.cells[axis],
                                 probes_most_points(flow_case)};
    plan->scalar_figures = has_scalar(&flow_case->problem) ? scalar_figures(plan->bodies) : 0;
}

double recorder_memory_bytes(const struct flow_case *flow_case, bool with_folder)
{
    const struct grid *grid = &flow_case->problem.grid;
    const struct output_request *output = &flow_case->output;
    const int axis = with_folder ? output->profile_axis : NO_AXIS;
    double bytes = sizeof(struct recorder) + history_memory_bytes(BOX_SIGNALS, MAX_BLOCKS) +
                   loads_memory_bytes(flow_case) + profile_memory_bytes(grid, axis);
    struct sample_plan plan;
    recorder_largest_plan(flow_case, &plan);
    bytes += (double)samples_bytes(&plan, MOST_SLOTS);
    bytes += scalar_record_bytes(&flow_case->problem);
    if (with_folder && output->mean_fields)
        bytes += means_memory_bytes(&flow_case->problem);
    if (with_folder && output->fields != 0)
        bytes += field_writer_memory_bytes(grid);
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

int64_t recorder_next_stop(const struct recorder *recorder, int64_t step)
{
    const struct output_request *output = &recorder->flow_case->output;
    const int64_t next = MIN(next_multiple(step, output->every),
                             next_multiple(step, recorder->folder ? output->fields : 0));
    return MIN(next, MIN(recorder->flow_case->steps, steady_next_step(&recorder->steady, step)));
}

int64_t recorder_next_step(const struct recorder *recorder, int64_t step)
{
    const int64_t next = MIN(next_multiple(step, recorder->check_interval),
                             next_multiple(step, load_interval(recorder)));
    return MIN(next, recorder_next_stop(recorder, step));
}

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
                              orch_error *error)
{
    const struct problem *problem = &recorder->flow_case->problem;
    recorder->unstable_step = step;
    memcpy(recorder->unstable_cell, cell, sizeof recorder->unstable_cell);
    char advice[640] = "";
    problem->solver->advise(problem, advice, sizeof advice);
    return FAIL(
        error, STATUS_UNSTABLE,
        "the flow went unstable by step %" PRId64 " (time %g), at cell %d:%d:%d. %s%s", step,
        (double)step * problem->discrete.dt, cell[0], cell[1], cell[2],
        step == 0 && openings_exist(&recorder->openings)
            ? "A sudden start can do that: give the inlets a ramp, or set initial.velocity. "
            : "",
        advice);
}

/* Nothing is measured twice. So a solver that has just imported its state, and knows no loads, is
 * not asked for them. */
static unsigned parts_wanted(const struct recorder *recorder, int64_t step, struct agenda due,
                             orch_occasion occasion)
{
    const bool asked = occasion >= ORCH_RECORD_CHECKED, last = occasion >= ORCH_RECORD_INTERRUPTED;
    unsigned parts = due.steady ? SAMPLE_SKETCH : 0;
    if ((due.sample || due.check || due.steady || due.fields || asked) &&
        step != recorder->totals_step)
        parts |= SAMPLE_TOTALS;
    if ((due.loads || due.sample || asked) && recorder->loads.bodies > 0 && step > 0 &&
        step != recorder->loads.step)
        parts |= SAMPLE_LOADS;
    if ((due.sample || last) && step != recorder->probes_step)
        parts |= SAMPLE_POINTS;
    if ((due.sample || due.steady || asked) && recorder->scalar.signals > 0)
        parts |= SAMPLE_SCALAR;
    if ((due.sample || asked) && step != recorder->openings.step &&
        openings_exist(&recorder->openings))
        parts |= SAMPLE_OPENINGS;
    if (((due.sample && step >= recorder->average_from) || last) &&
        recorder->profile.axis != NO_AXIS)
        parts |= SAMPLE_PROFILE;
    return parts;
}

static status take_totals(struct recorder *recorder, int64_t step, const struct flow_totals *totals,
                          orch_error *error)
{
    bool stable = totals->largest[FIELD_INSTABILITY] <= 1;
    for (int field = 0; field < FIELD_COUNT; field++)
        stable &= isfinite(totals->largest[field]);
    if (!stable)
        return report_unstable(recorder, step, totals->least_stable_cell, error);
    if (recorder->totals_step < 0)
        recorder->first_pressure_sum = totals->sum[FIELD_PRESSURE];
    recorder->totals = *totals;
    recorder->totals_step = step;
    return STATUS_OK;
}

/* Loads that are not finite bring the stability check forward. */
static status check_early(struct recorder *recorder, const struct pending_step *pending,
                          const struct flow_totals *found, const struct flow *flow,
                          orch_error *error)
{
    if (pending->parts & SAMPLE_SEARCH)
        return found->largest[FIELD_INSTABILITY] > 1
                   ? report_unstable(recorder, pending->step, found->least_stable_cell, error)
                   : STATUS_OK;
    if (pending->step == recorder->totals_step)
        return STATUS_OK;
    TRY(flow->queue(flow->context, 0, SAMPLE_TOTALS, error)); /* the flow is still at that step */
    TRY(flow->collect(flow->context, recorder->block, error));
    return take_totals(recorder, pending->step,
                       sample_in(recorder->plan, recorder->block, 0).totals, error);
}

static void hold_for_the_scalar(struct recorder *recorder)
{
    recorder->steady.is_held =
        recorder->scalar.signals > 0 && !(recorder->scalar.change < recorder->flow_case->steady);
}

static status take_scalar(struct recorder *recorder, const struct pending_step *pending,
                          const double *figures, orch_error *error)
{
    if (!scalar_record_take(&recorder->scalar, pending->step, figures)) {
        recorder->unstable_step = pending->step;
        return FAIL(error, STATUS_UNSTABLE,
                    "the scalar went unstable by step %" PRId64
                    ", so the flow is over twice as fast "
                    "as expected. Give reference.velocity, the largest speed of the run",
                    pending->step);
    }
    if (pending->due.steady)
        scalar_record_look(&recorder->scalar);
    hold_for_the_scalar(recorder);
    return STATUS_OK;
}

/* Stops an unstable flow before anything of it is kept. */
static status take_sample(struct recorder *recorder, const struct pending_step *pending,
                          struct sample sample, const struct flow *flow, orch_error *error)
{
    if (pending->parts & SAMPLE_TOTALS)
        TRY(take_totals(recorder, pending->step, sample.totals, error));
    if (pending->due.sample || pending->due.check)
        recorder->largest_speed =
            fmax(recorder->largest_speed, totals_largest_speed(&recorder->totals));
    if (pending->parts & SAMPLE_LOADS) {
        loads_take(&recorder->loads, pending->step, sample.loads);
        if (!loads_are_finite(sample.loads, recorder->loads.bodies))
            TRY(check_early(recorder, pending, sample.totals, flow, error));
    }
    if (pending->parts & SAMPLE_POINTS) {
        probes_take(&recorder->probes, sample.points);
        if (recorder->scalar.signals > 0)
            TRY(probes_read(&recorder->probes, flow, FIELD_SCALAR, 0, error));
        recorder->probes_step = pending->step;
    }
    if (pending->parts & SAMPLE_OPENINGS)
        openings_take(&recorder->openings, pending->step, sample.ends);
    if (pending->parts & SAMPLE_PROFILE)
        profile_take(&recorder->profile, recorder->plan, sample.profile);
    if (pending->parts & SAMPLE_SCALAR)
        TRY(take_scalar(recorder, pending, sample.scalar, error));
    if (pending->parts & SAMPLE_SKETCH)
        steady_look(&recorder->steady, pending->step, sample.sketch, flow->tier,
                    recorder->warnings);
    return STATUS_OK;
}

static void accumulate(struct recorder *recorder, int64_t step, struct agenda due)
{
    recorder->observed_step = MAX(recorder->observed_step, step);
    if (due.loads)
        loads_add_latest(&recorder->loads);
    if (due.check) {
        const struct box_means means = recorder_means(recorder);
        const double signals[BOX_SIGNALS] = {
            [SIGNAL_ENERGY] = means.energy, [SIGNAL_DISSIPATION] = means.dissipation};
        history_add(&recorder->box, step, signals);
    }
    if (due.sample && openings_exist(&recorder->openings))
        openings_add_latest(&recorder->openings);
    if (due.sample && recorder->scalar.signals > 0)
        history_add(&recorder->scalar.history, step, recorder->scalar.latest);
    if (due.sample && step >= recorder->average_from)
        profile_add(&recorder->profile, step);
}

status recorder_catch_up(struct recorder *recorder, const struct flow *flow, orch_error *error)
{
    const int count = recorder->pending_count;
    recorder->pending_count = 0;
    if (count > 0)
        TRY(flow->collect(flow->context, recorder->block, error));
    for (int slot = 0; slot < count; slot++) {
        const struct pending_step *pending = &recorder->pending[slot];
        TRY(take_sample(recorder, pending, sample_in(recorder->plan, recorder->block, slot), flow,
                        error));
        accumulate(recorder, pending->step, pending->due);
    }
    return STATUS_OK;
}

static status write_sample(struct recorder *recorder, int64_t step, orch_error *error)
{
    if (step == recorder->written_step)
        return STATUS_OK;
    recorder->written_step = step;
    return files_add_sample(recorder, error);
}

/* A flow that has settled is its own mean, and so is one that has no sample to average. */
static status write_means(struct recorder *recorder, int64_t step, const struct flow *flow,
                          bool steady, orch_error *error)
{
    const struct problem *problem = &recorder->flow_case->problem;
    if (recorder->means.samples > 0 && !steady)
        return means_write(&recorder->means, problem, step, recorder->folder, error);
    struct mean_fields last = {0};
    status result = means_add(&last, problem, step, flow, error);
    if (result == STATUS_OK)
        result = means_write(&last, problem, step, recorder->folder, error);
    free(last.sums);
    return result;
}

static status conclude(struct recorder *recorder, int64_t step, const struct flow *flow, bool over,
                       orch_error *error)
{
    const struct flow_case *flow_case = recorder->flow_case;
    const bool steady = steady_reached(&recorder->steady);
    TRY(write_sample(recorder, step, error));
    TRY(profile_write(&recorder->profile, recorder->folder,
                      steady ? INT64_MAX : recorder->average_from, error));
    TRY(lines_write(&recorder->lines, flow_case, flow, recorder->folder, error));
    if (recorder->folder && flow_case->output.mean_fields)
        TRY(write_means(recorder, step, flow, steady, error));
    TRY(recorder_sync(recorder, error));
    if (over && flow_case->steady > 0 && !steady)
        orch_warn(recorder->warnings,
                  "not converged: the run reached its end, step %" PRId64 ", before the velocity's "
                  "remaining change fell below time.steady = %g",
                  step, flow_case->steady);
    if (over && flow_case->output.fields != 0)
        TRY(files_add_fields(recorder, step, flow, error));
    return recorder->field_writer ? field_writer_wait(recorder->field_writer, error) : STATUS_OK;
}

static status write_files(struct recorder *recorder, int64_t step, const struct flow *flow,
                          struct agenda due, orch_occasion occasion, orch_error *error)
{
    if (due.sample) {
        TRY(write_sample(recorder, step, error));
        recorder->sampled_step = step;
    }
    if (due.sample && step >= recorder->average_from && recorder->folder &&
        recorder->flow_case->output.mean_fields)
        TRY(means_add(&recorder->means, &recorder->flow_case->problem, step, flow, error));
    if (due.fields)
        TRY(files_add_fields(recorder, step, flow, error));
    else if (flow->spool)
        TRY(spool_check(flow->spool, error));
    if (occasion < ORCH_RECORD_INTERRUPTED)
        return STATUS_OK;
    return conclude(recorder, step, flow, occasion == ORCH_RECORD_END, error);
}

/* At the start, and when a run goes on from a last sample that was not due. */
static status rewind_if_needed(struct recorder *recorder, int64_t step, orch_error *error)
{
    const bool goes_on =
        step > recorder->written_step && recorder->written_step > recorder->sampled_step;
    if (recorder->observed_step >= 0 && !goes_on)
        return STATUS_OK;
    TRY(files_rewind(recorder, error));
    recorder->written_step = recorder->sampled_step;
    return STATUS_OK;
}

status recorder_observe(struct recorder *recorder, int64_t step, const struct flow *flow,
                        orch_occasion occasion, orch_error *error)
{
    if (step >= recorder->flow_case->steps)
        occasion = ORCH_RECORD_END;
    TRY(rewind_if_needed(recorder, step, error));
    recorder->unstable_step = -1;
    const struct agenda due = due_at(recorder, step);
    const bool can_wait = occasion == ORCH_RECORD_IN_PASSING && !due.sample && !due.steady &&
                          !(due.fields && recorder->folder) &&
                          recorder->pending_count + 1 < flow->slots;
    unsigned parts = parts_wanted(recorder, step, due, occasion);
    if (parts == SAMPLE_LOADS && can_wait)
        parts |= SAMPLE_SEARCH;
    if (parts) {
        TRY(flow->queue(flow->context, recorder->pending_count, parts, error));
        recorder->pending[recorder->pending_count++] = (struct pending_step){step, due, parts};
    }
    if (can_wait)
        return STATUS_OK;

    TRY(recorder_catch_up(recorder, flow, error));
    recorder->observed_step = MAX(recorder->observed_step, step);
    const double start = wall_seconds();
    const status result = write_files(recorder, step, flow, due, occasion, error);
    recorder->output_seconds += wall_seconds() - start;
    return result;
}

double recorder_output_seconds(const struct recorder *recorder)
{
    return recorder->output_seconds;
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
    int format = STATE_FORMAT;
    code_bounded(coder, &format, 1, STATE_FORMAT);
    code_integer(coder, &recorder->observed_step);
    code_integer(coder, &recorder->sampled_step);
    code_integer(coder, &recorder->totals_step);
    code_reals(coder, recorder->totals.sum, FIELD_COUNT);
    code_reals(coder, recorder->totals.largest, FIELD_COUNT);
    code_reals(coder, &recorder->first_pressure_sum, 1);
    if (format == 1 && recorder->flow_case->problem.statics.level != 0) { /* it held the level */
        recorder->totals.sum[FIELD_PRESSURE] -= recorder->first_pressure_sum;
        recorder->first_pressure_sum = 0;
    }
    code_reals(coder, &recorder->largest_speed, 1);
    history_code(&recorder->box, coder);
    loads_code(&recorder->loads, coder);
    profile_code(&recorder->profile, coder);
    steady_code(&recorder->steady, coder);
    if (format < 3)
        return;
    if (openings_exist(&recorder->openings))
        history_code(&recorder->openings.history, coder);
    scalar_record_code(&recorder->scalar, coder);
    means_code(&recorder->means, &recorder->flow_case->problem, coder);
}

status recorder_save(const struct recorder *recorder, struct bytes *state, orch_error *error)
{
    struct coder coder = {.saved = state};
    code_state((struct recorder *)recorder, &coder); /* which only reads it */
    return coder.failed ? OUT_OF_MEMORY(error) : STATUS_OK;
}

status recorder_restore(struct recorder *recorder, const struct bytes *state, orch_error *error)
{
    struct coder coder = {.loaded = state};
    code_state(recorder, &coder);
    if (coder.failed || coder.position != state->size)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the saved statistics are of another case, or of another version");
    recorder->written_step = recorder->sampled_step;
    recorder->unstable_step = recorder->probes_step = recorder->openings.step =
        recorder->scalar.step = -1;
    hold_for_the_scalar(recorder);
    if (!recorder->flow_case->output.mean_fields ||
        recorder->means.first_step < recorder->average_from)
        recorder->means.samples = 0; /* they begin again */
    recorder->pending_count = 0;
    return files_rewind(recorder, error);
}
