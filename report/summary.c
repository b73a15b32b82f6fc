#include "report/error_bars.h"
#include "report/phrases.h"
#include "report/resolution.h"
#include "report/rows.h"
#include "report/text.h"
#include "support/common.h"

enum { MOST_HEADINGS = 8, MOST_EVENTS = 8, LABEL_WIDTH = 20 };

static void add_row(const struct outcome *outcome, const struct row *row, struct text *text)
{
    const int indent = row->below_heading ? 2 : 0;
    if (row->kind == ROW_HEADING) {
        text_add(text, "  %s\n", row->words);
        return;
    }
    text_add(text, "  %*s%-*s %s", indent, "", LABEL_WIDTH - indent, row->label,
             row->kind == ROW_WORDS ? row->words : "");
    for (int index = 0; row->kind == ROW_NUMBERS && index < row->count; index++) {
        const struct written_value written = write_result(outcome, row->values[index]);
        text_add(text, "%s%s%s%s", index ? ", " : "", written.value.text,
                 *written.bar.text ? " ± " : "", written.bar.text);
    }
    struct text remark = {0};
    phrase_remark(outcome, row, &remark);
    text_add(text, "%s", row->cut_short ? ", ..." : "");
    text_add(text, remark.length ? "  (%s)\n" : "\n", text_string(&remark));
    text_free(&remark);
}

static void add_results(const struct outcome *outcome, struct text *text)
{
    struct text bars = {0};
    phrase_error_bars(outcome, &bars);
    text_add(text, "Results%s%s:\n", bars.length ? " " : "", text_string(&bars));
    text_free(&bars);
    struct row row = {&outcome->results, ORCH_SHOW_MAIN, MOST_HEADINGS};
    while (row_next(&row))
        add_row(outcome, &row, text);
    if (row.headings > MOST_HEADINGS)
        text_add(text, "  and %d more %s in the report\n", row.headings - MOST_HEADINGS, row.heads);
}

static void add_grid_study(const struct outcome *outcome, struct text *text)
{
    if (!outcome->outline.study.asked)
        return;
    struct text grids = {0};
    phrase_grid_study(&outcome->outline, &grids);
    text_add(text, "\n");
    phrase_paragraph(grids.characters, 0, text);
    phrase_grid_errors(&outcome->results, text);
    text_free(&grids);
}

static void add_doubts(const struct outcome *outcome, struct text *text)
{
    for (int index = 0; index < outcome->warnings->doubt_count; index++) {
        struct text doubt = {0};
        phrase_doubt(outcome, index, &doubt);
        phrase_paragraph(doubt.characters, 0, text);
        text_add(text, "\n");
        text_free(&doubt);
    }
}

/* The event that ended a run is its verdict already. */
static void add_events(const struct event_log *log, struct text *text)
{
    for (int index = 0; index < MIN(log->count, MOST_EVENTS); index++)
        if (!event_ends_the_run(&log->events[index]))
            phrase_paragraph(log->events[index].message, 2, text);
    if (log->count > MOST_EVENTS)
        text_add(text, "  The report has %d more events.\n", log->count - MOST_EVENTS);
}

void summary_text(const struct outcome *outcome, const struct verdict *verdict, struct text *text)
{
    phrase_case(&outcome->outline, text);
    text_add(text, "\n\n");
    if (!outcome_is_a_failure(outcome)) {
        add_results(outcome, text);
        add_grid_study(outcome, text);
        text_add(text, "\n");
    }
    add_doubts(outcome, text);
    text_add(text, "%s%s.\n", text_string(&verdict->headline),
             phrase_if_doubtful(outcome, verdict));
    phrase_paragraph(verdict->evidence.characters, 2, text);
    phrase_paragraph(verdict->caveat.characters, 2, text);
    add_events(outcome->log, text);
    text_add(text, "\n");
    phrase_lanes(&outcome->outline, text);
    phrase_paragraph(outcome->outline.advice, 2, text);
    text_add(text, "\n");
    phrase_timing(outcome, text);
    text_add(text, "\nThe results are in %s.\n", outcome->folder_name);
    if (outcome->status == RUN_INTERRUPTED)
        text_add(text, "To go on, repeat the command with --resume --out %s\n",
                 outcome->folder_name);
}
