/* The recorder of a model that has none: at each sample it makes sure that the state is finite,
 * calls `observe`, and adds the numbers to series.csv and to their statistics. */
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/lanes/recording.h"
#include "orchestrator/lanes/views.h"
#include "orchestrator/store/folder.h"
#include "support/history.h"
#include "support/output/csv.h"

enum { SAVED_FORMAT = 1, MOST_RESULTS = 4096, MOST_PLOTS = 4 };

/* A last step between two samples adds a row to the file but nothing to the statistics, so a run
 * that stops and is resumed equals one that never stopped. */
struct series {
    orch_results latest;
    int64_t latest_step; /* -1 until this state has been observed */
    int64_t sampled_step, written_step;
    struct history history;          /* of each result; none until their count is known */
    double largest[ORCH_MAX_GROUPS]; /* at the samples */
    struct csv csv;
    bool file_is_current;
    struct bytes saved;
};

static status open_recorder(orch_recorder *recorder, orch_error *error)
{
    struct series *series = recorder->content = calloc(1, sizeof *series);
    if (!series)
        return OUT_OF_MEMORY(error);
    series->latest_step = series->sampled_step = series->written_step = -1;
    return STATUS_OK;
}

static void close_recorder(orch_recorder *recorder)
{
    struct series *series = recorder->content;
    if (!series)
        return;
    results_free(&series->latest);
    history_free(&series->history);
    csv_close(&series->csv);
    bytes_free(&series->saved);
    free(series);
}

static int64_t next_record(const orch_recorder *recorder, int64_t step)
{
    return step - step % recorder->schedule->every + recorder->schedule->every;
}

static bool is_a_column(const struct result *entry)
{
    return entry->kind == RESULT_NUMBER || entry->kind == RESULT_INTEGER;
}

static void recorded_results(const orch_recorder *recorder, orch_results *results)
{
    const struct series *series = recorder->content;
    const double dt = recorder->description->dt;
    const struct span span =
        history_span(&series->history, first_step_from(recorder->schedule->average_from, dt));
    const int first = results->count;
    results_append(results, &series->latest);
    if (results->truncated || recorder->description->iterations > 0)
        return;
    add_span(results, "", span, dt);
    for (int index = 0; index < series->latest.count; index++) {
        const struct result *entry = &series->latest.entries[index];
        if (entry->kind != RESULT_NUMBER)
            continue;
        const struct statistics statistics = history_statistics(&series->history, span, index);
        results->entries[first + index].traits.mean = statistics.mean;
        results->entries[first + index].traits.standard_error = statistics.standard_error;
        add_statistics(results, "", entry->path, statistics);
    }
}

static status make_sure_of_stability(orch_recorder *recorder, struct lane *lane, orch_error *error)
{
    const struct system *system = lane->system;
    const struct series *series = recorder->content;
    const int64_t step = lane->instance.step;
    orch_summary summary;
    TRY(lane_scan_state(lane, &lane->instance.box.region, &summary, recorder->unstable_cell,
                        error));
    if (!summary.unstable && system->model->summarise)
        TRY(lane_summarise(lane, &lane->instance.box.region, &summary, error));
    if (summary.unstable)
        return FAIL(error, STATUS_UNSTABLE,
                    "the %s went unstable by step %lld (time %g), at cell %s. A shorter time step "
                    "may hold it%s",
                    system->description.subject, (long long)step, system_time(system, step),
                    grid_cell_name(&system->grid, recorder->unstable_cell).text,
                    tier_traits(lane->tier).storage == STORAGE_DOUBLE
                        ? ""
                        : ", or f64 if it has only outgrown floats");
    for (int group = 0; group < system->group_count; group++)
        summary.largest[group] = fmax(summary.largest[group], series->largest[group]);
    recorder->summary = summary;
    return STATUS_OK;
}

static status refuse_changing_results(const struct lane *lane, orch_error *error)
{
    return FAIL(
        error, STATUS_BAD_INPUT,
        "the model \"%s\" gave other results at step %lld than before. Its `observe` must add "
        "the same ones each time, in the same order, with NaN for one that is not known",
        lane->system->model->name, (long long)lane->instance.step);
}

