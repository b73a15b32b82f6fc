#include "report/json.h"

#include <inttypes.h>
#include <math.h>

#include "report/limits.h"
#include "report/phrases.h"
#include "report/resolution.h"
#include "support/common.h"
#include "support/json.h"

static json_t *device_json(const struct lane_outline *lane)
{
    struct text reason = {0};
    phrase_reason(lane, &reason);
    json_t *json = json_pack("{s:s, s:o, s:o}", "device", lane->device, "name",
                             json_text(lane->name), "reason", json_text(text_string(&reason)));
    if (lane->is_slab)
        json_object_set_new(json, "rank", json_integer(lane->rank));
    text_free(&reason);
    return json;
}

static json_t *lane_json(const struct lane_outline *lane)
{
    json_t *tiers = json_array();
    for (int index = 0; index < lane->tiers->count; index++)
        json_array_append_new(tiers, json_string(tier_name(lane->tiers->tiers[index])));
    json_t *json = json_pack("{s:o, s:s, s:o, s:I, s:o}", "role", json_text(lane->role), "tier",
                             tier_name(lane->tier), "tiers", tiers, "memory_bytes",
                             (json_int_t)lane->memory_bytes, "mlups", json_figure(lane->mlups));
    json_object_update_new(json, device_json(lane));
    if (lane->storage != ORCH_NO_CHOICE)
        json_object_set_new(json, "storage",
                            json_string(lane->storage == ORCH_SPARSE ? "sparse" : "dense"));
    if (lane->is_slab)
        json_object_update_new(json, json_pack("{s:i, s:i, s:o}", "first_plane", lane->first_plane,
                                               "planes", lane->planes, "mlups_alone",
                                               json_figure(lane->mlups_alone)));
    return json;
}

static json_t *share_json(const struct outline *outline)
{
    json_t *left_out = json_array();
    for (int index = 0; index < outline->share.left_out_count; index++)
        json_array_append_new(left_out, device_json(&outline->share.left_out[index]));
    return json_pack("{s:i, s:i, s:o, s:o}", "ranks", outline->share.ranks, "slabs",
                     outline->share.slabs, "mlups", json_figure(outline->share.mlups), "left_out",
                     left_out);
}

static json_t *window_settings_json(const struct outline *outline)
{
    const struct window_outline *windows = &outline->windows;
    return json_pack(
        "{s:I, s:o, s:o, s:I, s:f, s:f, s:f}", "window", (json_int_t)windows->steps, "every",
        windows->every == POLICY_AUTO ? json_string("auto") : json_integer(windows->every), "tile",
        json_integers(windows->tile, outline->system->grid.dimensions), "tiles",
        (json_int_t)windows->tiles, "tolerance", windows->tolerance, "max_drift",
        windows->max_drift, "digits", windows->digits);
}

static void add_outline(const struct outline *outline, json_t *object)
{
    const struct system *system = outline->system;
    const struct grid *grid = &system->grid;
    json_t *lanes = json_array();
    for (int lane = 0; lane < outline->lane_count; lane++)
        json_array_append_new(lanes, lane_json(&outline->lanes[lane]));

    json_object_set_new(object, "version", json_string(ORCHESTRATE_VERSION));
    json_object_set_new(object, "case", json_text(outline->case_name));
    json_object_set_new(object, "policy", json_text(outline->policy));
    json_object_set_new(object, "mode", json_string(mode_name(outline->mode)));
    json_object_set_new(object, "solver", json_string(system->model->name));
    if (!system->description.tested)
        json_object_set_new(object, "model", limits_json(outline));
    json_object_set_new(object, "cells", json_integer(grid_cells(grid)));
    json_object_set_new(object, "grid", json_integers(grid->cells, grid->dimensions));
    json_object_set_new(object, "spacing", json_figures(grid->spacing, grid->dimensions));
    json_object_set_new(object, "steps", json_integer(outline->steps));
    json_object_set_new(object, "time", json_figure(system_time(system, outline->steps)));
    json_object_set_new(object, "dt", json_figure(system->description.dt));
    json_object_update_missing_new(object, results_json(&outline->facts));
    json_object_set_new(object, "lanes", lanes);
    json_object_set_new(object, "one_card", json_text(outline->one_card));
    json_object_set_new(object, "advice", json_text(outline->advice));
    json_object_set_new(object, "grid_study", grid_study_json(outline));
    if (outline->mode == MODE_SHARE)
        json_object_set_new(object, "share", share_json(outline));
}

void plan_add_json(const struct outline *outline, const struct forecast *forecast, json_t *object)
{
    add_outline(outline, object);
    json_object_set_new(object, "rates",
                        json_string(forecast->estimated ? "estimated" : "measured"));
    json_object_set_new(object, "expected_seconds", json_figure(forecast->seconds));
    if (outline->has_windows)
        json_object_set_new(object, "validation", window_settings_json(outline));
    json_object_set_new(object, "memory",
                        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "lanes_bytes",
                                  (json_int_t)forecast->lanes_bytes, "windows_bytes",
                                  (json_int_t)forecast->windows_bytes, "buffers_bytes",
                                  (json_int_t)forecast->buffers_bytes, "total_bytes",
                                  (json_int_t)forecast->total_bytes, "snapshots_bytes",
                                  (json_int_t)forecast->snapshots_bytes, "snapshot_budget_bytes",
                                  (json_int_t)MIN(forecast->snapshot_budget_bytes, 0x1p62)));
}

