/* Casting has two passes. The first gives each role a device; the second chooses tiers, once it is
 * known whether the CPU is whole or in halves. */
#include "policies/roles.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policies/role_tiers.h"

/* A lane in the making. */
struct part {
    int role;
    struct candidate *candidate;
    struct text reason;
};

struct director {
    const struct policy *policy;
    const struct assignment_request *request;
    struct policy_role roles[MAX_ROLES]; /* with --tiers applied */
    double tolerance;
    const struct machine *machine;
    struct candidate *candidates; /* the machine's devices, then the CPU's halves */
    struct candidate *cpu, *halves;
    struct part parts[MAX_LANES];
    int count;
    orch_warnings *warnings;
};

static struct audition audition_for(const struct director *director, int role,
                                    struct candidate *candidate)
{
    return (struct audition){
        director->request, &director->roles[role],        role, director->tolerance,
        candidate,         candidate->device.memory_bytes};
}

static status refuse_length(const struct director *director, const char *option, const char *list,
                            orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s %s names too many: the policy %s has %s", option, list,
                director->policy->name,
                director->policy->role_count == 1 ? "one role" : "two roles");
}

static status apply_tiers(struct director *director, orch_error *error)
{
    const char *list = director->request->tiers;
    struct list_name name;
    for (int role = 0; next_name(&list, &name); role++) {
        if (role == director->policy->role_count)
            return refuse_length(director, "--tiers", director->request->tiers, error);
        director->roles[role].tiers.count = 1;
        if (!tier_from_name(name.text, &director->roles[role].tiers.tiers[0]))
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

static double default_tolerance(const struct director *director)
{
    double tolerance = 1e-10;
    for (int role = 0; role < director->policy->role_count; role++) {
        const orch_tier first = director->roles[role].tiers.tiers[0];
        tolerance = fmax(tolerance, first == TIER_F16S ? 1e-2 : first == TIER_F32 ? 1e-5 : 0);
    }
    return tolerance;
}

static void set_limits(struct director *director, struct assignment *assignment)
{
    const struct policy_validation *validate = &director->policy->validate;
    director->tolerance =
        validate->tolerance > 0 ? validate->tolerance : default_tolerance(director);
    assignment->tolerance = director->tolerance;
    assignment->max_drift =
        validate->max_drift > 0 ? validate->max_drift : fmin(100 * director->tolerance, 1e-2);
}

static status list_candidates(struct director *director, orch_error *error)
{
    const struct machine *machine = director->machine;
    director->candidates = calloc((size_t)machine->count + 2, sizeof *director->candidates);
    if (!director->candidates)
        return OUT_OF_MEMORY(error);
    director->halves = director->candidates + machine->count;
    for (int i = 0; i < machine->count; i++) {
        director->candidates[i].device = machine->devices[i];
        if (machine->devices[i].capabilities.is_host) {
            director->cpu = &director->candidates[i];
            TRY(machine_find(machine, "cpu:0", &director->halves[0].device, error));
            TRY(machine_find(machine, "cpu:1", &director->halves[1].device, error));
        }
    }
    return STATUS_OK;
}

static bool on_cpu(const struct part *part)
{
    return part->candidate && part->candidate->device.capabilities.is_host;
}

static bool is_taken(const struct director *director, const struct candidate *candidate)
{
    for (int i = 0; i < director->count; i++) {
        const struct candidate *other = director->parts[i].candidate;
        if (other == candidate ||
            (on_cpu(&director->parts[i]) && candidate->device.capabilities.is_host &&
             (other == director->cpu || candidate == director->cpu)))
            return true;
    }
    return false;
}

static status pin(struct director *director, struct part *part, const char *name, const char *by,
                  orch_error *error)
{
    struct machine_device device;
    TRY(machine_find(director->machine, name, &device, error));
    if (*device.unusable)
        return FAIL(error, STATUS_BAD_INPUT, "%s (%s) cannot be used: %s", device.id, device.name,
                    device.unusable);
    struct candidate *candidate = director->candidates;
    while (strcmp(candidate->device.id, device.id) != 0)
        candidate++;
    const bool again = is_taken(director, candidate);
    if (again && device.capabilities.is_host)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s would serve two lanes, but each needs a device of its own; the CPU's "
                    "halves are cpu:0 and cpu:1",
                    device.id);
    part->candidate = candidate;
    text_add(&part->reason, " Named by %s%s.", by,
             again ? ", and shares the card's memory and time with another lane" : "");
    return STATUS_OK;
}

/* Before any role chooses, so that none takes what a later one is promised. */
static status pin_devices(struct director *director, orch_error *error)
{
    const bool ensemble = director->policy->mode == MODE_ENSEMBLE;
    const char *list = director->request->devices;
    struct list_name name;
    for (int i = 0; next_name(&list, &name); i++) {
        if (i == director->count && (!ensemble || i == MAX_LANES))
            return refuse_length(director, "--devices", director->request->devices, error);
        director->count += i == director->count;
        TRY(pin(director, &director->parts[i], name.text, "--devices", error));
    }
    for (int role = 0; role < director->policy->role_count; role++) {
        list = director->roles[role].device;
        if (*list && !director->parts[role].candidate && next_name(&list, &name))
            TRY(pin(director, &director->parts[role], name.text, "the policy", error));
    }
    return STATUS_OK;
}

static bool is_preferred(const struct director *director, int role, const struct candidate *card)
{
    const double ratio = card->device.throttle_ratio, limit = director->policy->throttle_threshold;
    const enum preference prefer = director->roles[role].prefer;
    /* A card with no ratio has no FP64 that works, and none is more throttled than that. */
    return prefer == PREFER_FASTEST || (prefer == PREFER_UNTHROTTLED) == (ratio <= limit);
}

/* With --devices, a role that it leaves open goes to the CPU, never to a card that was not
 * named. */
static bool is_free_card(const struct director *director, const struct candidate *candidate)
{
    return !candidate->device.capabilities.is_host && !director->request->devices &&
           !is_taken(director, candidate);
}

static bool can_play(const struct director *director, int role, struct candidate *card, bool tell)
{
    const struct audition audition = audition_for(director, role, card);
    struct tier_list tiers;
    struct text why_not = {0};
    const bool able = audition_possible_tiers(&audition, &tiers, &why_not) == STATUS_OK;
    if (!able && tell && *card->device.unusable)
        orch_warn(director->warnings, "%s (%s) cannot be used: %s", card->device.id,
                  card->device.name, card->device.unusable);
    else if (!able && tell)
        orch_warn(director->warnings, "%s (%s) is passed over for the %s role.%s", card->device.id,
                  card->device.name, director->roles[role].name, text_string(&why_not));
    text_free(&why_not);
    return able;
}

static status starting_rate(const struct director *director, int role, struct candidate *card,
                            double *rate, orch_error *error)
{
    const struct audition audition = audition_for(director, role, card);
    struct tier_list tiers;
    struct text unread = {0};
    const status chosen = audition_choose_tiers(&audition, &tiers, &unread, error);
    text_free(&unread);
    TRY(chosen);
    return audition_rate(&audition, tiers.tiers[0], rate, error);
}

/* Cards come in bus order, and a later one must be clearly faster to displace an earlier. */
static status pick_fastest(const struct director *director, struct part *part,
                           struct candidate **cards, int count, orch_error *error)
{
    double best = 0;
    for (int i = 0; i < count; i++) {
        double rate = 1;
        if (count > 1)
            TRY(starting_rate(director, part->role, cards[i], &rate, error));
        if (i == 0 || as_fast * rate > best) {
            part->candidate = cards[i];
            best = rate;
        }
    }
    return STATUS_OK;
}

static void explain_card(const struct director *director, struct part *part, int rivals)
{
    const struct machine_device *card = &part->candidate->device;
    const enum preference prefer = director->roles[part->role].prefer;
    const bool preferred = is_preferred(director, part->role, part->candidate);
    const char *kind = prefer == PREFER_THROTTLED ? "throttled" : "unthrottled";
    if (prefer != PREFER_FASTEST && preferred)
        text_add(&part->reason, " It is %s, as this role prefers", kind);
    else if (prefer != PREFER_FASTEST)
        text_add(&part->reason, " No %s GPU is available, and any GPU comes before the CPU", kind);
    if (prefer != PREFER_FASTEST && !isnan(card->throttle_ratio))
        text_add(&part->reason, " (its FP64 takes %.1f times as long as FP32).",
                 card->throttle_ratio);
    else if (prefer != PREFER_FASTEST)
        text_add(&part->reason, " (it lacks a working FP64 or FP32).");
    if (rivals > 1)
        text_add(&part->reason, " It is the fastest of %d GPUs that could take the role.", rivals);
    else if (prefer == PREFER_FASTEST)
        text_add(&part->reason, " It is the only GPU that can take the role.");
}

/* Leaves the part without a device if no card will do. */
static status choose_card(const struct director *director, struct part *part, orch_error *error)
{
    struct candidate *cards[MAX_LANES];
    int count = 0;
    for (int preferred = 1; preferred >= 0 && count == 0; preferred--)
        for (struct candidate *card = director->candidates;
             card < director->halves && count < MAX_LANES; card++)
            if (is_free_card(director, card) &&
                is_preferred(director, part->role, card) == preferred &&
                can_play(director, part->role, card, true))
                cards[count++] = card;
    TRY(pick_fastest(director, part, cards, count, error));
    if (count > 0)
        explain_card(director, part, count);
    return STATUS_OK;
}

static status fall_back_on_cpu(struct director *director, int index, orch_error *error)
{
    struct part *part = &director->parts[index];
    if (!director->cpu)
        return FAIL(error, STATUS_BAD_INPUT,
                    "no GPU can take the %s role, and the machine lists no \"cpu\"",
                    director->roles[part->role].name);
    text_add(&part->reason, director->request->devices ? " --devices names none for this role"
                            : director->machine->count > 1
                                ? " No GPU is left that can take the role"
                                : " There is no GPU");
    struct part *other = director->count == 2 ? &director->parts[1 - index] : NULL;
    if (!other || !on_cpu(other)) {
        part->candidate = director->cpu;
        text_add(&part->reason, ", so the CPU takes it.");
        return STATUS_OK;
    }
    if (other->candidate == director->cpu) {
        other->candidate = &director->halves[1 - index];
        text_add(&other->reason, " It has half the cores.");
    }
    part->candidate = &director->halves[other->candidate == &director->halves[0]];
    text_add(&part->reason, ", so it has the other half of the CPU.");
    return STATUS_OK;
}

/* Every further card that can run a member, the fastest first, and then the CPU. */
static status gather_ensemble(struct director *director, orch_error *error)
{
    while (director->count < MAX_LANES && !on_cpu(&director->parts[director->count - 1])) {
        struct part *part = &director->parts[director->count];
        TRY(choose_card(director, part, error));
        if (!part->candidate && (!director->cpu || !can_play(director, 0, director->cpu, false)))
            break;
        part->candidate = part->candidate ? part->candidate : director->cpu;
        text_free(&part->reason);
        text_add(&part->reason, " Members are spread over every device that can run one.");
        director->count++;
    }
    return STATUS_OK;
}

/* What other lanes hold of this one's memory: at most, once their tiers are chosen; else at
 * least. */
static double memory_of_others(const struct director *director, const struct assignment *assignment,
                               int index)
{
    double sum = 0;
    for (int i = 0; i < director->count; i++) {
        const struct part *other = &director->parts[i];
        if (i == index || !machine_same_memory(&other->candidate->device,
                                               &director->parts[index].candidate->device))
            continue;
        const struct audition audition = audition_for(director, other->role, other->candidate);
        const struct tier_list *tiers =
            i < index ? &assignment->lanes[i].tiers : &audition.role->tiers;
        double bytes = NAN;
        for (int t = 0; t < tiers->count; t++)
            bytes = (i < index ? fmax : fmin)(bytes, audition_memory(&audition, tiers->tiers[t]));
        sum += bytes;
    }
    return sum;
}

static void refuse_role(const struct audition *audition, status obstacle, struct text *why_not,
                        orch_error *error)
{
    const struct machine_device *device = &audition->candidate->device;
    const char *size_key = audition->request->size_key;
    if (obstacle == STATUS_BAD_INPUT)
        text_add(why_not,
                 " The case is too large: use fewer %s, a smaller tier (--tiers f32), fewer lanes "
                 "(--policy single) or a device with more memory.",
                 size_key);
    else
        text_add(why_not,
                 " Choose other --tiers or --devices; `orchestrate devices` shows what works.");
    error_set(error, "%s (%s) cannot take the %s role.%s", device->id, device->name,
              audition->role->name, text_string(why_not));
    if (obstacle == STATUS_BAD_INPUT)
        error_blame_key(error, size_key);
}

static status fill_lane(struct director *director, int index, struct assignment *assignment,
                        orch_error *error)
{
    struct part *part = &director->parts[index];
    struct assigned_lane *lane = &assignment->lanes[index];
    *lane = (struct assigned_lane){part->role, part->candidate->device};
    struct audition audition = audition_for(director, part->role, part->candidate);
    audition.memory_bytes =
        fmax(0, audition.memory_bytes - memory_of_others(director, assignment, index));

    struct text why_not = {0};
    const status possible = audition_possible_tiers(&audition, &lane->tiers, &why_not);
    if (possible != STATUS_OK)
        refuse_role(&audition, possible, &why_not, error);
    text_free(&why_not);
    TRY(possible);
    TRY(audition_choose_tiers(&audition, &lane->tiers, &part->reason, error));
    const char *reason = text_string(&part->reason);
    snprintf(lane->reason, sizeof lane->reason, "%s", reason + (*reason == ' '));
    return STATUS_OK;
}

static status assigned(struct director *director, struct assignment *assignment, orch_error *error)
{
    const struct policy *policy = director->policy;
    TRY(list_candidates(director, error));
    TRY(apply_tiers(director, error));
    for (int role = 0; role < policy->role_count; role++)
        TRY(roles_keep_possible_tiers(&director->roles[role].tiers, director->request->model,
                                      director->request->lacking_tiers, error));
    set_limits(director, assignment);
    TRY(pin_devices(director, error));
    const bool pinned = director->parts[0].candidate;
    for (int i = 0; i < director->count; i++) {
        if (!director->parts[i].candidate)
            TRY(choose_card(director, &director->parts[i], error));
        if (!director->parts[i].candidate)
            TRY(fall_back_on_cpu(director, i, error));
    }
    if (policy->mode == MODE_ENSEMBLE && !pinned)
        TRY(gather_ensemble(director, error));
    for (int i = 0; i < director->count; i++)
        TRY(fill_lane(director, i, assignment, error));

    assignment->count = director->count;
    return STATUS_OK;
}

status roles_choose_share_tiers(const struct policy *policy, const char *tiers,
                                struct assignment *assignment, orch_error *error)
{
    struct policy checked = *policy;
    checked.roles[1] = (struct policy_role){.tiers = {1, {TIER_F64}}};
    checked.role_count = policy->validate.given ? 2 : 1;
    struct director director = {.policy = &checked,
                                .request = &(struct assignment_request){.tiers = tiers}};
    memcpy(director.roles, checked.roles, sizeof director.roles);
    TRY(apply_tiers(&director, error));
    set_limits(&director, assignment);
    assignment->count = checked.role_count;
    for (int role = 0; role < assignment->count; role++)
        assignment->lanes[role] =
            (struct assigned_lane){.role = role, .tiers = director.roles[role].tiers};
    return STATUS_OK;
}

status roles_assign(const struct policy *policy, const struct machine *machine,
                    const struct assignment_request *request, struct assignment *assignment,
                    orch_warnings *warnings, orch_error *error)
{
    struct director director = {.policy = policy,
                                .request = request,
                                .machine = machine,
                                .count = policy->role_count,
                                .warnings = warnings};
    memcpy(director.roles, policy->roles, sizeof director.roles);
    for (int role = 0; role < policy->role_count; role++)
        director.parts[role].role = role;
    assignment->count = 0;
    const status result = assigned(&director, assignment, error);
    for (int i = 0; i < MAX_LANES; i++)
        text_free(&director.parts[i].reason);
    free(director.candidates);
    return result;
}
