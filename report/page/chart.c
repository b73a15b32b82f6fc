#include "report/page/chart.h"

#include <math.h>

#include "report/page/axes.h"
#include "report/page/html.h"

enum { LEFT = 48, RIGHT = 24, TOP = 18, BOTTOM = 38, MOST_DOTS = 60 };

void chart_include(struct chart *chart, double value)
{
    const double power = log10(value);
    if (!isfinite(power))
        return;
    chart->lowest = fmin(chart->has_values ? chart->lowest : INFINITY, floor(power));
    chart->highest = fmax(chart->has_values ? chart->highest : -INFINITY, floor(power) + 1);
    chart->has_values = true;
}

double chart_x(const struct chart *chart, double time)
{
    return LEFT + (chart->width - LEFT - RIGHT) * fmin(fmax(time / chart->end, 0), 1);
}

static double chart_y(const struct chart *chart, double power)
{
    const double share = (chart->highest - power) / (chart->highest - chart->lowest);
    return TOP + (chart->height - TOP - BOTTOM) * fmin(fmax(share, 0), 1);
}

static void draw_values_axis(struct text *html, const struct chart *chart)
{
    const int spacing = (int)ceil((chart->highest - chart->lowest) / 8);
    for (int power = (int)chart->highest; power >= chart->lowest; power -= spacing) {
        const double y = chart_y(chart, power);
        text_add(html, "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>", LEFT,
                 y, chart->width - RIGHT, LEFT - 8, y + 4);
        text_add(html, power == 0 ? "1</text>" : "1e%d</text>", power);
    }
}

static void draw_time_axis(struct text *html, const struct chart *chart)
{
    const double spacing = round_spacing(chart->end * 60 / chart->width);
    const int base = chart->height - BOTTOM;
    text_add(html, "<path class=grid d='M%d %dH%d'/>", LEFT, base, chart->width - RIGHT);
    for (int i = 0; i * spacing <= chart->end * (1 + 1e-9); i++) {
        const double x = chart_x(chart, i * spacing);
        text_add(html,
                 "<path class=grid d='M%.1f %dv5'/><text x=%.1f y=%d text-anchor=middle>%s</text>",
                 x, base, x, base + 18, html_number(i * spacing, 3).text);
    }
    text_add(html, "<text x=%.1f y=%d text-anchor=middle>time</text>",
             chart_x(chart, 0.5 * chart->end), base + 34);
}

void chart_begin(struct text *html, struct chart *chart, const char *title)
{
    if (!(chart->end > 1e-300 && chart->end < 1e300))
        chart->end = 1;
    text_add(html, "<svg viewBox='0 0 %d %d' role=img aria-label='%s'>", chart->width,
             chart->height, title);
    if (chart->has_values)
        draw_values_axis(html, chart);
    draw_time_axis(html, chart);
}

void chart_curve(struct text *html, const struct chart *chart, const struct point *points,
                 int count)
{
    text_add(html, "<polyline class='curve plain' points='");
    for (const struct point *point = points; point < points + count; point++)
        if (isfinite(log10(point->value)))
            text_add(html, "%.1f,%.1f ", chart_x(chart, point->time),
                     chart_y(chart, log10(point->value)));
    text_add(html, "'/>");
    for (const struct point *point = points; point < points + count; point++)
        if (isinf(point->value) || (point->value > 0 && count <= MOST_DOTS))
            text_add(html, "<circle class='mark %s' cx=%.1f cy=%.1f r=2.5 />",
                     isinf(point->value) ? "bad" : "plain", chart_x(chart, point->time),
                     chart_y(chart, log10(point->value)));
}

void chart_guide(struct text *html, const struct chart *chart, struct point from, struct point to,
                 const char *tone, const char *label)
{
    if (!isfinite(log10(from.value) + log10(to.value) + from.time + to.time))
        return;
    const double x[] = {chart_x(chart, from.time), chart_x(chart, to.time)};
    const double y[] = {chart_y(chart, log10(from.value)), chart_y(chart, log10(to.value))};
    text_add(html, "<path class='guide %s' d='M%.1f %.1fL%.1f %.1f'/>", tone, x[0], y[0], x[1],
             y[1]);
    /* A rising line leaves the corner above its start empty. */
    text_add(html, "<text class='mark %s' x=%d y=%.1f>%s</text>", tone, LEFT + 4, y[1] - 5, label);
}
