#include "numerics/dialect.h"
#include "orchestrator/boxes/mix.h"
#include "physics/flow/solver/jitter_arguments.h"

INLINE mask is_summed(const struct raw_state *state, int64_t index, struct place at)
{
    if (!state->flags)
        return live(at);
    const uint32_t array =
        (uint32_t)(index / WIDEST_VECTOR) / (uint32_t)(state->length / WIDEST_VECTOR);
    const int64_t flag = index + state->to_flag[array];
    return flags_equal(state->flags, flag < 0 || flag + LANES > state->length ? 0 : flag, 0, at);
}

GUARDED_KERNEL(jitter, struct jitter_arguments)
{
    const struct raw_state *state = &args->state;
    const int64_t index = (int64_t)at.y * JITTER_RUN + at.x;
    if (state->count - index < at.count)
        at.count = (int)(state->count - index);
    const int64_t place = (int64_t)(mix_bits(args->key + (uint64_t)at.y) % JITTER_PLACES);
    const real value = load_packed(state->values, index, at);
    const word_sum loaded = sum_of_packed(state->values, index, at);
    const word_sum stored_sum = store_packed_summed(
        state->values, index, mad(value, load(args->noise, place + at.x, at), value), at);
    if (args->guard.stored && at.count > 0) {
        const mask summed = is_summed(state, index, at);
        sums->loaded += sum_where(summed, loaded);
        sums->stored += sum_where(summed, stored_sum);
    }
}

KERNEL_TABLE(KERNEL_ENTRY(jitter))
