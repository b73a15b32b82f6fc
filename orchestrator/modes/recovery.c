/* What split mode does with a verdict. A failure is tried again from a snapshot: one that does not
 * repeat was a transient fault, and one that does needs a better tier. */
#include "orchestrator/modes/split.h"

#include <math.h>

#include "orchestrator/report/phrases.h"
#include "orchestrator/run/resume.h"
#include "orchestrator/run/snapshots.h"
#include "support/common.h"
#include "support/json.h"

enum { MOST_RETRIES_IN_A_ROW = 8 };

static bool may_recover(const struct run *run)
{
    return run->plan.policy.validate.on_failure == ON_FAILURE_RECOVER;
}

static status go_back(struct run *run)
{
    run->ledger.rollbacks++;
    return snapshot_restore(run);
}

double split_drift(const struct run *run, const struct split *split)
{
    return tally_drift(&split->tally, &run->plan.flow_case.problem);
}

static status add_row(struct run *run, struct split *split, double error)
{
    const struct window *window = &split->audit.window;
    const double figures[] = {(double)window->end * run->plan.flow_case.problem.discrete.dt, error,
                              split_drift(run, split)};
    struct text row = {0};
    csv_integer(&row, window->end);
    csv_reals(&row, figures, COUNT_OF(figures));
    csv_name(&row, tier_name(split->audit.runner->tier));
    csv_integer(&row, window->start);
    csv_integer(&row, window->tile);
    for (int axis = 0; axis < 3; axis++)
        csv_integer(&row, split->audit.findings.difference.gaps[QUANTITY_STATE].cell[axis]);
    csv_end_row(&row);
    return csv_append(&split->csv, &row, run->error);
}

/* Ends the run over the failure in the run's error. One that may recover keeps the last state that
 * had passed, for a resumed run to try with other devices or tiers. */
static status give_up(struct run *run, int64_t step, const int *cell, double figure,
                      const char *why)
{
    const struct error failure = *run->error;
    json_t *event =
        run_event(run, "failed", step, cell, NULL, "The run ended: %s%s.", failure.message, why);
    json_object_set_new(event, "error", json_figure(figure));
    if (!may_recover(run))
        return STATUS_CHECK_FAILED;
    TRY(snapshot_restore(run));
    TRY(resume_save(run));
    return FAIL(run->error, STATUS_CHECK_FAILED,
                "%s%s. The checkpoint holds step %lld, the last state that had passed",
                failure.message, why, (long long)run->step);
}

static bool next_tier(const struct run *run, enum tier *tier)
{
    const struct tier_list *tiers = &plan_cast(&run->plan, 0)->tiers;
    for (int index = 0; index + 1 < tiers->count; index++)
        if (tiers->tiers[index] == run->lanes[0].tier) {
            *tier = tiers->tiers[index + 1];
            return true;
        }
    return false;
}

/* Over the failure in the run's error. */
static status escalate(struct run *run, struct split *split, int64_t step, const int *cell,
                       double figure)
{
    struct lane *runner = split->audit.runner;
    enum tier tier;
    if (!may_recover(run))
        return give_up(run, step, cell, figure, "");
    if (!next_tier(run, &tier))
        return give_up(run, step, cell, figure, ", and no tier is left to escalate to");

    json_t *event =
        run_event(run, "escalation", step, cell, runner->worker->device->id,
                  "Escalated from %s to %s, from step %lld on: %s.", tier_name(runner->tier),
                  tier_name(tier), (long long)run->trusted->step, run->error->message);
    json_object_update_new(event, json_pack("{s:o, s:s, s:s}", "error", json_figure(figure), "from",
                                            tier_name(runner->tier), "to", tier_name(tier)));
    runner->tier = tier;
    split->retry.kind = RETRY_NONE;
    split->retries_in_a_row = 0;
    split->fatal_error = split->fatal_drift = 0;
    return go_back(run);
}

/* `device` is NULL where nothing shows which it was. */
static void note_transient(struct run *run, struct split *split, const char *device)
{
    const struct retry *retry = &split->retry;
    const struct short_text cell =
        phrase_cell(retry->cell, run->plan.flow_case.problem.grid.dimensions);
    json_t *event = run_event(run, "transient", retry->window.end, retry->cell, device,
                              "A transient fault on %s: %s by step %lld, at cell %s, and did not "
                              "when the steps were run again.",
                              device ? device : "one of the devices",
                              retry->kind == RETRY_WINDOW ? "a window failed" : "the flow blew up",
                              (long long)retry->window.end, cell.text);
    json_object_set_new(event, "error", json_figure(retry->error));
    split->retry.kind = RETRY_NONE;
}

static status try_again(struct run *run, struct split *split, struct retry retry)
{
    if (split->retry.kind != RETRY_NONE)
        note_transient(run, split, NULL);
    if (++split->retries_in_a_row > MOST_RETRIES_IN_A_ROW)
        return give_up(run, retry.window.end, retry.cell, retry.error,
                       ". Each retry failed in a new place, so a device is unreliable; "
                       "`orchestrate selftest` may show which");
    split->retry = retry;
    split->fatal_error = 0;
    return go_back(run);
}

