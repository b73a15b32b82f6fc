#include "orchestrator/plan/headroom.h"

#include <math.h>

#include "support/common.h"

/* Estimates, on the generous side: what these take cannot be asked before they are loaded. */
static const double mebibyte = 1 << 20;
enum {
    CONTEXT_MIB = 512,
    KERNELS_MIB = 256, /* their code, their threads' local memory, and graphs */
    FFT_MIB = 256,     /* its code and tables; the model counts the work areas */
    GEMM_MIB = 256,
    NCCL_MIB = 512,
    FULL_SIZE_MIB = 4096, /* a card with less memory than this is charged in proportion */
};

/* Allocations are rounded up to large pages, and a desktop's needs come and go. */
static const double slack = 0.01;

static int usable_cards(const struct machine *machine)
{
    int count = 0;
    for (int index = 0; index < machine->count; index++)
        count +=
            !machine->devices[index].capabilities.is_host && !*machine->devices[index].unusable;
    return count;
}

/* Whether --devices gives cards to at least two lanes, or may. */
static bool may_link_cards(const struct plan *plan, const char *named)
{
    if (plan->lane_count < 2 && plan->policy.mode != MODE_SHARE)
        return false;
    if (!named)
        return usable_cards(&plan->machine) > 1;
    int cards = 0;
    for (struct list_name name; next_name(&named, &name);)
        cards += !device_is_listed("cpu", "", name.text);
    return cards > 1;
}

/* The automatic choice tries NCCL, whose code stays on the card even if another transport wins. */
static bool may_load_nccl(const struct plan *plan, const char *named)
{
    orch_error absence;
    return (plan->transport == LINK_NCCL || plan->transport == LINK_AUTO) &&
           may_link_cards(plan, named) &&
           (plan->rates.estimate || link_transport_is_installed(LINK_NCCL, &absence));
}

static double library_bytes(const struct plan *plan, const char *named)
{
    const struct system *system = &plan->run_case.system;
    const orch_box domain = grid_box(&system->grid);
    const orch_cost cost = system_cost(system, &domain, TIER_F64, false);
    return mebibyte * (KERNELS_MIB + cost.uses_fft * FFT_MIB + cost.uses_products * GEMM_MIB +
                       may_load_nccl(plan, named) * NCCL_MIB);
}

void headroom_set_aside(struct plan *plan, const char *named)
{
    const double libraries = library_bytes(plan, named);
    for (int index = 0; index < plan->machine.count; index++) {
        struct machine_device *card = &plan->machine.devices[index];
        if (card->capabilities.is_host)
            continue;
        const double scale = MIN(card->memory_bytes / (FULL_SIZE_MIB * mebibyte), 1);
        if (isnan(card->memory_free_bytes))
            card->memory_free_bytes = card->memory_bytes - scale * CONTEXT_MIB * mebibyte;
        card->memory_free_bytes = MIN(card->memory_free_bytes, card->memory_bytes);
        const double held =
            card->memory_bytes - card->memory_free_bytes - scale * CONTEXT_MIB * mebibyte;
        card->memory_held_bytes = MAX(held, 0);
        card->memory_bytes = MAX((1 - slack) * card->memory_free_bytes - scale * libraries, 0);
    }
}
