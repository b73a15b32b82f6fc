#include "orchestrator/plan/plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/boxes/parallel.h"
#include "orchestrator/plan/abilities.h"
#include "orchestrator/plan/coarse_grids.h"
#include "orchestrator/plan/headroom.h"
#include "orchestrator/plan/memory.h"
#include "orchestrator/plan/model_trial.h"
#include "orchestrator/plan/recall.h"
#include "orchestrator/plan/shadowing.h"
#include "orchestrator/plan/windows.h"
#include "support/common.h"
#include "support/spelling.h"

static status read_policy(struct plan *plan, const struct request *request,
                          const struct recall *recall, orch_error *error)
{
    const orch_options *options = &request->options;
    const char **overrides = calloc((size_t)options->override_count + 1, sizeof *overrides);
    if (!overrides)
        return OUT_OF_MEMORY(error);
    struct policy_source source = {options->policy, overrides, 0, plan->run_case.settings.given};
    if (!source.name && *recall->name) {
        source.name = recall->name;
        source.text = recall->text;
    }
    for (int index = 0; index < options->override_count; index++)
        if (!case_owns_override(options->overrides[index]))
            overrides[source.override_count++] = options->overrides[index];
    const status result = policy_read(&source, &plan->policy, error);
    free(overrides);
    return result;
}

static status read_case(struct plan *plan, struct request *request, const struct recall *recall,
                        orch_error *error)
{
    const orch_options *options = &request->options;
    struct case_source source = {request->case_path,      options->case_text, options->overrides,
                                 options->override_count, request->models,    request->coarsening};
    source.first_defaults = recall_first_defaults(recall, source);
    return case_read(&source, &plan->run_case, &request->warnings, error);
}

static status read_case_and_policy(struct plan *plan, struct request *request, orch_error *error)
{
    struct recall recall;
    status result = recall_read(&request->options, &recall, error);
    if (result == STATUS_OK)
        result = read_case(plan, request, &recall, error);
    if (result == STATUS_OK)
        result = read_policy(plan, request, &recall, error);
    if (result == STATUS_OK)
        recall_options(&recall, &plan->policy, request);
    free(recall.text);
    return result;
}

static status read_variation(struct plan *plan, const char *vary, orch_error *error)
{
    static const char *const names[] = {"mirror-x", "mirror-y", "mirror-z", NULL};
    plan->mirror_axis = vary ? find_word(vary, names) : NO_AXIS;
    if (!vary)
        return STATUS_OK;
    if (plan->mirror_axis < 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "--vary takes mirror-x, mirror-y or mirror-z, not \"%s\"", vary);
    if (plan->mirror_axis >= plan->run_case.system.grid.dimensions)
        return FAIL(error, STATUS_BAD_INPUT, "--vary %s needs a %d-D case", vary,
                    plan->mirror_axis + 1);
    if (plan->policy.mode != MODE_REDUNDANT)
        return FAIL(error, STATUS_BAD_INPUT, "--vary needs redundant mode: add --policy redundant");
    return STATUS_OK;
}

static status count_lanes(struct plan *plan, const orch_options *options, orch_error *error)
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

status plan_read(struct plan *plan, struct request *request, orch_error *error)
{
    const orch_options *options = &request->options;
    parallel_limit_threads(options->threads);
    TRY(read_case_and_policy(plan, request, error));
    if (!link_transport_from_name(plan->policy.transport, &plan->transport))
        return FAIL(error, STATUS_BAD_INPUT, "no link transport is called \"%s\"",
                    plan->policy.transport);
    TRY(read_variation(plan, options->vary, error));
    TRY(count_lanes(plan, options, error));
    TRY(abilities_check(plan, options, error));
    coarse_grids_choose(&plan->run_case, request, &plan->study);

    if (options->inject)
        TRY(injection_parse(options->inject, &plan->injection, error));
    for (int flip = 0; flip < plan->injection.count; flip++)
        if (plan->injection.flips[flip].lane >= plan->lane_count)
            return FAIL(error, STATUS_BAD_INPUT,
                        "--inject: lanes count from 0, and this policy has %d", plan->lane_count);
    return sharing_begin(plan, request, error);
}

