#include "orchestrator/lanes/hash.h"

void state_hash_begin(struct state_hash *hash, orch_tier tier)
{
    hash->value_bytes = tier_bytes(tier);
    XXH64_reset(&hash->rows, 0);
}

void state_hash_add(struct state_hash *hash, const struct chunk *chunk, const void *values)
{
    const size_t row_bytes = (size_t)(chunk->values / chunk->rows) * hash->value_bytes;
    for (int row = 0; row < chunk->rows; row++) {
        const uint64_t own = XXH3_64bits((const char *)values + (size_t)row * row_bytes, row_bytes);
        XXH64_update(&hash->rows, &own, sizeof own);
    }
}

uint64_t state_hash_value(const struct state_hash *hash)
{
    return XXH64_digest(&hash->rows);
}
