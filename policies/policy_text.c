/* Writes a policy back as a file. */
#include <math.h>

#include "policies/policy.h"
#include "policies/words.h"
#include "support/numbers.h"

static void add_role(struct text *text, const struct policy_role *role)
{
    text_add(text, "  { name = \"%s\"; prefer = \"%s\"; tiers = [", role->name,
             preference_words[role->prefer]);
    for (int i = 0; i < role->tiers.count; i++)
        text_add(text, "%s\"%s\"", i ? ", " : "", tier_name(role->tiers.tiers[i]));
    text_add(text, "]; order = \"%s\";", order_words[role->order]);
    if (*role->device)
        text_add(text, " device = \"%s\";", role->device);
    text_add(text, " }");
}

static void add_limit(struct text *text, const char *key, double value)
{
    if (value > 0)
        text_add(text, "  %s = %s;\n", key, format_exact(value).text);
    else
        text_add(text, "  # %s follows from the tiers\n", key);
}

static void add_number_or_auto(struct text *text, const char *key, double value)
{
    text_add(text, "  %s = %s;\n", key,
             value == POLICY_AUTO ? "\"auto\"" : format_exact(value).text);
}

static void add_validation(struct text *text, const struct policy_validation *validate)
{
    text_add(text, "validate = {\n");
    add_limit(text, "tolerance", validate->tolerance);
    add_limit(text, "max_drift", validate->max_drift);
    add_number_or_auto(text, "digits", validate->digits);
    add_number_or_auto(text, "shadow", validate->shadow);
    add_number_or_auto(text, "window", (double)validate->window);
    add_number_or_auto(text, "every", (double)validate->every);
    add_number_or_auto(text, "tile", (double)validate->tile);
    add_number_or_auto(text, "snapshot_memory", validate->snapshot_memory);
    text_add(text, "  guard = %s;\n", validate->guard ? "true" : "false");
    text_add(text, "  on_failure = \"%s\";\n};\n", on_failure_words[validate->on_failure]);
}

static void add_workload(struct text *text, const struct workload *workload)
{
    text_add(text, "  { name = \"%s\"; digits = %s;%s%s%s", workload->name,
             format_exact(workload->digits).text,
             workload->fma_sensitive ? " fma_sensitive = true;" : "",
             workload->transcendentals ? " transcendentals = true;" : "",
             workload->throughput_bound ? " throughput_bound = true;" : "");
    if (isfinite(workload->intensity))
        text_add(text, " intensity = %s;", format_exact(workload->intensity).text);
    text_add(text, " }");
}

char *policy_resolved_text(const struct policy *policy)
{
    struct text text = {0};
    text_add(&text, "mode = \"%s\";\nthrottle_threshold = %s;\nroles = (\n",
             mode_name(policy->mode), format_exact(policy->throttle_threshold).text);
    for (int i = 0; i < policy->role_count; i++) {
        add_role(&text, &policy->roles[i]);
        text_add(&text, i + 1 < policy->role_count ? ",\n" : "\n);\n");
    }
    if (policy->mode != MODE_SHARE || policy->validate.given)
        add_validation(&text, &policy->validate);
    text_add(&text, "link = { transport = \"%s\"; };\nworkloads = (\n", policy->transport);
    for (int i = 0; i < policy->workload_count; i++) {
        add_workload(&text, &policy->workloads[i]);
        text_add(&text, i + 1 < policy->workload_count ? ",\n" : "\n);\n");
    }
    if (text.truncated)
        text_free(&text);
    return text.characters;
}
