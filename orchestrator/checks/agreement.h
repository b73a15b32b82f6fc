/* How far two lanes' results agree. */
#ifndef ORCHESTRATOR_CHECKS_AGREEMENT_H
#define ORCHESTRATOR_CHECKS_AGREEMENT_H

#include <jansson.h>

#include "orchestrator/outcome/findings.h"

struct two_results {
    orch_results *first;
    const orch_results *second;
    int mirror_axis; /* of the second */
};

/* Lowers the real digits of the first's compared results to those in common, from 0 to `most`. */
void agreement_digits(const struct two_results *results, double most);

/* The first number that is not the same in both, or NULL. */
const struct result *agreement_find_difference(const struct two_results *results);

/* Lists in `noise` the time averages that have a standard error, and whether each pair lies within
 * three of those. */
status agreement_of_averages(const struct two_results *results, struct noise_findings *noise,
                             orch_error *error);

/* The largest gaps that each result has had lately. Two lanes that have parted may still cross at
 * the last sample, so that one alone is no bound. All zeros is an empty one. */
struct recent_gaps {
    int64_t step; /* of the latest look */
    int count;
    double *figures; /* [result][absolute, and then relative to the result's size] */
};

/* Looks get rarer as the run grows, and an earlier one counts for less. */
bool recent_gaps_are_due(const struct recent_gaps *gaps, int64_t step);
status recent_gaps_add(struct recent_gaps *gaps, int64_t step, const struct two_results *results,
                       orch_error *error);

/* Raises the first's bounds on rounding to cover its gaps from the second, now and lately, and at
 * least `roundoff` of its size. */
void agreement_bounds(const struct two_results *results, const struct recent_gaps *gaps,
                      double roundoff);

/* Restoring takes NULL, or anything else that saving did not give, as an empty one. */
json_t *recent_gaps_save(const struct recent_gaps *gaps);
void recent_gaps_restore(struct recent_gaps *gaps, const json_t *saved);
void recent_gaps_free(struct recent_gaps *gaps);

#endif
