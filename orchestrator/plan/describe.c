#include "orchestrator/plan/describe.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/plan/memory.h"
#include "support/common.h"
#include "support/json.h"

static json_t *lane_json(const struct plan *plan, int lane)
{
    const struct cast_lane *cast = plan_cast(plan, lane);
    json_t *tiers = json_array();
    for (int index = 0; index < cast->tiers.count; index++)
        json_array_append_new(tiers, json_string(tier_name(cast->tiers.tiers[index])));
    return json_pack("{s:o, s:s, s:o, s:s, s:o, s:o, s:I}", "role",
                     json_text(plan_role(plan, lane)), "device", cast->device.id, "name",
                     json_text(cast->device.name), "tier", tier_name(cast->tiers.tiers[0]), "tiers",
                     tiers, "reason", json_text(cast->reason), "memory_bytes",
                     (json_int_t)lane_memory(plan, lane).total);
}

static double reynolds_number(const struct flow_case *flow_case)
{
    const struct problem *problem = &flow_case->problem;
    return flow_case->reference_given
               ? problem->reference.velocity * problem->reference.length / problem->viscosity
               : NAN;
}

void plan_add_json(const struct plan *plan, json_t *object)
{
    const struct flow_case *flow_case = &plan->flow_case;
    const struct problem *problem = &flow_case->problem;
    const struct grid *grid = &problem->grid;
    json_t *lanes = json_array();
    for (int lane = 0; lane < plan->lane_count; lane++)
        json_array_append_new(lanes, lane_json(plan, lane));

    json_object_set_new(object, "version", json_string(orch_version()));
    json_object_set_new(object, "case", json_text(flow_case->name));
    json_object_set_new(object, "policy", json_text(plan->policy.name));
    json_object_set_new(object, "mode", json_string(mode_name(plan->policy.mode)));
    json_object_set_new(object, "solver", json_string(problem->solver->name));
    json_object_set_new(object, "cells", json_integer(grid_cells(grid)));
    json_object_set_new(object, "grid", json_integers(grid->cells, grid->dimensions));
    json_object_set_new(object, "spacing", json_figures(grid->spacing, grid->dimensions));
    json_object_set_new(object, "dx", json_figure(grid->spacing[0]));
    json_object_set_new(object, "steps", json_integer(flow_case->steps));
    json_object_set_new(object, "time",
                        json_figure((double)flow_case->steps * problem->discrete.dt));
    json_object_set_new(object, "dt", json_figure(problem->discrete.dt));
    json_object_set_new(object, "tau", json_figure(problem->discrete.tau));
    json_object_set_new(object, "mach", json_figure(problem->discrete.mach));
    json_object_set_new(object, "courant", json_figure(problem->discrete.courant));
    json_object_set_new(object, "reynolds", json_figure(reynolds_number(flow_case)));
    json_object_set_new(object, "lanes", lanes);
    json_object_set_new(object, "one_card", json_pack("s?", plan_only_card(plan)));
    json_object_set_new(object, "geometry",
                        problem->geometry ? survey_json(&plan->survey) : json_null());
}

json_t *plan_validation_json(const struct plan *plan)
{
    const struct policy_validation *validate = &plan->policy.validate;
    const struct tile tile = tiling_largest(&plan->tiling);
    return json_pack(
        "{s:I, s:o, s:o, s:I, s:f, s:f}", "window", (json_int_t)validate->window, "every",
        validate->every == POLICY_AUTO ? json_string("auto") : json_integer(validate->every),
        "tile", json_integers(tile.core.size, plan->tiling.grid.dimensions), "tiles",
        (json_int_t)tiling_count(&plan->tiling), "tolerance", plan->casting.tolerance, "max_drift",
        plan->casting.max_drift);
}
