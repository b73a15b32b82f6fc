#include "support/waveform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "support/encoding.h"
#include "support/files.h"
#include "support/numbers.h"

struct table_row {
    int cells, numbers; /* that are not empty; that are numbers */
    double values[2];
};

/* Where a comma is the decimal mark, spreadsheets part cells with a semicolon or a tab, or quote
 * them. */
static char separator_of(const char *line)
{
    for (const char *separator = ";\t,"; *separator; separator++) {
        bool quoted = false;
        for (const char *at = line; *at; at++) {
            quoted ^= *at == '"';
            if (!quoted && *at == *separator)
                return *separator;
        }
    }
    return ' ';
}

static void add_cell(char *cell, struct table_row *row)
{
    cell += strspn(cell, " \"");
    if (!*cell)
        return;
    char *end = strchr(cell, ',');
    if (end && !strchr(cell, '.'))
        *end = '.';
    const double value = parse_real(cell, &end);
    if (end > cell && !end[strspn(end, " \"")] && isfinite(value)) {
        if (row->cells < 2)
            row->values[row->cells] = value;
        row->numbers++;
    }
    row->cells++;
}

static struct table_row split(char *line)
{
    struct table_row row = {0};
    const char separator = separator_of(line);
    bool quoted = false;
    for (char *at = line, *cell = line; cell; at++) {
        quoted ^= *at == '"';
        if (*at && (quoted || *at != separator))
            continue;
        char *next = *at ? at + 1 : NULL;
        *at = '\0';
        add_cell(cell, &row);
        cell = next;
    }
    return row;
}

/* Unlike a spreadsheet's error, such as #DIV/0!, #N/A or #NAME?. */
static bool is_comment(const char *line)
{
    if (*line != '#')
        return false;
    const size_t capitals = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char after = line[1 + capitals];
    return capitals == 0 || !after || !strchr("/!?", after);
}

/* Lines of words before the first number are headings. */
static const char *add_row(char *line, struct waveform *waveform)
{
    const struct table_row row = is_comment(line) ? (struct table_row){0} : split(line);
    if (row.cells == 0 || (row.numbers == 0 && waveform->count == 0))
        return NULL;
    if (row.cells != 2)
        return "it must have two cells, a time and a factor. A decimal comma needs semicolons "
               "between the cells";
    if (row.numbers != 2)
        return "both cells must be plain numbers, with no unit or percent sign";
    if (waveform->count > 0 && !(row.values[0] > waveform->rows[waveform->count - 1].time))
        return "its time must be later than the one before";
    waveform->rows[waveform->count].time = row.values[0];
    waveform->rows[waveform->count++].factor = row.values[1];
    return NULL;
}

status waveform_parse(const char *name, char *text, struct waveform **waveform, orch_error *error)
{
    const size_t most_rows = strlen(text) / 4 + 1;
    struct waveform *made = *waveform = calloc(1, sizeof *made + most_rows * sizeof *made->rows);
    if (!made)
        return OUT_OF_MEMORY(error);
    for (int number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        const char *fault = add_row(line, made);
        if (fault)
            return FAIL(error, STATUS_BAD_INPUT, "%s, line %d: %s", name, number, fault);
    }
    if (made->count < 2 || !isfinite(made->rows[made->count - 1].time - made->rows->time))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s needs at least two rows of a time and a factor, saved as CSV", name);
    made->hash = XXH3_64bits(made->rows, (size_t)made->count * sizeof *made->rows);
    return STATUS_OK;
}

status waveform_read(const char *path, struct waveform **waveform, orch_error *error)
{
    char *bytes = NULL, *text = NULL;
    size_t size = 0;
    *waveform = NULL;
    status result = file_read(path, MOST_WAVEFORM_BYTES, &bytes, &size, error);
    if (result == STATUS_OK)
        result = decode_text(path, bytes, size, &text, error);
    if (result == STATUS_OK)
        result = waveform_parse(path, text, waveform, error);
    free(bytes);
    free(text);
    return result;
}

double waveform_at(const struct waveform *waveform, double time)
{
    const double first = waveform->rows->time;
    const double period = waveform->rows[waveform->count - 1].time - first;
    time -= period * floor((time - first) / period);
    int low = 0, high = waveform->count - 1;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(waveform->rows[middle].time <= time ? &low : &high) = middle;
    }
    const double share =
        (time - waveform->rows[low].time) / (waveform->rows[high].time - waveform->rows[low].time);
    return (1 - share) * waveform->rows[low].factor + share * waveform->rows[high].factor;
}
