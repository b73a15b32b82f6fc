#include "orchestrator/lanes/difference.h"

#include <math.h>
#include <xxhash.h>

#include "support/common.h"

static status fetch_line(struct worker *worker, struct values values, int line, int length,
                         void *host, orch_error *error)
{
    return device_download(worker->device, worker->stream, host,
                           values_from(values, (int64_t)line * length).memory,
                           (size_t)length * tier_bytes(values.tier), error);
}

static double gap_at(const void *a, orch_tier a_tier, const void *b, orch_tier b_tier, size_t x)
{
    if (a_tier != TIER_DF64 || b_tier != TIER_DF64)
        return tier_get(a_tier, a, x) - tier_get(b_tier, b, x);
    const float *first = (const float *)a + 2 * x, *second = (const float *)b + 2 * x;
    return ((double)first[0] - second[0]) + ((double)first[1] - second[1]); /* as the device does */
}

status line_search(struct worker *worker, struct values a, struct values b, int line, int length,
                   double threshold, struct line_findings *findings, orch_error *error)
{
    void *a_line = worker->host, *b_line = (double *)worker->host + length;
    TRY(fetch_line(worker, a, line, length, a_line, error));
    if (b.memory)
        TRY(fetch_line(worker, b, line, length, b_line, error));

    *findings = (struct line_findings){.first = length, .last = -1};
    double largest = -1;
    for (int x = 0; x < length; x++) {
        const double value = b.memory ? gap_at(a_line, a.tier, b_line, b.tier, (size_t)x)
                                      : tier_get(a.tier, a_line, (size_t)x);
        const double size = isnan(value) ? INFINITY : fabs(value);
        if (size > largest) {
            largest = size;
            findings->largest = x;
        }
        if (size >= threshold) {
            findings->first = MIN(findings->first, x);
            findings->last = x;
        }
    }
    return STATUS_OK;
}

static void region_include(orch_region *region, const int cell[3])
{
    const bool empty = region_cells(region) == 0;
    for (int axis = 0; axis < 3; axis++) {
        const int lower = empty ? cell[axis] : MIN(region->lower[axis], cell[axis]);
        const int upper = empty ? 0 : region->lower[axis] + region->size[axis];
        region->lower[axis] = lower;
        region->size[axis] = MAX(upper, cell[axis] + 1) - lower;
    }
}

static status extend(struct difference *difference, struct worker *worker,
                     const struct chunk *chunk, int line, double threshold, struct values a,
                     struct values b, orch_error *error)
{
    struct line_findings found;
    TRY(line_search(worker, a, b, line, chunk->region.size[0], threshold, &found, error));
    int cell[3];
    chunk_line_start(chunk, line, cell);
    if (found.first <= found.last) {
        region_include(&difference->extent, (int[]){cell[0] + found.first, cell[1], cell[2]});
        region_include(&difference->extent, (int[]){cell[0] + found.last, cell[1], cell[2]});
    }
    return STATUS_OK;
}

/* Returns whether the line has the largest gap so far. */
static bool add_line(struct gap *gap, const double *figures)
{
    gap->sum += figures[LINE_SUM];
    gap->squares += figures[LINE_SQUARES];
    gap->reference_sum += figures[LINE_REFERENCE_SUM];
    gap->reference_squares += figures[LINE_REFERENCE_SQUARES];
    gap->reference_largest = MAX(gap->reference_largest, figures[LINE_REFERENCE_LARGEST]);
    const bool is_largest = figures[LINE_LARGEST] > gap->largest;
    gap->largest = MAX(gap->largest, figures[LINE_LARGEST]);
    return is_largest;
}

status difference_add(struct difference *difference, struct worker *worker,
                      const struct system *system, enum view view, const struct chunk *chunk,
                      struct values a, struct values b, orch_error *error)
{
    const int length = chunk->region.size[0];
    TRY(reducer_compare(&worker->reducer, a, b, chunk->lines, length, error));

    int after_worst[ORCH_MAX_GROUPS] = {0}; /* of the lines that hold a new largest gap */
    for (int line = 0; line < chunk->lines; line++) {
        const int component = line % chunk->components;
        const int quantity = system_quantity(system, view, component);
        if (view == VIEW_STATE && system->groups[quantity].derived)
            continue;
        const double *figures = worker->reducer.figures + line * COMPARISON_FIGURES;
        const double threshold = difference->thresholds[quantity];
        if (add_line(&difference->gaps[quantity], figures))
            after_worst[quantity] = line + 1;
        difference->reference_signature = XXH3_64bits_withSeed(
            figures + LINE_REFERENCE_SUM, 2 * sizeof *figures, difference->reference_signature);
        if (difference->component_sums)
            difference->component_sums[component] += figures[LINE_SUM];
        if (threshold > 0 && figures[LINE_LARGEST] >= threshold)
            TRY(extend(difference, worker, chunk, line, threshold, a, b, error));
    }

    for (int quantity = 0; quantity < ORCH_MAX_GROUPS; quantity++) {
        const int line = after_worst[quantity] - 1;
        if (line < 0)
            continue;
        struct line_findings found;
        TRY(line_search(worker, a, b, line, length, INFINITY, &found, error));
        chunk_line_start(chunk, line, difference->gaps[quantity].cell);
        difference->gaps[quantity].cell[0] += found.largest;
    }
    return STATUS_OK;
}
