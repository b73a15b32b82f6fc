#include "policies/routes.h"

#include <math.h>
#include <stdio.h>

#include "policies/role_tiers.h"

/* Hardware arithmetic comes before emulation. */
static const orch_tier by_preference[ARITHMETIC_TIERS] = {TIER_F32, TIER_F64, TIER_F64_PRECISE,
                                                          TIER_DF64};

/* NULL if the tier will do, or else the end of a sentence about it. */
static const char *why_rejected(const struct workload *workload, orch_tier tier,
                                const struct tier_figures *figures)
{
    if (!figures->ok)
        return "did not pass the probe";
    if (figures->digits < workload->digits)
        return "has too few digits";
    if (workload->fma_sensitive && (tier == TIER_F32 || tier == TIER_F64))
        return "fuses multiply-adds";
    if (workload->transcendentals && !figures->transcendentals)
        return "has no working exp and log";
    return NULL;
}

static double speed(const struct workload *workload, const struct machine_device *device,
                    orch_tier tier)
{
    return machine_estimate_rate(device, tier, 1 / workload->intensity, 1);
}

/* A coarser tier is better only if it is clearly faster; a finer one, if it is no slower. Leaving
 * multiply-adds unfused only adds operations, whatever a disturbed timing says. */
static bool is_better(const struct workload *workload, const struct machine_device *device,
                      orch_tier tier, orch_tier best)
{
    if (tier == TIER_F64_PRECISE && best == TIER_F64)
        return false;
    const double gain = speed(workload, device, tier) / speed(workload, device, best);
    const bool finer = tier_traits(tier).roundoff < tier_traits(best).roundoff;
    return workload->throughput_bound &&
           (finer ? gain >= equal_speed_ratio : equal_speed_ratio * gain > 1);
}

static void explain_speed(const struct workload *workload, const struct machine_device *device,
                          orch_tier chosen, unsigned lacking_tiers, struct text *reason)
{
    const orch_tier other = chosen == TIER_F64 || chosen == TIER_F64_PRECISE ? TIER_DF64 : TIER_F64;
    text_add(reason, "the fastest that will do");
    if (lacking_tiers >> other & 1 || why_rejected(workload, other, &device->tiers[other]))
        return;
    const double gain = speed(workload, device, chosen) / speed(workload, device, other);
    if (equal_speed_ratio * gain > 1)
        text_add(reason, ", an estimated %.1f times as fast as %s", gain, tier_name(other));
    else
        text_add(reason, "; %s would be no faster", tier_name(other));
}

/* Says what ruled out the tiers that a reader would have expected: all of them, if none is left. */
static void explain_rejections(const struct workload *workload, const struct machine_device *device,
                               const struct route *route, struct text *reason)
{
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
        const struct tier_figures *figures = &device->tiers[tier];
        const char *why = why_rejected(workload, (orch_tier)tier, figures);
        const bool broken =
            !figures->ok || (workload->transcendentals && !figures->transcendentals);
        if (why && (broken || !route->exists))
            text_add(reason, "; %s %s", tier_name((orch_tier)tier), why);
    }
}

struct route route_workload(const struct workload *workload, const struct machine_device *device,
                            unsigned lacking_tiers)
{
    struct route route = {0};
    for (int i = 0; i < ARITHMETIC_TIERS; i++) {
        const orch_tier tier = by_preference[i];
        if (!(lacking_tiers >> tier & 1) && !why_rejected(workload, tier, &device->tiers[tier]) &&
            (!route.exists || is_better(workload, device, tier, route.tier)))
            route = (struct route){true, tier};
    }

    struct text reason = {0};
    if (*device->unusable)
        text_add(&reason, "the device cannot be used");
    else if (!route.exists)
        text_add(&reason, "no tier will do");
    else if (workload->throughput_bound)
        explain_speed(workload, device, route.tier, lacking_tiers, &reason);
    else if (workload->fma_sensitive)
        text_add(&reason, "it fuses no multiply-add, and has %.1f digits",
                 device->tiers[route.tier].digits);
    else
        text_add(&reason, "the plainest that will do, with %.1f digits",
                 device->tiers[route.tier].digits);
    if (!*device->unusable)
        explain_rejections(workload, device, &route, &reason);
    snprintf(route.reason, sizeof route.reason, "%s", text_string(&reason));
    text_free(&reason);
    return route;
}
