/* A run and its shadow, side by side at a few steps: the marks. */
#ifndef ORCHESTRATOR_CHECKS_MARKS_H
#define ORCHESTRATOR_CHECKS_MARKS_H

#include <jansson.h>

#include "orchestrator/lanes/lane.h"
#include "support/results.h"

enum { MOST_MARKS = 64 };

struct mark {
    int64_t step;
    /* Of each field, over some of the cells: the RMS of the difference, and of the values. */
    double field_gaps[ORCH_MAX_GROUPS], field_sizes[ORCH_MAX_GROUPS];
    double *own, *shadow; /* each result's number */
};

/* All zeros is an empty list. */
struct marks {
    struct mark entries[MOST_MARKS];
    int count;
    orch_results own, shadow; /* as they were at the latest that was added */

    /* From earlier processes, whose shadows ended with them: for each result, their part
     * of its bound over the ratio of the run's steps to the shadow's. */
    double *earlier_gaps;
    int earlier_count;
};

/* Adds the lanes as they were last recorded, at one step. It takes the place of the last mark if
 * that is of the same step, or if there is no room. */
status marks_add(struct marks *marks, struct lane *own, struct lane *shadow, orch_error *error);

void marks_forget_after(struct marks *marks, int64_t step);

/* A result's largest gap at the marks from a step on, or NaN if it has none. */
double marks_largest_gap(const struct marks *marks, int result, int64_t from);

/* The `earlier_gaps` of a later process, at that ratio. */
json_t *marks_save(const struct marks *marks, double ratio);
status marks_restore(struct marks *marks, const json_t *saved, orch_error *error);

void marks_free(struct marks *marks);

#endif
