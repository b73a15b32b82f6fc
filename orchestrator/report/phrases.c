#include "orchestrator/report/phrases.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "support/common.h"
#include "support/json.h"

enum { LINE_WIDTH = 96 };

struct short_text phrase_cell(const int cell[3], int dimensions)
{
    char whole[40];
    snprintf(whole, sizeof whole, dimensions == 2 ? "%d:%d" : "%d:%d:%d", cell[0], cell[1],
             cell[2]);
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*s", (int)sizeof out.text - 1, whole);
    return out;
}

struct short_text phrase_size(const json_t *sizes)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text,
             json_array_size(sizes) == 2 ? "%.0f x %.0f" : "%.0f x %.0f x %.0f",
             json_figure_at(sizes, "0"), json_figure_at(sizes, "1"), json_figure_at(sizes, "2"));
    return out;
}

struct short_text phrase_share(double share)
{
    struct short_text out;
    if (share >= 0.1) /* rounded down, so that only all is 100% */
        snprintf(out.text, sizeof out.text, "%.0f%%", floor(100 * share));
    else
        snprintf(out.text, sizeof out.text, "%.2g%%", 100 * share);
    return out;
}

void phrase_paragraph(const char *words, int indent, struct text *text)
{
    int column = 0;
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        const int length = (int)strcspn(words, " ");
        if (column > 0 && column + 1 + length > LINE_WIDTH) {
            text_add(text, "\n");
            column = 0;
        }
        const int gap = column ? 1 : indent;
        text_add(text, "%*s%.*s", gap, "", length, words);
        column += gap + length;
        words += length;
    }
    if (column)
        text_add(text, "\n");
}

void phrase_case(const json_t *json, struct text *text)
{
    text_add(text, "%s: ", json_text_at(json, "case"));
    for (const char *letter = json_text_at(json, "solver"); *letter; letter++)
        text_add(text, "%c", toupper((unsigned char)*letter));
    text_add(text, ", %s cells, %.0f steps to t = %.6g, policy %s",
             phrase_size(json_at(json, "grid")).text, json_figure_at(json, "steps"),
             json_figure_at(json, "time"), json_text_at(json, "policy"));
}

/* How many lanes are on the device of this one; 0 unless it is the first of them. */
static int lanes_sharing(const json_t *lanes, size_t index)
{
    const char *device = json_text_at(json_array_get(lanes, index), "device");
    int count = 0;
    for (size_t other = 0; other < json_array_size(lanes); other++)
        if (strcmp(json_text_at(json_array_get(lanes, other), "device"), device) == 0) {
            if (other < index)
                return 0;
            count++;
        }
    return count;
}

void phrase_lanes(const json_t *json, struct text *text)
{
    const json_t *lanes = json_at(json, "lanes");
    const bool ensemble = strcmp(json_text_at(json, "mode"), "ensemble") == 0;
    for (size_t index = 0; index < json_array_size(lanes); index++) {
        const json_t *lane = json_array_get(lanes, index);
        const int count = ensemble ? lanes_sharing(lanes, index) : 1;
        if (count == 0)
            continue;
        text_add(text, "  %-11s %s on %s (%s)", json_text_at(lane, "role"),
                 json_text_at(lane, "tier"), json_text_at(lane, "device"),
                 json_text_at(lane, "name"));
        if (json_figure_at(json, "share.ranks") > 1 && json_at(lane, "rank"))
            text_add(text, " of rank %.0f", json_figure_at(lane, "rank"));
        if (json_at(lane, "planes"))
            text_add(text, ", %.0f planes", json_figure_at(lane, "planes"));
        if (count > 1)
            text_add(text, ", %d of them", count);
        const double mlups = json_figure_at(lane, "mlups");
        if (mlups > 0)
            text_add(text, ", %.*f MLUPS", mlups < 1 ? 3 : mlups < 100, mlups);
        text_add(text, "\n");
        phrase_paragraph(json_text_at(lane, "reason"), 14, text);
    }
    const json_t *left_out = json_at(json, "share.left_out");
    for (size_t index = 0; index < json_array_size(left_out); index++) {
        const json_t *device = json_array_get(left_out, index);
        text_add(text, "  %-11s %s (%s)\n", "left out", json_text_at(device, "device"),
                 json_text_at(device, "name"));
        phrase_paragraph(json_text_at(device, "reason"), 14, text);
    }
}

void phrase_timing(const json_t *report, struct text *text)
{
    static const char *const phases[] = {"setup", "stepping", "sampling", "checking", "output"};
    const double seconds = json_figure_at(report, "seconds");
    const json_t *timing = json_at(report, "timing");
    if (!json_is_object(timing) || !(seconds > 0))
        return;
    text_add(text, "It took %s:", format_duration(seconds).text);
    for (int phase = 0; phase < COUNT_OF(phases); phase++)
        text_add(text, " %.0f%% %s%c", 100 * json_figure_at(timing, phases[phase]) / seconds,
                 phases[phase], phase + 1 < COUNT_OF(phases) ? ',' : '.');
}
