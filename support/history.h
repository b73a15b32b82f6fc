/* Signals over a whole run, in bounded memory.
 *
 * Samples are gathered into blocks of equal length, and neighbours merge when the blocks run out.
 * The blocks do not depend on when averaging starts, so a resumed run may choose that anew.
 *
 * A span may begin 0.4% of the run after `output.average_from`. For B blocks with autocovariances
 * cₖ, the standard error is √((c₀ + 2 Σ cₖ) / B), summed while successive pairs stay positive
 * (Geyer's method). */
#ifndef SUPPORT_HISTORY_H
#define SUPPORT_HISTORY_H

#include "include/orchestrate/figures.h"
#include "support/bytes.h"
#include "support/results.h"

enum { MAX_BLOCKS = 512 };

struct history {
    int signals, capacity; /* the latter even, and at most MAX_BLOCKS */
    int blocks;
    int64_t block_length, samples;
    int64_t first_steps[MAX_BLOCKS];
    struct block_sums {
        double sum, least, most;
    } * sums_of_blocks; /* [block][signal] */
};

bool history_init(struct history *history, int signals, int capacity); /* false without memory */
void history_free(struct history *history);
double history_memory_bytes(int signals, int capacity);

void history_add(struct history *history, int64_t step, const double *values);
void history_code(struct history *history, struct coder *coder);

/* The blocks that start at or after a step. */
struct span {
    int first_block;
    int64_t first_step, samples;
};

struct span history_span(const struct history *history, int64_t from_step);

/* NaN for an empty span; the standard error also for one too short to judge it. */
struct statistics {
    double mean, least, most, standard_error;
    double remaining; /* how far the signal may yet move, if it is seen to settle; or NaN */
    double swing;     /* how far it has gone to and fro in the second half, unless it settles */
    double range;     /* of its last three fifths */
};

struct statistics history_statistics(const struct history *history, struct span span, int signal);

/* Adds the means of a signal's full blocks to the latest plot, as a curve against time. */
void history_plot(const struct history *history, int signal, double dt, const char *name,
                  orch_figures *figures);

/* The first step at or after a time. */
int64_t first_step_from(double time, double dt);

/* These add to the "statistics" of an `owner`, which is "" or a path that ends with a dot: the
 * span's `from` and `samples`, and a result's `mean`, `min`, `max` and `standard_error`. The
 * second also gives the mean its sampling error, and the result itself its convergence. */
void add_span(orch_results *results, const char *owner, struct span span, double dt);
void add_statistics(orch_results *results, const char *owner, const char *key,
                    struct statistics statistics);

#endif
