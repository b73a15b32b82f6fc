/* How much device memory a box will take, without making it. */
#include <math.h>
#include <stdlib.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/lbm/sparse_map.h"
#include "support/common.h"

enum { SAMPLES = 24, SAMPLE_EDGE = 256 };

static double blend_bytes(orch_tier tier)
{
    return (double)(sizeof(uint64_t) + BLEND_VALUES * tier_bytes(tier));
}

/* For each cell of one face. */
static double face_bytes(const struct problem *problem, const orch_box *box, int axis, int side,
                         orch_tier tier)
{
    const enum end end = lbm_box_end(problem, box, axis, side);
    if (end == END_NEIGHBOUR)
        return 0;
    if (end == END_OUTLET)
        return HISTORY_VALUES * (double)tier_bytes(tier);
    const int links = lattice_crossing(lbm_directions(problem));
    const bool pushes = end != END_STALE && lbm_face_moves(&problem->boundaries[axis][side]);
    const int blends = !pushes                            ? 0
                       : end == END_INLET                 ? links
                       : lbm_directions(problem) == D3Q27 ? 6
                                                          : 2;
    return blends * blend_bytes(tier) + (links - blends) * (double)sizeof(uint64_t);
}

/* One plane, or part of a large one. Successive samples sweep the planes and wander within them. */
static orch_box sample_box(int dimensions, const orch_region *region, int sample, int samples)
{
    orch_box box = {.region = *region};
    for (int axis = 0; axis < dimensions; axis++) {
        const bool across = axis == dimensions - 1;
        const int size = across ? 1 : MIN(region->size[axis], SAMPLE_EDGE);
        const double share =
            across ? (sample + 0.5) / samples : fmod((sample + 0.5) * (0.755 - 0.185 * axis), 1);
        box.region.lower[axis] += (int)(share * (region->size[axis] - size + 1));
        box.region.size[axis] = size;
        box.faces[axis][0] = box.faces[axis][1] = ORCH_FACE_NEIGHBOUR;
    }
    return box;
}

/* For each cell of a box. */
struct densities {
    double link_bytes, blends, fluid;
};

/* From a sample of the box. */
static struct densities sample_bodies(const struct problem *problem, const orch_region *region,
                                      orch_tier tier)
{
    const int dimensions = problem->grid.dimensions;
    const int samples = MIN(region->size[dimensions - 1], dimensions == 2 ? 10 * SAMPLES : SAMPLES);
    struct link_lists *lists = problem->geometry ? malloc(sizeof *lists) : NULL;
    if (!lists)
        return (struct densities){.fluid = 1};
    struct densities sums = {0};
    double cells = 0;
    for (int sample = 0; sample < samples; sample++) {
        const orch_box box = sample_box(dimensions, region, sample, samples);
        orch_error ignored; /* creating the solver will report it */
        if (lbm_list_links(problem, &box, tier, false, lists, &ignored) == STATUS_OK) {
            sums.link_bytes += (double)lists->links[COPIES].count * sizeof(uint64_t) +
                               (double)lists->links[BLENDS].count * blend_bytes(tier) +
                               (double)lists->runs.count * sizeof(struct load_run);
            sums.blends += (double)lists->links[BLENDS].count;
            sums.fluid += (double)lists->fluid_cells;
        }
        cells += (double)region_cells(&box.region);
        lbm_free_links(lists);
    }
    free(lists);
    return (struct densities){sums.link_bytes / cells, sums.blends / cells, sums.fluid / cells};
}

/* Of one slot, or one cell of dense storage. */
static double cell_bytes(const struct problem *problem, orch_tier tier)
{
    double bytes = lbm_directions(problem) * (double)tier_packed_bytes(tier);
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        bytes += problem->force.formula[axis] ? (double)tier_bytes(tier) : 0;
    return bytes;
}

/* A tile's size stands for all the tiles, and one of them may be all fluid. */
static double fluid_share(const struct problem *problem, const orch_box *box, double sampled)
{
    for (int face = 0; face < 6; face++)
        if (box->faces[face / 2][face % 2] == ORCH_FACE_STALE)
            return 1;
    const bool whole = region_cells(&box->region) == grid_cells(&problem->grid);
    return whole && problem->solid_share > 0 ? 1 - problem->solid_share : sampled;
}

/* The solid cell behind a blend is passive, and serves about as many as cross a face. */
static double sparse_bytes(const struct problem *problem, const orch_box *box, orch_tier tier,
                           bool on_host, struct densities found)
{
    const struct layout layout = layout_of(problem, &box->region, tier);
    const double cells = (double)region_cells(&box->region);
    const double fluid = cells * fluid_share(problem, box, found.fluid);
    double slots = fluid + cells * found.blends / (0.9 * lattice_crossing(layout.directions));
    double staged = (double)layout_staggered(lbm_staged_cells(&box->region, on_host, 1), tier);
    for (int face = 0; face < 2 * layout.dimensions; face++) {
        const enum end end = lbm_box_end(problem, box, face / 2, face % 2);
        const int layers = box->region.size[face / 2];
        const double area = cells / layers;
        const bool folds =
            end == END_PERIODIC ||
            (end == END_WALL && !lbm_face_moves(&problem->boundaries[face / 2][face % 2]));
        slots += folds ? 0 : area * MIN(2 * fluid / cells, 1);
        staged += end == END_OUTLET ? (double)layout_staggered(2 * (int64_t)area, tier) : 0;
    }
    return ((double)sparse_length((int64_t)slots, tier) + staged) * cell_bytes(problem, tier) +
           fluid * (layout.directions - 1) * sizeof(uint32_t) +
           (double)sparse_map_entries(&layout) * sizeof(struct map_entry);
}

double lbm_memory_bytes(const struct problem *problem, const orch_box *box, orch_tier tier,
                        const struct capabilities *capabilities)
{
    const int *size = box->region.size;
    const double cells = (double)size[0] * size[1] * size[2];
    if (cells > 0x1p44) /* beyond any machine, and too many to index */
        return cells * (cell_bytes(problem, tier) + 1);

    const struct densities found = sample_bodies(problem, &box->region, tier);
    double bytes = sizeof(struct link_rule[2][MAX_RULES]) + cells * found.link_bytes +
                   couplings_bytes(problem, box, tier) + lbm_mover_bytes(problem, tier);
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        for (int side = 0; side < 2; side++)
            bytes += cells / size[axis] * face_bytes(problem, box, axis, side, tier);
    if (lbm_is_sparse(problem))
        return bytes + sparse_bytes(problem, box, tier, capabilities->is_host, found);
    return bytes +
           (double)layout_of(problem, &box->region, tier).length * (cell_bytes(problem, tier) + 1);
}
