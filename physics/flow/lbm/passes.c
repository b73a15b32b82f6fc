/* Several steps in one pass over memory, on a CPU.
 *
 * A step has two stages, its collisions and its links, and each stage needs the one before in the
 * rows next to its own. So the rows and the planes are each cut into parts, which shrink by one at
 * every stage, and into the seams between them, which grow. A tile is one of each, and goes through
 * all the stages as a wavefront along the planes, while they are in the cache. Tiles with equally
 * many seams do not depend on one another, and need only those with fewer. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "support/common.h"

/* More steps need narrower tiles to fit the cache, and gain nothing. */
enum { ROWS, PLANES, MOST_STEPS = 6, MOST_STAGES = 2 * MOST_STEPS };

/* Rows, or planes. In 2-D a plane has one row. */
struct cut {
    int count, parts;
    bool wraps;      /* the first part begins at a seam too */
    bool has_outlet; /* which takes its cell and the one behind it together */
};

struct step_pass {
    struct lbm *lbm;
    int steps, front; /* the latter is how many planes a wavefront takes at once */
    struct cut cuts[2];
    int seams; /* of the tiles in hand */
    uint64_t sums[MOST_STEPS + 1];
};

/* At stage s it reaches from `from + s * from_slope` up to `to + s * to_slope`. */
struct wedge {
    int from, to, from_slope, to_slope;
};

static int seam_count(const struct cut *cut)
{
    return cut->parts - !cut->wraps;
}

static int part_start(const struct cut *cut, int part)
{
    return (int)((int64_t)cut->count * part / cut->parts);
}

static struct wedge wedge_of(const struct cut *cut, bool is_seam, int index)
{
    if (is_seam) {
        const int middle = part_start(cut, index + !cut->wraps);
        return (struct wedge){middle, middle, -1, 1};
    }
    return (struct wedge){part_start(cut, index), part_start(cut, index + 1),
                          cut->wraps || index > 0, -(cut->wraps || index + 1 < cut->parts)};
}

/* One stage of some rows of some planes. Those before the first are the last. */
static void do_stage(const struct step_pass *pass, const struct lbm_step *step, bool links,
                     const int from[2], const int to[2])
{
    const struct layout *layout = &pass->lbm->layout;
    for (int piece = 0; piece < 4; piece++) {
        orch_region block = layout->region;
        bool any = true;
        for (int way = PLANES; way >= ROWS; way--) {
            const int shift = piece >> way & 1 ? pass->cuts[way].count : 0;
            const int lower = MAX(from[way] + shift, 0);
            const int size = MIN(to[way] + shift, pass->cuts[way].count) - lower;
            any = any && size > 0;
            if (way == PLANES || layout->dimensions == 3) {
                block.lower[layout->dimensions - 2 + way] += lower;
                block.size[layout->dimensions - 2 + way] = size;
            }
        }
        orch_error impossible; /* a CPU's launches do not fail */
        if (any && links) {
            lbm_apply_links(pass->lbm, step, &block, &impossible);
        } else if (any) {
            lbm_watch_outlets(pass->lbm, step, &block, &impossible);
            lbm_collide(pass->lbm, step, &block, &impossible);
        }
    }
}

static struct lbm_step step_of(const struct step_pass *pass, int step, uint64_t *sums)
{
    struct lbm_step own = {.number = pass->lbm->base.step + step, .alone = true};
    if (guard_is_open(&pass->lbm->base.guard)) {
        own.before = (struct guard_slots){&sums[step], &sums[step]};
        own.across = (struct guard_slots){&sums[step + 1], &sums[step]};
        own.after = (struct guard_slots){&sums[step + 1], &sums[step + 1]};
    }
    return own;
}

static void do_tile(struct step_pass *pass, struct wedge rows, struct wedge planes)
{
    const struct cut *cut = &pass->cuts[PLANES];
    const int stages = 2 * pass->steps;
    uint64_t sums[MOST_STEPS + 1] = {0};
    int done[MOST_STAGES];
    for (int stage = 0; stage < stages; stage++)
        done[stage] = planes.from + stage * planes.from_slope;
    for (int front = planes.from + pass->front, left = stages; left > 0; front += pass->front) {
        left = 0;
        for (int stage = 0, ready = front; stage < stages; stage++) {
            const int end = planes.to + stage * planes.to_slope;
            int until = MIN(MIN(ready, front - stage), end);
            until -= cut->has_outlet && (until == 1 || until == cut->count - 1) && until < end;
            const struct lbm_step step = step_of(pass, stage / 2, sums);
            if (until > done[stage])
                do_stage(pass, &step, stage % 2,
                         (int[]){rows.from + stage * rows.from_slope, done[stage]},
                         (int[]){rows.to + stage * rows.to_slope, until});
            done[stage] = MAX(done[stage], until);
            left += done[stage] < end;
            ready = done[stage] < end ? done[stage] - 1 : ready;
        }
    }
    for (int step = 0; step <= pass->steps; step++)
        __atomic_fetch_add(&pass->sums[step], sums[step], __ATOMIC_RELAXED);
}

