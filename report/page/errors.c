/* The error against time, and the time line of windows and events. */
#include <math.h>
#include <stdio.h>

#include "report/page/chart.h"
#include "report/page/html.h"
#include "report/page/sections.h"
#include "support/common.h"

enum { MOST_EVENTS = 20, TRACK_TOP = 24, TRACK_HEIGHT = 22 };

static double time_of(const struct outcome *outcome, int64_t step)
{
    return system_time(outcome->outline.system, step);
}

/* A run that was rolled back has events past its end. */
static double last_time(const struct outcome *outcome)
{
    int64_t step = outcome->outline.steps;
    for (int index = 0; index < outcome->log->count; index++)
        step = MAX(step, outcome->log->events[index].step);
    return time_of(outcome, step);
}

static struct point fitted(const struct outcome *outcome, int64_t step)
{
    const struct growth *growth = &outcome->findings.noise.growth;
    return (struct point){time_of(outcome, step),
                          growth->initial * exp(growth->rate * (double)step)};
}

static void add_fit(struct text *html, const struct chart *chart, const struct outcome *outcome)
{
    const struct growth *growth = &outcome->findings.noise.growth;
    char label[64];
    snprintf(label, sizeof label, "fit: exp(%s t)",
             html_number(growth->rate / time_of(outcome, 1), 3).text);
    chart_guide(html, chart, fitted(outcome, growth->first_step),
                fitted(outcome, growth->last_step), "care", label);
}

void section_error(struct text *html, const struct outcome *outcome)
{
    const struct findings *findings = &outcome->findings;
    const bool windows = outcome->outline.has_windows;
    const struct trace *trace = windows ? &findings->windows.trace : &findings->noise.trace;
    struct point points[TRACE_POINTS + 1];
    int count = 0;
    for (; count < trace->count; count++)
        points[count] =
            (struct point){time_of(outcome, trace->points[count].step), trace->points[count].error};
    const double tolerance = windows ? outcome->outline.windows.tolerance : NAN;
    if (findings->windows.max_error > tolerance) /* the window that ended the run */
        points[count++] = (struct point){last_time(outcome), findings->windows.max_error};
    if (count == 0)
        return;

    const char *title = windows ? "Error made in each window" : "Difference between the lanes";
    text_add(html, "<section class=figure><h2>%s <span>relative, at the worst cell</span></h2>",
             title);
    struct chart chart = {.end = last_time(outcome), .width = 510, .height = 330};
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
    if (findings->noise.verdict == NOISE_CHAOTIC)
        add_fit(html, &chart, outcome);
    text_add(html, "</svg></section>\n");
}

/* A long run's trace is thinned, and each bar then stands for all the windows up to the next. */
static void add_windows(struct text *html, const struct chart *chart, const struct outcome *outcome)
{
    const struct window_findings *windows = &outcome->findings.windows;
    const double length = time_of(outcome, outcome->outline.windows.steps) *
                          fmax((double)windows->passed / windows->trace.count, 1);
    text_add(html, "<path class='mark good' d='");
    for (int i = 0; i < windows->trace.count; i++) {
        const double time = time_of(outcome, windows->trace.points[i].step);
        const double end = chart_x(chart, time),
                     width = fmax(end - chart_x(chart, time - length), 1);
        text_add(html, "M%.1f %dh%.2fv%dh%.2fz", end, TRACK_TOP, -width, TRACK_HEIGHT, width);
    }
    text_add(html, "'/>");
}

static const char *tone_of(const struct run_event *event)
{
    return event_ends_the_run(event) ? "bad" : "care";
}

static void add_event_marks(struct text *html, const struct chart *chart,
                            const struct outcome *outcome)
{
    for (int index = 0; index < outcome->log->count; index++) {
        const struct run_event *event = &outcome->log->events[index];
        text_add(html, "<path class='mark %s' d='M%.1f %dl-7-14h14zm-1 0h2v%dh-2z'>",
                 tone_of(event), chart_x(chart, time_of(outcome, event->step)), TRACK_TOP - 2,
                 TRACK_HEIGHT + 2);
        html_element(html, "title", "", event->message);
        text_add(html, "</path>");
    }
}

static void add_event_table(struct text *html, const struct event_log *log)
{
    if (log->count == 0)
        return;
    text_add(html, "<table><tr><th>Step<th>Event<th>What happened");
    for (int index = 0; index < MIN(log->count, MOST_EVENTS); index++) {
        const struct run_event *event = &log->events[index];
        text_add(html, "<tr><td>%s<td class=%s><b>%s</b><td>", html_count((double)event->step).text,
                 tone_of(event), event_kind_name(event->kind));
        html_text(html, event->message);
    }
    text_add(html, "</table>");
    if (log->count > MOST_EVENTS)
        text_add(html, "<p class=note>report.json has %d more.</p>", log->count - MOST_EVENTS);
}

void section_time_line(struct text *html, const struct outcome *outcome)
{
    const bool has_windows = outcome->findings.windows.trace.count > 0;
    if (!has_windows && outcome->log->count == 0)
        return;
    text_add(html, "<section class=wide><h2>Time line <span>%s</span></h2>",
             has_windows ? "green: windows that passed; grey: not checked" : "");
    struct chart chart = {.end = last_time(outcome), .width = 1070, .height = 86};
    chart_begin(html, &chart, "Windows and events");
    text_add(html, "<path class=track d='M%.1f %dH%.1fv%dH%.1fz'/>", chart_x(&chart, 0), TRACK_TOP,
             chart_x(&chart, chart.end), TRACK_HEIGHT, chart_x(&chart, 0));
    add_windows(html, &chart, outcome);
    add_event_marks(html, &chart, outcome);
    text_add(html, "</svg>");
    add_event_table(html, outcome->log);
    text_add(html, "</section>\n");
}
