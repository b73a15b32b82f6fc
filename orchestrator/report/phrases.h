/* Pieces of text that plans, summaries and messages share. JSON is a plan's or a report's. */
#ifndef ORCHESTRATOR_REPORT_PHRASES_H
#define ORCHESTRATOR_REPORT_PHRASES_H

#include <jansson.h>

#include "support/text.h"

struct short_text phrase_cell(const int cell[3],
                              int dimensions);      /* "12:40", as --inject takes it */
struct short_text phrase_size(const json_t *sizes); /* "64 x 64" */
struct short_text phrase_share(double share);       /* "0.31%", "100%" */

/* Adds the words, wrapped and indented, and a newline; nothing for none. */
void phrase_paragraph(const char *words, int indent, struct text *text);

/* "cavity: LBM, 64 x 64 cells, 19200 steps to t = 30, policy split" */
void phrase_case(const json_t *json, struct text *text);

/* A line for each lane, with its reason below. An ensemble's members on one device share a line. */
void phrase_lanes(const json_t *json, struct text *text);

/* A sentence on where the wall time went; nothing if the report does not say. */
void phrase_timing(const json_t *report, struct text *text);

#endif