static status find_machine(struct plan *plan, struct request *request, const char *lost_devices,
                           orch_error *error)
{
    const orch_options *options = &request->options;
    plan->rates = (struct rates){&plan->run_case.system, plan->run_case.schedule.steps,
                                 .estimate = options->machine != NULL};
    if (options->machine)
        return machine_read(options->machine, &plan->machine, error);

    const struct machine_request asked = {
        .devices = !system_runs_on_cards(&plan->run_case.system) ? "cpu"
                   : lost_devices                                ? NULL
                                                                 : options->devices,
        .also = options->devices,
        .lost_devices = lost_devices,
        .probe_program = options->probe_program,
        .threads = options->threads,
        .recalibrate = options->recalibrate,
    };
    return machine_measure(&asked, &plan->machine, &request->warnings, error);
}

static bool machine_has(const struct machine *machine, const char *name)
{
    struct machine_device device;
    orch_error ignored;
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
                           orch_tier tier)
{
    const struct plan *plan = context;
    const struct tiling smallest = windows_smallest_tiling(plan);
    return role_memory(plan, role, device, tier, &smallest, TIER_F64).total;
}

static status kernel_rate(void *context, const struct machine_device *device, orch_tier tier,
                          double *rate, orch_error *error)
{
    struct plan *plan = context;
    return rates_get(&plan->rates, device, tier, rate, error);
}

static status estimated_rate(void *context, const struct machine_device *device, orch_tier tier,
                             double *rate, orch_error *error)
{
    (void)error;
    const struct plan *plan = context;
    *rate = rates_estimate(&plan->run_case.system, device, tier);
    return STATUS_OK;
}

static status assign_roles(struct plan *plan, struct request *request, const char *lost_devices,
                           orch_error *error)
{
    const bool small = rates_case_is_small(&plan->run_case.system, &plan->machine);
    struct assignment_request asked = {
        .devices = request->options.devices,
        .tiers = request->options.tiers,
        .model = plan->run_case.system.model->name,
        .lacking_tiers = ~plan->run_case.system.description.tiers,
        .workload = plan->run_case.system.description.workload,
        .size_key = plan_size_key(plan),
        .memory_bytes = least_memory,
        .rate = small ? estimated_rate : kernel_rate,
        .estimate = estimated_rate,
        .context = plan,
        .rates_are_estimates = small || plan->rates.estimate,
    };
    struct text remaining = {0};
    if (lost_devices) {
        drop_absent_devices(plan, asked.devices, &remaining);
        asked.devices = remaining.characters;
    }
    headroom_set_aside(plan, asked.devices);
    const status result = plan->policy.mode == MODE_SHARE
                              ? sharing_place(plan, request, asked.devices, error)
                              : roles_assign(&plan->policy, &plan->machine, &asked,
                                             &plan->assignment, &request->warnings, error);
    text_free(&remaining);
    if (result == STATUS_BAD_INPUT && *error->key)
        case_blame(&plan->run_case, error->key, error);
    return result;
}

static bool has_room_for_a_member(const struct plan *plan, const int *counts, int index)
{
    const struct machine_device *device = &plan->assignment.lanes[index].device;
    double bytes = 0;
    for (int other = 0; other < plan->assignment.count; other++) {
        const struct assigned_lane *assigned = &plan->assignment.lanes[other];
        const int members = counts[other] + (other == index);
        if (members > 0 && machine_same_memory(&assigned->device, device))
            bytes += members_memory(plan, assigned, members);
    }
    return bytes <= device->memory_bytes;
}

/* Each member goes to the device that would then finish first, among those that have room. */
static status spread_members(struct plan *plan, orch_error *error)
{
    int counts[MAX_LANES] = {0};
    for (int member = 0; member < plan->lane_count; member++) {
        double soonest = INFINITY;
        for (int index = 0; index < plan->assignment.count; index++) {
            const struct assigned_lane *assigned = &plan->assignment.lanes[index];
            double rate = 1;
            if (plan->assignment.count > 1)
                TRY(rates_get(&plan->rates, &assigned->device, assigned->tiers.tiers[0], &rate,
                              error));
            const double finish = (counts[index] + 1) / rate;
            if (finish < soonest && has_room_for_a_member(plan, counts, index)) {
                soonest = finish;
                plan->assigned_to[member] = index;
            }
        }
        if (isinf(soonest))
            return FAIL(error, STATUS_BAD_INPUT,
                        "the devices have memory for %d of the %d members, which all run at once. "
                        "Lower --members or %s",
                        member, plan->lane_count, plan_size_key(plan));
        counts[plan->assigned_to[member]]++;
    }
    return STATUS_OK;
}

