#include "support/history.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/common.h"

enum { FEWEST_BLOCKS_FOR_ERROR = 8, PERIODS = 8 };
static const double slowest_decay = 0.95, loudest_stirring = 1e-4;

bool history_init(struct history *history, int signals, int capacity)
{
    *history = (struct history){.signals = signals, .capacity = capacity, .block_length = 1};
    history->sums_of_blocks =
        calloc((size_t)signals * (size_t)capacity + 1, sizeof *history->sums_of_blocks);
    return history->sums_of_blocks != NULL;
}

void history_free(struct history *history)
{
    free(history->sums_of_blocks);
    history->sums_of_blocks = NULL;
}

double history_memory_bytes(int signals, int capacity)
{
    return (double)signals * capacity * sizeof(struct block_sums);
}

static struct block_sums *sums_of(const struct history *history, int block, int signal)
{
    return &history->sums_of_blocks[(size_t)block * (size_t)history->signals + (size_t)signal];
}

static struct block_sums merged(struct block_sums first, struct block_sums second)
{
    return (struct block_sums){first.sum + second.sum, fmin(first.least, second.least),
                               fmax(first.most, second.most)};
}

static void merge_neighbours(struct history *history)
{
    history->blocks /= 2;
    history->block_length *= 2;
    for (int block = 0; block < history->blocks; block++) {
        history->first_steps[block] = history->first_steps[2 * block];
        for (int signal = 0; signal < history->signals; signal++)
            *sums_of(history, block, signal) = merged(*sums_of(history, 2 * block, signal),
                                                      *sums_of(history, 2 * block + 1, signal));
    }
}

void history_add(struct history *history, int64_t step, const double *values)
{
    const bool starts_block = history->samples++ % history->block_length == 0;
    if (starts_block && history->blocks == history->capacity)
        merge_neighbours(history);
    if (starts_block)
        history->first_steps[history->blocks++] = step;
    for (int signal = 0; signal < history->signals; signal++) {
        struct block_sums *sums = sums_of(history, history->blocks - 1, signal);
        const struct block_sums sample = {values[signal], values[signal], values[signal]};
        *sums = starts_block ? sample : merged(*sums, sample);
    }
}

void history_code(struct history *history, struct coder *coder)
{
    code_bounded(coder, &history->signals, history->signals, history->signals);
    code_bounded(coder, &history->blocks, 0, history->capacity);
    code_integer(coder, &history->block_length);
    code_integer(coder, &history->samples);
    if (history->block_length < 1 || history->samples < 0 ||
        history->blocks !=
            (history->samples ? (history->samples - 1) / history->block_length + 1 : 0))
        coder->failed = true;
    for (int block = 0; block < history->blocks; block++)
        code_integer(coder, &history->first_steps[block]);
    code_reals(coder, (double *)history->sums_of_blocks,
               3 * (size_t)history->blocks * (size_t)history->signals);
}

struct span history_span(const struct history *history, int64_t from_step)
{
    int block = 0;
    while (block < history->blocks && history->first_steps[block] < from_step)
        block++;
    if (block == history->blocks)
        return (struct span){.first_block = block};
    return (struct span){block, history->first_steps[block],
                         history->samples - block * history->block_length};
}

static double autocovariance(const double *deviations, int count, int lag)
{
    double sum = 0;
    for (int i = 0; i + lag < count; i++)
        sum += deviations[i] * deviations[i + lag];
    return sum / count;
}

/* Of the mean of a correlated series: its autocovariances are summed for as long as pairs of them
 * stay positive (Geyer's initial positive sequence). Overwrites the series. */
static double standard_error(double *series, int count)
{
    if (count < FEWEST_BLOCKS_FOR_ERROR)
        return NAN;
    double mean = 0;
    for (int i = 0; i < count; i++)
        mean += series[i];
    for (int i = 0; i < count; i++)
        series[i] -= mean / count;

    const double variance = autocovariance(series, count, 0);
    double total = 0 - variance; /* never -0, which fmax may prefer to 0 */
    int lag = 0;
    for (; lag + 1 < count; lag += 2) {
        const double pair =
            autocovariance(series, count, lag) + autocovariance(series, count, lag + 1);
        if (pair <= 0)
            break;
        total += 2 * pair;
    }
    /* Taking out the series' own mean lowered each term by the very variance that is sought. */
    const double kept_share = fmax(1 - (2.0 * lag - 1) / count, 0.25);
    return sqrt(fmax(total / kept_share, variance) / count);
}

/* Of the blocks from the last of the period before, to the end of a period that lies so many ago.
 */
static struct block_sums period_sums(const struct history *history, int signal, int ago)
{
    const int length = history->blocks / PERIODS, end = history->blocks - ago * length;
    struct block_sums sums = {0, INFINITY, -INFINITY};
    for (int block = end - length - 1; block < end; block++)
        sums = merged(sums, *sums_of(history, block, signal));
    return sums;
}

/* A signal settles if its range shrinks from each period to the next, and the rest is then a
 * geometric series. Or it has settled, and only rounding stirs it. */
