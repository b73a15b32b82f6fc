/* A model's results as a typed list. */
#ifndef SUPPORT_RESULTS_H
#define SUPPORT_RESULTS_H

#include "include/orchestrate/results.h"
#include "support/status.h"
#include "support/text.h"

enum result_kind { RESULT_NUMBER, RESULT_INTEGER, RESULT_FLAG, RESULT_TEXT, RESULT_LIST };

/* How a result goes with the spacing in a grid study. */
enum trend {
    TREND_UNMEASURED,
    TREND_UNCHANGED, /* by more than its other errors */
    TREND_CONVERGING,
    TREND_OSCILLATING,
    TREND_DIVERGING,
    TREND_ASSUMED /* there were only two grids */
};

/* How far a result may be from the truth, by cause, in its own units. NaN is not measured. */
struct uncertainty {
    double rounding;    /* from what exact arithmetic would give */
    double sampling;    /* of an average over time, from that of an endless run */
    double convergence; /* from the steady state */
    double grid;        /* from what ever finer grids would give */
    /* Of a grid study: that limit, and the power of the spacing with which the error falls. */
    double extrapolated, order;
    enum trend trend;
};

struct result {
    orch_result traits;
    enum result_kind kind;
    char *path;
    double number;   /* NaN for a text or a list */
    int64_t integer; /* or a flag */
    char *text;
    double real_digits; /* as a check has measured them; NaN if none has */
    struct uncertainty uncertainty;
    double swing, range; /* as in its statistics over time, if it has any; or 0 */
    int base_offset; /* of a statistic: how many entries back the result is that it is of; or 0 */
};

/* All zeros is an empty list. */
struct orch_results {
    struct result *entries;
    int count, capacity;
    struct text notes;
    bool truncated;      /* memory ran out */
    orch_result nowhere; /* what a model then amends */
};

/* Marks a result as one that is neither shown nor compared. */
static inline void result_only_store(orch_result *result)
{
    result->show = ORCH_SHOW_NOWHERE;
    result->compared = false;
}

void results_free(orch_results *results);

/* Adds copies of all the entries of `from`. */
void results_append(orch_results *results, const orch_results *from);

/* The entry with that path, or NULL. Looks at the index `hint` first. */
struct result *results_find(const orch_results *results, const char *path, int hint);

/* STATUS_BAD_INPUT, naming the model, for a path that is malformed or that clashes with another. */
status results_check(const orch_results *results, const char *model, orch_error *error);

#endif
