/* An SVG chart against time, with a logarithmic scale of values. A `tone` is one of the style's:
 * good, care, bad or plain. */
#ifndef REPORT_PAGE_CHART_H
#define REPORT_PAGE_CHART_H

#include <stdbool.h>

#include "support/text.h"

struct point {
    double time, value;
};

/* Set the first three, and include each value that must be in view. */
struct chart {
    double end;        /* a time */
    int width, height; /* in pixels */
    bool has_values;
    double lowest, highest; /* powers of ten */
};

void chart_include(struct chart *chart, double value); /* ignores what has no logarithm */

/* Opens the svg element and draws the axes; that of values only if any were included. */
void chart_begin(struct text *html, struct chart *chart, const char *title);

/* Leaves out zeros, and marks infinite values at the top. */
void chart_curve(struct text *html, const struct chart *chart, const struct point *points,
                 int count);
void chart_guide(struct text *html, const struct chart *chart, struct point from, struct point to,
                 const char *tone, const char *label);

double chart_x(const struct chart *chart, double time);

#endif