static bool is_the_retry(const struct split *split)
{
    return split->retry.kind == RETRY_WINDOW &&
           split->retry.window.start == split->audit.window.start;
}

static status fail_window(struct run *run, struct split *split, double error)
{
    const struct audit *audit = &split->audit;
    const int *cell = audit->findings.difference.gaps[QUANTITY_STATE].cell;
    const struct retry failure = {RETRY_WINDOW,
                                  audit->window,
                                  {cell[0], cell[1], cell[2]},
                                  error,
                                  audit->findings.difference.reference_signature};
    run->ledger.failed_windows++;
    split->fatal_error = error;
    TRY(add_row(run, split, error));
    error_set(run->error,
              "the window from step %lld to step %lld failed%s: at cell %s, %s on %s differs from "
              "%s on %s by %.2g, and the tolerance is %.2g",
              (long long)audit->window.start, (long long)audit->window.end,
              is_the_retry(split) ? " twice" : "",
              phrase_cell(cell, run->plan.flow_case.problem.grid.dimensions).text,
              tier_name(audit->runner->tier), audit->runner->worker->device->id,
              tier_name(audit->validator->tier), audit->validator->worker->device->id, error,
              run->plan.casting.tolerance);
    if (may_recover(run) && !is_the_retry(split))
        return try_again(run, split, failure);
    return escalate(run, split, audit->window.end, failure.cell, error);
}

/* From the window if that covers the flow, or else from the latest sample. */
static struct flow_pace pace_of(const struct run *run, const struct audit *audit)
{
    const struct problem *problem = &run->plan.flow_case.problem;
    const struct discretisation *discrete = &problem->discrete;
    const struct flow_totals totals = tiling_count(audit->tiling) == 1
                                          ? audit->findings.replayed
                                          : recorder_summary(audit->runner->recorder).totals;
    const double squares = 2 * totals.sum[FIELD_ENERGY];
    const double dissipated = totals.sum[FIELD_DISSIPATION] * discrete->dissipation_unit *
                              discrete->dt / (discrete->velocity_unit * discrete->velocity_unit);
    return (struct flow_pace){
        .rms_speed = sqrt(squares / (double)grid_cells(&problem->grid)),
        .damping = squares > 0 ? MIN(dissipated / squares, 1) : 0,
    };
}

static status pass_window(struct run *run, struct split *split, double error)
{
    const struct audit *audit = &split->audit;
    if (is_the_retry(split)) {
        /* If the validator's result is what it was, the other lane's is what changed. */
        const bool repeated =
            audit->findings.difference.reference_signature == split->retry.validator_signature;
        const struct short_text culprit = run_device_at(run, repeated ? 0 : 1, split->retry.cell);
        note_transient(run, split,
                       audit->window.end == split->retry.window.end ? culprit.text : NULL);
        split->retries_in_a_row = 0;
    }
    tally_add(&split->tally, audit, error, pace_of(run, audit));
    TRY(add_row(run, split, error));

    const double drift = split_drift(run, split);
    if (drift <= run->plan.casting.max_drift)
        return STATUS_OK;
    split->fatal_drift = drift;
    error_set(run->error,
              "every window passed, but by step %lld their errors in %s add up to a drift of %.2g, "
              "over the limit of %.2g",
              (long long)audit->window.end, tier_name(audit->runner->tier), drift,
              run->plan.casting.max_drift);
    return escalate(run, split, audit->window.end, NULL, drift);
}

status split_judge(struct run *run, struct split *split)
{
    const struct findings *findings = &split->audit.findings;
    /* Where both lanes blow up there is nothing to compare. The recorder reports that. */
    if (!totals_are_stable(&findings->replayed) && !totals_are_stable(&findings->received)) {
        if (is_the_retry(split))
            split->retry.kind = RETRY_NONE;
        return STATUS_OK;
    }
    const double error = tally_error(&split->tally, findings, split->window_speed);
    run->latest_error = error;
    return error <= run->plan.casting.tolerance ? pass_window(run, split, error)
                                                : fail_window(run, split, error);
}

status split_doubt_instability(struct run *run, struct split *split)
{
    const struct recorder_summary summary = recorder_summary(split->audit.runner->recorder);
    if (!may_recover(run) || !run->trusted)
        return STATUS_UNSTABLE;
    const int *cell = summary.unstable_cell;
    if (split->retry.kind == RETRY_INSTABILITY) {
        enum tier finer; /* halves overflow long before the flow does */
        return split->audit.runner->tier == TIER_F16S && next_tier(run, &finer)
                   ? escalate(run, split, run->step, cell, INFINITY)
                   : STATUS_UNSTABLE;
    }
    return try_again(
        run, split,
        (struct retry){
            RETRY_INSTABILITY, {.end = run->step}, {cell[0], cell[1], cell[2]}, INFINITY});
}

void split_note_progress(struct run *run, struct split *split)
{
    if (split->retry.kind == RETRY_INSTABILITY &&
        recorder_summary(split->audit.runner->recorder).step >= split->retry.window.end) {
        note_transient(run, split, run_device_at(run, 0, split->retry.cell).text);
        split->retries_in_a_row = 0;
    }
}
