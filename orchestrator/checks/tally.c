#include "orchestrator/checks/tally.h"

#include <math.h>
#include <string.h>

#include "support/common.h"
#include "support/json.h"

struct located_error tally_error(const struct tally *tally, const struct system *system,
                                 const struct replay_findings *findings, const double *scales)
{
    double least[ORCH_MAX_GROUPS];
    for (int group = 0; group < system->group_count; group++)
        least[group] =
            MAX(MAX(scales[group], tally->largest_state[group]), findings->replayed.largest[group]);
    return state_error(system, &findings->difference, least);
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

static int drift_sum_count(const struct system *system)
{
    return system->total_count ? system->total_count : system->components[VIEW_STATE];
}

static orch_total drift_total(const struct system *system, int index)
{
    return system->total_count
               ? system->totals[index]
               : (orch_total){.group = system_quantity(system, VIEW_STATE, index), .power = 1};
}

static void remember_until(struct tally *tally, int64_t step, double damping)
{
    const double steps = (double)(step - tally->drift_end);
    const double lost = -expm1(-damping * steps);
    tally->drift_memory += damping > 0 ? lost * (1 / damping - tally->drift_memory) : steps;
    tally->drift_end = step;
}

void tally_add(struct tally *tally, const struct system *system, const struct replay *replay,
               double error, const orch_summary *domain)
{
    const struct window *window = &replay->window;
    const struct replay_findings *findings = &replay->findings;
    const double cells = (double)region_cells(&replay->tile.core);
    const double checked = cells * (double)(window->end - window->start);

    tally->turn += !is_revisit(tally);
    if (error > tally->worst_tile_error || window->tile == tally->worst_tile) {
        tally->worst_tile = window->tile;
        tally->worst_tile_error = error;
    }
    tally->windows++;
    tally->checked += checked;
    tally->max_error = MAX(tally->max_error, error);
    trace_add(&tally->trace, window->end, error);

    /* Rounding is in proportion to the values stored, whatever the model makes of them. */
    for (int group = 0; group < system->group_count; group++) {
        const struct gap *gap = &findings->difference.gaps[group];
        const double rms = MAX(domain->rms[group], sqrt(gap->reference_squares / cells));
        tally->largest_state[group] = MAX(tally->largest_state[group], gap->reference_largest);
        tally->largest_rms[group] = MAX(tally->largest_rms[group], rms);
    }

    for (int index = 0; index < drift_sum_count(system); index++)
        tally->drift_sums[index] += system->total_count ? findings->received.totals[index] -
                                                              findings->replayed.totals[index]
                                                        : findings->component_sums[index];
    tally->drift_checked += checked;
    remember_until(tally, window->end,
                   MAX(domain->damping, 1 / system->description.relaxation_steps));
}

static double drift_of(const struct tally *tally, const struct system *system, int group, int power)
{
    const double steps = (double)(tally->drift_end - tally->drift_start);
    double size = 0;
    for (int index = 0; index < drift_sum_count(system); index++) {
        const orch_total total = drift_total(system, index);
        const double bias = tally->drift_sums[index] / tally->drift_checked;
        if (total.group == group && total.power == power)
            size = hypot(size, bias * (total.conserved ? steps : tally->drift_memory));
    }
    const double scale = MAX(system->groups[group].scale, tally->largest_rms[group]);
    return relative_error(size, pow(scale, power));
}

double tally_drift(const struct tally *tally, const struct system *system)
{
    if (tally->drift_checked == 0)
        return 0;
    double drift = 0;
    for (int index = 0; index < system->total_count; index++)
        drift = fmax(drift, drift_of(tally, system, system->totals[index].group,
                                     system->totals[index].power));
    for (int group = 0; system->total_count == 0 && group < system->group_count; group++)
        drift = fmax(drift, drift_of(tally, system, group, 1));
    return drift;
}

void tally_restart_drift(struct tally *tally, int64_t step)
{
    tally->drift_start = tally->drift_end = step;
    tally->drift_checked = tally->drift_memory = 0;
    memset(tally->drift_sums, 0, sizeof tally->drift_sums);
}

#define TALLY_FORMAT "{s:I, s:f, s:f, s:I, s:I, s:f, s:f, s:I, s:I, s:f}"

json_t *tally_save(const struct tally *tally, const struct system *system)
{
    json_t *saved = json_pack(
        TALLY_FORMAT, "windows", tally->windows, "checked", tally->checked, "max_error",
        tally->max_error, "drift_start", tally->drift_start, "drift_end", tally->drift_end,
        "drift_checked", tally->drift_checked, "drift_memory", tally->drift_memory, "turn",
        tally->turn, "worst_tile", tally->worst_tile, "worst_tile_error", tally->worst_tile_error);
    json_object_set_new(saved, "largest_state", group_figures_json(system, tally->largest_state));
    json_object_set_new(saved, "largest_rms", group_figures_json(system, tally->largest_rms));
    json_object_set_new(saved, "drift_sums",
                        json_figures(tally->drift_sums, drift_sum_count(system)));
    json_object_set_new(saved, "trace", trace_save(&tally->trace));
    return saved;
}

bool tally_restore(struct tally *tally, const struct system *system, const json_t *saved)
{
    return json_unpack((json_t *)saved, TALLY_FORMAT, "windows", &tally->windows, "checked",
                       &tally->checked, "max_error", &tally->max_error, "drift_start",
                       &tally->drift_start, "drift_end", &tally->drift_end, "drift_checked",
                       &tally->drift_checked, "drift_memory", &tally->drift_memory, "turn",
                       &tally->turn, "worst_tile", &tally->worst_tile, "worst_tile_error",
                       &tally->worst_tile_error) == 0 &&
           tally->turn >= 0 && tally->worst_tile >= 0 &&
           group_figures_read(system, json_at(saved, "largest_state"), tally->largest_state) &&
           group_figures_read(system, json_at(saved, "largest_rms"), tally->largest_rms) &&
           json_read_figures(json_at(saved, "drift_sums"), tally->drift_sums,
                             drift_sum_count(system)) &&
           trace_restore(&tally->trace, json_at(saved, "trace"));
}