/* Takes over `observed` if it is as the earlier ones were. */
static status accept(orch_recorder *recorder, const struct lane *lane, orch_results *observed,
                     orch_error *error)
{
    struct series *series = recorder->content;
    const bool first = series->latest.count == 0;
    if (observed->truncated)
        return OUT_OF_MEMORY(error);
    if (observed->count > MOST_RESULTS)
        return FAIL(error, STATUS_BAD_INPUT, "the model \"%s\" has %d results, and the limit is %d",
                    lane->system->model->name, observed->count, MOST_RESULTS);
    if (!series->history.sums_of_blocks &&
        !history_init(&series->history, observed->count, MAX_BLOCKS))
        return OUT_OF_MEMORY(error);
    if (observed->count != series->history.signals)
        return refuse_changing_results(lane, error);
    for (int index = 0; index < series->latest.count; index++)
        if (strcmp(series->latest.entries[index].path, observed->entries[index].path) != 0)
            return refuse_changing_results(lane, error);

    results_free(&series->latest);
    series->latest = *observed;
    *observed = (orch_results){0};
    if (!first)
        return STATUS_OK;
    /* The first two columns of the file. */
    orch_add_integer(observed, 0, "step");
    orch_add_number(observed, 0, "time");
    recorded_results(recorder, observed);
    return results_check(observed, lane->system->model->name, error);
}

static status observe(orch_recorder *recorder, struct lane *lane, orch_error *error)
{
    struct series *series = recorder->content;
    orch_results observed = {0};
    status result = make_sure_of_stability(recorder, lane, error);
    if (result == STATUS_OK)
        result = lane->model->observe(&lane->instance, &observed, error);
    if (result == STATUS_OK)
        result = accept(recorder, lane, &observed, error);
    results_free(&observed);
    recorder->unstable_step = result == STATUS_UNSTABLE ? lane->instance.step : -1;
    if (result == STATUS_OK)
        recorder->stable_step = series->latest_step = lane->instance.step;
    return result;
}

/* Makes the file end at the latest sample. */
static status rewind_file(const orch_recorder *recorder, orch_error *error)
{
    struct series *series = recorder->content;
    struct text header = {0};
    text_add(&header, "step,time");
    for (int index = 0; index < series->latest.count; index++)
        if (is_a_column(&series->latest.entries[index]))
            csv_heading(&header, series->latest.entries[index].path);
    const bool first = !series->csv.file;
    const status result = header.truncated
                              ? OUT_OF_MEMORY(error)
                              : csv_open(&series->csv, recorder->folder, FILE_SERIES,
                                         header.characters, series->sampled_step, error);
    text_free(&header);
    if (result == STATUS_OK && first)
        csv_warn_of_gap(&series->csv, 0, series->sampled_step, recorder->warnings);
    series->written_step = series->sampled_step;
    series->file_is_current = true;
    return result;
}

static status write_row(const orch_recorder *recorder, bool wanted, orch_error *error)
{
    struct series *series = recorder->content;
    const int64_t step = series->latest_step;
    const bool goes_on = step > series->written_step && series->written_step > series->sampled_step;
    if (!series->file_is_current || goes_on)
        TRY(rewind_file(recorder, error));
    if (!wanted || step <= series->written_step)
        return STATUS_OK;
    series->written_step = step;
    struct text row = {0};
    csv_integer(&row, step);
    csv_reals(&row, &(double){(double)step * recorder->description->dt}, 1);
    for (int index = 0; index < series->latest.count; index++)
        if (is_a_column(&series->latest.entries[index]))
            csv_reals(&row, &series->latest.entries[index].number, 1);
    csv_end_row(&row);
    return csv_append(&series->csv, &row, error);
}

static void warn_of_doubtful_values(const orch_recorder *recorder, const struct lane *lane)
{
    const struct series *series = recorder->content;
    for (const struct result *entry = series->latest.entries;
         entry < series->latest.entries + series->latest.count; entry++) {
        if (entry->kind != RESULT_NUMBER || entry->traits.show == ORCH_SHOW_NOWHERE)
            continue;
        if (!isfinite(entry->number))
            orch_warn(recorder->warnings, "the result %s is not finite", entry->path);
        else if (tier_traits(lane->tier).storage != STORAGE_DOUBLE && entry->number != 0 &&
                 fabs(entry->number) < FLT_MIN)
            orch_warn(recorder->warnings,
                      "the result %s is below the range of %s, so its digits may all be wrong",
                      entry->path, tier_name(lane->tier));
    }
}

