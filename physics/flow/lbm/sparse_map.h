/* Turns the flags and links of a box into the map and the list of sparse.h, on the host. */
#ifndef PHYSICS_FLOW_LBM_SPARSE_MAP_H
#define PHYSICS_FLOW_LBM_SPARSE_MAP_H

#include "physics/flow/lbm/link_lists.h"

struct sparse_map {
    struct map_entry *entries;
    int64_t entry_count;
    int64_t length;     /* of one array, with its padding */
    struct list copies; /* those that are not folded */
};

static inline int64_t sparse_map_entries(const struct layout *layout)
{
    return layout->length / MAP_CELLS + 1;
}

/* The length of an array with that many slots. */
int64_t sparse_length(int64_t slots, orch_tier tier);

/* The lists must have been made for a guard. Free the map after a failure too. */
status sparse_map_make(const struct layout *layout, orch_tier tier, const struct link_lists *lists,
                       struct sparse_map *map, orch_error *error);
void sparse_map_free(struct sparse_map *map);

/* One moving direction's part of the list. */
status sparse_map_list(const struct layout *layout, const struct link_lists *lists,
                       const struct sparse_map *map, int direction, uint32_t *list,
                       orch_error *error);

/* Makes the rows' starts count only the copies that are not folded. */
void sparse_map_renumber(const struct layout *layout, struct link_lists *lists);

#endif
