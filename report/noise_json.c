#include <math.h>

#include "report/json.h"
#include "support/json.h"

static const char *const verdict_names[] = {
    [NOISE_IDENTICAL] = "identical", [NOISE_ROUNDING] = "rounding", [NOISE_CHAOTIC] = "chaotic",
    [NOISE_PARTED] = "parted",       [NOISE_FAULT] = "fault",
};

static void add_fields(const struct system *system, const struct noise_findings *noise,
                       json_t *json)
{
    json_t *digits = json_object(), *fields = json_object(), *finer = json_object();
    for (int index = 0; index < system->field_count; index++) {
        const char *name = system->fields[index].name;
        json_object_set_new(digits, name, json_figure(noise->digits[index]));
        json_object_set_new(finer, name, json_figure(noise->finer_digits[index]));
        json_object_set_new(fields, name, field_comparison_json(&noise->fields[index]));
    }
    json_object_set_new(json, "digits", digits);
    json_object_set_new(json, "fields", fields);
    json_object_set_new(json, "digits_against_f64",
                        noise->has_finer_lane ? json_incref(finer) : json_null());
    json_decref(finer);
}

static void add_growth(const struct system *system, const struct noise_findings *noise,
                       json_t *json)
{
    const struct growth *growth = &noise->growth;
    const bool fitted = growth->exponential && noise->verdict != NOISE_FAULT;
    json_object_set_new(json, "excess_growth", json_figure(growth->excess));
    json_object_set_new(json, "growth_rate",
                        json_figure(fitted ? growth->rate / system->description.dt : NAN));
    json_object_set_new(json, "horizon", json_figure(fitted ? noise->horizon : NAN));
    if (growth->exponential)
        json_object_set_new(json, "horizon_reached", json_boolean(noise->horizon_reached));
    if (fitted)
        json_object_set_new(json, "fit",
                            json_pack("{s:o, s:I, s:I}", "initial", json_figure(growth->initial),
                                      "first_step", (json_int_t)growth->first_step, "last_step",
                                      (json_int_t)growth->last_step));
    else if (noise->verdict == NOISE_FAULT)
        json_object_set_new(json, "fit", json_null());
}

static json_t *fault_json(const struct fault *fault)
{
    if (!fault->found)
        return json_null();
    int upper[3];
    for (int axis = 0; axis < 3; axis++)
        upper[axis] = fault->extent.lower[axis] + fault->extent.size[axis] - 1;
    return json_pack("{s:I, s:o, s:o, s:b, s:[I, I], s:{s:o, s:o}, s:s?}", "step",
                     (json_int_t)fault->step, "cell", json_integers(fault->cell, 3), "error",
                     json_figure(fault->error), "repeats", fault->repeats, "interval",
                     (json_int_t)fault->after, (json_int_t)fault->step, "region", "min",
                     json_integers(fault->extent.lower, 3), "max", json_integers(upper, 3),
                     "device", fault->device);
}

static json_t *differences_json(const struct noise_findings *noise)
{
    json_t *differs = json_array();
    if (noise->tiers_differ)
        json_array_append_new(differs, json_string("tier"));
    json_array_append_new(differs, json_string(noise->members ? "noise" : "device"));
    if (noise->mirror_axis != NO_AXIS)
        json_array_append_new(differs, json_sprintf("mirror-%c", 'x' + noise->mirror_axis));
    if (noise->libraries_differ)
        json_array_append_new(differs, json_string("vendor-library"));
    if (noise->histories_differ && json_array_size(differs) == 1)
        json_array_append_new(differs, json_string("history"));
    return differs;
}

static void add_result_digits(const orch_results *results, const struct noise_findings *noise,
                              json_t *json)
{
    json_t *digits = json_object(), *samples = json_object();
    for (int index = 0; index < results->count; index++) {
        const struct result *entry = &results->entries[index];
        if (isnan(entry->real_digits))
            continue;
        json_object_set_new(digits, entry->path, json_figure(entry->real_digits));
        if (noise->samples)
            json_object_set_new(
                samples, entry->path,
                json_figures(noise->samples + index * noise->members, noise->members));
    }
    json_object_set_new(json, "result_digits", digits);
    if (noise->samples)
        json_object_set(json, "result_samples", samples);
    json_decref(samples);
}

static json_t *averages_json(const struct noise_findings *noise)
{
    json_t *compared = json_array();
    for (const struct compared_average *average = noise->averages;
         average < noise->averages + noise->average_count; average++)
        json_array_append_new(
            compared, json_pack("{s:o, s:o, s:o, s:b}", "result", json_text(average->path), "means",
                                json_figures(average->means, 2), "standard_error",
                                json_figure(average->standard_error), "agree", average->agree));
    return json_pack("{s:o, s:o}", "agree",
                     noise->average_count ? json_boolean(averages_agree(noise)) : json_null(),
                     "compared", compared);
}

json_t *noise_json(const struct outcome *outcome)
{
    const struct noise_findings *noise = &outcome->findings.noise;
    if (noise->verdict == NOISE_UNMEASURED)
        return json_null();
    json_t *json = json_pack("{s:s, s:o}", "verdict", verdict_names[noise->verdict], "error",
                             json_figure(noise->error));
    add_fields(outcome->outline.system, noise, json);
    add_growth(outcome->outline.system, noise, json);
    json_object_set_new(json, "settled", json_boolean(noise->settled));
    json_object_set_new(json, "first_fault", fault_json(&noise->fault));
    json_object_set_new(json, "trace", trace_points_json(&noise->trace));
    json_object_set_new(json, "since_step", json_integer(noise->since_step));
    json_object_set_new(json, "differs", differences_json(noise));
    json_object_update_new(
        json, noise->members
                  ? json_pack("{s:i, s:I, s:f, s:f}", "members", noise->members, "seed",
                              (json_int_t)noise->seed, "probability", noise->probability,
                              "confidence", noise->confidence)
                  : json_pack("{s:b, s:i}", "same_bits_promised", noise->same_bits_promised,
                              "inquiries", noise->bisections));
    if (noise->has_result_digits)
        add_result_digits(&outcome->results, noise, json);
    if (noise->averages)
        json_object_set_new(json, "time_averages", averages_json(noise));
    return json;
}
