#include "report/phrases.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 96, LONGEST_INITIALS = 3 };

struct short_text phrase_size(const int *sizes, int dimensions)
{
    static const char *const formats[] = {"%d", "%d x %d", "%d x %d x %d"};
    struct short_text out;
    snprintf(out.text, sizeof out.text, formats[dimensions - 1], sizes[0], sizes[1], sizes[2]);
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
    if (!words)
        return;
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

void phrase_case(const struct outline *outline, struct text *text)
{
    const struct system *system = outline->system;
    const char *model = system->model->name;
    const bool initials = strlen(model) <= LONGEST_INITIALS && !strpbrk(model, "aeiou");
    text_add(text, "%s: ", outline->case_name);
    for (const char *letter = model; *letter; letter++)
        text_add(text, "%c", initials ? toupper((unsigned char)*letter) : *letter);
    text_add(text, ", %s %s%s, %lld steps",
             phrase_size(system->grid.cells, system->grid.dimensions).text,
             system->description.cell_name, grid_cells(&system->grid) == 1 ? "" : "s",
             (long long)outline->steps);
    if (system->description.iterations == 0)
        text_add(text, " to t = %.6g", system_time(system, outline->steps));
    text_add(text, ", policy %s", outline->policy);
}

void phrase_reason(const struct lane_outline *lane, struct text *text)
{
    text_add(text, "%s", lane->reason);
    if (lane->tiers && !lane->is_slab && lane->tier != lane->tiers->tiers[0])
        text_add(text, " It came to %s because validation asked for more.", tier_name(lane->tier));
}

int lanes_on_a_line(const struct outline *outline, int lane)
{
    if (outline->mode != MODE_ENSEMBLE)
        return 1;
    int count = 0;
    for (int other = 0; other < outline->lane_count; other++)
        if (strcmp(outline->lanes[other].device, outline->lanes[lane].device) == 0) {
            if (other < lane)
                return 0;
            count++;
        }
    return count;
}

static void add_reason(const struct lane_outline *lane, struct text *text)
{
    struct text reason = {0};
    phrase_reason(lane, &reason);
    phrase_paragraph(reason.characters, 14, text);
    text_free(&reason);
}

void phrase_lanes(const struct outline *outline, struct text *text)
{
    for (int index = 0; index < outline->lane_count; index++) {
        const struct lane_outline *lane = &outline->lanes[index];
        const int count = lanes_on_a_line(outline, index);
        if (count == 0)
            continue;
        text_add(text, "  %-11s %s on %s (%s)", lane->role, tier_name(lane->tier), lane->device,
                 lane->name);
        if (lane->is_slab && outline->share.ranks > 1)
            text_add(text, " of rank %d", lane->rank);
        if (lane->is_slab)
            text_add(text, ", %d planes", lane->planes);
        if (lane->storage == ORCH_SPARSE)
            text_add(text, ", sparse");
        if (count > 1)
            text_add(text, ", %d of them", count);
        if (lane->mlups > 0 && isfinite(lane->mlups))
            text_add(text, ", %.*f MLUPS", lane->mlups < 1 ? 3 : lane->mlups < 100, lane->mlups);
        text_add(text, "\n");
        add_reason(lane, text);
    }
    for (int index = 0; index < outline->share.left_out_count; index++) {
        const struct lane_outline *device = &outline->share.left_out[index];
        text_add(text, "  %-11s %s (%s)\n", "left out", device->device, device->name);
        add_reason(device, text);
    }
}

void phrase_timing(const struct outcome *outcome, struct text *text)
{
    text_add(text, "It took %s:", format_duration(outcome->seconds).text);
    for (enum phase phase = 0; phase < PHASES; phase++)
        text_add(text, " %.0f%% %s%c", 100 * outcome->timing[phase] / outcome->seconds,
                 phase_name(phase), phase + 1 < PHASES ? ',' : '.');
}
