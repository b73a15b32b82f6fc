#include "physics/flow/lbm/link_lists.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/lbm/gaps.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

_Static_assert(LATER_PUSHES + 1 == MAX_TERMS, "each term has a push");

/* Lists the links of some planes. */
struct link_builder {
    struct site site;
    orch_tier tier;
    struct link_lists *lists;
    const struct problem *later_terms; /* NULL, or LATER_PUSHES of problem_of_term */
    bool out_of_memory;
    int rule_counts[MAX_DIRECTIONS];
    int64_t open_run[LINK_LISTS]; /* in this row, or -1 */
};

/* Room for one more item, or NULL. */
static void *append(struct link_builder *builder, struct list *list, size_t item_bytes)
{
    if (list->count == list->capacity) {
        const int64_t capacity = 2 * list->capacity + 1024;
        void *items = realloc(list->items, (size_t)capacity * item_bytes);
        if (!items) {
            builder->out_of_memory = true;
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

static struct rule_source source_of(const struct layout *layout, const struct source *source)
{
    const int64_t step = layout_offset(layout, source->step);
    return (struct rule_source){step, step + layout_neighbour(layout, source->direction),
                                source->direction};
}

static struct link_rule rule_of(const struct layout *layout, int parity, int direction,
                                const struct lbm_link *link)
{
    struct link_rule rule = {
        .to = layout_arriving(layout, parity, direction),
        .places = {place_of(layout, parity, &link->from), place_of(layout, parity, &link->other)},
        .ramp = link->ramp,
        .direction = direction,
        .folds = link->folds,
        .sources = {source_of(layout, &link->from), source_of(layout, &link->other)}};
    for (int axis = 0; axis < 3; axis++)
        rule.toward[axis] = -lattice_velocity(direction, axis);
    return rule;
}

/* The number of a direction's rule, which is added, without its odd twin, if it is new. */
static int number_rule(struct link_builder *builder, int direction, const struct link_rule *rule,
                       bool *is_new)
{
    struct link_rule *rules = builder->lists->rules[0];
    const int first = direction * RULES_A_DIRECTION, end = first + builder->rule_counts[direction];
    int index = first;
    while (index < end && memcmp(&rules[index], rule, sizeof *rule) != 0)
        index++;
    *is_new = index == end;
    if (*is_new) {
        rules[end] = *rule;
        builder->rule_counts[direction]++;
    }
    return index;
}

static int find_rule(struct link_builder *builder, int direction, const struct lbm_link *link)
{
    const struct link_rule rule = rule_of(&builder->site.layout, 0, direction, link);
    bool is_new;
    const int number = number_rule(builder, direction, &rule, &is_new);
    if (is_new)
        builder->lists->rules[1][number] = rule_of(&builder->site.layout, 1, direction, link);
    return number;
}

/* Whether a link's arm is the run's, moved along x. Across a periodic body's seam it is not. */
static bool continues_run(const struct link_builder *builder, enum link_list list,
                          const struct lbm_link *link, int64_t cell)
{
    const struct link_lists *lists = builder->lists;
    const int64_t open = builder->open_run[list];
    if (open < 0)
        return false;
    const struct link_run *run = (const struct link_run *)lists->runs.items + open;
    const struct run_owner *owner = (const struct run_owner *)lists->owners.items + open;
    const int64_t first = link_cell(((const uint64_t *)lists->links[list].items)[run->first]);
    const double spacing = builder->site.problem->grid.spacing[0];
    const double gap = fabs(link->arm[0] - owner->arm[0] - (double)(cell - first) * spacing) +
                       fabs(link->arm[1] - owner->arm[1]) + fabs(link->arm[2] - owner->arm[2]);
    return owner->body == link->label - 1 && gap < 0.5 * spacing;
}

/* A run that begins at the list's last link. False if memory runs out. */
static bool begin_run(struct link_builder *builder, enum link_list list, int body,
                      const double arm[3])
{
    struct link_lists *lists = builder->lists;
    struct link_run *run = append(builder, &lists->runs, sizeof *run);
    struct run_owner *owner = append(builder, &lists->owners, sizeof *owner);
    if (builder->out_of_memory)
        return false;
    *run = (struct link_run){lists->links[list].count - 1, 1, .blended = list == BLENDS};
    *owner = (struct run_owner){body, {arm[0], arm[1], arm[2]}};
    return true;
}

static void add_at_rest(struct link_lists *lists, int64_t run, const double arm[3],
                        const double force[3])
{
    double *at_rest = ((struct run_owner *)lists->owners.items)[run].at_rest;
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        at_rest[axis] += force[axis];
        at_rest[3 + axis] += arm[next] * force[last] - arm[last] * force[next];
    }
}

/* Counts the list's last link towards its body's load. */
static void join_run(struct link_builder *builder, enum link_list list, const struct lbm_link *link,
                     int64_t cell)
{
    struct link_lists *lists = builder->lists;
    if (!continues_run(builder, list, link, cell)) {
        if (!begin_run(builder, list, link->label - 1, link->arm))
            return;
        builder->open_run[list] = lists->runs.count - 1;
    }
    struct link_run *run = (struct link_run *)lists->runs.items + builder->open_run[list];
    run->count = (int)(lists->links[list].count - run->first);
    add_at_rest(lists, builder->open_run[list], link->arm, link->at_rest);
}

/* Gives the list's last link a further run for each gap that it leads into. */
static void add_gaps(struct link_builder *builder, enum link_list list, int direction,
                     const struct lbm_link *link)
{
    struct link_lists *lists = builder->lists;
    if (lattice_length((direction - 1) / 2) != AXIAL)
        return;
    for (int face = 0; face < 2 * builder->site.layout.dimensions; face++) {
        struct wall_gap gap;
        if (!lbm_find_gap(&builder->site, direction, face, &gap))
            continue;
        double arm[3];
        for (int axis = 0; axis < 3; axis++)
            arm[axis] = link->arm[axis] + gap.offset[axis];
        if (!begin_run(builder, list, link->label - 1, arm))
            return;
        struct link_run *run = (struct link_run *)lists->runs.items + lists->runs.count - 1;
        memcpy(run->gap_gain, gap.gain, sizeof gap.gain);
        add_at_rest(lists, lists->runs.count - 1, arm, gap.at_rest);
    }
}

static void add_later_pushes(struct link_builder *builder, int direction, bool has_any)
{
    void *pushes =
        append(builder, &builder->lists->later_pushes, LATER_PUSHES * tier_bytes(builder->tier));
    struct site site = builder->site;
    for (int term = 0; pushes && term < LATER_PUSHES; term++) {
        struct lbm_link link = {0};
        site.problem = &builder->later_terms[term];
        if (has_any)
            (void)lbm_find_link(&site, direction, &link);
        tier_set(builder->tier, pushes, (size_t)term, link.push);
    }
}

static void add_link(struct link_builder *builder, int direction, const struct lbm_link *link)
{
    struct link_lists *lists = builder->lists;
    const bool has_later = builder->later_terms && link->ramp != RAMP_NONE;
    const enum link_list list = link->weight != 0 || link->push != 0 || has_later ? BLENDS : COPIES;
    if (list == BLENDS && builder->later_terms)
        add_later_pushes(builder, direction, has_later);
    uint64_t *word = append(builder, &lists->links[list], sizeof *word);
    void *values = list == BLENDS ? append(builder, &lists->blend_values,
                                           BLEND_VALUES * tier_bytes(builder->tier))
                                  : NULL;
    if (builder->out_of_memory)
        return;
    const int64_t cell =
        builder->site.layout.origin + layout_offset(&builder->site.layout, builder->site.cell);
    *word =
        (uint64_t)cell << CELL_SHIFT | link->marks | (uint64_t)find_rule(builder, direction, link);
    if (values) {
        tier_set(builder->tier, values, BLEND_WEIGHT, link->weight);
        tier_set(builder->tier, values, BLEND_PUSH, link->push);
    }
    if (!link->label)
        return;
    join_run(builder, list, link, cell);
    add_gaps(builder, list, direction, link);
}

static void link_cell_in_hand(struct link_builder *builder)
{
    for (int direction = 1; direction < builder->site.layout.directions; direction++) {
        struct lbm_link link;
        if (lbm_find_link(&builder->site, direction, &link))
            add_link(builder, direction, &link);
    }
}

/* Whether any of the cells around a label's is solid. */
static bool near_body(const struct link_builder *builder, const uint8_t *label)
{
    const int64_t *stride = builder->site.label_stride;
    int any = 0;
    for (int z = -1; z <= 1; z++)
        for (int y = -1; y <= 1; y++) {
            const uint8_t *row = label + y * stride[1] + z * stride[2];
            any |= row[-1] | row[0] | row[1];
        }
    return any;
}

/* Whether that coordinate lies at an end of the box that has links. A neighbour's has only the
 * guard's. */
static bool at_linked_end(const struct site *site, int axis, int at)
{
    return (at == 0 && (site->guarded || site->ends[axis][0] != END_NEIGHBOUR)) ||
           (at == site->layout.region.size[axis] - 1 &&
            (site->guarded || site->ends[axis][1] != END_NEIGHBOUR));
}

static void list_row(struct link_builder *builder, int y, int z)
{
    const struct layout *layout = &builder->site.layout;
    const int *size = layout->region.size;
    const bool outer_row = at_linked_end(&builder->site, 1, y) ||
                           (layout->dimensions == 3 && at_linked_end(&builder->site, 2, z));
    uint8_t *flags =
        builder->lists->flags + layout->origin + layout_offset(layout, (int[]){0, y, z});
    const int64_t row = y * builder->site.label_stride[1] + z * builder->site.label_stride[2];
    builder->open_run[COPIES] = builder->open_run[BLENDS] = -1;
    for (int x = 0; x < size[0]; x++) {
        const uint8_t *label = builder->site.labels ? builder->site.labels + row + x : NULL;
        if (label && *label)
            continue;
        flags[x] = FLAG_FLUID;
        builder->lists->fluid_cells++;
        if (outer_row || at_linked_end(&builder->site, 0, x) ||
            (label && near_body(builder, label))) {
            memcpy(builder->site.cell, (int[]){x, y, z}, sizeof builder->site.cell);
            link_cell_in_hand(builder);
        }
    }
    const struct link_lists *lists = builder->lists;
    lists->rows[(int64_t)z * size[1] + y + 1] = (struct row_start){
        {lists->links[COPIES].count, lists->links[BLENDS].count}, lists->fluid_cells};
}

static int plane_count(const struct link_builder *builder)
{
    return builder->site.layout.region.size[builder->site.layout.dimensions - 1];
}

static status list_planes(struct link_builder *builder, int first, int end, orch_error *error)
{
    const struct layout *layout = &builder->site.layout;
    for (int plane = first; plane < end && !builder->out_of_memory; plane++) {
        if (layout->dimensions == 2)
            list_row(builder, plane, 0);
        else
            for (int y = 0; y < layout->region.size[1]; y++)
                list_row(builder, y, plane);
    }
    return builder->out_of_memory ? OUT_OF_MEMORY(error) : STATUS_OK;
}

/* Planes that one thread lists. They share the whole's flags and row starts, but count their
 * links and number their rules from zero. */
struct link_part {
    struct link_builder builder;
    struct link_lists lists;
    int first, end;
};

static status list_parts(void *context, int64_t first, int64_t end, orch_error *error)
{
    for (struct link_part *part = (struct link_part *)context + first; first < end; first++, part++)
        TRY(list_planes(&part->builder, part->first, part->end, error));
    return STATUS_OK;
}

static status append_list(struct list *list, const struct list *more, size_t item_bytes,
                          orch_error *error)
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

static void renumber_rules(struct link_builder *whole, struct link_part *part)
{
    uint64_t numbers[MAX_RULES] = {0};
    for (int own = 0; own < MAX_RULES; own++) {
        const int direction = own / RULES_A_DIRECTION;
        if (own % RULES_A_DIRECTION >= part->builder.rule_counts[direction])
            continue;
        bool is_new;
        numbers[own] = (uint64_t)number_rule(whole, direction, &part->lists.rules[0][own], &is_new);
        if (is_new)
            whole->lists->rules[1][numbers[own]] = part->lists.rules[1][own];
    }
    const uint64_t mask = (UINT64_C(1) << RULE_BITS) - 1;
    for (int list = 0; list < LINK_LISTS; list++) {
        uint64_t *words = part->lists.links[list].items;
        for (int64_t link = 0; link < part->lists.links[list].count; link++)
            words[link] = (words[link] & ~mask) | numbers[words[link] & mask];
    }
}

/* Parts that join in their order give the very lists that one thread makes. */
static status join_part(struct link_builder *whole, struct link_part *part, orch_error *error)
{
    struct link_lists *all = whole->lists, *own = &part->lists;
    renumber_rules(whole, part);
    struct link_run *runs = own->runs.items;
    for (int64_t run = 0; run < own->runs.count; run++)
        runs[run].first += all->links[runs[run].blended ? BLENDS : COPIES].count;
    const int64_t rows = region_rows(&whole->site.layout.region) / plane_count(whole);
    for (int64_t row = part->first * rows + 1; row <= part->end * rows; row++) {
        all->rows[row].fluid += all->fluid_cells;
        for (int list = 0; list < LINK_LISTS; list++)
            all->rows[row].link[list] += all->links[list].count;
    }
    for (int list = 0; list < LINK_LISTS; list++)
        TRY(append_list(&all->links[list], &own->links[list], sizeof(uint64_t), error));
    all->fluid_cells += own->fluid_cells;
    TRY(append_list(&all->blend_values, &own->blend_values, BLEND_VALUES * tier_bytes(whole->tier),
                    error));
    TRY(append_list(&all->later_pushes, &own->later_pushes, LATER_PUSHES * tier_bytes(whole->tier),
                    error));
    TRY(append_list(&all->runs, &own->runs, sizeof(struct link_run), error));
    return append_list(&all->owners, &own->owners, sizeof(struct run_owner), error);
}

static status list_in_parts(struct link_builder *whole, int count, double cost, orch_error *error)
{
    const int64_t planes = plane_count(whole);
    struct link_part *parts = calloc((size_t)count, sizeof *parts);
    if (!parts)
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < count; index++) {
        struct link_part *part = &parts[index];
        part->builder = *whole;
        part->builder.lists = &part->lists;
        part->lists.flags = whole->lists->flags;
        part->lists.rows = whole->lists->rows;
        part->first = (int)(planes * index / count);
        part->end = (int)(planes * (index + 1) / count);
    }
    status result = parallel_for(count, cost / count, list_parts, parts, error);
    for (struct link_part *part = parts; part < parts + count; part++) {
        if (result == STATUS_OK)
            result = join_part(whole, part, error);
        part->lists.flags = NULL;
        part->lists.rows = NULL;
        lbm_free_links(&part->lists);
    }
    free(parts);
    return result;
}

static status list_box(struct link_builder *builder, orch_error *error)
{
    const struct layout *layout = &builder->site.layout;
    struct link_lists *lists = builder->lists;
    const int planes = plane_count(builder);
    lists->flags = malloc((size_t)layout->length);
    lists->rows = calloc((size_t)region_rows(&layout->region) + 1, sizeof *lists->rows);
    if (!lists->flags || !lists->rows)
        return OUT_OF_MEMORY(error);
    memset(lists->flags, FLAG_NOT_FLUID, (size_t)layout->length);

    const double cost = 8 * (double)region_cells(&layout->region);
    const int threads = parallel_threads(planes, cost / planes);
    return threads == 1 ? list_planes(builder, 0, planes, error)
                        : list_in_parts(builder, MIN(planes, 8 * threads), cost, error);
}

status lbm_list_links(const struct problem *problem, const orch_box *box, orch_tier tier,
                      bool guarded, struct link_lists *lists, orch_error *error)
{
    memset(lists, 0, sizeof *lists);
    struct link_builder builder = {.tier = tier, .lists = lists};
    struct problem later_terms[LATER_PUSHES];
    for (int term = 0; term < LATER_PUSHES && problem_terms(problem) > 1; term++) {
        later_terms[term] = problem_of_term(problem, term + 1);
        builder.later_terms = later_terms;
    }
    status result = lbm_open_site(problem, box, tier, &builder.site, error);
    builder.site.guarded = guarded;
    if (result == STATUS_OK)
        result = list_box(&builder, error);
    lbm_close_site(&builder.site);
    return result;
}

void lbm_free_links(struct link_lists *lists)
{
    free(lists->flags);
    free(lists->links[COPIES].items);
    free(lists->links[BLENDS].items);
    free(lists->blend_values.items);
    free(lists->later_pushes.items);
    free(lists->runs.items);
    free(lists->owners.items);
    free(lists->rows);
}
