/* The error against time, and the time line of windows and events. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "orchestrator/page/chart.h"
#include "orchestrator/page/html.h"
#include "orchestrator/page/sections.h"
#include "support/common.h"
#include "support/json.h"

enum { MOST_POINTS = 1024, MOST_EVENTS = 20, TRACK_TOP = 24, TRACK_HEIGHT = 22 };

/* From [[step, error], ...], where null is an infinite error. Returns the count. */
static int read_trace(const json_t *report, const char *path, struct point *points)
{
    const json_t *trace = json_at(report, path);
    const int count = (int)MIN(json_array_size(trace), MOST_POINTS);
    for (int i = 0; i < count; i++) {
        const json_t *entry = json_array_get(trace, (size_t)i);
        const double error = json_figure_at(entry, "1");
        points[i] = (struct point){json_figure_at(entry, "0") * json_figure_at(report, "dt"),
                                   isnan(error) ? INFINITY : error};
    }
    return count;
}

/* A run that was rolled back has events past its end. */
static double last_time(const json_t *report)
{
    const json_t *events = json_at(report, "validation.events");
    double step = json_figure_at(report, "steps");
    for (size_t i = 0; i < json_array_size(events); i++)
        step = fmax(step, json_figure_at(json_array_get(events, i), "step"));
    return step * json_figure_at(report, "dt");
}

static struct point fitted(const json_t *report, const char *step_path)
{
    const double time = json_figure_at(report, step_path) * json_figure_at(report, "dt");
    const double exponent = json_figure_at(report, "noise.growth_rate") * time;
    return (struct point){time, json_figure_at(report, "noise.fit.initial") * exp(exponent)};
}

static void add_fit(struct text *html, const struct chart *chart, const json_t *report)
{
    char label[64];
    snprintf(label, sizeof label, "fit: exp(%s t)",
             html_number(json_figure_at(report, "noise.growth_rate"), 3).text);
    chart_guide(html, chart, fitted(report, "noise.fit.first_step"),
                fitted(report, "noise.fit.last_step"), "care", label);
}

void section_error(struct text *html, const json_t *report)
{
    const bool windows = !json_is_object(json_at(report, "noise"));
    struct point points[MOST_POINTS + 1];
    int count = read_trace(report, windows ? "validation.trace" : "noise.trace", points);
    const double tolerance = windows ? json_figure_at(report, "validation.tolerance") : NAN;
    const double worst = json_figure_at(report, "validation.max_error");
    if (worst > tolerance) /* the window that ended the run */
        points[count++] = (struct point){last_time(report), worst};
    if (count == 0)
        return;
    const char *title = windows ? "Error made in each window" : "Difference between the lanes";
    text_add(html, "<section><h2>%s <span>relative, at the worst cell</span></h2>", title);

    struct chart chart = {.end = last_time(report), .width = 510, .height = 330};
    for (int i = 0; i < count; i++)
        chart_include(&chart, points[i].value);
    if (!chart.has_values) {
        text_add(html, "<p>%s</p></section>\n",
                 points[count - 1].value == 0 ? "Exactly zero, every time." : "Not finite.");
        return;
    }
    chart_include(&chart, tolerance);
    chart_begin(html, &chart, title);
    chart_curve(html, &chart, points, count);
    chart_guide(html, &chart, (struct point){0, tolerance}, (struct point){chart.end, tolerance},
                "bad", "tolerance");
    add_fit(html, &chart, report);
    text_add(html, "</svg></section>\n");
}

/* A long run's trace is thinned, and each bar then stands for all the windows up to the next. */
static void add_windows(struct text *html, const struct chart *chart, const json_t *report,
                        const struct point *points, int count)
{
    const double passed =
        json_figure_at(report, "validation.windows") - json_figure_at(report, "validation.failed");
    const double length = json_figure_at(report, "validation.window") *
                          json_figure_at(report, "dt") * fmax(passed / count, 1);
    text_add(html, "<path class='mark good' d='");
    for (int i = 0; i < count; i++) {
        const double end = chart_x(chart, points[i].time);
        const double width = fmax(end - chart_x(chart, points[i].time - length), 1);
        text_add(html, "M%.1f %dh%.2fv%dh%.2fz", end, TRACK_TOP, -width, TRACK_HEIGHT, width);
    }
    text_add(html, "'/>");
}

static const char *tone_of(const json_t *event)
{
    const char *kind = json_text_at(event, "kind");
    return strcmp(kind, "failed") == 0 || strcmp(kind, "fault") == 0 ? "bad" : "care";
}

static void add_event_marks(struct text *html, const struct chart *chart, const json_t *report)
{
    const json_t *events = json_at(report, "validation.events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const double x =
            chart_x(chart, json_figure_at(event, "step") * json_figure_at(report, "dt"));
        text_add(html, "<path class='mark %s' d='M%.1f %dl-7-14h14zm-1 0h2v%dh-2z'>",
                 tone_of(event), x, TRACK_TOP - 2, TRACK_HEIGHT + 2);
        html_element(html, "title", "", json_text_at(event, "message"));
        text_add(html, "</path>");
    }
}

static void add_event_table(struct text *html, const json_t *events)
{
    const size_t count = json_array_size(events);
    if (count == 0)
        return;
    text_add(html, "<table><tr><th>Step<th>Event<th>What happened");
    for (size_t i = 0; i < MIN(count, MOST_EVENTS); i++) {
        const json_t *event = json_array_get(events, i);
        text_add(html, "<tr><td>%s<td class=%s>", html_count(json_figure_at(event, "step")).text,
                 tone_of(event));
        html_element(html, "b", "", json_text_at(event, "kind"));
        text_add(html, "<td>");
        html_text(html, json_text_at(event, "message"));
    }
    text_add(html, "</table>");
    if (count > MOST_EVENTS)
        text_add(html, "<p class=note>report.json has %zu more.</p>", count - MOST_EVENTS);
}

void section_time_line(struct text *html, const json_t *report)
{
    struct point points[MOST_POINTS];
    const int count = read_trace(report, "validation.trace", points);
    const json_t *events = json_at(report, "validation.events");
    if (count == 0 && json_array_size(events) == 0)
        return;
    text_add(html, "<section class=wide><h2>Time line <span>%s</span></h2>",
             count > 0 ? "green: windows that passed; grey: not checked" : "");
    struct chart chart = {.end = last_time(report), .width = 1070, .height = 86};
    chart_begin(html, &chart, "Windows and events");
    text_add(html, "<path class=track d='M%.1f %dH%.1fv%dH%.1fz'/>", chart_x(&chart, 0), TRACK_TOP,
             chart_x(&chart, chart.end), TRACK_HEIGHT, chart_x(&chart, 0));
    add_windows(html, &chart, report, points, count);
    add_event_marks(html, &chart, report);
    text_add(html, "</svg>");
    add_event_table(html, events);
    text_add(html, "</section>\n");
}
