#include "orchestrator/plan/plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "orchestrator/plan/headroom.h"
#include "orchestrator/plan/memory.h"
#include "orchestrator/plan/windows.h"
#include "physics/parallel.h"
#include "support/common.h"
#include "support/spelling.h"

static status read_policy(struct plan *plan, struct command *command)
{
    const orch_options *options = &command->options;
    const char **overrides = calloc((size_t)options->override_count + 1, sizeof *overrides);
    if (!overrides)
        return OUT_OF_MEMORY(&command->error);
    struct policy_source source = {options->policy, overrides, 0, plan->flow_case.config};
    for (int index = 0; index < options->override_count; index++)
        if (!case_owns_override(options->overrides[index]))
            overrides[source.override_count++] = options->overrides[index];
    const status result = policy_read(&source, &plan->policy, &command->error);
    free(overrides);
    return result;
}

static status read_variation(struct plan *plan, const char *vary, struct error *error)
{
    static const char *const names[] = {"mirror-x", "mirror-y", "mirror-z", NULL};
    plan->mirror_axis = vary ? find_word(vary, names) : NO_AXIS;
    if (!vary)
        return STATUS_OK;
    if (plan->mirror_axis < 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "--vary takes mirror-x, mirror-y or mirror-z, not \"%s\"", vary);
    if (plan->mirror_axis >= plan->flow_case.problem.grid.dimensions)
        return FAIL(error, STATUS_BAD_INPUT, "--vary %s needs a 3-D case", vary);
    if (plan->policy.mode != MODE_REDUNDANT)
        return FAIL(error, STATUS_BAD_INPUT, "--vary needs redundant mode: add --policy redundant");
    return STATUS_OK;
}

static status count_lanes(struct plan *plan, const orch_options *options, struct error *error)
{
    const bool shared = plan->policy.mode == MODE_SHARE;
    plan->lane_count = plan->policy.role_count + (shared && plan->policy.validate.given);
    if (plan->policy.mode == MODE_ENSEMBLE) {
        plan->lane_count = options->members ? options->members : DEFAULT_MEMBERS;
        if (plan->lane_count < 2 || plan->lane_count > MAX_MEMBERS)
            return FAIL(error, STATUS_BAD_INPUT, "--members must be from 2 to %d", MAX_MEMBERS);
    } else if (options->members || options->seed) {
        return FAIL(error, STATUS_BAD_INPUT,
                    "--members and --seed need ensemble mode: add --policy ensemble");
    }
    plan->moving = plan->policy.mode == MODE_SPLIT || shared ? 1 : plan->lane_count;
    return STATUS_OK;
}

status plan_read(struct plan *plan, struct command *command)
{
    const orch_options *options = &command->options;
    struct error *error = &command->error;
    parallel_limit_threads(options->threads);
    TRY(case_read(command->case_path, options->overrides, options->override_count, &plan->flow_case,
                  &command->warnings, error));
    TRY(read_policy(plan, command));
    if (!link_transport_from_name(plan->policy.transport, &plan->transport))
        return FAIL(error, STATUS_BAD_INPUT, "no link transport is called \"%s\"",
                    plan->policy.transport);
    TRY(read_variation(plan, options->vary, error));
    TRY(count_lanes(plan, options, error));

    plan->has_drill = options->inject != NULL;
    if (plan->has_drill)
        TRY(drill_parse(options->inject, &plan->drill, error));
    if (plan->drill.lane >= plan->lane_count)
        return FAIL(error, STATUS_BAD_INPUT, "--inject: lanes count from 0, and this policy has %d",
                    plan->lane_count);
    return sharing_begin(plan, command);
}

static status find_machine(struct plan *plan, struct command *command, const char *lost_devices)
{
    const orch_options *options = &command->options;
    plan->rates = (struct rates){&plan->flow_case.problem, .estimate = options->machine != NULL};
    if (options->machine)
        return machine_read(options->machine, &plan->machine, &command->error);

    const struct machine_request request = {
        .devices = lost_devices ? NULL : options->devices,
        .lost_devices = lost_devices,
        .probe_program = options->probe_program,
        .threads = options->threads,
        .recalibrate = options->recalibrate,
    };
    return machine_measure(&request, &plan->machine, &command->warnings, &command->error);
}

static bool machine_has(const struct machine *machine, const char *name)
{
    struct machine_device device;
    struct error ignored;
    return machine_find(machine, name, &device, &ignored) == STATUS_OK;
}

/* After a loss, the devices that the user named and that remain move up, and the policy fills the
 * roles that are left. */
