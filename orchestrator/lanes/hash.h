/* A state's hash: XXH64 over the XXH3 of each of its rows. */
#ifndef ORCHESTRATOR_LANES_HASH_H
#define ORCHESTRATOR_LANES_HASH_H

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "numerics/tier.h"
#include "orchestrator/boxes/chunks.h"

struct state_hash {
    XXH64_state_t rows;
    size_t value_bytes;
};

void state_hash_begin(struct state_hash *hash, orch_tier tier);
void state_hash_add(struct state_hash *hash, const struct chunk *chunk, const void *values);
uint64_t state_hash_value(const struct state_hash *hash);

#endif
