#include "policies/role_devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct role_placement draft_placement(const struct assignment_draft *draft, int role,
                                      struct candidate_device *candidate)
{
    return (struct role_placement){.request = draft->request,
                                   .role = &draft->roles[role],
                                   .role_index = role,
                                   .tolerance = draft->tolerance,
                                   .candidate = candidate,
                                   .memory_bytes = candidate->device.memory_bytes};
}

status draft_refuse_too_many(const struct assignment_draft *draft, const char *option,
                             const char *list, orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s %s names too many: the policy %s has %s", option, list,
                draft->policy->name, draft->policy->role_count == 1 ? "one role" : "two roles");
}

static status list_candidates(struct assignment_draft *draft, orch_error *error)
{
    const struct machine *machine = draft->machine;
    draft->candidates = calloc((size_t)machine->count + 2, sizeof *draft->candidates);
    if (!draft->candidates)
        return OUT_OF_MEMORY(error);
    draft->halves = draft->candidates + machine->count;
    for (int i = 0; i < machine->count; i++) {
        draft->candidates[i].device = machine->devices[i];
        if (machine->devices[i].capabilities.is_host) {
            draft->cpu = &draft->candidates[i];
            TRY(machine_find(machine, "cpu:0", &draft->halves[0].device, error));
            TRY(machine_find(machine, "cpu:1", &draft->halves[1].device, error));
        }
    }
    return STATUS_OK;
}

static bool on_cpu(const struct lane_choice *choice)
{
    return choice->candidate && choice->candidate->device.capabilities.is_host;
}

static bool is_taken(const struct assignment_draft *draft, const struct candidate_device *candidate)
{
    for (int i = 0; i < draft->count; i++) {
        const struct candidate_device *other = draft->choices[i].candidate;
        if (other == candidate ||
            (on_cpu(&draft->choices[i]) && candidate->device.capabilities.is_host &&
             (other == draft->cpu || candidate == draft->cpu)))
            return true;
    }
    return false;
}

static status take_named_device(struct assignment_draft *draft, struct lane_choice *choice,
                                const char *name, const char *by, orch_error *error)
{
    struct machine_device device;
    TRY(machine_find(draft->machine, name, &device, error));
    if (*device.unusable)
        return FAIL(error, STATUS_BAD_INPUT, "%s (%s) cannot be used: %s", device.id, device.name,
                    device.unusable);
    struct candidate_device *candidate = draft->candidates;
    while (strcmp(candidate->device.id, device.id) != 0)
        candidate++;
    const bool again = is_taken(draft, candidate);
    if (again && device.capabilities.is_host)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s would serve two lanes, but each needs a device of its own; the CPU's "
                    "halves are cpu:0 and cpu:1",
                    device.id);
    choice->candidate = candidate;
    text_add(&choice->reason, " Named by %s%s.", by,
             again ? ", and shares the card's memory and time with another lane" : "");
    return STATUS_OK;
}

/* This comes first, so that no role chooses a device that is named for a later one. */
static status take_named_devices(struct assignment_draft *draft, orch_error *error)
{
    const bool ensemble = draft->policy->mode == MODE_ENSEMBLE;
    const char *list = draft->request->devices;
    struct list_name name;
    for (int i = 0; next_name(&list, &name); i++) {
        if (i == draft->count && (!ensemble || i == MAX_LANES))
            return draft_refuse_too_many(draft, "--devices", draft->request->devices, error);
        draft->count += i == draft->count;
        TRY(take_named_device(draft, &draft->choices[i], name.text, "--devices", error));
    }
    for (int role = 0; role < draft->policy->role_count; role++) {
        list = draft->roles[role].device;
        if (*list && !draft->choices[role].candidate && next_name(&list, &name))
            TRY(take_named_device(draft, &draft->choices[role], name.text, "the policy", error));
    }
    return STATUS_OK;
}

static bool is_preferred(const struct assignment_draft *draft, int role,
                         const struct candidate_device *card)
{
    const double ratio = card->device.throttle_ratio, limit = draft->policy->throttle_threshold;
    const enum preference prefer = draft->roles[role].prefer;
    /* The ratio is NaN if the card's FP64 does not work, which counts as throttled. */
    return prefer == PREFER_FASTEST || (prefer == PREFER_UNTHROTTLED) == (ratio <= limit);
}

/* With --devices, a role that it leaves open goes to the CPU, never to a card that was not
 * named. */
static bool is_free_card(const struct assignment_draft *draft,
                         const struct candidate_device *candidate)
{
    return !candidate->device.capabilities.is_host && !draft->request->devices &&
           !is_taken(draft, candidate);
}

static bool can_take_role(const struct assignment_draft *draft, int role,
                          struct candidate_device *card, bool warn)
{
    const struct role_placement placement = draft_placement(draft, role, card);
    struct tier_list tiers;
    struct text why_not = {0};
    const bool able = placement_possible_tiers(&placement, &tiers, &why_not) == STATUS_OK;
    if (!able && warn && *card->device.unusable)
        orch_warn(draft->warnings, "%s (%s) cannot be used: %s", card->device.id, card->device.name,
                  card->device.unusable);
    else if (!able && warn)
        orch_warn(draft->warnings, "%s (%s) is passed over for the %s role.%s", card->device.id,
                  card->device.name, draft->roles[role].name, text_string(&why_not));
    text_free(&why_not);
    return able;
}

