/* Reads policy files. */
#include "policies/policy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policies/shipped.h"
#include "policies/words.h"
#include "support/config.h"
#include "support/files.h"
#include "support/spelling.h"
#include "support/text.h"

const char *const mode_words[] = {"single", "split", "redundant", "ensemble", "share", NULL};
const char *const preference_words[] = {"fastest", "throttled", "unthrottled", NULL};
const char *const order_words[] = {"listed", "fastest", NULL};
const char *const on_failure_words[] = {"recover", "stop", NULL};
static const char *const transport_words[] = {"auto", "nccl", "peer", "host", NULL};

#define VALIDATE_KEYS(prefix)                                                                      \
    prefix "tolerance", prefix "max_drift", prefix "window", prefix "every", prefix "tile",        \
        prefix "digits", prefix "shadow", prefix "snapshot_memory", prefix "on_failure",           \
        prefix "guard"

// clang-format off
static const char *const validate_keys[] = {VALIDATE_KEYS(""), NULL};
static const char *const policy_keys[] = {
    "mode", "throttle_threshold", "order", "link.transport", VALIDATE_KEYS("validate."),
    "roles.*.name", "roles.*.prefer", "roles.*.tiers", "roles.*.order", "roles.*.device",
    "workloads.*.name", "workloads.*.digits", "workloads.*.fma_sensitive",
    "workloads.*.transcendentals", "workloads.*.throughput_bound", "workloads.*.intensity", NULL};
// clang-format on

static const int64_t most_steps = 1000000000000;

/* The file, and the shipped ones that supply what it leaves out. */
struct policy_documents {
    struct config *policy, *roles, *workloads;
};

const char *mode_name(enum mode mode)
{
    return mode_words[mode];
}

/* Names go into tables and the resolved policy as they are. */
static status read_name(const struct setting *from, const char *path, char *name, size_t capacity,
                        orch_error *error)
{
    const char *given = NULL;
    TRY(setting_string(from, path, &given, error));
    if (!given)
        return STATUS_OK;
    bool plain = *given && strlen(given) < capacity;
    for (const char *letter = given; *letter; letter++)
        plain &= (unsigned char)*letter >= ' ' && *letter != '"' && *letter != '\\';
    if (!plain)
        return REFUSE(from, path, error,
                      "%s must be 1 to %zu bytes on one line, without quotes or backslashes", path,
                      capacity - 1);
    snprintf(name, capacity, "%s", given);
    return STATUS_OK;
}

static status read_tiers(const struct setting *role, struct tier_list *tiers, orch_error *error)
{
    const char *names[TIER_COUNT + 1] = {0};
    for (int tier = 0; tier < TIER_COUNT; tier++)
        names[tier] = tier_name((orch_tier)tier);
    TRY(setting_require(role, "tiers", "tiers = [\"df64\", \"f64\"];", error));
    const struct setting *list = setting_find(role, "tiers");
    const bool lone = setting_kind(list) == SETTING_STRING;
    if (!lone)
        TRY(setting_list(role, "tiers", 1, TIER_COUNT, &list, error));
    for (int i = 0; i < (lone ? 1 : setting_count(list)); i++) {
        int tier = 0;
        TRY(setting_choice(lone ? list : setting_entry(list, i), "", names, &tier, error));
        for (int earlier = 0; earlier < i; earlier++)
            if ((int)tiers->tiers[earlier] == tier)
                return REFUSE(role, "tiers", error, "the tier %s is listed twice", names[tier]);
        tiers->tiers[tiers->count++] = (orch_tier)tier;
    }
    return STATUS_OK;
}

static status read_role(const struct setting *root, const struct setting *entry, int index,
                        struct policy_role *role, orch_error *error)
{
    snprintf(role->name, sizeof role->name, "%s", index == 0 ? "throughput" : "validator");
    TRY(read_name(entry, "name", role->name, sizeof role->name, error));
    TRY(read_name(entry, "device", role->device, sizeof role->device, error));
    int prefer = PREFER_FASTEST, order = ORDER_LISTED;
    TRY(setting_choice(entry, "prefer", preference_words, &prefer, error));
    TRY(setting_choice(entry, "order", order_words, &order, error));
    if (!setting_find(entry, "order") || setting_override_number(setting_find(root, "order")))
        TRY(setting_choice(root, "order", order_words, &order, error));
    role->prefer = (enum preference)prefer;
    role->order = (enum tier_order)order;
    return read_tiers(entry, &role->tiers, error);
}

static status parse_shipped(int index, struct config **config, orch_error *error)
{
    char name[POLICY_NAME_BYTES];
    snprintf(name, sizeof name, "policy %s", shipped_policy_names[index]);
    const char *text = shipped_policy_texts[index];
    return config_from_text(name, text, strlen(text), config, error);
}

