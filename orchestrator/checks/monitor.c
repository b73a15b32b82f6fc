#include "orchestrator/checks/monitor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "orchestrator/store/folder.h"
#include "support/json.h"
#include "support/spelling.h"

status monitor_begin(struct check *check, orch_error *error)
{
    return pair_open(&((struct monitor *)check)->pair, check->lanes, check->link, error);
}

void monitor_end(struct check *check)
{
    struct monitor *monitor = (struct monitor *)check;
    finer_lane_close(&monitor->finer);
    recent_gaps_free(&monitor->gaps);
    pair_close(&monitor->pair);
    csv_close(&monitor->csv);
}

/* A comparison costs as much as 3 to 15 steps. So where that adds up, samples are passed over, by
 * the step and never by the clock. Enough are left to fit the error's growth. */
static int64_t steps_between_comparisons(const struct plan *plan)
{
    enum { STEPS_WANTED = 160, FEWEST_COMPARISONS = 24 };
    const double slight_cell_steps = 5e7;
    const struct run_case *run_case = &plan->run_case;
    const int64_t every = run_case->schedule.every, steps = run_case->schedule.steps;
    if (plan->policy.mode != MODE_REDUNDANT || !run_case->usual_sampling ||
        (double)grid_cells(&run_case->system.grid) * (double)steps < slight_cell_steps)
        return every;
    const int64_t most = MAX((steps / every + FEWEST_COMPARISONS / 2) / FEWEST_COMPARISONS, 1);
    return every * MIN((STEPS_WANTED + every - 1) / every, most);
}

bool monitor_is_due(const struct monitor *monitor, const struct moment *now)
{
    return now->step != monitor->step &&
           (now->settle || now->step % steps_between_comparisons(monitor->check.plan) == 0);
}

bool monitor_has_evidence(const struct monitor *monitor)
{
    return monitor->trace.count > 0 && (monitor->since == 0 || monitor->step > monitor->since);
}

double monitor_roundoff(const struct monitor *monitor)
{
    const struct lane *lanes = monitor->check.lanes;
    return MAX(tier_traits(lanes[0].tier).roundoff, tier_traits(lanes[1].tier).roundoff);
}

double monitor_most_digits(const struct monitor *monitor)
{
    return -log10(monitor_roundoff(monitor));
}

static enum view view_of_error(const struct monitor *monitor)
{
    return pair_is_mirrored(&monitor->pair) ? VIEW_FIELDS : VIEW_STATE;
}

void monitor_scales(const struct monitor *monitor, double scales[ORCH_MAX_GROUPS])
{
    lane_scales(&monitor->check.lanes[0], scales);
    for (int group = 0; group < check_system(&monitor->check)->group_count; group++)
        scales[group] = MAX(scales[group], monitor->largest_state[group]);
}

/* A mirrored lane's state is not compared, so its fields stand in for their groups. One that means
 * nothing but its variation is not judged, but its size still sets that of rounding. */
static struct difference as_groups(const struct system *system, const struct difference *of_fields)
{
    struct difference of_groups = {0};
    for (int index = 0; index < system->field_count; index++) {
        const orch_field *field = &system->fields[index];
        const struct gap *from = &of_fields->gaps[index];
        struct gap *to = &of_groups.gaps[field->group];
        to->reference_largest =
            fmax(to->reference_largest, from->reference_largest * field->to_group);
        if (!field->about_mean && from->largest * field->to_group > to->largest) {
            to->largest = from->largest * field->to_group;
            memcpy(to->cell, from->cell, sizeof to->cell);
        }
    }
    return of_groups;
}

static status find_error(struct monitor *monitor, struct difference *difference,
                         struct comparison *comparison, orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    TRY(pair_compare(&monitor->pair, view_of_error(monitor), difference, error));
    const struct difference groups =
        view_of_error(monitor) == VIEW_STATE ? *difference : as_groups(system, difference);
    double scales[ORCH_MAX_GROUPS];
    monitor_scales(monitor, scales);
    *comparison = (struct comparison){.worst = state_error(system, &groups, scales)};
    for (int group = 0; group < system->group_count; group++)
        comparison->largest_state[group] = groups.gaps[group].reference_largest;
    return STATUS_OK;
}

