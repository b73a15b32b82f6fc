#include "numerics/dialect.h"
#include "orchestrator/boxes/guard_arguments.h"

GUARDED_KERNEL(sum_spans, struct span_arguments)
{
    const struct value_span span = args->spans[at.z];
    int64_t index = (int64_t)at.y * SUM_DEPTH * SUM_WIDTH + at.x;
    word_sum sum = {0};
    for (int row = 0; row < SUM_DEPTH && index < span.count; row++, index += SUM_WIDTH) {
        if (span.count - index < at.count)
            at.count = (int)(span.count - index);
        sum += sum_at(span.values, index, args->portable, at);
    }
    if (args->as_stored)
        sums->stored += sum;
    else
        sums->loaded += sum;
}

KERNEL(fold_slots, struct slot_arguments)
{
    for (int slot = at.x; slot < at.x + at.count; slot++) {
        uint64_t total = args->to[slot];
        for (int index = slot; index < args->count; index += FOLDED_SLOTS)
            total += args->from[index];
        args->to[slot] = total;
    }
}

KERNEL_TABLE(KERNEL_ENTRY(sum_spans), KERNEL_ENTRY(fold_slots))