/* A file without roles has those of the shipped policy for its mode, or with no mode, of `auto`. */
static status read_roles(struct policy_documents *documents, struct policy *policy,
                         orch_error *error)
{
    const struct setting *root = config_root(documents->policy), *source = root;
    if (!setting_find(root, "roles")) {
        const char *shipped = setting_find(root, "mode") ? mode_name(policy->mode) : "auto";
        TRY(parse_shipped(find_word(shipped, shipped_policy_names), &documents->roles, error));
        source = config_root(documents->roles);
    }
    policy->role_count = policy->mode == MODE_SPLIT || policy->mode == MODE_REDUNDANT ? 2 : 1;
    const struct setting *list = setting_find(source, "roles");
    if (setting_count(list) != policy->role_count)
        return REFUSE(root, "roles", error, "%s mode has %s, but `roles` lists %d",
                      mode_name(policy->mode), policy->role_count == 1 ? "one role" : "two roles",
                      setting_count(list));
    for (int i = 0; i < policy->role_count; i++)
        TRY(read_role(root, setting_entry(list, i), i, &policy->roles[i], error));
    return STATUS_OK;
}

static status read_workload(const struct setting *entry, struct workload *workload,
                            orch_error *error)
{
    *workload = (struct workload){.digits = 12, .intensity = INFINITY};
    TRY(setting_require(entry, "name", "name = \"my-solver\";", error));
    TRY(read_name(entry, "name", workload->name, sizeof workload->name, error));
    TRY(setting_number(entry, "digits", (struct range){0, 16, true}, &workload->digits, error));
    TRY(setting_boolean(entry, "fma_sensitive", &workload->fma_sensitive, error));
    TRY(setting_boolean(entry, "transcendentals", &workload->transcendentals, error));
    TRY(setting_boolean(entry, "throughput_bound", &workload->throughput_bound, error));
    return setting_number(entry, "intensity", POSITIVE, &workload->intensity, error);
}

static status read_workloads(struct policy_documents *documents, struct policy *policy,
                             orch_error *error)
{
    const struct setting *source = config_root(documents->policy), *list = NULL;
    if (!setting_find(source, "workloads")) {
        TRY(config_from_text("workloads.cfg", shipped_workloads, strlen(shipped_workloads),
                             &documents->workloads, error));
        source = config_root(documents->workloads);
    }
    TRY(setting_list(source, "workloads", 1, MAX_WORKLOADS, &list, error));
    policy->workload_count = setting_count(list);
    for (int i = 0; i < policy->workload_count; i++) {
        TRY(read_workload(setting_entry(list, i), &policy->workloads[i], error));
        for (int earlier = 0; earlier < i; earlier++)
            if (same_word(policy->workloads[earlier].name, policy->workloads[i].name))
                return REFUSE(setting_entry(list, i), "name", error,
                              "there are two workloads named \"%s\"", policy->workloads[i].name);
    }
    return STATUS_OK;
}

/* Sets *automatic if the key is "auto", and leaves a number to the caller. */
static status read_auto(const struct setting *group, const char *key, bool *automatic,
                        orch_error *error)
{
    const struct setting *setting = setting_find(group, key);
    *automatic = setting_is_word(setting, "auto");
    if (setting_kind(setting) == SETTING_STRING && !*automatic)
        return REFUSE(group, key, error, "validate.%s must be a number or \"auto\"", key);
    return STATUS_OK;
}

static status read_count_or_auto(const struct setting *group, const char *key, int64_t lowest,
                                 int64_t highest, int64_t *value, orch_error *error)
{
    bool automatic = false;
    TRY(read_auto(group, key, &automatic, error));
    if (!automatic)
        return setting_integer(group, key, lowest, highest, value, error);
    *value = POLICY_AUTO;
    return STATUS_OK;
}

static status read_amount_or_auto(const struct setting *group, const char *key, double most,
                                  double *amount, orch_error *error)
{
    bool automatic = false;
    TRY(read_auto(group, key, &automatic, error));
    if (automatic) {
        *amount = POLICY_AUTO;
        return STATUS_OK;
    }
    TRY(setting_number(group, key, NOT_NEGATIVE, amount, error));
    if (*amount > most)
        return REFUSE(group, key, error, "validate.%s must be from 0 to %g, or \"auto\"", key,
                      most);
    return STATUS_OK;
}

static status read_validation(const struct setting *group, struct policy_validation *validate,
                              orch_error *error)
{
    if (!group)
        return STATUS_OK;
    if (setting_kind(group) != SETTING_GROUP)
        return REFUSE(group, "", error, "validate must be a group, such as { window = 20; }");
    TRY(setting_check_keys(group, validate_keys, error));
    TRY(setting_number(group, "tolerance", POSITIVE, &validate->tolerance, error));
    TRY(setting_number(group, "max_drift", POSITIVE, &validate->max_drift, error));
    TRY(setting_integer(group, "window", 1, 1000000, &validate->window, error));
    TRY(read_count_or_auto(group, "every", 1, most_steps, &validate->every, error));
    TRY(read_count_or_auto(group, "tile", 0, 1000000, &validate->tile, error));
    TRY(read_amount_or_auto(group, "digits", 15, &validate->digits, error));
    TRY(read_amount_or_auto(group, "shadow", 1, &validate->shadow, error));
    TRY(read_amount_or_auto(group, "snapshot_memory", INFINITY, &validate->snapshot_memory, error));
    TRY(setting_boolean(group, "guard", &validate->guard, error));
    int on_failure = (int)validate->on_failure;
    TRY(setting_choice(group, "on_failure", on_failure_words, &on_failure, error));
    validate->on_failure = (enum on_failure)on_failure;
    return STATUS_OK;
}

