/* A model's plots and pictures. */
#ifndef SUPPORT_FIGURES_H
#define SUPPORT_FIGURES_H

#include "include/orchestrate/figures.h"

struct curve {
    char *name;
    double *x, *y;
    int count;
};

/* A picture if it has values, and otherwise a plot. */
struct model_figure {
    char *title;

    char *across;
    int curve_count;
    struct curve curves[ORCH_MAX_CURVES];

    orch_picture frame;
    int width, height;
    double *values;
};

/* All zeros is an empty list. */
struct orch_figures {
    int count;
    struct model_figure entries[ORCH_MAX_FIGURES];
    bool takes_curves;    /* the latest figure asked for is a plot, and was kept */
    bool truncated;       /* memory ran out */
    orch_picture nowhere; /* what a model amends of a picture that was dropped */
};

bool figures_have_picture(const orch_figures *figures);
void figures_free(orch_figures *figures);

#endif
