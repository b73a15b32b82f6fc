/* What the writer and the reader of checkpoints agree on.
 *
 *   attributes of /         format, fingerprint (of the case), solver, step, time; the state's
 *                           revision, unless 0. An earlier one is migrated as it is read
 *   /document               the policy, and the checks' totals and events, as JSON bytes
 *   attributes of /lanes    count; those of /lanes/N are tier and step
 *   /lanes/N/state          [z][y][component][x] in the solver's units: floats (for f16s too),
 *                           doubles, or for df64 pairs of floats, high first
 *   /lanes/N/recorder       statistics, as little-endian 64-bit words; the first is their format
 *
 * Each array is contiguous, with its XXH3 as the attribute `checksum`. After the HDF5 data come
 * 64-bit words: each array's position and size, the number of arrays, and a checksum of all other
 * bytes before it. That is XXH3 over each stretch between arrays in 4096-byte pieces, each seeded
 * with the result so far, from 0. */
#ifndef ORCHESTRATOR_STORE_CHECKPOINT_FORMAT_H
#define ORCHESTRATOR_STORE_CHECKPOINT_FORMAT_H

#include <stdio.h>

#include "orchestrator/model/system.h"
#include "support/text.h"

enum { CHECKPOINT_FORMAT = 1 };

/* `member` is "" for the lane's group, or such as "/state". */
static inline struct short_text checkpoint_lane_path(int lane, const char *member)
{
    struct short_text path;
    snprintf(path.text, sizeof path.text, "/lanes/%d%s", lane, member);
    return path;
}

static inline size_t checkpoint_row_values(const struct system *system)
{
    return (size_t)system->components[VIEW_STATE] * (size_t)system->grid.cells[0];
}

#endif