/* `kind` has the bit of each way in which its tiles are seams. */
static int tiles_across(const struct step_pass *pass, int kind, int way)
{
    return kind >> way & 1 ? seam_count(&pass->cuts[way]) : pass->cuts[way].parts;
}

static int tile_count(const struct step_pass *pass, int kind)
{
    return __builtin_popcount((unsigned)kind) == pass->seams
               ? tiles_across(pass, kind, ROWS) * tiles_across(pass, kind, PLANES)
               : 0;
}

static void do_numbered_tile(void *context, int index)
{
    struct step_pass *pass = context;
    int kind = 0;
    for (; index >= tile_count(pass, kind); kind++)
        index -= tile_count(pass, kind);
    const int across = tiles_across(pass, kind, ROWS);
    do_tile(pass, wedge_of(&pass->cuts[ROWS], kind >> ROWS & 1, index % across),
            wedge_of(&pass->cuts[PLANES], kind >> PLANES & 1, index / across));
}

static void take_pass(struct step_pass *pass)
{
    struct solver *solver = &pass->lbm->base;
    struct device *device = solver->setup.device;
    for (pass->seams = 0; pass->seams <= 2; pass->seams++) {
        int count = 0;
        for (int kind = 0; kind < 4; kind++)
            count += tile_count(pass, kind);
        device->ops->run_tasks(device, do_numbered_tile, pass, count);
    }
    guard_end_steps(&solver->guard, solver->step, pass->sums, pass->steps);
    solver->step += pass->steps;
}

static struct cut uncut(const struct lbm *lbm, int axis)
{
    const struct solver_setup *setup = &lbm->base.setup;
    if (axis == 0)
        return (struct cut){1, 1};
    const enum end lower = lbm_box_end(setup->problem, &setup->box, axis, 0);
    const enum end upper = lbm_box_end(setup->problem, &setup->box, axis, 1);
    return (struct cut){lbm->layout.region.size[axis], 1, lower == END_PERIODIC,
                        lower == END_OUTLET || upper == END_OUTLET};
}

/* The mean bytes of a row that a step touches. */
static double row_bytes(const struct lbm *lbm)
{
    const double value = (double)tier_packed_bytes(lbm->base.setup.tier);
    const int directions = lbm->layout.directions;
    if (!lbm->sparse.map)
        return directions * value * (double)lbm->layout.stride[1];
    return directions * (value + sizeof(uint32_t)) * (double)lbm->sparse.fluid_cells /
           (double)region_rows(&lbm->layout.region);
}

/* False if a pass of so many steps has no room, in the box or in the cache. */
static bool plan_pass(struct lbm *lbm, int steps, struct step_pass *pass)
{
    /* Other data and other processes need some of the cache. A launch should be worth its cost. */
    const double cache_share = 0.5, launch_bytes = 1 << 17;
    const struct device *device = lbm->base.setup.device;
    const int threads = device->most_threads, last = lbm->layout.dimensions - 1;
    const int narrowest = 4 * steps + 2;
    *pass = (struct step_pass){lbm, steps, .cuts = {uncut(lbm, last - 1), uncut(lbm, last)}};
    struct cut *rows = &pass->cuts[ROWS], *planes = &pass->cuts[PLANES];
    const double room = cache_share * (double)device->shared_cache_bytes / threads /
                        (2 * steps + 2) / MAX(row_bytes(lbm), 1);

    planes->parts = MAX(MIN(threads, planes->count / narrowest), 1);
    const int for_threads = (threads + planes->parts - 1) / planes->parts;
    rows->parts = MAX((int)MIN(ceil(rows->count / room), rows->count + 1), for_threads);
    rows->wraps &= rows->parts > 1;
    pass->front = (int)MAX(MIN(launch_bytes * rows->parts / rows->count / row_bytes(lbm), room), 1);
    return (rows->parts == 1 || rows->count / rows->parts >= narrowest) &&
           (!planes->wraps || planes->count >= narrowest);
}

void lbm_take_passes(struct lbm *lbm, int64_t end)
{
    const struct device *device = lbm->base.setup.device;
    const double bytes = row_bytes(lbm) * (double)region_rows(&lbm->layout.region);
    if (!device->ops->run_tasks || lbm->base.couplings ||
        bytes <= (double)device->shared_cache_bytes / 2)
        return;
    struct step_pass pass;
    int most = MOST_STEPS;
    while (most > 1 && !plan_pass(lbm, most, &pass))
        most--;
    for (int64_t left; most > 1 && (left = end - lbm->base.step) > 1;) {
        const int64_t passes = (left + most - 1) / most;
        if (!plan_pass(lbm, (int)((left + passes - 1) / passes), &pass))
            break;
        take_pass(&pass);
    }
}