static status inspect(struct plan *plan, struct request *request, orch_error *error)
{
    struct system *system = &plan->run_case.system;
    if (!system->model->inspect)
        return STATUS_OK;
    return system->model->inspect(system->config, &plan->run_case.settings, &request->warnings,
                                  &system->description, error);
}

static bool is_tried(const struct plan *plan, orch_warnings *warnings)
{
    if (plan->run_case.system.description.tested || plan->rates.estimate)
        return false;
    if (model_trial_fits(plan))
        return true;
    orch_warn(warnings,
              "the case is too large for a trial of the model's rules; try a smaller one first");
    return false;
}

status plan_place(struct plan *plan, struct request *request, const char *lost_devices,
                  orch_error *error)
{
    TRY(find_machine(plan, request, lost_devices, error));
    abilities_narrow_machine(plan, request->options.devices);
    const bool tried = is_tried(plan, &request->warnings);
    if (tried) {
        TRY(inspect(plan, request, error));
        TRY(model_trial(plan, request, error));
    }
    TRY(assign_roles(plan, request, lost_devices, error));
    if (plan_only_serves(plan))
        return STATUS_OK;
    plan->assigned_to[1] = 1;
    if (plan->policy.mode == MODE_ENSEMBLE)
        TRY(spread_members(plan, error));
    if (plan_has_validator(plan)) {
        shadowing_place(plan);
        windows_plan(plan);
    }
    plan->snapshot_budget = snapshot_budget(plan);

    if (!tried)
        TRY(inspect(plan, request, error));
    const struct injection *injection = &plan->injection;
    for (const struct flip *flip = injection->flips; flip < injection->flips + injection->count;
         flip++)
        TRY(flip_check(flip, &plan->run_case.system, plan->run_case.schedule.steps,
                       plan_lane(plan, flip->lane)->tiers.tiers[0], plan->policy.validate.guard,
                       error));
    return STATUS_OK;
}

status plan_rate(struct plan *plan, int lane, double *rate, orch_error *error)
{
    const struct assigned_lane *assigned = plan_lane(plan, lane);
    const struct sharing *sharing = &plan->sharing;
    if (lane > 0 || plan->policy.mode != MODE_SHARE)
        return rates_get(&plan->rates, &assigned->device, assigned->tiers.tiers[0], rate, error);
    *rate = (double)grid_cells(&plan->run_case.system.grid) /
            slabs_step_seconds(&sharing->problem, sharing->offers, sharing->offer_count);
    return STATUS_OK;
}

void plan_free(struct plan *plan, status result, orch_error *error)
{
    sharing_end(&plan->sharing, result, error);
    machine_free(&plan->machine);
    case_free(&plan->run_case);
}

struct short_text plan_device_at(const struct plan *plan, int lane, const int cell[3])
{
    if (lane == 0 && plan->policy.mode == MODE_SHARE)
        return sharing_device_at(&plan->sharing,
                                 cell[grid_plane_axis(&plan->run_case.system.grid)]);
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%s", plan_lane(plan, lane)->device.id);
    return name;
}

const char *plan_only_card(const struct plan *plan)
{
    const struct machine_device *first = &plan_lane(plan, 0)->device;
    for (int lane = 1; lane < plan->lane_count; lane++)
        if (strcmp(plan_lane(plan, lane)->device.id, first->id) != 0)
            return NULL;
    return plan->lane_count > 1 && !first->capabilities.is_host ? first->id : NULL;
}

bool plan_keeps_snapshots(const struct plan *plan)
{
    for (int lane = 0; lane < plan->lane_count; lane++)
        if (!plan_lane(plan, lane)->device.capabilities.is_host)
            return true;
    for (int slab = 0; slab < plan->sharing.slab_count && plan->sharing.ranks.count < 2; slab++)
        if (!sharing_slab(&plan->sharing, slab)->device.capabilities.is_host)
            return true;
    const bool guarded = plan->policy.validate.guard && plan->run_case.system.model->guard;
    return plan->policy.mode == MODE_REDUNDANT ||
           ((plan_has_validator(plan) || guarded) &&
            plan->policy.validate.on_failure == ON_FAILURE_RECOVER);
}

status plan_tier_advice(struct plan *plan, struct text *advice, orch_error *error)
{
    const struct machine_device *device = &plan_lane(plan, 0)->device;
    const orch_tier tier = plan_lane(plan, 0)->tiers.tiers[0];
    const orch_tier other = tier == TIER_DF64 ? TIER_F64 : TIER_DF64;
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
