#include "orchestrator/plan/recall.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/store/checkpoint.h"
#include "orchestrator/store/file_names.h"
#include "support/common.h"
#include "support/files.h"
#include "support/json.h"

#define OPTION(name) "\n#   --" name " "

enum { MAX_POLICY_BYTES = 1 << 20 };

char *recall_text(const struct plan *plan, const orch_options *options)
{
    struct policy policy = plan->policy;
    struct text text = {0};
    text_add(&text, "# The policy as it was run, with these options:" OPTION("policy") "%.*s",
             (int)strcspn(policy.name, "\r\n"), policy.name);
    const char *tiers = options->tiers;
    struct list_name name;
    orch_tier tier;
    for (int role = 0; next_name(&tiers, &name) && tier_from_name(name.text, &tier); role++) {
        text_add(&text, "%s%s", role ? "," : OPTION("tiers"), tier_name(tier));
        if (role < policy.role_count)
            policy.roles[role].tiers = (struct tier_list){1, {tier}};
    }
    if (policy.mode == MODE_ENSEMBLE)
        text_add(&text, OPTION("members") "%d" OPTION("seed") "%" PRIu64, plan->lane_count,
                 options->seed);
    if (plan->mirror_axis != NO_AXIS)
        text_add(&text, OPTION("vary") "mirror-%c", 'x' + plan->mirror_axis);

    char *settings = policy_resolved_text(&policy);
    if (settings)
        text_add(&text, "\n%s", settings);
    if (!settings || text.truncated)
        text_free(&text);
    free(settings);
    return text.characters;
}

static bool find_option(const char *text, const char *option, char *value, size_t capacity)
{
    const char *found = text ? strstr(text, option) : NULL;
    if (!found)
        return false;
    found += strlen(option);
    snprintf(value, capacity, "%.*s", (int)strcspn(found, "\r\n"), found);
    return true;
}

static void read_comment(struct recall *recall)
{
    const char *text = recall->text;
    char number[24];
    if (text && !find_option(text, OPTION("policy"), recall->name, sizeof recall->name) &&
        !*recall->name)
        snprintf(recall->name, sizeof recall->name, "policy.resolved");
    find_option(text, OPTION("tiers"), recall->options.tiers, sizeof recall->options.tiers);
    find_option(text, OPTION("vary"), recall->options.vary, sizeof recall->options.vary);
    if (find_option(text, OPTION("members"), number, sizeof number))
        recall->members = (int)strtol(number, NULL, 10);
    if (find_option(text, OPTION("seed"), number, sizeof number)) {
        recall->seed = strtoull(number, NULL, 10);
        recall->lacks_seed = false;
    }
}

/* Where the checkpoint has no text. Files of another `mode` than its own, if that is known, are
 * from a later attempt. */
static status read_files(const char *folder, const char *mode, struct recall *recall,
                         orch_error *error)
{
    size_t size;
    if (file_exists(folder, FILE_POLICY))
        TRY(file_read(path_in(folder, FILE_POLICY).text, MAX_POLICY_BYTES, &recall->text, &size,
                      error));
    char line[64];
    snprintf(line, sizeof line, "mode = \"%s", mode);
    if (!recall->text || !strstr(recall->text, line)) {
        free(recall->text);
        recall->text = NULL;
        snprintf(recall->name, sizeof recall->name, "%s", mode);
        return STATUS_OK;
    }
    json_t *report = json_load_file(path_in(folder, FILE_REPORT).text, 0, NULL);
    snprintf(recall->name, sizeof recall->name, "%s", json_text_at(report, "policy"));
    recall->seed = (uint64_t)json_integer_value(json_at(report, "noise.seed"));
    recall->lacks_seed &= !json_at(report, "noise.seed");
    json_decref(report);
    return STATUS_OK;
}

static status read_checkpoint(const char *folder, const struct checkpoint *checkpoint,
                              struct recall *recall, orch_error *error)
{
    const char *text = json_text_at(checkpoint->document, "policy");
    if (*text)
        return (recall->text = strdup(text)) ? STATUS_OK : OUT_OF_MEMORY(error);

