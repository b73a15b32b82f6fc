#include "report/page/axes.h"

#include <math.h>

#include "report/page/html.h"

enum { MOST_TICKS = 40 };

double round_spacing(double value)
{
    const double power = pow(10, floor(log10(value))), rest = value / power;
    return power * (rest <= 1 ? 1 : rest <= 2 ? 2 : rest <= 5 ? 5 : 10);
}

double axes_pixel(const struct axes *axes, int axis, double value)
{
    const double share = (value - axes->lower[axis]) / (axes->upper[axis] - axes->lower[axis]);
    return axis == 0 ? AXES_LEFT + axes->pixels[0] * share
                     : AXES_TOP + axes->pixels[1] * (1 - share);
}

static void draw_tick(struct text *html, const struct axes *axes, int axis, double value,
                      int digits)
{
    const double at = axes_pixel(axes, axis, value), base = AXES_TOP + axes->pixels[1];
    if (axis == 0)
        text_add(html, "<path class=tick d='M%.1f %.1fv5'/><text x=%.1f y=%.1f text-anchor=middle>",
                 at, base, at, base + 18);
    else
        text_add(html, "<path class=%s d='M%d %.1fh%.1f'/><text x=%d y=%.1f text-anchor=end>",
                 axes->ruled ? "grid" : "tick", AXES_LEFT, at, axes->ruled ? axes->pixels[0] : -5,
                 AXES_LEFT - 8, at + 4);
    text_add(html, "%s</text>", html_number(value, digits).text);
}

static void draw_ticks(struct text *html, const struct axes *axes, int axis)
{
    const double lower = axes->lower[axis], upper = axes->upper[axis];
    const double spacing = round_spacing((upper - lower) * (axis ? 30 : 56) / axes->pixels[axis]);
    const double first = ceil(lower / spacing - 1e-9), last = floor(upper / spacing + 1e-9);
    const int digits = (int)fmin(log10(fmax(fmax(fabs(first), fabs(last)), 1)) + 2, 15);
    for (int tick = 0; tick <= last - first && tick < MOST_TICKS; tick++)
        draw_tick(html, axes, axis, (first + tick) * spacing, digits);
}

void axes_begin(struct text *html, const struct axes *axes, const char *title)
{
    const double base = AXES_TOP + axes->pixels[1];
    text_add(html, "<svg viewBox='0 0 %.1f %.1f' role=img aria-label='",
             AXES_LEFT + axes->pixels[0] + AXES_RIGHT, base + AXES_BOTTOM);
    html_text(html, title);
    text_add(html, "'><path class=tick d='M%d %.1fh%.1f'/>", AXES_LEFT, base, axes->pixels[0]);
    for (int axis = 0; axis < 2; axis++) {
        draw_ticks(html, axes, axis);
        if (!axes->names[axis])
            continue;
        text_add(html, "<text x=%.1f y=%.1f text-anchor=middle>",
                 axis ? 8 : AXES_LEFT + axes->pixels[0] / 2,
                 axis ? AXES_TOP + axes->pixels[1] / 2 + 4 : base + 34);
        html_text(html, axes->names[axis]);
        text_add(html, "</text>");
    }
}
