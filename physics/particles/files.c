/* The particles' files in the output folder. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "physics/particles/journal.h"
#include "support/common.h"
#include "support/files.h"

#define FILE_PARTICLE_SERIES "series.csv"
#define FILE_TRAJECTORY "trajectory.xyz"
#define FILE_LAST_FRAME "final.xyz"
#define FILE_DISTRIBUTION "rdf.csv"
#define FILE_DISPLACEMENTS "msd.csv"
#define DISTRIBUTION_HEADER "r,g"
#define DISPLACEMENTS_HEADER "lag,msd"

const char *const particle_files[] = {FILE_PARTICLE_SERIES "\nstep,time,*",
                                      FILE_TRAJECTORY "\n" START_OF_XYZ,
                                      FILE_LAST_FRAME "\n" START_OF_XYZ,
                                      FILE_DISTRIBUTION "\n" DISTRIBUTION_HEADER "*",
                                      FILE_DISPLACEMENTS "\n" DISPLACEMENTS_HEADER "*",
                                      NULL};

static status cannot_write(const char *path, orch_error *error)
{
    return FAIL(error, STATUS_SYSTEM_FAILED, "cannot write %s: %s", path, strerror(errno));
}

static status rewind_trajectory(const orch_recorder *recorder, orch_error *error)
{
    struct journal *journal = recorder->content;
    const struct file_path path = path_in(recorder->folder, FILE_TRAJECTORY);
    struct stat facts;
    const int64_t size = stat(path.text, &facts) == 0 ? facts.st_size : 0;
    if (size < journal->trajectory_bytes) {
        orch_warn(recorder->warnings,
                  FILE_TRAJECTORY " was missing or cut short, so it lacks frames up to step %lld",
                  (long long)journal->frame_step);
        journal->trajectory_bytes = size;
    }
    if (size == journal->trajectory_bytes || !file_begins_as(path.text, START_OF_XYZ))
        return STATUS_OK;
    return truncate(path.text, journal->trajectory_bytes) == 0 ? STATUS_OK
                                                               : cannot_write(path.text, error);
}

status journal_rewind_files(const orch_recorder *recorder, orch_error *error)
{
    struct journal *journal = recorder->content;
    journal->written_step = journal->sampled_step;
    journal->files_are_current = true;
    if (!recorder->folder)
        return STATUS_OK;
    struct text header = {0};
    text_add(&header, "step,time");
    for (int signal = 0; signal < RESULT_SIGNALS; signal++)
        csv_heading(&header, signal_names[signal]);
    const bool first = !journal->series.file;
    const status result = header.truncated
                              ? OUT_OF_MEMORY(error)
                              : csv_open(&journal->series, recorder->folder, FILE_PARTICLE_SERIES,
                                         header.characters, journal->sampled_step, error);
    text_free(&header);
    TRY(result);
    if (first)
        csv_warn_of_gap(&journal->series, 0, journal->sampled_step, recorder->warnings);
    return rewind_trajectory(recorder, error);
}

status journal_write_row(const orch_recorder *recorder, orch_error *error)
{
    struct journal *journal = recorder->content;
    if (!recorder->folder || journal->latest_step <= journal->written_step)
        return STATUS_OK;
    journal->written_step = journal->latest_step;
    struct text row = {0};
    csv_integer(&row, journal->latest_step);
    csv_reals(&row, &(double){(double)journal->latest_step * journal->particles->dt}, 1);
    csv_reals(&row, journal->latest, RESULT_SIGNALS);
    csv_end_row(&row);
    return csv_append(&journal->series, &row, error);
}

static status print_frame(const char *path, const char *mode, const struct xyz_frame *frame,
                          const struct journal *journal, int64_t *size, orch_error *error)
{
    FILE *file = fopen(path, mode);
    if (!file)
        return cannot_write(path, error);
    xyz_print(file, frame, journal->latest_step,
              (double)journal->latest_step * journal->particles->dt);
    const bool printed = fflush(file) == 0 && !ferror(file);
    *size = ftello(file);
    return fclose(file) == 0 && printed ? STATUS_OK : cannot_write(path, error);
}

/* Sets *size to that of the file. */
static status write_state(orch_recorder *recorder, struct engine *engine, const char *path,
                          const char *mode, int64_t *size, orch_error *error)
{
    const double start = wall_seconds();
    struct xyz_frame frame = engine->particles->start;
    frame.positions = malloc((size_t)frame.count * sizeof *frame.positions);
    frame.velocities = malloc((size_t)frame.count * sizeof *frame.velocities);
    status result =
        frame.positions && frame.velocities
            ? engine_fetch(engine, frame.count, frame.positions, frame.velocities, error)
            : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        result = print_frame(path, mode, &frame, recorder->content, size, error);
    xyz_free(&frame);
    recorder->output_seconds += wall_seconds() - start;
    return result;
}

status journal_write_frame(orch_recorder *recorder, struct engine *engine, orch_error *error)
{
    struct journal *journal = recorder->content;
    return recorder->folder
               ? write_state(recorder, engine, path_in(recorder->folder, FILE_TRAJECTORY).text,
                             "ae", &journal->trajectory_bytes, error)
               : STATUS_OK;
}

static status write_table(const char *path, const char *header, const double *first,
                          const double *second, int count, orch_error *error)
{
    struct text rows = {0};
    text_add(&rows, "%s\n", header);
    for (int index = 0; index < count; index++) {
        csv_reals(&rows, (double[]){first[index], second[index]}, 2);
        csv_end_row(&rows);
    }
    const status result = rows.truncated ? OUT_OF_MEMORY(error)
                                         : file_replace(path, rows.characters, rows.length, error);
    text_free(&rows);
    return result;
}

status journal_write_last_files(orch_recorder *recorder, struct engine *engine, orch_error *error)
{
    const char *folder = recorder->folder;
    if (!folder)
        return STATUS_OK;
    double across[DISTANCE_BINS], values[DISTANCE_BINS];
    journal_distribution(recorder->content, across, values);
    TRY(write_table(path_in(folder, FILE_DISTRIBUTION).text, DISTRIBUTION_HEADER, across, values,
                    DISTANCE_BINS, error));
    const int lags = journal_displacements(recorder->content, across, values);
    TRY(write_table(path_in(folder, FILE_DISPLACEMENTS).text, DISPLACEMENTS_HEADER, across, values,
                    lags, error));

    const struct file_path unfinished = path_in(folder, FILE_LAST_FRAME ".part");
    TRY(write_state(recorder, engine, unfinished.text, "we", &(int64_t){0}, error));
    TRY(file_commit(unfinished.text, path_in(folder, FILE_LAST_FRAME).text, error));
    return journal_sync(recorder, error);
}

status journal_sync(orch_recorder *recorder, orch_error *error)
{
    struct journal *journal = recorder->content;
    if (!recorder->folder)
        return STATUS_OK;
    const struct file_path path = path_in(recorder->folder, FILE_TRAJECTORY);
    const int file = journal->trajectory_bytes > 0 ? open(path.text, O_WRONLY | O_CLOEXEC) : -1;
    const bool synced = file < 0 || fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP;
    const status result =
        synced ? csv_sync(&journal->series, error) : cannot_write(path.text, error);
    if (file >= 0)
        close(file);
    return result;
}
