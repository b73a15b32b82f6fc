/* A halo is what has just left a slab's outermost plane: a sheet for each direction that crosses,
 * in the order of dense storage, and then the guard's seal. */
#include "physics/flow/lbm/internal.h"

static int plane_axis(const struct lbm *lbm)
{
    return lbm->layout.dimensions - 1;
}

/* With the cells around the plane, which outlets fill. */
static int64_t sheet_cells(const struct lbm *lbm)
{
    return lbm->layout.stride[plane_axis(lbm)];
}

static size_t sheet_bytes(const struct lbm *lbm)
{
    return (size_t)sheet_cells(lbm) * tier_packed_bytes(lbm->base.setup.tier);
}

size_t lbm_halo_bytes(const struct solver *solver)
{
    const struct lbm *lbm = (const struct lbm *)solver;
    return (size_t)lattice_crossing(lbm->layout.directions) * sheet_bytes(lbm) +
           (guard_is_open(&solver->guard) ? GUARD_SEAL_BYTES : 0);
}

/* Copies what leaves a plane with that velocity across the planes, to or from a buffer. */
static status move_halo(struct lbm *lbm, int plane, int velocity, char *buffer, bool packing,
                        orch_error *error)
{
    const struct layout *layout = &lbm->layout;
    const int *lower = layout->region.lower;
    struct device *device = lbm->base.setup.device;
    orch_region run = {{lower[0] - 1, lower[1] - 1, lower[2]}, {(int)sheet_cells(lbm), 1, 1}};
    run.lower[plane_axis(lbm)] = lower[plane_axis(lbm)] + plane;
    struct value_span sheets[MAX_DIRECTIONS];
    struct cells staged = {0};
    int count = 0;
    for (int direction = 0; direction < layout->directions; direction++) {
        if (lattice_velocity(direction, plane_axis(lbm)) != velocity)
            continue;
        char *sheet = staged.populations[direction] = buffer;
        if (!lbm->sparse.map) {
            sheet = lbm_population(lbm, layout_cell(layout, run.lower) +
                                            layout_leaving(layout, !lbm_parity(lbm), direction));
            TRY(device->ops->copy(device, lbm->base.setup.stream, COPY_ON_DEVICE,
                                  packing ? buffer : sheet, packing ? sheet : buffer,
                                  sheet_bytes(lbm), error));
        }
        buffer += sheet_bytes(lbm);
        sheets[count++] = (struct value_span){sheet, sheet_cells(lbm)};
    }
    const struct lbm_step step = lbm_next_step(lbm);
    if (lbm->sparse.map)
        TRY(lbm_stage(lbm, &step, &run, &staged, STAGE_LEAVING | (packing ? 0 : STAGE_RETURNING),
                      error));
    return packing ? guard_seal(&lbm->base.guard, sheets, count, buffer, error)
                   : guard_unseal(&lbm->base.guard, sheets, count, buffer, error);
}

status lbm_pack_halo(struct solver *solver, int side, void *buffer, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const int last = lbm->layout.region.size[plane_axis(lbm)] - 1;
    return move_halo(lbm, side ? last : 0, side ? 1 : -1, buffer, true, error);
}

status lbm_unpack_halo(struct solver *solver, int side, const void *buffer, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const int beyond = lbm->layout.region.size[plane_axis(lbm)];
    return move_halo(lbm, side ? beyond : -1, side ? -1 : 1, (char *)buffer, false, error);
}
