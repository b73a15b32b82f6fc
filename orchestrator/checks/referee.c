#include "orchestrator/checks/referee.h"

#include <math.h>

#include "orchestrator/plan/memory.h"

bool host_has_room(const struct plan *plan, const orch_box *box, orch_tier tier)
{
    return system_cost(&plan->run_case.system, box, tier, true).bytes <= host_bytes_left(plan) / 2;
}

status referee_open(struct referee *referee, const struct plan *plan, const struct system *system,
                    orch_tier tier, orch_error *error)
{
    struct machine_device host;
    TRY(machine_find(&plan->machine, "cpu", &host, error));
    TRY(worker_open(&referee->worker, &host, system, error));
    referee->lane = lane_make(&referee->worker, system, tier, NULL);
    return STATUS_OK;
}

void referee_close(struct referee *referee)
{
    if (referee->lane.worker)
        lane_call(&referee->lane, lane_dismantle, NULL, &(orch_error){0});
    worker_close(&referee->worker);
}

bool contrasting_tier(const struct system *system, orch_tier tier, orch_tier *other, double *share)
{
    const double own = tier_traits(tier).roundoff, single = tier_traits(TIER_F32).roundoff;
    *other = own < single ? TIER_F32 : TIER_F64;
    *share = MIN(own / single, 1);
    return system->description.tiers >> *other & 1;
}

static double magnitude(double value)
{
    return isnan(value) ? INFINITY : fabs(value);
}

static void compare_line(const struct saved_state *state, const struct saved_state *reference,
                         size_t first, int length, double *gap, double *largest)
{
    for (size_t index = first; index < first + (size_t)length; index++) {
        const double right = tier_get(reference->tier, reference->values, index);
        *gap = MAX(*gap, magnitude(tier_get(state->tier, state->values, index) - right));
        *largest = MAX(*largest, magnitude(right));
    }
}

struct state_gaps states_compare(const struct system *system, const orch_region *held,
                                 const orch_region *compared, const struct saved_state *state,
                                 const struct saved_state *reference)
{
    const int components = system->components[VIEW_STATE];
    struct state_gaps found = {0};
    for (int64_t row = 0; row < region_rows(compared); row++) {
        const int64_t y = compared->lower[1] - held->lower[1] + row % compared->size[1];
        const int64_t z = compared->lower[2] - held->lower[2] + row / compared->size[1];
        for (int component = 0; component < components; component++) {
            const int group = system_quantity(system, VIEW_STATE, component);
            const int64_t line = (z * held->size[1] + y) * components + component;
            compare_line(state, reference,
                         (size_t)(line * held->size[0] + compared->lower[0] - held->lower[0]),
                         compared->size[0], &found.gaps[group], &found.largest[group]);
        }
    }
    return found;
}

static status step_in_both(struct lane *lane, struct state_store *store, struct saved_state *start,
                           int64_t until, struct saved_state ends[2], orch_error *error)
{
    for (struct saved_state *end = ends; end < ends + 2; end++) {
        lane->tier = end->tier;
        TRY(state_adopt(lane, start, error));
        TRY(lane_call(lane, lane_advance, &until, error));
        TRY(states_save(store, lane, 1, end, error));
    }
    return STATUS_OK;
}

status referee_measure_rounding(const struct check *check, struct saved_state *start, int64_t until,
                                orch_tier tier, struct state_gaps *rounding, orch_error *error)
{
    const struct system *system = check_system(check);
    const orch_box domain = grid_box(&system->grid);
    struct saved_state ends[2] = {{.tier = tier}};
    double share;
    *rounding = (struct state_gaps){0};
    if (!contrasting_tier(system, tier, &ends[1].tier, &share) ||
        !host_has_room(check->plan, &domain, TIER_F64))
        return STATUS_OK;

    struct referee referee = {0};
    status result = referee_open(&referee, check->plan, system, tier, error);
    referee.lane.index = 1; /* a case may give the first lane less precision than its tier has */
    if (result == STATUS_OK)
        result = step_in_both(&referee.lane, check->store, start, until, ends, error);
    if (result == STATUS_OK)
        *rounding = states_compare(system, &domain.region, &domain.region, ends, ends + 1);
    for (int group = 0; group < system->group_count; group++)
        rounding->gaps[group] *= share;
    states_free(check->store, ends, 2);
    referee_close(&referee);
    return result;
}
