/* A step: collide and stream, feed the outlets, exchange any halos, apply the links. */
#include "physics/flow/lbm/internal.h"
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

/* Here and below, planes `begin` up to `end` count from the box's first. */
static status collide(struct lbm *lbm, int begin, int end, orch_error *error)
{
    orch_region block = lbm->layout.region;
    block.lower[plane_axis(lbm)] += begin;
    block.size[plane_axis(lbm)] = end - begin;
    const struct step_arguments arguments = {lbm_cells_at(lbm, block.lower),
                                             lbm_collision_at(lbm, block.lower), places_ahead(lbm),
                                             lbm_guard(lbm, 0, 1)};
    TRY(LBM_LAUNCH(lbm, LBM_STEP, extent_of(&block), &arguments, collision_cost(lbm), error));
    return lbm_feed_outlets(lbm, &block, error);
}

/* These planes, and those on either side, must have collided. */
static status apply_links(struct lbm *lbm, int begin, int end, orch_error *error)
{
    const struct problem *problem = lbm->base.setup.problem;
    const int64_t *first = lbm->planes[begin].link, *last = lbm->planes[end].link;
    struct link_arguments arguments = {
        .lattice = lbm->memory.lattice,
        .rules = lbm_rules(lbm, !lbm_parity(lbm)),
        .earlier_rules = lbm_rules(lbm, lbm_parity(lbm)),
        .copies = (const uint64_t *)lbm->memory.links[COPIES] + first[COPIES],
        .blends = (const uint64_t *)lbm->memory.links[BLENDS] + first[BLENDS],
        .blend_values = lbm_value(lbm, lbm->memory.blend_values, first[BLENDS] * BLEND_VALUES),
        .copy_count = (int)(last[COPIES] - first[COPIES]),
        .blend_count = (int)(last[BLENDS] - first[BLENDS]),
        .sealed = lbm->sealed,
        .far_apart = lbm->mostly_solid,
        .guard = lbm_guard(lbm, 1, 1)};
    const double time = ((double)lbm->base.step + 0.5) * problem->discrete.dt;
    for (int face = 0; face < RAMP_NONE; face++)
        arguments.ramps[face] =
            constant_of(boundary_ramp(&problem->boundaries[face / 2][face % 2], time));
    for (int plane = begin; plane < end; plane++)
        lbm->linked[plane] = true;
    const struct extent links = {arguments.copy_count + arguments.blend_count, 1, 1};
    return LBM_LAUNCH(lbm, LBM_APPLY_LINKS, links, &arguments, 8, error);
}

status lbm_step_planes(struct solver *solver, int first, int count, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const int start = first - lbm->layout.region.lower[plane_axis(lbm)], stop = start + count;
    const int at_once = planes_at_once(lbm);
    if (!lbm->in_step)
        TRY(lbm_watch_outlets(lbm, error));
    lbm->in_step = true;
    for (int begin = start, unlinked = start + 1; begin < stop; begin += at_once) {
        const int end = MIN(begin + at_once, stop);
        TRY(collide(lbm, begin, end, error));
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
    TRY(graphs_advance(&lbm->graphs, &stepping, solver, steps, error));
    if (steps > 0)
        lbm->collided_step = solver->step;
    lbm->guarded_parity = lbm_parity(lbm);
    return STATUS_OK;
}

/* One direction of one plane, with the cells around it, which outlets fill. */
static size_t sheet_bytes(const struct lbm *lbm)
{
    return (size_t)lbm->layout.stride[plane_axis(lbm)] * tier_packed_bytes(lbm->base.setup.tier);
}

size_t lbm_halo_bytes(const struct solver *solver)
{
    const struct lbm *lbm = (const struct lbm *)solver;
    return (size_t)lattice_crossing(lbm->layout.directions) * sheet_bytes(lbm) +
           (guard_is_open(&solver->guard) ? GUARD_SEAL_BYTES : 0);
}

/* Copies what has just left a plane with that velocity across the planes, to or from a buffer.
 * The guard's seal follows the sheets. */
static status move_halo(struct lbm *lbm, int plane, int velocity, char *buffer, bool packing,
                        orch_error *error)
{
    const struct layout *layout = &lbm->layout;
    struct device *device = lbm->base.setup.device;
    int corner[3] = {-1, -1, 0};
    corner[plane_axis(lbm)] = plane;
    const int64_t first = layout->origin + layout_offset(layout, corner);
    struct value_span sheets[MAX_DIRECTIONS];
    int count = 0;
    for (int direction = 0; direction < layout->directions; direction++) {
        if (lattice_velocity(direction, plane_axis(lbm)) != velocity)
            continue;
        char *sheet =
            lbm_population(lbm, first + layout_leaving(layout, !lbm_parity(lbm), direction));
        TRY(device->ops->copy(device, lbm->base.setup.stream, COPY_ON_DEVICE,
                              packing ? buffer : sheet, packing ? sheet : buffer, sheet_bytes(lbm),
                              error));
        buffer += sheet_bytes(lbm);
        sheets[count++] = (struct value_span){sheet, layout->stride[plane_axis(lbm)]};
    }
    return packing ? guard_seal(&lbm->base.guard, sheets, count, buffer, error)
                   : guard_unseal(&lbm->base.guard, sheets, count, buffer, error);
}

status lbm_pack_halo(struct solver *solver, int side, void *buffer, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    return move_halo(lbm, side ? plane_count(lbm) - 1 : 0, side ? 1 : -1, buffer, true, error);
}

status lbm_unpack_halo(struct solver *solver, int side, const void *buffer, orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    return move_halo(lbm, side ? plane_count(lbm) : -1, side ? -1 : 1, (char *)buffer, false,
                     error);
}
