/* Assignment has two passes. The first gives each role a device (role_devices.c). The second
 * chooses tiers (role_tiers.c), once it is known whether the CPU is whole or in halves. */
#include "policies/roles.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "policies/role_devices.h"
#include "policies/routes.h"

static status apply_tiers(struct assignment_draft *draft, orch_error *error)
{
    const char *list = draft->request->tiers;
    struct list_name name;
    for (int role = 0; next_name(&list, &name); role++) {
        if (role == draft->policy->role_count)
            return draft_refuse_too_many(draft, "--tiers", draft->request->tiers, error);
        draft->roles[role].tiers.count = 1;
        if (!tier_from_name(name.text, &draft->roles[role].tiers.tiers[0]))
            return FAIL(error, STATUS_BAD_INPUT,
                        "--tiers: there is no tier \"%s\"; choose from " TIER_CHOICES, name.text);
    }
    return STATUS_OK;
}

status roles_keep_possible_tiers(struct tier_list *tiers, const char *model, unsigned lacking,
                                 orch_error *error)
{
    const struct tier_list all = *tiers;
    tiers->count = 0;
    for (int index = 0; index < all.count; index++)
        if (!(lacking >> all.tiers[index] & 1))
            tiers->tiers[tiers->count++] = all.tiers[index];
    if (tiers->count > 0)
        return STATUS_OK;
    error_set(error, "the model \"%s\" has no tier %s. Give --tiers from", model,
              tier_name(all.tiers[0]));
    for (int tier = 0, listed = 0; tier < TIER_COUNT; tier++)
        if (!(lacking >> tier & 1))
            error_set(error, "%s%s %s", error->message, listed++ ? "," : "",
                      tier_name((orch_tier)tier));
    return STATUS_BAD_INPUT;
}

static double default_tolerance(const struct assignment_draft *draft)
{
    double tolerance = 1e-10;
    for (int role = 0; role < draft->policy->role_count; role++) {
        const orch_tier first = draft->roles[role].tiers.tiers[0];
        tolerance = fmax(tolerance, first == TIER_F16S ? 1e-2 : first == TIER_F32 ? 1e-5 : 0);
    }
    return tolerance;
}

static double digits_of_tier(orch_tier tier)
{
    return tier == TIER_F16S ? 2 : tier == TIER_F32 ? 3 : 9;
}

/* --tiers can lower what is asked, but not raise it. */
static double default_digits(const struct assignment_draft *draft)
{
    return fmin(digits_of_tier(draft->policy->roles[0].tiers.tiers[0]),
                digits_of_tier(draft->roles[0].tiers.tiers[0]));
}

static void set_limits(struct assignment_draft *draft, struct assignment *assignment)
{
    const struct policy_validation *validate = &draft->policy->validate;
    draft->tolerance = validate->tolerance > 0 ? validate->tolerance : default_tolerance(draft);
    assignment->tolerance = draft->tolerance;
    assignment->max_drift =
        validate->max_drift > 0 ? validate->max_drift : fmin(100 * draft->tolerance, 1e-2);
    assignment->digits = validate->digits == POLICY_AUTO ? default_digits(draft) : validate->digits;
}

/* The memory that other lanes need on this lane's device: that of the largest tier for a lane whose
 * tiers are chosen, and of the smallest for one whose tiers are not. */
static double memory_of_others(const struct assignment_draft *draft,
                               const struct assignment *assignment, int index)
{
    double sum = 0;
    for (int i = 0; i < draft->count; i++) {
        const struct lane_choice *other = &draft->choices[i];
        if (i == index || !machine_same_memory(&other->candidate->device,
                                               &draft->choices[index].candidate->device))
            continue;
        const struct role_placement placement =
            draft_placement(draft, other->role, other->candidate);
        const struct tier_list *tiers =
            i < index ? &assignment->lanes[i].tiers : &placement.role->tiers;
        double bytes = NAN;
        for (int t = 0; t < tiers->count; t++)
            bytes = (i < index ? fmax : fmin)(bytes, placement_memory(&placement, tiers->tiers[t]));
        sum += bytes;
    }
    return sum;
}

static void advise_on_memory(const struct role_placement *placement, int lanes, struct text *advice)
{
    const struct machine_device *device = &placement->candidate->device;
    const double taken = device->memory_bytes - placement->memory_bytes;
    if (taken > 0)
        text_add(advice, " The other lane takes %s of the same memory.", format_bytes(taken).text);
    if (device->memory_held_bytes > device->memory_free_bytes)
        text_add(advice, " Other programs hold about %s, most of the card; nvidia-smi lists them.",
                 format_bytes(device->memory_held_bytes).text);
    bool wide = true;
    for (int i = 0; i < placement->role->tiers.count; i++)
        wide &= tier_bytes(placement->role->tiers.tiers[i]) > tier_bytes(TIER_F32);
    text_add(advice, " The case is too large: use fewer %s%s%s or a device with more memory.",
             placement->request->size_key, wide ? ", a smaller tier (--tiers f32)" : "",
             lanes > 1 ? ", fewer lanes (--policy single)" : "");
}

static void refuse_role(const struct role_placement *placement, int lanes, status failure,
                        struct text *why_not, orch_error *error)
{
    const struct machine_device *device = &placement->candidate->device;
    const char *size_key = placement->request->size_key;
    if (failure == STATUS_BAD_INPUT)
        advise_on_memory(placement, lanes, why_not);
    else
        text_add(why_not,
                 " Choose other --tiers or --devices; `orchestrate devices` shows what works.");
    error_set(error, "%s (%s) cannot take the %s role.%s", device->id, device->name,
              placement->role->name, text_string(why_not));
    if (failure == STATUS_BAD_INPUT)
        error_blame_key(error, size_key);
}

