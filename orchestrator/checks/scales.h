/* Each group of the state is judged on its own scale. */
#ifndef ORCHESTRATOR_CHECKS_SCALES_H
#define ORCHESTRATOR_CHECKS_SCALES_H

#include <jansson.h>

#include "orchestrator/lanes/difference.h"
#include "orchestrator/lanes/lane.h"

/* For each group, the larger of the model's scale and the largest magnitude that the lane's
 * recorder has seen. Returns whether any group that is judged has none yet. */
bool lane_scales(const struct lane *lane, double scales[ORCH_MAX_GROUPS]);

/* The largest gap over a scale: 0 for equal values whatever the scale, and never NaN. */
double relative_error(double gap, double scale);

struct located_error {
    double error;
    int cell[3];
    int group;
};

/* The worst of the groups' relative errors. Each has at least the scale given, and at least its
 * largest magnitude in the reference. */
struct located_error state_error(const struct system *system, const struct difference *difference,
                                 const double *least_scales);

/* A figure for each group that is judged, as a checkpoint holds them: a lone one as a number, and
 * several as a list. Reading is false for anything else. */
json_t *group_figures_json(const struct system *system, const double *figures);
bool group_figures_read(const struct system *system, const json_t *saved, double *figures);

#endif
