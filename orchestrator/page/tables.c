/* The tables of results and of devices. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "orchestrator/page/html.h"
#include "orchestrator/page/sections.h"
#include "support/common.h"
#include "support/json.h"

enum { UNMEASURED_DIGITS = 6, MOST_BODIES = 20 };

struct row {
    const char *key, *label;
    int digits; /* where the run has not measured them */
};

static const struct row box_rows[] = {
    {"kinetic_energy", "Kinetic energy", UNMEASURED_DIGITS},
    {"dissipation", "Dissipation", UNMEASURED_DIGITS},
    {"mean_velocity", "Mean velocity", UNMEASURED_DIGITS},
    {"permeability", "Permeability", UNMEASURED_DIGITS},
    {"porosity", "Porosity", 4},
    {"max_mach", "Largest Mach number", 3},
    {"max_divergence", "Largest divergence", 2},
    {"mass_drift", "Mass drift", 2},
};

static const struct row body_rows[] = {
    {"force", "Force", UNMEASURED_DIGITS},
    {"torque", "Torque", UNMEASURED_DIGITS},
    {"drag_coefficient", "Drag coefficient", UNMEASURED_DIGITS},
    {"lift_coefficient", "Lift coefficient", UNMEASURED_DIGITS},
    {"strouhal", "Strouhal number", 4},
};

/* Returns how many digits are real, or NaN if the run did not measure that. */
static double add_value(struct text *html, const json_t *report, const char *path, int digits)
{
    const double value = json_figure_at(json_at(report, "results"), path);
    const json_t *measured = json_object_get(json_at(report, "noise.result_digits"), path);
    if (!json_is_number(measured) || value == 0) {
        text_add(html, "%s", html_number(value, digits).text);
        return NAN;
    }
    const double real = fmin(json_number_value(measured), 17);
    text_add(html, real < 1 ? "<small>noise (%s)</small>" : "%s",
             html_significant(value, (int)fmax(real, 1)).text);
    return real;
}

static void add_time_average(struct text *html, const json_t *statistics)
{
    const double mean = json_figure_at(statistics, "mean");
    const double error = json_figure_at(statistics, "standard_error");
    const double digits = floor(log10(fabs(mean))) - floor(log10(error)) + 2;
    if (error > 1e-7 * fabs(mean))
        text_add(html, "<br><small>time average %s ± %s</small>",
                 html_significant(mean, (int)fmax(digits, 1)).text,
                 html_significant(error, 2).text);
}

/* `owner` is the path of the result's object within the results, ending in a dot unless empty. */
static void add_row(struct text *html, const json_t *report, const char *owner, struct row row)
{
    const json_t *results = json_at(report, "results");
    char path[96];
    const int length = snprintf(path, sizeof path, "%s%s", owner, row.key);
    const json_t *value = json_at(results, path);
    if (!json_is_number(value) && !json_is_number(json_array_get(value, 0)))
        return;
    const bool flat = json_array_size(json_at(report, "grid")) == 2;
    const int first = flat && strcmp(row.key, "torque") == 0 ? 2 : 0;
    const int last = !json_is_array(value) ? 0 : flat && first == 0 ? 1 : 2;

    double fewest = NAN, most = NAN;
    text_add(html, "<tr><td>%s<td>", row.label);
    for (int index = first; index <= last; index++) {
        if (json_is_array(value))
            snprintf(path + length, sizeof path - (size_t)length, ".%d", index);
        text_add(html, index > first ? ", " : "");
        const double digits = floor(add_value(html, report, path, row.digits));
        fewest = fmin(fewest, digits);
        most = fmax(most, digits);
    }
    snprintf(path, sizeof path, "%sstatistics.%s", owner, row.key);
    if (!json_is_true(json_at(results, "converged")))
        add_time_average(html, json_at(results, path));
    text_add(html, "<td class=note>");
    if (fewest < most)
        text_add(html, "%.0f&nbsp;to&nbsp;", fewest);
    if (!isnan(most))
        text_add(html, "%.0f&nbsp;digit%s", most, most == 1 ? "" : "s");
}

void section_results(struct text *html, const json_t *report)
{
    const json_t *results = json_at(report, "results");
    if (!json_is_object(results) || *json_text_at(report, "error"))
        return;
    text_add(html,
             "<section><h2>Results <span>at the last step, in the case's units</span></h2><table>");
    const json_t *converged = json_at(results, "converged"), *bodies = json_at(results, "bodies");
    if (json_is_boolean(converged))
        text_add(html, "<tr><td>Steady state<td class=%s</b><td>",
                 json_is_true(converged) ? "good><b>converged" : "care><b>not converged");
    for (int i = 0; i < COUNT_OF(box_rows); i++)
        add_row(html, report, "", box_rows[i]);
    for (size_t body = 0; body < MIN(json_array_size(bodies), MOST_BODIES); body++) {
        char owner[32];
        snprintf(owner, sizeof owner, "bodies.%zu.", body);
        text_add(html, "<tr><td colspan=3>");
        html_element(html, "b", "", json_text_at(json_array_get(bodies, body), "name"));
        for (int i = 0; i < COUNT_OF(body_rows); i++)
            add_row(html, report, owner, body_rows[i]);
    }
    text_add(html, "</table>%s</section>\n",
             json_array_size(bodies) > MOST_BODIES
                 ? "<p class=note>report.json has more bodies.</p>"
                 : "");
}

static bool are_alike(const json_t *lane, const json_t *other)
{
    return json_equal(json_at(lane, "device"), json_at(other, "device")) &&
           json_equal(json_at(lane, "role"), json_at(other, "role"));
}

static void add_lane(struct text *html, const json_t *lane, int count)
{
    text_add(html, "<tr><td>");
    html_element(html, "b", "", json_text_at(lane, "role"));
    text_add(html, count > 1 ? " ×&nbsp;%d<td>" : "<td>", count);
    html_element(html, "b", "", json_text_at(lane, "device"));
    text_add(html, " ");
    html_text(html, json_text_at(lane, "name"));
    html_element(html, "p", " class=note", json_text_at(lane, "reason"));
    text_add(html, "<td>");
    html_text(html, json_text_at(lane, "tier"));
    text_add(html, "<td>%s", html_number(json_figure_at(lane, "mlups"), 3).text);
}

/* An ensemble's members on one device share a row. */
void section_devices(struct text *html, const json_t *report)
{
    const json_t *lanes = json_at(report, "lanes");
    if (json_array_size(lanes) == 0)
        return;
    text_add(html, "<section><h2>Devices</h2><table><tr><th>Role<th>Device<th>Tier<th>MLUPS");
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        const json_t *lane = json_array_get(lanes, i);
        int earlier = 0, later = 0;
        for (size_t other = 0; other < json_array_size(lanes); other++)
            if (other != i && are_alike(lane, json_array_get(lanes, other)))
                other < i ? earlier++ : later++;
        if (earlier == 0)
            add_lane(html, lane, 1 + later);
    }
    text_add(html, "</table>");
    html_element(html, "p", " class=note", json_text_at(report, "advice"));
    text_add(html, "</section>\n");
}
