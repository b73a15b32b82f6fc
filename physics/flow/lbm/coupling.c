/* The lattice's side of physics/flow/coupled. */
#include "physics/flow/lbm/internal.h"

static status place_array(struct lbm *lbm, void **memory, void **from_first_cell, orch_error *error)
{
    struct device *device = lbm->base.setup.device;
    const size_t bytes = (size_t)lbm->layout.length * tier_bytes(lbm->base.setup.tier);
    TRY(device->ops->allocate(device, bytes, memory, error));
    *from_first_cell = lbm_value(lbm, *memory, lbm->layout.origin);
    return device->ops->clear(device, lbm->base.setup.stream, *memory, bytes, error);
}

status lbm_open_couplings(struct lbm *lbm, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    struct carrier carrier = {0};
    for (int axis = 0; axis < 3; axis++) {
        carrier.stride[axis] = lbm->layout.stride[axis];
        carrier.force_extent[axis] = lbm->layout.region.size[axis];
        carrier.uniform_force[axis] =
            problem->force.formula[axis] ? 0 : lbm->collision.force[axis].wide;
        if (couplings_force_axis(problem, axis))
            TRY(place_array(lbm, &lbm->memory.force[axis], &carrier.force[axis], error));
        if (has_scalar(problem) && axis < problem->grid.dimensions)
            TRY(place_array(lbm, &lbm->memory.velocity[axis], &carrier.velocity[axis], error));
    }
    if (has_scalar(problem) && problem->mover_count > 0)
        TRY(place_array(lbm, &lbm->memory.cover, &carrier.cover, error));
    TRY(lbm_place_movers(lbm, error));
    return couplings_open(&lbm->base, &carrier, error);
}

status lbm_ready_force(struct lbm *lbm, orch_error *error)
{
    if (!lbm->base.couplings || lbm->forced_step == lbm->base.step)
        return STATUS_OK;
    lbm->forced_step = lbm->base.step;
    TRY(couplings_set_force(&lbm->base, (double)lbm->base.step, error));
    return lbm_cover(lbm, error);
}

/* A view of no field. */
status lbm_ready_carrier(struct solver *solver, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const struct layout *layout = &lbm->layout;
    struct view_arguments arguments = {
        .cells = lbm_cells_at(lbm, lbm_parity(lbm), layout->region.lower),
        .collision = lbm_collision_at(lbm, lbm->memory.force, layout->origin),
        .size = extent_of(&layout->region)};
    for (int axis = 0; axis < layout->dimensions; axis++)
        arguments.collision.velocity[axis] =
            lbm_value(lbm, lbm->memory.velocity[axis], layout->origin);
    TRY(lbm_ready_force(lbm, error));
    return LBM_LAUNCH(lbm, LBM_EXPORT_FIELDS, arguments.size, &arguments, layout->directions,
                      error);
}

status lbm_jitter_couplings(struct solver *solver, const struct jitter_arguments *noise,
                            orch_error *error)
{
    ((struct lbm *)solver)->forced_step = -1;
    return scalar_jitter(solver, noise, error);
}
