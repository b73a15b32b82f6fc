#include "orchestrator/modes/monitor.h"

#include <math.h>

#include "orchestrator/modes/growth.h"
#include "support/common.h"
#include "support/json.h"

#define NOISE_HEADER                                                                               \
    "step,time,error,velocity_largest,velocity_rms,velocity_digits,pressure_largest,pressure_rms," \
    "pressure_digits,i,j,k"

status monitor_open(struct monitor *monitor, struct run *run)
{
    return pair_open(&monitor->pair, run->lanes, run->link, run->error);
}

void monitor_close(struct monitor *monitor)
{
    pair_close(&monitor->pair);
    csv_close(&monitor->csv);
}

bool monitor_is_due(const struct monitor *monitor, const struct run *run, bool settle)
{
    return run->step != monitor->step &&
           (settle || run->step % run->plan.flow_case.output.every == 0);
}

bool monitor_has_evidence(const struct monitor *monitor)
{
    return monitor->trace.count > 0 && (monitor->since == 0 || monitor->step > monitor->since);
}

double monitor_roundoff(const struct monitor *monitor)
{
    const struct lane *lanes = monitor->pair.lanes;
    return MAX(tier_traits(lanes[0].tier).roundoff, tier_traits(lanes[1].tier).roundoff);
}

double monitor_most_digits(const struct monitor *monitor)
{
    return -log10(monitor_roundoff(monitor));
}

static enum view view_of_error(const struct monitor *monitor)
{
    return pair_is_mirrored(&monitor->pair) ? VIEW_FLOW : VIEW_STATE;
}

static double scale_of(const struct monitor *monitor, const struct run *run, double largest_state)
{
    return MAX(run_speed_scale(run), MAX(monitor->largest_state, largest_state));
}

/* A mirrored lane's state is not compared, but its size still sets that of rounding: a fluid at
 * rest under gravity has no speed. In a compressible solver the density stands in for it. */
static double largest_state_of(const struct monitor *monitor, const struct run *run,
                               const struct difference *difference)
{
    const struct gap *gaps = difference->gaps;
    if (!pair_is_mirrored(&monitor->pair))
        return gaps[QUANTITY_STATE].reference_largest;
    const double density = gaps[QUANTITY_PRESSURE].reference_largest *
                           run->plan.flow_case.problem.discrete.density_per_pressure;
    return MAX(gaps[QUANTITY_VELOCITY].reference_largest, density);
}

static status find_error(struct monitor *monitor, struct run *run, struct difference *difference,
                         struct comparison *comparison)
{
    const enum view view = view_of_error(monitor);
    TRY(pair_compare(&monitor->pair, view, difference, run->error));
    const struct gap *gap =
        &difference->gaps[view == VIEW_STATE ? QUANTITY_STATE : QUANTITY_VELOCITY];
    *comparison = (struct comparison){.largest_state = largest_state_of(monitor, run, difference)};
    comparison->error =
        relative_error(gap->largest, scale_of(monitor, run, comparison->largest_state));
    memcpy(comparison->cell, gap->cell, sizeof gap->cell);
    return STATUS_OK;
}

status monitor_measure_error(struct monitor *monitor, struct run *run,
                             struct comparison *comparison)
{
    return find_error(monitor, run, &(struct difference){0}, comparison);
}

static struct field_comparison compare_field(const struct monitor *monitor, const struct gap *gap,
                                             double cells, bool about_mean, double unit)
{
    const double mean_gap = about_mean ? gap->sum / cells : 0;
    const double mean = about_mean ? gap->reference_sum / cells : 0;
    const double rms_gap = sqrt(fabs(gap->squares / cells - mean_gap * mean_gap));
    const double rms = sqrt(fabs(gap->reference_squares / cells - mean * mean));
    return (struct field_comparison){
        .largest = gap->largest * unit,
        .rms = rms_gap * unit,
        .cell = {gap->cell[0], gap->cell[1], gap->cell[2]},
        .digits = rms_gap == 0 ? monitor_most_digits(monitor) : MAX(log10(rms / rms_gap), 0),
    };
}

status monitor_measure(struct monitor *monitor, struct run *run, struct comparison *comparison)
{
    struct difference difference = {0};
    TRY(find_error(monitor, run, &difference, comparison));
    if (view_of_error(monitor) != VIEW_FLOW && comparison->error > 0)
        TRY(pair_compare(&monitor->pair, VIEW_FLOW, &difference, run->error));

    const struct discretisation *discrete = &run->plan.flow_case.problem.discrete;
    const double cells = (double)run->plan.survey.fluid_cells;
    comparison->velocity = compare_field(monitor, &difference.gaps[QUANTITY_VELOCITY], cells, false,
                                         discrete->velocity_unit);
    comparison->pressure = compare_field(monitor, &difference.gaps[QUANTITY_PRESSURE], cells, true,
                                         discrete->pressure_unit);
    return STATUS_OK;
}

status monitor_locate(struct monitor *monitor, struct run *run, double error, struct region *extent)
{
    struct difference difference = {.threshold = MAX(error * scale_of(monitor, run, 0), 0x1p-1074)};
    TRY(pair_compare(&monitor->pair, view_of_error(monitor), &difference, run->error));
    *extent = difference.extent;
    return STATUS_OK;
}

