/* A step: collide and stream, feed the outlets, exchange any halos, apply the links. */
#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

/* On a CPU, few enough that their links still find them in the cache, but enough to be worth a
 * team's barriers. On a GPU, as many as take some hundredths of a second, which no display's
 * watchdog minds. */
static int planes_at_once(const struct lbm *lbm)
{
    const struct solver_setup *setup = &lbm->base.setup;
    const struct layout *layout = &lbm->layout;
    const int64_t cell_bytes = layout->directions * (int64_t)tier_packed_bytes(setup->tier);
    const int threads = setup->device->threads;
    const int64_t mebibytes = threads > 1 ? MAX(2 * threads, 12) : 2;
    const int64_t cells =
        setup->device->capabilities.is_host ? (mebibytes << 20) / cell_bytes : INT64_C(32) << 20;
    return (int)MAX(1, cells / layout->stride[layout->dimensions - 1]);
}

static int plane_axis(const struct lbm *lbm)
{
    return lbm->layout.dimensions - 1;
}

static int plane_count(const struct lbm *lbm)
{
    return lbm->layout.region.size[plane_axis(lbm)];
}

/* Four cache lines. But in a pore the fluid has ended by then, and goes on in the next row. */
static int64_t places_ahead(const struct lbm *lbm)
{
    return lbm->mostly_solid ? lbm->layout.stride[1]
                             : 256 / (int64_t)tier_packed_bytes(lbm->base.setup.tier);
}

/* It decides whether a small grid is worth a team of threads: 64 x 64 cells are only in df64. */
static int collision_cost(const struct lbm *lbm)
{
    const orch_tier tier = lbm->base.setup.tier;
    const int thirds = tier == TIER_DF64 ? 6 : tier_bytes(tier) == sizeof(double) ? 2 : 1;
    return lbm->layout.directions * thirds / 3;
}

/* Rows that follow one another in memory. */
struct row_run {
    const struct row_start *first, *end;
};

/* Each plane of a block is one, unless the block has all their rows. */
static int run_count(const struct lbm *lbm, const orch_region *block)
{
    return block->size[1] == lbm->layout.region.size[1] ? 1 : block->size[2];
}

static struct row_run run_of(const struct lbm *lbm, const orch_region *block, int run)
{
    const orch_region *box = &lbm->layout.region;
    const struct row_start *first = lbm->rows + (block->lower[1] - box->lower[1]) +
                                    (int64_t)(block->lower[2] - box->lower[2] + run) * box->size[1];
    return (struct row_run){first, first + region_rows(block) / run_count(lbm, block)};
}

static status collide_slots(const struct lbm *lbm, const struct lbm_step *step, struct row_run rows,
                            orch_error *error)
{
    const int64_t first = rows.first->fluid;
    const bool odd = step->number & 1;
    struct step_arguments arguments = {.cells.flags = lbm->memory.flags,
                                       .collision = lbm_collision_at(lbm, lbm->memory.force, first),
                                       .ahead = places_ahead(lbm),
                                       .guard = step->across,
                                       .list = odd ? lbm->sparse.list + first : NULL,
                                       .list_length = lbm->sparse.fluid_cells};
    for (int direction = 0; direction < lbm->layout.directions; direction++)
        arguments.cells.populations[direction] = lbm_population(
            lbm, odd && direction > 0 ? sparse_pair_start(direction) * lbm->sparse.length
                                      : direction * lbm->sparse.length + first);
    const struct extent slots = {(int)(rows.end->fluid - first), 1, 1};
    return STEP_LAUNCH(lbm, step, LBM_STEP, slots, &arguments, collision_cost(lbm), error);
}

static status collide_cells(const struct lbm *lbm, const struct lbm_step *step,
                            const orch_region *block, orch_error *error)
{
    const int64_t index = layout_cell(&lbm->layout, block->lower);
    struct step_arguments arguments = {lbm_cells_at(lbm, (int)(step->number & 1), block->lower),
                                       lbm_collision_at(lbm, lbm->memory.force, index),
                                       places_ahead(lbm), step->across};
    for (int axis = 0; axis < 3 && lbm->memory.velocity[axis]; axis++)
        arguments.collision.velocity[axis] = lbm_value(lbm, lbm->memory.velocity[axis], index);
    return STEP_LAUNCH(lbm, step, LBM_STEP, extent_of(block), &arguments, collision_cost(lbm),
                       error);
}

status lbm_collide(const struct lbm *lbm, const struct lbm_step *step, const orch_region *block,
                   orch_error *error)
{
    if (!lbm->sparse.map)
        TRY(collide_cells(lbm, step, block, error));
    for (int run = 0; lbm->sparse.map && run < run_count(lbm, block); run++)
        TRY(collide_slots(lbm, step, run_of(lbm, block, run), error));
    return lbm_feed_outlets(lbm, step, block, error);
}

