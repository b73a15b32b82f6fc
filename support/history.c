#include "support/history.h"

#include <math.h>
#include <stdlib.h>

#include "support/common.h"

enum { FEWEST_BLOCKS_FOR_ERROR = 8 };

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

struct statistics history_statistics(const struct history *history, struct span span, int signal)
{
    if (span.samples == 0)
        return (struct statistics){NAN, NAN, NAN, NAN};
    struct block_sums total = {0, INFINITY, -INFINITY};
    double means[MAX_BLOCKS] = {0};
    for (int block = span.first_block; block < history->blocks; block++) {
        const struct block_sums *sums = sums_of(history, block, signal);
        total = merged(total, *sums);
        means[block - span.first_block] = sums->sum / (double)history->block_length;
    }
    const int full_blocks = (int)(span.samples / history->block_length);
    const double mean = fmin(fmax(total.sum / (double)span.samples, total.least), total.most);
    return (struct statistics){mean, total.least, total.most, standard_error(means, full_blocks)};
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
    for (int index = 0; index < COUNT_OF(figures); index++)
        result_only_store(orch_add_number(results, figures[index].value, "%sstatistics.%s.%s",
                                          owner, key, figures[index].name));
}