static status fill_lane(struct assignment_draft *draft, int index, struct assignment *assignment,
                        orch_error *error)
{
    struct lane_choice *choice = &draft->choices[index];
    struct assigned_lane *lane = &assignment->lanes[index];
    *lane = (struct assigned_lane){choice->role, choice->candidate->device};
    struct role_placement placement = draft_placement(draft, choice->role, choice->candidate);
    placement.memory_bytes =
        fmax(0, placement.memory_bytes - memory_of_others(draft, assignment, index));

    struct text why_not = {0};
    const status possible = placement_possible_tiers(&placement, &lane->tiers, &why_not);
    if (possible != STATUS_OK)
        refuse_role(&placement, draft->count, possible, &why_not, error);
    text_free(&why_not);
    TRY(possible);
    TRY(placement_choose_tiers(&placement, &lane->tiers, &choice->reason, error));
    const char *reason = text_string(&choice->reason);
    snprintf(lane->reason, sizeof lane->reason, "%s", reason + (*reason == ' '));
    return STATUS_OK;
}

/* NULL if the model names none of the policy's, or if --tiers has the last word. */
static const struct workload *routed_workload(const struct assignment_draft *draft)
{
    const struct assignment_request *request = draft->request;
    const struct policy *policy = draft->policy;
    for (int index = 0; request->workload && !request->tiers && index < policy->workload_count;
         index++)
        if (strcmp(policy->workloads[index].name, request->workload) == 0)
            return &policy->workloads[index];
    return NULL;
}

/* The first role starts in the tier that the workload is routed to on its device, and may still
 * escalate to f64. An ensemble's members all follow the first device's route. */
static status follow_route(struct assignment_draft *draft, const struct workload *workload,
                           orch_error *error)
{
    struct lane_choice *choice = &draft->choices[0];
    const struct machine_device *device = &choice->candidate->device;
    const unsigned lacking = draft->request->lacking_tiers;
    const struct route route = route_workload(workload, device, lacking);
    if (!route.exists)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the model \"%s\" has no tier for its workload %s on %s: %s",
                    draft->request->model, workload->name, device->id, route.reason);
    const bool may_escalate = draft->policy->mode == MODE_SPLIT && !(lacking >> TIER_F64 & 1) &&
                              !workload->fma_sensitive && route.tier != TIER_F64;
    draft->roles[0].tiers = (struct tier_list){1 + may_escalate, {route.tier, TIER_F64}};
    draft->roles[0].order = ORDER_LISTED;
    text_add(&choice->reason, " The workload %s is routed to %s here: %s.", workload->name,
             tier_name(route.tier), route.reason);
    return STATUS_OK;
}

static status assign(struct assignment_draft *draft, struct assignment *assignment,
                     orch_error *error)
{
    const struct policy *policy = draft->policy;
    TRY(apply_tiers(draft, error));
    for (int role = 0; role < policy->role_count; role++)
        TRY(roles_keep_possible_tiers(&draft->roles[role].tiers, draft->request->model,
                                      draft->request->lacking_tiers, error));
    set_limits(draft, assignment);
    TRY(draft_choose_devices(draft, error));
    const struct workload *workload = routed_workload(draft);
    if (workload) {
        TRY(follow_route(draft, workload, error));
        set_limits(draft, assignment);
    } else if (draft->request->workload && !draft->request->tiers) {
        text_add(&draft->choices[0].reason, " The policy has no route for the workload %s.",
                 draft->request->workload);
    }
    for (int i = 0; i < draft->count; i++)
        TRY(fill_lane(draft, i, assignment, error));

    assignment->count = draft->count;
    return STATUS_OK;
}

status roles_choose_share_tiers(const struct policy *policy, const char *tiers,
                                struct assignment *assignment, orch_error *error)
{
    struct policy checked = *policy;
    checked.roles[1] = (struct policy_role){.tiers = {1, {TIER_F64}}};
    checked.role_count = policy->validate.given ? 2 : 1;
    struct assignment_draft draft = {.policy = &checked,
                                     .request = &(struct assignment_request){.tiers = tiers}};
    memcpy(draft.roles, checked.roles, sizeof draft.roles);
    TRY(apply_tiers(&draft, error));
    set_limits(&draft, assignment);
    assignment->count = checked.role_count;
    for (int role = 0; role < assignment->count; role++)
        assignment->lanes[role] =
            (struct assigned_lane){.role = role, .tiers = draft.roles[role].tiers};
    return STATUS_OK;
}

status roles_assign(const struct policy *policy, const struct machine *machine,
                    const struct assignment_request *request, struct assignment *assignment,
                    orch_warnings *warnings, orch_error *error)
{
    struct assignment_draft draft = {.policy = policy,
                                     .request = request,
                                     .machine = machine,
                                     .count = policy->role_count,
                                     .warnings = warnings};
    memcpy(draft.roles, policy->roles, sizeof draft.roles);
    for (int role = 0; role < policy->role_count; role++)
        draft.choices[role].role = role;
    assignment->count = 0;
    const status result = assign(&draft, assignment, error);
    draft_free(&draft);
    return result;
}
