/* How far two lanes' results agree. */
#ifndef ORCHESTRATOR_CHECKS_AGREEMENT_H
#define ORCHESTRATOR_CHECKS_AGREEMENT_H

#include "orchestrator/outcome/findings.h"

struct two_results {
    orch_results *first;
    const orch_results *second;
    int mirror_axis; /* of the second */
};

/* Sets the real digits of the first's compared results: those in common, from 0 to `most`. */
void agreement_digits(const struct two_results *results, double most);

/* Lists in `noise` the time averages that have a standard error, and whether each pair lies within
 * three of those. */
status agreement_of_averages(const struct two_results *results, struct noise_findings *noise,
                             orch_error *error);

#endif
