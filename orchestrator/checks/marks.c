#include "orchestrator/checks/marks.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/lanes/recording.h"
#include "orchestrator/lanes/views.h"
#include "support/json.h"

/* The fields are compared in bands of rows, spread over the domain. */
enum { BANDS = 3, BAND_CELLS = 1 << 13 };

static orch_region band_of(const struct grid *grid, int band)
{
    orch_region region = {.size = {grid->cells[0], 1, 1}};
    region.size[1] = MAX(MIN(BAND_CELLS / grid->cells[0], grid->cells[1] / BANDS), 1);
    for (int axis = 1; axis < 3; axis++)
        region.lower[axis] =
            (int)((int64_t)(grid->cells[axis] - region.size[axis]) * (2 * band + 1) / (2 * BANDS));
    return region;
}

static status add_squares(struct mark *mark, struct lane *own, struct lane *shadow,
                          const orch_region *band, double *values, orch_error *error)
{
    const int components = lane_components(own, VIEW_FIELDS), width = band->size[0];
    double *theirs = values + region_cells(band) * components;
    TRY(lane_fetch_fields(own, band, values, error));
    TRY(lane_fetch_fields(shadow, band, theirs, error));
    for (int64_t line = 0; line < region_rows(band) * components; line++) {
        const int field = system_quantity(own->system, VIEW_FIELDS, (int)(line % components));
        for (int64_t at = line * width; at < (line + 1) * width; at++) {
            mark->field_gaps[field] += (values[at] - theirs[at]) * (values[at] - theirs[at]);
            mark->field_sizes[field] += MAX(values[at] * values[at], theirs[at] * theirs[at]);
        }
    }
    return STATUS_OK;
}

static status compare_fields(struct mark *mark, struct lane *own, struct lane *shadow,
                             orch_error *error)
{
    const struct system *system = own->system;
    orch_region band = band_of(&system->grid, 0);
    const int bands = region_cells(&band) == grid_cells(&system->grid) ? 1 : BANDS;
    double *values = malloc(2 * sizeof *values * (size_t)region_cells(&band) *
                            (size_t)lane_components(own, VIEW_FIELDS));
    status result = values ? STATUS_OK : OUT_OF_MEMORY(error);
    for (int index = 0; index < bands && result == STATUS_OK; index++) {
        band = band_of(&system->grid, index);
        result = add_squares(mark, own, shadow, &band, values, error);
    }
    free(values);
    const double cells = bands * (double)region_cells(&band);
    for (int field = 0; field < system->field_count; field++) {
        mark->field_gaps[field] = sqrt(mark->field_gaps[field] / cells);
        mark->field_sizes[field] = sqrt(mark->field_sizes[field] / cells);
    }
    return result;
}

static void forget_last(struct marks *marks)
{
    free(marks->entries[--marks->count].own);
}

void marks_forget_after(struct marks *marks, int64_t step)
{
    while (marks->count > 0 && marks->entries[marks->count - 1].step > step)
        forget_last(marks);
}

static void take_results(const struct lane *lane, orch_results *results)
{
    results_free(results);
    lane_results(lane, results);
}

status marks_add(struct marks *marks, struct lane *own, struct lane *shadow, orch_error *error)
{
    struct mark mark = {.step = own->instance.step};
    TRY(compare_fields(&mark, own, shadow, error));
    const int before = marks->own.count;
    take_results(own, &marks->own);
    take_results(shadow, &marks->shadow);
    const int count = marks->own.count;
    marks_forget_after(marks, count == before ? mark.step - 1 : -1);
    if (marks->count == MOST_MARKS)
        forget_last(marks);
    if (marks->own.truncated || marks->shadow.truncated ||
        !(mark.own = calloc(2 * (size_t)count + 1, sizeof *mark.own)))
        return OUT_OF_MEMORY(error);

    mark.shadow = mark.own + count;
    for (int index = 0; index < count; index++) {
        const struct result *entry = &marks->own.entries[index];
        const struct result *other = results_find(&marks->shadow, entry->path, index);
        mark.own[index] = entry->number;
        mark.shadow[index] = other ? other->number : NAN;
    }
    marks->entries[marks->count++] = mark;
    return STATUS_OK;
}

double marks_largest_gap(const struct marks *marks, int result, int64_t from)
{
    double largest = NAN;
    for (const struct mark *mark = marks->entries; mark < marks->entries + marks->count; mark++)
        if (mark->step >= from)
            largest = fmax(largest, fabs(mark->own[result] - mark->shadow[result]));
    return largest;
}

json_t *marks_save(const struct marks *marks, double ratio)
{
    json_t *gaps = json_array();
    for (int index = 0; index < (marks->count ? marks->own.count : marks->earlier_count); index++) {
        const double earlier = index < marks->earlier_count ? marks->earlier_gaps[index] : 0;
        const double bound = marks->count ? marks->own.entries[index].uncertainty.rounding : NAN;
        const double gap = earlier + fmax(marks_largest_gap(marks, index, 0), 0);
        json_array_append_new(gaps, json_figure(isnan(bound) ? gap : bound / ratio));
    }
    return gaps;
}

status marks_restore(struct marks *marks, const json_t *saved, orch_error *error)
{
    marks_free(marks);
    if (!(marks->earlier_gaps = calloc(json_array_size(saved) + 1, sizeof *marks->earlier_gaps)))
        return OUT_OF_MEMORY(error);
    marks->earlier_count = (int)json_array_size(saved);
    for (int index = 0; index < marks->earlier_count; index++) {
        const json_t *gap = json_array_get(saved, (size_t)index);
        marks->earlier_gaps[index] = json_is_number(gap) ? json_number_value(gap) : INFINITY;
    }
    return STATUS_OK;
}

void marks_free(struct marks *marks)
{
    marks_forget_after(marks, -1);
    results_free(&marks->own);
    results_free(&marks->shadow);
    free(marks->earlier_gaps);
    marks->earlier_gaps = NULL;
    marks->earlier_count = 0;
}
