#include "report/page/page.h"

#include <inttypes.h>
#include <math.h>

#include "orchestrator/store/folder.h"
#include "report/page/html.h"
#include "report/page/sections.h"
#include "report/phrases.h"
#include "report/resolution.h"
#include "report/rows.h"

static const char *tone_of(const struct outcome *outcome, const struct verdict *verdict)
{
    if (outcome_is_a_failure(outcome))
        return "bad";
    if (outcome->status != RUN_OK || outcome_is_doubtful(outcome) ||
        verdict->kind == VERDICT_CHAOTIC || verdict->kind == VERDICT_PARTED ||
        verdict->kind == VERDICT_IMPRECISE || verdict->partial || outcome->findings.shadow.chaotic)
        return "care";
    return verdict->kind == VERDICT_UNCHECKED ? "plain" : "good";
}

static void add_figure(struct text *html, const char *label, const char *subject, double value,
                       struct short_text shown)
{
    if (!isfinite(value))
        return;
    text_add(html, "<div><dt>%s", label);
    html_text(html, subject);
    text_add(html, "<dd>%s</div>", shown.text);
}

static void add_number(struct text *html, const char *label, const char *subject, double value,
                       int digits)
{
    add_figure(html, label, subject, value, html_number(value, digits));
}

static void add_noise_figures(struct text *html, const struct outcome *outcome)
{
    const struct system *system = outcome->outline.system;
    const struct noise_findings *noise = &outcome->findings.noise;
    for (int field = 0; field < system->field_count; field++)
        add_number(html, "Digits of ", system->fields[field].name, noise->digits[field], 3);
    if (noise->verdict == NOISE_CHAOTIC) {
        add_number(html, "Growth rate", "", noise->growth.rate / system->description.dt, 3);
        add_number(html, "Horizon", "", noise->horizon, 3);
    }
}

static void add_key_figures(struct text *html, const struct outcome *outcome)
{
    const struct outline *outline = &outcome->outline;
    const struct window_findings *windows = &outcome->findings.windows;
    text_add(html, "<dl>");
    if (outline->has_windows && windows->passed + outcome->log->failed_windows > 0) {
        add_number(html, "Worst error", "", windows->max_error, 2);
        add_number(html, "Tolerance", "", outline->windows.tolerance, 2);
        add_figure(html, "Checked", "", windows->coverage, phrase_share(windows->coverage));
    }
    if (outcome->findings.noise.verdict != NOISE_UNMEASURED)
        add_noise_figures(html, outcome);
    for (struct row fact = {&outline->facts, ORCH_SHOW_MAIN}; row_next(&fact);)
        if (fact.kind == ROW_NUMBERS && fact.count == 1)
            add_number(html, "", fact.label, fact.values[0]->number, 4);
    text_add(html, "</dl>");
}

static void add_header(struct text *html, const struct outcome *outcome,
                       const struct verdict *verdict)
{
    struct text what = {0}, headline = {0};
    phrase_case(&outcome->outline, &what);
    text_add(html, "<header class=%s>", tone_of(outcome, verdict));
    html_element(html, "p", " class=case", text_string(&what));
    section_answer(html, outcome);
    for (int index = 0; index < outcome->warnings->doubt_count; index++) {
        struct text doubt = {0};
        phrase_doubt(outcome, index, &doubt);
        html_element(html, "p", " class=doubt", text_string(&doubt));
        text_free(&doubt);
    }
    text_add(&headline, "%s%s", text_string(&verdict->headline),
             phrase_if_doubtful(outcome, verdict));
    html_element(html, "h1", "", text_string(&headline));
    html_element(html, "p", "", text_string(&verdict->evidence));
    html_element(html, "p", " class=note", text_string(&verdict->caveat));
    add_key_figures(html, outcome);
    text_add(html, "</header>\n");
    text_free(&headline);
    text_free(&what);
}

static void add_grid_study(struct text *html, const struct outcome *outcome)
{
    if (!outcome->outline.study.asked || outcome_is_a_failure(outcome))
        return;
    struct text grids = {0}, errors = {0};
    phrase_grid_study(&outcome->outline, &grids);
    phrase_grid_errors(&outcome->results, &errors);
    text_add(html, "<section class=wide><h2>Grid study</h2>");
    html_element(html, "p", "", text_string(&grids));
    if (errors.length > 0)
        html_element(html, "pre", "", text_string(&errors));
    text_add(html, "</section>\n");
    text_free(&grids);
    text_free(&errors);
}

static void add_warnings(struct text *html, orch_warnings *warnings)
{
    if (!warnings_get(warnings, 0))
        return;
    text_add(html, "<section class=wide><h2>Warnings</h2><ul>");
    const char *warning;
    for (int index = 0; (warning = warnings_get(warnings, index)); index++)
        html_element(html, "li", "", warning);
    text_add(html, "</ul></section>\n");
}

static void add_command(struct text *html, const struct outcome *outcome)
{
    text_add(html, "<section class=wide><h2>To repeat this run</h2>");
    html_element(html, "pre", "", outcome->command ? outcome->command : "");
    if (outcome->resumed_from >= 0)
        text_add(html,
                 "<p class=note>That resumed the run, and recalled its options. To start afresh, "
                 "use those at the top of " FILE_POLICY ".</p>");
    text_add(html, "<p class=note>" FILE_CASE " and " FILE_POLICY ", beside this page, hold every "
                   "setting. Version " ORCHESTRATE_VERSION);
    if (outcome->has_hash)
        text_add(html, "; state hash <code>%016" PRIx64 "</code>", outcome->state_hash);
    text_add(html, ".</p></section>\n");
}

void page_html(const struct outcome *outcome, const struct verdict *verdict, struct text *html)
{
    text_add(html, "<!doctype html>\n<html lang=en><meta charset=utf-8>"
                   "<meta name=viewport content='width=device-width,initial-scale=1'>"
                   "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';img-src "
                   "data:;style-src 'unsafe-inline'\">\n<title>");
    html_text(html, outcome->outline.case_name);
    text_add(html, ": ");
    html_text(html, text_string(&verdict->headline));
    html_text(html, phrase_if_doubtful(outcome, verdict));
    text_add(html, "</title>\n<style>\n%s</style>\n", page_style);
    add_header(html, outcome, verdict);
    text_add(html, "<main>\n");
    section_field_map(html, outcome);
    for (int index = 0; index < outcome->figures.count; index++) {
        const struct model_figure *figure = &outcome->figures.entries[index];
        (figure->values ? section_picture : section_plot)(html, figure);
    }
    add_grid_study(html, outcome);
    section_details(html, outcome);
    add_warnings(html, outcome->warnings);
    add_command(html, outcome);
    section_digits_map(html, outcome);
    section_error(html, outcome);
    section_time_line(html, outcome);
    section_devices(html, outcome);
    text_add(html, "</main>\n</html>\n");
}
