/* The numbers in a report's `results` that are compared between lanes. */
#ifndef ORCHESTRATOR_MODES_OUTCOMES_H
#define ORCHESTRATOR_MODES_OUTCOMES_H

#include <jansson.h>
#include <stdbool.h>

struct outcome {
    char path[64];       /* within `results` */
    char statistics[64]; /* of its time statistics there, or "" */
    unsigned odd_axes;   /* a bit for each axis whose mirror changes its sign */
};

/* Gives the outcome of that index, or false past the last. Its value may be null. */
bool outcome_at(const json_t *results, int index, struct outcome *outcome);

/* -1 if the mirror along the axis, which may be NO_AXIS, changes its sign; or else 1. */
static inline double outcome_sign(const struct outcome *outcome, int mirror_axis)
{
    return mirror_axis >= 0 && outcome->odd_axes >> mirror_axis & 1 ? -1 : 1;
}

#endif
