#include "policies/routes.h"

#include <math.h>
#include <stdio.h>

#include "policies/role_tiers.h"

/* The plainest first: hardware before emulation. */
static const orch_tier by_plainness[ARITHMETIC_TIERS] = {TIER_F32, TIER_F64, TIER_F64_PRECISE,
                                                         TIER_DF64};

/* NULL if the tier will do, or else the end of a sentence about it. */
static const char *objection(const struct workload *workload, orch_tier tier,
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

/* Speed must be clearly better to be worth fewer digits, and no worse if it brings more. */
static bool displaces(const struct workload *workload, const struct machine_device *device,
                      orch_tier tier, orch_tier holder)
{
    const double gain = speed(workload, device, tier) / speed(workload, device, holder);
    const bool finer = tier_traits(tier).roundoff < tier_traits(holder).roundoff;
    return workload->throughput_bound && (finer ? gain >= as_fast : as_fast * gain > 1);
}

static void explain_speed(const struct workload *workload, const struct machine_device *device,
                          orch_tier chosen, struct text *reason)
{
    const orch_tier rival = chosen == TIER_F64 || chosen == TIER_F64_PRECISE ? TIER_DF64 : TIER_F64;
    text_add(reason, "the fastest that will do");
    if (objection(workload, rival, &device->tiers[rival]))
        return;
    const double gain = speed(workload, device, chosen) / speed(workload, device, rival);
    if (as_fast * gain > 1)
        text_add(reason, ", an estimated %.1f times as fast as %s", gain, tier_name(rival));
    else
        text_add(reason, "; %s would be no faster", tier_name(rival));
}

/* Says what ruled out the tiers that a reader would have expected: all of them, if none is left. */
static void explain_objections(const struct workload *workload, const struct machine_device *device,
                               const struct route *route, struct text *reason)
{
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
        const struct tier_figures *figures = &device->tiers[tier];
        const char *flaw = objection(workload, (orch_tier)tier, figures);
        const bool broken =
            !figures->ok || (workload->transcendentals && !figures->transcendentals);
        if (flaw && (broken || !route->exists))
            text_add(reason, "; %s %s", tier_name((orch_tier)tier), flaw);
    }
}

struct route route_workload(const struct workload *workload, const struct machine_device *device)
{
    struct route route = {0};
    for (int i = 0; i < ARITHMETIC_TIERS; i++) {
        const orch_tier tier = by_plainness[i];
        if (!objection(workload, tier, &device->tiers[tier]) &&
            (!route.exists || displaces(workload, device, tier, route.tier)))
            route = (struct route){true, tier};
    }

    struct text reason = {0};
    if (*device->unusable)
        text_add(&reason, "the device cannot be used");
    else if (!route.exists)
        text_add(&reason, "no tier will do");
    else if (workload->throughput_bound)
        explain_speed(workload, device, route.tier, &reason);
    else if (workload->fma_sensitive)
        text_add(&reason, "it fuses no multiply-add, and has %.1f digits",
                 device->tiers[route.tier].digits);
    else
        text_add(&reason, "the plainest that will do, with %.1f digits",
                 device->tiers[route.tier].digits);
    if (!*device->unusable)
        explain_objections(workload, device, &route, &reason);
    snprintf(route.reason, sizeof route.reason, "%s", text_string(&reason));
    text_free(&reason);
    return route;
}
