/* Does the difference between two lanes grow like rounding, or like chaos? */
#ifndef ORCHESTRATOR_MODES_GROWTH_H
#define ORCHESTRATOR_MODES_GROWTH_H

#include "orchestrator/modes/trace.h"

struct growth {
    bool exponential;

    /* The most by which the error has outgrown the square of time, from any earlier point on.
     * Rounding errors add up as its root, biases in proportion to it, and sheared ones as its
     * square. */
    double excess;

    /* If exponential, the least-squares line: error = initial * exp(rate * step), over these
     * steps. */
    double rate, initial;
    int64_t first_step, last_step;
};

/* Errors under `roundoff` count as that. The trace is read as far as it is not saturated. */
struct growth growth_fit(const struct trace *trace, double roundoff);

#endif
