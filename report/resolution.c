#include "report/resolution.h"

#include <math.h>

#include "report/json.h"
#include "report/phrases.h"
#include "report/rows.h"
#include "support/json.h"

enum { MOST_HEADINGS = 8, LABEL_WIDTH = 20 };

void doubts_add_json(const struct outcome *outcome, json_t *verdict)
{
    const orch_warnings *warnings = outcome->warnings;
    json_t *doubts = json_array();
    for (int index = 0; index < warnings->doubt_count; index++) {
        const struct doubt *doubt = &warnings->doubts[index];
        json_array_append_new(
            doubts, json_pack("{s:o, s:o, s:o}", "kind", json_text(doubt->kind), "message",
                              json_text(doubt->message), "cell",
                              doubt->has_cell ? json_integers(doubt->cell, 3) : json_null()));
    }
    const char *resolution = outcome_is_doubtful(outcome) ? "doubtful"
                             : outcome->resolution_judged ? "sound"
                                                          : NULL;
    json_object_set_new(verdict, "resolution", json_text(resolution));
    json_object_set_new(verdict, "doubts", doubts);
}

const char *phrase_if_doubtful(const struct outcome *outcome, const struct verdict *verdict)
{
    if (!outcome_is_doubtful(outcome) || outcome_is_a_failure(outcome))
        return "";
    return verdict->kind == VERDICT_UNCHECKED ? ", and of doubtful resolution"
                                              : ", but of doubtful resolution";
}

void phrase_doubt(const struct outcome *outcome, int index, struct text *text)
{
    const struct doubt *doubt = &outcome->warnings->doubts[index];
    text_add(text, "Doubt");
    if (doubt->has_cell)
        text_add(text, " at cell %s",
                 grid_cell_name(&outcome->outline.system->grid, doubt->cell).text);
    text_add(text, ": %s.", doubt->message);
}

json_t *grid_study_json(const struct outline *outline)
{
    const struct grid_study *study = &outline->study;
    if (!study->asked)
        return json_null();
    json_t *grids = json_array();
    for (const struct coarse_grid *grid = study->grids; grid < study->grids + COARSE_GRIDS; grid++)
        if (grid->ratio > 0)
            json_array_append_new(
                grids,
                json_pack("{s:o, s:f, s:I, s:o, s:o}", "grid",
                          json_integers(grid->cells, outline->system->grid.dimensions), "ratio",
                          grid->ratio, "steps", (json_int_t)grid->steps, "error",
                          json_text(*grid->failure.message ? grid->failure.message : NULL),
                          "results", grid->finished ? results_json(&grid->results) : json_null()));
    return json_pack("{s:o, s:f, s:o}", "grids", grids, "work", study->work, "seconds",
                     json_figure(study->over ? study->seconds : NAN));
}

void phrase_grid_study(const struct outline *outline, struct text *text)
{
    const struct grid_study *study = &outline->study;
    if (!study->asked)
        return;
    int count = 0;
    for (const struct coarse_grid *grid = study->grids; grid < study->grids + COARSE_GRIDS; grid++)
        if (study->over ? grid->finished : grid->ratio > 0)
            text_add(text, "%s %s", count++ ? " and" : "Grid study on",
                     phrase_size(grid->cells, outline->system->grid.dimensions).text);
    if (count == 0)
        text_add(text, "The grid study has no coarser grid, so the grid's error is not measured.");
    else if (study->over)
        text_add(text, " %ss, in %s%s.", outline->system->description.cell_name,
                 format_duration(study->seconds).text,
                 count == 1 ? ". One coarser grid cannot show the order, so its errors are rough"
                            : "");
    else
        text_add(text, " %ss to follow, with %s of the run's cell steps.",
                 outline->system->description.cell_name, phrase_share(study->work).text);
}

static void add_grid_error(const struct result *result, struct text *text)
{
    const struct uncertainty *found = &result->uncertainty;
    text_add(text, "%-9.2g ", found->grid);
    if (found->trend == TREND_CONVERGING)
        text_add(text, "order %.1f, towards %.5g\n", found->order, found->extrapolated);
    else
        text_add(text, "%s\n",
                 found->trend == TREND_OSCILLATING ? "not monotone: this is the spread"
                 : found->trend == TREND_DIVERGING ? "not converging: it may be larger"
                                                   : "order not measured");
}

/* Not one that is zero on every grid, as by symmetry. */
static bool has_changed(const struct result *result)
{
    const double size = fmax(fabs(result->number), result->uncertainty.grid);
    return result->traits.compared && result->uncertainty.trend > TREND_UNCHANGED &&
           size > 1e-4 * result->traits.group_scale;
}

void phrase_grid_errors(const orch_results *results, struct text *text)
{
    struct text heading = {0};
    const char *title = "  The grid's error in\n";
    for (struct row row = {results, ORCH_SHOW_MAIN, MOST_HEADINGS}; row_next(&row);) {
        if (row.kind == ROW_HEADING) {
            text_free(&heading);
            text_add(&heading, "  %s\n", row.words);
        }
        for (int index = 0; row.kind == ROW_NUMBERS && index < row.count; index++) {
            if (!has_changed(row.values[index]))
                continue;
            const int indent = row.below_heading ? 2 : 0;
            struct text label = {0};
            text_add(&label, row.count > 1 ? "%s [%d]" : "%s", row.label, index);
            text_add(text, "%s%s  %*s%-*s ", title, indent ? text_string(&heading) : "", indent, "",
                     LABEL_WIDTH - indent, text_string(&label));
            add_grid_error(row.values[index], text);
            title = "";
            text_free(&label);
            text_free(&heading);
        }
    }
    text_free(&heading);
}
