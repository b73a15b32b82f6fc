/* Redundant mode: two lanes run the whole trajectory, and their difference is rounding, chaos or a
 * fault. */
#include <float.h>
#include <math.h>

#include "orchestrator/checks/bisect.h"
#include "orchestrator/checks/noise.h"
#include "orchestrator/lanes/recording.h"
#include "support/json.h"

/* An error is suspect when it is JUMP times the recent ones, or has crept to CREEP times the last
 * that was. A suspect sample is replayed before a fault is reported, so a false one is cheap. */
#define JUMP 8.0
#define CREEP 1000.0
#define FORGETTING 0.9
#define ROUNDOFFS_A_ROOT_STEP 16.0

struct redundant {
    struct monitor monitor;
    bool same_history; /* the lanes' states have so far been made in one tier */
    double recent_error, cleared_error;
    int bisections;
    struct fault fault;
};

static bool bits_vary(const struct check *check)
{
    return check->lanes[0].instance.bits_vary || check->lanes[1].instance.bits_vary ||
           check->plan->trial.repeats != REPEATS_EXACTLY;
}

static bool promises_same_bits(const struct redundant *redundant)
{
    const struct check *check = &redundant->monitor.check;
    return redundant->same_history && check->lanes[0].tier == check->lanes[1].tier &&
           check->plan->mirror_axis == NO_AXIS && !bits_vary(check);
}

static bool is_suspect(const struct redundant *redundant, int64_t step, double error)
{
    if (promises_same_bits(redundant))
        return error > 0;
    /* A search for a fault rests on replays. */
    if (redundant->monitor.step < 0 ||
        redundant->monitor.check.plan->trial.repeats != REPEATS_EXACTLY)
        return false;
    const double steps = (double)(step - redundant->monitor.step);
    const double rounding =
        ROUNDOFFS_A_ROOT_STEP * monitor_roundoff(&redundant->monitor) * sqrt(steps);
    return error > JUMP * redundant->recent_error + rounding ||
           error > CREEP * MAX(redundant->cleared_error, rounding);
}

static status summarise(struct lane *lane, void *context, orch_error *error)
{
    return lane_summarise(lane, &lane->instance.box.region, (orch_summary *)context + lane->index,
                          error);
}

/* Both lanes have, or one in floats where the other's squares are beyond their range. */
static bool has_blown_up(const struct check *check, const orch_summary summaries[2])
{
    const int sound = summaries[0].unstable;
    bool huge = false;
    for (int group = 0; group < check_system(check)->group_count; group++)
        huge |= summaries[sound].largest[group] > sqrt((double)FLT_MAX);
    return summaries[!sound].unstable &&
           (summaries[sound].unstable ||
            (huge && tier_traits(check->lanes[!sound].tier).storage != STORAGE_DOUBLE));
}

static status report_fault(const struct redundant *redundant, struct decision *decision,
                           orch_error *error)
{
    const struct check *check = &redundant->monitor.check;
    const struct fault *fault = &redundant->fault;
    const struct short_text cell = grid_cell_name(&check_system(check)->grid, fault->cell);
    if (fault->repeats)
        error_set(error,
                  "in step %lld, at cell %s, the lanes part by %.2g from one and the same state. "
                  "It happens every time, so look for a bug, or for a device that always computes "
                  "this wrongly",
                  (long long)fault->step, cell.text, fault->error);
    else
        error_set(error,
                  "after step %lld and by step %lld the lanes parted by %.2g, most at cell %s. In "
                  "a replay %s did not repeat itself, so the fault was transient",
                  (long long)fault->after, (long long)fault->step, fault->error, cell.text,
                  fault->device ? fault->device : "each device");
    const struct run_event event = event_make(EVENT_FAULT, fault->step, fault->cell, fault->device,
                                              fault->error, "A fault: %s.", error->message);
    decision->action = DECIDE_FAIL;
    return event_log_add(check->log, &event, error);
}

/* Returns STATUS_UNSTABLE if the run has blown up, which is no device's doing. */
static status examine(struct redundant *redundant, const struct moment *now,
                      struct located_error suspect, orch_error *error)
{
    const struct check *check = &redundant->monitor.check;
    orch_summary summaries[2];
    TRY(lanes_call(check->lanes, 2, summarise, summaries, error));
    if (has_blown_up(check, summaries))
        return lanes_record(check->lanes, 2, ORCH_RECORD_CHECKED, error);

    const double tolerance = promises_same_bits(redundant) ? 0 : check->plan->assignment.tolerance;
    TRY(bisect(&redundant->monitor, now, suspect, tolerance, &redundant->fault, error));
    redundant->bisections++;
    redundant->cleared_error = MAX(redundant->cleared_error, MIN(suspect.error, 1));
    return STATUS_OK;
}

