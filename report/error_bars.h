/* Results as people read them: to the digits that are real, and with their error bars. */
#ifndef REPORT_ERROR_BARS_H
#define REPORT_ERROR_BARS_H

#include "orchestrator/outcome/outcome.h"
#include "report/rows.h"

/* The bar covers every error that was measured, and the rounding of the value as it is written. */
struct written_value {
    struct short_text value, bar; /* the second is "" where nothing was measured */
    int digits;                   /* whose last is at most one off; -1 where that has no meaning */
};

/* Of a chaotic run this is the average over time, if the result has one. */
struct written_value write_result(const struct outcome *outcome, const struct result *result);

/* What a reader must know of a row's numbers besides; mostly nothing. */
void phrase_remark(const struct outcome *outcome, const struct row *row, struct text *text);

/* When the results were taken, and what their bars cover. */
void phrase_error_bars(const struct outcome *outcome, struct text *text);

#endif
