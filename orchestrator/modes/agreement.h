/* How far two lanes' results agree. Both functions return new references. */
#ifndef ORCHESTRATOR_MODES_AGREEMENT_H
#define ORCHESTRATOR_MODES_AGREEMENT_H

#include <jansson.h>

struct two_results {
    const json_t *first, *second; /* each a report's `results` */
    int mirror_axis;              /* of the second */
};

/* The digits that each outcome has in common, from 0 to `most`, by its path. */
json_t *agreement_digits(const struct two_results *results, double most);

/* {"agree": ..., "compared": [...]}: whether the time averages lie within three standard errors of
 * each other. `agree` is null if none has a standard error yet. */
json_t *agreement_of_averages(const struct two_results *results);

#endif
