#include "policies/slabs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/common.h"

/* Links are not open yet when slabs are cut. These are a PCIe 3 slot's, through the host. */
#define EXCHANGE_SECONDS 50e-6
#define EXCHANGE_BYTES_PER_SECOND 5e9

/* What a device must save of the step to be worth a cut. A CPU's cores also drive the cards. */
#define WORTH_A_CARD 0.02
#define WORTH_THE_CPU 0.10

/* Deals the planes to the offers that have any, each to the one that would then finish first.
 * Returns those that found no room. */
static int deal(const struct slab_problem *problem, struct slab_offer *offers, int count)
{
    int left = problem->planes;
    for (struct slab_offer *offer = offers; offer < offers + count; offer++) {
        offer->planes = offer->planes ? THINNEST_SLAB : 0;
        left -= offer->planes;
    }
    for (; left > 0; left--) {
        struct slab_offer *first = NULL;
        for (struct slab_offer *offer = offers; offer < offers + count; offer++)
            if (offer->planes && offer->planes < offer->most_planes &&
                (!first || (offer->planes + 1) / offer->rate < (first->planes + 1) / first->rate))
                first = offer;
        if (!first)
            break;
        first->planes++;
    }
    return left;
}

double slabs_step_seconds(const struct slab_problem *problem, const struct slab_offer *offers,
                          int count)
{
    double slowest = 0;
    int slabs = 0;
    for (const struct slab_offer *offer = offers; offer < offers + count; offer++)
        if (offer->planes) {
            slowest = MAX(slowest, offer->planes * problem->plane_cells / offer->rate);
            slabs++;
        }
    if (slabs < 2)
        return slowest;
    return EXCHANGE_SECONDS + MAX(slowest, 2 * problem->halo_bytes / EXCHANGE_BYTES_PER_SECOND);
}

/* Like CPUs are timed at once and side by side, and the noise in that would unbalance them. */
static void level_like_devices(struct slab_offer *offers, int count)
{
    for (int index = 0; index < count; index++)
        for (int other = 0; other < count; other++)
            if (strcmp(offers[index].device.name, offers[other].device.name) == 0 &&
                offers[index].device.capabilities.is_host &&
                offers[other].device.capabilities.is_host &&
                offers[index].device.threads == offers[other].device.threads)
                offers[index].rate = MAX(offers[index].rate, offers[other].rate);
}

static bool is_able(const struct slab_offer *offer)
{
    return offer->most_planes >= THINNEST_SLAB;
}

/* The fastest of those, on the rank or on any for -1, that are able and not yet decided. */
static struct slab_offer *fastest_open(struct slab_offer *offers, int count, int rank)
{
    struct slab_offer *best = NULL;
    for (struct slab_offer *offer = offers; offer < offers + count; offer++) {
        const bool better =
            !best || (offer->device.capabilities.is_host != best->device.capabilities.is_host
                          ? !offer->device.capabilities.is_host
                          : offer->rate > best->rate);
        if (is_able(offer) && !*offer->reason && (rank < 0 || offer->rank == rank) && better)
            best = offer;
    }
    return best;
}

static void admit(struct slab_offer *offer, const char *reason)
{
    offer->planes = THINNEST_SLAB;
    snprintf(offer->reason, sizeof offer->reason, "%s", reason);
}

static status admit_the_certain(struct slab_offer *offers, int count, orch_error *error)
{
    for (struct slab_offer *offer = offers; offer < offers + count; offer++) {
        if (!is_able(offer) && !*offer->reason)
            snprintf(offer->reason, sizeof offer->reason, "It lacks the memory for %d planes.",
                     THINNEST_SLAB);
        if (offer->forced && !is_able(offer))
            return FAIL(error, STATUS_BAD_INPUT, "%s cannot take a slab. %s", offer->device.id,
                        offer->reason);
        if (offer->forced)
            admit(offer, "Named by --devices.");
    }
    for (int index = 0; index < count; index++) {
        const bool opens_a_rank = index == 0 || offers[index].rank != offers[index - 1].rank;
        struct slab_offer *fastest =
            opens_a_rank ? fastest_open(offers, count, offers[index].rank) : NULL;
        if (fastest)
            admit(fastest, "It is the first choice of its process.");
    }
    return STATUS_OK;
}

static void consider(const struct slab_problem *problem, struct slab_offer *offers, int count,
                     struct slab_offer *offer)
{
    const bool short_of_memory = deal(problem, offers, count) > 0;
    const double without = slabs_step_seconds(problem, offers, count);
    admit(offer, "The case needs its memory.");
    const bool too_thin = deal(problem, offers, count) < 0;
    const double saving = 1 - slabs_step_seconds(problem, offers, count) / without;
    if (short_of_memory && !too_thin)
        return;

    const bool worth_it =
        !too_thin && saving >= (offer->device.capabilities.is_host ? WORTH_THE_CPU : WORTH_A_CARD);
    offer->planes = worth_it ? offer->planes : 0;
    if (too_thin)
        snprintf(offer->reason, sizeof offer->reason,
                 "The domain has too few planes for another slab.");
    else
        snprintf(offer->reason, sizeof offer->reason,
                 worth_it ? "It shortens a step by about %.0f%%."
                 : saving > 0
                     ? "It would shorten a step by only about %.0f%%, which is not worth a cut."
                     : "It would lengthen a step by about %.0f%%.",
                 100 * fabs(saving));
}

static status refuse_size(const struct slab_problem *problem, int left, orch_error *error)
{
    if (left > 0)
        error_set(
            error,
            "the devices have memory for %d of the domain's %d planes. The case is too large: "
            "use fewer %s, a smaller tier (--tiers f32), or more devices or ranks",
            problem->planes - left, problem->planes, problem->size_key);
    else
        error_set(error,
                  "the last entry of %s is %d, and each slab needs %d planes of it. Use fewer "
                  "devices or ranks",
                  problem->size_key, problem->planes, THINNEST_SLAB);
    error_blame_key(error, problem->size_key);
    return STATUS_BAD_INPUT;
}

status slabs_cut(const struct slab_problem *problem, struct slab_offer *offers, int count,
                 orch_error *error)
{
    level_like_devices(offers, count);
    TRY(admit_the_certain(offers, count, error));
    for (struct slab_offer *offer; (offer = fastest_open(offers, count, -1));)
        consider(problem, offers, count, offer);

    const int left = deal(problem, offers, count);
    if (left != 0)
        return refuse_size(problem, left, error);
    for (int index = 0, first = 0; index < count; first += offers[index++].planes)
        offers[index].first_plane = first;
    return STATUS_OK;
}