static json_t *shadow_json(const struct shadow_findings *shadow)
{
    if (shadow->steps == 0)
        return json_null();
    return json_pack("{s:I, s:I, s:s, s:s, s:b, s:o, s:o}", "from", (json_int_t)shadow->from, "to",
                     (json_int_t)shadow->to, "tier", tier_name(shadow->tier), "device",
                     shadow->device, "chaotic", shadow->chaotic, "digits",
                     json_figure(shadow->digits), "weakest",
                     json_text(*shadow->weakest ? shadow->weakest : NULL));
}

static json_t *validation_json(const struct outcome *outcome)
{
    const struct window_findings *windows = &outcome->findings.windows;
    const struct event_log *log = outcome->log;
    const bool checked = outcome->outline.has_windows;
    json_t *json = json_pack("{s:I, s:I, s:o, s:n, s:o, s:o, s:f, s:I, s:o}", "windows",
                             (json_int_t)(checked ? windows->passed + log->failed_windows : 0),
                             "failed", (json_int_t)log->failed_windows, "max_error",
                             json_figure(checked ? windows->max_error : NAN), "tolerance",
                             "coverage", json_figure(windows->coverage), "drift",
                             json_figure(checked ? windows->drift : NAN), "stall_fraction",
                             outcome->stall_fraction, "rollbacks", (json_int_t)log->rollbacks,
                             "events", events_json(log));
    const struct guard_findings *guard = &outcome->findings.guard;
    json_object_set_new(json, "guard",
                        json_pack("{s:I, s:I}", "steps", (json_int_t)guard->steps, "alarms",
                                  (json_int_t)guard->alarms));
    json_object_set_new(json, "shadow", shadow_json(&outcome->findings.shadow));
    if (checked) {
        json_object_update_new(json, window_settings_json(&outcome->outline));
        json_object_set_new(json, "trace", trace_points_json(&windows->trace));
    }
    return json;
}

static json_t *instability_json(const struct outcome *outcome)
{
    if (outcome->status != RUN_UNSTABLE || outcome->unstable_step < 0)
        return json_null();
    return json_pack("{s:I, s:o}", "step", (json_int_t)outcome->unstable_step, "cell",
                     json_integers(outcome->unstable_cell, 3));
}

void outcome_add_json(const struct outcome *outcome, const struct verdict *verdict, json_t *object)
{
    static const char *const status_names[] = {
        [RUN_OK] = "ok",
        [RUN_RECOVERED] = "recovered",
        [RUN_INTERRUPTED] = "interrupted",
        [RUN_UNSTABLE] = "unstable",
        [RUN_FAILED] = "failed",
    };
    json_object_set_new(object, "status", json_string(status_names[outcome->status]));
    json_object_set_new(object, "verdict",
                        json_pack("{s:s, s:o, s:o}", "headline", text_string(&verdict->headline),
                                  "evidence", json_text(text_string(&verdict->evidence)), "caveat",
                                  json_text(text_string(&verdict->caveat))));
    doubts_add_json(outcome, json_object_get(object, "verdict"));
    add_outline(&outcome->outline, object);
    json_object_set_new(object, "resumed_from",
                        outcome->resumed_from < 0 ? json_null()
                                                  : json_integer(outcome->resumed_from));
    json_object_set_new(object, "history",
                        stretches_json(outcome->stretches, outcome->outline.steps));
    json_object_set_new(object, "seconds", json_figure(outcome->seconds));
    json_t *timing = json_object();
    for (enum phase phase = 0; phase < PHASES; phase++)
        json_object_set_new(timing, phase_name(phase), json_figure(outcome->timing[phase]));
    json_object_set_new(object, "timing", timing);
    json_object_set_new(object, "folder", json_text(outcome->folder_name));
    json_object_set_new(object, "command", json_text(outcome->command));
    json_object_set_new(object, "state_hash",
                        outcome->has_hash ? json_sprintf("%016" PRIx64, outcome->state_hash)
                                          : json_null());
    json_object_set_new(object, "portable_bits", json_boolean(outcome->portable_bits));
    json_object_set_new(object, "link",
                        json_pack("{s:s?, s:I}", "transport", outcome->transport, "bytes",
                                  (json_int_t)outcome->link_bytes));
    json_object_set_new(object, "results", results_json(&outcome->results));
    json_object_set_new(object, "uncertainty", uncertainty_json(&outcome->results));
    json_object_set_new(object, "instability", instability_json(outcome));
    json_object_set_new(object, "validation", validation_json(outcome));
    json_object_set_new(object, "noise", noise_json(outcome));
}