static status sync_recorder(orch_recorder *recorder, orch_error *error)
{
    return csv_sync(&((struct series *)recorder->content)->csv, error);
}

static status record(orch_recorder *recorder, orch_instance *self, orch_occasion occasion,
                     orch_error *error)
{
    struct series *series = recorder->content;
    struct lane *lane = (struct lane *)((char *)self - offsetof(struct lane, instance));
    const bool due =
        self->step % recorder->schedule->every == 0 && self->step > series->sampled_step;
    const bool stops = occasion >= ORCH_RECORD_INTERRUPTED;
    if (!due && occasion < ORCH_RECORD_CHECKED)
        return STATUS_OK;
    if (series->latest_step != self->step)
        TRY(observe(recorder, lane, error));
    if (recorder->folder)
        TRY(write_row(recorder, due || stops, error));
    if (due) {
        double values[MOST_RESULTS];
        for (int index = 0; index < series->latest.count; index++)
            values[index] = series->latest.entries[index].number;
        history_add(&series->history, self->step, values);
        memcpy(series->largest, recorder->summary.largest, sizeof series->largest);
        series->sampled_step = self->step;
    }
    if (occasion == ORCH_RECORD_END)
        warn_of_doubtful_values(recorder, lane);
    return stops ? sync_recorder(recorder, error) : STATUS_OK;
}

static void code_state(orch_recorder *recorder, struct coder *coder)
{
    struct series *series = recorder->content;
    int signals = series->history.signals;
    code_bounded(coder, &(int){SAVED_FORMAT}, SAVED_FORMAT, SAVED_FORMAT);
    code_integer(coder, &series->sampled_step);
    code_integer(coder, &recorder->stable_step);
    code_reals(coder, series->largest, ORCH_MAX_GROUPS);
    code_reals(coder, recorder->summary.largest, ORCH_MAX_GROUPS);
    code_bounded(coder, &signals, 0, MOST_RESULTS);
    if (!coder->failed && !series->history.sums_of_blocks)
        coder->failed = !history_init(&series->history, signals, MAX_BLOCKS);
    if (!coder->failed)
        history_code(&series->history, coder);
}

static status save_recorder(orch_recorder *recorder, const void **bytes, size_t *size,
                            orch_error *error)
{
    struct series *series = recorder->content;
    struct coder coder = {.saved = &series->saved};
    code_state(recorder, &coder);
    *bytes = series->saved.data;
    *size = series->saved.size;
    return coder.failed ? OUT_OF_MEMORY(error) : STATUS_OK;
}

/* The file is cut back at the next record, when the results' names are known. */
static status restore_recorder(orch_recorder *recorder, const void *bytes, size_t size,
                               orch_error *error)
{
    struct series *series = recorder->content;
    struct coder coder = {.loaded = &(struct bytes){(unsigned char *)bytes, size}};
    code_state(recorder, &coder);
    series->latest_step = recorder->unstable_step = -1;
    series->file_is_current = false;
    if (coder.failed || coder.position != size)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the saved statistics are of another case, or of another version");
    return STATUS_OK;
}

static status illustrate(const void *config, const orch_evidence *evidence, orch_figures *figures,
                         orch_error *error)
{
    (void)config, (void)error;
    const orch_description *description = evidence->recorder->description;
    const struct series *series = evidence->recorder->content;
    for (int index = 0, plots = 0; index < series->latest.count && plots < MOST_PLOTS; index++) {
        const struct result *entry = &series->latest.entries[index];
        if (entry->kind != RESULT_NUMBER || entry->traits.show != ORCH_SHOW_MAIN ||
            description->iterations > 0)
            continue;
        orch_add_plot(figures, entry->traits.label ? entry->traits.label : entry->path, "time");
        history_plot(&series->history, index, description->dt, "", figures);
        plots++;
    }
    return STATUS_OK;
}

const orch_model series_recording = {
    .open_recorder = open_recorder,
    .close_recorder = close_recorder,
    .next_record = next_record,
    .record = record,
    .recorded_results = recorded_results,
    .save_recorder = save_recorder,
    .restore_recorder = restore_recorder,
    .sync_recorder = sync_recorder,
    .illustrate = illustrate,
};