static status compare_lanes(struct check *check, const struct moment *now,
                            struct decision *decision, orch_error *error)
{
    struct redundant *redundant = (struct redundant *)check;
    if (!monitor_is_due(&redundant->monitor, now))
        return STATUS_OK;
    struct comparison comparison;
    TRY(monitor_measure(&redundant->monitor, &comparison, error));
    if (is_suspect(redundant, now->step, comparison.worst.error))
        TRY(examine(redundant, now, comparison.worst, error));
    TRY(monitor_record(&redundant->monitor, now->step, &comparison, error));
    redundant->recent_error =
        MAX(MIN(comparison.worst.error, 1), FORGETTING * redundant->recent_error);
    return redundant->fault.found ? report_fault(redundant, decision, error) : STATUS_OK;
}

static status after_leg(struct check *check, const struct moment *now, struct decision *decision,
                        orch_error *error)
{
    TRY(compare_lanes(check, now, decision, error));
    return decision->action != DECIDE_GO_ON || promises_same_bits((struct redundant *)check)
               ? STATUS_OK
               : noise_follow((struct monitor *)check, now, error);
}

static bool can_snapshot(const struct check *check, int64_t step)
{
    return ((const struct monitor *)check)->step == step;
}

static json_t *save(const struct check *check)
{
    const struct redundant *redundant = (const struct redundant *)check;
    return json_pack("{s:o, s:b, s:f, s:f, s:i}", "monitor", monitor_save(check), "same_bits",
                     promises_same_bits(redundant), "recent_error", redundant->recent_error,
                     "cleared_error", redundant->cleared_error, "inquiries", redundant->bisections);
}

static status restore(struct check *check, int64_t step, const json_t *saved, orch_error *error)
{
    struct redundant *redundant = (struct redundant *)check;
    redundant->same_history = !saved || json_is_true(json_at(saved, "same_bits"));
    redundant->recent_error = json_number_value(json_at(saved, "recent_error"));
    redundant->cleared_error = json_number_value(json_at(saved, "cleared_error"));
    redundant->bisections = (int)json_integer_value(json_at(saved, "inquiries"));
    TRY(monitor_restore(check, step, json_at(saved, "monitor"), error));
    redundant->monitor.step = step > 0 ? step : redundant->monitor.step;
    return STATUS_OK;
}

/* Equal states must be measured alike. */
static status require_same_results(const struct redundant *redundant,
                                   const struct two_results *both, struct noise_findings *noise,
                                   orch_error *error)
{
    const struct result *own = agreement_find_difference(both);
    if (!own)
        return STATUS_OK;
    const double other = results_find(both->second, own->path, 0)->number;
    noise->verdict = NOISE_FAULT;
    noise->fault = (struct fault){.found = true,
                                  .step = redundant->monitor.step,
                                  .error = relative_error(fabs(own->number - other), fabs(other))};
    error_set(
        error,
        "the lanes have the same state, but measured %s as %.17g and %.17g, so a device had a "
        "fault in measuring",
        own->path, own->number, other);
    const struct run_event event = event_make(EVENT_FAULT, noise->fault.step, NULL, NULL,
                                              noise->fault.error, "A fault: %s.", error->message);
    TRY(event_log_add(redundant->monitor.check.log, &event, error));
    return STATUS_CHECK_FAILED;
}

static status compare_results(struct redundant *redundant, const struct two_results *both,
                              struct noise_findings *noise, orch_error *error)
{
    if (noise->same_bits_promised)
        return noise->since_step == 0 ? require_same_results(redundant, both, noise, error)
                                      : STATUS_OK;
    /* A common past does not say how many digits are right. */
    noise->has_result_digits = noise->since_step == 0;
    if (noise->has_result_digits)
        agreement_digits(both, monitor_most_digits(&redundant->monitor));
    TRY(noise_conclude(&redundant->monitor, both->first, noise, error));
    return noise->verdict == NOISE_CHAOTIC ? agreement_of_averages(both, noise, error) : STATUS_OK;
}

static status conclude(struct check *check, int64_t step, bool complete, orch_results *results,
                       struct findings *findings, orch_error *error)
{
    (void)step;
    struct redundant *redundant = (struct redundant *)check;
    if (!monitor_has_evidence(&redundant->monitor) || !complete)
        return STATUS_OK;
    struct noise_findings *noise = &findings->noise;
    *noise = noise_findings_of(&redundant->monitor);
    noise->tiers_differ = check->lanes[0].tier != check->lanes[1].tier;
    noise->libraries_differ = bits_vary(check);
    noise->histories_differ = !redundant->same_history;
    noise->mirror_axis = check->plan->mirror_axis;
    noise->same_bits_promised = promises_same_bits(redundant);
    noise->bisections = redundant->bisections;
    noise->fault = redundant->fault;
    if (redundant->fault.found) {
        noise->verdict = NOISE_FAULT;
        return STATUS_OK;
    }
    orch_results second = {0};
    lane_results(&check->lanes[1], &second);
    const status result = compare_results(
        redundant, &(struct two_results){results, &second, noise->mirror_axis}, noise, error);
    results_free(&second);
    return result;
}

const struct check_ops redundant_check = {
    .bytes = sizeof(struct redundant),
    .begin = monitor_begin,
    .end = monitor_end,
    .after_leg = after_leg,
    .on_unstable = compare_lanes, /* a flipped bit can blow one lane up */
    .can_snapshot = can_snapshot,
    .save = save,
    .restore = restore,
    .conclude = conclude,
};