static status starting_rate(const struct assignment_draft *draft, int role,
                            struct candidate_device *card, double *rate, orch_error *error)
{
    const struct role_placement placement = draft_placement(draft, role, card);
    struct tier_list tiers;
    struct text ignored = {0};
    const status chosen = placement_choose_tiers(&placement, &tiers, &ignored, error);
    text_free(&ignored);
    TRY(chosen);
    return placement_rate(&placement, tiers.tiers[0], rate, error);
}

/* Cards come in bus order, and a later one must be clearly faster to displace an earlier. */
static status pick_fastest(const struct assignment_draft *draft, struct lane_choice *choice,
                           struct candidate_device **cards, int count, orch_error *error)
{
    double best = 0;
    for (int i = 0; i < count; i++) {
        double rate = 1;
        if (count > 1)
            TRY(starting_rate(draft, choice->role, cards[i], &rate, error));
        if (i == 0 || equal_speed_ratio * rate > best) {
            choice->candidate = cards[i];
            best = rate;
        }
    }
    return STATUS_OK;
}

static void explain_card(const struct assignment_draft *draft, struct lane_choice *choice,
                         int eligible)
{
    const struct machine_device *card = &choice->candidate->device;
    const enum preference prefer = draft->roles[choice->role].prefer;
    const bool preferred = is_preferred(draft, choice->role, choice->candidate);
    const char *kind = prefer == PREFER_THROTTLED ? "throttled" : "unthrottled";
    if (prefer != PREFER_FASTEST && preferred)
        text_add(&choice->reason, " It is %s, as this role prefers", kind);
    else if (prefer != PREFER_FASTEST)
        text_add(&choice->reason, " No %s GPU is available, and any GPU comes before the CPU",
                 kind);
    if (prefer != PREFER_FASTEST && !isnan(card->throttle_ratio))
        text_add(&choice->reason, " (its FP64 takes %.1f times as long as FP32).",
                 card->throttle_ratio);
    else if (prefer != PREFER_FASTEST)
        text_add(&choice->reason, " (it lacks a working FP64 or FP32).");
    if (eligible > 1)
        text_add(&choice->reason, " It is the fastest of %d GPUs that could take the role.",
                 eligible);
    else if (prefer == PREFER_FASTEST)
        text_add(&choice->reason, " It is the only GPU that can take the role.");
}

/* Leaves the lane without a device if no card will do. */
static status choose_card(const struct assignment_draft *draft, struct lane_choice *choice,
                          orch_error *error)
{
    struct candidate_device *cards[MAX_LANES];
    int count = 0;
    for (int preferred = 1; preferred >= 0 && count == 0; preferred--)
        for (struct candidate_device *card = draft->candidates;
             card < draft->halves && count < MAX_LANES; card++)
            if (is_free_card(draft, card) && is_preferred(draft, choice->role, card) == preferred &&
                can_take_role(draft, choice->role, card, true))
                cards[count++] = card;
    TRY(pick_fastest(draft, choice, cards, count, error));
    if (count > 0)
        explain_card(draft, choice, count);
    return STATUS_OK;
}

static status fall_back_on_cpu(struct assignment_draft *draft, int index, orch_error *error)
{
    struct lane_choice *choice = &draft->choices[index];
    if (!draft->cpu)
        return FAIL(error, STATUS_BAD_INPUT,
                    "no GPU can take the %s role, and the machine lists no \"cpu\"",
                    draft->roles[choice->role].name);
    text_add(&choice->reason, draft->request->devices     ? " --devices names none for this role"
                              : draft->machine->count > 1 ? " No GPU is left that can take the role"
                                                          : " There is no GPU");
    struct lane_choice *other = draft->count == 2 ? &draft->choices[1 - index] : NULL;
    if (!other || !on_cpu(other)) {
        choice->candidate = draft->cpu;
        text_add(&choice->reason, ", so the CPU takes it.");
        return STATUS_OK;
    }
    if (other->candidate == draft->cpu) {
        other->candidate = &draft->halves[1 - index];
        text_add(&other->reason, " It has half the cores.");
    }
    choice->candidate = &draft->halves[other->candidate == &draft->halves[0]];
    text_add(&choice->reason, ", so it has the other half of the CPU.");
    return STATUS_OK;
}

/* Every further card that can run a member, the fastest first, and then the CPU. */
static status add_ensemble_devices(struct assignment_draft *draft, orch_error *error)
{
    while (draft->count < MAX_LANES && !on_cpu(&draft->choices[draft->count - 1])) {
        struct lane_choice *choice = &draft->choices[draft->count];
        TRY(choose_card(draft, choice, error));
        if (!choice->candidate && (!draft->cpu || !can_take_role(draft, 0, draft->cpu, false)))
            break;
        choice->candidate = choice->candidate ? choice->candidate : draft->cpu;
        text_free(&choice->reason);
        text_add(&choice->reason, " Members are spread over every device that can run one.");
        draft->count++;
    }
    return STATUS_OK;
}

status draft_choose_devices(struct assignment_draft *draft, orch_error *error)
{
    TRY(list_candidates(draft, error));
    TRY(take_named_devices(draft, error));
    const bool named = draft->choices[0].candidate;
    for (int i = 0; i < draft->count; i++) {
        if (!draft->choices[i].candidate)
            TRY(choose_card(draft, &draft->choices[i], error));
        if (!draft->choices[i].candidate)
            TRY(fall_back_on_cpu(draft, i, error));
    }
    if (draft->policy->mode == MODE_ENSEMBLE && !named)
        TRY(add_ensemble_devices(draft, error));
    return STATUS_OK;
}

void draft_free(struct assignment_draft *draft)
{
    for (int i = 0; i < MAX_LANES; i++)
        text_free(&draft->choices[i].reason);
    free(draft->candidates);
}
