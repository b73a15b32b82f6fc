/* The tables of results and of devices. */
#include <ctype.h>
#include <math.h>

#include "report/error_bars.h"
#include "report/page/html.h"
#include "report/page/sections.h"
#include "report/phrases.h"
#include "support/common.h"

enum { MOST_MAIN_HEADINGS = 4, MOST_HEADINGS = 20 };

static void add_numbers(struct text *html, const struct outcome *outcome, const struct row *row)
{
    int fewest = INT32_MAX, most = -1;
    text_add(html, "<td>");
    for (int index = 0; index < row->count; index++) {
        const struct written_value written = write_result(outcome, row->values[index]);
        text_add(html, "%s<span class=value>%s", index ? ", " : "", written.value.text);
        text_add(html, *written.bar.text ? " <small>± %s</small></span>" : "</span>",
                 written.bar.text);
        fewest = written.digits > 0 ? MIN(fewest, written.digits) : fewest;
        most = MAX(most, written.digits);
    }
    text_add(html, "%s<td class=note>", row->cut_short ? ", …" : "");
    if (fewest < most)
        text_add(html, "%d&nbsp;to&nbsp;", fewest);
    if (most > 0)
        text_add(html, "%d&nbsp;digit%s", most, most == 1 ? "" : "s");
    struct text remark = {0};
    phrase_remark(outcome, row, &remark);
    text_add(html, "%s%s", remark.length && most > 0 ? "; " : "", text_string(&remark));
    text_free(&remark);
}

static void add_row(struct text *html, const struct outcome *outcome, struct row *row)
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
        add_numbers(html, outcome, row);
        return;
    }
    const struct result *value = row->values[0];
    text_add(html, value->kind != RESULT_FLAG ? "<td>" : "<td class=%s>",
             value->integer ? "good" : "care");
    html_element(html, "b", "", row->words);
    text_add(html, "<td>");
}

static void add_table(struct text *html, const struct outcome *outcome, orch_show least,
                      int most_headings)
{
    text_add(html, "<table>");
    struct row row = {&outcome->results, least, most_headings};
    while (row_next(&row))
        add_row(html, outcome, &row);
    text_add(html, "</table>");
    if (row.headings > most_headings) {
        text_add(html, "<p class=note>report.json has more ");
        html_text(html, row.heads);
        text_add(html, ".</p>");
    }
}

void section_answer(struct text *html, const struct outcome *outcome)
{
    if (outcome_is_a_failure(outcome))
        return;
    struct text bars = {0};
    phrase_error_bars(outcome, &bars);
    text_add(html, "<div class=answer><h2>Results <span>%s</span></h2>", text_string(&bars));
    text_free(&bars);
    add_table(html, outcome, ORCH_SHOW_MAIN, MOST_MAIN_HEADINGS);
    text_add(html, "</div>");
}

void section_details(struct text *html, const struct outcome *outcome)
{
    bool any = false;
    for (int index = 0; index < outcome->results.count; index++)
        any |= outcome->results.entries[index].traits.show == ORCH_SHOW_DETAIL;
    if (!any || outcome_is_a_failure(outcome))
        return;
    text_add(html, "<section class=wide><h2>All results <span>in the case's units</span></h2>");
    add_table(html, outcome, ORCH_SHOW_DETAIL, MOST_HEADINGS);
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
    text_add(html,
             "<section class=wide><h2>Devices</h2><table><tr><th>Role<th>Device<th>Tier<th>MLUPS");
    for (int lane = 0; lane < outline->lane_count; lane++)
        if (lanes_on_a_line(outline, lane) > 0)
            add_lane(html, &outline->lanes[lane], lanes_on_a_line(outline, lane));
    text_add(html, "</table>");
    html_element(html, "p", " class=note", outline->advice ? outline->advice : "");
    struct text timing = {0};
    phrase_timing(outcome, &timing);
    html_element(html, "p", " class=note", text_string(&timing));
    text_free(&timing);
    text_add(html, "</section>\n");
}
