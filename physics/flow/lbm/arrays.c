/* A solver's arrays on its device, in dense or sparse storage. */
#include <stdlib.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/lbm/sparse_map.h"
#include "support/common.h"

/* Device memory that holds `contents`, or zeros if that is NULL. An empty array has an address. */
static status place(struct lbm *lbm, const void *contents, size_t bytes, void **memory,
                    orch_error *error)
{
    struct device *device = lbm->base.setup.device;
    struct stream *stream = lbm->base.setup.stream;
    TRY(device->ops->allocate(device, MAX(bytes, 1), memory, error));
    if (bytes == 0)
        return STATUS_OK;
    return contents ? device_upload(device, stream, *memory, contents, bytes, error)
                    : device->ops->clear(device, stream, *memory, bytes, error);
}

/* The same for an array that never changes, which the guard watches under that name. */
static status place_constant(struct lbm *lbm, const char *name, const void *contents, size_t bytes,
                             void **memory, orch_error *error)
{
    TRY(place(lbm, contents, bytes, memory, error));
    return guard_add_constant(&lbm->base.guard, name, *memory, bytes, error);
}

static status place_list(struct lbm *lbm, const char *name, const struct list *list,
                         size_t item_bytes, void **memory, orch_error *error)
{
    return place_constant(lbm, name, list->items, (size_t)list->count * item_bytes, memory, error);
}

static status place_zeros(struct lbm *lbm, int64_t values, size_t value_bytes, void **memory,
                          orch_error *error)
{
    return place(lbm, NULL, (size_t)values * value_bytes, memory, error);
}

static int64_t array_length(const struct lbm *lbm)
{
    return lbm->sparse.map ? lbm->sparse.length : lbm->layout.length;
}

/* A direction at a time, so that the host never holds it all. */
static status place_sparse_list(struct lbm *lbm, const struct link_lists *lists,
                                const struct sparse_map *map, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const size_t bytes = (size_t)lists->fluid_cells * sizeof(uint32_t);
    const size_t all = bytes * (size_t)(lbm->layout.directions - 1);
    TRY(setup->device->ops->allocate(setup->device, MAX(all, 1), &lbm->memory.list, error));
    uint32_t *part = malloc(bytes + 1);
    status result = part ? STATUS_OK : OUT_OF_MEMORY(error);
    for (int direction = 1; direction < lbm->layout.directions && bytes && !result; direction++) {
        result = sparse_map_list(&lbm->layout, lists, map, direction, part, error);
        if (result == STATUS_OK)
            result = device_upload(setup->device, setup->stream,
                                   (char *)lbm->memory.list + (size_t)(direction - 1) * bytes, part,
                                   bytes, error);
    }
    free(part);
    TRY(result);
    return guard_add_constant(&lbm->base.guard, "neighbours", lbm->memory.list, all, error);
}

static status place_map(struct lbm *lbm, struct link_lists *lists, struct sparse_map *map,
                        orch_error *error)
{
    static const uint8_t fluid[sizeof(float)] = {FLAG_FLUID};
    TRY(sparse_map_make(&lbm->layout, lbm->base.setup.tier, lists, map, error));
    TRY(place_constant(lbm, "flags", fluid, sizeof fluid, &lbm->memory.flags, error));
    TRY(place_constant(lbm, "map", map->entries, (size_t)map->entry_count * sizeof *map->entries,
                       &lbm->memory.map, error));
    TRY(place_sparse_list(lbm, lists, map, error));
    TRY(place_list(lbm, "links", &map->copies, sizeof(uint64_t), &lbm->memory.unfolded_copies,
                   error));
    sparse_map_renumber(&lbm->layout, lists);
    lbm->sparse =
        (struct sparse_lattice){lbm->memory.map, lbm->memory.list, lists->fluid_cells, map->length};
    return STATUS_OK;
}

static status place_flags(struct lbm *lbm, struct link_lists *lists, orch_error *error)
{
    if (!lbm_is_sparse(lbm->base.setup.problem)) {
        lbm->mostly_solid = 2 * lists->fluid_cells < region_cells(&lbm->layout.region);
        return place_constant(lbm, "flags", lists->flags, (size_t)lbm->layout.length,
                              &lbm->memory.flags, error);
    }
    struct sparse_map map;
    const status result = place_map(lbm, lists, &map, error);
    sparse_map_free(&map);
    return result;
}

static void sample_force_field(const struct lbm *lbm, const uint8_t *flags, int axis, double *row,
                               void *field)
{
    const orch_region *region = &lbm->layout.region;
    size_t slot = 0;
    for (int z = 0; z < region->size[2]; z++)
        for (int y = 0; y < region->size[1]; y++) {
            const int first[3] = {region->lower[0], region->lower[1] + y, region->lower[2] + z};
            lbm_sample_force(lbm->base.setup.problem, axis, first, region->size[0], row);
            const size_t index = (size_t)layout_cell(&lbm->layout, first);
            for (int x = 0; x < region->size[0]; x++)
                if (flags[index + x] == FLAG_FLUID)
                    tier_set(lbm->base.setup.tier, field, lbm->sparse.map ? slot++ : index + x,
                             row[x]);
        }
}

static status place_force_field(struct lbm *lbm, const uint8_t *flags, int axis, orch_error *error)
{
    const size_t bytes = (size_t)array_length(lbm) * tier_bytes(lbm->base.setup.tier);
    double *row = malloc(sizeof *row * lbm->layout.region.size[0]);
    void *field = calloc(1, bytes);
    status result = row && field ? STATUS_OK : OUT_OF_MEMORY(error);
    if (result == STATUS_OK) {
        sample_force_field(lbm, flags, axis, row, field);
        result = place_constant(lbm, "force", field, bytes, &lbm->memory.force[axis], error);
    }
    free(row);
    free(field);
    return result;
}

