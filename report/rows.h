/* Results as the rows of a table: a vector's components share one, and a name heads its neighbours.
 *
 *     for (struct row row = {results, ORCH_SHOW_MAIN, 8}; row_next(&row);) */
#ifndef REPORT_ROWS_H
#define REPORT_ROWS_H

#include "support/results.h"

enum { MOST_ROW_VALUES = 6 };

struct row {
    const orch_results *results;
    orch_show least;   /* the least prominent that is wanted */
    int most_headings; /* the rest, and all below them, are only counted */

    enum { ROW_NUMBERS, ROW_WORDS, ROW_HEADING } kind;
    char label[64];
    bool below_heading;
    const struct result *values[MOST_ROW_VALUES];
    int count;
    bool cut_short;  /* the vector has more components */
    char words[256]; /* a flag or a text */

    int headings;
    char heads[64]; /* what the latest heading is one of: "bodies" */

    int next;
    const struct result *heading;
};

/* Leaves out a number that is not finite. */
bool row_next(struct row *row);

#endif