static status link_rows(const struct lbm *lbm, const struct lbm_step *step, struct row_run rows,
                        orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const int64_t *first = rows.first->link, *last = rows.end->link;
    const int parity = (int)(step->number & 1);
    const uint64_t *copies =
        lbm->sparse.map ? lbm->memory.unfolded_copies : lbm->memory.links[COPIES];
    struct link_arguments arguments = {
        .lattice = lbm->memory.lattice,
        .sparse = lbm_sparse_at(lbm, !parity),
        .rules = lbm_rules(lbm, !parity),
        .earlier_rules = lbm_rules(lbm, parity),
        .copies = copies + first[COPIES],
        .blends = (const uint64_t *)lbm->memory.links[BLENDS] + first[BLENDS],
        .blend_values = lbm_value(lbm, lbm->memory.blend_values, first[BLENDS] * BLEND_VALUES),
        .copy_count = (int)(last[COPIES] - first[COPIES]),
        .blend_count = (int)(last[BLENDS] - first[BLENDS]),
        .sealed = lbm->sealed,
        .far_apart = lbm->mostly_solid,
        .guard = step->after};
    const double time = ((double)step->number + 0.5) * problem->discrete.dt;
    if (lbm->memory.later_pushes)
        arguments.later_pushes =
            lbm_value(lbm, lbm->memory.later_pushes, first[BLENDS] * LATER_PUSHES);
    for (int face = 0; face < RAMP_NONE; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        arguments.ramps[face] = constant_of(boundary_weight(boundary, 0, time));
        for (int term = 1; term < boundary_terms(boundary); term++)
            arguments.later_weights[face][term - 1] =
                constant_of(boundary_weight(boundary, term, time));
    }
    const struct extent links = {arguments.copy_count + arguments.blend_count, 1, 1};
    return STEP_LAUNCH(lbm, step, LBM_APPLY_LINKS, links, &arguments, 8, error);
}

status lbm_apply_links(const struct lbm *lbm, const struct lbm_step *step, const orch_region *block,
                       orch_error *error)
{
    for (int run = 0; run < run_count(lbm, block); run++)
        TRY(link_rows(lbm, step, run_of(lbm, block, run), error));
    return STATUS_OK;
}

/* Here and below, planes `begin` up to `end` count from the box's first. */
static orch_region planes_of(const struct lbm *lbm, int begin, int end)
{
    orch_region block = lbm->layout.region;
    block.lower[plane_axis(lbm)] += begin;
    block.size[plane_axis(lbm)] = end - begin;
    return block;
}

static status apply_links(struct lbm *lbm, int begin, int end, orch_error *error)
{
    const struct lbm_step step = lbm_next_step(lbm);
    const orch_region block = planes_of(lbm, begin, end);
    for (int plane = begin; plane < end; plane++)
        lbm->linked[plane] = true;
    return lbm_apply_links(lbm, &step, &block, error);
}

/* The other collisions note the velocity for a scalar as they go. */
static status begin_step(struct lbm *lbm, const struct lbm_step *step, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    TRY(lbm_ready_force(lbm, error));
    if (has_scalar(problem) && problem->lbm.collision == LBM_CUMULANT)
        TRY(lbm_ready_carrier(&lbm->base, error));
    return lbm_watch_outlets(lbm, step, &lbm->layout.region, error);
}

status lbm_step_planes(struct solver *solver, int first, int count, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const struct lbm_step step = lbm_next_step(lbm);
    const int start = first - lbm->layout.region.lower[plane_axis(lbm)], stop = start + count;
    const int at_once = planes_at_once(lbm);
    if (!lbm->in_step)
        TRY(begin_step(lbm, &step, error));
    lbm->in_step = true;
    for (int begin = start, unlinked = start + 1; begin < stop; begin += at_once) {
        const int end = MIN(begin + at_once, stop);
        const orch_region block = planes_of(lbm, begin, end);
        TRY(lbm_collide(lbm, &step, &block, error));
        if (end < stop && unlinked < end - 1) {
            TRY(apply_links(lbm, unlinked, end - 1, error));
            unlinked = end - 1;
        }
    }
    return STATUS_OK;
}

static void forget_links(struct lbm *lbm)
{
    memset(lbm->linked, 0, (size_t)plane_count(lbm) * sizeof *lbm->linked);
    lbm->in_step = false;
}

status lbm_finish_step(struct solver *solver, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const int planes = plane_count(lbm), at_once = planes_at_once(lbm) + 2;
    for (int begin = 0; begin < planes; begin++) {
        int end = begin;
        while (end < planes && end - begin < at_once && !lbm->linked[end])
            end++;
        if (end > begin)
            TRY(apply_links(lbm, begin, end, error));
    }
    forget_links(lbm);
    const struct lbm_step step = lbm_next_step(lbm);
    TRY(scalar_advance(solver, step.across, step.after, error));
    guard_end_step(&solver->guard, solver->step);
    lbm->collided_step = ++solver->step;
    lbm->guarded_parity = lbm_parity(lbm);
    return STATUS_OK;
}

static status take_step(struct solver *solver, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    forget_links(lbm); /* a recording may have broken off in mid-step */
    TRY(lbm_step_planes(solver, lbm->layout.region.lower[plane_axis(lbm)], plane_count(lbm),
                        error));
    return lbm_finish_step(solver, error);
}

status lbm_advance(struct solver *solver, int64_t steps, orch_error *error)
{
    static const struct stepping stepping = {take_step, .period = 2, .lengths = {32, 8, 2}};
    struct lbm *lbm = (struct lbm *)solver;
    const int64_t end = solver->step + steps;
    lbm_take_passes(lbm, end);
    TRY(graphs_advance(&lbm->graphs, &stepping, solver, end - solver->step, error));
    if (steps > 0)
        lbm->collided_step = solver->step;
    lbm->guarded_parity = lbm_parity(lbm);
    return STATUS_OK;
}