status monitor_measure_error(struct monitor *monitor, struct comparison *comparison,
                             orch_error *error)
{
    return find_error(monitor, &(struct difference){0}, comparison, error);
}

static struct field_comparison compare_field(const struct monitor *monitor, const orch_field *field,
                                             const struct gap *gap)
{
    const double cells = (double)check_system(&monitor->check)->description.active_cells;
    const double mean_gap = field->about_mean ? gap->sum / cells : 0;
    const double mean = field->about_mean ? gap->reference_sum / cells : 0;
    const double rms_gap =
        sqrt(fabs(gap->squares / cells - mean_gap * mean_gap / field->components));
    const double rms = sqrt(fabs(gap->reference_squares / cells - mean * mean / field->components));
    return (struct field_comparison){
        .largest = gap->largest * field->unit,
        .rms = rms_gap * field->unit,
        .cell = {gap->cell[0], gap->cell[1], gap->cell[2]},
        .digits = rms_gap == 0 ? monitor_most_digits(monitor) : MAX(log10(rms / rms_gap), 0),
    };
}

status monitor_measure(struct monitor *monitor, struct comparison *comparison, orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    struct difference difference = {0};
    TRY(find_error(monitor, &difference, comparison, error));
    if (view_of_error(monitor) == VIEW_STATE) {
        difference = (struct difference){0};
        if (comparison->worst.error > 0)
            TRY(pair_compare(&monitor->pair, VIEW_FIELDS, &difference, error));
    }
    for (int field = 0; field < system->field_count; field++)
        comparison->fields[field] =
            compare_field(monitor, &system->fields[field], &difference.gaps[field]);
    return STATUS_OK;
}

status monitor_digits_beside(struct monitor *monitor, const struct lane *other, double *digits,
                             orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    struct lane lanes[2] = {monitor->check.lanes[0], *other};
    struct pair pair = monitor->pair;
    struct difference difference = {0};
    pair.lanes = lanes;
    TRY(pair_compare(&pair, VIEW_FIELDS, &difference, error));
    for (int field = 0; field < system->field_count; field++)
        digits[field] =
            compare_field(monitor, &system->fields[field], &difference.gaps[field]).digits;
    return STATUS_OK;
}

status monitor_locate(struct monitor *monitor, double least, orch_region *extent, orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    const enum view view = view_of_error(monitor);
    double scales[ORCH_MAX_GROUPS];
    monitor_scales(monitor, scales);
    struct difference difference = {0};
    for (int index = 0; index < (view == VIEW_STATE ? system->group_count : system->field_count);
         index++) {
        const orch_field *field = &system->fields[index];
        if (view == VIEW_STATE)
            difference.thresholds[index] = MAX(least * scales[index], 0x1p-1074);
        else if (!field->about_mean)
            difference.thresholds[index] =
                MAX(least * scales[field->group] / field->to_group, 0x1p-1074);
    }
    TRY(pair_compare(&monitor->pair, view, &difference, error));
    *extent = difference.extent;
    return STATUS_OK;
}

static double fewest_digits(const struct system *system, const struct comparison *comparison)
{
    return comparison->fields[weakest_field(system, comparison->fields)].digits;
}

