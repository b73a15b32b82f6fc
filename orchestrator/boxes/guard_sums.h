/* The guard of one instance, on its device.
 *
 * Kernels add what they store of the state, and take away what they load for the last time (see
 * numerics/guard.h). What is left is the state at rest, so an audit that takes that away too must
 * leave nothing. A damaged word leaves a residue for good, however late the audit comes. Arrays
 * that never change are added once, and taken away in each audit.
 *
 * Functions only queue their work. A guard that is all zeros is closed, and they then do nothing.
 */
#ifndef ORCHESTRATOR_BOXES_GUARD_SUMS_H
#define ORCHESTRATOR_BOXES_GUARD_SUMS_H

#include "devices/device.h"
#include "orchestrator/boxes/guard_arguments.h"

enum { MOST_CONSTANTS = 160, GUARD_SEAL_BYTES = FOLDED_SLOTS * sizeof(uint64_t) };

struct constant_array {
    const char *name;
    void *memory;
    size_t bytes;
};

struct guard_sums {
    struct device *device;
    struct stream *stream;
    uint64_t *tables; /* on the device */
    int slots;        /* of each */
    const struct kernel *sum_packed, *sum_stored, *sum_words, *fold;
    bool paused; /* stores are not added, as if they were faults */

    int constant_count; /* listed even while it is closed */
    struct constant_array constants[MOST_CONSTANTS];
};

/* Close it after a failure too, once the stream has been waited for. */
status guard_open(struct guard_sums *guard, struct device *device, struct stream *stream,
                  orch_tier tier, int64_t cells, orch_error *error);
void guard_close(struct guard_sums *guard);

static inline bool guard_is_open(const struct guard_sums *guard)
{
    return guard->tables != NULL;
}

/* For a kernel that loads the state of one step, and stores that of the same step or the next. */
struct guard_slots guard_slots_for(const struct guard_sums *guard, int64_t loaded, int64_t stored);

/* Once all the state of that step has been loaded. A CPU then matches its sums at once. */
void guard_end_step(struct guard_sums *guard, int64_t step);

/* The same for several steps of a CPU that kept their own sums: one for each state, from that
 * step's on. */
void guard_end_steps(struct guard_sums *guard, int64_t step, const uint64_t *sums, int steps);

/* Forgets the state, which must then be added again. */
status guard_forget_state(struct guard_sums *guard, orch_error *error);

/* An array that holds its values by now, and keeps them. */
status guard_add_constant(struct guard_sums *guard, const char *name, void *memory, size_t bytes,
                          orch_error *error);

/* Where some values go, and with which sign. */
struct guard_entry {
    struct guard_slots slots;
    bool as_stored;
};

/* For arrays of the tier's values, that are `packed` or not. */
status guard_add_spans(const struct guard_sums *guard, struct guard_entry entry,
                       const struct value_span *spans, int count, bool packed, orch_error *error);

/* An audit. Between the two, the caller adds all of its state with `entry`. The second adds to
 * FOLDED_SLOTS `residues` on the device, whose total is unchanged if nothing was damaged. */
status guard_begin_audit(struct guard_sums *guard, struct guard_entry *entry, orch_error *error);
status guard_end_audit(struct guard_sums *guard, uint64_t *residues, orch_error *error);

/* Ends an audit on a CPU, in place of guard_end_step, for a state whose values have no one age. It
 * must all be in the sums of step 0. */
void guard_match_audit(struct guard_sums *guard, int64_t step);

/* For packed values that cross to another instance: the sender makes a `seal` of GUARD_SEAL_BYTES
 * from the originals, and the receiver matches it with the copies. */
status guard_seal(const struct guard_sums *guard, const struct value_span *spans, int count,
                  void *seal, orch_error *error);
status guard_unseal(const struct guard_sums *guard, const struct value_span *spans, int count,
                    const void *seal, orch_error *error);

/* Adds words of 32 bits to a seal, the high half of whose total is then their plain sum. */
status guard_add_words(const struct guard_sums *guard, const void *words, size_t bytes, void *seal,
                       orch_error *error);

#endif
