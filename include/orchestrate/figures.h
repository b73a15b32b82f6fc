/* How a model adds plots and pictures to a run's page. All that it gives is copied.
 *
 * The parameters that the functions share:
 *   figures  as it was handed to the model
 *   title    for people */
#ifndef ORCHESTRATE_FIGURES_H
#define ORCHESTRATE_FIGURES_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct orch_figures orch_figures;

/* A page has room for so many figures, and a plot for so many curves. Others are dropped. */
enum { ORCH_MAX_FIGURES = 24, ORCH_MAX_CURVES = 6 };

/* Begins a plot. One that gets no point is not shown.
 *   across  what its horizontal axis measures, such as "time" */
ORCH_API void orch_add_plot(orch_figures *figures, const char *title, const char *across);

/* Adds a curve to the latest plot.
 *   name   for its legend, which a plot of one curve does not have
 *   x, y   `count` of each. A point that is not finite leaves a gap */
ORCH_API void orch_add_curve(orch_figures *figures, const char *name, const double *x,
                             const double *y, int count);

/* Where a picture lies. Later versions add members at the end. */
typedef struct {
    int axes[2];               /* across and up, as 0, 1 or 2 for x, y or z (0, 1) */
    double lower[2], upper[2]; /* its corners, in the case's units (0; its size in pixels) */
    double depth;              /* of its plane along the third axis (NaN, for none) */
} orch_picture;

/* Appends a picture, and returns its frame to be amended before the next call; never NULL.
 *   values  `height` rows of `width`, from the lowest row up. NaN is drawn grey, as a body is */
ORCH_API orch_picture *orch_add_picture(orch_figures *figures, const char *title, int width,
                                        int height, const double *values);

#ifdef __cplusplus
}
#endif

#endif
