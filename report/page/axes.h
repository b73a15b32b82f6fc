/* A pair of linear axes in SVG. */
#ifndef REPORT_PAGE_AXES_H
#define REPORT_PAGE_AXES_H

#include <stdbool.h>

#include "support/text.h"

/* The margins round the area that the axes span, in pixels. */
enum { AXES_LEFT = 66, AXES_RIGHT = 20, AXES_TOP = 10, AXES_BOTTOM = 38 };

/* Each pair is across, and then up. */
struct axes {
    double pixels[2];          /* of the area */
    double lower[2], upper[2]; /* finite, and not equal */
    const char *names[2];      /* the second may be NULL */
    bool ruled;
};

/* The least of 1, 2 or 5 times a power of ten that is at least the value. */
double round_spacing(double value);

/* Opens the svg element, and draws them. */
void axes_begin(struct text *html, const struct axes *axes, const char *title);

double axes_pixel(const struct axes *axes, int axis, double value);

#endif
