#include "physics/lbm/survey.h"

#include <math.h>
#include <stdlib.h>

#include "physics/geometry/geometry.h"
#include "physics/parallel.h"
#include "support/common.h"

/* Lists the links of some planes. */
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
                                const struct lbm_link *link)
{
    struct link_rule rule = {.to = layout_arriving(layout, parity, direction),
                             .from = place_of(layout, parity, &link->from),
                             .other = place_of(layout, parity, &link->other),
                             .ramp = link->ramp};
    for (int axis = 0; axis < 3 && link->label; axis++)
        rule.load[axis] = -lattice_velocity(direction, axis);
    return rule;
}

/* The number of a direction's rule, which is added, without its odd twin, if it is new. */
static int number_rule(struct surveyor *surveyor, int direction, const struct link_rule *rule,
                       bool *is_new)
{
    struct link_rule *rules = surveyor->survey->rules[0];
    const int first = direction * RULES_A_DIRECTION, end = first + surveyor->rule_counts[direction];
    int index = first;
    while (index < end && memcmp(&rules[index], rule, sizeof *rule) != 0)
        index++;
    *is_new = index == end;
    if (*is_new) {
        rules[end] = *rule;
        surveyor->rule_counts[direction]++;
    }
    return index;
}

static int find_rule(struct surveyor *surveyor, int direction, const struct lbm_link *link)
{
    const struct link_rule rule = rule_of(&surveyor->site.layout, 0, direction, link);
    bool is_new;
    const int number = number_rule(surveyor, direction, &rule, &is_new);
    if (is_new)
        surveyor->survey->rules[1][number] = rule_of(&surveyor->site.layout, 1, direction, link);
    return number;
}

/* Whether a link's arm is the run's, moved along x. Across a periodic body's seam it is not. */
static bool continues_run(const struct surveyor *surveyor, enum link_list list,
                          const struct lbm_link *link, int64_t cell)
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
static void join_run(struct surveyor *surveyor, enum link_list list, const struct lbm_link *link,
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

static void add_link(struct surveyor *surveyor, int direction, const struct lbm_link *link)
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
        struct lbm_link link;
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

static int plane_count(const struct surveyor *surveyor)
{
    return surveyor->site.layout.region.size[surveyor->site.layout.dimensions - 1];
}

static status list_planes(struct surveyor *surveyor, int first, int end, struct error *error)
{
    const struct layout *layout = &surveyor->site.layout;
    struct link_survey *survey = surveyor->survey;
    for (int plane = first; plane < end && !surveyor->out_of_memory; plane++) {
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

/* Planes that one thread lists. They share the whole's flags and plane starts, but count their
 * links and number their rules from zero. */
struct link_part {
    struct surveyor surveyor;
    struct link_survey survey;
    int first, end;
};

static status list_parts(void *context, int64_t first, int64_t end, struct error *error)
{
    for (struct link_part *part = (struct link_part *)context + first; first < end; first++, part++)
        TRY(list_planes(&part->surveyor, part->first, part->end, error));
    return STATUS_OK;
}

static status append_list(struct list *list, const struct list *more, size_t item_bytes,
                          struct error *error)
{
    if (more->count == 0)
        return STATUS_OK;
    void *items = realloc(list->items, (size_t)(list->count + more->count) * item_bytes);
    if (!items)
        return OUT_OF_MEMORY(error);
    memcpy((char *)items + (size_t)list->count * item_bytes, more->items,
           (size_t)more->count * item_bytes);
    *list = (struct list){items, list->count + more->count, list->count + more->count};
    return STATUS_OK;
}

static void renumber_rules(struct surveyor *whole, struct link_part *part)
{
    uint64_t numbers[MAX_RULES] = {0};
    for (int own = 0; own < MAX_RULES; own++) {
        const int direction = own / RULES_A_DIRECTION;
        if (own % RULES_A_DIRECTION >= part->surveyor.rule_counts[direction])
            continue;
        bool is_new;
        numbers[own] =
            (uint64_t)number_rule(whole, direction, &part->survey.rules[0][own], &is_new);
        if (is_new)
            whole->survey->rules[1][numbers[own]] = part->survey.rules[1][own];
    }
    const uint64_t mask = (UINT64_C(1) << RULE_BITS) - 1;
    for (int list = 0; list < LINK_LISTS; list++) {
        uint64_t *words = part->survey.links[list].items;
        for (int64_t link = 0; link < part->survey.links[list].count; link++)
            words[link] = (words[link] & ~mask) | numbers[words[link] & mask];
    }
}

/* Parts that join in their order give the very lists that one thread makes. */
static status join_part(struct surveyor *whole, struct link_part *part, struct error *error)
{
    struct link_survey *all = whole->survey, *own = &part->survey;
    renumber_rules(whole, part);
    struct link_run *runs = own->runs.items;
    for (int64_t run = 0; run < own->runs.count; run++)
        runs[run].first += all->links[runs[run].blended ? BLENDS : COPIES].count;
    for (int list = 0; list < LINK_LISTS; list++) {
        for (int plane = part->first; plane < part->end; plane++)
            all->planes[plane + 1].link[list] += all->links[list].count;
        TRY(append_list(&all->links[list], &own->links[list], sizeof(uint64_t), error));
    }
    all->fluid_cells += own->fluid_cells;
    TRY(append_list(&all->blend_values, &own->blend_values, BLEND_VALUES * tier_bytes(whole->tier),
                    error));
    TRY(append_list(&all->runs, &own->runs, sizeof(struct link_run), error));
    return append_list(&all->owners, &own->owners, sizeof(struct run_owner), error);
}

static status list_in_parts(struct surveyor *whole, int count, double cost, struct error *error)
{
    const int64_t planes = plane_count(whole);
    struct link_part *parts = calloc((size_t)count, sizeof *parts);
    if (!parts)
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < count; index++) {
        struct link_part *part = &parts[index];
        part->surveyor = *whole;
        part->surveyor.survey = &part->survey;
        part->survey.flags = whole->survey->flags;
        part->survey.planes = whole->survey->planes;
        part->first = (int)(planes * index / count);
        part->end = (int)(planes * (index + 1) / count);
    }
    status result = parallel_for(count, cost / count, list_parts, parts, error);
    for (struct link_part *part = parts; part < parts + count; part++) {
        if (result == STATUS_OK)
            result = join_part(whole, part, error);
        part->survey.flags = NULL;
        part->survey.planes = NULL;
        lbm_survey_free(&part->survey);
    }
    free(parts);
    return result;
}

static status survey_planes(struct surveyor *surveyor, struct error *error)
{
    const struct layout *layout = &surveyor->site.layout;
    struct link_survey *survey = surveyor->survey;
    const int planes = plane_count(surveyor);
    survey->flags = malloc((size_t)layout->length);
    survey->planes = calloc((size_t)planes + 1, sizeof *survey->planes);
    if (!survey->flags || !survey->planes)
        return OUT_OF_MEMORY(error);
    memset(survey->flags, FLAG_NOT_FLUID, (size_t)layout->length);

    const double cost = 8 * (double)region_cells(&layout->region);
    const int threads = parallel_threads(planes, cost / planes);
    return threads == 1 ? list_planes(surveyor, 0, planes, error)
                        : list_in_parts(surveyor, MIN(planes, 8 * threads), cost, error);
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