static double remaining_change(const struct history *history, int signal)
{
    if (history->blocks < PERIODS)
        return NAN;
    struct block_sums periods[3];
    double ranges[3];
    for (int ago = 0; ago < 3; ago++) {
        periods[ago] = period_sums(history, signal, ago);
        ranges[ago] = periods[ago].most - periods[ago].least;
    }
    const double ratio = fmax(ranges[0] / ranges[1], ranges[1] / ranges[2]);
    if (ratio < slowest_decay)
        return 1.5 * ranges[0] * ratio / (1 - ratio);
    const double range =
        fmax(periods[0].most, periods[2].most) - fmin(periods[0].least, periods[2].least);
    const bool stirred =
        range <= 1.5 * ranges[0] && range <= loudest_stirring * fabs(periods[0].most);
    return stirred ? range : NAN;
}

/* The lesser of its largest fall and its largest rise, which is 0 if it goes only one way. */
static double swing_of(const struct history *history, int signal)
{
    double peak = -INFINITY, trough = INFINITY, fall = 0, rise = 0;
    for (int block = history->blocks / 2; block < history->blocks; block++) {
        const struct block_sums *sums = sums_of(history, block, signal);
        fall = fmax(fall, peak - sums->least);
        rise = fmax(rise, sums->most - trough);
        peak = fmax(peak, sums->most);
        trough = fmin(trough, sums->least);
    }
    return fmin(fall, rise);
}

static double late_range(const struct history *history, int signal)
{
    struct block_sums sums = {0, INFINITY, -INFINITY};
    for (int block = 2 * history->blocks / 5; block < history->blocks; block++)
        sums = merged(sums, *sums_of(history, block, signal));
    return sums.most - sums.least;
}

struct statistics history_statistics(const struct history *history, struct span span, int signal)
{
    if (span.samples == 0)
        return (struct statistics){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    struct block_sums total = {0, INFINITY, -INFINITY};
    double means[MAX_BLOCKS] = {0};
    for (int block = span.first_block; block < history->blocks; block++) {
        const struct block_sums *sums = sums_of(history, block, signal);
        total = merged(total, *sums);
        means[block - span.first_block] = sums->sum / (double)history->block_length;
    }
    const int full_blocks = (int)(span.samples / history->block_length);
    const double mean = fmin(fmax(total.sum / (double)span.samples, total.least), total.most);
    const double remaining = remaining_change(history, signal), swing = swing_of(history, signal);
    return (struct statistics){mean,
                               total.least,
                               total.most,
                               standard_error(means, full_blocks),
                               remaining,
                               remaining < swing ? 0 : swing,
                               late_range(history, signal)};
}

void history_plot(const struct history *history, int signal, double dt, const char *name,
                  orch_figures *figures)
{
    double times[MAX_BLOCKS], means[MAX_BLOCKS];
    const double length = (double)history->block_length;
    const int count = (int)(history->samples / history->block_length);
    for (int block = 0; block < count; block++) {
        const int64_t *first = &history->first_steps[block];
        const int64_t steps = block + 1 < history->blocks ? first[1] - first[0]
                              : block > 0                 ? first[0] - first[-1]
                                                          : 0;
        times[block] = dt * ((double)*first + (double)steps * (length - 1) / (2 * length));
        means[block] = sums_of(history, block, signal)->sum / length;
    }
    orch_add_curve(figures, name, times, means, count);
}

int64_t first_step_from(double time, double dt)
{
    return (int64_t)fmin(ceil(time / dt * (1 - 1e-12)), 0x1p62);
}

void add_span(orch_results *results, const char *owner, struct span span, double dt)
{
    const double from = span.samples ? (double)span.first_step * dt : NAN;
    result_only_store(orch_add_number(results, from, "%sstatistics.from", owner));
    result_only_store(orch_add_integer(results, span.samples, "%sstatistics.samples", owner));
}

void add_statistics(orch_results *results, const char *owner, const char *key,
                    struct statistics statistics)
{
    const struct {
        const char *name;
        double value;
    } figures[] = {{"mean", statistics.mean},
                   {"min", statistics.least},
                   {"max", statistics.most},
                   {"standard_error", statistics.standard_error}};
    char *path = NULL;
    if (asprintf(&path, "%s%s", owner, key) < 0) {
        results->truncated = true;
        return;
    }
    struct result *found = results_find(results, path, 0);
    const int base = found ? (int)(found - results->entries) : -1;
    free(path);
    if (found) {
        found->uncertainty.convergence = statistics.remaining;
        found->swing = fmax(statistics.swing, 0);
        found->range = fmax(statistics.range, 0);
    }

    for (int index = 0; index < COUNT_OF(figures); index++) {
        result_only_store(orch_add_number(results, figures[index].value, "%sstatistics.%s.%s",
                                          owner, key, figures[index].name));
        if (results->truncated)
            return;
        struct result *added = &results->entries[results->count - 1];
        added->base_offset = base < 0 ? 0 : results->count - 1 - base;
        added->uncertainty.sampling = index == 0 ? 2 * statistics.standard_error : NAN;
    }
}
