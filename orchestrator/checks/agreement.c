#include "orchestrator/checks/agreement.h"

#include <math.h>
#include <stdlib.h>

#include "support/common.h"

#define STANDARD_ERRORS 3.0

/* The second lane's result of that index, as the first lane would have it. False if there is none
 * to compare. */
static bool counterpart(const struct two_results *results, int index, struct result *other)
{
    const struct result *own = &results->first->entries[index];
    const struct result *found =
        own->traits.compared ? results_find(results->second, own->path, index) : NULL;
    if (!found)
        return false;
    *other = *found;
    if (results->mirror_axis != NO_AXIS && own->traits.odd_axes >> results->mirror_axis & 1) {
        other->number = -other->number;
        other->traits.mean = -other->traits.mean;
    }
    return true;
}

void agreement_digits(const struct two_results *results, double most)
{
    for (int index = 0; index < results->first->count; index++) {
        struct result *own = &results->first->entries[index], other;
        if (!counterpart(results, index, &other) || !isfinite(own->number))
            continue;
        const double gap = fabs(own->number - other.number);
        const double common =
            gap == 0 ? most : log10(MAX(fabs(other.number), own->traits.scale) / gap);
        own->real_digits = isfinite(other.number) ? MAX(MIN(common, most), 0) : 0;
    }
}

status agreement_of_averages(const struct two_results *results, struct noise_findings *noise,
                             orch_error *error)
{
    noise->averages = calloc((size_t)results->first->count + 1, sizeof *noise->averages);
    if (!noise->averages)
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < results->first->count; index++) {
        const struct result *own = &results->first->entries[index];
        struct result other;
        if (!counterpart(results, index, &other))
            continue;
        const double spread = hypot(own->traits.standard_error, other.traits.standard_error);
        if (spread > 0)
            noise->averages[noise->average_count++] = (struct compared_average){
                .path = own->path,
                .means = {own->traits.mean, other.traits.mean},
                .standard_error = spread,
                .agree = fabs(own->traits.mean - other.traits.mean) <= STANDARD_ERRORS * spread,
            };
    }
    return STATUS_OK;
}
