#include "orchestrator/boxes/guard_sums.h"

#include <assert.h>

#include "orchestrator/boxes/mix.h"
#include "support/common.h"

extern const struct module guard_module;

/* The first two hold the states of even and odd steps. */
enum { STEP_TABLES = 2, LASTING_TABLE = STEP_TABLES, AUDIT_TABLE, TABLES };

/* A GPU's threads share enough slots to spread over its cache. A CPU uses the first. */
enum { MOST_SLOTS_A_TABLE = 8192, CELLS_A_SLOT = 32 };

static status clear_tables(const struct guard_sums *guard, int first, int count, orch_error *error)
{
    const size_t slots = (size_t)guard->slots;
    return guard->device->ops->clear(guard->device, guard->stream, guard->tables + first * slots,
                                     count * slots * sizeof(uint64_t), error);
}

static status find(const struct guard_sums *guard, orch_tier tier, const char *name,
                   const struct kernel **kernel, orch_error *error)
{
    return guard->device->ops->find_kernel(guard->device, &guard_module, tier, name, kernel, error);
}

status guard_open(struct guard_sums *guard, struct device *device, struct stream *stream,
                  orch_tier tier, int64_t cells, orch_error *error)
{
    *guard = (struct guard_sums){.device = device, .stream = stream, .slots = FOLDED_SLOTS};
    while (!device->capabilities.is_host && guard->slots < MOST_SLOTS_A_TABLE &&
           guard->slots < cells / CELLS_A_SLOT)
        guard->slots *= 2;
    TRY(find(guard, tier, "sum_spans", &guard->sum_packed, error));
    TRY(find(guard, tier_arithmetic(tier), "sum_spans", &guard->sum_stored, error));
    TRY(find(guard, TIER_F32, "sum_spans", &guard->sum_words, error));
    TRY(find(guard, tier, "fold_slots", &guard->fold, error));
    void *tables = NULL;
    TRY(device->ops->allocate(device, sizeof(uint64_t[TABLES]) * guard->slots, &tables, error));
    guard->tables = tables;
    return clear_tables(guard, 0, TABLES, error);
}

void guard_close(struct guard_sums *guard)
{
    if (guard->tables)
        guard->device->ops->release(guard->device, guard->tables);
    *guard = (struct guard_sums){0};
}

static struct guard_slots slots_in(const struct guard_sums *guard, int64_t loaded, int64_t stored)
{
    if (!guard->tables || guard->paused)
        return (struct guard_slots){0};
    return (struct guard_slots){guard->tables + stored * guard->slots,
                                guard->tables + loaded * guard->slots, (unsigned)guard->slots - 1};
}

struct guard_slots guard_slots_for(const struct guard_sums *guard, int64_t loaded, int64_t stored)
{
    return slots_in(guard, loaded % STEP_TABLES, stored % STEP_TABLES);
}

/* On a CPU. It is mixed, so that no later one cancels it. */
static void keep_residue(struct guard_sums *guard, int64_t table, uint64_t residue, int64_t step)
{
    guard->tables[table * guard->slots] -= residue;
    if (residue != 0)
        guard->tables[LASTING_TABLE * (int64_t)guard->slots] += mix_bits(residue + (uint64_t)step);
}

void guard_end_step(struct guard_sums *guard, int64_t step)
{
    const int64_t table = step % STEP_TABLES;
    if (guard->tables && guard->device->capabilities.is_host)
        keep_residue(guard, table, guard->tables[table * guard->slots], step);
}

void guard_end_steps(struct guard_sums *guard, int64_t step, const uint64_t *sums, int steps)
{
    for (int taken = 0; guard->tables && taken <= steps; taken++) {
        guard->tables[(step + taken) % STEP_TABLES * guard->slots] += sums[taken];
        if (taken < steps)
            guard_end_step(guard, step + taken);
    }
}

void guard_match_audit(struct guard_sums *guard, int64_t step)
{
    uint64_t residue = guard->tables[AUDIT_TABLE * (int64_t)guard->slots];
    for (int64_t table = 0; table < STEP_TABLES; table++)
        residue += guard->tables[table * guard->slots];
    keep_residue(guard, 0, residue, step);
}

status guard_forget_state(struct guard_sums *guard, orch_error *error)
{
    return guard->tables ? clear_tables(guard, 0, STEP_TABLES, error) : STATUS_OK;
}

