#include "report/limits.h"
#include "report/phrases.h"
#include "report/resolution.h"
#include "report/rows.h"
#include "report/text.h"

static void add_facts(const orch_results *facts, struct text *text)
{
    for (struct row row = {facts, ORCH_SHOW_DETAIL}; row_next(&row);) {
        text_add(text, "  %s%s%s", row.label, row.kind == ROW_WORDS ? " " : "",
                 row.kind == ROW_WORDS ? row.words : "");
        for (int index = 0; row.kind == ROW_NUMBERS && index < row.count; index++)
            text_add(text, " %.5g", row.values[index]->number);
    }
    text_add(text, "\n%s", text_string(&facts->notes));
}

static void add_windows(const struct outline *outline, struct text *text)
{
    const struct window_outline *windows = &outline->windows;
    text_add(text, "Windows   %lld steps, every %lld, ", (long long)windows->steps,
             (long long)windows->gap);
    if (windows->tiles > 1)
        text_add(text, "each on one of %lld tiles of %s cells", (long long)windows->tiles,
                 phrase_size(windows->tile, outline->system->grid.dimensions).text);
    else
        text_add(text, "on the whole domain");
    text_add(text, "; tolerance %g\n", windows->tolerance);
    if (windows->shadowed_steps > 0)
        text_add(text, "Shadow    the last %lld steps; the main results must keep %g digits\n",
                 (long long)windows->shadowed_steps, windows->digits);
    else
        text_add(text, "Shadow    none, so rounding will not be measured\n");
}

static void add_memory(const struct forecast *forecast, struct text *text)
{
    text_add(text, "Memory    %s: %s for the lanes, %s for windows, %s for buffers\n",
             format_bytes(forecast->total_bytes).text, format_bytes(forecast->lanes_bytes).text,
             format_bytes(forecast->windows_bytes).text,
             format_bytes(forecast->buffers_bytes).text);
    if (forecast->snapshots_bytes > 0)
        text_add(text,
                 "          and in a long run %s of snapshots, on the host up to %s and on disk "
                 "beyond\n",
                 format_bytes(forecast->snapshots_bytes).text,
                 format_bytes(forecast->snapshot_budget_bytes).text);
}

void plan_text(const struct outline *outline, const struct forecast *forecast, struct text *text)
{
    phrase_case(outline, text);
    text_add(text, "\n");
    add_facts(&outline->facts, text);
    text_add(text, "\n");
    phrase_lanes(outline, text);
    text_add(text, "\n");
    if (outline->has_windows)
        add_windows(outline, text);
    add_memory(forecast, text);
    text_add(text, "Time      about %s for the steps alone, %s\n",
             format_duration(forecast->seconds).text,
             forecast->estimated ? "estimated from the machine file" : "from a few timed steps");
    phrase_grid_study(outline, text);
    text_add(text, outline->study.asked ? "\n" : "");
    phrase_paragraph(outline->advice, 0, text);
    struct text findings = {0};
    limits_add_findings(outline, &findings);
    phrase_paragraph(findings.characters, 0, text);
    text_free(&findings);
}
