#include "support/output/csv.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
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
static off_t length_to_keep(FILE *file, const char *header, int64_t last_step)
{
    char *line = NULL;
    size_t capacity = 0;
    off_t kept = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0; kept += length) {
        if (line[length - 1] != '\n')
            break;
        line[length - 1] = '\0';
        char *end;
        if (kept == 0 ? strcmp(line, header) != 0
                      : strtoll(line, &end, 10) > last_step || *end != ',')
            break;
    }
    free(line);
    return kept;
}

status csv_open(struct csv *csv, const char *folder, const char *name, const char *header,
                int64_t last_step, orch_error *error)
{
    csv_close(csv);
    csv->path = path_join(folder, name);
    if (!csv->path)
        return OUT_OF_MEMORY(error);
    csv->file = fopen(csv->path, "a+e");
    if (!csv->file)
        return cannot_write(csv, error);
    rewind(csv->file);
    const off_t kept = last_step < 0 ? 0 : length_to_keep(csv->file, header, last_step);
    if (ferror(csv->file) || ftruncate(fileno(csv->file), kept) != 0 ||
        fseeko(csv->file, 0, SEEK_END) != 0)
        return cannot_write(csv, error);
    if (kept == 0 && (fprintf(csv->file, "%s\n", header) < 0 || fflush(csv->file) != 0))
        return cannot_write(csv, error);
    return STATUS_OK;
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
