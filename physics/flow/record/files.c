/* The recorder's files in the output folder. */
#include <unistd.h>

#include "physics/flow/record/field_file.h"
#include "physics/flow/record/file_names.h"
#include "physics/flow/record/state.h"
#include "support/files.h"

#define SERIES_HEADER "step,time,kinetic_energy,dissipation,mean_ux,mean_uy,mean_uz,max_speed"
#define PROBES_HEADER "step,time,probe,x,y,z,ux,uy,uz,p"

static status rewind_series(struct recorder *recorder, orch_error *error)
{
    const char *folder = recorder->folder;
    const int64_t step = recorder->sampled_step;
    const bool resumes = !recorder->series.file && step >= 0,
               has_bodies = recorder->loads.bodies > 0;
    TRY(csv_open(&recorder->series, folder, FILE_FLOW_SERIES, SERIES_HEADER, step, error));
    TRY(csv_open(&recorder->probe_series, folder, FILE_PROBES,
                 recorder->scalar.signals ? PROBES_HEADER ",scalar" : PROBES_HEADER, step, error));
    if (openings_exist(&recorder->openings))
        TRY(csv_open(&recorder->opening_series, folder, FILE_OPENINGS, OPENINGS_HEADER, step,
                     error));
    if (recorder->scalar.signals > 0)
        TRY(csv_open(&recorder->scalar_series, folder, FILE_SCALAR, SCALAR_HEADER, step, error));
    if (has_bodies)
        TRY(csv_open(&recorder->load_series, folder, FILE_BODIES, LOADS_HEADER, step, error));
    if (!resumes)
        return STATUS_OK;
    csv_warn_of_gap(&recorder->series, 0, step, recorder->warnings);
    if (recorder->flow_case->output.probe_count > 0)
        csv_warn_of_gap(&recorder->probe_series, 0, step, recorder->warnings);
    /* Loads begin with the second sample, and `every` may have changed since. */
    const struct csv *series = &recorder->series;
    const bool known = series->first_kept == 0 && series->second_kept > 0;
    if (has_bodies && step > 0)
        csv_warn_of_gap(&recorder->load_series,
                        known ? series->second_kept : recorder->flow_case->output.every, step,
                        recorder->warnings);
    return STATUS_OK;
}

status files_rewind(struct recorder *recorder, orch_error *error)
{
    if (!recorder->folder)
        return STATUS_OK;
    if (recorder->field_writer)
        TRY(field_writer_wait(recorder->field_writer, error));
    TRY(field_files_remove_after(recorder->folder, recorder->observed_step, error));
    TRY(field_files_index(recorder->folder, recorder->flow_case->problem.discrete.dt, error));
    const struct file_path profile = path_in(recorder->folder, FILE_PROFILE);
    /* Before the first sample, no profile can be this run's. */
    if (recorder->observed_step >= 0 && file_begins_as(profile.text, START_OF_PROFILE))
        unlink(profile.text);
    return rewind_series(recorder, error);
}

static void start_row(const struct recorder *recorder, struct text *rows)
{
    const int64_t step = recorder->totals_step;
    csv_integer(rows, step);
    csv_reals(rows, &(double){(double)step * recorder->flow_case->problem.discrete.dt}, 1);
}

status files_add_sample(struct recorder *recorder, orch_error *error)
{
    if (!recorder->folder)
        return STATUS_OK;
    struct text rows = {0};
    const struct box_means means = recorder_means(recorder);
    start_row(recorder, &rows);
    csv_reals(&rows, (double[]){means.energy, means.dissipation}, 2);
    csv_reals(&rows, means.velocity, 3);
    csv_reals(&rows, &means.largest_speed, 1);
    csv_end_row(&rows);
    TRY(csv_append(&recorder->series, &rows, error));

    const struct output_request *output = &recorder->flow_case->output;
    for (int probe = 0; probe < output->probe_count; probe++) {
        start_row(recorder, &rows);
        csv_integer(&rows, probe);
        csv_reals(&rows, output->probes[probe], 3);
        csv_reals(&rows, recorder->probes.values[probe],
                  shown_fields(&recorder->flow_case->problem));
        csv_end_row(&rows);
    }
    TRY(csv_append(&recorder->probe_series, &rows, error));

    if (openings_exist(&recorder->openings)) {
        openings_add_rows(&recorder->openings, &rows);
        TRY(csv_append(&recorder->opening_series, &rows, error));
    }
    if (recorder->scalar.signals > 0) {
        start_row(recorder, &rows);
        scalar_record_add_row(&recorder->scalar, &rows);
        TRY(csv_append(&recorder->scalar_series, &rows, error));
    }
    if (recorder->loads.bodies == 0)
        return STATUS_OK;
    loads_add_rows(&recorder->loads, &rows);
    return csv_append(&recorder->load_series, &rows, error);
}

status files_add_fields(struct recorder *recorder, int64_t step, const struct flow *flow,
                        orch_error *error)
{
    if (!recorder->folder || field_file_exists(recorder->folder, step))
        return STATUS_OK;
    if (!recorder->field_writer)
        TRY(field_writer_create(recorder->folder, &recorder->flow_case->problem, flow->spool,
                                &recorder->field_writer, error));
    return field_writer_add(recorder->field_writer, step, flow, error);
}

status recorder_sync(struct recorder *recorder, orch_error *error)
{
    TRY(csv_sync(&recorder->series, error));
    TRY(csv_sync(&recorder->probe_series, error));
    TRY(csv_sync(&recorder->opening_series, error));
    TRY(csv_sync(&recorder->scalar_series, error));
    return csv_sync(&recorder->load_series, error);
}

void files_close(struct recorder *recorder)
{
    field_writer_destroy(recorder->field_writer);
    csv_close(&recorder->series);
    csv_close(&recorder->probe_series);
    csv_close(&recorder->load_series);
    csv_close(&recorder->opening_series);
    csv_close(&recorder->scalar_series);
}
