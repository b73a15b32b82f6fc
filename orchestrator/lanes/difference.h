/* How two views differ, worked out on a device, chunk by chunk. For use within jobs. */
#ifndef ORCHESTRATOR_LANES_DIFFERENCE_H
#define ORCHESTRATOR_LANES_DIFFERENCE_H

#include "orchestrator/lanes/worker.h"

/* Of a - b, with b as the reference, in the units of the view. */
struct gap {
    double largest; /* infinite if a value is not finite */
    int cell[3];    /* where that is */
    double sum, squares;
    double reference_largest, reference_sum, reference_squares;
};

/* Start from zeros, and then set what is wanted. */
struct difference {
    struct gap gaps[ORCH_MAX_GROUPS]; /* of each group, or of each field */
    uint64_t reference_signature;     /* changes with almost any change in b */

    double *component_sums; /* if set, each component's sum of a - b is added there */
    /* For each of those that is positive, `extent` grows to hold the cells that differ by that much
     * or more. */
    double thresholds[ORCH_MAX_GROUPS];
    orch_region extent;
};

/* Adds a chunk of a view, but for the state's derived groups. Waits. */
status difference_add(struct difference *difference, struct worker *worker,
                      const struct system *system, enum view view, const struct chunk *chunk,
                      struct values a, struct values b, orch_error *error);

/* Places along a line. With no value at or over the threshold, `first` is past `last`. */
struct line_findings {
    int largest, first, last;
};

/* Looks through one line of a - b, or of `a` alone if `b` has no memory, by magnitude. A value that
 * is not finite counts as the largest. Uses the worker's host buffer. */
status line_search(struct worker *worker, struct values a, struct values b, int line, int length,
                   double threshold, struct line_findings *findings, orch_error *error);

#endif
