#include "orchestrator/report/summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "orchestrator/report/phrases.h"
#include "support/common.h"
#include "support/json.h"

enum { UNMEASURED_DIGITS = 6, MOST_BODIES = 8, MOST_EVENTS = 8 };

/* To the digits that are real, where the run measured them. */
static void add_number(const json_t *report, const char *path, struct text *text)
{
    const double value = json_figure_at(json_at(report, "results"), path);
    const json_t *digits = json_object_get(json_at(report, "noise.result_digits"), path);
    const int real = (int)json_number_value(digits);
    if (!digits || value == 0)
        text_add(text, "%.*g", UNMEASURED_DIGITS, value);
    else if (real == 0)
        text_add(text, "noise (%.0e)", value);
    else
        text_add(text, "%#.*g", real, value);
}

/* A number, or the components of a vector from `first` to `last`. Nothing for a null. */
static void add_result(const json_t *report, const char *label, const char *owner, const char *key,
                       int first, int last, struct text *text)
{
    char path[96];
    const int length = snprintf(path, sizeof path, "%s%s", owner, key);
    const json_t *value = json_at(json_at(report, "results"), path);
    if (!json_is_number(value) && !json_is_number(json_array_get(value, 0)))
        return;
    text_add(text, "  %-20s ", label);
    for (int index = first; index <= last; index++) {
        if (json_is_array(value))
            snprintf(path + length, sizeof path - (size_t)length, ".%d", index);
        add_number(report, path, text);
        text_add(text, index < last ? ", " : "\n");
    }
}

static void add_body(const json_t *report, int body, int dimensions, struct text *text)
{
    char owner[24];
    snprintf(owner, sizeof owner, "bodies.%d.", body);
    text_add(text, "  %s\n",
             json_text_at(json_array_get(json_at(report, "results.bodies"), (size_t)body), "name"));
    add_result(report, "  force", owner, "force", 0, dimensions - 1, text);
    add_result(report, "  torque", owner, "torque", dimensions == 2 ? 2 : 0, 2, text);
    add_result(report, "  drag coefficient", owner, "drag_coefficient", 0, 0, text);
    add_result(report, "  lift coefficient", owner, "lift_coefficient", 0, 0, text);
    add_result(report, "  Strouhal number", owner, "strouhal", 0, 0, text);
}

static void add_results(const json_t *report, struct text *text)
{
    const int dimensions = (int)json_array_size(json_at(report, "grid"));
    const int bodies = (int)json_array_size(json_at(report, "results.bodies"));
    add_result(report, "kinetic energy", "", "kinetic_energy", 0, 0, text);
    add_result(report, "mean velocity", "", "mean_velocity", 0, dimensions - 1, text);
    add_result(report, "permeability", "", "permeability", 0, 0, text);
    if (bodies > 0) {
        add_result(report, "porosity", "", "porosity", 0, 0, text);
        add_result(report, "mass drift", "", "mass_drift", 0, 0, text);
    }
    for (int body = 0; body < MIN(bodies, MOST_BODIES); body++)
        add_body(report, body, dimensions, text);
    if (bodies > MOST_BODIES)
        text_add(text, "  and %d more bodies in the report\n", bodies - MOST_BODIES);
    const json_t *converged = json_at(report, "results.converged");
    if (json_is_boolean(converged))
        text_add(text, "  %-20s %s\n", "steady state",
                 json_is_true(converged) ? "converged" : "not converged");
}

/* The event that ended a run is its verdict already. */
static void add_events(const json_t *report, struct text *text)
{
    const json_t *events = json_at(report, "validation.events");
    const size_t count = json_array_size(events);
    for (size_t index = 0; index < MIN(count, MOST_EVENTS); index++) {
        const char *kind = json_text_at(json_array_get(events, index), "kind");
        if (strcmp(kind, "failed") != 0 && strcmp(kind, "fault") != 0)
            phrase_paragraph(json_text_at(json_array_get(events, index), "message"), 2, text);
    }
    if (count > MOST_EVENTS)
        text_add(text, "  The report has %zu more events.\n", count - MOST_EVENTS);
}

void summary_write(const json_t *report, struct text *text)
{
    const bool failed = *json_text_at(report, "error");
    phrase_case(report, text);
    text_add(text, "\n\n%s.\n", json_text_at(report, "verdict.headline"));
    phrase_paragraph(json_text_at(report, "verdict.evidence"), 2, text);
    phrase_paragraph(json_text_at(report, "verdict.caveat"), 2, text);
    add_events(report, text);
    text_add(text, "\n");
    phrase_lanes(report, text);
    phrase_paragraph(json_text_at(report, "advice"), 2, text);
    if (!failed) {
        text_add(text, "\n");
        add_results(report, text);
    }
    text_add(text, "\n");
    phrase_timing(report, text);
    text_add(text, "\nThe results are in %s.\n", json_text_at(report, "folder"));
    if (strcmp(json_text_at(report, "status"), "interrupted") == 0)
        text_add(text, "To go on, repeat the command with --resume --out %s\n",
                 json_text_at(report, "folder"));
}