status monitor_record(struct monitor *monitor, int64_t step, const struct comparison *comparison,
                      orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    const double time = system_time(system, step), figure = comparison->worst.error;
    monitor->step = step;
    monitor->latest = *comparison;
    for (int group = 0; group < system->group_count; group++)
        if (isfinite(comparison->largest_state[group]))
            monitor->largest_state[group] =
                MAX(monitor->largest_state[group], comparison->largest_state[group]);
    if (isnan(monitor->horizon) && fewest_digits(system, comparison) < 1 && figure > FAR_APART)
        monitor->horizon = time;
    trace_add(&monitor->trace, step, figure);
    monitor->check.latest_error = figure;

    struct text row = {0};
    csv_integer(&row, step);
    csv_reals(&row, (double[]){time, figure}, 2);
    for (int index = 0; index < system->field_count; index++) {
        const struct field_comparison *field = &comparison->fields[index];
        csv_reals(&row, (double[]){field->largest, field->rms, field->digits}, 3);
    }
    for (int axis = 0; axis < 3; axis++)
        csv_integer(&row, comparison->worst.cell[axis]);
    csv_end_row(&row);
    return csv_append(&monitor->csv, &row, error);
}

/* Each field is saved under its name, behind a mark where that is one of the other keys. */
struct field_key {
    char text[64];
};

static struct field_key key_of(const orch_field *field)
{
    static const char *const taken[] = {"trace",   "since", "roundoff",    "largest_state",
                                        "horizon", "error", "recent_gaps", NULL};
    struct field_key key;
    snprintf(key.text, sizeof key.text, "%s%s", find_word(field->name, taken) < 0 ? "" : "field ",
             field->name);
    return key;
}

json_t *monitor_save(const struct check *check)
{
    const struct monitor *monitor = (const struct monitor *)check;
    const struct system *system = check_system(check);
    json_t *saved =
        json_pack("{s:o, s:I, s:f, s:o, s:o, s:o}", "trace", trace_save(&monitor->trace), "since",
                  (json_int_t)monitor->since, "roundoff", monitor_roundoff(monitor),
                  "largest_state", group_figures_json(system, monitor->largest_state), "horizon",
                  json_figure(monitor->horizon), "error", json_figure(monitor->latest.worst.error));
    json_object_set_new(saved, "recent_gaps", recent_gaps_save(&monitor->gaps));
    for (int field = 0; field < system->field_count; field++)
        json_object_set_new(saved, key_of(&system->fields[field]).text,
                            field_comparison_json(&monitor->latest.fields[field]));
    return saved;
}

static status open_file(struct monitor *monitor, orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    struct text header = {0};
    text_add(&header, "step,time,error");
    for (const orch_field *field = system->fields; field < system->fields + system->field_count;
         field++)
        text_add(&header, ",%s_largest,%s_rms,%s_digits", field->name, field->name, field->name);
    text_add(&header, ",i,j,k");
    const status result = header.truncated
                              ? OUT_OF_MEMORY(error)
                              : csv_open(&monitor->csv, monitor->check.folder, FILE_NOISE,
                                         header.characters, monitor->step, error);
    text_free(&header);
    return result;
}

status monitor_restore(struct check *check, int64_t step, const json_t *saved, orch_error *error)
{
    struct monitor *monitor = (struct monitor *)check;
    const struct system *system = check_system(check);
    monitor->trace = (struct trace){0};
    memset(monitor->largest_state, 0, sizeof monitor->largest_state);
    if (saved &&
        !(trace_restore(&monitor->trace, json_at(saved, "trace")) &&
          group_figures_read(system, json_at(saved, "largest_state"), monitor->largest_state)))
        return FAIL(error, STATUS_BAD_INPUT, "the checkpoint's comparisons are damaged");
    monitor->step = saved ? step : -1;
    const bool goes_on = json_figure_at(saved, "roundoff") <= monitor_roundoff(monitor);
    monitor->since = goes_on ? json_integer_value(json_at(saved, "since")) : step;
    monitor->horizon = json_figure_at(saved, "horizon");
    monitor->finer.followed = step;
    recent_gaps_restore(&monitor->gaps, json_at(saved, "recent_gaps"));
    monitor->latest = (struct comparison){.worst.error = json_figure_at(saved, "error")};
    for (int field = 0; field < system->field_count; field++)
        monitor->latest.fields[field] =
            field_comparison_from_json(json_at(saved, key_of(&system->fields[field]).text));
    return open_file(monitor, error);
}
