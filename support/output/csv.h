/* A CSV file that grows as a run goes, and whose first column is the step. */
#ifndef SUPPORT_OUTPUT_CSV_H
#define SUPPORT_OUTPUT_CSV_H

#include <stdint.h>
#include <stdio.h>

#include "support/status.h"
#include "support/text.h"

/* These build rows. Each adds a comma, unless it starts a row, and then its cell. */
void csv_integer(struct text *rows, int64_t value);
void csv_reals(struct text *rows, const double *values, int count); /* empty where not finite */
void csv_name(struct text *rows, const char *name); /* quoted, and never a spreadsheet's formula */
void csv_heading(struct text *rows, const char *name); /* likewise, unless it needs no quotes */
void csv_end_row(struct text *rows);

/* All zeros is a closed one. Failures are STATUS_SYSTEM_FAILED. */
struct csv {
    char *path;
    FILE *file;
    int64_t first_kept, second_kept,
        last_kept; /* the steps of the rows that opening kept; -1 for none */
};

/* Keeps the file's whole rows up to `last_step`, and drops the rest: all of them for -1, or if the
 * file has another header, which is given without a newline. May be called again, to go back. */
status csv_open(struct csv *csv, const char *folder, const char *name, const char *header,
                int64_t last_step, orch_error *error);

/* Just after opening: warns unless the rows reach from `first_step` or before to `last_step`. */
void csv_warn_of_gap(const struct csv *csv, int64_t first_step, int64_t last_step,
                     orch_warnings *warnings);

/* Appends the rows, where readers see them at once, and frees them. */
status csv_append(struct csv *csv, struct text *rows, orch_error *error);

/* To the disk; nothing if closed. This and opening again put a file back, whole, that was removed
 * or replaced while it was open. */
status csv_sync(struct csv *csv, orch_error *error);
void csv_close(struct csv *csv);

#endif