/* Moves the lists to the device, and takes from them what the host needs. */
static status adopt_lists(struct lbm *lbm, struct link_lists *lists, orch_error *error)
{
    const size_t blend_bytes = BLEND_VALUES * tier_bytes(lbm->base.setup.tier);
    TRY(place_flags(lbm, lists, error));
    TRY(place_constant(lbm, "rules", lists->rules, sizeof lists->rules, &lbm->memory.rules, error));
    for (int list = 0; list < LINK_LISTS; list++)
        TRY(place_list(lbm, "links", &lists->links[list], sizeof(uint64_t),
                       &lbm->memory.links[list], error));
    TRY(place_list(lbm, "weights", &lists->blend_values, blend_bytes, &lbm->memory.blend_values,
                   error));
    if (lists->later_pushes.count > 0)
        TRY(place_list(lbm, "weights", &lists->later_pushes,
                       LATER_PUSHES * tier_bytes(lbm->base.setup.tier), &lbm->memory.later_pushes,
                       error));
    TRY(lbm_place_loads(lbm, lists, error));
    for (int axis = 0; axis < lbm->layout.dimensions; axis++)
        if (lbm->base.setup.problem->force.formula[axis] &&
            !couplings_force_axis(lbm->base.setup.problem, axis))
            TRY(place_force_field(lbm, lists->flags, axis, error));

    lbm->rows = lists->rows;
    lists->rows = NULL;
    lbm->linked = calloc(lbm->layout.region.size[lbm->layout.dimensions - 1], sizeof *lbm->linked);
    return lbm->linked ? STATUS_OK : OUT_OF_MEMORY(error);
}

/* In sparse storage, the guard's links are also what gives a slot to an outlet's or a halo's cell.
 */
static status place_links(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    struct link_lists *lists = malloc(sizeof *lists);
    if (!lists)
        return OUT_OF_MEMORY(error);
    status result = lbm_list_links(setup->problem, &setup->box, setup->tier,
                                   setup->guarded || lbm_is_sparse(setup->problem), lists, error);
    if (result == STATUS_OK)
        result = adopt_lists(lbm, lists, error);
    lbm_free_links(lists);
    free(lists);
    return result;
}

static status place_staging(struct lbm *lbm, int64_t cells, struct staging *staging,
                            orch_error *error)
{
    const orch_tier tier = lbm->base.setup.tier;
    staging->cells = cells;
    staging->length = layout_staggered(cells, tier);
    TRY(place_zeros(lbm, cells, 1, &staging->flags, error));
    return place_zeros(lbm, staging->length * lbm->layout.directions, tier_packed_bytes(tier),
                       &staging->populations, error);
}

static status place_stagings(struct lbm *lbm, orch_error *error)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const int64_t cells = lbm_staged_cells(&lbm->layout.region, setup->device->capabilities.is_host,
                                           setup->device->most_threads);
    TRY(place_staging(lbm, cells, &lbm->staging, error));
    for (int axis = 0; axis < 3; axis++)
        if (lbm->memory.force[axis])
            TRY(place_zeros(lbm, cells, tier_bytes(setup->tier), &lbm->memory.staged_force[axis],
                            error));
    for (struct outlet *outlet = lbm->outlets; outlet < lbm->outlets + lbm->outlet_count; outlet++)
        TRY(place_staging(lbm, 2 * region_cells(&outlet->cells), &outlet->staging, error));
    return STATUS_OK;
}

/* The lattice comes last, once the host has let go of its lists. */
status lbm_place_arrays(struct lbm *lbm, orch_error *error)
{
    const orch_tier tier = lbm->base.setup.tier;
    TRY(place_links(lbm, error));
    for (struct outlet *outlet = lbm->outlets; outlet < lbm->outlets + lbm->outlet_count; outlet++)
        TRY(place_zeros(lbm, region_cells(&outlet->cells) * HISTORY_VALUES, tier_bytes(tier),
                        &outlet->history, error));
    if (lbm->sparse.map)
        TRY(place_stagings(lbm, error));
    return place_zeros(lbm, array_length(lbm) * lbm->layout.directions, tier_packed_bytes(tier),
                       &lbm->memory.lattice, error);
}

static void release_staging(struct device *device, struct staging *staging)
{
    device->ops->release(device, staging->populations);
    device->ops->release(device, staging->flags);
}

void lbm_release_arrays(struct lbm *lbm)
{
    struct device *device = lbm->base.setup.device;
    void *const arrays[] = {
        lbm->memory.lattice,       lbm->memory.flags,         lbm->memory.rules,
        lbm->memory.links[COPIES], lbm->memory.links[BLENDS], lbm->memory.blend_values,
        lbm->memory.map,           lbm->memory.list,          lbm->memory.unfolded_copies,
        lbm->memory.later_pushes,  lbm->memory.cover,         lbm->memory.shapes,
        lbm->memory.mover_loads};
    for (int array = 0; array < COUNT_OF(arrays); array++)
        device->ops->release(device, arrays[array]);
    for (int axis = 0; axis < 3; axis++) {
        device->ops->release(device, lbm->memory.force[axis]);
        device->ops->release(device, lbm->memory.velocity[axis]);
        device->ops->release(device, lbm->memory.staged_force[axis]);
    }
    for (struct outlet *outlet = lbm->outlets; outlet < lbm->outlets + lbm->outlet_count;
         outlet++) {
        device->ops->release(device, outlet->history);
        release_staging(device, &outlet->staging);
    }
    release_staging(device, &lbm->staging);
    free(lbm->rows);
    free(lbm->linked);
}
