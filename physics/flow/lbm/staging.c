/* In sparse storage, views, outlets and halos work on dense copies of a few cells. */
#include "physics/flow/lbm/internal.h"
#include "support/common.h"

/* A CPU's should stay in its cache, and a GPU's be worth their launches. */
enum { CELLS_FOR_A_THREAD = 1 << 12, CELLS_FOR_A_CARD = 1 << 18 };

int64_t lbm_staged_row(const orch_region *region)
{
    return round_up(region->size[0], WIDEST_VECTOR);
}

int64_t lbm_staged_cells(const orch_region *box, bool on_host, int threads)
{
    const int64_t row = lbm_staged_row(box);
    const int64_t wanted = on_host ? (int64_t)CELLS_FOR_A_THREAD * threads : CELLS_FOR_A_CARD;
    return row * MIN(MAX(wanted / row, 1), region_rows(box));
}

struct sparse_lattice lbm_sparse_at(const struct lbm *lbm, int parity)
{
    struct sparse_lattice lattice = lbm->sparse;
    lattice.parity = parity;
    return lattice;
}

struct sparse_block lbm_sparse_block(const struct lbm *lbm, int parity, const int first[3])
{
    const struct layout *layout = &lbm->layout;
    return (struct sparse_block){lbm_sparse_at(lbm, parity), lbm->memory.lattice,
                                 layout->directions,         layout_cell(layout, first),
                                 layout->stride[1],          layout->stride[2]};
}

struct cells lbm_staged_at(const struct lbm *lbm, const struct staging *staging, int64_t row,
                           int64_t plane, int64_t index)
{
    const int64_t bytes = (int64_t)tier_packed_bytes(lbm->base.setup.tier);
    struct cells cells = {.flags = (uint8_t *)staging->flags + index, .row = row, .plane = plane};
    for (int direction = 0; direction < lbm->layout.directions; direction++)
        cells.populations[direction] =
            (char *)staging->populations + (direction * staging->length + index) * bytes;
    return cells;
}

status lbm_stage(const struct lbm *lbm, const struct lbm_step *step, const orch_region *block,
                 const struct cells *staged, unsigned how, orch_error *error)
{
    const bool leaving = how & STAGE_LEAVING;
    struct staging_arguments arguments = {
        .block = lbm_sparse_block(lbm, (int)((step->number + leaving) & 1), block->lower),
        .staged = *staged,
        .returning = (how & STAGE_RETURNING) != 0,
        .leaving = leaving};
    for (int direction = 0; leaving && direction < lbm->layout.directions; direction++)
        arguments.neighbours[direction] = layout_neighbour(&lbm->layout, direction);
    for (int axis = 0; how & STAGE_FORCE && axis < 3; axis++) {
        arguments.force[axis] = lbm->memory.force[axis];
        arguments.staged_force[axis] = lbm->memory.staged_force[axis];
    }
    return STEP_LAUNCH(lbm, step, LBM_STAGE, extent_of(block), &arguments, lbm->layout.directions,
                       error);
}

status lbm_jitter_sparse(struct solver *solver, const struct jitter_arguments *jitter,
                         orch_error *error)
{
    const struct lbm *lbm = (const struct lbm *)solver;
    const orch_region *box = &lbm->layout.region;
    struct sparse_jitter_arguments arguments = {lbm_sparse_block(lbm, lbm_parity(lbm), box->lower),
                                                .noise = jitter->noise, .key = jitter->key,
                                                .guard = jitter->guard};
    for (int direction = 0; direction < lbm->layout.directions; direction++)
        arguments.dense_places[direction] =
            layout_arriving(&lbm->layout, lbm_parity(lbm), direction);
    return LBM_LAUNCH(lbm, LBM_JITTER_SLOTS, extent_of(box), &arguments, lbm->layout.directions,
                      error);
}
