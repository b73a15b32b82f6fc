#include "orchestrator/page/page.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/page/html.h"
#include "orchestrator/page/sections.h"
#include "orchestrator/report/phrases.h"
#include "orchestrator/store/folder.h"
#include "support/files.h"
#include "support/json.h"
#include "support/numbers.h"

static const char *tone_of(const json_t *report)
{
    const char *outcome = json_text_at(report, "status");
    const char *noise = json_text_at(report, "noise.verdict");
    if (strcmp(outcome, "failed") == 0 || strcmp(outcome, "unstable") == 0)
        return "bad";
    if (strcmp(outcome, "ok") != 0 || strcmp(noise, "chaotic") == 0)
        return "care";
    return *noise || json_figure_at(report, "validation.windows") > 0 ? "good" : "plain";
}

static void add_figure(struct text *html, const char *label, double value, struct short_text shown)
{
    if (isfinite(value))
        text_add(html, "<div><dt>%s<dd>%s</div>", label, shown.text);
}

static void add_number(struct text *html, const char *label, const json_t *report, const char *path,
                       int digits)
{
    const double value = json_figure_at(report, path);
    add_figure(html, label, value, html_number(value, digits));
}

static void add_key_figures(struct text *html, const json_t *report)
{
    text_add(html, "<dl>");
    if (json_figure_at(report, "validation.windows") > 0) {
        const double coverage = json_figure_at(report, "validation.coverage");
        add_number(html, "Worst error", report, "validation.max_error", 2);
        add_number(html, "Tolerance", report, "validation.tolerance", 2);
        add_figure(html, "Checked", coverage, phrase_share(coverage));
    }
    add_number(html, "Digits of velocity", report, "noise.digits.velocity", 3);
    add_number(html, "Digits of pressure", report, "noise.digits.pressure", 3);
    add_number(html, "Growth rate", report, "noise.growth_rate", 3);
    add_number(html, "Horizon", report, "noise.horizon", 3);
    add_number(html, "Reynolds number", report, "reynolds", 4);
    add_number(html, "MLUPS", report, json_at(report, "share") ? "share.mlups" : "lanes.0.mlups",
               3);
    const double seconds = json_figure_at(report, "seconds");
    add_figure(html, "Wall time", seconds, format_duration(fmax(seconds, 0)));
    text_add(html, "</dl>");
}

static void add_verdict(struct text *html, const json_t *report)
{
    struct text what = {0}, timing = {0};
    phrase_case(report, &what);
    text_add(html, "<header class=%s>", tone_of(report));
    html_element(html, "p", " class=note", text_string(&what));
    html_element(html, "h1", "", json_text_at(report, "verdict.headline"));
    html_element(html, "p", "", json_text_at(report, "verdict.evidence"));
    html_element(html, "p", " class=note", json_text_at(report, "verdict.caveat"));
    add_key_figures(html, report);
    phrase_timing(report, &timing);
    html_element(html, "p", " class=note", text_string(&timing));
    text_add(html, "</header>\n");
    text_free(&timing);
    text_free(&what);
}

static void add_warnings(struct text *html, const json_t *warnings)
{
    if (json_array_size(warnings) == 0)
        return;
    text_add(html, "<section class=wide><h2>Warnings</h2><ul>");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            html_element(html, "li", "", json_string_value(json_array_get(warnings, i)));
    text_add(html, "</ul></section>\n");
}

static void add_command(struct text *html, const json_t *report)
{
    text_add(html, "<section class=wide><h2>To repeat this run</h2>");
    html_element(html, "pre", "", json_text_at(report, "command"));
    text_add(html, "<p class=note>" FILE_CASE " and " FILE_POLICY ", beside this page, hold every "
                   "setting. Version ");
    html_text(html, json_text_at(report, "version"));
    if (*json_text_at(report, "state_hash"))
        text_add(html, "; state hash ");
    html_element(html, "code", "", json_text_at(report, "state_hash"));
    text_add(html, ".</p></section>\n");
}

static void add_page(struct text *html, const json_t *report, const struct picture *picture)
{
    text_add(html, "<!doctype html>\n<html lang=en><meta charset=utf-8>"
                   "<meta name=viewport content='width=device-width,initial-scale=1'>"
                   "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';img-src "
                   "data:;style-src 'unsafe-inline'\">\n<title>");
    html_text(html, json_text_at(report, "case"));
    text_add(html, ": ");
    html_text(html, json_text_at(report, "verdict.headline"));
    text_add(html, "</title>\n<style>\n%s</style>\n", page_style);
    add_verdict(html, report);
    text_add(html, "<main>\n");
    section_speed_map(html, picture);
    section_digits_map(html, picture);
    section_error(html, report);
    /* Charts and tables pair up, side by side. */
    if (picture->compared)
        section_results(html, report);
    section_time_line(html, report);
    if (!picture->compared)
        section_results(html, report);
    section_devices(html, report);
    add_warnings(html, json_at(report, "warnings"));
    add_command(html, report);
    text_add(html, "</main>\n</html>\n");
}

status page_write(const char *folder, const json_t *report, const struct picture *picture,
                  struct error *error)
{
    struct text html = {0};
    const locale_t previous = c_locale_enter();
    add_page(&html, report, picture);
    c_locale_leave(previous);
    char *path = path_join(folder, FILE_PAGE);
    const status result = path && !html.truncated
                              ? file_replace(path, html.characters, html.length, error)
                              : OUT_OF_MEMORY(error);
    free(path);
    text_free(&html);
    return result;
}
