#include "policies/slabs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/common.h"

/* Links are not open yet when slabs are cut. These are a PCIe 3 slot's, through the host. */
#define EXCHANGE_SECONDS 50e-6
#define EXCHANGE_BYTES_PER_SECOND 5e9

/* The fraction of a step's time that a device must save to get a slab. A CPU must save more,
 * because its cores also drive the cards. */
#define LEAST_SAVING_OF_A_CARD 0.02
#define LEAST_SAVING_OF_A_CPU 0.10

/* Gives out the planes one by one among the included devices, each to the device that would then
 * finish first. Returns the number that did not fit, which is negative if there are too few. */
static int distribute_planes(const struct slab_problem *problem, struct slab_offer *offers,
                             int count)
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

/* Identical CPUs get the same rate: the noise of their timings would unbalance their slabs. */
static void equalise_cpu_rates(struct slab_offer *offers, int count)
{
    for (int index = 0; index < count; index++)
        for (int other = 0; other < count; other++)
            if (strcmp(offers[index].device.name, offers[other].device.name) == 0 &&
                offers[index].device.capabilities.is_host &&
                offers[other].device.capabilities.is_host &&
                offers[index].device.threads == offers[other].device.threads)
                offers[index].rate = MAX(offers[index].rate, offers[other].rate);
}

static bool can_hold_a_slab(const struct slab_offer *offer)
{
    return offer->most_planes >= THINNEST_SLAB;
}

/* Among the undecided offers of the rank (of all ranks for -1) that can hold a slab: the fastest
 * card, or else the fastest CPU. NULL if there is none. */
static struct slab_offer *fastest_undecided(struct slab_offer *offers, int count, int rank)
{
    struct slab_offer *best = NULL;
    for (struct slab_offer *offer = offers; offer < offers + count; offer++) {
        const bool better =
            !best || (offer->device.capabilities.is_host != best->device.capabilities.is_host
                          ? !offer->device.capabilities.is_host
                          : offer->rate > best->rate);
        if (can_hold_a_slab(offer) && !*offer->reason && (rank < 0 || offer->rank == rank) &&
            better)
            best = offer;
    }
    return best;
}

static void include_device(struct slab_offer *offer, const char *reason)
{
    offer->planes = THINNEST_SLAB;
    snprintf(offer->reason, sizeof offer->reason, "%s", reason);
}

static status include_required(struct slab_offer *offers, int count, orch_error *error)
{
    for (struct slab_offer *offer = offers; offer < offers + count; offer++) {
        if (!can_hold_a_slab(offer) && !*offer->reason)
            snprintf(offer->reason, sizeof offer->reason, "It lacks the memory for %d planes.",
                     THINNEST_SLAB);
        if (offer->forced && !can_hold_a_slab(offer))
            return FAIL(error, STATUS_BAD_INPUT, "%s cannot take a slab. %s", offer->device.id,
                        offer->reason);
        if (offer->forced)
            include_device(offer, "Named by --devices.");
    }
    for (int index = 0; index < count; index++) {
        const bool first_of_rank = index == 0 || offers[index].rank != offers[index - 1].rank;
        struct slab_offer *fastest =
            first_of_rank ? fastest_undecided(offers, count, offers[index].rank) : NULL;
        if (fastest)
            include_device(fastest, "It is the first choice of its process.");
    }
    return STATUS_OK;
}

static void include_if_useful(const struct slab_problem *problem, struct slab_offer *offers,
                              int count, struct slab_offer *offer)
{
    const bool short_of_memory = distribute_planes(problem, offers, count) > 0;
    const double without = slabs_step_seconds(problem, offers, count);
    include_device(offer, "The case needs its memory.");
    const bool too_thin = distribute_planes(problem, offers, count) < 0;
    const double saving = 1 - slabs_step_seconds(problem, offers, count) / without;
    if (short_of_memory && !too_thin)
        return;

    const bool worth_it =
        !too_thin && saving >= (offer->device.capabilities.is_host ? LEAST_SAVING_OF_A_CPU
                                                                   : LEAST_SAVING_OF_A_CARD);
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
            "use fewer %s%s, or more devices or ranks",
            problem->planes - left, problem->planes, problem->size_key,
            problem->wide_tier ? ", a smaller tier (--tiers f32)" : "");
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
    equalise_cpu_rates(offers, count);
    TRY(include_required(offers, count, error));
    for (struct slab_offer *offer; (offer = fastest_undecided(offers, count, -1));)
        include_if_useful(problem, offers, count, offer);

    const int left = distribute_planes(problem, offers, count);
    if (left != 0)
        return refuse_size(problem, left, error);
    for (int index = 0, first = 0; index < count; first += offers[index++].planes)
        offers[index].first_plane = first;
    return STATUS_OK;
}

void slabs_follow_work(const struct slab_problem *problem, const double *work,
                       struct slab_offer *offers, int count)
{
    double total = 0, done = 0;
    int later = 0;
    for (int plane = 0; plane < problem->planes; plane++)
        total += work[plane];
    for (int index = 0; index < count; index++)
        later += offers[index].planes > 0;
    for (int index = 0, plane = 0; index < count; index++) {
        struct slab_offer *offer = &offers[index];
        const double wanted = total * (offer->first_plane + offer->planes) / problem->planes;
        offer->first_plane = plane;
        if (offer->planes == 0)
            continue;
        const int last = problem->planes - THINNEST_SLAB * --later;
        while (plane < last && (later == 0 || plane < offer->first_plane + THINNEST_SLAB ||
                                done + work[plane] / 2 <= wanted))
            done += work[plane++];
        offer->planes = plane - offer->first_plane;
    }
}
