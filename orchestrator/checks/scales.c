#include "orchestrator/checks/scales.h"

#include <math.h>

#include "support/common.h"
#include "support/json.h"

bool lane_scales(const struct lane *lane, double scales[ORCH_MAX_GROUPS])
{
    bool lacking = false;
    for (int index = 0; index < lane->system->group_count; index++) {
        const orch_group *group = &lane->system->groups[index];
        scales[index] = MAX(lane->recorder.summary.largest[index], group->scale);
        lacking |= !group->derived && scales[index] == 0;
    }
    return lacking;
}

double relative_error(double gap, double scale)
{
    if (gap == 0)
        return 0;
    return isfinite(gap) && isfinite(scale) && scale > 0 ? gap / scale : INFINITY;
}

struct located_error state_error(const struct system *system, const struct difference *difference,
                                 const double *least_scales)
{
    struct located_error worst = {.error = -1};
    for (int group = 0; group < system->group_count; group++) {
        const struct gap *gap = &difference->gaps[group];
        const double error =
            relative_error(gap->largest, MAX(least_scales[group], gap->reference_largest));
        if (!system->groups[group].derived && error > worst.error)
            worst =
                (struct located_error){error, {gap->cell[0], gap->cell[1], gap->cell[2]}, group};
    }
    return worst;
}

json_t *group_figures_json(const struct system *system, const double *figures)
{
    double judged[ORCH_MAX_GROUPS];
    int count = 0;
    for (int group = 0; group < system->group_count; group++)
        if (!system->groups[group].derived)
            judged[count++] = figures[group];
    return count == 1 ? json_figure(judged[0]) : json_figures(judged, count);
}

bool group_figures_read(const struct system *system, const json_t *saved, double *figures)
{
    size_t count = 0;
    for (int group = 0; group < system->group_count; group++) {
        if (system->groups[group].derived)
            continue;
        const json_t *figure = json_is_array(saved) ? json_array_get(saved, count) : saved;
        if (!json_is_number(figure))
            return false;
        figures[group] = json_number_value(figure);
        count++;
    }
    return count == (json_is_array(saved) ? json_array_size(saved) : 1);
}
