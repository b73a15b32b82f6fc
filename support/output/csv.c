#include "support/output/csv.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "support/files.h"
#include "support/numbers.h"

static const char *separator(const struct text *rows)
{
    return rows->length == 0 || rows->characters[rows->length - 1] == '\n' ? "" : ",";
}

void csv_integer(struct text *rows, int64_t value)
{
    text_add(rows, "%s%" PRId64, separator(rows), value);
}

void csv_reals(struct text *rows, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        text_add(rows, "%s%s", separator(rows),
                 isfinite(values[i]) ? format_exact(values[i]).text : "");
}

void csv_name(struct text *rows, const char *name)
{
    const char *first = name + strspn(name, " \t\r\n");
    const bool formula = *first && strchr("=+-@", *first);
    text_add(rows, "%s\"%s", separator(rows), formula ? "'" : "");
    /* A row is always one line, so control characters become spaces. */
    for (const char *character = name; *character; character++)
        if (*character == '"')
            text_add(rows, "\"\"");
        else
            text_add(rows, "%c", (unsigned char)*character < ' ' ? ' ' : *character);
    text_add(rows, "\"");
}

void csv_heading(struct text *rows, const char *name)
{
    bool plain = true;
    for (const char *letter = name; *letter; letter++)
        plain = plain && (isalnum((unsigned char)*letter) || *letter == '_' || *letter == '.');
    if (plain)
        text_add(rows, "%s%s", separator(rows), name);
    else
        csv_name(rows, name);
}

void csv_end_row(struct text *rows)
{
    text_add(rows, "\n");
}

static status cannot_write(const struct csv *csv, orch_error *error)
{
    return FAIL(error, STATUS_SYSTEM_FAILED, "cannot write %s: %s", csv->path, strerror(errno));
}

/* The length of the header and the whole rows up to `last_step`; 0 under another header. */
static off_t length_to_keep(struct csv *csv, const char *header, int64_t last_step)
{
    char *line = NULL;
    size_t capacity = 0;
    off_t kept = 0;
    for (ssize_t length; (length = getline(&line, &capacity, csv->file)) > 0; kept += length) {
        if (line[length - 1] != '\n')
            break;
        line[length - 1] = '\0';
        char *end;
        const int64_t step = strtoll(line, &end, 10);
        if (kept == 0 ? strcmp(line, header) != 0 : step > last_step || *end != ',')
            break;
        csv->last_kept = kept == 0 ? -1 : step;
        if (csv->first_kept < 0)
            csv->first_kept = csv->last_kept;
        else if (csv->second_kept < 0)
            csv->second_kept = step;
    }
    free(line);
    return kept;
}

static bool copy_to(const struct csv *csv, const char *path)
{
    const int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (copy < 0)
        return false;
    off_t done = 0;
    ssize_t count = 1;
    while (count > 0 || (count < 0 && errno == EINTR))
        count = sendfile(copy, fileno(csv->file), &done, 1 << 30);
    return close(copy) == 0 && count == 0;
}

static status put_back(struct csv *csv, orch_error *error)
{
    struct stat named;
    if (!csv->file || (stat(csv->path, &named) == 0 ? file_is_open_as(&named, fileno(csv->file))
                                                    : errno != ENOENT))
        return STATUS_OK;
    char unfinished[PATH_MAX];
    snprintf(unfinished, sizeof unfinished, "%s.part", csv->path);
    if (!copy_to(csv, unfinished)) {
        const status result = cannot_write(csv, error);
        unlink(unfinished);
        return result;
    }
    FILE *copy = fopen(unfinished, "a+e");
    if (!copy)
        return cannot_write(csv, error);
    fclose(csv->file);
    csv->file = copy;
    return file_commit(unfinished, csv->path, error);
}

status csv_open(struct csv *csv, const char *folder, const char *name, const char *header,
                int64_t last_step, orch_error *error)
{
    TRY(put_back(csv, error));
    csv_close(csv);
    csv->first_kept = csv->second_kept = csv->last_kept = -1;
    csv->path = path_join(folder, name);
    if (!csv->path)
        return OUT_OF_MEMORY(error);
    csv->file = fopen(csv->path, "a+e");
    if (!csv->file)
        return cannot_write(csv, error);
    rewind(csv->file);
    const off_t kept = last_step < 0 ? 0 : length_to_keep(csv, header, last_step);
    if (ferror(csv->file) || ftruncate(fileno(csv->file), kept) != 0 ||
        fseeko(csv->file, 0, SEEK_END) != 0)
        return cannot_write(csv, error);
    if (kept == 0 && (fprintf(csv->file, "%s\n", header) < 0 || fflush(csv->file) != 0))
        return cannot_write(csv, error);
    return STATUS_OK;
}

void csv_warn_of_gap(const struct csv *csv, int64_t first_step, int64_t last_step,
                     orch_warnings *warnings)
{
    const char *name = basename(csv->path);
    if (last_step < 0)
        return;
    if (csv->first_kept < 0 || csv->first_kept > first_step)
        orch_warn(warnings,
                  "%s lacks its rows before step %" PRId64 ", which were missing when the run was "
                  "resumed. The results and statistics are whole",
                  name, csv->first_kept < 0 ? last_step + 1 : csv->first_kept);
    if (csv->last_kept >= 0 && csv->last_kept < last_step)
        orch_warn(warnings,
                  "%s lacks its rows after step %" PRId64 " up to step %" PRId64 ", which were "
                  "missing when the run was resumed. The results and statistics are whole",
                  name, csv->last_kept, last_step);
}

status csv_append(struct csv *csv, struct text *rows, orch_error *error)
{
    status result = STATUS_OK;
    if (rows->truncated)
        result = OUT_OF_MEMORY(error);
    else if (fputs(text_string(rows), csv->file) < 0 || fflush(csv->file) != 0)
        result = cannot_write(csv, error);
    text_free(rows);
    return result;
}

status csv_sync(struct csv *csv, orch_error *error)
{
    TRY(put_back(csv, error));
    if (csv->file && fsync(fileno(csv->file)) != 0 && errno != EINVAL && errno != ENOTSUP)
        return cannot_write(csv, error);
    return STATUS_OK;
}

void csv_close(struct csv *csv)
{
    if (csv->file)
        fclose(csv->file);
    free(csv->path);
    *csv = (struct csv){0};
}
