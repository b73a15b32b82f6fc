/* Signals over a whole run, in bounded memory.
 *
 * Samples are gathered into blocks of equal length, and neighbours merge when the blocks run out.
 * The blocks do not depend on when averaging starts, so a resumed run may choose that anew. */
#ifndef ORCHESTRATOR_RECORD_HISTORY_H
#define ORCHESTRATOR_RECORD_HISTORY_H

#include <jansson.h>

#include "orchestrator/store/bytes.h"

enum { MAX_BLOCKS = 512 };

struct history {
    int signals, capacity; /* the latter even, and at most MAX_BLOCKS */
    int blocks;
    int64_t block_length, samples;
    int64_t first_steps[MAX_BLOCKS];
    struct tally {
        double sum, least, most;
    } * tallies; /* [block][signal] */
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
};

struct statistics history_statistics(const struct history *history, struct span span, int signal);

/* `mean`, `min`, `max` and `standard_error`, each times a positive scale. */
json_t *statistics_json(struct statistics statistics, double scale);

#endif
