/* How much device memory a box will take, without making it. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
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

/* The links to bodies, for each cell of the box, from a sample of it. */
static double body_bytes(const struct problem *problem, const orch_region *region, orch_tier tier)
{
    const int dimensions = problem->grid.dimensions;
    const int samples = MIN(region->size[dimensions - 1], dimensions == 2 ? 10 * SAMPLES : SAMPLES);
    double bytes = 0, cells = 0;
    for (int sample = 0; sample < samples; sample++) {
        const orch_box box = sample_box(dimensions, region, sample, samples);
        struct link_lists lists;
        orch_error ignored; /* creating the solver will report it */
        if (lbm_list_links(problem, &box, tier, false, &lists, &ignored) == STATUS_OK)
            bytes += (double)lists.links[COPIES].count * sizeof(uint64_t) +
                     (double)lists.links[BLENDS].count * blend_bytes(tier) +
                     (double)lists.runs.count * sizeof(struct load_run);
        cells += (double)region_cells(&box.region);
        lbm_free_links(&lists);
    }
    return bytes / cells;
}

double lbm_memory_bytes(const struct problem *problem, const orch_box *box, orch_tier tier,
                        const struct capabilities *capabilities)
{
    (void)capabilities;
    const int dimensions = problem->grid.dimensions;
    const int *size = box->region.size;
    const double cells = (double)size[0] * size[1] * size[2];
    double cell_bytes = lbm_directions(problem) * (double)tier_packed_bytes(tier) + 1;
    for (int axis = 0; axis < dimensions; axis++)
        cell_bytes += problem->force.formula[axis] ? (double)tier_bytes(tier) : 0;
    if (cells > 0x1p44) /* beyond any machine, and too many to index */
        return cells * cell_bytes;

    double bytes = (double)layout_of(problem, &box->region, tier).length * cell_bytes +
                   sizeof(struct link_rule[2][MAX_RULES]);
    for (int axis = 0; axis < dimensions; axis++)
        for (int side = 0; side < 2; side++)
            bytes += cells / size[axis] * face_bytes(problem, box, axis, side, tier);
    return problem->geometry ? bytes + cells * body_bytes(problem, &box->region, tier) : bytes;
}
