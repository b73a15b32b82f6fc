#include "policies/role_tiers.h"

#include <math.h>

double audition_memory(const struct audition *audition, orch_tier tier)
{
    const struct assignment_request *request = audition->request;
    if (!request->memory_bytes)
        return 0;
    return request->memory_bytes(request->context, audition->role_index,
                                 &audition->candidate->device, tier);
}

status audition_rate(const struct audition *audition, orch_tier tier, double *rate,
                     orch_error *error)
{
    const struct assignment_request *request = audition->request;
    struct candidate *candidate = audition->candidate;
    if (!request->rate)
        candidate->rates[tier] = device_figures(&candidate->device, tier)->gflops;
    else if (candidate->rates[tier] == 0)
        TRY(request->rate(request->context, &candidate->device, tier, &candidate->rates[tier],
                          error));
    *rate = candidate->rates[tier];
    return STATUS_OK;
}

status audition_possible_tiers(const struct audition *audition, struct tier_list *tiers,
                               struct text *why_not)
{
    const struct machine_device *device = &audition->candidate->device;
    *tiers = (struct tier_list){0};
    if (*device->unusable) {
        text_add(why_not, " It cannot be used: %s.", device->unusable);
        return STATUS_SYSTEM_FAILED;
    }
    status obstacle = STATUS_SYSTEM_FAILED;
    for (int i = 0; i < audition->role->tiers.count; i++) {
        const orch_tier tier = audition->role->tiers.tiers[i];
        const struct tier_figures *figures = device_figures(device, tier);
        const double needed = figures->ok ? audition_memory(audition, tier) : 0;
        if (!figures->ok) {
            text_add(why_not, " Its %s did not pass the probe%s%s.", tier_name(tier),
                     *figures->reason ? ": " : "", figures->reason);
        } else if (needed > audition->memory_bytes) {
            text_add(why_not, " In %s the role needs %s of memory, and can have %s",
                     tier_name(tier), format_bytes(needed).text,
                     format_bytes(audition->memory_bytes).text);
            if (!isnan(device->memory_free_bytes))
                text_add(why_not, " of the %s that is free",
                         format_bytes(device->memory_free_bytes).text);
            text_add(why_not, ".");
            obstacle = STATUS_BAD_INPUT;
        } else {
            tiers->tiers[tiers->count++] = tier;
        }
    }
    return tiers->count > 0 ? STATUS_OK : obstacle;
}

static bool more_precise(orch_tier a, orch_tier b)
{
    return tier_traits(a).roundoff < tier_traits(b).roundoff;
}

static void drop(struct tier_list *tiers, int index)
{
    tiers->count--;
    for (int i = index; i < tiers->count; i++)
        tiers->tiers[i] = tiers->tiers[i + 1];
}

/* Only what is hopeless goes: whether the others meet the tolerance is for validation to find. */
static void drop_coarse_tiers(double tolerance, struct tier_list *tiers, struct text *reason)
{
    orch_tier finest = tiers->tiers[0];
    for (int i = 1; i < tiers->count; i++)
        finest = more_precise(tiers->tiers[i], finest) ? tiers->tiers[i] : finest;
    for (int i = tiers->count - 1; i >= 0; i--) {
        const orch_tier tier = tiers->tiers[i];
        if (2 * tier_traits(tier).roundoff > tolerance && more_precise(finest, tier)) {
            text_add(reason, " %s rounds too coarsely for a tolerance of %g.", tier_name(tier),
                     tolerance);
            drop(tiers, i);
        }
    }
}

/* Tiers that memory limits tie exactly, and the choice between them changes a run's bits. So the
 * less precise must win by a margin that noise does not reach. */
static const double tiers_tie = 0.9;

/* A wider tier moves twice the bytes, and is never the faster. If it was timed so, other work was
 * in the way, or launches took all the time. */
static bool can_outrun(orch_tier rival, orch_tier tier)
{
    return tier_bytes(rival) <= tier_bytes(tier);
}

static const char *source_of_rates(const struct audition *audition)
{
    return audition->request->rates_are_estimates ? " by the probes' figures" : "";
}

static void drop_outdone_tiers(const struct audition *audition, const double rates[TIER_COUNT],
                               struct tier_list *tiers, struct text *reason)
{
    for (int i = tiers->count - 1; i >= 0; i--)
        for (int j = 0; j < tiers->count; j++) {
            const orch_tier tier = tiers->tiers[i], rival = tiers->tiers[j];
            if (more_precise(rival, tier) && can_outrun(rival, tier) &&
                rates[rival] >= tiers_tie * rates[tier]) {
                text_add(reason, " %s is skipped: %s is more precise and %.1f times as fast%s.",
                         tier_name(tier), tier_name(rival), rates[rival] / rates[tier],
                         source_of_rates(audition));
                drop(tiers, i);
                break;
            }
        }
}

static status order_by_speed(const struct audition *audition, struct tier_list *tiers,
                             struct text *reason, orch_error *error)
{
    drop_coarse_tiers(audition->tolerance, tiers, reason);
    if (tiers->count == 1)
        return STATUS_OK;
    double rates[TIER_COUNT] = {0};
    for (int i = 0; i < tiers->count; i++)
        TRY(audition_rate(audition, tiers->tiers[i], &rates[tiers->tiers[i]], error));
    drop_outdone_tiers(audition, rates, tiers, reason);
    for (int i = 1; i < tiers->count; i++)
        for (int j = i; j > 0 && rates[tiers->tiers[j]] > rates[tiers->tiers[j - 1]]; j--) {
            const orch_tier faster = tiers->tiers[j];
            if (!can_outrun(faster, tiers->tiers[j - 1]))
                break;
            tiers->tiers[j] = tiers->tiers[j - 1];
            tiers->tiers[j - 1] = faster;
        }
    if (tiers->count > 1)
        text_add(reason, " %s is %.1f times as fast as %s%s.", tier_name(tiers->tiers[0]),
                 rates[tiers->tiers[0]] / rates[tiers->tiers[1]], tier_name(tiers->tiers[1]),
                 source_of_rates(audition));
    return STATUS_OK;
}

status audition_choose_tiers(const struct audition *audition, struct tier_list *tiers,
                             struct text *reason, orch_error *error)
{
    audition_possible_tiers(audition, tiers, reason);
    if (audition->role->order == ORDER_FASTEST)
        TRY(order_by_speed(audition, tiers, reason, error));

    /* A coarser tier later in the list is a stand-in, and no place to escalate to. */
    for (int i = 1; i < tiers->count;)
        if (more_precise(tiers->tiers[i - 1], tiers->tiers[i]))
            drop(tiers, i);
        else
            i++;

    const bool listed = audition->role->order == ORDER_LISTED;
    text_add(reason, " It %s in %s, %s", tiers->count > 1 ? "starts" : "runs",
             tier_name(tiers->tiers[0]),
             audition->role->tiers.count == 1 ? "the only tier asked for"
             : listed                         ? "the first of its tiers that works here"
                                              : "the fastest tier that can meet the tolerance");
    for (int i = 1; i < tiers->count; i++)
        text_add(reason, "%s %s", i == 1 ? ", and can escalate to" : ", then",
                 tier_name(tiers->tiers[i]));
    text_add(reason, ".");
    return STATUS_OK;
}
