/* Redundant mode: two lanes run the whole trajectory, and their difference is rounding, chaos or a
 * fault. */
#include <math.h>
#include <stdlib.h>

#include "orchestrator/modes/agreement.h"
#include "orchestrator/modes/inquiry.h"
#include "orchestrator/modes/modes.h"
#include "orchestrator/report/phrases.h"
#include "support/common.h"
#include "support/json.h"

/* An error is looked into when it is JUMP times the recent ones, or has crept to CREEP times the
 * last that was. Suspicion is cheap, since only a replay convicts. */
#define JUMP 8.0
#define CREEP 1000.0
#define FORGETTING 0.9
#define ROUNDOFFS_A_ROOT_STEP 16.0

struct redundant {
    struct monitor monitor;
    bool same_history; /* the lanes' states have so far been made in one tier */
    double recent_error, cleared_error;
    int inquiries;
    struct fault fault;
};

static status begin(struct run *run)
{
    struct redundant *redundant = run->mode_state = calloc(1, sizeof *redundant);
    return redundant ? monitor_open(&redundant->monitor, run) : OUT_OF_MEMORY(run->error);
}

static void end(struct run *run)
{
    struct redundant *redundant = run->mode_state;
    monitor_close(&redundant->monitor);
    free(redundant);
}

static bool has_vendor_arithmetic(const struct run *run)
{
    const struct solver *first = run->lanes[0].solver, *second = run->lanes[1].solver;
    return first && second && !(first->portable_bits && second->portable_bits);
}

static bool promises_same_bits(const struct run *run, const struct redundant *redundant)
{
    return redundant->same_history && run->lanes[0].tier == run->lanes[1].tier &&
           run->plan.mirror_axis == NO_AXIS && !has_vendor_arithmetic(run);
}

static bool is_suspect(const struct run *run, const struct redundant *redundant, double error)
{
    if (promises_same_bits(run, redundant))
        return error > 0;
    if (redundant->monitor.step < 0)
        return false;
    const double steps = (double)(run->step - redundant->monitor.step);
    const double rounding =
        ROUNDOFFS_A_ROOT_STEP * monitor_roundoff(&redundant->monitor) * sqrt(steps);
    return error > JUMP * redundant->recent_error + rounding ||
           error > CREEP * MAX(redundant->cleared_error, rounding);
}

static status is_stable(struct lane *lane, void *context, struct error *error)
{
    struct flow_totals totals;
    TRY(lane_totals(lane, &lane->solver->setup.box.region, &totals, error));
    ((bool *)context)[lane->index] = totals_are_stable(&totals);
    return STATUS_OK;
}

static const char *culprit(const struct run *run, const struct fault *fault)
{
    if (fault->unrepeatable[0] == fault->unrepeatable[1])
        return NULL;
    return run->lanes[fault->unrepeatable[1]].worker->device->id;
}

static status convict(struct run *run, const struct fault *fault)
{
    const int dimensions = run->plan.flow_case.problem.grid.dimensions;
    const struct short_text cell = phrase_cell(fault->cell, dimensions);
    const char *device = culprit(run, fault);
    if (fault->repeats)
        error_set(run->error,
                  "in step %lld, at cell %s, the lanes part by %.2g from one and the same state. "
                  "It happens every time, so look for a bug, or for a device that always computes "
                  "this wrongly",
                  (long long)fault->step, cell.text, fault->error);
    else
        error_set(run->error,
                  "after step %lld and by step %lld the lanes parted by %.2g, most at cell %s. In "
                  "a replay %s did not repeat itself, so the fault was transient",
                  (long long)fault->after, (long long)fault->step, fault->error, cell.text,
                  device ? device : "each device");
    json_t *event = run_event(run, "fault", fault->step, fault->cell, device, "A fault: %s.",
                              run->error->message);
    json_object_set_new(event, "error", json_figure(fault->error));
    return STATUS_CHECK_FAILED;
}

/* Returns STATUS_UNSTABLE if both lanes have blown up, which is the flow's doing. */
static status examine(struct run *run, struct redundant *redundant,
                      const struct comparison *suspect)
{
    bool stable[2];
    TRY(lanes_call(run->lanes, 2, is_stable, stable, run->error));
    if (!stable[0] && !stable[1])
        return run_observe(run, OBSERVE_CHECKED);

    const double tolerance = promises_same_bits(run, redundant) ? 0 : run->plan.casting.tolerance;
    TRY(inquire(run, &redundant->monitor, suspect, tolerance, &redundant->fault));
    redundant->inquiries++;
    redundant->cleared_error = MAX(redundant->cleared_error, MIN(suspect->error, 1));
    return STATUS_OK;
}

static status compare(struct run *run, struct redundant *redundant)
{
    struct comparison comparison;
    TRY(monitor_measure(&redundant->monitor, run, &comparison));
    if (is_suspect(run, redundant, comparison.error))
        TRY(examine(run, redundant, &comparison));
    TRY(monitor_record(&redundant->monitor, run, &comparison));
    redundant->recent_error = MAX(MIN(comparison.error, 1), FORGETTING * redundant->recent_error);
    return redundant->fault.found ? convict(run, &redundant->fault) : STATUS_OK;
}

