#include "physics/flow/sample/samples.h"

#include <math.h>
#include <stdlib.h>

#include "physics/flow/coupled/couplings.h"
#include "physics/geometry/geometry.h"

_Static_assert(sizeof(struct body_load) == sizeof(double[LOAD_VALUES]), "a load is its values");

struct sample_plan *sample_plan_create(const struct problem *problem, int profile_axis,
                                       int point_count)
{
    struct sample_plan *plan =
        calloc(1, sample_plan_bytes(&(struct sample_plan){.point_count = point_count}));
    if (plan)
        *plan = (struct sample_plan){
            .bodies = geometry_body_count(problem->geometry),
            .profile_axis = profile_axis,
            .layers = profile_axis == NO_AXIS ? 0 : problem->grid.cells[profile_axis],
            .point_count = point_count,
            .scalar_figures =
                has_scalar(problem) ? scalar_figures(geometry_body_count(problem->geometry)) : 0,
        };
    return plan;
}

size_t sample_plan_bytes(const struct sample_plan *plan)
{
    return sizeof *plan + (size_t)plan->point_count * sizeof plan->points[0];
}

size_t samples_bytes(const struct sample_plan *plan, int slots)
{
    const size_t details = (size_t)plan->point_count * FLOW_FIELD_COUNT + END_VALUES + SKETCH_SIZE +
                           (size_t)plan->scalar_figures + (size_t)plan->layers * MOMENTS;
    const size_t slot =
        sizeof(struct flow_totals) + (size_t)plan->bodies * sizeof(struct body_load);
    return details * sizeof(double) + (size_t)slots * slot;
}

struct sample sample_in(const struct sample_plan *plan, void *block, int slot)
{
    struct sample sample = {.points = block};
    sample.ends = sample.points + (size_t)plan->point_count * FLOW_FIELD_COUNT;
    sample.sketch = sample.ends + END_VALUES;
    sample.scalar = sample.sketch + SKETCH_SIZE;
    sample.profile = sample.scalar + plan->scalar_figures;
    sample.totals = (struct flow_totals *)((char *)block + samples_bytes(plan, slot));
    sample.loads = (struct body_load *)(sample.totals + 1);
    return sample;
}

orch_region end_layer(const struct grid *grid, int face, int depth)
{
    const int axis = face / 2, cells = grid->cells[axis];
    orch_region layer = grid_region(grid);
    layer.lower[axis] = face % 2 ? cells - 1 - depth : depth;
    layer.size[axis] = depth < cells;
    return layer;
}

/* As the kernel set_gate decides it. */
bool loads_are_finite(const struct body_load *loads, int bodies)
{
    double sum = 0;
    for (int body = 0; body < bodies; body++)
        for (int axis = 0; axis < 3; axis++)
            sum += loads[body].force[axis];
    return isfinite(sum);
}
