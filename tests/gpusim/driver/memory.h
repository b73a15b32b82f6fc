/* Device memory and pinned host memory.
 *
 * A card's bytes are kept XORed with `machine.blank`, which is what the untouched pages of a
 * mapping then read as: all ones, a NaN in every tier, or zeros where launches are skipped. A card
 * of any size costs the host only what is written to it. */
#ifndef TESTS_GPUSIM_DRIVER_MEMORY_H
#define TESTS_GPUSIM_DRIVER_MEMORY_H

#include <stdint.h>

#include "tests/gpusim/driver/machine.h"
#include "tests/gpusim/ptx/program.h"

enum { ALLOCATION_LIMIT = 1 << 16 };

struct allocation {
    const struct card *card; /* NULL once freed */
    uint8_t *stored;
    size_t bytes;
};

extern struct allocation allocations[ALLOCATION_LIMIT];

static inline uint64_t offset_of(uint64_t address)
{
    return address & ((UINT64_C(1) << OFFSET_BITS) - 1);
}

/* NULL unless the whole range lies in one allocation of that card. Needs no lock. */
static inline uint8_t *locate(const struct card *card, uint64_t address, size_t bytes)
{
    const uint64_t index = (address >> OFFSET_BITS) - FIRST_ALLOCATION_REGION;
    if (index >= ALLOCATION_LIMIT)
        return NULL;
    const struct allocation *allocation = &allocations[index];
    const bool inside =
        bytes <= allocation->bytes && offset_of(address) <= allocation->bytes - bytes;
    return allocation->card == card && inside ? allocation->stored + offset_of(address) : NULL;
}

/* CUDA_ERROR_ILLEGAL_ADDRESS, after saying why, where `locate` finds nothing. These need no
 * lock. */
CUresult check_range(const struct card *card, uint64_t address, size_t bytes);
CUresult read_device(const struct card *card, void *to, uint64_t from, size_t bytes);
CUresult write_device(const struct card *card, uint64_t to, const void *from, size_t bytes);
CUresult fill_device(const struct card *card, uint64_t to, uint8_t value, size_t bytes);

/* From card to card, or within one. */
struct transfer {
    const struct card *to_card, *from_card;
    uint64_t to, from;
    size_t bytes;
    bool zeros; /* what a faulty link delivers */
    double seconds;
};

/* The `run` of a struct work whose data is a struct transfer. */
CUresult run_transfer(struct card *card, const void *data, double *seconds);

/* Between two cards, at that share of the slower one's link. */
double link_seconds(const struct transfer *transfer, double efficiency);

/* These need the lock. */
bool link_fault_strikes(const struct transfer *transfer, enum fault_kind kind);
bool is_pinned(const void *memory, size_t bytes);
size_t available_memory(const struct card *card);

/* Adds one, or fails with CUDA_ERROR_OUT_OF_MEMORY. The end of the context returns them all. */
CUresult take_overhead(struct card *card, enum overhead overhead);
void release_memory_of(struct card *card);

#endif
