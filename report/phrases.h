/* Pieces of text that plans, summaries and pages share. */
#ifndef REPORT_PHRASES_H
#define REPORT_PHRASES_H

#include "orchestrator/outcome/outcome.h"
#include "support/text.h"

struct short_text phrase_size(const int *sizes, int dimensions); /* "64 x 64" */
struct short_text phrase_share(double share);                    /* "0.31%", "100%" */

/* Adds the words, wrapped and indented, and a newline; nothing for none, or NULL. */
void phrase_paragraph(const char *words, int indent, struct text *text);

/* "rod: heat, 64 x 64 cells, 19200 steps to t = 30, policy split" */
void phrase_case(const struct outline *outline, struct text *text);

/* Why a lane has its device and its present tier. */
void phrase_reason(const struct lane_outline *lane, struct text *text);

/* How many lanes one line stands for: an ensemble's members on one device share that of the first,
 * and the others get 0. */
int lanes_on_a_line(const struct outline *outline, int lane);

/* A line for each lane, with its reason below. */
void phrase_lanes(const struct outline *outline, struct text *text);

/* A sentence on where the wall time went. */
void phrase_timing(const struct outcome *outcome, struct text *text);

#endif