    const char *mode = json_text_at(checkpoint->document, "arrangement.mode");
    const double axis = json_figure_at(checkpoint->document, "arrangement.mirror_axis");
    if (axis >= 0 && axis < 3)
        snprintf(recall->options.vary, sizeof recall->options.vary, "mirror-%c", 'x' + (int)axis);
    recall->lacks_seed = strcmp(mode, mode_name(MODE_ENSEMBLE)) == 0;
    recall->members = recall->lacks_seed ? checkpoint->lane_count : 0;
    recall->saved_count = MIN(checkpoint->lane_count, MAX_ROLES);
    for (int lane = 0; lane < recall->saved_count; lane++)
        recall->saved_tiers[lane] = checkpoint->lanes[lane].tier;
    return read_files(folder, mode, recall, error);
}

status recall_read(const orch_options *options, struct recall *recall, orch_error *error)
{
    *recall = (struct recall){0};
    const char *folder = options->out;
    if (!options->resume || options->force || !folder || !*folder)
        return STATUS_OK;
    struct checkpoint checkpoint = {0};
    status result = STATUS_OK;
    if (file_exists(folder, FILE_CHECKPOINT))
        result = checkpoint_open(path_in(folder, FILE_CHECKPOINT).text, NULL, &checkpoint, error);
    if (result == STATUS_OK)
        result = read_checkpoint(folder, &checkpoint, recall, error);
    recall->fingerprint = checkpoint.fingerprint;
    checkpoint_close(&checkpoint);
    read_comment(recall);
    return result;
}

bool recall_first_defaults(const struct recall *recall, struct case_source source)
{
    struct run_case trial;
    orch_error ignored; /* the case is read again */
    source.first_defaults = true;
    if (!recall->fingerprint || case_read(&source, &trial, NULL, &ignored) != STATUS_OK)
        return false;
    const bool same = trial.fingerprint == recall->fingerprint;
    case_free(&trial);
    return same;
}

/* A lane in a tier that its role does not list was put there by --tiers. */
static void infer_tiers(const struct recall *recall, const struct policy *policy,
                        struct recalled_options *options)
{
    const int count = MIN(recall->saved_count, policy->role_count);
    int listed = 0;
    for (int role = 0; role < count; role++)
        for (int index = 0; index < policy->roles[role].tiers.count; index++)
            listed += policy->roles[role].tiers.tiers[index] == recall->saved_tiers[role];
    if (listed < count)
        snprintf(options->tiers, sizeof options->tiers, "%s%s%s", tier_name(recall->saved_tiers[0]),
                 count > 1 ? "," : "", count > 1 ? tier_name(recall->saved_tiers[1]) : "");
}

void recall_options(const struct recall *recall, const struct policy *policy,
                    struct request *request)
{
    orch_options *options = &request->options;
    struct recalled_options *recalled = &request->recalled;
    *recalled = recall->options;
    if (!*recalled->tiers)
        infer_tiers(recall, policy, recalled);
    if (!options->tiers && *recalled->tiers && strcmp(policy->name, recall->name) == 0)
        options->tiers = recalled->tiers;
    if (!options->vary && *recalled->vary && policy->mode == MODE_REDUNDANT)
        options->vary = recalled->vary;
    if (policy->mode != MODE_ENSEMBLE)
        return;
    options->members = options->members ? options->members : recall->members;
    const bool given = options->seed || options->seed_given;
    if (given && recall->fingerprint && recall->members && !recall->lacks_seed &&
        options->seed != recall->seed)
        orch_warn(&request->warnings,
                  "the steps before the checkpoint were taken with --seed %" PRIu64
                  ", so neither seed alone repeats this run",
                  recall->seed);
    if (given)
        return;
    options->seed = recall->seed;
    if (recall->lacks_seed)
        orch_warn(&request->warnings, "the checkpoint does not hold its --seed, so 0 is taken");
}