status monitor_record(struct monitor *monitor, struct run *run, const struct comparison *comparison)
{
    const double time = (double)run->step * run->plan.flow_case.problem.discrete.dt;
    const struct field_comparison *velocity = &comparison->velocity,
                                  *pressure = &comparison->pressure;
    monitor->step = run->step;
    monitor->latest = *comparison;
    if (isfinite(comparison->largest_state))
        monitor->largest_state = MAX(monitor->largest_state, comparison->largest_state);
    if (isnan(monitor->horizon) && velocity->digits < 1 && comparison->error > 1e-2)
        monitor->horizon = time;
    trace_add(&monitor->trace, run->step, comparison->error);
    run->latest_error = comparison->error;

    const double figures[] = {time,          comparison->error, velocity->largest,
                              velocity->rms, velocity->digits,  pressure->largest,
                              pressure->rms, pressure->digits};
    struct text row = {0};
    csv_integer(&row, run->step);
    csv_reals(&row, figures, COUNT_OF(figures));
    for (int axis = 0; axis < 3; axis++)
        csv_integer(&row, comparison->cell[axis]);
    csv_end_row(&row);
    return csv_append(&monitor->csv, &row, run->error);
}

static json_t *field_json(const struct field_comparison *field)
{
    return json_pack("{s:o, s:o, s:o, s:o}", "largest", json_figure(field->largest), "rms",
                     json_figure(field->rms), "cell", json_integers(field->cell, 3), "digits",
                     json_figure(field->digits));
}

static struct field_comparison field_from_json(const json_t *json)
{
    struct field_comparison field = {json_figure_at(json, "largest"), json_figure_at(json, "rms"),
                                     .digits = json_figure_at(json, "digits")};
    for (int axis = 0; axis < 3; axis++)
        field.cell[axis] =
            (int)json_integer_value(json_array_get(json_at(json, "cell"), (size_t)axis));
    return field;
}

json_t *monitor_save(const struct monitor *monitor)
{
    return json_pack("{s:o, s:I, s:f, s:f, s:o, s:o, s:o, s:o}", "trace",
                     trace_save(&monitor->trace), "since", (json_int_t)monitor->since, "roundoff",
                     monitor_roundoff(monitor), "largest_state", monitor->largest_state, "horizon",
                     json_figure(monitor->horizon), "error", json_figure(monitor->latest.error),
                     "velocity", field_json(&monitor->latest.velocity), "pressure",
                     field_json(&monitor->latest.pressure));
}

status monitor_restore(struct monitor *monitor, struct run *run, const json_t *saved)
{
    monitor->trace = (struct trace){0};
    if (saved && !trace_restore(&monitor->trace, json_at(saved, "trace")))
        return FAIL(run->error, STATUS_BAD_INPUT, "the checkpoint's comparisons are damaged");
    monitor->step = saved ? run->step : -1;
    const bool goes_on = json_figure_at(saved, "roundoff") <= monitor_roundoff(monitor);
    monitor->since = goes_on ? json_integer_value(json_at(saved, "since")) : run->step;
    monitor->largest_state = saved ? json_figure_at(saved, "largest_state") : 0;
    monitor->horizon = json_figure_at(saved, "horizon");
    monitor->latest = (struct comparison){
        .error = json_figure_at(saved, "error"),
        .velocity = field_from_json(json_at(saved, "velocity")),
        .pressure = field_from_json(json_at(saved, "pressure")),
    };
    return csv_open(&monitor->csv, run->folder.path, FILE_NOISE, NOISE_HEADER, monitor->step,
                    run->error);
}

static bool never_differed(const struct trace *trace)
{
    for (int index = 0; index < trace->count; index++)
        if (trace->points[index].error != 0)
            return false;
    return true;
}

static void add_growth(const struct monitor *monitor, const struct growth *growth, double dt,
                       json_t *noise)
{
    const double rate = growth->rate / dt;
    const double extrapolated =
        (double)monitor->step * dt + log(10) * (monitor->latest.velocity.digits - 1) / rate;
    json_object_update_new(
        noise,
        json_pack("{s:o, s:o, s:b, s:{s:o, s:I, s:I}}", "growth_rate", json_figure(rate), "horizon",
                  json_figure(isnan(monitor->horizon) ? extrapolated : monitor->horizon),
                  "horizon_reached", !isnan(monitor->horizon), "fit", "initial",
                  json_figure(growth->initial), "first_step", (json_int_t)growth->first_step,
                  "last_step", (json_int_t)growth->last_step));
}

json_t *monitor_json(const struct monitor *monitor, const struct run *run)
{
    const struct comparison *latest = &monitor->latest;
    const struct growth growth = growth_fit(&monitor->trace, monitor_roundoff(monitor));
    const char *verdict = never_differed(&monitor->trace) ? "identical"
                          : growth.exponential            ? "chaotic"
                                                          : "rounding";
    json_t *noise = json_pack(
        "{s:s, s:o, s:{s:o, s:o}, s:{s:o, s:o}, s:o, s:n, s:n, s:n, s:o}", "verdict", verdict,
        "error", json_figure(latest->error), "digits", "velocity",
        json_figure(latest->velocity.digits), "pressure", json_figure(latest->pressure.digits),
        "fields", "velocity", field_json(&latest->velocity), "pressure",
        field_json(&latest->pressure), "excess_growth", json_figure(growth.excess), "growth_rate",
        "horizon", "first_fault", "trace", trace_points_json(&monitor->trace));
    json_object_set_new(noise, "since_step", json_integer(monitor->since));
    if (growth.exponential)
        add_growth(monitor, &growth, run->plan.flow_case.problem.discrete.dt, noise);
    return noise;
}
