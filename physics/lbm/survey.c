#include "physics/lbm/survey.h"

#include <math.h>
#include <stdlib.h>

#include "physics/geometry/geometry.h"

struct surveyor {
    struct site site;
    enum tier tier;
    struct link_survey *survey;
    bool out_of_memory;
    int rule_counts[MAX_DIRECTIONS];
    int64_t open_run[LINK_LISTS]; /* in this row, or -1 */
};

/* Room for one more item, or NULL. */
static void *append(struct surveyor *surveyor, struct list *list, size_t item_bytes)
{
    if (list->count == list->capacity) {
        const int64_t capacity = 2 * list->capacity + 1024;
        void *items = realloc(list->items, (size_t)capacity * item_bytes);
        if (!items) {
            surveyor->out_of_memory = true;
            return NULL;
        }
        list->items = items;
        list->capacity = capacity;
    }
    return (char *)list->items + (size_t)list->count++ * item_bytes;
}

static int64_t place_of(const struct layout *layout, int parity, const struct source *source)
{
    return layout_offset(layout, source->step) + layout_leaving(layout, parity, source->direction);
}

static struct link_rule rule_of(const struct layout *layout, int parity, int direction,
                                const struct link *link)
{
    struct link_rule rule = {.to = layout_arriving(layout, parity, direction),
                             .from = place_of(layout, parity, &link->from),
                             .other = place_of(layout, parity, &link->other),
                             .ramp = link->ramp};
    for (int axis = 0; axis < 3 && link->label; axis++)
        rule.load[axis] = -lattice_velocity(direction, axis);
    return rule;
}

static int find_rule(struct surveyor *surveyor, int direction, const struct link *link)
{
    struct link_survey *survey = surveyor->survey;
    const struct link_rule rule = rule_of(&surveyor->site.layout, 0, direction, link);
    const int first = direction * RULES_A_DIRECTION, end = first + surveyor->rule_counts[direction];
    for (int index = first; index < end; index++)
        if (memcmp(&survey->rules[0][index], &rule, sizeof rule) == 0)
            return index;
    survey->rules[0][end] = rule;
    survey->rules[1][end] = rule_of(&surveyor->site.layout, 1, direction, link);
    surveyor->rule_counts[direction]++;
    return end;
}

/* Whether a link's arm is the run's, moved along x. Across a periodic body's seam it is not. */
static bool continues_run(const struct surveyor *surveyor, enum link_list list,
                          const struct link *link, int64_t cell)
{
    const struct link_survey *survey = surveyor->survey;
    const int64_t open = surveyor->open_run[list];
    if (open < 0)
        return false;
    const struct link_run *run = (const struct link_run *)survey->runs.items + open;
    const struct run_owner *owner = (const struct run_owner *)survey->owners.items + open;
    const int64_t first = link_cell(((const uint64_t *)survey->links[list].items)[run->first]);
    const double spacing = surveyor->site.problem->grid.spacing[0];
    const double gap = fabs(link->arm[0] - owner->arm[0] - (double)(cell - first) * spacing) +
                       fabs(link->arm[1] - owner->arm[1]) + fabs(link->arm[2] - owner->arm[2]);
    return owner->body == link->label - 1 && gap < 0.5 * spacing;
}

/* Counts the list's last link towards its body's load. */
static void join_run(struct surveyor *surveyor, enum link_list list, const struct link *link,
                     int64_t cell)
{
    struct link_survey *survey = surveyor->survey;
    const int64_t links = survey->links[list].count;
    if (!continues_run(surveyor, list, link, cell)) {
        struct link_run *run = append(surveyor, &survey->runs, sizeof *run);
        struct run_owner *owner = append(surveyor, &survey->owners, sizeof *owner);
        if (surveyor->out_of_memory)
            return;
        *run = (struct link_run){.first = links - 1, .blended = list == BLENDS};
        *owner = (struct run_owner){link->label - 1, {link->arm[0], link->arm[1], link->arm[2]}};
        surveyor->open_run[list] = survey->runs.count - 1;
    }
    struct link_run *run = (struct link_run *)survey->runs.items + surveyor->open_run[list];
    run->count = (int)(links - run->first);
}

static void add_link(struct surveyor *surveyor, int direction, const struct link *link)
{
    struct link_survey *survey = surveyor->survey;
    const enum link_list list = link->weight != 0 || link->push != 0 ? BLENDS : COPIES;
    uint64_t *word = append(surveyor, &survey->links[list], sizeof *word);
    void *values = list == BLENDS ? append(surveyor, &survey->blend_values,
                                           BLEND_VALUES * tier_bytes(surveyor->tier))
                                  : NULL;
    if (surveyor->out_of_memory)
        return;
    const int64_t cell =
        surveyor->site.layout.origin + layout_offset(&surveyor->site.layout, surveyor->site.cell);
    *word = (uint64_t)cell << RULE_BITS | (uint64_t)find_rule(surveyor, direction, link);
    if (values) {
        tier_set(surveyor->tier, values, BLEND_WEIGHT, link->weight);
        tier_set(surveyor->tier, values, BLEND_PUSH, link->push);
    }
    if (link->label)
        join_run(surveyor, list, link, cell);
}