static status read_validations(const struct setting *root, const struct config *case_config,
                               enum mode mode, struct policy_validation *validate,
                               orch_error *error)
{
    *validate = (struct policy_validation){.window = 20,
                                           .every = POLICY_AUTO,
                                           .tile = POLICY_AUTO,
                                           .digits = POLICY_AUTO,
                                           .shadow = POLICY_AUTO,
                                           .snapshot_memory = POLICY_AUTO};
    const struct setting *own = setting_find(root, "validate");
    const struct setting *cases = setting_find(config_root(case_config), "validate");
    validate->given = own || cases;
    validate->guard = mode == MODE_SHARE ? validate->given : mode != MODE_SINGLE;
    TRY(read_validation(own, validate, error));
    TRY(read_validation(cases, validate, error));
    if (validate->every == POLICY_AUTO || validate->every >= validate->window)
        return STATUS_OK;
    const struct setting *last =
        setting_find(cases, "every") || setting_find(cases, "window") ? cases : own;
    return REFUSE(last, setting_find(last, "every") ? "every" : "window", error,
                  "windows of %lld steps cannot start every %lld steps; raise validate.every, or "
                  "lower validate.window (equal values give full coverage)",
                  (long long)validate->window, (long long)validate->every);
}

static status refuse_name(const char *name, orch_error *error)
{
    struct text names = {0};
    for (int i = 0; shipped_policy_names[i]; i++)
        text_add(&names, "%s, ", shipped_policy_names[i]);
    const int nearest = nearest_word(name, shipped_policy_names);
    if (nearest >= 0)
        error_set(error, "there is no policy \"%s\"; did you mean \"%s\"?", name,
                  shipped_policy_names[nearest]);
    else
        error_set(error, "there is no policy \"%s\"; choose from %sor give a file's path", name,
                  text_string(&names));
    text_free(&names);
    return STATUS_BAD_INPUT;
}

static status parse_source(const struct policy_source *source, struct config **config,
                           struct policy *policy, orch_error *error)
{
    const char *name = source->name ? source->name : "auto";
    if (source->text) {
        snprintf(policy->name, sizeof policy->name, "%s", name);
        return config_from_text("the recalled policy", source->text, strlen(source->text), config,
                                error);
    }
    const int shipped = find_word(name, shipped_policy_names);
    if (shipped < 0 && !strpbrk(name, "./") && access(name, F_OK) != 0)
        return refuse_name(name, error);
    char *stem = path_stem(shipped >= 0 ? shipped_policy_names[shipped] : name);
    if (!stem)
        return OUT_OF_MEMORY(error);
    snprintf(policy->name, sizeof policy->name, "%s", stem);
    free(stem);
    return shipped >= 0 ? parse_shipped(shipped, config, error)
                        : config_from_file(name, config, error);
}

static status read_documents(const struct policy_source *source, struct policy_documents *documents,
                             struct policy *policy, orch_error *error)
{
    TRY(parse_source(source, &documents->policy, policy, error));
    if (setting_count(config_root(documents->policy)) == 0) /* probably a mistake */
        TRY(setting_require(config_root(documents->policy), "mode", "mode = \"split\";", error));
    for (int i = 0; i < source->override_count; i++)
        TRY(config_override(documents->policy, source->overrides[i], error));
    const struct setting *root = config_root(documents->policy);
    TRY(setting_check_keys(root, policy_keys, error));

    int mode = MODE_SPLIT, transport = 0;
    TRY(setting_choice(root, "mode", mode_words, &mode, error));
    policy->mode = (enum mode)mode;
    TRY(setting_choice(root, "link.transport", transport_words, &transport, error));
    snprintf(policy->transport, sizeof policy->transport, "%s", transport_words[transport]);
    TRY(setting_number(root, "throttle_threshold", POSITIVE, &policy->throttle_threshold, error));
    TRY(read_roles(documents, policy, error));
    TRY(read_validations(root, source->case_config, policy->mode, &policy->validate, error));
    return read_workloads(documents, policy, error);
}

status policy_read(const struct policy_source *source, struct policy *policy, orch_error *error)
{
    *policy = (struct policy){.throttle_threshold = 8};
    struct policy_documents documents = {0};
    const status result = read_documents(source, &documents, policy, error);
    config_free(documents.policy);
    config_free(documents.roles);
    config_free(documents.workloads);
    return result;
}
