#include "physics/flow/lbm/sparse_map.h"

#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "support/common.h"

static const struct link_rule *rule_of(const struct link_lists *lists, uint64_t link)
{
    return &lists->rules[0][link_rule_index(link)];
}

static void mark_passive(const struct link_lists *lists, struct sparse_map *map, int64_t cell)
{
    if (lists->flags[cell] != FLAG_FLUID)
        map->entries[cell / MAP_CELLS].passive |= 1U << cell % MAP_CELLS;
}

/* What has left a fluid cell lies wherever that cell's own list says. */
static void mark_source(const struct link_lists *lists, struct sparse_map *map, int64_t cell,
                        const struct rule_source *source)
{
    if (lists->flags[cell + source->step] == FLAG_FLUID)
        return;
    mark_passive(lists, map, cell + source->step);
    mark_passive(lists, map, cell + source->ahead);
}

static void mark_links(const struct layout *layout, const struct link_lists *lists,
                       const struct list *links, struct sparse_map *map)
{
    for (int64_t index = 0; index < links->count; index++) {
        const uint64_t link = ((const uint64_t *)links->items)[index];
        const struct link_rule *rule = rule_of(lists, link);
        mark_passive(lists, map, link_cell(link) + layout_offset(layout, rule->toward));
        mark_source(lists, map, link_cell(link), &rule->sources[FROM]);
        mark_source(lists, map, link_cell(link), &rule->sources[OTHER]);
    }
}

static status keep_unfolded(const struct link_lists *lists, struct list *kept, orch_error *error)
{
    const uint64_t *links = lists->links[COPIES].items;
    for (int64_t index = 0; index < lists->links[COPIES].count; index++)
        kept->capacity += !rule_of(lists, links[index])->folds;
    uint64_t *items = kept->items = calloc((size_t)kept->capacity + 1, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY(error);
    for (int64_t index = 0; index < lists->links[COPIES].count; index++)
        if (!rule_of(lists, links[index])->folds)
            items[kept->count++] = links[index];
    return STATUS_OK;
}

/* A step reads a whole vector beyond the last slot's force. */
int64_t sparse_length(int64_t slots, orch_tier tier)
{
    return layout_staggered(slots + WIDEST_VECTOR, tier);
}

status sparse_map_make(const struct layout *layout, orch_tier tier, const struct link_lists *lists,
                       struct sparse_map *map, orch_error *error)
{
    *map = (struct sparse_map){.entry_count = sparse_map_entries(layout)};
    if (!(map->entries = calloc((size_t)map->entry_count, sizeof *map->entries)))
        return OUT_OF_MEMORY(error);
    for (int64_t cell = 0; cell < layout->length; cell++)
        map->entries[cell / MAP_CELLS].fluid |= (uint32_t)(lists->flags[cell] == FLAG_FLUID)
                                                << cell % MAP_CELLS;
    TRY(keep_unfolded(lists, &map->copies, error));
    mark_links(layout, lists, &map->copies, map);
    mark_links(layout, lists, &lists->links[BLENDS], map);

    int64_t fluid = 0, slots = lists->fluid_cells;
    for (struct map_entry *entry = map->entries; entry < map->entries + map->entry_count; entry++) {
        entry->first_fluid = (uint32_t)fluid;
        entry->first_passive = (uint32_t)slots;
        fluid += count_bits(entry->fluid);
        slots += count_bits(entry->passive);
    }
    map->length = sparse_length(slots, tier);
    if (map->length > INT32_MAX)
        return FAIL(error, STATUS_BAD_INPUT,
                    "sparse storage holds 2^31 cells on one device, and this needs %lld. Use "
                    "--policy share, or lbm.storage = \"dense\"",
                    (long long)slots);
    return STATUS_OK;
}

void sparse_map_free(struct sparse_map *map)
{
    free(map->entries);
    free(map->copies.items);
}

struct listing {
    const struct layout *layout;
    const struct link_lists *lists;
    const struct sparse_map *map;
    int direction;
    uint32_t *list;
};

/* The entry for what has left that cell in that direction, in an even step. */
static uint32_t entry_for(const struct listing *listing, int64_t cell, int direction)
{
    const int array = lattice_opposite(direction) - sparse_pair_start(direction);
    return (uint32_t)(array * listing->map->length + sparse_slot(listing->map->entries, cell));
}

static status list_rows(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct listing *listing = context;
    const struct layout *layout = listing->layout;
    const struct link_lists *lists = listing->lists;
    const int direction = listing->direction, *size = layout->region.size;
    const int64_t upstream = -layout_neighbour(layout, direction);
    uint32_t *next = listing->list + lists->rows[first].fluid;
    for (int64_t row = first; row < end; row++) {
        const int corner[3] = {0, (int)(row % size[1]), (int)(row / size[1])};
        const int64_t start = layout->origin + layout_offset(layout, corner),
                      stop = start + size[0];
        for (int64_t word = start / MAP_CELLS; word * MAP_CELLS < stop; word++)
            for (uint32_t bits = listing->map->entries[word].fluid; bits; bits &= bits - 1) {
                const int64_t cell = word * MAP_CELLS + __builtin_ctz(bits);
                if (cell >= start && cell < stop)
                    *next++ = entry_for(listing, cell + upstream, direction);
            }
    }
    const uint64_t *links = lists->links[COPIES].items;
    for (int64_t index = lists->rows[first].link[COPIES]; index < lists->rows[end].link[COPIES];
         index++) {
        if (link_rule_index(links[index]) / RULES_A_DIRECTION != direction)
            continue;
        const struct link_rule *rule = rule_of(lists, links[index]);
        const int64_t cell = link_cell(links[index]);
        if (rule->folds)
            listing->list[sparse_slot(listing->map->entries, cell)] = entry_for(
                listing, cell + rule->sources[FROM].step, (int)rule->sources[FROM].direction);
    }
    return STATUS_OK;
}

status sparse_map_list(const struct layout *layout, const struct link_lists *lists,
                       const struct sparse_map *map, int direction, uint32_t *list,
                       orch_error *error)
{
    struct listing listing = {layout, lists, map, direction};
    listing.list = list;
    const int64_t rows = region_rows(&layout->region);
    return parallel_for(rows, 10 * (double)lists->fluid_cells / (double)rows, list_rows, &listing,
                        error);
}

void sparse_map_renumber(const struct layout *layout, struct link_lists *lists)
{
    const uint64_t *links = lists->links[COPIES].items;
    int64_t index = 0, kept = 0;
    for (int64_t row = 0; row <= region_rows(&layout->region); row++) {
        for (; index < lists->rows[row].link[COPIES]; index++)
            kept += !rule_of(lists, links[index])->folds;
        lists->rows[row].link[COPIES] = kept;
    }
}
