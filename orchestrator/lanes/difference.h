/* How two views differ, worked out on a device, chunk by chunk. For use within jobs. */
#ifndef ORCHESTRATOR_LANES_DIFFERENCE_H
#define ORCHESTRATOR_LANES_DIFFERENCE_H

#include "orchestrator/lanes/worker.h"

/* Components are compared in groups. */
enum quantity { QUANTITY_STATE, QUANTITY_VELOCITY, QUANTITY_PRESSURE, QUANTITY_COUNT };

/* Of a - b, with b as the reference, in the solver's units. */
struct gap {
    double largest; /* infinite if a value is not finite */
    int cell[3];    /* where that is */
    double sum, squares;
    double reference_largest, reference_sum, reference_squares;
};

/* Start from zeros, or from a positive `threshold` to learn `extent`. */
struct difference {
    struct gap gaps[QUANTITY_COUNT];
    uint64_t reference_signature; /* changes with almost any change in b */

    double threshold;
    struct region extent; /* of the cells whose state or velocity differs by that much or more */
};

/* Adds a chunk of VIEW_STATE, given its layout, or with NULL of VIEW_FLOW. Waits. */
status difference_add(struct difference *difference, struct worker *worker,
                      const struct state_layout *layout, const struct chunk *chunk, struct values a,
                      struct values b, struct error *error);

/* The largest gap over a scale: 0 for equal values whatever the scale, and never NaN. */
double relative_error(double gap, double scale);

/* Places along a line. With no value at or over the threshold, `first` is past `last`. */
struct line_findings {
    int largest, first, last;
};

/* Looks through one line of a - b, or of `a` alone if `b` has no memory, by magnitude. A value that
 * is not finite counts as the largest. Uses the worker's host buffer. */
status line_search(struct worker *worker, struct values a, struct values b, int line, int length,
                   double threshold, struct line_findings *findings, struct error *error);

#endif