static void drop_absent_devices(struct plan *plan, const char *named, struct text *remaining)
{
    for (int role = 0; role < plan->policy.role_count; role++)
        if (!machine_has(&plan->machine, plan->policy.roles[role].device))
            plan->policy.roles[role].device[0] = '\0';
    while (named && *named) {
        char name[sizeof plan->policy.roles->device];
        const int length = (int)strcspn(named, ",");
        snprintf(name, sizeof name, "%.*s", length, named);
        if (machine_has(&plan->machine, name))
            text_add(remaining, "%s%s", remaining->length ? "," : "", name);
        named += length + (named[length] == ',');
    }
}

static double least_memory(void *context, int role, const struct machine_device *device,
                           enum tier tier)
{
    const struct plan *plan = context;
    const struct tiling smallest = windows_smallest_tiling(plan);
    return role_memory(plan, role, device, tier, &smallest, TIER_F64).total;
}

static status kernel_rate(void *context, const struct machine_device *device, enum tier tier,
                          double *rate, struct error *error)
{
    struct plan *plan = context;
    return rates_get(&plan->rates, device, tier, rate, error);
}

static status estimated_rate(void *context, const struct machine_device *device, enum tier tier,
                             double *rate, struct error *error)
{
    (void)error;
    const struct plan *plan = context;
    *rate = rates_estimate(&plan->flow_case.problem, device, tier);
    return STATUS_OK;
}

static status cast_roles(struct plan *plan, struct command *command, const char *lost_devices)
{
    const bool small = rates_case_is_small(&plan->flow_case.problem, &plan->machine);
    struct casting_request request = {
        .devices = command->options.devices,
        .tiers = command->options.tiers,
        .without_halves = plan->flow_case.problem.solver->has_halves
                              ? NULL
                              : "only LBM has the tier f16s. Use f32, or solver = \"lbm\"",
        .size_key = PLAN_SIZE_KEY,
        .memory_bytes = least_memory,
        .rate = small ? estimated_rate : kernel_rate,
        .context = plan,
        .rates_are_estimates = small || plan->rates.estimate,
    };
    struct text remaining = {0};
    if (lost_devices) {
        drop_absent_devices(plan, request.devices, &remaining);
        request.devices = remaining.characters;
    }
    headroom_set_aside(plan, request.devices);
    const status result = plan->policy.mode == MODE_SHARE
                              ? sharing_place(plan, command, request.devices)
                              : roles_cast(&plan->policy, &plan->machine, &request, &plan->casting,
                                           &command->warnings, &command->error);
    text_free(&remaining);
    if (result == STATUS_BAD_INPUT && *command->error.key)
        case_blame(&plan->flow_case, command->error.key, &command->error);
    return result;
}

static bool has_room_for_a_member(const struct plan *plan, const int *counts, int index)
{
    const struct machine_device *device = &plan->casting.lanes[index].device;
    double bytes = 0;
    for (int other = 0; other < plan->casting.count; other++) {
        const struct cast_lane *cast = &plan->casting.lanes[other];
        const int members = counts[other] + (other == index);
        if (members > 0 && machine_same_memory(&cast->device, device))
            bytes += members_memory(plan, cast, members);
    }
    return bytes <= device->memory_bytes;
}

/* Each member goes to the device that would then finish first, among those that have room. */
static status spread_members(struct plan *plan, struct error *error)
{
    int counts[MAX_LANES] = {0};
    for (int member = 0; member < plan->lane_count; member++) {
        double soonest = INFINITY;
        for (int index = 0; index < plan->casting.count; index++) {
            const struct cast_lane *cast = &plan->casting.lanes[index];
            double rate = 1;
            if (plan->casting.count > 1)
                TRY(rates_get(&plan->rates, &cast->device, cast->tiers.tiers[0], &rate, error));
            const double finish = (counts[index] + 1) / rate;
            if (finish < soonest && has_room_for_a_member(plan, counts, index)) {
                soonest = finish;
                plan->cast_of[member] = index;
            }
        }
        if (isinf(soonest))
            return FAIL(error, STATUS_BAD_INPUT,
                        "the devices have memory for %d of the %d members, which all run at once. "
                        "Lower --members or " PLAN_SIZE_KEY,
                        member, plan->lane_count);
        counts[plan->cast_of[member]]++;
    }
    return STATUS_OK;
}