static void link_cell_in_hand(struct surveyor *surveyor)
{
    for (int direction = 1; direction < surveyor->site.layout.directions; direction++) {
        struct link link;
        if (lbm_find_link(&surveyor->site, direction, &link))
            add_link(surveyor, direction, &link);
    }
}

/* Whether any of the cells around a label's is solid. */
static bool near_body(const struct surveyor *surveyor, const uint8_t *label)
{
    const int64_t *stride = surveyor->site.label_stride;
    int any = 0;
    for (int z = -1; z <= 1; z++)
        for (int y = -1; y <= 1; y++) {
            const uint8_t *row = label + y * stride[1] + z * stride[2];
            any |= row[-1] | row[0] | row[1];
        }
    return any;
}

static void survey_row(struct surveyor *surveyor, int y, int z)
{
    const struct layout *layout = &surveyor->site.layout;
    const int *size = layout->region.size;
    const bool outer_row =
        y == 0 || y == size[1] - 1 || (layout->dimensions == 3 && (z == 0 || z == size[2] - 1));
    uint8_t *flags =
        surveyor->survey->flags + layout->origin + layout_offset(layout, (int[]){0, y, z});
    const int64_t row = y * surveyor->site.label_stride[1] + z * surveyor->site.label_stride[2];
    surveyor->open_run[COPIES] = surveyor->open_run[BLENDS] = -1;
    for (int x = 0; x < size[0]; x++) {
        const uint8_t *label = surveyor->site.labels ? surveyor->site.labels + row + x : NULL;
        if (label && *label)
            continue;
        flags[x] = FLAG_FLUID;
        surveyor->survey->fluid_cells++;
        if (outer_row || x == 0 || x == size[0] - 1 || (label && near_body(surveyor, label))) {
            memcpy(surveyor->site.cell, (int[]){x, y, z}, sizeof surveyor->site.cell);
            link_cell_in_hand(surveyor);
        }
    }
}

static status survey_planes(struct surveyor *surveyor, struct error *error)
{
    const struct layout *layout = &surveyor->site.layout;
    struct link_survey *survey = surveyor->survey;
    const int planes = layout->region.size[layout->dimensions - 1];
    survey->flags = malloc((size_t)layout->length);
    survey->planes = calloc((size_t)planes + 1, sizeof *survey->planes);
    if (!survey->flags || !survey->planes)
        return OUT_OF_MEMORY(error);
    memset(survey->flags, FLAG_NOT_FLUID, (size_t)layout->length);

    for (int plane = 0; plane < planes && !surveyor->out_of_memory; plane++) {
        if (layout->dimensions == 2)
            survey_row(surveyor, plane, 0);
        else
            for (int y = 0; y < layout->region.size[1]; y++)
                survey_row(surveyor, y, plane);
        survey->planes[plane + 1] =
            (struct plane_start){{survey->links[COPIES].count, survey->links[BLENDS].count}};
    }
    return surveyor->out_of_memory ? OUT_OF_MEMORY(error) : STATUS_OK;
}

static status survey_with_bodies(struct surveyor *surveyor, struct error *error)
{
    const struct problem *problem = surveyor->site.problem;
    struct region around = surveyor->site.layout.region;
    int64_t stride = 1, first = 0;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        around.lower[axis] -= 1;
        around.size[axis] += 2;
        surveyor->site.label_stride[axis] = stride;
        first += stride;
        stride *= around.size[axis];
    }
    uint8_t *labels = malloc((size_t)region_cells(&around));
    if (!labels)
        return OUT_OF_MEMORY(error);
    surveyor->site.labels = labels + first;
    status result =
        geometry_classify(problem->geometry, &problem->grid, &around, NO_AXIS, labels, error);
    if (result == STATUS_OK)
        result = survey_planes(surveyor, error);
    free(labels);
    return result;
}

status lbm_survey(const struct problem *problem, const struct box *box, enum tier tier,
                  struct link_survey *survey, struct error *error)
{
    memset(survey, 0, sizeof *survey);
    struct surveyor surveyor = {.site.problem = problem,
                                .tier = tier,
                                .site.layout =
                                    layout_of(problem->grid.dimensions, &box->region, tier),
                                .survey = survey};
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            surveyor.site.ends[axis][side] = lbm_box_end(problem, box, axis, side);
    return problem->geometry ? survey_with_bodies(&surveyor, error)
                             : survey_planes(&surveyor, error);
}

void lbm_survey_free(struct link_survey *survey)
{
    free(survey->flags);
    free(survey->links[COPIES].items);
    free(survey->links[BLENDS].items);
    free(survey->blend_values.items);
    free(survey->runs.items);
    free(survey->owners.items);
    free(survey->planes);
}
