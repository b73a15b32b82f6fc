/* Where a flow was least stable at the step when its loads stopped being finite. By the time that
 * the host hears of that step the state has moved on, so the device has to look by itself. */
#include <math.h>
#include <stdlib.h>

#include "physics/flow/sample/internal.h"

enum { MOST_GROUPS = 256 };

size_t search_bytes(void)
{
    return sizeof(double[MOST_GROUPS][FINDINGS][SEARCH_LANES]);
}

static int group_rows(const orch_region *box)
{
    return (int)((region_rows(box) + MOST_GROUPS - 1) / MOST_GROUPS);
}

static int group_count(const orch_region *box)
{
    return (int)((region_rows(box) + group_rows(box) - 1) / group_rows(box));
}

status search_queue(struct sampler *sampler, struct solver *solver, const struct body_load *loads,
                    orch_error *error)
{
    const orch_region *box = &solver->setup.box.region;
    const struct gate_arguments arguments = {(const double *)loads, sampler->plan.bodies,
                                             sampler->memory.gate};
    TRY(SAMPLE_LAUNCH(sampler, SET_GATE, ((struct extent){1, 1, 1}), &arguments, 0, error));
    const struct search search = {.gate = sampler->memory.gate,
                                  .size = {box->size[0], box->size[1], box->size[2]},
                                  .group_rows = group_rows(box),
                                  .findings = sampler->memory.findings};
    return solver->ops->find_least_stable(solver, &search, group_count(box), error);
}

static void pick_worst(const orch_region *box, orch_tier tier, const void *findings,
                       struct flow_totals *totals)
{
    double largest = 0;
    int64_t worst = 0; /* among the cells of the box */
    for (int item = 0; item < group_count(box) * SEARCH_LANES; item++) {
        const int group = item / SEARCH_LANES, lane = item % SEARCH_LANES;
        double found[FINDINGS];
        for (int finding = 0; finding < FINDINGS; finding++)
            found[finding] = tier_get(tier, findings,
                                      (size_t)(group * FINDINGS + finding) * SEARCH_LANES + lane);
        const double size = found[FOUND_SIZE] < 0 ? INFINITY : found[FOUND_SIZE];
        const int64_t row = (int64_t)group * group_rows(box) + (int64_t)found[FOUND_ROW];
        const int64_t cell = row * box->size[0] + (int64_t)found[FOUND_TURN] * SEARCH_LANES + lane;
        if (size > largest || (size == largest && cell < worst)) {
            largest = size;
            worst = cell;
        }
    }
    totals->largest[FIELD_INSTABILITY] = largest;
    for (int axis = 0; axis < 3; worst /= box->size[axis++])
        totals->least_stable_cell[axis] = box->lower[axis] + (int)(worst % box->size[axis]);
}

status search_read(struct sampler *sampler, const struct solver *solver, struct flow_totals *totals,
                   orch_error *error)
{
    const orch_region *box = &solver->setup.box.region;
    const size_t bytes =
        (size_t)group_count(box) * FINDINGS * SEARCH_LANES * tier_bytes(solver->setup.tier);
    void *findings = malloc(bytes);
    const status result = findings ? device_download(sampler->device, sampler->stream, findings,
                                                     sampler->memory.findings, bytes, error)
                                   : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        pick_worst(box, solver->setup.tier, findings, totals);
    free(findings);
    return result;
}
