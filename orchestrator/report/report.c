#include "orchestrator/report/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "orchestrator/page/page.h"
#include "orchestrator/plan/describe.h"
#include "orchestrator/report/summary.h"
#include "orchestrator/report/verdict.h"
#include "orchestrator/share/describe.h"
#include "support/common.h"
#include "support/files.h"
#include "support/json.h"

static const char *status_name(const struct run *run, status result)
{
    if (result != STATUS_OK)
        return result == STATUS_UNSTABLE ? "unstable" : "failed";
    if (run->interrupted)
        return "interrupted";
    return run->ledger.rollbacks > 0 || json_array_size(run->ledger.events) > 0 ? "recovered"
                                                                                : "ok";
}

static void add_lanes(const struct run *run, json_t *lanes)
{
    for (int index = 0; index < run->plan.lane_count; index++) {
        const struct lane *lane = &run->lanes[index];
        json_t *json = json_array_get(lanes, (size_t)index);
        if (lane->tier != plan_cast(&run->plan, index)->tiers.tiers[0])
            json_object_set_new(json, "reason",
                                json_sprintf("%s It came to %s because validation asked for more.",
                                             json_text_at(json, "reason"), tier_name(lane->tier)));
        json_object_set_new(json, "tier", json_string(tier_name(lane->tier)));
        json_object_set_new(json, "mlups", json_figure(run_mlups(run, index)));
    }
}

static json_t *link_json(const struct link *link)
{
    const struct link_statistics statistics =
        link ? link_statistics(link) : (struct link_statistics){0};
    return json_pack("{s:s?, s:I}", "transport",
                     link ? link_transport_name(statistics.transport) : NULL, "bytes",
                     (json_int_t)statistics.bytes);
}

/* As for a run with no windows. Split mode fills in its own. */
static json_t *validation_json(const struct ledger *ledger)
{
    return json_pack("{s:i, s:I, s:n, s:n, s:f, s:n, s:f, s:I, s:O}", "windows", 0, "failed",
                     (json_int_t)ledger->failed_windows, "max_error", "tolerance", "coverage", 0.0,
                     "drift", "stall_fraction",
                     ledger->seconds > 0 ? ledger->checking_seconds / ledger->seconds : 0,
                     "rollbacks", (json_int_t)ledger->rollbacks, "events", ledger->events);
}

static json_t *instability_json(const struct run *run)
{
    for (int lane = 0; lane < run->plan.moving; lane++) {
        const struct recorder_summary summary = recorder_summary(run->lanes[lane].recorder);
        if (summary.unstable_step >= 0)
            return json_pack("{s:I, s:o}", "step", (json_int_t)summary.unstable_step, "cell",
                             json_integers(summary.unstable_cell, 3));
    }
    return json_null();
}

static void add_run(const struct run *run, status result, json_t *json)
{
    const struct solver *solver = run->lanes[0].solver;
    json_object_set_new(json, "status", json_string(status_name(run, result)));
    plan_add_json(&run->plan, json);
    add_lanes(run, json_at(json, "lanes"));
    if (run->plan.policy.mode == MODE_SHARE)
        sharing_add_json(&run->plan, json);
    json_object_set_new(json, "steps", json_integer(run->step));
    json_object_set_new(json, "time",
                        json_figure((double)run->step * run->plan.flow_case.problem.discrete.dt));
    json_object_set_new(json, "resumed_from",
                        run->resumed_from < 0 ? json_null() : json_integer(run->resumed_from));
    json_object_set_new(json, "seconds", json_null());
    json_object_set_new(json, "timing", json_null());
    json_object_set_new(json, "folder", json_text(run->folder.path));
    json_object_set_new(json, "command", json_text(run->command->options.command_line));
    json_object_set_new(json, "advice", json_text(run->advice.characters));
    json_object_set_new(json, "state_hash", json_null());
    json_object_set_new(json, "portable_bits", json_boolean(solver && solver->portable_bits));
    json_object_set_new(json, "link",
                        run->front.lane ? front_link_json(&run->front) : link_json(run->link));
    json_object_set_new(json, "results",
                        recorder_results(run->lanes[0].recorder, &run->plan.survey));
    json_object_set_new(json, "instability",
                        result == STATUS_UNSTABLE ? instability_json(run) : json_null());
    json_object_set_new(json, "validation", validation_json(&run->ledger));
    json_object_set_new(json, "noise", json_null());
}

static void warn_of_a_missed_drill(const struct run *run)
{
    if (!run->plan.has_drill || json_array_size(run->ledger.events) > 0)
        return;
    if (!run->plan.drill.fired)
        warn(&run->command->warnings,
             "--inject flipped nothing: its lane never computed that cell at that step");
    else if (plan_has_validator(&run->plan))
        warn(&run->command->warnings,
             "the injected flip was not seen: it lay outside every window, or faded under "
             "the tolerance. With validate.every = validate.window every step is checked");
    else
        warn(&run->command->warnings, "the injected flip was not seen as a fault");
}

/* What needs the lanes, which a failed device or a blown-up flow cannot give. */
static status add_final_state(struct run *run, bool complete, struct picture *picture)
{
    if (complete) {
        uint64_t hash;
        TRY(run_state_hash(run, &hash));
        json_object_set_new(run->command->json, "state_hash", json_sprintf("%016" PRIx64, hash));

        const struct flow first = lane_flow_from_outside(&run->lanes[0]);
        const struct flow second = lane_flow_from_outside(&run->lanes[1]);
        TRY(picture_take(&run->plan.flow_case.problem, &first,
                         run->plan.moving > 1 ? &second : NULL, picture, run->error));
    }
    timing_enter(run, PHASE_CHECKING);
    return run->mode->report ? run->mode->report(run, complete) : STATUS_OK;
}

static status write_report(const struct run *run, const struct picture *picture,
                           struct error *error)
{
    char *path = path_join(run->folder.path, FILE_REPORT), *text = command_json_text(run->command);
    const status result =
        path && text ? file_replace(path, text, strlen(text), error) : OUT_OF_MEMORY(error);
    free(path);
    free(text);
    TRY(result);
    return page_write(run->folder.path, run->command->json, picture, error);
}

static void seal(struct run *run, status result)
{
    json_t *json = run->command->json;
    json_object_set_new(json, "status", json_string(status_name(run, result)));
    command_seal(run->command, result);
    json_object_set_new(json, "verdict", verdict_json(json));
}

status report_run(struct run *run, status result)
{
    struct command *command = run->command;
    struct picture picture = {0};
    timing_enter(run, PHASE_OUTPUT);
    add_run(run, result, command->json);
    const status finished =
        add_final_state(run, result == STATUS_OK || result == STATUS_CHECK_FAILED, &picture);
    result = finished != STATUS_OK ? finished : result;
    json_object_set_new(command->json, "timing", timing_json(run));
    json_object_set_new(command->json, "seconds", json_figure(run->timing.since - run->started));
    if (result == STATUS_OK)
        warn_of_a_missed_drill(run);
    seal(run, result);

    struct error unwritten;
    const status written = write_report(run, &picture, &unwritten);
    picture_free(&picture);
    if (written != STATUS_OK && result == STATUS_OK) {
        *run->error = unwritten;
        result = written;
        seal(run, result);
    }
    summary_write(command->json, &command->text);
    return result;
}