static status after_leg(struct run *run, bool settle)
{
    struct redundant *redundant = run->mode_state;
    return monitor_is_due(&redundant->monitor, run, settle) ? compare(run, redundant) : STATUS_OK;
}

/* A flipped bit can blow one lane up. */
static status on_unstable(struct run *run)
{
    const struct error instability = *run->error;
    TRY(after_leg(run, true));
    *run->error = instability;
    return STATUS_UNSTABLE;
}

static bool vouches(const struct run *run)
{
    const struct redundant *redundant = run->mode_state;
    return redundant->monitor.step == run->step;
}

static json_t *save(const struct run *run)
{
    const struct redundant *redundant = run->mode_state;
    return json_pack("{s:o, s:b, s:f, s:f, s:i}", "monitor", monitor_save(&redundant->monitor),
                     "same_bits", promises_same_bits(run, redundant), "recent_error",
                     redundant->recent_error, "cleared_error", redundant->cleared_error,
                     "inquiries", redundant->inquiries);
}

static status restore(struct run *run, const json_t *saved)
{
    struct redundant *redundant = run->mode_state;
    redundant->same_history = !saved || json_is_true(json_at(saved, "same_bits"));
    redundant->recent_error = json_number_value(json_at(saved, "recent_error"));
    redundant->cleared_error = json_number_value(json_at(saved, "cleared_error"));
    redundant->inquiries = (int)json_integer_value(json_at(saved, "inquiries"));
    TRY(monitor_restore(&redundant->monitor, run, json_at(saved, "monitor")));
    redundant->monitor.step = run->step > 0 ? run->step : redundant->monitor.step;
    return STATUS_OK;
}

static json_t *differences_json(const struct run *run, const struct redundant *redundant)
{
    json_t *differs = json_array();
    if (run->lanes[0].tier != run->lanes[1].tier)
        json_array_append_new(differs, json_string("tier"));
    json_array_append_new(differs, json_string("device"));
    if (run->plan.mirror_axis != NO_AXIS)
        json_array_append_new(differs, json_sprintf("mirror-%c", 'x' + run->plan.mirror_axis));
    if (has_vendor_arithmetic(run))
        json_array_append_new(differs, json_string("vendor-library"));
    if (!redundant->same_history && json_array_size(differs) == 1)
        json_array_append_new(differs, json_string("history"));
    return differs;
}

static json_t *fault_json(const struct run *run, const struct fault *fault)
{
    int upper[3];
    for (int axis = 0; axis < 3; axis++)
        upper[axis] = fault->extent.lower[axis] + fault->extent.size[axis] - 1;
    return json_pack("{s:I, s:o, s:o, s:b, s:[I, I], s:{s:o, s:o}, s:s?}", "step",
                     (json_int_t)fault->step, "cell", json_integers(fault->cell, 3), "error",
                     json_figure(fault->error), "repeats", fault->repeats, "interval",
                     (json_int_t)fault->after, (json_int_t)fault->step, "region", "min",
                     json_integers(fault->extent.lower, 3), "max", json_integers(upper, 3),
                     "device", culprit(run, fault));
}

static status report(struct run *run, bool complete)
{
    const struct redundant *redundant = run->mode_state;
    if (!monitor_has_evidence(&redundant->monitor) || !complete)
        return STATUS_OK;
    json_t *noise = monitor_json(&redundant->monitor, run);
    json_object_set_new(run->command->json, "noise", noise);
    json_object_update_new(noise,
                           json_pack("{s:o, s:b, s:i}", "differs", differences_json(run, redundant),
                                     "same_bits_promised", promises_same_bits(run, redundant),
                                     "inquiries", redundant->inquiries));
    if (redundant->fault.found) {
        json_object_update_new(noise, json_pack("{s:s, s:o, s:n, s:n, s:n}", "verdict", "fault",
                                                "first_fault", fault_json(run, &redundant->fault),
                                                "growth_rate", "horizon", "fit"));
        return STATUS_OK;
    }

    json_t *second = recorder_results(run->lanes[1].recorder, &run->plan.survey);
    const struct two_results results = {json_at(run->command->json, "results"), second,
                                        run->plan.mirror_axis};
    /* Neither equal bits nor a common past say how many digits are right. */
    if (!promises_same_bits(run, redundant) && redundant->monitor.since == 0)
        json_object_set_new(noise, "result_digits",
                            agreement_digits(&results, monitor_most_digits(&redundant->monitor)));
    if (strcmp(json_text_at(noise, "verdict"), "chaotic") == 0)
        json_object_set_new(noise, "time_averages", agreement_of_averages(&results));
    json_decref(second);
    return STATUS_OK;
}

const struct mode_ops redundant_mode = {
    .begin = begin,
    .end = end,
    .after_leg = after_leg,
    .on_unstable = on_unstable,
    .vouches = vouches,
    .save = save,
    .restore = restore,
    .report = report,
};