static status sum_spans(const struct guard_sums *guard, const struct kernel *kernel,
                        struct span_arguments arguments, const struct value_span *spans, int count,
                        orch_error *error)
{
    for (int first = 0; first < count && arguments.guard.stored; first += MOST_SPANS) {
        struct extent extent = {SUM_WIDTH, 0, MIN(count - first, MOST_SPANS)};
        for (int span = 0; span < extent.z; span++) {
            arguments.spans[span] = spans[first + span];
            const int64_t blocks = spans[first + span].count / SUM_WIDTH / SUM_DEPTH + 1;
            extent.y = MAX(extent.y, (int)blocks);
        }
        TRY(DEVICE_LAUNCH(guard->device, guard->stream, kernel, extent, &arguments, 1, error));
    }
    return STATUS_OK;
}

status guard_add_spans(const struct guard_sums *guard, struct guard_entry entry,
                       const struct value_span *spans, int count, bool packed, orch_error *error)
{
    return sum_spans(guard, packed ? guard->sum_packed : guard->sum_stored,
                     (struct span_arguments){.guard = entry.slots, .as_stored = entry.as_stored},
                     spans, count, error);
}

static status sum_constants(const struct guard_sums *guard, int first, int table, orch_error *error)
{
    struct value_span spans[MOST_CONSTANTS];
    for (int index = first; index < guard->constant_count; index++) {
        const struct constant_array *array = &guard->constants[index];
        spans[index] = (struct value_span){array->memory, (int64_t)(array->bytes / sizeof(float))};
    }
    const struct span_arguments arguments = {.guard = slots_in(guard, table, table),
                                             .as_stored = table == LASTING_TABLE};
    return sum_spans(guard, guard->sum_words, arguments, spans + first,
                     guard->constant_count - first, error);
}

status guard_add_constant(struct guard_sums *guard, const char *name, void *memory, size_t bytes,
                          orch_error *error)
{
    assert(guard->constant_count < MOST_CONSTANTS);
    if (bytes == 0)
        return STATUS_OK;
    guard->constants[guard->constant_count++] = (struct constant_array){name, memory, bytes};
    return sum_constants(guard, guard->constant_count - 1, LASTING_TABLE, error);
}

status guard_begin_audit(struct guard_sums *guard, struct guard_entry *entry, orch_error *error)
{
    *entry = (struct guard_entry){slots_in(guard, AUDIT_TABLE, AUDIT_TABLE)};
    return guard->tables ? clear_tables(guard, AUDIT_TABLE, 1, error) : STATUS_OK;
}

static status fold(const struct guard_sums *guard, struct slot_arguments arguments,
                   orch_error *error)
{
    const struct extent extent = {FOLDED_SLOTS, 1, 1};
    return DEVICE_LAUNCH(guard->device, guard->stream, guard->fold, extent, &arguments, 0, error);
}

status guard_end_audit(struct guard_sums *guard, uint64_t *residues, orch_error *error)
{
    if (!guard->tables)
        return STATUS_OK;
    TRY(sum_constants(guard, 0, AUDIT_TABLE, error));
    return fold(guard, (struct slot_arguments){residues, guard->tables, TABLES * guard->slots},
                error);
}

static struct span_arguments sealing(void *seal)
{
    return (struct span_arguments){
        .guard = {seal, seal, FOLDED_SLOTS - 1}, .as_stored = true, .portable = true};
}

status guard_add_words(const struct guard_sums *guard, const void *words, size_t bytes, void *seal,
                       orch_error *error)
{
    const struct value_span span = {words, (int64_t)(bytes / sizeof(float))};
    return sum_spans(guard, guard->sum_words, sealing(seal), &span, 1, error);
}

status guard_seal(const struct guard_sums *guard, const struct value_span *spans, int count,
                  void *seal, orch_error *error)
{
    if (!guard->tables)
        return STATUS_OK;
    TRY(guard->device->ops->clear(guard->device, guard->stream, seal, GUARD_SEAL_BYTES, error));
    return sum_spans(guard, guard->sum_packed, sealing(seal), spans, count, error);
}

status guard_unseal(const struct guard_sums *guard, const struct value_span *spans, int count,
                    const void *seal, orch_error *error)
{
    if (!guard->tables)
        return STATUS_OK;
    const struct guard_slots lasting = slots_in(guard, LASTING_TABLE, LASTING_TABLE);
    TRY(fold(guard, (struct slot_arguments){lasting.stored, seal, FOLDED_SLOTS}, error));
    return sum_spans(guard, guard->sum_packed,
                     (struct span_arguments){.guard = lasting, .portable = true}, spans, count,
                     error);
}
