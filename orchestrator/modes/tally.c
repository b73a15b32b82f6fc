#include "orchestrator/modes/tally.h"

#include <math.h>

#include "support/common.h"
#include "support/json.h"

double tally_error(const struct tally *tally, const struct findings *findings, double speed)
{
    const struct gap *gap = &findings->difference.gaps[QUANTITY_STATE];
    const double in_tile =
        MAX(gap->reference_largest, sqrt(2 * findings->replayed.largest[FIELD_ENERGY]));
    return relative_error(gap->largest, MAX(MAX(speed, tally->largest_state), in_tile));
}

static bool is_revisit(const struct tally *tally)
{
    return tally->windows % 3 == 2 && tally->worst_tile_error > 0;
}

int64_t tally_next_tile(const struct tally *tally, const struct tiling *tiling)
{
    return is_revisit(tally) ? tally->worst_tile % tiling_count(tiling)
                             : tiling_visit(tiling, tally->turn);
}

static void remember_until(struct tally *tally, int64_t step, double damping)
{
    const double steps = (double)(step - tally->drift_end);
    const double lost = -expm1(-damping * steps);
    tally->drift_memory += damping > 0 ? lost * (1 / damping - tally->drift_memory) : steps;
    tally->drift_end = step;
}

void tally_add(struct tally *tally, const struct audit *audit, double error, struct flow_pace pace)
{
    const struct window *window = &audit->window;
    const struct findings *findings = &audit->findings;
    const struct gap *gap = &findings->difference.gaps[QUANTITY_STATE];
    const double cells = (double)region_cells(&audit->tile.core);
    const double checked = cells * (double)(window->end - window->start);

    tally->turn += !is_revisit(tally);
    if (error > tally->worst_tile_error || window->tile == tally->worst_tile) {
        tally->worst_tile = window->tile;
        tally->worst_tile_error = error;
    }
    tally->windows++;
    tally->checked += checked;
    tally->max_error = MAX(tally->max_error, error);
    tally->largest_state = MAX(tally->largest_state, gap->reference_largest);
    /* Rounding is in proportion to the state, which at rest under gravity is all pressure. */
    const double rms_state = sqrt(gap->reference_squares / cells);
    tally->largest_rms = MAX(tally->largest_rms, MAX(pace.rms_speed, rms_state));
    trace_add(&tally->trace, window->end, error);

    for (int axis = 0; axis < 3; axis++)
        tally->drift_sums[axis] +=
            findings->received.sum[FIELD_UX + axis] - findings->replayed.sum[FIELD_UX + axis];
    tally->drift_sums[DRIFT_ENERGY] +=
        findings->received.sum[FIELD_ENERGY] - findings->replayed.sum[FIELD_ENERGY];
    tally->drift_checked += checked;
    remember_until(tally, window->end, pace.damping);
}

static bool conserves_momentum(const struct problem *problem, int axis)
{
    bool conserves = problem->grid.periodic[axis] && !problem->geometry;
    for (int across = 0; across < 3; across++)
        for (int side = 0; side < 2; side++) {
            const enum boundary_type type = problem->boundaries[across][side].type;
            conserves = conserves && type != BOUNDARY_WALL && type != BOUNDARY_INLET;
        }
    return conserves;
}

double tally_drift(const struct tally *tally, const struct problem *problem)
{
    if (tally->drift_checked == 0)
        return 0;
    const double steps = (double)(tally->drift_end - tally->drift_start);
    double momentum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double bias = tally->drift_sums[axis] / tally->drift_checked;
        momentum = hypot(momentum,
                         bias * (conserves_momentum(problem, axis) ? steps : tally->drift_memory));
    }
    const double energy =
        fabs(tally->drift_sums[DRIFT_ENERGY]) / tally->drift_checked * tally->drift_memory;
    const double scale = MAX(problem->discrete.force_step, tally->largest_rms);
    return MAX(relative_error(momentum, scale), relative_error(energy, scale * scale));
}

void tally_restart_drift(struct tally *tally, int64_t step)
{
    tally->drift_start = tally->drift_end = step;
    tally->drift_checked = tally->drift_memory = 0;
    memset(tally->drift_sums, 0, sizeof tally->drift_sums);
}

#define TALLY_FORMAT "{s:I, s:f, s:f, s:f, s:f, s:I, s:I, s:[ffff], s:f, s:f, s:I, s:I, s:f, s:o}"

json_t *tally_save(const struct tally *tally)
{
    const double *sums = tally->drift_sums;
    return json_pack(
        TALLY_FORMAT, "windows", tally->windows, "checked", tally->checked, "max_error",
        tally->max_error, "largest_state", tally->largest_state, "largest_rms", tally->largest_rms,
        "drift_start", tally->drift_start, "drift_end", tally->drift_end, "drift_sums", sums[0],
        sums[1], sums[2], sums[3], "drift_checked", tally->drift_checked, "drift_memory",
        tally->drift_memory, "turn", tally->turn, "worst_tile", tally->worst_tile,
        "worst_tile_error", tally->worst_tile_error, "trace", trace_save(&tally->trace));
}

bool tally_restore(struct tally *tally, const json_t *saved)
{
    double *sums = tally->drift_sums;
    json_t *trace = NULL;
    return json_unpack((json_t *)saved, TALLY_FORMAT, "windows", &tally->windows, "checked",
                       &tally->checked, "max_error", &tally->max_error, "largest_state",
                       &tally->largest_state, "largest_rms", &tally->largest_rms, "drift_start",
                       &tally->drift_start, "drift_end", &tally->drift_end, "drift_sums", &sums[0],
                       &sums[1], &sums[2], &sums[3], "drift_checked", &tally->drift_checked,
                       "drift_memory", &tally->drift_memory, "turn", &tally->turn, "worst_tile",
                       &tally->worst_tile, "worst_tile_error", &tally->worst_tile_error, "trace",
                       &trace) == 0 &&
           tally->turn >= 0 && tally->worst_tile >= 0 && trace_restore(&tally->trace, trace);
}
