#include "report/rows.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *last_part(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

/* The length of the path up to its last part, with the dot. */
static size_t parent_length(const struct result *entry)
{
    return (size_t)(last_part(entry->path) - entry->path);
}

static bool is_component(const struct result *entry)
{
    const char *last = last_part(entry->path);
    return last != entry->path && !last[strspn(last, "0123456789")] &&
           entry->kind <= RESULT_INTEGER;
}

static bool is_beside(const struct result *entry, const struct result *other)
{
    return strncmp(entry->path, other->path, parent_length(other)) == 0;
}

static void spell(char *words, size_t capacity, const char *prefix, const char *path, size_t length)
{
    snprintf(words, capacity, "%s%.*s", prefix, (int)length, path);
    for (char *mark = words; (mark = strpbrk(mark, "._"));)
        *mark = ' ';
}

static void find_label(struct row *row, const struct result *entry)
{
    const size_t start = row->below_heading ? parent_length(row->heading) : 0;
    const size_t end = is_component(entry) ? parent_length(entry) - 1 : strlen(entry->path);
    if (entry->traits.label)
        snprintf(row->label, sizeof row->label, "%s", entry->traits.label);
    else
        spell(row->label, sizeof row->label, "", entry->path + start,
              end > start ? end - start : 0);
}

static void gather_components(struct row *row, const struct result *first)
{
    for (; is_component(first) && row->next < row->results->count; row->next++) {
        const struct result *entry = &row->results->entries[row->next];
        if (!is_component(entry) || parent_length(entry) != parent_length(first) ||
            !is_beside(entry, first))
            return;
        if (entry->traits.show > row->least)
            continue;
        if (row->count < MOST_ROW_VALUES)
            row->values[row->count++] = entry;
        else
            row->cut_short = true;
    }
}

/* False if the row is not to be shown. */
static bool fill(struct row *row, const struct result *entry)
{
    const bool heads = entry->kind == RESULT_TEXT && parent_length(entry) > 0 &&
                       strcmp(last_part(entry->path), "name") == 0;
    if (heads) {
        row->heading = entry;
        row->headings++;
        spell(row->heads, sizeof row->heads, "", entry->path, strcspn(entry->path, "."));
    }
    row->below_heading = row->heading && is_beside(entry, row->heading);
    row->kind = heads ? ROW_HEADING : entry->kind <= RESULT_INTEGER ? ROW_NUMBERS : ROW_WORDS;
    row->values[0] = entry;
    row->count = 1;
    row->cut_short = false;
    find_label(row, entry);
    gather_components(row, entry);
    if (entry->kind == RESULT_FLAG)
        spell(row->words, sizeof row->words, entry->integer ? "" : "not ", last_part(entry->path),
              sizeof row->label);
    else if (entry->kind == RESULT_TEXT)
        snprintf(row->words, sizeof row->words, "%s", entry->text);
    return !(row->below_heading && row->headings > row->most_headings) &&
           (row->kind != ROW_NUMBERS || isfinite(entry->number));
}

bool row_next(struct row *row)
{
    while (row->next < row->results->count) {
        const struct result *entry = &row->results->entries[row->next++];
        if (entry->traits.show <= row->least && fill(row, entry))
            return true;
    }
    return false;
}
