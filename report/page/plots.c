/* A model's plots. */
#include <math.h>

#include "report/page/axes.h"
#include "report/page/html.h"
#include "report/page/sections.h"

enum { WIDTH = 424, HEIGHT = 220 };

/* A run's first swings can dwarf the rest, so the vertical axis need not hold all of them. */
static const double start_share = 0.05, most_headroom = 4;

struct plot_range {
    double lower, upper;
};

/* Of the coordinate `axis` of the points from `least_x` on. */
static struct plot_range interval_of(const struct model_figure *plot, int axis, double least_x)
{
    struct plot_range found = {INFINITY, -INFINITY};
    for (const struct curve *curve = plot->curves; curve < plot->curves + plot->curve_count;
         curve++)
        for (int index = 0; index < curve->count; index++) {
            const double x = curve->x[index], y = curve->y[index];
            if (isfinite(x) && isfinite(y) && x >= least_x)
                found = (struct plot_range){fmin(found.lower, axis ? y : x),
                                            fmax(found.upper, axis ? y : x)};
        }
    return found;
}

static struct plot_range heights_of(const struct model_figure *plot, struct plot_range across)
{
    const struct plot_range all = interval_of(plot, 1, -INFINITY);
    const struct plot_range late =
        interval_of(plot, 1, across.lower + start_share * (across.upper - across.lower));
    const double room = most_headroom * fmax(late.upper - late.lower, fabs(late.upper) / 4);
    const struct plot_range shown = room > 0
                                        ? (struct plot_range){fmax(all.lower, late.lower - room),
                                                              fmin(all.upper, late.upper + room)}
                                        : all;
    /* Labels of over seven digits would not fit. */
    const double margin = fmax(0.05 * (shown.upper - shown.lower), 1e-5 * fabs(shown.upper));
    return margin > 1e-300 ? (struct plot_range){shown.lower - margin, shown.upper + margin}
                           : (struct plot_range){-1, 1};
}

static void add_curve(struct text *html, const struct axes *axes, const struct curve *curve,
                      int number)
{
    text_add(html, "<path class='curve c%d' d='", number);
    for (int index = 0, drawn = 0; index < curve->count; index++) {
        const double x = curve->x[index], y = curve->y[index];
        drawn = isfinite(x) && isfinite(y) ? drawn + 1 : 0;
        if (drawn > 0)
            text_add(html, drawn == 1 ? "M%.1f %.1fh0" : "L%.1f %.1f", axes_pixel(axes, 0, x),
                     axes_pixel(axes, 1, fmin(fmax(y, axes->lower[1]), axes->upper[1])));
    }
    text_add(html, "'/>");
}

void section_plot(struct text *html, const struct model_figure *plot)
{
    const struct plot_range across = interval_of(plot, 0, -INFINITY), up = heights_of(plot, across);
    if (!(across.upper > across.lower) || !isfinite(across.upper - across.lower) ||
        !isfinite(up.upper - up.lower))
        return;
    const struct axes axes = {
        {WIDTH, HEIGHT}, {across.lower, up.lower}, {across.upper, up.upper}, {plot->across}, true};
    text_add(html, "<section class=figure><h2>");
    html_text(html, plot->title);
    for (int index = 0; plot->curve_count > 1 && index < plot->curve_count; index++) {
        text_add(html, " <span class='key c%d'>", index);
        html_text(html, plot->curves[index].name);
        text_add(html, "</span>");
    }
    text_add(html, "</h2>");
    axes_begin(html, &axes, plot->title);
    for (int index = 0; index < plot->curve_count; index++)
        add_curve(html, &axes, &plot->curves[index], index);
    text_add(html, "</svg></section>\n");
}
