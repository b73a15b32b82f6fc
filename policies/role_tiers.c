#include "policies/role_tiers.h"

#include <math.h>

double placement_memory(const struct role_placement *placement, orch_tier tier)
{
    const struct assignment_request *request = placement->request;
    if (!request->memory_bytes)
        return 0;
    return request->memory_bytes(request->context, placement->role_index,
                                 &placement->candidate->device, tier);
}

status placement_rate(const struct role_placement *placement, orch_tier tier, double *rate,
                      orch_error *error)
{
    const struct assignment_request *request = placement->request;
    struct candidate_device *candidate = placement->candidate;
    if (!request->rate)
        candidate->rates[tier] = device_figures(&candidate->device, tier)->gflops;
    else if (candidate->rates[tier] == 0)
        TRY(request->rate(request->context, &candidate->device, tier, &candidate->rates[tier],
                          error));
    *rate = candidate->rates[tier];
    return STATUS_OK;
}

status placement_possible_tiers(const struct role_placement *placement, struct tier_list *tiers,
                                struct text *why_not)
{
    const struct machine_device *device = &placement->candidate->device;
    *tiers = (struct tier_list){0};
    if (*device->unusable) {
        text_add(why_not, " It cannot be used: %s.", device->unusable);
        return STATUS_SYSTEM_FAILED;
    }
    status failure = STATUS_SYSTEM_FAILED;
    for (int i = 0; i < placement->role->tiers.count; i++) {
        const orch_tier tier = placement->role->tiers.tiers[i];
        const struct tier_figures *figures = device_figures(device, tier);
        const double needed = figures->ok ? placement_memory(placement, tier) : 0;
        if (!figures->ok) {
            text_add(why_not, " Its %s did not pass the probe%s%s.", tier_name(tier),
                     *figures->reason ? ": " : "", figures->reason);
        } else if (needed > placement->memory_bytes) {
            text_add(why_not, " In %s the role needs %s of memory, and can have %s",
                     tier_name(tier), format_bytes(needed).text,
                     format_bytes(placement->memory_bytes).text);
            if (!isnan(device->memory_free_bytes))
                text_add(why_not, " of the %s that is free",
                         format_bytes(device->memory_free_bytes).text);
            text_add(why_not, ".");
            failure = STATUS_BAD_INPUT;
        } else {
            tiers->tiers[tiers->count++] = tier;
        }
    }
    return tiers->count > 0 ? STATUS_OK : failure;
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

/* Drops the tiers whose rounding alone exceeds the tolerance. Validation judges the others. */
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

/* Memory-bound tiers of one width are equally fast, and the choice between them changes a run's
 * bits. So the less precise is kept only if it is faster by more than the noise of a timing. */
static const double tier_tie_ratio = 0.9;

/* A wider tier moves twice the bytes, so it is never faster. A timing that says otherwise was
 * disturbed by other work, or measured only launches. */
static bool can_be_faster(orch_tier other, orch_tier tier)
{
    return tier_bytes(other) <= tier_bytes(tier);
}

static const char *source_of_rates(const struct role_placement *placement)
{
    const struct assignment_request *request = placement->request;
    return request->estimate || request->rates_are_estimates ? " by the probes' figures" : "";
}

static void drop_slower_coarser_tiers(const struct role_placement *placement,
                                      const double rates[TIER_COUNT], struct tier_list *tiers,
                                      struct text *reason)
{
    const bool on_host = placement->candidate->device.capabilities.is_host;
    for (int i = tiers->count - 1; i >= 0; i--)
        for (int j = 0; j < tiers->count; j++) {
            const orch_tier tier = tiers->tiers[i], other = tiers->tiers[j];
            if (tier == TIER_DF64 && other == TIER_F64 && on_host) {
                text_add(reason, " df64 is skipped: a CPU has f64 at full speed.");
                drop(tiers, i);
                break;
            }
            if (more_precise(other, tier) && can_be_faster(other, tier) &&
                rates[other] >= tier_tie_ratio * rates[tier]) {
                text_add(reason, " %s is skipped: %s is more precise and %.1f times as fast%s.",
                         tier_name(tier), tier_name(other), rates[other] / rates[tier],
                         source_of_rates(placement));
                drop(tiers, i);
                break;
            }
        }
}

static status order_by_speed(const struct role_placement *placement, struct tier_list *tiers,
                             struct text *reason, orch_error *error)
{
    drop_coarse_tiers(placement->tolerance, tiers, reason);
    if (tiers->count == 1)
        return STATUS_OK;
    double rates[TIER_COUNT] = {0};
    const struct assignment_request *request = placement->request;
    for (const orch_tier *tier = tiers->tiers; tier < tiers->tiers + tiers->count; tier++)
        TRY(request->estimate ? request->estimate(request->context, &placement->candidate->device,
                                                  *tier, &rates[*tier], error)
                              : placement_rate(placement, *tier, &rates[*tier], error));
    drop_slower_coarser_tiers(placement, rates, tiers, reason);
    for (int i = 1; i < tiers->count; i++)
        for (int j = i; j > 0 && rates[tiers->tiers[j]] > rates[tiers->tiers[j - 1]]; j--) {
            const orch_tier faster = tiers->tiers[j];
            if (!can_be_faster(faster, tiers->tiers[j - 1]))
                break;
            tiers->tiers[j] = tiers->tiers[j - 1];
            tiers->tiers[j - 1] = faster;
        }
    if (tiers->count > 1)
        text_add(reason, " %s is %.1f times as fast as %s%s.", tier_name(tiers->tiers[0]),
                 rates[tiers->tiers[0]] / rates[tiers->tiers[1]], tier_name(tiers->tiers[1]),
                 source_of_rates(placement));
    return STATUS_OK;
}

status placement_choose_tiers(const struct role_placement *placement, struct tier_list *tiers,
                              struct text *reason, orch_error *error)
{
    placement_possible_tiers(placement, tiers, reason);
    if (placement->role->order == ORDER_FASTEST)
        TRY(order_by_speed(placement, tiers, reason, error));

    /* A coarser tier later in the list is only a fallback: a run never escalates to it. */
    for (int i = 1; i < tiers->count;)
        if (more_precise(tiers->tiers[i - 1], tiers->tiers[i]))
            drop(tiers, i);
        else
            i++;

    const bool listed = placement->role->order == ORDER_LISTED;
    text_add(reason, " It %s in %s, %s", tiers->count > 1 ? "starts" : "runs",
             tier_name(tiers->tiers[0]),
             placement->role->tiers.count == 1 ? "the only tier asked for"
             : listed                          ? "the first of its tiers that works here"
                                               : "the fastest tier that can meet the tolerance");
    for (int i = 1; i < tiers->count; i++)
        text_add(reason, "%s %s", i == 1 ? ", and can escalate to" : ", then",
                 tier_name(tiers->tiers[i]));
    text_add(reason, ".");
    return STATUS_OK;
}
