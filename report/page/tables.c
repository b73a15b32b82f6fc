/* The tables of results and of devices. */
#include <ctype.h>
#include <math.h>

#include "report/page/html.h"
#include "report/page/sections.h"
#include "report/phrases.h"
#include "report/rows.h"
#include "support/common.h"

enum { MOST_HEADINGS = 20 };

/* Returns how many digits are real, or NaN if the run did not measure that. */
static double add_value(struct text *html, const struct result *result, bool settled)
{
    const double bound = result_bound(result, settled);
    const int digits = shown_digits(result, bound);
    if (result->kind == RESULT_INTEGER)
        text_add(html, "%lld", (long long)result->integer);
    else if (isnan(bound) || (result->number == 0 && bound == 0))
        text_add(html, "%s", html_number(result->number, result->traits.digits).text);
    else if (digits == 0)
        text_add(html, "<small>%s</small>", without_digits(result->number, bound).text);
    else
        text_add(html, "%s", html_significant(result->number, digits).text);
    const bool counted = result->kind == RESULT_NUMBER && result->traits.compared &&
                         result->number != 0 && !isnan(bound);
    return counted ? (double)digits : NAN;
}

/* The error is that of sampling, and that of rounding in the result's own mean. */
static void add_time_average(struct text *html, const orch_results *results,
                             const struct result *entry)
{
    double rounding = 0;
    for (const struct result *other = entry; other < results->entries + results->count; other++)
        if (other - other->base_offset == entry && isfinite(other->uncertainty.sampling))
            rounding = fmax(other->uncertainty.rounding, 0);
    const double mean = entry->traits.mean, error = entry->traits.standard_error + rounding;
    const double digits = floor(log10(fabs(mean))) - floor(log10(error)) + 2;
    if (error > 1e-7 * fabs(mean))
        text_add(html, "<br><small>time average %s ± %s</small>",
                 html_significant(mean, (int)fmax(digits, 1)).text,
                 html_significant(error, 2).text);
}

static void add_numbers(struct text *html, const struct row *row, bool settled)
{
    double fewest = NAN, most = NAN;
    text_add(html, "<td>");
    for (int index = 0; index < row->count; index++) {
        text_add(html, index ? ", " : "");
        const double digits = add_value(html, row->values[index], settled);
        fewest = fmin(fewest, digits);
        most = fmax(most, digits);
    }
    text_add(html, row->cut_short ? ", …" : "");
    if (row->count == 1 && !settled)
        add_time_average(html, row->results, row->values[0]);
    text_add(html, "<td class=note>");
    if (fewest < most)
        text_add(html, "%.0f&nbsp;to&nbsp;", fewest);
    if (!isnan(most))
        text_add(html, "%.0f&nbsp;digit%s", most, most == 1 ? "" : "s");
    const struct short_text remark = row_remark(row, settled);
    text_add(html, "%s%s", *remark.text && !isnan(most) ? "; " : "", remark.text);
}

static void add_row(struct text *html, struct row *row, bool settled)
{
    if (row->kind == ROW_HEADING) {
        text_add(html, "<tr><td colspan=3>");
        html_element(html, "b", "", row->words);
        return;
    }
    *row->label = (char)toupper((unsigned char)*row->label);
    text_add(html, "<tr><td>");
    html_text(html, row->label);
    if (row->kind == ROW_NUMBERS) {
        add_numbers(html, row, settled);
        return;
    }
    const struct result *value = row->values[0];
    text_add(html, value->kind != RESULT_FLAG ? "<td>" : "<td class=%s>",
             value->integer ? "good" : "care");
    html_element(html, "b", "", row->words);
    text_add(html, "<td>");
}

void section_results(struct text *html, const struct outcome *outcome)
{
    if (outcome_is_a_failure(outcome))
        return;
    text_add(html,
             "<section><h2>Results <span>at the last step, in the case's units</span></h2><table>");
    struct row row = {&outcome->results, ORCH_SHOW_DETAIL, MOST_HEADINGS};
    while (row_next(&row))
        add_row(html, &row, outcome->settled);
    text_add(html, "</table>");
    if (row.headings > MOST_HEADINGS) {
        text_add(html, "<p class=note>report.json has more ");
        html_text(html, row.heads);
        text_add(html, ".</p>");
    }
    text_add(html, "</section>\n");
}

static void add_lane(struct text *html, const struct lane_outline *lane, int count)
{
    struct text reason = {0};
    phrase_reason(lane, &reason);
    text_add(html, "<tr><td>");
    html_element(html, "b", "", lane->role);
    text_add(html, count > 1 ? " ×&nbsp;%d<td>" : "<td>", count);
    html_element(html, "b", "", lane->device);
    text_add(html, " ");
    html_text(html, lane->name);
    html_element(html, "p", " class=note", text_string(&reason));
    text_add(html, "<td>%s%s<td>%s", tier_name(lane->tier),
             lane->storage == ORCH_SPARSE ? ", sparse" : "", html_number(lane->mlups, 3).text);
    text_free(&reason);
}

void section_devices(struct text *html, const struct outcome *outcome)
{
    const struct outline *outline = &outcome->outline;
    text_add(html, "<section><h2>Devices</h2><table><tr><th>Role<th>Device<th>Tier<th>MLUPS");
    for (int lane = 0; lane < outline->lane_count; lane++)
        if (lanes_on_a_line(outline, lane) > 0)
            add_lane(html, &outline->lanes[lane], lanes_on_a_line(outline, lane));
    text_add(html, "</table>");
    html_element(html, "p", " class=note", outline->advice ? outline->advice : "");
    text_add(html, "</section>\n");
}
