/* The precision tiers as host code sees them: names, sizes and conversions. */
#ifndef NUMERICS_TIER_H
#define NUMERICS_TIER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "include/orchestrate/types.h"
#include "numerics/half.h"
#include "numerics/storage.h"

/* The first ARITHMETIC_TIERS each have an arithmetic of their own. f16s computes as f32 does, and
 * shows its state in floats; only inside a solver is that state packed into halves. */
#define TIER_F32 ORCH_F32
#define TIER_DF64 ORCH_DF64
#define TIER_F64 ORCH_F64
#define TIER_F64_PRECISE ORCH_F64_PRECISE
#define TIER_F16S ORCH_F16S
#define TIER_COUNT (TIER_F16S + 1)
enum { ARITHMETIC_TIERS = TIER_F16S };

#define TIER_CHOICES "f16s, f32, df64, f64 and f64-precise"

struct tier_traits {
    const char *name;
    enum storage storage;
    size_t bytes;    /* of one value */
    double roundoff; /* the relative error of one operation, about */
};

static inline struct tier_traits tier_traits(orch_tier tier)
{
    static const struct tier_traits traits[TIER_COUNT] = {
        [TIER_F32] = {"f32", STORAGE_FLOAT, 4, 0x1p-24},
        [TIER_DF64] = {"df64", STORAGE_FLOAT_PAIR, 8, 0x1p-47},
        [TIER_F64] = {"f64", STORAGE_DOUBLE, 8, 0x1p-53},
        [TIER_F64_PRECISE] = {"f64-precise", STORAGE_DOUBLE, 8, 0x1p-53},
        [TIER_F16S] = {"f16s", STORAGE_FLOAT, 4, 0x1p-11},
    };
    return traits[tier];
}

static inline const char *tier_name(orch_tier tier)
{
    return tier_traits(tier).name;
}

static inline size_t tier_bytes(orch_tier tier)
{
    return tier_traits(tier).bytes;
}

/* Of one value of the state that a step streams through memory. */
static inline size_t tier_packed_bytes(orch_tier tier)
{
    return tier == TIER_F16S ? sizeof(half_bits) : tier_bytes(tier);
}

static inline orch_tier tier_arithmetic(orch_tier tier)
{
    return tier == TIER_F16S ? TIER_F32 : tier;
}

static inline bool tier_from_name(const char *name, orch_tier *tier)
{
    for (int candidate = 0; candidate < TIER_COUNT; candidate++)
        if (strcmp(name, tier_name((orch_tier)candidate)) == 0) {
            *tier = (orch_tier)candidate;
            return true;
        }
    return false;
}

/* Value `index` of a host array in the tier's storage, as the nearest double. */
static inline double tier_get(orch_tier tier, const void *values, size_t index)
{
    const float *floats = (const float *)values;
    switch (tier_traits(tier).storage) {
    case STORAGE_FLOAT:
        return floats[index];
    case STORAGE_FLOAT_PAIR:
        return (double)floats[2 * index] + (double)floats[2 * index + 1];
    default:
        return ((const double *)values)[index];
    }
}

static inline void tier_set(orch_tier tier, void *values, size_t index, double value)
{
    float *floats = (float *)values;
    switch (tier_traits(tier).storage) {
    case STORAGE_FLOAT:
        floats[index] = (float)value;
        break;
    case STORAGE_FLOAT_PAIR:
        floats[2 * index] = (float)value;
        floats[2 * index + 1] = (float)(value - (double)floats[2 * index]);
        break;
    default:
        ((double *)values)[index] = value;
    }
}

#endif
