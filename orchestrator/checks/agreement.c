#include "orchestrator/checks/agreement.h"

#include <math.h>
#include <stdlib.h>

#include "support/common.h"
#include "support/json.h"

#define STANDARD_ERRORS 3.0
#define SAFETY 2.0         /* of a bound over a gap, since the other lane has an error too */
#define BETWEEN_LOOKS 1.02 /* the run's length at one, over that at the one before */
#define FADING 16.0        /* a gap counts as (its step / the present step) to this power */

enum { ABSOLUTE, RELATIVE, FIGURES };

/* The second lane's result of that index, as the first lane would have it. False if there is none
 * to compare. Only of a result that is `compared` is it known what a mirror makes of it. */
static bool counterpart(const struct two_results *results, int index, struct result *other)
{
    const struct result *own = &results->first->entries[index];
    const bool comparable =
        own->traits.compared || (own->kind == RESULT_NUMBER && results->mirror_axis == NO_AXIS);
    const struct result *found =
        comparable ? results_find(results->second, own->path, index) : NULL;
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
        if (!own->traits.compared || !counterpart(results, index, &other) || !isfinite(own->number))
            continue;
        const double gap = fabs(own->number - other.number);
        const double common = gap == 0 ? most : log10(fabs(other.number) / gap);
        own->real_digits =
            fmin(own->real_digits, isfinite(other.number) ? MAX(MIN(common, most), 0) : 0);
    }
}

const struct result *agreement_find_difference(const struct two_results *results)
{
    for (int index = 0; index < results->first->count; index++) {
        const struct result *own = &results->first->entries[index];
        struct result other;
        if (counterpart(results, index, &other) && own->number != other.number &&
            !(isnan(own->number) && isnan(other.number)))
            return own;
    }
    return NULL;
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
        if (!own->traits.compared || !counterpart(results, index, &other))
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

/* False unless both lanes have the number. */
static bool find_gap(const struct two_results *results, int index, double *gap, double *size)
{
    const struct result *own = &results->first->entries[index];
    struct result other;
    if (own->kind != RESULT_NUMBER || !counterpart(results, index, &other))
        return false;
    *gap = fabs(own->number - other.number);
    *size = MAX(MAX(fabs(own->number), fabs(other.number)), own->traits.scale);
    return isfinite(*gap);
}

bool recent_gaps_are_due(const struct recent_gaps *gaps, int64_t step)
{
    return (double)step > BETWEEN_LOOKS * (double)gaps->step;
}

static double fading(const struct recent_gaps *gaps, int64_t step)
{
    return pow((double)gaps->step / (double)step, FADING);
}

status recent_gaps_add(struct recent_gaps *gaps, int64_t step, const struct two_results *results,
                       orch_error *error)
{
    if (gaps->count != results->first->count) {
        recent_gaps_free(gaps);
        if (!(gaps->figures = calloc((size_t)results->first->count, sizeof(double[FIGURES]))))
            return OUT_OF_MEMORY(error);
        gaps->count = results->first->count;
    }
    const double kept = fading(gaps, step);
    gaps->step = step;
    for (int index = 0; index < gaps->count; index++) {
        double *figures = gaps->figures + index * FIGURES, gap, size;
        const bool apart = find_gap(results, index, &gap, &size) && gap > 0;
        figures[ABSOLUTE] = MAX(kept * figures[ABSOLUTE], apart ? gap : 0);
        figures[RELATIVE] = MAX(kept * figures[RELATIVE], apart ? gap / size : 0);
    }
    return STATUS_OK;
}

/* An earlier gap overstates that of a result that decays, and an earlier relative one that of a
 * result that has passed through 0. */
void agreement_bounds(const struct two_results *results, const struct recent_gaps *gaps,
                      double roundoff)
{
    for (int index = 0; index < results->first->count; index++) {
        double gap, size, *bound = &results->first->entries[index].uncertainty.rounding;
        if (!find_gap(results, index, &gap, &size))
            continue;
        if (gaps->count == results->first->count) {
            const double *figures = gaps->figures + index * FIGURES;
            gap = MAX(gap, MIN(figures[ABSOLUTE], figures[RELATIVE] * size));
        }
        *bound = fmax(*bound, SAFETY * gap + roundoff * size);
    }
}

json_t *recent_gaps_save(const struct recent_gaps *gaps)
{
    return json_pack("{s:I, s:o}", "step", (json_int_t)gaps->step, "figures",
                     json_figures(gaps->figures, gaps->count * FIGURES));
}

void recent_gaps_restore(struct recent_gaps *gaps, const json_t *saved)
{
    const json_t *figures = json_at(saved, "figures");
    const int count = (int)(json_array_size(figures) / FIGURES);
    recent_gaps_free(gaps);
    gaps->figures = calloc((size_t)count + 1, sizeof(double[FIGURES]));
    if (gaps->figures && json_read_figures(figures, gaps->figures, count * FIGURES)) {
        gaps->count = count;
        gaps->step = json_integer_value(json_at(saved, "step"));
    }
}

void recent_gaps_free(struct recent_gaps *gaps)
{
    free(gaps->figures);
    *gaps = (struct recent_gaps){0};
}