/* From inlet to outlet, or else along the force's largest periodic component. */
static int flow_axis(const struct problem *problem)
{
    int forced = NO_AXIS;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const struct boundary *ends = problem->boundaries[axis];
        if (ends[0].type >= BOUNDARY_INLET && ends[1].type >= BOUNDARY_INLET)
            return axis;
        const double *force = problem->force.constant;
        if (problem->grid.periodic[axis] && field_is_uniform(&problem->force) &&
            fabs(force[axis]) > (forced == NO_AXIS ? 0 : fabs(force[forced])))
            forced = axis;
    }
    return forced;
}

static status survey(struct plan *plan, struct command *command)
{
    const struct problem *problem = &plan->flow_case.problem;
    struct body_blame blame = {0};
    const status result =
        survey_geometry(problem->geometry, &problem->grid, flow_axis(problem), &plan->survey,
                        &blame, &command->warnings, &command->error);
    if (result == STATUS_BAD_INPUT) {
        char key[32];
        snprintf(key, sizeof key, "bodies.%d", blame.body);
        case_blame(&plan->flow_case, key, &command->error);
    }
    return result;
}

status plan_place(struct plan *plan, struct command *command, const char *lost_devices)
{
    struct error *error = &command->error;
    TRY(find_machine(plan, command, lost_devices));
    TRY(cast_roles(plan, command, lost_devices));
    if (plan_only_serves(plan))
        return STATUS_OK;
    plan->cast_of[1] = 1;
    if (plan->policy.mode == MODE_ENSEMBLE)
        TRY(spread_members(plan, error));
    if (plan_has_validator(plan))
        TRY(windows_choose_tiling(plan, error));
    plan->snapshot_budget = snapshot_budget(plan);

    TRY(survey(plan, command));
    if (plan->has_drill)
        TRY(drill_check(&plan->drill, &plan->flow_case.problem, plan->flow_case.steps,
                        plan_cast(plan, plan->drill.lane)->tiers.tiers[0], error));
    return STATUS_OK;
}

status plan_rate(struct plan *plan, int lane, double *rate, struct error *error)
{
    const struct cast_lane *cast = plan_cast(plan, lane);
    const struct sharing *sharing = &plan->sharing;
    if (lane > 0 || plan->policy.mode != MODE_SHARE)
        return rates_get(&plan->rates, &cast->device, cast->tiers.tiers[0], rate, error);
    *rate = (double)grid_cells(&plan->flow_case.problem.grid) /
            slabs_step_seconds(&sharing->problem, sharing->offers, sharing->offer_count);
    return STATUS_OK;
}

void plan_free(struct plan *plan, struct command *command, status result)
{
    sharing_end(&plan->sharing, command, result);
    machine_free(&plan->machine);
    case_free(&plan->flow_case);
}

const char *plan_only_card(const struct plan *plan)
{
    const struct machine_device *first = &plan_cast(plan, 0)->device;
    for (int lane = 1; lane < plan->lane_count; lane++)
        if (strcmp(plan_cast(plan, lane)->device.id, first->id) != 0)
            return NULL;
    return plan->lane_count > 1 && !first->capabilities.is_host ? first->id : NULL;
}

bool plan_keeps_snapshots(const struct plan *plan)
{
    for (int lane = 0; lane < plan->lane_count; lane++)
        if (!plan_cast(plan, lane)->device.capabilities.is_host)
            return true;
    for (int slab = 0; slab < plan->sharing.slab_count && plan->sharing.ranks.count < 2; slab++)
        if (!sharing_slab(&plan->sharing, slab)->device.capabilities.is_host)
            return true;
    return plan->policy.mode == MODE_REDUNDANT ||
           (plan_has_validator(plan) && plan->policy.validate.on_failure == ON_FAILURE_RECOVER);
}

status plan_tier_advice(struct plan *plan, struct text *advice, struct error *error)
{
    const struct machine_device *device = &plan_cast(plan, 0)->device;
    const enum tier tier = plan_cast(plan, 0)->tiers.tiers[0];
    const enum tier other = tier == TIER_DF64 ? TIER_F64 : TIER_DF64;
    const bool throttled = device->throttle_ratio > plan->policy.throttle_threshold;
    if (plan->policy.mode == MODE_SHARE ||
        !(tier == TIER_DF64 || (tier == TIER_F64 && throttled)) || !device->tiers[other].ok)
        return STATUS_OK;

    double own_rate, other_rate;
    TRY(rates_get(&plan->rates, device, tier, &own_rate, error));
    TRY(rates_get(&plan->rates, device, other, &other_rate, error));
    if (other_rate > 1.1 * own_rate)
        text_add(
            advice, "On %s, %s would be %.1f times as fast as %s for this case: try --tiers %s.",
            device->id, tier_name(other), other_rate / own_rate, tier_name(tier), tier_name(other));
    return STATUS_OK;
}
