#include "physics/flow/solver/jitter.h"

#include <stdlib.h>

#include "orchestrator/boxes/mix.h"
#include "physics/flow/solver/jitter_arguments.h"

extern const struct module state_jitter_module;

enum { NOISE_VALUES = JITTER_PLACES + JITTER_RUN };

size_t jitter_bytes(orch_tier tier)
{
    return NOISE_VALUES * tier_bytes(tier);
}

/* Each value has its negative half a table on, so that the noise has no bias. */
static void fill_noise(void *noise, orch_tier tier, uint64_t seed)
{
    const size_t half = JITTER_PLACES / 2;
    for (size_t index = 0; index < NOISE_VALUES; index++) {
        const double uniform = (double)(mix_bits(seed + index % half) >> 11) * 0x1p-52 - 1;
        const double sign = index / half % 2 ? -1 : 1;
        tier_set(tier, noise, index, sign * uniform * 2 * tier_traits(tier).roundoff);
    }
}

status jitter_open(struct jitter *jitter, struct solver *solver, uint64_t seed, int member,
                   orch_error *error)
{
    struct device *device = solver->setup.device;
    const orch_tier tier = solver->setup.tier;
    *jitter =
        (struct jitter){.solver = solver, .seed = mix_bits(mix_bits(seed) + (uint64_t)member)};
    TRY(device->ops->find_kernel(device, &state_jitter_module, tier, "jitter", &jitter->kernel,
                                 error));
    TRY(device->ops->allocate(device, jitter_bytes(tier), &jitter->noise, error));

    void *noise = malloc(jitter_bytes(tier));
    if (!noise)
        return OUT_OF_MEMORY(error);
    fill_noise(noise, tier, jitter->seed);
    const status result = device_upload(device, solver->setup.stream, jitter->noise, noise,
                                        jitter_bytes(tier), error);
    free(noise);
    TRY(result);
    return guard_add_constant(&solver->guard, "noise", jitter->noise, jitter_bytes(tier), error);
}

void jitter_close(struct jitter *jitter)
{
    if (jitter->solver) {
        struct device *device = jitter->solver->setup.device;
        device->ops->release(device, jitter->noise);
    }
    *jitter = (struct jitter){0};
}

status jitter_apply(struct jitter *jitter, orch_error *error)
{
    struct solver *solver = jitter->solver;
    struct jitter_arguments arguments = {
        .noise = jitter->noise,
        .key = mix_bits(~jitter->seed + (uint64_t)solver->step),
        .guard = guard_slots_for(&solver->guard, solver->step, solver->step),
    };
    if (solver->ops->jitter_couplings)
        TRY(solver->ops->jitter_couplings(solver, &arguments, error));
    if (solver->jitter)
        return solver->jitter(solver, &arguments, error);
    solver->ops->raw_state(solver, &arguments.state);
    const struct extent extent = {JITTER_RUN, (int)((arguments.state.count - 1) / JITTER_RUN + 1),
                                  1};
    return DEVICE_LAUNCH(solver->setup.device, solver->setup.stream, jitter->kernel, extent,
                         &arguments, 2, error);
}
